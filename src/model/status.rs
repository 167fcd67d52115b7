//! How far a submission got.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Graded,
    BuildFailed,
    NoSubmission,
    /// The fault is ours or the course's, so there is no score.
    Ungraded,
}

impl Status {
    /// As in `results.json` and `grades.csv`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Graded => "graded",
            Self::BuildFailed => "build_failed",
            Self::NoSubmission => "no_submission",
            Self::Ungraded => "ungraded",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.key().replace('_', " "))
    }
}
