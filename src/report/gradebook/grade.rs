//! What a gradebook needs to know of one student's result.

use crate::model::points::Points;

#[derive(Clone, Debug, Default)]
pub struct Grade {
    pub id: String,
    pub name: Option<String>,
    pub aliases: Vec<String>,
    pub score: Option<Points>,
    pub max_score: Points,
    /// The student's feedback, where it is to go into the gradebook too.
    pub comment: Option<String>,
}

impl Grade {
    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.id).chain(&self.aliases).map(String::as_str)
    }

    pub(super) fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }
}
