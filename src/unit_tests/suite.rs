//! An assignment's test files, and the list of the tests in them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::framework::Framework;
use crate::intake::Rules;
use crate::store::digest::Digest;
use crate::store::files::Files;

#[derive(Clone, Debug, Serialize)]
pub struct Tests {
    /// The visible ones come first.
    pub files: Vec<TestFile>,
    /// Names of cases.
    pub leave_out: Vec<String>,
    /// A kit stores it. A course gets it from the reference.
    pub list: Option<TestList>,
    /// How a submission is opened for the tests. They follow from the assignment's own rules.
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
    /// The support that is the framework's to prepare, such as the course's own copy of it.
    #[serde(skip)]
    pub shared: Files,
    /// Of `files` and `shared`.
    pub digest: Digest,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestList {
    /// The paths of the reference's files, which is where the tests look for a student's.
    pub expected_files: Vec<String>,
    pub tests: Vec<ListedTest>,
}

/// `class`, `name` and `id` are those of its entry in the framework's report.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ListedTest {
    pub case: String,
    pub file: String,
    pub class: String,
    pub name: String,
    pub id: String,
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
}
