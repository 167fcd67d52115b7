//! Grades the tests that a student wrote, by the faulty programs that they catch.
//!
//! Here the roles of a unit test are swapped: the test file is the student's, and the code under it is the course's.
//! Such a test can read that code and print it. So all that is said of these runs is made of our own words, of
//! verdicts, and of names and line numbers in the student's own files.

mod bench;
mod examine;
mod score;

use std::sync::Arc;

use serde::Serialize;

pub use bench::Bench;

use crate::intake::{Opened, Rules};
use crate::model::case::Case;
use crate::store::digest::{Digest, Digester};
use crate::store::files::Files;
use crate::text::escape::one_line;
use crate::unit_tests::framework::Framework;

/// The case that `all_must_pass` adds.
const ACCEPTED: &str = "reference/accepted";

#[derive(Clone, Debug, Serialize)]
pub struct StudentTests {
    pub framework: Arc<Framework>,
    /// How the course's programs are opened, and a hand-in where there is no other case.
    #[serde(skip)]
    pub rules: Rules,
    /// The reference comes first, and then the faults. A students' kit has none.
    #[serde(skip)]
    pub programs: Vec<Subject>,
    /// The course's files for the framework's `prepare`.
    #[serde(skip)]
    shared: Files,
    /// The course's files that lie beside every test.
    #[serde(skip)]
    support: Files,
    /// One test that fails on the reference spoils all the others.
    all_must_pass: bool,
    /// Each case, with the place of its program and a digest of all the course's files that decide it.
    pub cases: Vec<(Case, usize, Digest)>,
}

/// A program of the course's that students' tests are run against.
#[derive(Clone, Debug)]
pub struct Subject {
    /// What a message to staff calls it.
    pub title: String,
    pub fault: Option<String>,
    /// As the course stores them.
    pub files: Files,
    pub opened: Opened,
}

impl StudentTests {
    pub fn new(
        framework: Arc<Framework>,
        rules: Rules,
        programs: Vec<Subject>,
        (shared, support): (Files, Files),
        all_must_pass: bool,
    ) -> Self {
        let case = |(place, program): (usize, &Subject)| {
            let name = match &program.fault {
                Some(fault) => format!("faults/{}", one_line(fault)),
                None => all_must_pass.then_some(ACCEPTED)?.into(),
            };
            let mut digest = Digester::new();
            digest.files(&programs[0].files).files(&program.files).files(&shared).files(&support);
            Some((Case::named(&name), place, digest.value(&(&rules.tests.own, all_must_pass)).finish()))
        };
        let cases = programs.iter().enumerate().filter_map(case).collect();
        Self { framework, rules, programs, shared, support, all_must_pass, cases }
    }
}
