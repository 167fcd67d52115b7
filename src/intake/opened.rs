//! One student's work once it has been read: its files, and the program among them or why there is none.

use std::collections::BTreeMap;

use super::rules::BrokenRule;
use crate::store::files::Files;

#[derive(Clone, Debug)]
pub struct Opened {
    pub notes: Vec<String>,
    /// Each is told in `notes` too.
    pub broken_rules: Vec<BrokenRule>,
    /// Filled after a refusal too, as far as the files could be read.
    pub files: Files,
    /// The folders that wrapped every file, and were dropped from the paths.
    pub root: String,
    pub program: Result<Sources, Refusal>,
    /// The student's own test files, where the assignment asks for some. Each has the files that it needs, itself too.
    pub tests: BTreeMap<String, Files>,
}

impl Opened {
    /// The same with the student's tests among its files, for showing the work and for telling whether it has changed.
    pub fn whole(mut self) -> Self {
        let tests = self.tests.values().flatten().filter(|(_, bytes)| !self.files.values().any(|own| own == *bytes));
        self.files.extend(Vec::from_iter(tests.map(|(path, bytes)| (path.clone(), bytes.clone()))));
        self
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Sources {
    pub language: String,
    /// Sorted, and without a source that another includes.
    pub compile: Vec<String>,
    pub second_choice: Option<SecondChoice>,
    /// The file where the program starts.
    pub main: String,
    /// For Java, with its package; otherwise empty.
    pub main_class: String,
    /// A Python program's imports need more than the folder of `main`, spelled exactly.
    pub needs_import_help: bool,
    pub data: DataFiles,
    pub library: Option<RustLibrary>,
}

/// The library of a Cargo project, which is built before the program that uses it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct RustLibrary {
    pub name: String,
    pub root: String,
}

/// What to compile if the first choice does not build.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct SecondChoice {
    pub compile: Vec<String>,
    /// What the student is told if this builds.
    pub note: String,
}

/// The files that a program reads as it runs, by the names that it opens them with.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct DataFiles {
    /// The course's, for the run's folder.
    pub provided: Files,
    /// The student's, for the run's folder. They take the place of the course's.
    pub handed_in: Files,
    /// For Java's class path.
    pub resources: Files,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize)]
pub enum Refusal {
    /// Nothing was handed in.
    #[error("{0}")]
    Empty(String),
    /// What was handed in cannot be built, for this cause.
    #[error("{0}")]
    Unusable(String),
    /// It lacks something that the reference defines and a test file uses.
    #[error("{cause}")]
    Lacking { name: String, cause: String },
}
