//! Asks the reference which unit tests there are, and makes a case of each.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::course::Assignment;
use crate::intake::{HandIn, Opened};
use crate::judge::explain;
use crate::model::case::{Case, Data, ExitRule, Expectation, RunSpec, UnitTest};
use crate::model::fault;
use crate::parallel;
use crate::run::class::{ClassRun, Fate};
use crate::run::{Margin, Runner};
use crate::sandbox::Limits;
use crate::store::cache;
use crate::text::escape::{excerpt, one_line};
use crate::text::phrases::{count, indented_list};
use crate::unit_tests::junit::{self, ReportedTest};
use crate::unit_tests::names::case_names;
use crate::unit_tests::suite::{ListedTest, TestFile, TestList, Tests};

const LOG_SHOWN: usize = 2000;

pub fn list(runner: &Runner<'_>, tests: &Tests, reference: &HandIn) -> Result<TestList> {
    let work = reference.open(&tests.rules)?;
    let name = |path: &str| Path::new(path).file_name().map(ToOwned::to_owned);
    let is_provided = |path: &str| tests.rules.provided.iter().any(|file| name(&file.name) == name(path));
    let support = tests.files.iter().flat_map(|file| file.files.keys().filter(|path| **path != file.path));
    for added in support.filter(|path| !path.ends_with("__init__.py")) {
        ensure!(
            is_provided(added) || work.files.keys().all(|own| name(own) != name(added)),
            "the support file {added} has the name of a file of the reference, so it could be tested in place of the \
             student's. Leave it out of `support`, or rename it"
        );
    }
    let by_file = parallel::try_map(&tests.files, |file| list_file(runner, tests, file, &work))?;
    let mut listed = by_file.concat();
    for name in &tests.leave_out {
        let nearest = listed.iter().map(|test| &test.case).min_by_key(|case| strsim::levenshtein(case, name));
        ensure!(
            nearest == Some(name),
            "`leave_out` names {name}, which is no test. The nearest name is {}",
            nearest.map_or("", String::as_str)
        );
    }
    listed.retain(|test| !tests.leave_out.contains(&test.case));
    ensure!(!listed.is_empty(), "`leave_out` leaves no test");
    Ok(TestList { expected_files: work.files.into_keys().collect(), tests: listed })
}

fn list_file(runner: &Runner<'_>, tests: &Tests, file: &TestFile, work: &Opened) -> Result<Vec<ListedTest>> {
    let (builder, path) = (runner.builder, &file.path);
    let recipe = runner.prepared.recipe(work, tests, path, builder, runner.assignment.build_limits)?;
    let recipe = recipe.context("the reference cannot be built")?;
    let key = cache::key_for("tests").digest(recipe.key).finish();
    let report = match builder.cache.get(key) {
        Some(report) => report,
        None => {
            let (built, program) = builder.build(&recipe, &tests.rules)?;
            let log = excerpt(built.log.as_bytes(), LOG_SHOWN);
            let program = program.with_context(|| format!("{path} does not build with the reference:\n{log}"))?;
            let whole_file = ListedTest { file: path.clone(), ..ListedTest::default() };
            let mut spec = run_spec(runner.assignment, file, unit_test(file, &whole_file));
            spec.test.iter_mut().for_each(|test| test.select.clear());
            let (own, tool) = (spec.limits, Limits::TOOL);
            spec.limits = Limits {
                cpu: tool.cpu + own.cpu * 100,
                wall: tool.wall + own.wall * 100,
                memory: tool.memory.max(own.memory),
                ..tool
            };
            let run = runner.execute(&program, &spec, Margin::None)?;
            let (ended, said) = (explain::ending(run.ending, &spec.limits), excerpt(&run.stderr, LOG_SHOWN));
            let report = run.collected.into_values().next();
            report.with_context(|| format!("with the reference, {path} {ended} and wrote no report:\n{said}"))?
        }
    };
    let entries = junit::read(&report).with_context(|| format!("the report on {path} is not JUnit XML"))?;
    let (named, nameless): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| !entry.id.is_empty());
    if let Some(problem) = nameless.iter().flat_map(|entry| &entry.problems).next() {
        bail!("{path} does not load with the reference:\n{}", excerpt(problem.text.as_bytes(), LOG_SHOWN));
    }
    ensure!(
        !named.is_empty(),
        "{path} holds no test that {} finds. A file that only helps belongs in `support`",
        file.framework.name
    );
    builder.cache.put(key, &report);
    let listed = |(case, ReportedTest { class, name, id, .. })| ListedTest {
        case: format!("{}/{case}", one_line(file.stem())),
        file: path.clone(),
        class,
        name,
        id,
    };
    Ok(case_names(&named, file.hidden).into_iter().zip(named).map(listed).collect())
}

/// In the order of the files, and then of the tests in each.
pub fn cases(assignment: &Assignment, tests: &Tests, list: &TestList) -> Vec<Case> {
    let cases_of = |file: &TestFile| -> Vec<Case> {
        let case = |test: &ListedTest| Case {
            name: test.case.as_str().into(),
            description: if test.case.ends_with(&test.name) { String::new() } else { one_line(&test.name) },
            weight: 1.0,
            hidden: file.hidden,
            time_factor: 1.0,
            input: Data::default(),
            run: run_spec(assignment, file, unit_test(file, test)),
            expect: vec![Expectation::Exit(ExitRule::Zero)],
        };
        list.tests.iter().filter(|test| test.file == file.path).map(case).collect()
    };
    tests.files.iter().flat_map(cases_of).collect()
}

fn unit_test(file: &TestFile, test: &ListedTest) -> UnitTest {
    let fill = |word: &String| match word.as_str() {
        "{id}" => test.id.clone(),
        _ => word.replace("{class}", &test.class).replace("{id}", &test.id).replace("{name}", &test.name),
    };
    UnitTest {
        file: file.path.clone(),
        source: file.source().to_vec().into(),
        digest: file.digest,
        class: test.class.clone(),
        name: test.name.clone(),
        select: file.framework.select.iter().map(fill).collect(),
        sealed: file.framework.sealed,
        missing: file.framework.missing.clone(),
    }
}

fn run_spec(assignment: &Assignment, file: &TestFile, test: UnitTest) -> RunSpec {
    let (limits, startup) = (assignment.limits, file.framework.startup);
    RunSpec {
        args: Vec::new(),
        command: None,
        program: assignment.program.clone(),
        env: assignment.run_keys.env.clone().unwrap_or_default(),
        stdin: Data::default(),
        files: BTreeMap::new(),
        collect: Vec::new(),
        limits: Limits { cpu: limits.cpu + startup, wall: limits.wall + startup * 3, ..limits },
        sanitize: assignment.sanitize,
        test: Some(test),
    }
}

/// Grades the reference as a student, so that no one loses a point to a test that a right solution fails.
pub fn require_passed(runner: &Runner<'_>, cases: &[Case], reference: &HandIn) -> Result<()> {
    let works = ClassRun { runner, cases, on_event: &|_| {} }.run(std::slice::from_ref(reference));
    let outcomes = match works.first().map(|work| &*work.fate) {
        Some(Fate::Ran { is_unstable: true, .. }) => {
            bail!(
                "the reference passes a test in one run and fails it in another; take clocks and random numbers out of the tests"
            )
        }
        Some(Fate::Ran { outcomes, .. }) => outcomes,
        Some(Fate::Ungraded(cause)) => return Err(fault::ours(anyhow!("the reference could not be run: {cause}"))),
        _ => bail!("the reference no longer builds"),
    };
    let failures = cases.iter().zip(outcomes).filter_map(|(case, outcome)| {
        let failure = outcome.judgement.failure.as_ref()?;
        let details = failure.hints.iter().chain([&failure.stderr]).filter(|text| !text.is_empty());
        Some(details.fold(format!("{}: {}", case.name, failure.summary), |text, detail| format!("{text}\n{detail}")))
    });
    let failures: Vec<String> = failures.collect();
    ensure!(
        failures.is_empty(),
        "the reference does not pass {}, each of which is run alone:\n{}\nMend the test, the reference or `limits`, or \
         name the test in `leave_out`.",
        count(failures.len(), "test"),
        indented_list(&failures)
    );
    Ok(())
}
