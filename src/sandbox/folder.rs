//! A helper's folder: filled before a run, measured during it, and emptied after it.
//!
//! ```text
//! program/     what was built; read-only to the run
//! run/work/    the working folder
//! run/tmp/     HOME and TMPDIR
//! ```

use std::cell::Cell;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, lchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use bytesize::ByteSize;
use walkdir::WalkDir;

use super::base::{SCRATCH, WORK};
use super::disk::{Entry, copy_exactly, remove_contents, write_file};
use super::execution::Limit;
use super::launchers;
use super::layer::{self, Snapshot};
use super::platform::{mount_overlay, unmount_overlay};
use super::request::{Afterwards, Base, CHANGES, Collect};
use super::system::{nameless_file, set_mode, set_times};
use super::wire::{self, Order, Tag};

const PREFIX: &str = "grader-";
const RANDOM_LETTERS: usize = 6;
pub const PROGRAM: &str = "program";
pub const RUN: &str = "run";
/// Where level 1 shows the runs' base.
pub const BASE: &str = "base";
/// A smaller base is copied even where an overlay is to be had, since that is quick and behaves in every way as a folder.
const LEAST_FOR_OVERLAY: (u64, usize) = (16 << 20, 1000);
/// Files and folders that a run may add to those it was given.
const MOST_ENTRIES: usize = 4096;
const MOST_ENTRIES_OVER_BASE: usize = 250_000;
const DEEPEST: usize = 64;
/// With less than this free, a failed write may be the disk's fault and not the program's.
const LEAST_FREE_SPACE: ByteSize = ByteSize::mib(32);
const LEAST_FREE_FILES: u64 = 64;

pub struct Folder {
    base: PathBuf,
    /// Where the helper writes the program, which differs from where the run reads it when that is a read-only mount.
    program: PathBuf,
    run: PathBuf,
    /// The user that runs the programs, when it is not the helper's.
    owner: Option<u32>,
    on_disk: bool,
    /// How the run's folders were when they were made. It is `None` while there are none.
    as_made: Cell<Option<[Status; 3]>>,
    /// How the base was, for a run whose changes are collected.
    before: Cell<Option<Snapshot>>,
}

/// A folder's mode, its size, and the times of its last access, change of contents and change of status.
type Status = (u32, u64, [(i64, i64); 3]);

/// What a run has in its folder.
#[derive(Default)]
pub struct Survey {
    pub broken_limit: Option<Limit>,
    /// Regular files only, by their path from the working folder.
    pub work_files: Vec<String>,
    entries: usize,
}

/// `text` with the name of any other helper's folder changed to that of `base`. A program's debugging information names
/// the folder that it was built in.
pub fn rename_other_folders(base: &Path, text: &[u8]) -> Vec<u8> {
    let (mut text, own) = (text.to_vec(), base.as_os_str().as_encoded_bytes());
    let stem = &own[..own.len().saturating_sub(RANDOM_LETTERS)];
    if stem.ends_with(PREFIX.as_bytes()) {
        for start in text.find_iter(stem).collect::<Vec<_>>() {
            if text.get(start + own.len()) == Some(&b'/') {
                text[start..start + own.len()].copy_from_slice(own);
            }
        }
    }
    text
}

/// The bytes that a run is given, and the most files and folders that it may then have.
pub fn allowance(order: &Order) -> (u64, usize) {
    let given = order.files.iter().map(|(_, size)| size).sum::<u64>() + order.layers_size + order.place.given.0;
    match &order.base {
        Some(base) => (given + base.bytes, MOST_ENTRIES_OVER_BASE + base.entries),
        None => (given, MOST_ENTRIES + 2 * (order.files.len() + order.place.given.1)),
    }
}

fn matcher(pattern: &str) -> Result<globset::GlobMatcher> {
    Ok(globset::GlobBuilder::new(pattern).literal_separator(true).build()?.compile_matcher())
}

/// Sends what is written to it as the bytes of a file.
struct FileSender<'a, W>(&'a mut W);

impl<W: Write> Write for FileSender<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(1 << 20)];
        wire::send(self.0, Tag::FileBytes, chunk).map(|()| chunk.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Folder {
    pub fn create_in(parent: &Path, owner: Option<u32>) -> Result<Self> {
        let advice = || format!("cannot make a folder in {}; free some space there, or set TMPDIR", parent.display());
        let base = tempfile::Builder::new()
            .prefix(PREFIX)
            .rand_bytes(RANDOM_LETTERS)
            .tempdir_in(parent)
            .with_context(advice)?
            .keep();
        let base = base.canonicalize()?;
        let folder = Self {
            program: base.join(PROGRAM),
            run: base.join(RUN),
            base,
            owner,
            on_disk: true,
            before: Cell::new(None),
            as_made: Cell::new(None),
        };
        DirBuilder::new().mode(0o755).create(&folder.program).with_context(advice)?;
        folder.make_folder(&folder.run).with_context(advice)?;
        if owner.is_some() {
            lchown(&folder.base, None, owner)?;
        }
        // The run may open its own folder to everyone, so this one keeps other users out.
        set_mode(&folder.base, if owner.is_some() { 0o710 } else { 0o700 })?;
        Ok(folder)
    }

    /// For a folder that is already made of private mounts. The current folder is the writable side of `program`.
    #[cfg(target_os = "linux")]
    pub fn mounted_at(base: &Path) -> Self {
        Self {
            base: base.to_owned(),
            program: ".".into(),
            run: base.join(RUN),
            owner: None,
            on_disk: false,
            before: Cell::new(None),
            as_made: Cell::new(None),
        }
    }

    pub fn base(&self) -> &Path {
        &self.base
    }

    pub fn work(&self) -> PathBuf {
        self.run.join(WORK)
    }

    pub fn scratch(&self) -> PathBuf {
        self.run.join(SCRATCH)
    }

    pub fn owner(&self) -> Option<u32> {
        self.owner
    }

    fn own_folders(&self) -> [PathBuf; 3] {
        [self.run.clone(), self.work(), self.scratch()]
    }

    fn status(&self) -> io::Result<[Status; 3]> {
        let [run, work, scratch] = self.own_folders().map(|folder| -> io::Result<Status> {
            let now = folder.symlink_metadata()?;
            let times =
                [(now.atime(), now.atime_nsec()), (now.mtime(), now.mtime_nsec()), (now.ctime(), now.ctime_nsec())];
            Ok((now.mode(), now.size(), times))
        });
        Ok([run?, work?, scratch?])
    }

    fn make_folder(&self, path: &Path) -> io::Result<()> {
        DirBuilder::new().mode(0o700).create(path)?;
        self.hand_over(path)
    }

    fn hand_over(&self, path: &Path) -> io::Result<()> {
        if self.owner.is_some() { lchown(path, self.owner, self.owner) } else { Ok(()) }
    }

    /// Writes the order's files, whose bytes come from `bytes`, and opens its standard input.
    pub fn fill(&self, order: &Order, bytes: &mut impl BufRead) -> Result<File> {
        let mut fill = || -> Result<File> {
            if let Some(program) = &order.program {
                remove_contents(&self.program)?;
                program.iter().try_for_each(|(name, size)| write_file(&self.program, name, *size, None, bytes))?;
            }
            let work = self.work();
            if order.place.is_first && self.as_made.get().is_none() {
                self.make_folder(&work)?;
                self.make_folder(&self.scratch())?;
                // The outer folder outlives a run, so its times must not carry anything to the next.
                self.own_folders().iter().try_for_each(|folder| set_times(folder, (0, 0)))?;
                self.as_made.set(Some(self.status()?));
            }
            order.base.as_ref().filter(|_| order.place.is_first).map_or(Ok(()), |base| self.lay(base, order, bytes))?;
            let from_run = |(name, size): &(String, u64)| match name.strip_prefix("../") {
                Some(beside) if ![WORK, SCRATCH].contains(&beside.split('/').next().unwrap_or(beside)) => {
                    (beside.into(), *size)
                }
                // The run's own folders keep their names.
                Some(beside) => (format!("given/{beside}"), *size),
                None => (format!("{WORK}/{name}"), *size),
            };
            let mut written = Ok(());
            for (name, size) in order.files.iter().map(from_run) {
                written = written.and(write_file(&self.run, &name, size, self.owner, bytes));
            }
            let installed = launchers::install(&order.launchers, &self.program, &self.base.join(PROGRAM), &work);
            // An earlier run may have filled the folder or put something in the way, and then bears the consequences.
            if order.place.is_first {
                written.map_err(anyhow::Error::from).and(installed)?;
                self.hand_over_all()?;
            }
            Ok(nameless_file(&self.base, |stdin| copy_exactly(bytes, order.stdin_size, stdin))?)
        };
        fill().with_context(|| format!("cannot write in {}; free some space, or set TMPDIR", self.base.display()))
    }

    /// Gives the run its copy of the base, with the order's layers over it.
    fn lay(&self, base: &Base, order: &Order, bytes: &mut impl BufRead) -> Result<()> {
        self.as_made.set(None);
        let is_large = base.bytes >= LEAST_FOR_OVERLAY.0 || base.entries >= LEAST_FOR_OVERLAY.1;
        let source = if self.on_disk { base.folder.clone() } else { self.base.join(BASE) };
        for (from, to) in [WORK, SCRATCH].map(|name| (source.join(name), self.run.join(name))) {
            if self.on_disk || !is_large || !mount_overlay(&from, &to) {
                layer::copy(&from, &to, None)?;
            }
        }
        if matches!(order.collect, Collect::Changes) {
            // A change of owner would later look like a change that the run made.
            self.hand_over_all()?;
            self.before.set(Some(Snapshot::of(&self.run)));
        }
        layer::for_each(bytes.take(order.layers_size), |path, kind, bytes| {
            let bytes = if self.on_disk { rename_other_folders(&self.base, &bytes) } else { bytes };
            layer::put(&self.run, path, kind, &bytes)
        })?;
        if let Collect::Fresh(pattern) = &order.collect {
            let (glob, work) = (matcher(pattern)?, self.work());
            let stale = layer::walk(&work).filter(|(path, now)| !now.is_dir() && glob.is_match(path));
            stale.collect::<Vec<_>>().into_iter().try_for_each(|(path, _)| fs::remove_file(work.join(path)))?;
        }
        Ok(())
    }

    fn hand_over_all(&self) -> io::Result<()> {
        let entries = self.owner.iter().flat_map(|_| layer::walk(&self.run));
        entries
            .filter(|(_, now)| Some(now.uid()) != self.owner)
            .try_for_each(|(path, _)| self.hand_over(&self.run.join(path)))
    }

    pub fn ensure_free_space(&self) -> Result<()> {
        if self.on_disk {
            let disk = rustix::fs::statvfs(&self.base)?;
            ensure!(
                disk.f_bavail.saturating_mul(disk.f_frsize) >= LEAST_FREE_SPACE.as_u64(),
                "the disk of {} has less than {LEAST_FREE_SPACE} free; free some space, or set TMPDIR",
                self.base.display()
            );
            // Some file systems have no fixed number of files, and report none.
            ensure!(
                disk.f_files == 0 || disk.f_ffree >= LEAST_FREE_FILES,
                "the disk of {} has no room for more files; free some space, or set TMPDIR",
                self.base.display()
            );
        }
        Ok(())
    }

    /// Measures the folder, without following any link. The run may still be changing it.
    pub fn survey(&self, order: &Order) -> Survey {
        let (work, mut survey) = (self.work(), Survey::default());
        let (given, most_entries) = allowance(order);
        let fresh = if let Collect::Fresh(pattern) = &order.collect { matcher(pattern).ok() } else { None };
        let mut fresh_size = 0;
        let (mut used, mut output_too_long) = (0u64, false);
        for entry in WalkDir::new(&self.run).min_depth(1) {
            let Ok(entry) = entry else { continue };
            let Ok(metadata) = entry.path().symlink_metadata() else { continue };
            survey.entries += 1;
            // A folder that can be written but not listed could hide files of any size, so it breaks the limit.
            let conceals = metadata.is_dir() && metadata.mode() & 0o700 == 0o300;
            if conceals || entry.depth() > DEEPEST || survey.entries > most_entries {
                used = u64::MAX;
                break;
            }
            if !metadata.is_file() {
                continue;
            }
            used = used.saturating_add(metadata.len());
            // A file of another user here is a hard link to something that the run could not read.
            if let Some(name) = entry.path().strip_prefix(&work).ok().and_then(Path::to_str)
                && self.owner.is_none_or(|owner| metadata.uid() == owner)
            {
                let is_output =
                    matches!(&order.collect, Collect::Named(outputs) if outputs.iter().any(|output| output == name));
                if fresh.as_ref().is_some_and(|glob| !glob.is_match(name)) {
                    continue;
                }
                fresh_size += fresh.as_ref().map_or(0, |_| metadata.len());
                output_too_long |=
                    fresh_size.max(if is_output { metadata.len() } else { 0 }) > order.limits.output.as_u64();
                survey.work_files.push(name.to_owned());
            }
        }
        survey.work_files.sort();
        let too_full = used > order.limits.disk.as_u64().saturating_add(given);
        survey.broken_limit = output_too_long.then_some(Limit::Output).or(too_full.then_some(Limit::Disk));
        survey
    }

    /// A run has had times set for it, so they no longer show whether it used a folder.
    #[cfg(target_os = "linux")]
    pub fn distrust_times(&self) {
        self.as_made.set(None);
    }

    /// Measures what a run left, once all of its processes have ended.
    pub fn close(&self, order: &Order) -> Result<Survey> {
        // Making folders is slow, so untouched ones serve the next run too. Any use of one changes its times. A confined
        // program can set those back unseen only at level 1, where the folder is in memory and its size counts its entries.
        if order.place.is_last && self.status().is_ok_and(|now| Some(now) == self.as_made.get()) {
            return Ok(Survey::default());
        }
        self.as_made.set(None);
        set_mode(&self.run, 0o700)?;
        // A run that left nothing in them needs no more cleaning than this.
        let _ = (order.base.is_none() && order.place.is_last)
            .then(|| (fs::remove_dir(self.work()), fs::remove_dir(self.scratch())));
        Ok(self.survey(order))
    }

    pub fn collect(&self, remains: &Survey, order: &Order, to: &mut impl Write) -> Result<()> {
        let is_wanted = |name: &&String| match &order.collect {
            Collect::Nothing | Collect::Changes => false,
            Collect::Named(outputs) => outputs.contains(name),
            Collect::Everything | Collect::Fresh(_) => true,
        };
        if let Some(before) = self.before.take() {
            wire::send(to, Tag::FileName, CHANGES.as_bytes())?;
            before.changes(&self.run, self.owner, &mut FileSender(to))?;
        }
        for name in remains.work_files.iter().filter(is_wanted) {
            let path = format!("{WORK}/{name}");
            let open = || Entry::find(&self.run, &path, None, false)?.read();
            let file = match open() {
                // A run in the background may have changed the file since it was surveyed.
                Err(_) if order.afterwards != Afterwards::EndAll => continue,
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    set_mode(&self.run.join(&path), 0o600)?;
                    open()?
                }
                opened => opened?,
            };
            let now = file.metadata()?;
            if !now.is_file() || self.owner.is_some_and(|owner| now.uid() != owner) {
                continue;
            }
            wire::send(to, Tag::FileName, name.as_bytes())?;
            io::copy(&mut file.take(now.len()), &mut FileSender(to))?;
        }
        Ok(())
    }

    pub fn empty(&self, order: &Order, remains: &Survey) -> Result<()> {
        if !order.place.is_last {
            return Ok(());
        } else if order.base.is_some() && !self.on_disk {
            [self.work(), self.scratch()].iter().for_each(|folder| unmount_overlay(folder));
        }
        self.before.set(None);
        if remains.entries > 0 {
            remove_contents(&self.run).context("cannot empty the run's folder")?;
        }
        Ok(())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if self.on_disk {
            let _ = remove_contents(&self.base).and_then(|()| fs::remove_dir(&self.base));
        }
    }
}
