//! What a run means.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cause::Cause;
use super::kept_output::KeptOutput;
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
pub struct Failure {
    pub summary: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hints: Vec<String>,
    /// The one of `hints` that students are not shown, which is a checker's message to staff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub staff_hint: Option<String>,
    /// What broke its expectation: `output`, `standard error`, `file NAME` or `exit code`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stream: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// What a test file needs and the student's code lacks. Students are told it of a hidden test too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing_name: Option<String>,
    /// `hints` say it too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The CPU time in which the program passed when it was given more, where that was tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needed_cpu_ms: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<Diff>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stderr: String,
    /// The digest of the whole of `stream`, when it was judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_digest: Option<Digest>,
    pub verdicts: Verdicts,
    /// What the run wrote to `stream`, or else its output. The cache keeps it, and `results.json` does not.
    #[serde(skip)]
    pub output: KeptOutput,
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
            stream: None,
            location: None,
            missing_name: None,
            cause: None,
            needed_cpu_ms: None,
            diff: None,
            stderr: String::new(),
            output_digest: None,
            verdicts: Verdicts { exact: verdict, trim: verdict, tokens: verdict },
            output: KeptOutput::default(),
        }
    }

    pub fn for_students(&self) -> Self {
        let hints = self.hints.iter().filter(|hint| Some(*hint) != self.staff_hint.as_ref()).cloned().collect();
        Self { hints, staff_hint: None, ..self.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    /// Of the first difference, in the program's output, from 1.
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
