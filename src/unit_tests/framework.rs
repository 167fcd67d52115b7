//! Test frameworks as data: how a test file is built, how it is run, and what its messages look like.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use serde::Serialize;

use crate::model::language::{Commands, Language, Tools, installed};
use crate::model::reported::Reporter;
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
    /// Runs the tests of the file. It writes JUnit XML to `{report}`, unless it is ours and has a listener.
    pub run: Vec<String>,
    /// Added to `run`, at `{select}` or at its end, to choose one test by the `{class}` or `{name}` of its entry.
    pub select: Vec<String>,
    /// Whether a test passes only if its report holds the seal, which the run reads from a file and then deletes.
    pub sealed: bool,
    /// The time that the framework takes to start, which is added to the limits of a process's first test.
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
    /// What a student is told whose code does harm while it is being loaded.
    pub loading_advice: Option<&'static str>,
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

    pub fn language_among<'a>(&self, languages: &'a [Language]) -> Result<&'a Language> {
        languages.iter().find(|language| language.name == self.language).with_context(|| {
            format!("[frameworks.{}] names the language {:?}, which has no table", self.name, self.language)
        })
    }

    pub fn reporter(&self) -> Reporter {
        match self.run.iter().any(|word| word.contains("{report}")) {
            true => Reporter::File { select: self.select.clone(), is_sealed: self.sealed },
            false => Reporter::Listener,
        }
    }

    /// `build` is one of its own commands.
    pub fn commands(&self, language: &Language, build: &[String]) -> Commands {
        let [compiler, runtime] =
            [&language.build, &language.run].map(|command| command.first().cloned().unwrap_or_default());
        let fill = |command: &[String]| -> Vec<String> {
            let word = |word: &String| {
                word.replace("{file}", "{main}").replace("{compiler}", &compiler).replace("{runtime}", &runtime)
            };
            command.iter().map(word).collect()
        };
        let (own, all) = (
            language.commands().tools,
            [&self.version, &self.prepare, &self.build, &self.run].map(|command| fill(command)),
        );
        let tools = Tools {
            needed_by: format!("{} test", self.name),
            programs: own.programs.into_iter().chain(installed(&all)).chain(self.tools.clone()).collect(),
            paths: [own.paths, self.paths.clone()].concat(),
            syntax: own.syntax,
        };
        Commands { build: fill(build), run: fill(&self.run), tools }
    }
}

/// `junit` stands for the version that a test file needs. Our harness for version 5 runs tests of version 4 too.
pub fn version_for<'a>(name: &'a str, mut code: impl Iterator<Item = &'a Vec<u8>>) -> &'a str {
    match name {
        "junit" if code.any(|text| text.contains_str("org.junit.jupiter")) => "junit5",
        "junit" => "junit4",
        _ => name,
    }
}
