//! One assignment, with every default filled in and every key checked against the others.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bytesize::ByteSize;

use super::file::{AssignmentKeys, CourseProgram, Reference};
use super::kattis::{self, Package};
use super::keys::{RunKeys, check_path};
use super::project;
use super::student_tests::StudentTestKeys;
use super::tree::Tree;
use crate::intake::{AttemptRules, ProvidedFile, Rules};
use crate::lint::Lint;
use crate::model::case::Case;
use crate::model::language::{Language, MAKE, Syntax};
use crate::model::points::Points;
use crate::model::project::Project;
use crate::model::score_line::GroupRule;
use crate::model::step::DEFAULT_PROGRAM;
use crate::reference::Builtin;
use crate::sandbox::Limits;
use crate::score::Scheme;
use crate::student_tests::StudentTests;
use crate::suites::TestSuite;
use crate::unit_tests::files::Tests;
use crate::unit_tests::framework::Framework;

/// Where a kit keeps the checker.
pub const KIT_CHECKER: &str = ".grader/checker";
pub const KIT_INTERACTORS: &str = ".grader/interactors";
const SANITIZER_FLAGS: [&str; 3] = ["-g", "-fsanitize=address", "-fno-omit-frame-pointer"];
const BOMB_MATRIX_HEADER: &str = "provided/bomb-matrix/ArgumentManager.h";
const DEFAULT_LIMITS: Limits = Limits {
    cpu: Duration::from_secs(1),
    wall: Duration::from_secs(5),
    memory: ByteSize::mib(256),
    output: ByteSize::mib(8),
    disk: ByteSize::mib(64),
    processes: 64,
};

/// Shards must agree on all of it that is serialised. That leaves out where things lie on this machine, and the
/// policy, which counts by what it does to each student.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Assignment {
    pub name: String,
    /// The paths below start from it.
    #[serde(skip)]
    pub tree: Tree,
    #[serde(skip)]
    pub cases: PathBuf,
    /// It has a key that means nothing without a case.
    pub expects_cases: bool,
    /// What a message calls the file that describes it.
    #[serde(skip)]
    pub configuration: String,
    pub points: Points,
    pub groups: BTreeMap<String, GroupRule>,
    pub reference: Option<Reference>,
    pub tests: Option<Tests>,
    pub student_tests: Option<StudentTests>,
    pub project: Option<Project>,
    pub suites: Vec<TestSuite>,
    pub checker: Option<CourseProgram>,
    pub generator: Option<CourseProgram>,
    pub validator: Option<CourseProgram>,
    /// Where the files of `provided` and then those of `enforced` lie.
    #[serde(skip)]
    pub provided_paths: Vec<PathBuf>,
    /// How students' work is read.
    pub rules: Rules,
    /// The reference has the same flags and files, in any language.
    pub reference_rules: Rules,
    /// How the course's other programs are read.
    pub tool_rules: Rules,
    /// The defaults of its cases.
    pub run_keys: RunKeys,
    /// What a Kattis package adds to its cases. The rest of it is among the keys here.
    #[serde(skip)]
    pub package: Option<Package>,
    /// The name under which a case's `command` finds the student's program.
    pub program: String,
    pub sanitize: bool,
    pub limits: Limits,
    pub build_limits: Limits,
    pub stop_after_timeouts: Option<NonZeroUsize>,
    pub rule_penalty: Points,
    /// Leaks are looked for only where this is set.
    pub leak_penalty: Option<Points>,
    pub lint: Option<Lint>,
    pub attempts: AttemptRules,
    #[serde(skip)]
    pub marks: Option<PathBuf>,
    pub release_hidden: bool,
    pub similarity_threshold: f64,
    #[serde(skip)]
    pub kit_setup: Option<String>,
}

/// The default is a place where no course kept a file of its own before marks were read.
pub fn marks_file(name: &str, key: Option<&PathBuf>) -> PathBuf {
    key.cloned().unwrap_or_else(|| format!("grader-marks/{name}.csv").into())
}

pub fn cases_folder(name: &str, keys: &AssignmentKeys) -> PathBuf {
    keys.cases.clone().unwrap_or_else(|| Path::new("cases").join(name))
}

impl Assignment {
    pub(super) fn new(
        name: &str,
        keys: &AssignmentKeys,
        tree: &Tree,
        known: &[Language],
        frameworks: &[Arc<Framework>],
        configuration: String,
    ) -> Result<Self> {
        ensure!(
            !name.is_empty() && !name.starts_with(['.', '-']) && !name.contains('/'),
            "the name is used for folders, so it cannot hold a / or start with . or -"
        );
        let points = keys.points.unwrap_or(Points::HUNDRED);
        ensure!(points > Points::ZERO, "`points` must be more than 0");
        ensure!(
            keys.hand_in.penalty >= Points::ZERO,
            "`hand_in.penalty` is what a broken rule costs, so it cannot be negative"
        );
        keys.forbid.validate("forbid")?;
        keys.require.validate("require")?;
        let leak_penalty = keys.leaks.as_ref().map(|leaks| leaks.penalty);
        ensure!(
            leak_penalty.is_none_or(|penalty| penalty >= Points::ZERO),
            "`leaks.penalty` is what a leak costs, so it cannot be negative"
        );
        check_groups(&keys.groups, points)?;
        let program = keys.program.clone().unwrap_or(DEFAULT_PROGRAM.into());
        ensure!(
            check_path(&program).is_ok() && !program.contains('/'),
            "`program` must be a plain name, such as \"wgrep\""
        );
        keys.run_keys_or(&RunKeys::default()).check()?;
        ensure!(
            keys.checker.is_none() || !keys.compares(),
            "`checker` decides alone what passes; leave out `compare`, `tolerance` and `ignore_case`"
        );
        let (cases, keys) = (cases_folder(name, keys), &mut keys.clone());
        let package = kattis::follow(tree, &cases, keys)?;

        let (project, submit, suites) = match project::read(keys, tree)? {
            Some((project, submit, suites)) => (Some(project), Some(Arc::new(submit)), suites),
            None => (None, None, Vec::new()),
        };
        let (usual_limits, usual_build_limits) = if project.is_some() {
            (project::CASE_LIMITS, project::BUILD_LIMITS)
        } else {
            (DEFAULT_LIMITS, Limits::TOOL)
        };
        let languages = with_flags(keys, known, &program)?;
        let provided = provided_files(keys, tree)?;
        let is_allowed =
            |language: &&Language| keys.languages.as_ref().is_none_or(|names| names.contains(&language.name));
        let mut rules = Rules {
            languages: languages.iter().filter(is_allowed).cloned().collect(),
            folder: keys.hand_in.folder.clone(),
            required: keys.hand_in.required.clone(),
            provided: provided.clone(),
            forbid: keys.forbid.clone(),
            require: keys.require.clone(),
            submit: submit.clone(),
            main: keys.main.clone(),
            ..Rules::default()
        };
        let source = keys.reference.as_ref().and_then(Reference::source);
        let tests = keys.tests.as_ref().map(|tests| tests.read(tree, frameworks, &rules, &languages, source));
        let mut tests = tests.transpose().context("`tests`")?;
        let read = |own: &StudentTestKeys| own.read(tree, (frameworks, &languages), (&rules, tests.as_ref()), source);
        let student_tests = keys.student_tests.as_ref().map(read).transpose().context("`student_tests`")?;
        if let Some((tests, own)) = tests.as_mut().zip(student_tests.as_ref()) {
            tests.rules.tests.own.clone_from(&own.rules.tests.own);
        }
        rules.tests = tests
            .as_ref()
            .map(|tests| &tests.rules)
            .or(student_tests.as_ref().map(|own| &own.rules))
            .map(|rules| rules.tests.clone())
            .unwrap_or_default();
        Ok(Self {
            name: name.into(),
            tree: tree.clone(),
            cases,
            expects_cases: keys.cases.is_some()
                || keys.generator.is_some()
                || keys.checker.is_some()
                || keys.leaks.is_some()
                || !keys.groups.is_empty(),
            configuration,
            points,
            groups: keys.groups.clone(),
            reference: keys.reference.clone(),
            tests,
            student_tests,
            project,
            suites,
            checker: keys.checker.clone(),
            generator: keys.generator.clone(),
            validator: keys.validator.clone(),
            provided_paths: keys
                .provided
                .iter()
                .flatten()
                .chain(&keys.enforced)
                .map(|path| tree.locate(path))
                .collect(),
            reference_rules: Rules {
                main: keys.main.clone(),
                languages,
                provided,
                tests: rules.tests.clone(),
                submit,
                ..Rules::default()
            },
            rules,
            tool_rules: Rules { languages: known.to_vec(), ..Rules::default() },
            run_keys: keys.run_keys_or(&RunKeys::default()),
            package,
            program,
            sanitize: keys.sanitize,
            limits: keys.limits.over(usual_limits).context("`limits`")?,
            build_limits: keys.build_limits.over(usual_build_limits).context("`build_limits`")?,
            stop_after_timeouts: keys.stop_after_timeouts,
            rule_penalty: keys.hand_in.penalty,
            leak_penalty,
            lint: keys.lint.as_ref().map(|lint| lint.read(tree)).transpose().context("`lint`")?,
            attempts: AttemptRules {
                counting: keys.attempts,
                teams: keys.teams.as_ref().map(|path| tree.locate(path)),
                arrivals: keys.arrivals.as_ref().map(|path| tree.locate(path)),
            },
            marks: keys.marks.clone(),
            release_hidden: keys.release_hidden,
            kit_setup: keys.kit_setup.clone(),
            similarity_threshold: keys.similarity.threshold.map_or(0.5, |threshold| threshold.0),
        })
    }

    pub fn reference_source(&self) -> Option<&Path> {
        self.reference.as_ref()?.source()
    }

    pub fn builtin(&self) -> Option<Builtin> {
        match self.reference {
            Some(Reference::Builtin(builtin)) => Some(builtin),
            _ => None,
        }
    }

    pub fn scheme<'a>(&self, cases: impl IntoIterator<Item = &'a Case>) -> Scheme {
        Scheme::new(self.points, &self.groups, cases.into_iter().map(|case| (&*case.name, case.weight)))
    }

    /// Whether there is something to grade by reading the code alone.
    pub fn has_rules(&self) -> bool {
        !(self.rules.forbid.is_empty() && self.rules.require.is_empty()) || self.lint.is_some()
    }
}

fn check_groups(groups: &BTreeMap<String, GroupRule>, points: Points) -> Result<()> {
    for (name, rule) in groups {
        ensure!(rule.points.is_none_or(|own| own >= Points::ZERO), "the points of the group {name} cannot be negative");
        ensure!(!rule.extra || rule.points.is_some(), "the group {name} is `extra`, so it needs `points` of its own");
    }
    let given: Points = groups.values().filter(|rule| !rule.extra).filter_map(|rule| rule.points).sum();
    ensure!(
        given <= points,
        "its groups have {given} points, and the assignment only {points}; raise `points`, or mark a group extra = true"
    );
    Ok(())
}

/// All the course's languages, with this assignment's flags.
fn with_flags(keys: &AssignmentKeys, languages: &[Language], program: &str) -> Result<Vec<Language>> {
    let mut languages = languages.to_vec();
    if keys.languages.iter().flatten().any(|name| name == MAKE) && languages.iter().all(|own| own.name != MAKE) {
        languages.push(Language::make(program));
    }
    let known: Vec<&str> = languages.iter().map(|language| language.name.as_str()).collect();
    let mut named = keys.languages.iter().flatten().chain(keys.flags.keys());
    if let Some(name) = named.find(|name| !known.contains(&name.as_str())) {
        bail!("there is no language {name:?}. Use one of {}, or add a table [languages.{name}]", known.join(", "));
    }
    ensure!(
        keys.languages.as_ref().is_none_or(|names| !names.is_empty()),
        "`languages` is empty; leave it out to allow any"
    );
    for language in &mut languages {
        if let Some(flags) = keys.flags.get(&language.name) {
            language.set_flags(flags.clone());
        }
        if keys.sanitize && language.entry == Syntax::C {
            // Optimising removes a bad write that nothing reads, and without any optimising right programs time out.
            let is_gcc = cfg!(target_os = "linux")
                && language.build.first().is_some_and(|tool| ["gcc", "g++"].contains(&&**tool));
            let keeping: &[&str] = if is_gcc { &["-fno-tree-dse", "-fno-tree-dce"] } else { &["-fno-builtin"] };
            language.flags.extend(SANITIZER_FLAGS.iter().chain(keeping).map(|flag| flag.to_string()));
        }
    }
    Ok(languages)
}

fn provided_files(keys: &AssignmentKeys, tree: &Tree) -> Result<Vec<ProvidedFile>> {
    let read = |tree: &Tree, path: &Path, replace: bool| -> Result<ProvidedFile> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(ProvidedFile { name, bytes: tree.read(path).context("a file of `provided` or `enforced`")?, replace })
    };
    let missing_only = keys.provided.iter().flatten().map(|path| read(tree, path, false));
    let mut files =
        missing_only.chain(keys.enforced.iter().map(|path| read(tree, path, true))).collect::<Result<Vec<_>>>()?;
    if keys.provided.is_none()
        && keys.enforced.is_empty()
        && matches!(keys.reference, Some(Reference::Builtin(Builtin::BombMatrix)))
    {
        files.push(read(&Tree::BuiltIn, Path::new(BOMB_MATRIX_HEADER), false)?);
    }
    for (index, file) in files.iter().enumerate() {
        ensure!(
            files[..index].iter().all(|other| other.name != file.name),
            "{} is provided twice; keep one",
            file.name
        );
    }
    Ok(files)
}
