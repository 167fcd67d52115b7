//! The only place that starts a student's program or compiler.
//!
//! The grader never forks a program itself. It keeps a pool of helpers, which are fresh copies of its own executable,
//! and talks to each over sockets. A helper confines itself once, then serves one run after another: it fills a
//! folder, starts the program, drains its pipes, measures its process tree, ends all of it, and empties the folder.
//!
//! ```text
//! grader ──sockets─ helper ──► program ──► its children
//!                     ▲           │ standard output, standard error, and a pipe for set-up errors
//!                     └───────────┘
//! ```
//!
//! Helpers stay small, because a child inherits its parent's size in its peak memory, so bytes only stream through
//! them. When the sockets close, however the grader ended, the helper ends its program and removes its folder.
#![allow(unsafe_code)]

mod base;
mod ceilings;
mod disk;
mod folder;
mod helper;
mod laps;
mod launchers;
mod layer;
mod level;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod posix;
mod process_tree;
mod request;
mod sample;
mod spawn;
mod streams;
mod view;
mod wall_clock;
mod watch;
mod wire;
mod worker;

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use parking_lot::Mutex;

pub use base::layer_of;
pub use ceilings::Ceiling;
pub use helper::{HELPER_ARGUMENT, serve};
pub use level::Level;
#[cfg(target_os = "linux")]
use linux::{self as platform, own_calls as system};
#[cfg(not(target_os = "linux"))]
use posix::{self as platform, self as system};
pub use request::{
    Base, Bundle, CHANGES, Collect, Disturbance, Ending, Execution, Files, Lap, Laps, Limit, Limits, Network,
    PROGRAM_FOLDER, Request, TIMED,
};
pub use view::{Privacy, is_system_path};
use wire::Room;
use worker::Worker;

use crate::model::fault;

pub struct Sandbox {
    level: Level,
    privacy: Privacy,
    fixed_layout: bool,
    notices_denials: bool,
    deadline: Option<Instant>,
    idle: Mutex<Vec<Worker>>,
    /// A helper that runs nothing. Shared files live in its folder, so they are removed even when the grader is killed.
    shared_folder_owner: OnceLock<Result<Worker, String>>,
}

impl Sandbox {
    /// Proves that `level` works here by running a program under it, since parts of a set-up can be refused late.
    pub fn start(level: Level, privacy: &Privacy) -> Result<Self> {
        let worker = Worker::start(level, privacy, &[], Room::default())?;
        let sandbox = Self {
            level,
            privacy: privacy.clone(),
            fixed_layout: worker.ready.fixed_layout,
            notices_denials: worker.ready.notices_denials,
            deadline: None,
            idle: Mutex::new(vec![worker]),
            shared_folder_owner: OnceLock::new(),
        };
        let command = ["/bin/sh", "-c", "echo ready >trial && cat trial"].map(String::from);
        let trial = sandbox.run(&Request::new(command.into(), Limits::TOOL))?;
        ensure!(
            trial.ending == Ending::Exited(0) && trial.stdout == b"ready\n",
            "a trial program failed ({:?}): {}",
            trial.ending,
            String::from_utf8_lossy(&trial.stderr).trim()
        );
        Ok(sandbox)
    }

    /// At `deadline`, every run is ended with an error, and no other starts.
    pub fn until(self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self }
    }

    pub fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub fn level(&self) -> Level {
        self.level
    }

    /// Whether programs get the same addresses in every run. Some containers forbid that.
    pub fn has_fixed_layout(&self) -> bool {
        self.fixed_layout
    }

    /// Whether programs can be traced, which some machines refuse. Only a tracer learns an exit code inside a line.
    pub fn can_trace(&self) -> bool {
        let shell = |line: &str| ["/bin/sh", "-c", line].map(String::from).to_vec();
        let launchers = vec![("trial".into(), shell("exit 1"))];
        let trial = self.run(&Request { launchers, ..Request::new(shell("./trial; true"), Limits::TOOL) });
        trial.is_ok_and(|trial| trial.launched_exit_codes.contains(&1))
    }

    /// Whether a refused system call is noticed, which some containers prevent.
    pub fn notices_denials(&self) -> bool {
        self.notices_denials
    }

    /// An error is our fault, never the program's.
    pub fn run(&self, request: &Request<'_>) -> Result<Execution> {
        let first = self.run_on_worker(request, false)?;
        if !first.needs_guide() {
            return Ok(first);
        }
        let guided = self.run_on_worker(request, true)?;
        Ok(if guided.was_traced { guided } else { Execution { denial: first.denial, ..guided } })
    }

    fn run_on_worker(&self, request: &Request<'_>, is_guided: bool) -> Result<Execution> {
        let out_of_time = || fault::ours(anyhow!("the time of --finish-within ran out"));
        ensure!(!self.is_out_of_time(), out_of_time());
        let failed = |error: anyhow::Error| {
            if self.is_out_of_time() { out_of_time() } else { fault::ours(error.context("the sandbox failed")) }
        };
        let room = Room { is_guided, base: request.base.cloned(), network: request.network };
        let mut worker = match self.take_idle(request, &room) {
            Some(worker) => worker,
            None => Worker::start(self.level, &self.privacy, request.toolchain, room).map_err(failed)?,
        };
        worker.deadline = self.deadline;
        // A worker that failed is in an unknown state, so it is dropped.
        let execution = worker.run(request).map_err(failed)?;
        // A closed connection lingers in its network, where the next run would meet it.
        self.idle.lock().extend((request.network == Network::None).then_some(worker));
        Ok(execution)
    }

    /// Prefers the worker that already holds the program.
    fn take_idle(&self, request: &Request<'_>, room: &Room) -> Option<Worker> {
        let mut idle = self.idle.lock();
        let suits = |worker: &Worker| worker.toolchain == request.toolchain && worker.room == *room;
        let suited = idle.iter().enumerate().filter(|(_, worker)| suits(worker));
        let (index, _) = suited.max_by_key(|(_, worker)| worker.holds(request.program))?;
        Some(idle.swap_remove(index))
    }

    /// A folder for large files that many runs share. A request names it in `toolchain` to read it.
    pub fn shelf(&self) -> Result<PathBuf> {
        let start = || {
            Worker::start(Level::Limits, &Privacy::default(), &[], Room::default())
                .map_err(|error| format!("{error:#}"))
        };
        let owner = self.shared_folder_owner.get_or_init(start).as_ref().map_err(|error| anyhow!("{error}"))?;
        // Programs may run as other users, who must be able to pass through.
        std::fs::set_permissions(&owner.ready.folder, std::fs::Permissions::from_mode(0o711))?;
        Ok(owner.ready.folder.join(folder::PROGRAM))
    }
}
