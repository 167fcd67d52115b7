//! Input that is given as a program waits for it, and what a person would have seen of that.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// How a run gets its input.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub enum Input {
    /// It is a file, which is there from the start.
    #[default]
    Bytes,
    /// Each of its lines is typed on a terminal.
    Terminal,
    Dialogue(Vec<Turn>),
    /// The course's program writes it, and reads the output.
    Interactor(CourseProgram),
}

/// A checker, interactor, generator or validator, which is built like a submission.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct CourseProgram {
    pub source: PathBuf,
    #[serde(default)]
    pub args: Vec<String>,
}

/// One step of a dialogue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Turn {
    Send(String),
    Expect(String),
    Key(Key),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Key {
    CtrlC,
    CtrlD,
    CtrlZ,
}

/// A shell line that is started first, and is still running when a step's own run starts.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Background {
    pub line: String,
    /// It serves all the steps of a sequence, and not only this one.
    pub lasts: bool,
}

/// A stretch of a screen. What an interactor wrote counts as typed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub text: String,
    pub typed: bool,
}

impl Input {
    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Terminal | Self::Dialogue(_))
    }

    pub fn turns(&self) -> &[Turn] {
        if let Self::Dialogue(turns) = self { turns } else { &[] }
    }

    pub fn interactor(&self) -> Option<&CourseProgram> {
        if let Self::Interactor(program) = self { Some(program) } else { None }
    }
}

impl Key {
    pub fn letter(self) -> char {
        match self {
            Self::CtrlC => 'C',
            Self::CtrlD => 'D',
            Self::CtrlZ => 'Z',
        }
    }
}

impl fmt::Display for Turn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Send(line) => write!(formatter, "type \"{line}\""),
            Self::Expect(pattern) => write!(formatter, "expect '{}'", pattern.replace('\n', "\\n")),
            Self::Key(key) => write!(formatter, "press Ctrl-{}", key.letter()),
        }
    }
}
