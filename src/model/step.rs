//! A step says how a program is run, and what must be true afterwards.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize, Serializer};

use super::comparison::Comparison;
use super::data::Data;
use super::limits::Limits;
use super::reported::Reported;
use super::talk::{Background, Input};

/// The name of a student's program where the assignment gives none.
pub const DEFAULT_PROGRAM: &str = "program";
/// As the first line of a command, it has bash read the rest in place of `sh`.
pub const BASH: &str = "#!/bin/bash";

/// Every default of the assignment is already filled in, so its key in the cache is made by serialising it.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// What validators, checkers and readers are shown. `run` holds it too, as standard input or as a file.
    pub input: Data,
    pub run: RunSpec,
    /// A failure is explained by the first of these that is broken.
    pub expect: Vec<Expectation>,
    /// What a score that the checker writes is out of. With 0 that score counts for nothing.
    pub out_of: Option<f64>,
}

/// All that a run depends on, beside the program. The reason for a moved score names the field that has changed.
#[derive(Clone, Debug, Serialize)]
pub struct RunSpec {
    pub args: Vec<String>,
    /// A line for `sh`, which is run in place of the program.
    pub command: Option<String>,
    /// The name under which `command` finds the program.
    pub program: String,
    pub env: BTreeMap<String, String>,
    /// The student's file in which the program starts, where the course names one.
    pub main: Option<String>,
    pub stdin: Data,
    pub input: Input,
    pub background: Option<Background>,
    /// What the run's folder starts with. A name that ends with `/` is an empty folder.
    pub files: BTreeMap<String, Data>,
    /// What is brought back whole.
    pub collect: Vec<Stream>,
    pub limits: Limits,
    pub sanitize: bool,
    pub network: Network,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Network {
    #[default]
    None,
    /// A loopback that the run shares with nothing else.
    Loopback,
    /// The machine's own network, which no student's code ever gets.
    Machine,
}

#[derive(Clone, Debug, Serialize)]
pub enum Expectation {
    Exit(ExitRule),
    Content {
        of: Stream,
        expected: Data,
        by: Comparison,
    },
    /// The step decides a case for each of these tests. Every other step decides one case.
    Reported(Arc<Reported>),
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

/// A job is a list of steps, and most have one.
impl AsRef<[Self]> for Step {
    fn as_ref(&self) -> &[Self] {
        std::slice::from_ref(self)
    }
}

impl From<Step> for Vec<Step> {
    fn from(step: Step) -> Self {
        vec![step]
    }
}

impl Step {
    pub fn reported(&self) -> Option<&Reported> {
        self.expect.iter().find_map(|expectation| match expectation {
            Expectation::Reported(reported) => Some(&**reported),
            _ => None,
        })
    }

    /// How many outcomes a run of it has.
    pub fn outcomes(&self) -> usize {
        self.reported().map_or(1, |reported| reported.tests.len())
    }

    pub fn reporting(&self, reported: Reported) -> Self {
        let others = self.expect.iter().filter(|expectation| !matches!(expectation, Expectation::Reported(_))).cloned();
        Self { expect: others.chain([Expectation::Reported(Arc::new(reported))]).collect(), ..self.clone() }
    }

    /// The step that has only the outcome at `place`.
    pub fn alone(&self, place: usize) -> Self {
        self.reported().map_or_else(|| self.clone(), |all| self.reporting(all.keeping(|other| other == place)))
    }

    pub fn with_limits(&self, limits: Limits) -> Self {
        Self { run: RunSpec { limits, ..self.run.clone() }, ..self.clone() }
    }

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

/// The words that run a case's command.
pub fn shell_words(command: &str) -> Vec<String> {
    let shell = if command.lines().next() == Some(BASH) { "/bin/bash" } else { "/bin/sh" };
    [shell, "-c", command].map(String::from).into()
}

impl RunSpec {
    pub fn shell_lines(&self) -> impl Iterator<Item = &String> + Clone {
        self.command.iter().chain(self.background.iter().map(|background| &background.line))
    }

    /// Whether its command, its background, or a script among its files starts the student's program by its name.
    pub fn starts_program(&self) -> bool {
        let start = format!("./{}", self.program);
        self.command.is_none()
            || self.shell_lines().any(|line| line.contains(&start))
            || self.files.values().any(|script| script.contains_str(&start))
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
