//! Asks the reference which tests there are, and makes a case of each.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bstr::ByteSlice;

use super::files::{ListedTest, TestFile, TestList, Tests};
use super::names::case_names;
use super::prepare::prepare;
use crate::intake::library;
use crate::intake::{HandIn, Opened, Rules};
use crate::model::case::Case;
use crate::model::fault;
use crate::model::reported::Test;
use crate::model::status::Status;
use crate::model::step::{RunSpec, Step};
use crate::parallel;
use crate::plan::{Plan, Target};
use crate::run::class::ClassRun;
use crate::run::{self, Outcome, Runner};
use crate::sandbox::{Bundle, Limits};
use crate::store::cache;
use crate::store::files::Files;
use crate::text::escape::{excerpt, one_line};
use crate::text::phrases::{count, indented_list};

const LOG_SHOWN: usize = 2000;
/// A harness whose language has no scanner for definitions leaves their names here.
const DEFINES: &str = ".grader/defines";

pub struct Lister<'a> {
    pub tests: &'a Tests,
    /// How a hand-in is opened for the tests.
    pub rules: &'a Arc<Rules>,
    /// How a test file is run, as far as the assignment says.
    pub run: RunSpec,
    pub build_limits: Limits,
    pub runner: &'a Runner<'a>,
}

/// A test file as a part of the plan.
#[derive(Clone)]
pub struct Listed {
    pub target: Target,
    pub step: Step,
    pub cases: Vec<Case>,
}

impl Lister<'_> {
    /// One for each test file. Without a reference, the list is the one that the kit stores.
    pub fn list(&self, reference: Option<&HandIn>) -> Result<(TestList, Vec<Listed>)> {
        let (mut made, mut prepared) = (HashMap::new(), Vec::new());
        let language = self.rules.languages.first().context("the tests have no language")?;
        for TestFile { framework, shared, .. } in &self.tests.files {
            prepared.push(match made.entry((&framework.name, shared)) {
                Entry::Occupied(known) => Arc::clone(known.get()),
                Entry::Vacant(new) => {
                    new.insert(Arc::new(prepare(framework, language, shared, self.runner.builder)?)).clone()
                }
            });
        }
        let files: Vec<_> = self.tests.files.iter().zip(prepared).collect();
        let list = match reference {
            Some(reference) => self.ask(&reference.open(self.rules)?, &files)?,
            None => self.tests.stored_list.clone().unwrap_or_default(),
        };
        let listed: Vec<Listed> = files.iter().map(|(file, prepared)| self.listed(file, prepared, &list)).collect();
        reference.map_or(Ok(()), |reference| self.require_passed(&listed, reference))?;
        Ok((list, listed))
    }

    fn listed(&self, file: &TestFile, prepared: &Arc<Bundle>, list: &TestList) -> Listed {
        let (left_out, used): (Vec<_>, Vec<_>) =
            list.tests.iter().filter(|test| test.file == file.path).partition(|test| test.is_left_out);
        let tests = used.iter().map(|listed| listed.test.clone()).collect();
        let passed_over = left_out.iter().map(|listed| listed.test.key.clone()).collect();
        let case = |ListedTest { case, test, .. }: &ListedTest| Case {
            name: case.as_str().into(),
            description: if case.ends_with(&test.name) { String::new() } else { one_line(&test.name) },
            weight: test.weight.unwrap_or(1.0),
            hidden: file.hidden,
        };
        Listed {
            target: file.target(self.rules, self.build_limits, (prepared, Files::new()), &list.defines),
            step: file.step(&self.run, tests, passed_over),
            cases: used.into_iter().map(case).collect(),
        }
    }

    fn ask(&self, work: &Opened, files: &[(&TestFile, Arc<Bundle>)]) -> Result<TestList> {
        let name = |path: &str| Path::new(path).file_name().map(ToOwned::to_owned);
        let is_provided = |path: &str| self.rules.provided.iter().any(|file| name(&file.name) == name(path));
        let support = files.iter().flat_map(|(file, _)| file.files.keys().filter(|path| **path != file.path));
        for added in support.filter(|path| !path.ends_with("__init__.py")) {
            ensure!(
                is_provided(added) || work.files.keys().all(|own| name(own) != name(added)),
                "the support file {added} has the name of a file of the reference, so it could be tested in place of the \
                 student's. Leave it out of `support`, or rename it"
            );
        }
        let outline = self.rules.tests.reference.clone();
        let mut list = TestList { outline, defines: library::defined_by(&work.files), tests: Vec::new() };
        let asked = parallel::try_map(files, |(file, prepared)| {
            self.ask_file(file, &self.listed(file, prepared, &list), work)
        })?;
        for ((file, _), (tests, defines)) in files.iter().zip(asked) {
            list.defines.extend(defines);
            list.tests.extend(case_names(tests, file.hidden).into_iter().map(|(name, test)| {
                let case = format!("{}/{name}", one_line(file.stem()));
                ListedTest { is_left_out: self.tests.leave_out.contains(&case), case, file: file.path.clone(), test }
            }));
        }
        list.defines.sort();
        list.defines.dedup();
        let named = self.tests.leave_out.iter().map(|name| ("leave_out", name));
        for (key, name) in named.chain(self.tests.weights.keys().map(|name| ("weights", name))) {
            let nearest =
                list.tests.iter().map(|test| test.case.as_str()).min_by_key(|case| strsim::levenshtein(case, name));
            ensure!(
                nearest == Some(name),
                "`{key}` names {name}, which is no test. The nearest name is {}",
                nearest.unwrap_or_default()
            );
        }
        ensure!(list.tests.iter().any(|test| !test.is_left_out), "`leave_out` leaves no test");
        // Where tests carry their own points, one that carries none is worth none, as it is on Gradescope.
        let usual = list.tests.iter().any(|listed| listed.test.weight.is_some()).then_some(0.0);
        for ListedTest { case, test, .. } in &mut list.tests {
            test.weight = self.tests.weights.get(case).copied().or(test.weight).or(usual);
        }
        Ok(list)
    }

    /// The tests of one file, and the names that the reference's build defines.
    fn ask_file(&self, file: &TestFile, unlisted: &Listed, work: &Opened) -> Result<(Vec<Test>, Vec<String>)> {
        let (runner, builder, path) = (self.runner, self.runner.builder, &file.path);
        let recipe = runner.recipe(&unlisted.target, work.clone())?.context("the reference cannot be built")?;
        let key = cache::key_for("tests").digest(recipe.key).digest(runner.key_of(&unlisted.step)).finish();
        if let Some(known) = builder.cache.value(key) {
            return Ok(known);
        }
        let (report, program) = run::build(builder, &recipe, runner.provided)?;
        let log = excerpt(report.text().as_bytes(), LOG_SHOWN);
        let program = program.with_context(|| format!("{path} does not build with the reference:\n{log}"))?;
        // A test that is stopped here would hide those that it makes, so the limits are held against it only later.
        let ample =
            self.run.limits.with_time_factor(10.0).at_least(Limits { cpu: self.run.limits.cpu, ..Limits::TOOL });
        let found = runner.list_tests(&program, &unlisted.step.with_limits(ample), |_, _| false)?;
        if let Some((_, outcome)) = found.iter().find(|(entry, _)| entry.is_group) {
            let error = anyhow!("{path} does not load with the reference: {}", account(outcome));
            bail!(if outcome.is_sound() { error } else { fault::ours(error) });
        }
        let name = &file.framework.name;
        ensure!(
            !found.is_empty(),
            "{path} holds no test that {name} finds. A file that only helps belongs in `support`"
        );
        let is_whole = found.iter().all(|(entry, _)| !entry.is_cut_short());
        let defines = program.bundle.files().get(DEFINES).into_iter().flat_map(|names| names.lines());
        let answer = (
            found.into_iter().map(|(entry, _)| entry.test).collect(),
            defines.map(|name| name.to_str_lossy().into_owned()).collect(),
        );
        if is_whole {
            builder.cache.put_value(key, &answer);
        }
        Ok(answer)
    }

    /// Grades the reference as a student, so that no one loses a point to a test that a right solution fails.
    fn require_passed(&self, files: &[Listed], reference: &HandIn) -> Result<()> {
        let mut plan = Plan::default();
        files.iter().cloned().for_each(|file| plan.add(file.target, [(file.step, file.cases)], &|_| true));
        let graded =
            ClassRun { runner: self.runner, plan: &plan, on_event: &|_| {} }.run(std::slice::from_ref(reference));
        let graded = graded.first().context("the reference was lost")?;
        if graded.status != Status::Graded {
            bail!(fault::ours(anyhow!(
                "the reference could not be run: {}",
                graded.cause.as_deref().unwrap_or_default()
            )));
        }
        ensure!(
            !graded.is_unstable,
            "the reference passes a test in one run and fails it in another; take clocks and random numbers out of the tests"
        );
        let failed = plan.cases.iter().zip(&graded.outcomes).filter(|(_, outcome)| outcome.judgement.failure.is_some());
        let failures: Vec<String> =
            failed.map(|(case, outcome)| format!("{}: {}", case.name, account(outcome))).collect();
        ensure!(
            failures.is_empty(),
            "the reference does not pass {}:\n{}\nMend the test, the reference or `limits`, or name the test in `leave_out`.",
            count(failures.len(), "test"),
            indented_list(&failures)
        );
        Ok(())
    }
}

fn account(outcome: &Outcome) -> String {
    let parts = outcome
        .judgement
        .failure
        .iter()
        .flat_map(|failure| [&failure.summary].into_iter().chain(&failure.hints).chain([&failure.stderr]));
    parts.filter(|text| !text.is_empty()).cloned().collect::<Vec<_>>().join("\n")
}
