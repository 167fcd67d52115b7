//! One thing that staff should know of a class.

use serde::Serialize;

use crate::model::points::Points;
use crate::text::escape::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Unsettled,
    SuspectCase,
    LowLimit,
    MissingModule,
    MissedFault,
    Unstable,
    SameMistake,
    Strictness,
    NotRun,
}

/// Its text is printable. Students and cases are given by their places in the results.
#[derive(Debug, Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub title: String,
    pub detail: String,
    pub students: Vec<usize>,
    /// What each of `students` would gain, for [`Kind::Strictness`].
    pub gains: Vec<Points>,
    /// A case on which the first of `students` shows it.
    pub example: Option<usize>,
}

impl Finding {
    pub(super) fn new(kind: Kind, title: String, detail: String, students: Vec<usize>) -> Self {
        Self { kind, title: one_line(title), detail: one_line(detail), students, gains: Vec::new(), example: None }
    }
}
