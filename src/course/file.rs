//! The keys of `grader.toml`, as they are written.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::Deserialize;

use super::keys::with_run_keys;
use super::lint::LintKeys;
use super::student_tests::StudentTestKeys;
use super::suite_keys::SuiteKeys;
use super::unit_tests::{FrameworkKeys, TestKeys};
use super::values::{LimitKeys, UpTo};
use crate::intake::{CodeRules, Counting};
use crate::model::language::{Language, Syntax};
use crate::model::points::Points;
use crate::model::score_line::GroupRule;
pub use crate::model::talk::CourseProgram;
use crate::reference::Builtin;
use crate::score::policy::{LateDays, LatePolicy};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConfigFile {
    pub term: TermKeys,
    /// Each assignment holds a copy of these by the time that it is read.
    pub defaults: toml::Table,
    pub assignments: BTreeMap<String, AssignmentKeys>,
    pub languages: BTreeMap<String, LanguageKeys>,
    pub frameworks: BTreeMap<String, FrameworkKeys>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TermKeys {
    pub roster: Option<PathBuf>,
    pub late_days: Option<LateDays>,
    /// One id is one student, whatever names go with it.
    pub trust_ids: bool,
}

with_run_keys! {
    #[derive(Clone, Debug, Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct AssignmentKeys {
        pub reference: Option<Reference>,
        pub cases: Option<PathBuf>,
        pub tests: Option<TestKeys>,
        pub student_tests: Option<StudentTestKeys>,
        pub project: Option<PathBuf>,
        pub submit: Vec<String>,
        pub submit_to: Option<String>,
        pub setup: Option<String>,
        pub build: Option<String>,
        pub suites: BTreeMap<String, SuiteKeys>,
        pub points: Option<Points>,
        pub groups: BTreeMap<String, GroupRule>,
        pub program: Option<String>,
        pub languages: Option<Vec<String>>,
        pub flags: BTreeMap<String, Vec<String>>,
        pub sanitize: bool,
        pub leaks: Option<LeakKeys>,
        pub lint: Option<LintKeys>,
        pub checker: Option<CourseProgram>,
        pub limits: LimitKeys,
        pub build_limits: LimitKeys,
        pub stop_after_timeouts: Option<NonZeroUsize>,
        pub generator: Option<CourseProgram>,
        pub validator: Option<CourseProgram>,
        pub hand_in: HandInKeys,
        pub forbid: CodeRules,
        pub require: CodeRules,
        pub provided: Option<Vec<PathBuf>>,
        pub enforced: Vec<PathBuf>,
        pub submissions: Option<PathBuf>,
        pub gradebook_column: Option<String>,
        pub late: Option<LatePolicy>,
        pub arrivals: Option<PathBuf>,
        pub attempts: Counting,
        pub teams: Option<PathBuf>,
        pub adjustments: Option<PathBuf>,
        pub marks: Option<PathBuf>,
        pub release_hidden: bool,
        pub similarity: SimilarityKeys,
        pub kit_setup: Option<String>,
    }
}

impl AssignmentKeys {
    pub fn due(&self) -> Option<jiff::Timestamp> {
        self.late.as_ref()?.due()
    }

    /// Whether the teacher has said how outputs are compared.
    pub fn compares(&self) -> bool {
        self.compare.is_some() || self.tolerance.is_some() || self.ignore_case.is_some()
    }
}

#[derive(Clone, Debug, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reference {
    Builtin(Builtin),
    Source(PathBuf),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { penalty = 5 }")]
pub struct LeakKeys {
    pub penalty: Points,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HandInKeys {
    pub folder: Option<String>,
    pub required: Vec<String>,
    pub penalty: Points,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SimilarityKeys {
    pub threshold: Option<UpTo<1>>,
}

/// A new language, or the keys that differ from the built-in one of its name.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LanguageKeys {
    extensions: Option<Vec<String>>,
    support: Option<Vec<String>>,
    markers: Option<Vec<String>>,
    entry: Option<Syntax>,
    build: Option<Vec<String>>,
    flags: Option<Vec<String>>,
    run: Option<Vec<String>>,
    tools: Vec<String>,
    paths: Vec<PathBuf>,
}

impl LanguageKeys {
    pub fn over(self, base: Language) -> Language {
        let without_dots = |names: Vec<String>| names.iter().map(|name| name.trim_start_matches('.').into()).collect();
        Language {
            name: base.name,
            extensions: self.extensions.map_or(base.extensions, without_dots),
            support: self.support.map_or(base.support, without_dots),
            markers: self.markers.unwrap_or(base.markers),
            entry: self.entry.unwrap_or(base.entry),
            build: self.build.unwrap_or(base.build),
            optional_flags: if self.flags.is_some() { Vec::new() } else { base.optional_flags },
            flags: self.flags.unwrap_or(base.flags),
            runtime_bytes: if self.run.is_some() { 0 } else { base.runtime_bytes },
            finds_executable: false,
            run: self.run.unwrap_or(base.run),
            tools: self.tools,
            paths: self.paths,
        }
    }
}

impl Reference {
    pub fn source(&self) -> Option<&std::path::Path> {
        if let Self::Source(source) = self { Some(source) } else { None }
    }
}
