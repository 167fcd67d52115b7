//! Files in memory and on disk. They are written so that a reader, or a kill, never meets half of one.

use std::collections::BTreeMap;
use std::fs::{DirBuilder, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Contents by safe relative paths, with `/` between their parts.
pub type Files = BTreeMap<String, Vec<u8>>;

/// Fills a new file beside `path`, then puts it in the place of `path` in one step.
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        let draft = builder.prefix(".partial-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        let mut writer = BufWriter::with_capacity(64 << 10, draft.as_file());
        fill(&mut writer)?;
        writer.flush()?;
        drop(writer);
        draft.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_bytes(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_atomically(path, |file| Ok(file.write_all(bytes.as_ref())?))
}

/// What tells that a file was written or replaced. A missing file has none.
pub type FileStamp = Option<(u64, u64, i64, i64)>;

pub fn stamp(path: &Path) -> FileStamp {
    path.metadata().ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

/// Makes a folder that only its owner can enter. One that exists keeps its mode.
pub fn create_private_folder(path: &Path) -> Result<()> {
    let create = || {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        DirBuilder::new().recursive(true).mode(0o700).create(path)
    };
    create().with_context(|| format!("cannot make the folder {}", path.display()))
}

/// A static glibc cannot safely load the modules that look a user up, so a static grader goes by `HOME` alone.
pub fn home() -> Option<PathBuf> {
    let is_named = std::env::var_os("HOME").is_some_and(|home| !home.is_empty());
    (is_named || !cfg!(target_feature = "crt-static")).then(std::env::home_dir).flatten()
}

/// Whether `path`, which need not exist yet, is `folder` or lies in it, with links followed.
pub fn lies_in(path: &Path, folder: &Path) -> bool {
    let nearest =
        std::path::absolute(path).ok().and_then(|path| path.ancestors().find_map(|up| up.canonicalize().ok()));
    nearest.zip(folder.canonicalize().ok()).is_some_and(|(nearest, folder)| nearest.starts_with(folder))
}

/// Whether a file at `path` can join `files`: no other has its name, lies in it, or is named like one of its folders.
pub fn has_room_for<T>(files: &BTreeMap<String, T>, path: &str) -> bool {
    let as_folder = format!("{path}/");
    let holds_others = files.range(as_folder.clone()..).next().is_some_and(|(other, _)| other.starts_with(&as_folder));
    !holds_others && !as_folder.match_indices('/').any(|(end, _)| files.contains_key(&as_folder[..end]))
}
