//! A step that runs many tests, and reports how each of them ended.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::data::Data;
use super::report::Report;

/// Each part of a test's key ends with this, so that the key of a class or a method starts the keys of its tests alone.
pub const KEY_SEPARATOR: char = '\x1f';

#[derive(Clone, Debug, Default, Serialize)]
pub struct Reported {
    pub by: Reporter,
    /// The tests that must pass. It is empty in the run that finds out which tests there are.
    pub tests: Vec<Test>,
    /// The keys of the tests that are not to be run.
    pub passed_over: Vec<String>,
    /// This is added to the limits of the first test of a process, for the code that a framework loads late.
    pub startup: Duration,
    /// The path and the text of the file that holds the tests, which feedback quotes.
    pub file: String,
    pub source: Data,
    /// These patterns find a missing name in the log of a failed build.
    pub missing: Vec<String>,
    /// What a student is told whose code does harm while it is being loaded.
    pub loading_advice: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub enum Reporter {
    /// Our listener, inside the process, tells when each test starts and how it ended.
    #[default]
    Listener,
    /// The course's own command runs all the tests in one go.
    Suite(Report),
    /// The run leaves a report at `{report}`.
    File {
        /// These arguments choose one test.
        select: Vec<String>,
        /// A test has passed only if the report holds a seal that the student's code has not seen.
        is_sealed: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Test {
    /// A listener makes it from the test's method and place. A test without one is known by its class and name.
    pub key: String,
    pub class: String,
    pub name: String,
    /// How many earlier tests of the file have the same class and name.
    pub namesakes: usize,
    /// The points that the test file itself gives it.
    pub weight: Option<f64>,
}

impl Test {
    /// Whether `reported` is this test. Stored names may be punctuated otherwise than reported ones.
    pub fn is(&self, reported: &Self) -> bool {
        let letters = |name: &str| name.replace(|letter: char| !letter.is_alphanumeric(), "");
        match (self.key.is_empty(), reported.key.is_empty()) {
            (false, _) => self.key == reported.key,
            (true, true) => {
                (&self.class, &self.name, self.namesakes) == (&reported.class, &reported.name, reported.namesakes)
            }
            (true, false) if self.name.ends_with(']') && !reported.name.ends_with(']') => {
                letters(&self.name) == letters(&reported.name)
            }
            (true, false) => (&self.class, &self.name) == (&reported.class, &reported.name),
        }
    }
}

impl Reported {
    /// The same run without the tests at the places that `keeps` refuses.
    pub fn keeping(&self, keeps: impl Fn(usize) -> bool) -> Self {
        let mut kept = Self { tests: Vec::new(), ..self.clone() };
        for (place, test) in self.tests.iter().enumerate() {
            if keeps(place) {
                kept.tests.push(test.clone());
            } else if !test.key.is_empty() {
                kept.passed_over.push(test.key.clone());
            }
        }
        kept
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum TestResult {
    Passed,
    /// The test gave itself these points of its weight, and failed with the message if there is one.
    Scored(f64, String),
    Failed(String),
    Skipped(String),
    /// The test file could not be loaded, in a language that has no build.
    NotLoaded(String),
    /// A suite's command ended without a word of it. This says what else is known.
    Unreported(String),
    /// The process ended or broke a limit first.
    CutShort,
}
