//! Test frameworks as data: how a test file is built, how one test is run, and what its messages look like.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use crate::store::files::Files;
use crate::text::words::fits;

/// The commands take the placeholders of a language's, and `{compiler}` and `{runtime}`, which are the programs that the
/// language itself starts. docs/unit-tests.md describes each field as a key of `[frameworks.NAME]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Framework {
    pub name: String,
    pub language: String,
    /// Prints the version, and fails where the framework is missing.
    pub version: Vec<String>,
    /// Run once for all students. `build` finds what it made in `{dir}`.
    pub prepare: Vec<String>,
    /// Run for each student and test file. `{file}` is the test file, and is not among the `{sources}`.
    pub build: Vec<String>,
    /// Writes JUnit XML to `{report}`, with an entry for each test of the file.
    pub run: Vec<String>,
    /// Added to `run`, at `{select}` or at its end, to choose one test, by the `{class}`, `{name}` or `{id}` of its entry.
    pub select: Vec<String>,
    /// Whether a test passes only if its report holds the seal, which the run reads from a file and then deletes.
    pub sealed: bool,
    /// The time that the framework takes to start, which is added to a test's limits.
    pub startup: Duration,
    /// Names of the support files that go to the folder `lib` of `prepare`. A name may hold a `*`.
    pub shared: Vec<String>,
    /// Names of files that come with a test file when they lie in its folder or in one above it.
    pub companions: Vec<String>,
    /// Names of files that are left out of a submission, since they would change how tests run.
    pub reserved: Vec<String>,
    /// A student's file that matches this pattern holds tests of their own, and is left out too.
    pub test_pattern: Option<String>,
    /// Patterns whose first group is the name that a failed build lacked.
    pub missing: Vec<String>,
    /// The Debian packages that bring it.
    pub packages: Vec<String>,
    pub tools: Vec<String>,
    #[serde(skip)]
    pub paths: Vec<PathBuf>,
    /// The files that `prepare` starts with. Only a built-in framework has any.
    pub harness: Files,
}

impl Framework {
    /// Whether a file of this path's name is for `prepare`.
    pub fn shares(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or_default();
        self.shared.iter().any(|shared| fits(shared, name))
    }
}

/// The name under which the harness of a C++ framework offers the framework's header.
pub const HEADER: &str = "grader-framework.h";

/// `junit` stands for the version that a test file is written for.
pub fn version_for<'a>(name: &'a str, test_file: &str) -> &'a str {
    match name {
        "junit" if test_file.contains("org.junit.jupiter") => "junit5",
        "junit" => "junit4",
        _ => name,
    }
}
