//! A case says how a program is run, and what must be true afterwards.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use super::comparison::Comparison;
use super::limits::Limits;
use crate::store::digest::Digest;

/// The name of a student's program where the assignment gives none.
pub const DEFAULT_PROGRAM: &str = "program";

/// Every default of the assignment is already filled in.
#[derive(Clone, Debug)]
pub struct Case {
    pub name: Arc<str>,
    pub description: String,
    pub weight: f64,
    pub hidden: bool,
    /// The limits of `run` are already multiplied by it.
    pub time_factor: f64,
    /// What validators, checkers and readers are shown. `run` holds it too, as standard input or as a file.
    pub input: Data,
    pub run: RunSpec,
    /// A failure is explained by the first of these that is broken.
    pub expect: Vec<Expectation>,
}

/// All that a run depends on, beside the program. The cache's keys and the reasons for moved scores are derived by
/// serialising it, and a reason names the field.
#[derive(Clone, Debug, Serialize)]
pub struct RunSpec {
    pub args: Vec<String>,
    /// A line for `sh`, which is run in place of the program.
    pub command: Option<String>,
    /// The name under which `command` finds the program.
    pub program: String,
    pub env: BTreeMap<String, String>,
    pub stdin: Data,
    /// What the run's folder starts with. A name that ends with `/` is an empty folder.
    pub files: BTreeMap<String, Data>,
    /// What is brought back whole.
    pub collect: Vec<Stream>,
    pub limits: Limits,
    pub sanitize: bool,
    /// The program is then that of the test's file, and the framework's report must say that the test passed.
    pub test: Option<UnitTest>,
}

#[derive(Clone, Debug, Serialize)]
pub struct UnitTest {
    pub file: String,
    pub source: Data,
    /// Of the test file and its support.
    pub digest: Digest,
    /// With `name`, what the framework's report calls it.
    pub class: String,
    pub name: String,
    /// The arguments that choose it. With none, the whole file is run.
    pub select: Vec<String>,
    /// The report of a pass holds a seal that the student's code has not seen.
    pub sealed: bool,
    /// Patterns that find a missing name in the log of a failed build.
    pub missing: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub enum Expectation {
    Exit(ExitRule),
    Content { of: Stream, expected: Data, by: Comparison },
}

/// Somewhere that a run writes to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stream {
    Stdout,
    /// The file that `{output}` names, which is judged in place of standard output.
    OutputFile(String),
    Stderr,
    File(String),
}

/// Only `Ignore` lets a run that a signal ended be judged by its output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase", expecting = "an exit code from 0 to 255, or \"zero\", \"nonzero\" or \"ignore\"")]
pub enum ExitRule {
    #[default]
    Zero,
    NonZero,
    Ignore,
    #[serde(untagged)]
    Code(u8),
}

/// Bytes that are shared and not copied. They are serialised as their digest, so a key costs the same at any size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data(Arc<(Digest, Vec<u8>)>);

impl Case {
    pub fn exit_rule(&self) -> ExitRule {
        let rule = |expectation: &Expectation| match expectation {
            Expectation::Exit(rule) => Some(*rule),
            _ => None,
        };
        self.expect.iter().find_map(rule).unwrap_or(ExitRule::Ignore)
    }

    /// Each judged stream, with what it should hold and how the two are compared.
    pub fn contents(&self) -> impl Iterator<Item = (&Stream, &Data, Comparison)> {
        self.expect.iter().filter_map(|expectation| match expectation {
            Expectation::Content { of, expected, by } => Some((of, expected, *by)),
            _ => None,
        })
    }

    /// Empty when the output is not judged.
    pub fn expected_output(&self) -> &[u8] {
        self.contents().find(|(stream, ..)| stream.is_output()).map_or(&[], |(_, expected, _)| expected)
    }

    pub fn set_expected(&mut self, stream: &Stream, answer: Data) {
        for expectation in &mut self.expect {
            if let Expectation::Content { of, expected, .. } = expectation
                && of == stream
            {
                *expected = answer.clone();
            }
        }
    }
}

impl Stream {
    /// Whether it is the program's main output, which `expected.txt` and a checker are about.
    pub fn is_output(&self) -> bool {
        matches!(self, Self::Stdout | Self::OutputFile(_))
    }

    pub fn file_name(&self) -> Option<&str> {
        match self {
            Self::OutputFile(name) | Self::File(name) => Some(name),
            Self::Stdout | Self::Stderr => None,
        }
    }
}

impl fmt::Display for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdout | Self::OutputFile(_) => formatter.write_str("output"),
            Self::Stderr => formatter.write_str("standard error"),
            Self::File(name) => write!(formatter, "file {name}"),
        }
    }
}

impl ExitRule {
    pub fn accepts(self, code: i32) -> bool {
        match self {
            Self::Zero => code == 0,
            Self::NonZero => code != 0,
            Self::Ignore => true,
            Self::Code(wanted) => code == i32::from(wanted),
        }
    }
}

/// A derived form would give the code 1 and the second variant the same digest.
impl Serialize for ExitRule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Zero => serializer.serialize_str("zero"),
            Self::NonZero => serializer.serialize_str("nonzero"),
            Self::Ignore => serializer.serialize_str("ignore"),
            Self::Code(code) => serializer.serialize_u8(*code),
        }
    }
}

impl Data {
    pub fn digest(&self) -> Digest {
        self.0.0
    }
}

impl From<Vec<u8>> for Data {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Arc::new((Digest::of(&bytes), bytes)))
    }
}

impl Default for Data {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl Deref for Data {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0.1
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.digest().serialize(serializer)
    }
}
