//! The plain result of a run.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Level;
use crate::model::talk::Piece;
use crate::store::files::Files;

/// The signals with which people and systems end a program. No fault of a program's raises one.
pub const STOPPING_SIGNALS: [i32; 5] = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGKILL, libc::SIGTERM];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lap {
    /// The line that ended it, without the mark.
    pub line: Vec<u8>,
    pub cpu: Duration,
    pub is_over_limit: bool,
    pub memory_kib: u64,
    pub stderr: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    Cpu,
    Wall,
    Memory,
    Output,
    Disk,
    Processes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    OverLimit(Limit),
    /// The command is missing or is no executable. Holds the error number.
    NotStarted(i32),
}

impl Default for Ending {
    fn default() -> Self {
        Self::Exited(0)
    }
}

/// Something that the machine did to a run, and that may be why it failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Disturbance {
    Starved,
    Paused,
    DiskFull,
    OutsideSignal,
    /// Only tracing can tell whether the signal that ended or stopped it was its own.
    UntracedSignal,
    /// The search for an endless loop may have changed what the program did.
    LoopSearch,
}

impl fmt::Display for Disturbance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Starved => "the machine was too busy to give it the cores that it needed",
            Self::Paused => "it was paused from outside",
            Self::DiskFull => "the disk of TMPDIR was nearly full",
            Self::OutsideSignal => "a signal from outside ended it",
            Self::UntracedSignal => "a signal ended it",
            Self::LoopSearch => "it was searched for an endless loop",
        })
    }
}

/// A system call that the sandbox refused, though a right program may make it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Denial {
    pub call: String,
    /// The strongest level at which it works.
    pub allowed_at: Level,
    /// It works at this level too, in a run that is traced.
    pub needs_guide: bool,
}

impl fmt::Display for Denial {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { call, allowed_at, needs_guide } = self;
        let why = if *needs_guide { " for want of `ptrace`" } else { "" };
        write!(formatter, "the sandbox refused it the system call `{call}`{why}, which {allowed_at} allows")
    }
}

/// Why talking with a run came to nothing. A `turn` is a place in the dialogue.
#[derive(Clone, Debug, PartialEq)]
pub enum Stall {
    /// The run ended before this turn.
    Ended { turn: usize },
    /// It waited for input in place of printing what the turn expects. That `came_late` if it came after the end of input.
    Waits { turn: usize, came_late: bool },
    /// It still waited for input when all had been typed.
    NeverEnds,
    /// It and its judge waited for each other. It wrote `late_output` when its input was then closed.
    Deadlock { late_output: Vec<u8> },
}

/// When the run in the background came to an end that it should not have.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BackgroundFault {
    AtStart,
    Later,
}

/// What happened, with no opinion on what it means.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Execution {
    pub ending: Ending,
    /// The first signal, other than SIGPIPE, that killed a program that a launcher started.
    pub launched_signal: Option<i32>,
    /// The codes with which such programs exited.
    pub launched_exit_codes: BTreeSet<i32>,
    pub disturbed: Option<Disturbance>,
    /// The first such call of the run. If the run failed, that may be why.
    pub denial: Option<Denial>,
    pub was_traced: bool,
    /// The program was proved never to end. The ending is then the CPU limit, though it was stopped long before that.
    pub is_endless: bool,
    /// It broke its CPU limit, and finished within the margin.
    pub is_close_call: bool,
    /// The laps that were ended. `cpu` and `stderr` are those of the lap after them.
    pub laps: Vec<Lap>,
    pub cpu: Duration,
    pub memory_kib: u64,
    /// Only its start and its end, when it is long and not judged.
    pub stderr: Vec<u8>,
    /// The first few regular files that were in the working folder at the end.
    pub left_files: Vec<String>,
    /// With this, `ending` and `stderr` are those of the run in the background.
    pub background_fault: Option<BackgroundFault>,
    /// We ended it, having no more use for it. Its ending is then a plain exit.
    pub was_dismissed: bool,
    #[serde(skip)]
    pub stall: Option<Stall>,
    /// What was on its terminal, which `stdout` then holds too, or the end of its exchange with a judge.
    #[serde(skip)]
    pub screen: Vec<Piece>,
    #[serde(skip)]
    pub judge: Option<Box<Execution>>,
    #[serde(skip)]
    pub stdout: Vec<u8>,
    #[serde(skip)]
    pub collected: Files,
}

impl Execution {
    /// The run was cut short, to be made again under tracing.
    pub(super) fn needs_guide(&self) -> bool {
        self.denial.as_ref().is_some_and(|denial| denial.needs_guide)
            || self.judge.as_ref().is_some_and(|judge| judge.needs_guide())
    }

    /// The run without whatever end it came to after its case had been decided.
    pub(super) fn dismissed(self) -> Self {
        if self.background_fault.is_some() {
            return self;
        }
        let (ending, is_endless, is_close_call) = (Ending::Exited(0), false, false);
        let disturbed = self.disturbed.filter(|cause| *cause != Disturbance::UntracedSignal);
        Self { ending, launched_signal: None, disturbed, is_endless, is_close_call, was_dismissed: true, ..self }
    }
}
