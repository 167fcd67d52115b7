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
//! Several runs can follow each other in one folder, and one of them can stay in the background. Where input is typed
//! or comes from a judge, the helper only says when the run waits, and the grader decides what to give it.
//!
//! Helpers stay small, because a child inherits its parent's size in its peak memory, so bytes only stream through
//! them. When the sockets close, however the grader ended, the helper ends its program and removes its folder.
#![allow(unsafe_code)]

mod attention;
mod base;
mod ceilings;
mod disk;
mod execution;
mod feed;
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
mod relay;
mod request;
mod sample;
mod screen;
mod spawn;
mod streams;
mod typist;
mod view;
mod wall_clock;
mod watch;
mod watched_run;
mod wire;
mod worker;

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use bstr::ByteSlice;
use parking_lot::Mutex;

pub use base::layer_of;
pub use ceilings::Ceiling;
pub use execution::{BackgroundFault, Disturbance, Ending, Execution, Lap, Limit, Stall};
pub use helper::{HELPER_ARGUMENT, serve};
pub use level::Level;
#[cfg(target_os = "linux")]
use linux::{self as platform, own_calls as system};
#[cfg(not(target_os = "linux"))]
use posix::{self as platform, self as system};
pub use request::{
    Afterwards, Base, Bundle, CHANGES, Collect, Files, Laps, Limits, Network, PROGRAM_FOLDER, Request, TIMED, Talk,
};
use typist::Finish;
pub use view::{Privacy, is_system_path};
use wire::{Place, Room, Stdin};
use worker::Worker;

use crate::model::fault;
use crate::model::talk::Turn;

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

    /// Fails unless it can be seen here that a program waits for input, which some machines hide.
    pub fn prove_sees_waiting(&self) -> Result<()> {
        let command = ["/bin/sh", "-c", "read line"].map(String::from).into();
        let limits = Limits { wall: Duration::from_secs(3), ..Limits::TOOL };
        let trial = self.run(&Request { talk: Some(Talk::Lines), stdin: b"\n", ..Request::new(command, limits) })?;
        ensure!(
            trial.ending == Ending::Exited(0),
            "this machine does not show when a program waits for input. That takes Linux, with kernel.yama.ptrace_scope \
             at 0 or 1"
        );
        Ok(())
    }

    /// An error is our fault, never the program's.
    pub fn run(&self, request: &Request<'_>) -> Result<Execution> {
        self.run_in_turn(std::slice::from_ref(request))?.pop().context("the run was lost")
    }

    /// Makes the runs one after another in one folder. They share the program, base and network of the first.
    pub fn run_in_turn(&self, requests: &[Request<'_>]) -> Result<Vec<Execution>> {
        let out_of_time = || fault::ours(anyhow!("the time of --finish-within ran out"));
        ensure!(!self.is_out_of_time(), out_of_time());
        let failed = |error: anyhow::Error| {
            if self.is_out_of_time() { out_of_time() } else { fault::ours(error.context("the sandbox failed")) }
        };
        let mut runs = self.run_on_worker(requests, false).map_err(failed)?;
        if let Some(Execution { denial, .. }) = runs.pop_if(|run| run.needs_guide()) {
            runs = self.run_on_worker(requests, true).map_err(failed)?;
            runs.iter_mut().filter(|run| !run.was_traced).for_each(|run| run.denial.clone_from(&denial));
        }
        Ok(runs)
    }

    /// It stops at a run that needs a guide and has none.
    fn run_on_worker(&self, requests: &[Request<'_>], is_guided: bool) -> Result<Vec<Execution>> {
        let (mut worker, mut runs, mut given) = (self.worker_for(requests, is_guided)?, Vec::new(), (0, 0));
        for (index, request) in requests.iter().enumerate() {
            let place = Place { is_first: index == 0, is_last: index + 1 == requests.len(), given };
            given =
                request.files.iter().fold(given, |(size, count), (_, bytes)| (size + bytes.len() as u64, count + 1));
            // A worker that failed or has stopped halfway is in an unknown state, so it is dropped.
            runs.push(self.converse(&mut worker, request, place)?);
            if !is_guided && !place.is_last && runs[index].needs_guide() {
                return Ok(runs);
            }
        }
        self.release(worker);
        Ok(runs)
    }

    fn converse(&self, worker: &mut Worker, request: &Request<'_>, place: Place) -> Result<Execution> {
        match &request.talk {
            None => worker.run(request, place),
            Some(Talk::Lines) => {
                let turns: Vec<Turn> =
                    request.stdin.lines().map(|line| Turn::Send(line.to_str_lossy().into())).collect();
                worker.begin(request, Stdin::Terminal, place);
                typist::converse(worker, &turns, Finish::EndInput)
            }
            Some(Talk::Dialogue { turns, must_end }) => {
                worker.begin(request, Stdin::Terminal, place);
                typist::converse(worker, turns, if *must_end { Finish::Fail } else { Finish::Dismiss })
            }
            Some(Talk::Judge { request: judging, accepts }) => {
                let mut judge = self.worker_for(std::slice::from_ref(judging), worker.room.is_guided)?;
                judge.begin(judging, Stdin::Pipe, Place::ONLY);
                worker.begin(request, Stdin::Pipe, place);
                relay::converse(worker, &mut judge, *accepts).inspect(|_| self.release(judge))
            }
        }
    }

    /// Prefers the worker that already holds the program.
    fn worker_for(&self, requests: &[Request<'_>], is_guided: bool) -> Result<Worker> {
        let Request { base, network, toolchain, program, deadline, .. } =
            requests.first().context("there is nothing to run")?;
        let has_terminals = requests.iter().any(|one| matches!(one.talk, Some(Talk::Lines | Talk::Dialogue { .. })));
        let room = Room { is_guided, base: base.cloned(), network: *network, has_terminals };
        let mut idle = self.idle.lock();
        let suited =
            idle.iter().enumerate().filter(|(_, worker)| worker.toolchain == *toolchain && worker.room == room);
        let best = suited.max_by_key(|(_, worker)| worker.holds(*program)).map(|(index, _)| index);
        let best = best.map(|index| idle.swap_remove(index));
        drop(idle);
        let mut worker = best.map_or_else(|| Worker::start(self.level, &self.privacy, toolchain, room), Ok)?;
        worker.deadline = self.deadline.into_iter().chain(*deadline).min();
        Ok(worker)
    }

    /// A closed connection lingers in its network, where the next run would meet it.
    fn release(&self, worker: Worker) {
        if worker.room.network == Network::None && !worker.is_spent {
            self.idle.lock().push(worker);
        }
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
