//! Writes the files that a person may also edit. A link is written through, and a file keeps its mode and its group.
//! What would be lost with a file is copied first.

use std::fmt;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::text::phrases::list;

/// How often an edit is tried again when something else writes the file at the same moment.
const TRIES: usize = 20;
/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// The file that `path` leads to, which need not exist yet.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let follow = |path: &PathBuf| Some(path.with_file_name(fs::read_link(path).ok()?));
    let way = std::iter::successors(Some(std::path::absolute(path)?), follow);
    Ok(way.take(MOST_LINKS).last().unwrap_or_default())
}

/// Gives a new file the mode and the group of the one that it replaces. Only root can keep the owner too.
pub(super) fn inherit(new: &File, old: &fs::Metadata) -> io::Result<()> {
    let _ = fchown(new, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(new, None, Some(old.gid())));
    new.set_permissions(old.permissions())
}

/// The file's bytes and a lock on it, by which graders take turns. A missing file has no bytes.
fn read_locked(path: &Path) -> io::Result<(Vec<u8>, Option<File>)> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok((Vec::new(), None)),
        opened => opened?,
    };
    // Some shared file systems have no locks.
    let _ = file.lock();
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok((bytes, Some(file)))
}

/// Replaces the file, in one step, with what `change` makes of it as it is at that moment. Once this returns, the
/// change outlasts a crash. An error of `change` is passed on as it is.
pub fn edit(path: &Path, mut change: impl FnMut(&[u8]) -> Result<Vec<u8>>) -> Result<()> {
    let cannot_write = || format!("cannot write {}", path.display());
    let real = behind_links(path).with_context(cannot_write)?;
    for _ in 0..TRIES {
        let (before, old) = read_locked(&real).with_context(|| format!("cannot read {}", path.display()))?;
        let after = change(&before)?;
        let is_unchanged = old.is_some() && after == before;
        if is_unchanged || swap(&real, old.as_ref(), &before, &after).with_context(cannot_write)? {
            return Ok(());
        }
    }
    bail!("something else keeps writing {}", path.display())
}

/// It is `false` where the file no longer holds `before`, since an editor takes no lock.
fn swap(path: &Path, old: Option<&File>, before: &[u8], after: &[u8]) -> io::Result<bool> {
    let parent = path.parent().unwrap_or(path);
    let folder = fs::create_dir_all(parent).and_then(|()| File::open(parent))?;
    let mut draft = tempfile::Builder::new().prefix(".partial-").tempfile_in(parent)?;
    match old {
        Some(old) => inherit(draft.as_file(), &old.metadata()?)?,
        // A new file is as open as its folder, so that those who share the folder share the file.
        None => draft.as_file().set_permissions(Permissions::from_mode(folder.metadata()?.mode() & 0o666))?,
    }
    draft.write_all(after)?;
    draft.as_file().sync_all()?;
    let placed = match old {
        Some(_) if fs::read(path)? != before => return Ok(false),
        Some(_) => draft.persist(path),
        None => draft.persist_noclobber(path),
    };
    match placed {
        Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(refusal) => Err(refusal.error),
        Ok(_) => folder.sync_all().map(|()| true),
    }
}

/// Where files were copied before they were replaced.
pub struct Backup {
    folder: PathBuf,
    names: Vec<String>,
}

impl Backup {
    /// Copies these files of `source`, if there are any, to a new folder in `parent`.
    pub fn make(source: &Path, names: Vec<String>, parent: &Path) -> Result<Option<Self>> {
        let mut folders = (1..).map(|number| parent.join(format!("replaced-{number}")));
        let folder = folders.find(|folder| folder.symlink_metadata().is_err()).unwrap_or_default();
        for name in &names {
            let (from, to) = (source.join(name), folder.join(name));
            let copy = || to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::copy(&from, &to));
            copy().with_context(|| {
                format!("cannot keep a copy of {}, so nothing was changed; move it away", from.display())
            })?;
        }
        Ok((!names.is_empty()).then_some(Self { folder, names }))
    }
}

impl fmt::Display for Backup {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a copy of what was replaced ({}) is kept in {}", list(&self.names), self.folder.display())
    }
}
