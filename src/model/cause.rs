//! Why a run failed, where that is known and not guessed.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::escape::one_line;

/// Longer messages of a program are cut, so that a cause stays one sentence.
const LONGEST_TEXT: usize = 240;

/// A kind is shown for hidden cases too, since it holds nothing that a program wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CauseKind {
    EndlessLoop,
    /// The program was stopped there, and nothing proves that it would never have gone on.
    StillRunning,
    DeepRecursion,
    OutOfRange,
    NullPointer,
    BadPointer,
    FreedMemory,
    BadFree,
    BadSize,
    DivisionByZero,
    Overflow,
    MissingReturn,
    VoidMain,
    Uninitialised,
    CompilerWarning,
    Assertion,
    Abort,
    Exception,
    EndOfInput,
    MissingModule,
    OutOfMemory,
    ErrorExit,
}

impl fmt::Display for CauseKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::EndlessLoop => "endless loop",
            Self::StillRunning => "still running",
            Self::DeepRecursion => "endless or very deep recursion",
            Self::OutOfRange => "index out of range",
            Self::NullPointer => "null pointer",
            Self::BadPointer => "invalid pointer",
            Self::FreedMemory => "use of memory that no longer exists",
            Self::BadFree => "wrong free or delete",
            Self::BadSize => "impossible size",
            Self::DivisionByZero => "division by zero",
            Self::Overflow => "integer overflow",
            Self::MissingReturn => "missing return",
            Self::VoidMain => "void main",
            Self::Uninitialised => "variable without a value",
            Self::CompilerWarning => "compiler warning",
            Self::Assertion => "failed assertion",
            Self::Abort => "the program aborted",
            Self::Exception => "uncaught error",
            Self::EndOfInput => "read past the end of the input",
            Self::MissingModule => "module missing on the grading machine",
            Self::OutOfMemory => "out of memory",
            Self::ErrorExit => "exit with an error message",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub kind: CauseKind,
    /// Printable. It may echo the case's input.
    pub text: String,
    /// The name of the module, for [`CauseKind::MissingModule`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    /// The source text at the failure's location, where it has one. Printable.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source: String,
}

impl Cause {
    pub fn new(kind: CauseKind, text: impl AsRef<str>) -> Self {
        Self { kind, text: short_line(text.as_ref()), module: None, source: String::new() }
    }

    pub fn with_source(self, line: &str) -> Self {
        Self { source: short_line(&line.replace('\t', " ")), ..self }
    }
}

fn short_line(text: &str) -> String {
    let text = text.trim();
    let kept = &text[..text.floor_char_boundary(LONGEST_TEXT)];
    one_line(kept) + if kept.len() < text.len() { "…" } else { "" }
}
