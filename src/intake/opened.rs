//! One student's work once it has been read: its files, and the program among them or why there is none.

use super::rules::BrokenRule;
use crate::store::files::Files;

#[derive(Debug)]
pub struct Opened {
    pub notes: Vec<String>,
    /// Each is told in `notes` too.
    pub broken_rules: Vec<BrokenRule>,
    /// Filled after a refusal too, as far as the files could be read.
    pub files: Files,
    pub program: Result<Sources, Refusal>,
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Sources {
    pub language: String,
    /// Sorted, and without a source that another includes.
    pub compile: Vec<String>,
    /// Sources that another includes, though perhaps under an `#if` that turns out false.
    pub included: Vec<String>,
    /// The file where the program starts.
    pub main: String,
    /// For Java, with its package; otherwise empty.
    pub main_class: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize)]
pub enum Refusal {
    /// Nothing was handed in.
    #[error("{0}")]
    Empty(String),
    /// What was handed in cannot be built, for this cause.
    #[error("{0}")]
    Unusable(String),
}
