//! The ways in which a course's own command tells how its tests went.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Report {
    ExitCode,
    /// JUnit XML files that match this pattern.
    Junit(String),
    Tap,
    /// The first group of each pattern is the name of a test.
    Lines {
        passed: String,
        failed: String,
    },
    Score {
        pattern: String,
        out_of: f64,
    },
    Gradescope {
        file: String,
        /// The score that earns full credit.
        out_of: f64,
        /// This holds for a test whose visibility the report does not give.
        is_hidden: bool,
    },
}

impl Report {
    /// The pattern of the files that hold it.
    pub fn files(&self) -> Option<String> {
        match self {
            Self::Junit(pattern) => Some(pattern.clone()),
            Self::Gradescope { file, .. } => Some(globset::escape(file)),
            _ => None,
        }
    }

    /// Whether it is the same to the report which of the two streams a line was written to.
    pub fn joins_streams(&self) -> bool {
        *self != Self::Tap
    }
}
