//! What a run means.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::cause::Cause;
use super::kept_output::KeptOutput;
use super::talk::Piece;
use crate::store::digest::Digest;
use crate::text::escape::one_line;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub verdict: Verdict,
    /// The share of the case's worth that was earned, from 0 to 1.
    pub credit: f64,
    /// Present whenever a run was made and its credit is below 1.
    pub failure: Option<Arc<Failure>>,
}

impl Judgement {
    pub const PASSED: Self = Self { verdict: Verdict::Passed, credit: 1.0, failure: None };
    pub const SKIPPED: Self = Self { verdict: Verdict::Skipped, credit: 0.0, failure: None };

    pub fn failed(verdict: Verdict, failure: Failure) -> Self {
        Self { verdict, credit: 0.0, failure: Some(Arc::new(failure)) }
    }

    pub fn has_full_credit(&self) -> bool {
        self.credit >= 1.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    WrongOutput,
    NoOutput,
    Crashed,
    TimeLimit,
    MemoryLimit,
    OutputLimit,
    Skipped,
    /// The program of this case did not build, where the submission has others.
    BuildFailed,
    /// The case is a faulty program, and the student's tests pass it.
    NotCaught,
}

impl Verdict {
    pub fn is_broken_limit(self) -> bool {
        matches!(self, Self::TimeLimit | Self::MemoryLimit | Self::OutputLimit)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Passed => "passed",
            Self::WrongOutput => "wrong output",
            Self::NoOutput => "no output",
            Self::Crashed => "crashed",
            Self::TimeLimit => "time limit",
            Self::MemoryLimit => "memory limit",
            Self::OutputLimit => "output limit",
            Self::Skipped => "skipped",
            Self::BuildFailed => "build failed",
            Self::NotCaught => "not caught",
        })
    }
}

/// The verdict that a run would have under each compare mode.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdicts {
    pub exact: Verdict,
    pub trim: Verdict,
    pub tokens: Verdict,
}

/// Why a case did not earn full credit. All its text is printable, and any of it may echo the case's input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Failure {
    pub summary: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hints: Vec<String>,
    /// A checker's message to staff, which students are never shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub staff_hint: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// One of the hints puts it into words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    #[serde(flatten)]
    pub detail: Detail,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stderr: String,
    /// The end of what was on the run's terminal, or of its exchange with an interactor.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub screen: Vec<Piece>,
    pub verdicts: Verdicts,
    /// What the run wrote to the stream at fault, or else its output. The cache keeps it, and `results.json` does not.
    #[serde(skip)]
    pub output: KeptOutput,
}

/// The stream of a failure where the exit code is at fault.
pub const EXIT_CODE: &str = "exit code";

/// What only one kind of failure has. A stream is `output`, `standard error`, `file NAME` or `exit code`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Detail {
    /// What was written to the stream is wrong. A failed unit test names no stream, and has the digest of its message.
    Wrong {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stream: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        diff: Option<Diff>,
        output_digest: Digest,
    },
    /// A file was not written, or the exit code is not the expected one.
    Lacking {
        stream: String,
    },
    /// A test file needs this name, and the student's code lacks it. Students are told it of a hidden test too.
    Unbuilt {
        missing_name: String,
    },
    /// The program passed in this CPU time when it was given more.
    Slow {
        needed_cpu_ms: u32,
    },
    None {},
}

/// In `results.json` the staff's hint is among the `hints` too.
impl Serialize for Failure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.staff_hint {
            Some(_) => {
                Self::serialize(&Self { hints: self.all_hints().cloned().collect(), ..self.clone() }, serializer)
            }
            None => Self::serialize(self, serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Failure {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut failure = Self::deserialize(deserializer)?;
        failure.hints.retain(|hint| Some(hint) != failure.staff_hint.as_ref());
        Ok(failure)
    }
}

/// A line of a student's source, or of the unit test that failed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", one_line(&self.file), self.line)
    }
}

impl Failure {
    /// A failure that has this verdict under every compare mode.
    pub fn new(verdict: Verdict, summary: String) -> Self {
        Self {
            summary,
            hints: Vec::new(),
            staff_hint: None,
            location: None,
            cause: None,
            detail: Detail::None {},
            stderr: String::new(),
            screen: Vec::new(),
            verdicts: Verdicts { exact: verdict, trim: verdict, tokens: verdict },
            output: KeptOutput::default(),
        }
    }

    pub fn for_students(&self) -> Self {
        Self { staff_hint: None, ..self.clone() }
    }

    pub fn all_hints(&self) -> impl Iterator<Item = &String> {
        self.hints.iter().chain(&self.staff_hint)
    }

    pub fn stream(&self) -> Option<&str> {
        match &self.detail {
            Detail::Wrong { stream, .. } => stream.as_deref(),
            Detail::Lacking { stream } => Some(stream),
            _ => None,
        }
    }

    pub fn diff(&self) -> Option<&Diff> {
        if let Detail::Wrong { diff, .. } = &self.detail { diff.as_ref() } else { None }
    }

    pub fn output_digest(&self) -> Option<Digest> {
        if let Detail::Wrong { output_digest, .. } = self.detail { Some(output_digest) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    /// Where the program's output first differs, counted from 1.
    pub line: usize,
    pub column: usize,
    pub rows: Vec<Row>,
    /// Whether either output goes on after the last row.
    pub more: bool,
}

/// One row of a side-by-side view. A side is missing where only the other has a line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub same: bool,
    pub expected: Option<Line>,
    pub got: Option<Line>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub number: usize,
    /// What comes before the difference, the difference, and what comes after: printable, with white space marked.
    pub parts: [String; 3],
}
