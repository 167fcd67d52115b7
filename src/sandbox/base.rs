//! Makes the base that runs start from, and the layers that are laid over it.

use std::os::unix::fs::lchown;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bstr::ByteSlice;

use super::Level;
use super::layer::{self, Kind, Time};
use super::request::Base;
use crate::store::files::create_private_folder;

pub const WORK: &str = "work";
pub const SCRATCH: &str = "tmp";
/// The user that stands in for root at level 1.
pub const NOBODY: u32 = 65534;
/// All the files that are copied in get this time, so that the order of a checkout decides no build.
const LONG_AGO: Time = (1_600_000_000, 0);

impl Base {
    /// Copies `source` into the new folder `folder`.
    pub fn new(folder: PathBuf, source: &Path, alias: Option<PathBuf>) -> Result<Self> {
        create_private_folder(&folder)?;
        [WORK, SCRATCH].iter().try_for_each(|name| std::fs::create_dir(folder.join(name)))?;
        layer::copy(source, &folder.join(WORK), Some(LONG_AGO))?;
        Ok(Self { folder, alias, ..Self::default() })
    }

    /// Takes in the `changes` that a run made. Below level 1 each helper has a folder of its own, so what names such a
    /// folder is returned as a layer, to be laid anew for each run.
    pub fn take_in(&mut self, changes: &[u8], level: Level) -> Result<Vec<u8>> {
        let (mut movable, names) = (Vec::new(), [WORK, SCRATCH].map(|name| format!("/run/{name}")));
        layer::for_each(changes, |path, kind, bytes| {
            if level != Level::Namespaces && names.iter().any(|name| bytes.contains_str(name)) {
                return layer::add(&mut movable, path, kind, &bytes);
            }
            layer::put(&self.folder, path, kind, &bytes)
        })?;
        (self.bytes, self.entries) = (0, 0);
        for (path, metadata) in layer::walk(&self.folder) {
            (self.bytes, self.entries) = (self.bytes + metadata.len(), self.entries + 1);
            // An overlay shows each file with its owner, and a run must be able to change it.
            if level == Level::Namespaces && rustix::process::geteuid().is_root() {
                let _ = lchown(self.folder.join(path), Some(NOBODY), Some(NOBODY));
            }
        }
        Ok(movable)
    }
}

/// A layer of new files, by their paths from the working folder. One without contents is removed.
pub fn layer_of<'a>(files: impl IntoIterator<Item = (&'a str, Option<&'a [u8]>)>) -> Result<Vec<u8>> {
    let mut layer = Vec::new();
    for (name, bytes) in files {
        let path = name.strip_prefix("../").map_or_else(|| Path::new(WORK).join(name), PathBuf::from);
        let kind = match bytes {
            None => Kind::Gone,
            Some(_) if name.ends_with('/') => Kind::Folder,
            Some(_) => Kind::File { is_executable: true, time: None },
        };
        layer::add(&mut layer, &path, kind, bytes.unwrap_or_default())?;
    }
    Ok(layer)
}
