//! Systems other than Linux: plain limits, and no view of a process tree while it runs.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use rustix::process::Pid;

use super::Level;
use super::folder::Folder;
use super::helper::Channel;
use super::process_tree::Sample;
use super::wire::{Job, Setup};

pub struct Confinement;
pub struct Held;

/// No process is traced here, so there is never one of these.
pub struct LineTracer;

impl LineTracer {
    pub fn new(_shell: Pid, _launchers: &[(String, Vec<String>)]) -> Self {
        Self
    }

    pub fn launched_signal(&self) -> Option<i32> {
        None
    }

    pub fn next_ended_child(&mut self) -> io::Result<Option<Pid>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

pub fn be_traced() -> bool {
    false
}

impl Confinement {
    pub fn enter(setup: &Setup, _channel: &mut Channel) -> Result<(Self, Folder)> {
        ensure!(setup.level == Level::Limits, "it needs Linux");
        Ok((Self, Folder::create_in(&setup.temporary_folder, None)?))
    }

    pub fn has_fixed_layout(&self) -> bool {
        false
    }

    pub fn before_run(&mut self, _job: &Job) -> Result<()> {
        Ok(())
    }

    pub fn restrict_child(&self, _job: &Job) -> Result<()> {
        Ok(())
    }

    pub fn hold(&self, _child: Pid) -> Held {
        Held
    }

    pub fn after_run(&self) -> Result<()> {
        Ok(())
    }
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

pub fn time_kept_waiting(_processes: &[Pid]) -> Duration {
    Duration::ZERO
}

pub fn proportional_memory_kib(_processes: &[Pid]) -> Option<u64> {
    None
}

/// The process group, which the caller ends, is all that can be reached here.
pub fn kill_descendants() {}
