//! A run is a plain request and a plain result.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Level;
pub use crate::model::limits::Limits;
pub use crate::model::step::Network;
use crate::model::talk::{Piece, Turn};
use crate::store::digest::{Digest, Digester};
pub use crate::store::files::Files;

/// Where a running program finds its [`Bundle`]. Relative, so that commands are the same at every level.
pub const PROGRAM_FOLDER: &str = "../../program";

/// The name under which [`Collect::Changes`] brings its layer back.
pub const CHANGES: &str = "../changes";

/// The signals with which people and systems end a program. No fault of a program's raises one.
pub const STOPPING_SIGNALS: [i32; 5] = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGKILL, libc::SIGTERM];

/// Files that a run may read and execute, but not change.
#[derive(Debug)]
pub struct Bundle {
    files: Files,
    digest: Digest,
}

impl Bundle {
    pub fn new(files: Files) -> Self {
        Self { digest: Digester::new().files(&files).finish(), files }
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }
}

/// A tree of files of which each run gets a private copy, as its working folder and its home.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Base {
    pub(super) folder: PathBuf,
    pub(super) bytes: u64,
    pub(super) entries: usize,
    /// Another path that leads to the working folder. Only level 1 can give one.
    pub alias: Option<PathBuf>,
}

/// Which of the files in the working folder to bring back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Collect {
    Nothing,
    /// The regular files at these paths. The output limit applies to each.
    Named(Vec<String>),
    Everything,
    /// The regular files that match this pattern. Any that were there are removed before the run.
    Fresh(String),
    /// All that differs from the run's base, as a layer.
    Changes,
}

pub struct Request<'a> {
    /// The first word is a path, absolute or from the working folder.
    pub command: Vec<String>,
    /// What the program is told its own name is, in place of that first word.
    pub own_name: Option<String>,
    /// Settings such as `NAME=value`. They win over the fixed ones, and a later one wins over an earlier.
    pub environment: Vec<String>,
    /// What may be read beyond the system's own folders.
    pub toolchain: &'a [PathBuf],
    pub program: Option<&'a Bundle>,
    /// What the working folder starts with, by path. Any of them can be executed. A path that ends with `/` is a folder.
    /// One that starts with `../` lies beside the working folder.
    pub files: Vec<(&'a str, &'a [u8])>,
    /// The working folder and the home folder start as a copy of this, with `layers` and then `files` laid over it.
    pub base: Option<&'a Base>,
    pub layers: Vec<&'a [u8]>,
    pub network: Network,
    pub stdin: &'a [u8],
    /// Without this, `stdin` is a file.
    pub talk: Option<Talk<'a>>,
    pub afterwards: Afterwards,
    pub limits: Limits,
    pub collect: Collect,
    /// Standard output beyond the output limit ends the run. Otherwise the rest is dropped.
    pub judges_stdout: bool,
    /// Standard error is kept whole, and the output limit applies to it.
    pub judges_stderr: bool,
    /// For a command that is a shell line: `./NAME` in the working folder starts the words that go with the name.
    pub launchers: Vec<(String, Vec<String>)>,
    /// The program was built with a sanitizer, which must read about its own process in `/proc`.
    pub is_sanitized: bool,
    /// The run may go on past its CPU limit, so that one that is only just too slow can be told from a hopeless one.
    pub has_margin: bool,
    /// Notice a signal from outside to any process of the run, such as one pass of a compiler, and not only to the first.
    pub traces_signals: bool,
    /// End the run as soon as it is proved to loop for ever. The search can disturb it.
    pub proves_loops: bool,
    pub laps: Option<Laps>,
    /// The run is ended with an error at this time.
    pub deadline: Option<Instant>,
}

/// Input that is given as the run waits for it.
pub enum Talk<'a> {
    /// The lines of `stdin` are typed on a terminal, and then the end of input.
    Lines,
    /// Unless it `must_end`, a program that waits for input after the last turn is ended without fault.
    Dialogue { turns: &'a [Turn], must_end: bool },
    /// A judge reads the output and writes the input. Unless it exits with `accepts`, its end is the program's too.
    Judge { request: Box<Request<'a>>, accepts: i32 },
}

/// What becomes of the processes of a run that others follow in the same folder.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Afterwards {
    #[default]
    EndAll,
    /// It counts as done once it waits, or under a loopback once it listens. It then shares the limits of later runs.
    StayInBackground,
    KeepBackground,
}

/// Lets one process do many things in turn, each of which has the limits of time to itself.
///
/// The program ends a lap by writing a line that begins with `mark` to standard error. The next lap is timed if
/// [`TIMED`] follows the mark.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Laps {
    pub mark: String,
    /// Further lines are passed over, so that the run ends.
    pub most: u32,
    /// The CPU time that the first timed lap gets beyond its limits.
    pub warm_up: Duration,
    /// The CPU time that a lap which is not timed gets beyond the limits.
    pub grace: Duration,
}

pub const TIMED: &str = "start";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lap {
    /// The line that ended it, without the mark.
    pub line: Vec<u8>,
    pub cpu: Duration,
    pub is_over_limit: bool,
    pub memory_kib: u64,
    pub stderr: Vec<u8>,
}

impl Request<'_> {
    pub fn new(command: Vec<String>, limits: Limits) -> Self {
        Self {
            command,
            own_name: None,
            environment: Vec::new(),
            toolchain: &[],
            program: None,
            files: Vec::new(),
            base: None,
            layers: Vec::new(),
            network: Network::None,
            stdin: &[],
            talk: None,
            afterwards: Afterwards::EndAll,
            limits,
            collect: Collect::Nothing,
            judges_stdout: true,
            judges_stderr: false,
            launchers: Vec::new(),
            is_sanitized: false,
            has_margin: true,
            traces_signals: false,
            proves_loops: false,
            laps: None,
            deadline: None,
        }
    }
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
