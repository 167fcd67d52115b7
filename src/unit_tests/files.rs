//! An assignment's test files, and the list of the tests in them.

use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::framework::Framework;
use crate::intake::Outline;
use crate::intake::Rules;
use crate::intake::library::{HEADER, TestCode};
use crate::model::limits::Limits;
use crate::model::reported::{Reported, Test};
use crate::model::step::{ExitRule, Expectation, RunSpec, Step};
use crate::plan::{Driver, Target};
use crate::sandbox::Bundle;
use crate::store::digest::Digest;
use crate::store::files::Files;

#[derive(Clone, Debug, Serialize)]
pub struct Tests {
    /// The visible ones come first.
    pub files: Vec<TestFile>,
    /// Like the keys of `weights`, these are the names of cases.
    pub leave_out: Vec<String>,
    pub weights: BTreeMap<String, f64>,
    /// Only a kit has it, in place of the reference.
    pub stored_list: Option<TestList>,
    /// How the reference is opened for the tests. They follow from the assignment's own rules.
    #[serde(skip)]
    pub rules: Rules,
}

#[derive(Clone, Debug, Serialize)]
pub struct TestFile {
    pub path: String,
    pub hidden: bool,
    pub framework: Arc<Framework>,
    /// The test file and its support, which are added to each submission.
    #[serde(skip)]
    pub files: Files,
    /// The paths of the support that students have never seen.
    pub secrets: Vec<String>,
    /// The support that is the framework's to prepare, such as the course's own copy of it.
    #[serde(skip)]
    pub shared: Files,
    /// The digest of `files` and `shared`.
    pub digest: Digest,
}

/// All that the reference has shown.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestList {
    #[serde(flatten)]
    pub outline: Outline,
    /// The names that the reference defines.
    #[serde(default)]
    pub defines: Vec<String>,
    pub tests: Vec<ListedTest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListedTest {
    pub case: String,
    pub file: String,
    /// Its weight is that of its case.
    #[serde(flatten)]
    pub test: Test,
    #[serde(default)]
    pub is_left_out: bool,
}

impl TestFile {
    /// The name of its group of cases.
    pub fn stem(&self) -> &str {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        name.rsplit_once('.').map_or(name, |(stem, _)| stem)
    }

    pub fn source(&self) -> &[u8] {
        self.files.get(&self.path).map_or(&[], Vec::as_slice)
    }

    /// The code under test with this file, and no jobs yet. `defines` are the names that the reference defines.
    pub fn target(
        &self,
        rules: &Arc<Rules>,
        build_limits: Limits,
        (prepared, built): (&Arc<Bundle>, Files),
        defines: &[String],
    ) -> Target {
        let framework = &self.framework;
        let code = TestCode {
            path: self.path.clone(),
            files: self.files.clone(),
            secrets: self.secrets.clone(),
            needs: defines.iter().filter(|name| self.mentions(name)).cloned().collect(),
            header_names: framework.shared.iter().filter(|_| framework.harness.contains_key(HEADER)).cloned().collect(),
        };
        let commands = framework.commands(&rules.languages[0], &framework.build);
        let driver = Some(Arc::new(Driver { code, commands, prepared: prepared.clone(), built }));
        Target { rules: rules.clone(), build_limits, driver, jobs: Vec::new() }
    }

    /// A run of the file, but for the tests whose keys are `passed_over`, that decides `tests`.
    pub fn step(&self, run: &RunSpec, tests: Vec<Test>, passed_over: Vec<String>) -> Step {
        let framework = &self.framework;
        let reported = Reported {
            by: framework.reporter(),
            tests: tests.into_iter().map(|test| Test { weight: None, ..test }).collect(),
            passed_over,
            startup: framework.startup,
            file: self.path.clone(),
            source: self.source().to_vec().into(),
            missing: framework.missing.clone(),
            loading_advice: framework.loading_advice.map(String::from),
        };
        let expect = vec![Expectation::Exit(ExitRule::Zero), Expectation::Reported(Arc::new(reported))];
        Step { input: Default::default(), run: run.clone(), expect, out_of: None }
    }

    /// Whether it or its support holds the last part of this name as a word.
    pub fn mentions(&self, name: &str) -> bool {
        let word = name.rsplit('.').next().unwrap_or(name).as_bytes();
        let is_between_words = |letter: char| !letter.is_alphanumeric() && letter != '_';
        self.files.values().any(|text| text.fields_with(is_between_words).any(|own| own == word))
    }
}
