//! The parts that a score is the sum of.

use serde::{Deserialize, Serialize};

use super::points::Points;

/// A student's lines add up to their score exactly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScoreLine {
    pub source: Source,
    /// A group's name, which is empty for cases in no group; otherwise why the score changed.
    pub reason: String,
    /// A penalty is negative.
    pub earned: Points,
    /// It is 0 for all but a group.
    pub possible: Points,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<GroupTally>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Group,
    HandIn,
    Forbid,
    Require,
    Leak,
    Lint,
    Mark,
    Late,
    Extension,
    LateDays,
    Override,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GroupTally {
    /// How many of its cases earned full credit.
    pub passed: usize,
    pub cases: usize,
    pub scoring: Scoring,
    pub extra: bool,
}

/// How the teacher wants a group of cases scored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GroupRule {
    /// Groups without points share what the others leave.
    pub points: Option<Points>,
    pub scoring: Scoring,
    /// Its points come on top of the assignment's.
    pub extra: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scoring {
    #[default]
    Sum,
    /// The group earns nothing unless each of its cases earns full credit.
    All,
}

/// A signed change to the score that the cases gave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjustment {
    pub kind: Source,
    pub points: Points,
    pub reason: String,
}

/// A rule that a submission breaks. It takes its penalty, or as much of it as the score has left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deduction {
    pub kind: Source,
    pub penalty: Points,
    pub reason: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<LineFinding>,
}

/// One place where the student's code breaks a rule.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LineFinding {
    /// Its path among the files as they were built.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

impl ScoreLine {
    /// What a report calls the line.
    pub fn label(&self) -> String {
        let Some(group) = self.group else { return self.reason.clone() };
        let name = if self.reason.is_empty() { "(no group)" } else { &self.reason };
        match (group.extra, group.scoring) {
            (false, Scoring::Sum) => name.into(),
            (false, Scoring::All) => format!("{name} (all or nothing)"),
            (true, Scoring::Sum) => format!("{name} (extra credit)"),
            (true, Scoring::All) => format!("{name} (extra credit, all or nothing)"),
        }
    }
}

impl Adjustment {
    /// Where staff wrote the reason, the label also says what kind of change it is.
    pub fn label(&self) -> String {
        match self.kind {
            Source::Extension => format!("extension: {}", self.reason),
            Source::Override => format!("score set by staff: {}", self.reason),
            _ => self.reason.clone(),
        }
    }

    pub fn line(&self) -> ScoreLine {
        ScoreLine { source: self.kind, reason: self.label(), earned: self.points, possible: Points::ZERO, group: None }
    }
}
