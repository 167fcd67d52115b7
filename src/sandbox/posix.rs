//! Systems other than Linux: plain limits, and no view of a process tree while it runs.

use std::ffi::c_char;
use std::fs::{File, FileTimes};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, bail, ensure};
use rustix::process::Pid;

use super::Level;
use super::execution::Denial;
use super::folder::Folder;
use super::sample::{LoopSearch, Sample, Stillness, Traced};
use super::spawn::Running;
use super::wire::{Channel, Order, Setup};

pub struct Confinement;
pub struct Attendant;

/// No process is traced here, so there is never one of these.
pub struct Tracer {
    pub seen: Traced,
}

impl Tracer {
    pub fn new(_running: &Running, _job: &Order) -> Self {
        Self { seen: Traced::default() }
    }

    pub fn joined_by(self, _running: &Running, _job: &Order) -> Self {
        self
    }

    pub fn next_ended_child(&mut self) -> io::Result<Option<Pid>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn wake_continued(&mut self) -> u32 {
        0
    }
}

impl Confinement {
    pub fn enter(setup: &Setup, _channel: &mut Channel) -> Result<(Self, Folder)> {
        ensure!(setup.level == Level::Limits, "it needs Linux");
        Ok((Self, Folder::create_in(&setup.temporary_folder, None)?))
    }

    pub fn has_fixed_layout(&self) -> bool {
        false
    }

    pub fn notices_denials(&self) -> bool {
        true
    }

    pub fn before_run(&mut self, _job: &Order) -> Result<()> {
        Ok(())
    }

    pub fn restrict_child(&self, _job: &Order) -> Result<()> {
        Ok(())
    }

    pub fn be_traced(&self, _job: &Order) -> Result<bool> {
        Ok(false)
    }

    pub fn attendant(&self, _child: Pid) -> Attendant {
        Attendant
    }

    pub fn after_run(&mut self, _job: &Order, _folder: &Folder) -> Result<Option<Denial>> {
        Ok(None)
    }
}

pub fn change_folder(path: &Path) -> io::Result<()> {
    std::env::set_current_dir(path)
}

/// # Safety
///
/// The arguments must be valid for `execve`.
pub unsafe fn execute(path: *const c_char, words: *const *const c_char, environment: *const *const c_char) {
    // SAFETY: the caller vouches for the arguments.
    unsafe { libc::execve(path, words, environment) };
}

pub fn start_session() -> io::Result<()> {
    Ok(rustix::process::setsid().map(drop)?)
}

pub fn mount_overlay(_lower: &Path, _at: &Path) -> bool {
    false
}

pub fn unmount_overlay(_at: &Path) {}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(mode))
}

pub fn set_times(path: &Path, (seconds, nanoseconds): (i64, i64)) -> io::Result<()> {
    let time = UNIX_EPOCH + Duration::new(seconds.max(0) as u64, nanoseconds as u32);
    File::open(path)?.set_times(FileTimes::new().set_accessed(time).set_modified(time))
}

pub fn nameless_file(folder: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<File> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    fill(file.as_file_mut())?;
    File::open(file.path())
}

pub fn own_executable() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub fn map_ids(_helper: u32) -> Result<()> {
    bail!("user namespaces need Linux")
}

pub fn fork_into(child: &mut dyn FnMut()) -> io::Result<Pid> {
    // SAFETY: the helper has one thread, so the child may do anything that the helper could.
    match unsafe { libc::fork() } {
        0 => {
            child();
            std::process::abort()
        }
        pid => Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error),
    }
}

pub fn sample_tree(_most_tasks: u32) -> Sample {
    Sample::default()
}

pub fn stillness(
    _leader: Pid,
    _input: Option<std::os::fd::BorrowedFd<'_>>,
    _owner: Option<u32>,
    _anyway: bool,
) -> Option<Stillness> {
    None
}

pub fn is_listening() -> bool {
    false
}

pub fn runnable_elsewhere() -> u32 {
    0
}

pub fn ipc_memory_kib() -> u64 {
    0
}

pub fn map_shared_memory(_processes: &[Pid]) -> bool {
    false
}

pub fn hold_deleted_files(_processes: &[Pid]) -> bool {
    false
}

pub fn machine_memory() -> u64 {
    u64::MAX
}

pub fn search_for_loop(_process: Pid, _used: Duration, _allowed: Duration) -> (LoopSearch, Duration) {
    (LoopSearch::NotProved, Duration::ZERO)
}

pub fn proportional_memory_kib(_processes: &[Pid]) -> Option<u64> {
    None
}

/// The process group, which the caller ends, is all that can be reached here.
pub fn kill_descendants() {}
