//! Gives a traced run a `/tmp` and a `/dev/shm` of its own, and keeps its signals in where Landlock cannot.
//!
//! It only changes a call's arguments, and puts them back when the call returns. The kernel then makes the call with the
//! run's own rights, so a path that the run swaps meanwhile reaches nothing that was closed to it.

use std::collections::HashMap;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libc::c_long;
use rustix::process::Pid;

use super::caller::Caller;
use crate::sandbox::folder::{Folder, RUN};
use crate::sandbox::linux::calls::{PATHS, SIGNALS};
use crate::sandbox::linux::ptrace::{Registers, Tracee};
use crate::sandbox::view::View;

const SHARED_FOLDERS: [&str; 2] = ["/tmp", "/dev/shm"];
/// A function may use this much below its stack pointer.
const RED_ZONE: u64 = 128;
const NO_SUCH_PROCESS: u64 = i32::MAX as u64;

pub struct Guide {
    pub run_folder: PathBuf,
    pub confines_signals: bool,
    scratch: PathBuf,
    /// The toolchain and the helper's folder, which may themselves lie in a shared folder.
    kept: Vec<PathBuf>,
    owner: Option<u32>,
}

impl Guide {
    pub fn new(view: &View, folder: &Folder, confines_signals: bool) -> Self {
        let shown = view.shown.iter().chain(view.links.iter().map(|(name, _)| name));
        Self {
            run_folder: folder.base().join(RUN),
            confines_signals,
            scratch: folder.scratch(),
            kept: shown.cloned().chain([folder.base().to_owned()]).collect(),
            owner: folder.owner(),
        }
    }

    pub(super) fn caller(&self, thread: u32, call: c_long, arguments: [u64; 6]) -> Caller {
        Caller { thread, call, arguments, owner: self.owner }
    }

    /// Where a path in a shared folder leads for the run.
    pub(super) fn detour(&self, path: &Path) -> Option<PathBuf> {
        let rest = SHARED_FOLDERS.iter().find_map(|shared| path.strip_prefix(shared).ok())?;
        let is_inside = !rest.as_os_str().is_empty();
        let is_kept = self.kept.iter().any(|kept| path.starts_with(kept) || is_inside && kept.starts_with(path));
        (!is_kept).then(|| self.scratch.join(rest))
    }

    /// The places of the arguments that must lead elsewhere, each with its new path.
    pub(super) fn detours(&self, caller: &Caller) -> Vec<(usize, PathBuf)> {
        let row = PATHS.iter().find(|(calls, _)| calls.iter().any(|(number, _)| *number == caller.call));
        let places = row.into_iter().flat_map(|(_, places)| *places);
        places.filter_map(|place| Some((*place, self.detour(&caller.path(*place)?)?))).collect()
    }
}

/// A guide at work on one run.
pub struct Guiding {
    guide: Arc<Guide>,
    /// The calls that are under way, as their threads made them.
    pending: HashMap<Pid, Caller>,
}

impl Guiding {
    pub fn new(guide: Arc<Guide>) -> Self {
        Self { guide, pending: HashMap::new() }
    }

    /// The thread has stopped before a call. Returns whether that is about paths, and so sends no signal.
    pub fn enter(&mut self, tracee: Tracee) -> io::Result<bool> {
        let mut registers = Registers::of(tracee)?;
        let caller = self.guide.caller(tracee.0.as_raw_nonzero().get() as u32, registers.call(), registers.arguments());
        let mut arguments = caller.arguments;
        let is_signal = SIGNALS.iter().any(|(number, _)| *number == caller.call);
        if is_signal && self.guide.confines_signals && !caller.aims_within_run() {
            arguments[0] = NO_SUCH_PROCESS;
        }
        let mut free = registers.stack_pointer().wrapping_sub(RED_ZONE);
        for (place, path) in self.guide.detours(&caller) {
            let text = [path.as_os_str().as_bytes(), b"\0"].concat();
            free = free.wrapping_sub(text.len() as u64);
            // Where there is no room, the call is pointed at nothing, and never at the real folder.
            let is_written = caller.memory().is_some_and(|memory| memory.write_all_at(&text, free).is_ok());
            arguments[place] = if is_written { free } else { 0 };
        }
        let is_changed = arguments != caller.arguments;
        if is_changed {
            registers.set_arguments(arguments);
            registers.give_to(tracee)?;
        }
        let is_about_paths = caller.call == libc::SYS_getcwd
            || PATHS.iter().flat_map(|(calls, _)| *calls).any(|(number, _)| *number == caller.call);
        if is_changed || is_signal || caller.call == libc::SYS_getcwd {
            self.pending.insert(tracee.0, caller);
        }
        Ok(is_about_paths)
    }

    /// Whether the thread must stop again when its call returns.
    pub fn awaits(&self, thread: Pid) -> bool {
        self.pending.contains_key(&thread)
    }

    /// The thread has ended or has become another program, so its call never returns.
    pub fn forget(&mut self, thread: Pid) {
        self.pending.remove(&thread);
    }

    pub fn leave(&mut self, tracee: Tracee) -> io::Result<()> {
        let Some(caller) = self.pending.remove(&tracee.0) else { return Ok(()) };
        let mut registers = Registers::of(tracee)?;
        let mut result = registers.result();
        if caller.call == libc::SYS_getcwd && result as i64 > 0 {
            result = self.rename_scratch(&caller).unwrap_or(result);
        }
        registers.set_arguments(caller.arguments);
        registers.set_result(result);
        registers.give_to(tracee)
    }

    /// A run that has gone to `/tmp` is told that it is there. Returns the length of that answer.
    fn rename_scratch(&self, caller: &Caller) -> Option<u64> {
        let path = caller.path(0).filter(|path| path.starts_with(&self.guide.scratch))?;
        let rest = path.as_os_str().as_bytes().strip_prefix(self.guide.scratch.as_os_str().as_bytes())?;
        let name = [SHARED_FOLDERS[0].as_bytes(), rest, b"\0"].concat();
        caller.memory()?.write_all_at(&name, caller.arguments[0]).ok().map(|()| name.len() as u64)
    }
}
