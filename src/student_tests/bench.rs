//! Builds the reference and the faults once for a class, as far as that can be done without a student's tests.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::{StudentTests, Subject};
use crate::build::Recipe;
use crate::intake::Rules;
use crate::model::case::Case;
use crate::model::language::Syntax;
use crate::model::limits::Limits;
use crate::model::step::RunSpec;
use crate::parallel;
use crate::run::{self, Runner};
use crate::sandbox::Bundle;
use crate::store::digest::Digest;
use crate::store::files::Files;
use crate::text::build_log::{errors_in, from_first_error};
use crate::unit_tests::files::TestFile;
use crate::unit_tests::prepare::prepare;

/// A harness that finds this file leaves what it has compiled in [`BUILT`], where its later builds look for it.
const ALONE: &str = ".grader-alone";
const BUILT: &str = ".grader-built/";

/// The course's programs, ready for any student's tests.
pub struct Bench<'a> {
    pub(super) asked: &'a StudentTests,
    /// The selected cases, each with the place of its program.
    pub cases: Vec<(Case, usize)>,
    pub(super) run: RunSpec,
    rules: Arc<Rules>,
    build_limits: Limits,
    prepared: Arc<Bundle>,
    /// What has been compiled of each program.
    built: Vec<Files>,
}

impl<'a> Bench<'a> {
    /// It is `None` where none of its cases is selected. `run` is a run with the assignment's limits and variables.
    pub fn new(
        asked: &'a StudentTests,
        is_selected: &dyn Fn(&Case) -> bool,
        (run, build_limits): (RunSpec, Limits),
        runner: &Runner<'_>,
    ) -> Result<Option<Self>> {
        let selected = asked.cases.iter().filter(|(case, ..)| is_selected(case));
        let cases: Vec<_> = selected.map(|(case, program, _)| (case.clone(), *program)).collect();
        if cases.is_empty() {
            return Ok(None);
        }
        let prepared = Arc::new(prepare(&asked.framework, &asked.rules.languages[0], &asked.shared, runner.builder)?);
        let rules = Arc::new(asked.rules.clone());
        let bench = Self { asked, cases, run, rules, build_limits, prepared, built: Vec::new() };
        let built = parallel::try_map(&asked.programs, |program| bench.build_alone(program, runner))?;
        Ok(Some(Self { built, ..bench }))
    }

    /// `files` are the one at `path` and those that it needs.
    pub(super) fn test_file(&self, path: &str, files: &Files) -> TestFile {
        TestFile {
            path: path.into(),
            hidden: true,
            framework: self.asked.framework.clone(),
            files: self.asked.support.clone().into_iter().chain(files.clone()).collect(),
            secrets: Vec::new(),
            shared: Files::new(),
            digest: Digest::of(b""),
        }
    }

    /// How to build the test file with the program at this place.
    pub(super) fn recipe(&self, file: &TestFile, program: usize, runner: &Runner<'_>) -> Result<Recipe> {
        self.recipe_with(file, &self.asked.programs[program], self.built[program].clone(), runner)
    }

    fn recipe_with(&self, file: &TestFile, program: &Subject, built: Files, runner: &Runner<'_>) -> Result<Recipe> {
        let target = file.target(&self.rules, self.build_limits, (&self.prepared, built), &[]);
        Ok(runner.recipe(&target, program.opened.clone())??)
    }

    /// A program that does not compile would give every student the same verdict, so it stops the grading.
    fn build_alone(&self, program: &Subject, runner: &Runner<'_>) -> Result<Files> {
        let (framework, language) = (&self.asked.framework, &self.rules.languages[0]);
        // Only our own harnesses are known to build a file that holds no test.
        if framework.harness.is_empty() {
            return Ok(Files::new());
        }
        let (path, code) = (format!("NoTests.{}", language.extensions[0]), &program.opened.files);
        let file = self.test_file(&path, &[(path.clone(), includes_of(code).into())].into());
        let mut recipe = self.recipe_with(&file, program, [(ALONE.into(), Vec::new())].into(), runner)?;
        if language.entry == Syntax::Python {
            let commands =
                framework.commands(language, &["{runtime}", "-m", "py_compile", "{sources}"].map(String::from));
            recipe = runner.builder.recipe(language, &commands, recipe.files, recipe.sources, self.build_limits)?;
        }
        let (report, made) = run::build(runner.builder, &recipe, runner.provided).context(program.title.clone())?;
        let names = Vec::from_iter(code.keys().cloned());
        let Some(made) = made.filter(|_| errors_in(&report.log, &names).next().is_none()) else {
            bail!("{} does not compile; mend it:\n{}", program.title, from_first_error(&report.text()));
        };
        let built = made.bundle.files().iter().filter(|(path, _)| path.starts_with(BUILT));
        Ok(built.map(|(path, bytes)| (path.clone(), bytes.clone())).collect())
    }
}

/// The text of a test file that has the compiler read each header which nothing else includes, and C sources as C.
fn includes_of(code: &Files) -> String {
    let is_included = |path: &str| {
        let include = format!("{}\"", path.rsplit('/').next().unwrap_or(path));
        code.values().any(|text| text.contains_str(&include))
    };
    let headers = code.keys().filter(|path| [".h", ".hh", ".hpp"].iter().any(|end| path.ends_with(end)));
    let includes = headers.filter(|path| !is_included(path)).map(|path| format!("#include \"{path}\"\n"));
    includes.chain(code.keys().any(|path| path.ends_with(".c")).then(|| "extern \"C\" {}\n".into())).collect()
}
