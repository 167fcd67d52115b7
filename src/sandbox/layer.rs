//! Changes to a tree of files, as bytes that can be cached and sent. Two layers are joined by putting one after the other.
//!
//! Unlike [`Files`](super::Files), a layer holds links, modes, times and removals, on which build tools rely.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{BufRead, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::disk::remove_contents;
use super::system::{set_mode, set_times};
use super::wire;

/// Seconds and nanoseconds since 1970.
pub type Time = (i64, i64);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Folder,
    /// Without a time, it is as new as the moment at which it is written.
    File {
        is_executable: bool,
        time: Option<Time>,
    },
    Link,
    Gone,
}

/// The state of each path in a tree, by which a change to it is seen.
pub struct Snapshot(HashMap<PathBuf, (u64, u64, Time, Time)>);

impl Kind {
    /// It is `None` for a pipe, a socket or a device.
    pub fn of(metadata: &Metadata) -> Option<Self> {
        let time = Some((metadata.mtime(), metadata.mtime_nsec()));
        let file = Self::File { is_executable: metadata.mode() & 0o100 != 0, time };
        let kinds =
            [(metadata.is_dir(), Self::Folder), (metadata.is_symlink(), Self::Link), (metadata.is_file(), file)];
        kinds.into_iter().find_map(|(is_it, kind)| is_it.then_some(kind))
    }
}

/// `bytes` are the contents of a file, or the target of a link.
pub fn add(layer: &mut impl Write, path: &Path, kind: Kind, bytes: &[u8]) -> Result<()> {
    wire::send_message(layer, &(path.as_os_str().as_bytes(), kind, bytes.len()))?;
    Ok(layer.write_all(bytes)?)
}

pub fn for_each(mut layer: impl BufRead, mut visit: impl FnMut(&Path, Kind, Vec<u8>) -> Result<()>) -> Result<()> {
    let mut head = Vec::new();
    while wire::receive(&mut layer, &mut head)?.is_some() {
        let (path, kind, size): (&[u8], Kind, usize) = postcard::from_bytes(&head)?;
        let mut bytes = vec![0; size];
        layer.read_exact(&mut bytes)?;
        visit(Path::new(OsStr::from_bytes(path)), kind, bytes)?;
    }
    Ok(())
}

/// Puts one entry in the place of whatever is there. An earlier layer may be a student's, so no link is followed.
pub fn put(top: &Path, path: &Path, kind: Kind, bytes: &[u8]) -> Result<()> {
    let (mut place, mut parts) = (top.to_owned(), path.components().peekable());
    while let Some(part) = parts.next() {
        ensure!(matches!(part, Component::Normal(_)), "the file name {path:?} leaves its folder");
        place.push(part);
        let is_folder = parts.peek().is_some() || kind == Kind::Folder;
        match place.symlink_metadata() {
            Ok(old) if old.is_dir() && is_folder => continue,
            _ if is_folder && kind == Kind::Gone => return Ok(()),
            Ok(old) if old.is_dir() => remove_contents(&place).and_then(|()| fs::remove_dir(&place))?,
            Ok(_) => fs::remove_file(&place)?,
            Err(_) => {}
        }
        if is_folder {
            fs::create_dir(&place)?;
        }
    }
    write(&place, kind, |file| file.write_all(bytes), bytes)
}

/// Makes a file with `fill`, or a link to `target`.
fn write(path: &Path, kind: Kind, fill: impl FnOnce(&mut File) -> std::io::Result<()>, target: &[u8]) -> Result<()> {
    if let Kind::File { is_executable, time } = kind {
        fill(
            &mut File::options()
                .write(true)
                .create_new(true)
                .mode(if is_executable { 0o755 } else { 0o644 })
                .open(path)?,
        )?;
        time.map_or(Ok(()), |time| set_times(path, time))?;
    } else if kind == Kind::Link {
        symlink(OsStr::from_bytes(target), path)?;
    }
    Ok(())
}

/// Copies all in `from` but its `.git` into the empty folder `to`. The kernel shares the data where the file system can.
pub fn copy(from: &Path, to: &Path, new_time: Option<Time>) -> Result<()> {
    let is_kept = |entry: &walkdir::DirEntry| new_time.is_none() || entry.file_name() != ".git";
    for entry in WalkDir::new(from).min_depth(1).into_iter().filter_entry(is_kept) {
        let source = entry?.into_path();
        let path = to.join(source.strip_prefix(from)?);
        let copied = match Kind::of(&source.symlink_metadata()?) {
            Some(Kind::Folder) => fs::create_dir(path).map_err(Into::into),
            Some(Kind::File { is_executable, time }) => {
                let fill = |file: &mut File| std::io::copy(&mut File::open(&source)?, file).map(drop);
                write(&path, Kind::File { is_executable, time: new_time.or(time) }, fill, &[])
            }
            Some(link) => write(&path, link, |_| Ok(()), fs::read_link(&source)?.as_os_str().as_bytes()),
            None => Ok(()),
        };
        copied.with_context(|| format!("cannot copy {}", source.display()))?;
    }
    Ok(())
}

fn state(now: &Metadata) -> (u64, u64, Time, Time) {
    (now.ino(), now.size(), (now.mtime(), now.mtime_nsec()), (now.ctime(), now.ctime_nsec()))
}

/// What lies under `top`, by its path from there. A folder that cannot be read is passed over.
pub fn walk(top: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> {
    let entries = WalkDir::new(top).min_depth(1).into_iter().flatten();
    entries.filter_map(move |entry| {
        Some((entry.path().strip_prefix(top).ok()?.into(), entry.path().symlink_metadata().ok()?))
    })
}

impl Snapshot {
    pub fn of(top: &Path) -> Self {
        Self(walk(top).map(|(path, now)| (path, state(&now))).collect())
    }

    /// Writes what has changed since, as a layer. A file that is not `owner`'s is a hard link to something secret.
    pub fn changes(mut self, top: &Path, owner: Option<u32>, layer: &mut impl Write) -> Result<()> {
        for (path, now) in walk(top) {
            let is_new = self.0.remove(&path) != Some(state(&now)) && owner.is_none_or(|owner| now.uid() == owner);
            let (place, Some(kind)) = (top.join(&path), Kind::of(&now).filter(|_| is_new)) else { continue };
            let bytes = match kind {
                Kind::File { .. } => {
                    fs::read(&place).or_else(|_| set_mode(&place, 0o600).and_then(|()| fs::read(&place)))?
                }
                Kind::Link => fs::read_link(place)?.into_os_string().into_encoded_bytes(),
                _ => Vec::new(),
            };
            add(layer, &path, kind, &bytes)?;
        }
        self.0.keys().try_for_each(|path| add(layer, path, Kind::Gone, &[]))
    }
}
