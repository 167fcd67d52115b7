//! What an assignment asks of a submission, and the files that the course adds to it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::code_rules::CodeRules;
use super::submit::Submit;
use super::{kinds, paths};
use crate::model::language::{Language, Syntax};
use crate::model::score_line::Deduction;
use crate::store::digest::{Digest, Digester};
use crate::store::files::Files;
use crate::syntax;

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Rules {
    /// Those that the assignment allows.
    pub languages: Vec<Language>,
    pub folder: Option<String>,
    pub required: Vec<String>,
    pub provided: Vec<ProvidedFile>,
    pub forbid: CodeRules,
    pub require: CodeRules,
    /// The assignment has rules and no case, so the work is not built and needs no `main`.
    pub is_only_read: bool,
    /// The work is opened for unit tests, so it needs no `main`.
    pub is_library: bool,
    pub tests: TestRules,
    /// The work is laid over a course's project, so no language is chosen.
    pub submit: Option<Arc<Submit>>,
    /// The file in which the program starts, where the course names one.
    pub main: Option<String>,
    /// The files in which the programs of all the questions of a problem set start.
    pub all_mains: BTreeSet<String>,
}

/// What tells tests from the student's work. It is empty where the assignment has no unit tests.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct TestRules {
    /// The names and digests of the course's test and support files.
    pub(super) copies: BTreeSet<(String, Digest)>,
    /// Names that no file of a student's may have when tests are run.
    pub(super) reserved: Vec<String>,
    /// A file that matches it holds tests.
    pub(super) pattern: Option<String>,
    /// The paths of the course's files that students know of.
    pub(super) visible: BTreeSet<String>,
    /// A student's file that is named like one of the reference's is their work, even with tests in it.
    pub reference: Outline,
    /// The top-level names that the tests import in Python.
    pub(super) imports: BTreeSet<String>,
    pub own: Option<OwnTests>,
}

/// How the student's own tests are found, where the assignment asks for some.
#[derive(Clone, Debug, serde::Serialize)]
pub struct OwnTests {
    pub patterns: Vec<String>,
    /// Those of the files that can hold tests.
    pub extensions: Vec<String>,
    /// The names of sources that come with a test file when they lie in its folder or in one above it.
    pub companions: Vec<String>,
    /// The folded names of the reference's files, without their extensions.
    pub solution_stems: BTreeSet<String>,
}

/// Where the reference has its files.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Outline {
    pub expected_files: Vec<String>,
    /// The folders that wrap those files in the reference. A test may name them.
    pub root: String,
    /// The provided files that students are to complete. None of them is tested in place of the student's.
    pub starters: Vec<String>,
}

impl Outline {
    pub fn has_file_named(&self, name: &str) -> bool {
        self.expected_files.iter().any(|path| paths::name(path) == name)
    }
}

impl TestRules {
    /// Each of the course's `files` comes with whether it is hidden.
    pub fn new<'a>(
        files: impl Iterator<Item = (&'a String, &'a Vec<u8>, bool)>,
        reserved: Vec<String>,
        pattern: Option<String>,
    ) -> Self {
        let mut rules = Self { reserved, pattern, ..Self::default() };
        // An empty `__init__.py` is as much the student's as the course's.
        for (path, bytes, is_hidden) in files.filter(|(_, bytes, _)| !bytes.trim_ascii().is_empty()) {
            rules.visible.extend((!is_hidden).then(|| path.clone()));
            rules.copies.insert((paths::name(path).into(), Digest::of(bytes)));
            if Syntax::of_file(path) == Syntax::Python {
                rules
                    .imports
                    .extend(syntax::python(bytes).imports.iter().filter_map(|import| import.path.first().cloned()));
            }
        }
        rules
    }

    pub fn outlined(&self, reference: Outline) -> Self {
        Self { reference, ..self.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct ProvidedFile {
    pub name: String,
    pub bytes: Vec<u8>,
    /// Whether it goes over the student's copy, and not only where that is missing.
    pub replace: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub enum BrokenRule {
    Folder,
    MissingFile(String),
    /// A table of `forbid` or `require`.
    Code(Deduction),
}

impl fmt::Display for BrokenRule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder => formatter.write_str("the work is not in the required folder"),
            Self::MissingFile(name) => write!(formatter, "the required file {name} is missing"),
            Self::Code(deduction) => formatter.write_str(&deduction.reason),
        }
    }
}

fn has_extension(extensions: &[String], path: &str) -> bool {
    extensions.iter().any(|extension| extension.eq_ignore_ascii_case(paths::extension(path)))
}

pub(super) fn is_source(language: &Language, path: &str) -> bool {
    has_extension(&language.extensions, path)
}

pub(super) fn belongs(language: &Language, path: &str) -> bool {
    is_source(language, path) || has_extension(&language.support, path)
}

impl Rules {
    /// Whether this file of a submission is the course's and not the student's.
    pub fn provides(&self, path: &str, bytes: &[u8]) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.provided.iter().any(|file| file.name == name && file.bytes == bytes)
            || self.submit.as_ref().is_some_and(|submit| submit.is_unchanged(path, bytes))
    }

    pub fn provided_digest(&self) -> Option<Digest> {
        (!self.provided.is_empty()).then(|| Digester::new().value(&self.provided).finish())
    }

    /// The digest of the student's own files, which a change to the course's leaves as it is.
    pub fn version_of(&self, files: &Files) -> Option<Digest> {
        let mut version = Digester::new();
        for (path, bytes) in files.iter().filter(|(path, bytes)| !self.provides(path, bytes)) {
            version.bytes(path).bytes(bytes);
        }
        (!files.is_empty()).then(|| version.finish())
    }

    pub(super) fn syntax_of(&self, path: &str) -> Option<Syntax> {
        self.languages.iter().find(|language| is_source(language, path)).map(|language| language.entry)
    }

    pub(super) fn compiles(&self, path: &str) -> bool {
        self.syntax_of(path).is_some()
    }

    pub(super) fn is_marker(&self, path: &str) -> bool {
        self.languages.iter().flat_map(|language| &language.markers).any(|marker| marker == paths::name(path))
    }

    /// Whether a build may need the file.
    pub fn is_for_build(&self, path: &str) -> bool {
        let takes = |language: &Language| {
            belongs(language, path)
                || !language.markers.is_empty() && kinds::named_like_source(path)
                || language.entry == Syntax::C && paths::extension(path) == "c"
        };
        self.is_marker(path)
            || self.languages.iter().any(takes)
            || self.submit.is_some() && kinds::named_like_source(path)
    }

    /// Whether a language has this extension, in this very letter case.
    pub(super) fn lists(&self, extension: &str) -> bool {
        let mut known = self.languages.iter().flat_map(|language| language.extensions.iter().chain(&language.support));
        known.any(|known| known == extension)
    }

    /// Whether a required or provided file has this name.
    pub(super) fn names(&self, name: &str) -> bool {
        let mut known = self.required.iter().chain(self.provided.iter().map(|file| &file.name));
        known.any(|known| paths::name(known) == name)
    }

    /// The folder of the required name that `path` lies in.
    pub(super) fn home_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        let wanted = format!("/{}", self.folder.as_deref()?.trim_matches('/'));
        paths::folders(path).find(|folder| format!("/{folder}").ends_with(&wanted))
    }
}

/// The files that `language` compiles or runs.
pub(super) fn sources_of<'a>(language: &Language, files: &'a Files) -> impl Iterator<Item = (&'a String, &'a Vec<u8>)> {
    files.iter().filter(|(path, _)| is_source(language, path))
}
