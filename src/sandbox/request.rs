//! A run is a plain request and a plain result.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use crate::model::limits::Limits;
use crate::store::digest::{Digest, Digester};
pub use crate::store::files::Files;

/// Where a running program finds its [`Bundle`]. Relative, so that commands are the same at every level.
pub const PROGRAM_FOLDER: &str = "../../program";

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

/// Which of the files in the working folder to bring back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Collect {
    Nothing,
    /// This one, which the output limit applies to.
    Output(String),
    Everything,
}

pub struct Request<'a> {
    /// The first word is a path, absolute or from the working folder.
    pub command: Vec<String>,
    pub environment: &'a [String],
    /// What may be read beyond the system's own folders.
    pub toolchain: &'a [PathBuf],
    pub program: Option<&'a Bundle>,
    /// What the working folder starts with.
    pub files: Vec<(&'a str, &'a [u8])>,
    pub stdin: &'a [u8],
    pub limits: Limits,
    pub collect: Collect,
}

impl Request<'_> {
    pub fn new(command: Vec<String>, limits: Limits) -> Self {
        Self {
            command,
            environment: &[],
            toolchain: &[],
            program: None,
            files: Vec::new(),
            stdin: &[],
            limits,
            collect: Collect::Nothing,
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

/// What happened, with no opinion on what it means.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Execution {
    pub ending: Ending,
    pub cpu: Duration,
    pub memory_kib: u64,
    /// Its start and its end, when it is long.
    pub stderr: Vec<u8>,
    /// The first few regular files that were in the working folder at the end.
    pub left_files: Vec<String>,
    #[serde(skip)]
    pub stdout: Vec<u8>,
    #[serde(skip)]
    pub collected: Files,
}

impl Execution {
    /// Whether a busy machine, rather than the program, may be why it ended.
    pub fn is_close_call(&self, limits: &Limits) -> bool {
        match self.ending {
            Ending::OverLimit(Limit::Cpu) => self.cpu < limits.fatal_cpu(),
            _ => self.is_untrustworthy(),
        }
    }

    /// Whether the ending says too little of the program to be remembered. A machine out of memory sends SIGKILL.
    pub fn is_untrustworthy(&self) -> bool {
        matches!(self.ending, Ending::OverLimit(Limit::Wall) | Ending::Signalled(libc::SIGKILL))
    }
}
