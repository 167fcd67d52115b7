//! A folder that the grader writes several files into, and that its user may keep files in too.
//!
//! The grader's files change together or not at all: all are written aside first, and then moved into place. A record
//! of their digests tells them from a user's own or edited files, of which a copy is kept before they are replaced.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::digest::Digest;
use crate::text::phrases::list;

const STAGING: &str = ".partial-files";

#[derive(Default, Serialize, Deserialize)]
struct Record {
    assignment: String,
    files: BTreeMap<String, Digest>,
}

pub struct OutputFolder {
    folder: PathBuf,
    record_name: String,
    earlier: Record,
    state: Mutex<State>,
    /// Two graders take turns, since they share the folder that files are written aside in.
    lock: File,
}

#[derive(Default)]
struct State {
    record: Record,
    staged: BTreeSet<String>,
    retired: BTreeSet<String>,
}

/// Where replaced files were kept.
pub struct Backup {
    pub folder: PathBuf,
    pub names: Vec<String>,
}

impl fmt::Display for Backup {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a copy of what was replaced ({}) is kept in {}", list(&self.names), self.folder.display())
    }
}

impl OutputFolder {
    /// `kind` names the set of files, such as `results`. Those of another assignment are not taken for ours.
    pub fn open(folder: &Path, kind: &str, assignment: &str) -> Result<Self> {
        let open = || fs::create_dir_all(folder).and_then(|()| File::open(folder));
        let lock = open().with_context(|| format!("cannot open the folder {}", folder.display()))?;
        // Some shared file systems have no locks.
        let _ = lock.lock();
        let _ = fs::remove_dir_all(folder.join(STAGING));
        let record_name = format!(".{kind}-files.json");
        let earlier = fs::read(folder.join(&record_name)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let record = Record { assignment: assignment.into(), ..Record::default() };
        let state = Mutex::new(State { record, ..State::default() });
        Ok(Self { folder: folder.into(), record_name, earlier: earlier.unwrap_or_default(), state, lock })
    }

    /// Others wait until this is dropped too, even after a commit.
    pub fn share_lock(&self) -> Result<File> {
        Ok(self.lock.try_clone()?)
    }

    fn aside(&self, side: &str, name: &str) -> Result<PathBuf> {
        let path = self.folder.join(STAGING).join(side).join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Ok(path)
    }

    pub fn write(&self, name: &str, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let write = || -> Result<Digest> {
            let path = self.aside("new", name)?;
            let mut file = BufWriter::with_capacity(64 << 10, File::create(&path)?);
            fill(&mut file)?;
            file.flush()?;
            Ok(Digest::of_file(&path)?)
        };
        let digest = write().with_context(|| format!("cannot write {}", self.folder.join(name).display()))?;
        let mut state = self.state.lock();
        state.record.files.insert(name.into(), digest);
        state.staged.insert(name.into());
        Ok(())
    }

    /// A file that would not change is left alone, so its date says when it last did.
    pub fn write_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        if !fs::read(self.folder.join(name)).is_ok_and(|old| old == bytes) {
            return self.write(name, |file| Ok(file.write_all(bytes)?));
        }
        self.state.lock().record.files.insert(name.into(), Digest::of(bytes));
        Ok(())
    }

    /// Names a file that release 0.1, which kept no record, may have written. If it starts with `opening` and is not
    /// written again, it goes.
    pub fn retire(&self, name: String, opening: &str) {
        let is_ours = || fs::read(self.folder.join(&name)).is_ok_and(|bytes| bytes.starts_with(opening.as_bytes()));
        if self.earlier.files.is_empty() && is_ours() {
            self.state.lock().retired.insert(name);
        }
    }

    /// Moves the files into place, and removes our earlier ones that were neither written again nor edited. With `keep_all`, even
    /// our own earlier files are copied first.
    pub fn commit(self, keep_all: bool) -> Result<Option<Backup>> {
        let record = serde_json::to_vec(&self.state.lock().record)?;
        self.write_bytes(&self.record_name, &record)?;
        let State { record, staged, retired } = std::mem::take(&mut *self.state.lock());
        // The record is a file that anyone could edit, so it may name nothing outside the folder.
        let is_inside = |name: &&String| name.split('/').all(|part| !["", ".", ".."].contains(&part));
        let is_unedited =
            |name: &&String| Digest::of_file(&self.folder.join(name)).ok().as_ref() == self.earlier.files.get(*name);
        let is_dropped = |name: &&String| !record.files.contains_key(*name);
        let gone = self.earlier.files.keys().filter(is_dropped).filter(is_inside).filter(is_unedited);
        let gone = gone.chain(retired.iter().filter(is_dropped));
        let names: BTreeSet<&String> = staged.iter().chain(gone).collect();

        let keep_all = keep_all || self.earlier.assignment != record.assignment;
        let is_kept = |name: &&String| {
            let (path, new) = (self.folder.join(name), record.files.get(*name));
            let old = Digest::of_file(&path).ok();
            let is_ours =
                old.is_some() && (old.as_ref() == new || (!keep_all && old.as_ref() == self.earlier.files.get(*name)));
            path.symlink_metadata().is_ok() && !is_ours && **name != self.record_name
        };
        let kept: Vec<String> = names.iter().copied().filter(is_kept).cloned().collect();
        let backup = (!kept.is_empty()).then(|| self.back_up(kept)).transpose()?;

        let mut done = Vec::new();
        for name in names {
            if let Err(error) = self.replace(name, staged.contains(name)) {
                done.into_iter().for_each(|name| self.restore(name));
                return Err(
                    error.context(format!("cannot write {}, so nothing was changed", self.folder.join(name).display()))
                );
            }
            done.push(name);
        }
        Ok(backup)
    }

    fn back_up(&self, names: Vec<String>) -> Result<Backup> {
        let mut folders = (1..).map(|number| self.folder.join(format!("replaced-{number}")));
        let folder = folders.find(|folder| folder.symlink_metadata().is_err()).unwrap_or_default();
        for name in &names {
            let (from, to) = (self.folder.join(name), folder.join(name));
            let copy = || to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::copy(&from, &to));
            copy().with_context(|| {
                format!("cannot keep a copy of {}, so nothing was changed; move it away", from.display())
            })?;
        }
        Ok(Backup { folder, names })
    }

    /// The old file stays reachable aside until all have been replaced.
    fn replace(&self, name: &str, is_written: bool) -> Result<()> {
        let path = self.folder.join(name);
        if path.symlink_metadata().is_ok() {
            let old = self.aside("old", name)?;
            if !is_written {
                return Ok(fs::rename(&path, old)?);
            }
            fs::hard_link(&path, &old).or_else(|_| fs::copy(&path, &old).map(drop))?;
        }
        if is_written {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::rename(self.aside("new", name)?, path)?;
        }
        Ok(())
    }

    fn restore(&self, name: &str) {
        let (old, path) = (self.folder.join(STAGING).join("old").join(name), self.folder.join(name));
        let _ = if old.symlink_metadata().is_ok() { fs::rename(old, path) } else { fs::remove_file(path) };
    }
}

impl Drop for OutputFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.folder.join(STAGING));
    }
}
