//! What a gradebook needs to know of one student's result.

use crate::model::points::Points;
use crate::results::Student;

/// Which cells a score may fill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Certainty {
    #[default]
    Final,
    /// The 0 for work that was not handed in. It fills only an empty cell, since staff may have graded it otherwise.
    Missing,
    /// It fills no cell.
    Provisional,
}

#[derive(Clone, Debug, Default)]
pub struct Grade {
    pub id: String,
    pub name: Option<String>,
    pub aliases: Vec<String>,
    pub score: Option<Points>,
    pub max_score: Points,
    pub certainty: Certainty,
    /// The student's feedback, where it is to go into the gradebook too.
    pub comment: Option<String>,
}

impl Grade {
    pub fn of(student: &Student) -> Self {
        Self {
            id: student.id.clone(),
            name: student.name.clone(),
            aliases: student.aliases.clone(),
            score: student.score,
            max_score: student.max_score,
            certainty: if student.timing.provisional.is_some() { Certainty::Provisional } else { Certainty::Final },
            comment: None,
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.id).chain(&self.aliases).map(String::as_str)
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }
}
