//! The plain request for a run.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

pub use crate::model::limits::Limits;
pub use crate::model::step::Network;
use crate::model::talk::Turn;
use crate::store::digest::{Digest, Digester};
pub use crate::store::files::Files;

/// Where a running program finds its [`Bundle`]. Relative, so that commands are the same at every level.
pub const PROGRAM_FOLDER: &str = "../../program";

/// The name under which [`Collect::Changes`] brings its layer back.
pub const CHANGES: &str = "../changes";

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
