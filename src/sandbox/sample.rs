//! What the system can tell about the processes of a run.

use std::collections::BTreeSet;
use std::time::Duration;

use rustix::process::Pid;

/// What the live processes use at one moment.
#[derive(Default)]
pub struct Sample {
    pub processes: Vec<Pid>,
    /// Processes and threads.
    pub tasks: u32,
    /// The tasks that have or want a core.
    pub runnable: u32,
    /// A process is held by a signal such as SIGSTOP.
    pub is_stopped: bool,
    pub cpu: Duration,
    pub resident_kib: u64,
}

/// How far a run has come to rest.
#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Stillness {
    /// Every thread waits or sleeps.
    pub is_quiet: bool,
    /// Some thread waits for the run's input.
    pub reads: bool,
}

/// What tracing a run has shown.
#[derive(Clone, Default)]
pub struct Traced {
    pub launched_signal: Option<i32>,
    pub launched_exit_codes: BTreeSet<i32>,
    /// A process got one of the signals with which people and systems end a program, before any could have sent it.
    pub got_outside_signal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopSearch {
    Proved,
    NotProved,
    /// The program may have noticed the search, as when it cut a long write short, so the run must not count.
    SpoiledTheRun,
}
