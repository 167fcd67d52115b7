//! A folder that the grader writes several files into, and that its user may keep files in too.
//!
//! The grader's files change together or not at all: all are written aside first, and then moved into place. A record
//! of their digests tells them from a user's own or edited files, of which a copy is kept before they are replaced.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::editable::{self, Backup};

const STAGING: &str = ".partial-files";

#[derive(Default, Serialize, Deserialize)]
struct Record {
    assignment: String,
    files: BTreeMap<String, Digest>,
}

impl Record {
    fn name(kind: &str) -> String {
        format!(".{kind}-files.json")
    }

    fn read(path: &Path) -> Self {
        fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }
}

/// The digests of the files of this kind as the grader wrote them, by their names in `folder`.
pub fn as_written(folder: &Path, kind: &str) -> BTreeMap<String, Digest> {
    Record::read(&folder.join(Record::name(kind))).files
}

/// The assignment that the files of this kind were written for. It is empty where there are none.
pub fn assignment(folder: &Path, kind: &str) -> String {
    Record::read(&folder.join(Record::name(kind))).assignment
}

pub struct OutputFolder {
    folder: PathBuf,
    record_name: String,
    earlier: Record,
    spares_edits: bool,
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

impl OutputFolder {
    /// `kind` names the set of files, such as `results`. Those of another assignment are not taken for ours.
    pub fn open(folder: &Path, kind: &str, assignment: &str) -> Result<Self> {
        let open = || fs::create_dir_all(folder).and_then(|()| File::open(folder));
        let lock = open().with_context(|| format!("cannot open the folder {}", folder.display()))?;
        // Some shared file systems have no locks.
        let _ = lock.lock();
        let record_name = Record::name(kind);
        // A grader that was killed while it moved files into place has left a record that is true of only some.
        if folder.join(STAGING).join("old").exists() {
            let _ = fs::remove_file(folder.join(&record_name));
        }
        let _ = fs::remove_dir_all(folder.join(STAGING));
        let earlier = Record::read(&folder.join(&record_name));
        let record = Record { assignment: assignment.into(), ..Record::default() };
        let state = Mutex::new(State { record, ..State::default() });
        Ok(Self { folder: folder.into(), record_name, earlier, spares_edits: false, state, lock })
    }

    /// Whether the files are known to have been written together.
    pub fn is_whole(&self) -> bool {
        !self.earlier.assignment.is_empty()
    }

    /// An edited file then stays as it is, unless the grader has something new to write in it.
    pub fn sparing_edits(mut self) -> Self {
        self.spares_edits = true;
        self
    }

    /// Others wait until this is dropped too, even after a commit.
    pub fn share_lock(&self) -> Result<File> {
        Ok(self.lock.try_clone()?)
    }

    fn aside(&self, side: &str, name: &str) -> Result<PathBuf> {
        let path = self.folder.join(STAGING).join(side).join(name);
        make_parent(&path)?;
        Ok(path)
    }

    pub fn write(&self, name: &str, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        self.stage(name, |path| {
            let mut file = BufWriter::with_capacity(64 << 10, File::create(path)?);
            fill(&mut file)?;
            file.flush()?;
            Ok(Digest::of_file(path)?)
        })
    }

    /// `write` makes the file at the path that it is given, and returns its digest.
    fn stage(&self, name: &str, write: impl FnOnce(&Path) -> Result<Digest>) -> Result<()> {
        let digest = self
            .aside("new", name)
            .and_then(|path| write(&path))
            .with_context(|| format!("cannot write {}", self.folder.join(name).display()))?;
        let mut state = self.state.lock();
        state.record.files.insert(name.into(), digest);
        state.staged.insert(name.into());
        Ok(())
    }

    /// A file that would not change is left alone, so its date says when it last did.
    pub fn write_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let digest = Digest::of(bytes);
        let is_spared = self.spares_edits && self.earlier.files.get(name) == Some(&digest);
        if !fs::read(self.folder.join(name)).is_ok_and(|old| old == bytes || is_spared) {
            return self.stage(name, |path| Ok(fs::write(path, bytes).map(|()| digest)?));
        }
        self.state.lock().record.files.insert(name.into(), digest);
        Ok(())
    }

    /// Names a file that an earlier release, which kept no record, may have written. If it starts with `opening` and is not
    /// written again, it goes.
    pub fn retire(&self, name: String, opening: &str) {
        let is_ours = || fs::read(self.folder.join(&name)).is_ok_and(|bytes| bytes.starts_with(opening.as_bytes()));
        if !self.is_whole() && is_ours() {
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
        let backup = Backup::make(&self.folder, kept, &self.folder)?;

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
        // A folder goes with its last file.
        for name in done.into_iter().filter(|name| !staged.contains(*name)) {
            let mut folders = Path::new(name).ancestors().skip(1).filter(|up| !up.as_os_str().is_empty());
            let _ = folders.try_for_each(|up| fs::remove_dir(self.folder.join(up)));
        }
        Ok(backup)
    }

    /// The old file stays reachable aside until all have been replaced.
    fn replace(&self, name: &str, is_written: bool) -> Result<()> {
        let (path, old) = (self.folder.join(name), self.aside("old", name)?);
        if !is_written {
            return Ok(path.symlink_metadata().map_or(Ok(()), |_| fs::rename(&path, old))?);
        }
        let new = self.aside("new", name)?;
        if let Ok(metadata) = path.metadata() {
            let real = if path.is_symlink() { path.canonicalize()? } else { path.clone() };
            fs::hard_link(real, &old).or_else(|_| fs::copy(&path, &old).map(drop))?;
            let rights = |file: &fs::Metadata| (file.mode(), file.uid(), file.gid());
            if rights(&new.metadata()?) != rights(&metadata) {
                editable::inherit(&File::open(&new)?, &metadata)?;
            }
        }
        put(&new, &path)
    }

    fn restore(&self, name: &str) {
        let (old, path) = (self.folder.join(STAGING).join("old").join(name), self.folder.join(name));
        let _ = if old.symlink_metadata().is_ok() { put(&old, &path).ok() } else { fs::remove_file(path).ok() };
    }
}

/// Looking first is far cheaper than trying, which counts with thousands of files in one folder.
fn make_parent(path: &Path) -> std::io::Result<()> {
    path.parent().filter(|parent| !parent.is_dir()).map_or(Ok(()), fs::create_dir_all)
}

/// A link may lead to another file system, which a file cannot be moved to.
fn put(from: &Path, to: &Path) -> Result<()> {
    if to.is_symlink() {
        return editable::edit(to, |_| Ok(fs::read(from)?));
    }
    make_parent(to)?;
    Ok(fs::rename(from, to)?)
}

impl Drop for OutputFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.folder.join(STAGING));
    }
}
