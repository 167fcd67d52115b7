//! A suite is a course's own command that runs many tests. This finds out which tests, and makes a case of each.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::build::Program;
use crate::judge::{explain, suite_report};
use crate::model::case::Case;
use crate::model::data::Data;
use crate::model::fault;
use crate::model::limits::Limits;
use crate::model::report::Report;
use crate::model::reported::{Reported, Reporter, Test, TestResult};
use crate::model::step::{ExitRule, Expectation, Network, RunSpec, Step};
use crate::parallel;
use crate::run::{Care, Runner};
use crate::sandbox::Ending;
use crate::store::cache;
use crate::text::escape::{excerpt, one_line};
use crate::text::phrases::{count, indented_list, list};
use crate::unit_tests::names::case_names;

/// A student gets this many times what the reference needed, and never less than `LEAST_TIME`.
const TIME_FACTOR: u32 = 10;
const LEAST_TIME: Duration = Duration::from_secs(16);
const TIME_WITHOUT_REFERENCE: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, Serialize)]
pub struct TestSuite {
    pub name: String,
    pub command: String,
    pub env: BTreeMap<String, String>,
    pub report: Report,
    pub files: BTreeMap<String, Data>,
    pub hidden: bool,
    pub network: Network,
    pub limits: Limits,
    /// The course has set the time, so none is derived.
    pub has_own_time: bool,
    /// Only a kit has it, in place of the reference.
    pub stored_list: Option<SuiteList>,
}

/// What is fixed of a suite before any student's work is run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SuiteList {
    /// Each comes with whether it is hidden. There are none where the suite is one case.
    tests: Vec<(Test, bool)>,
    cpu: Duration,
    wall: Duration,
    /// What the reference's tests add up to, where a report has scores of its own.
    out_of: Option<f64>,
    pub warnings: Vec<String>,
}

impl TestSuite {
    /// Whether the project as it stands is asked for the tests, where there is no reference.
    pub fn has_many_tests(&self) -> bool {
        !matches!(self.report, Report::ExitCode | Report::Score { .. })
    }

    /// Whether its report decides what is hidden, so that its files may hold hidden tests.
    pub fn may_hide(&self) -> bool {
        matches!(self.report, Report::Gradescope { .. })
    }

    pub fn has(&self, case: &Case) -> bool {
        case.name.split('/').next() == Some(&self.name)
    }

    pub fn unlisted(&self) -> SuiteList {
        let (cpu, wall) = (TIME_WITHOUT_REFERENCE, TIME_WITHOUT_REFERENCE);
        SuiteList { tests: Vec::new(), cpu, wall, out_of: None, warnings: Vec::new() }
    }

    /// `bare` is a run with the assignment's variables.
    pub fn step(&self, bare: &RunSpec, listed: &SuiteList) -> (Step, Vec<Case>) {
        let tests: Vec<Test> = listed.tests.iter().map(|(test, _)| test.clone()).collect();
        let is_hidden = listed.tests.iter().any(|(_, hidden)| *hidden);
        let case = |((name, test), (_, hidden)): ((String, Test), &(Test, bool))| Case {
            description: if name.ends_with(&test.name) { String::new() } else { one_line(&test.name) },
            name: format!("{}/{name}", self.name).into(),
            weight: test.weight.unwrap_or(1.0),
            hidden: *hidden,
        };
        let mut cases: Vec<Case> =
            case_names(tests.clone(), is_hidden).into_iter().zip(&listed.tests).map(case).collect();
        // What a Gradescope report hides is kept out of the message of the one case.
        let hidden = self.hidden && !self.may_hide();
        cases.extend(tests.is_empty().then(|| Case { hidden, ..Case::named(&self.name) }));
        let (mut run, derived) = (bare.clone(), Limits { cpu: listed.cpu, wall: listed.wall, ..self.limits });
        run.env.extend(self.env.clone());
        (run.command, run.files, run.network) =
            (Some(self.command.clone()), self.files.clone(), self.network.max(run.network));
        run.limits = if self.has_own_time { self.limits } else { derived };
        let tests = if tests.is_empty() { vec![Test::default()] } else { tests };
        let mut report = self.report.clone();
        if let Report::Gradescope { out_of, .. } = &mut report {
            *out_of = listed.out_of.unwrap_or(*out_of);
        }
        let reported = Reported { by: Reporter::Suite(report), tests, ..Reported::default() };
        let expect = vec![Expectation::Exit(ExitRule::Zero), Expectation::Reported(Arc::new(reported))];
        (Step { input: Data::default(), run, expect, out_of: None }, cases)
    }

    /// Runs the suite on the reference, or else on the project as it stands.
    pub fn list(
        &self,
        runner: &Runner<'_>,
        bare: &RunSpec,
        program: &Program,
        is_reference: bool,
    ) -> Result<SuiteList> {
        let step = self.step(bare, &self.unlisted()).0.with_limits(self.limits);
        let key =
            cache::key_for("suite").value(&(program.key, runner.key_of(&step), self.hidden, is_reference)).finish();
        if let Some(known) = runner.builder.cache.value(key) {
            return Ok(known);
        }
        // A name that differs from run to run would be missing from every student's report.
        let lists = parallel::try_map(0..2, |_| self.ask(runner, &step, program, is_reference))?;
        let (first, second) = (&lists[0], &lists[1]);
        let only_in =
            |one: &SuiteList, other: &SuiteList| one.tests.iter().find(|test| !other.tests.contains(test)).cloned();
        if let Some((test, _)) = only_in(first, second).or(only_in(second, first)) {
            bail!(
                "only one of two runs reported the test {:?}. Keep times and random values out of the names",
                test.name
            );
        }
        runner.builder.cache.put_value(key, first);
        Ok(first.clone())
    }

    fn ask(&self, runner: &Runner<'_>, step: &Step, program: &Program, is_reference: bool) -> Result<SuiteList> {
        let (started, run) = (Instant::now(), runner.execute(program, step, Care::default())?);
        let who = if is_reference { "the reference" } else { "the project as it stands" };
        if let Some(cause) = run.disturbed.filter(|_| !matches!(run.ending, Ending::Exited(_))) {
            bail!(fault::ours(anyhow!("{who} could not be run, since {cause}")));
        }
        let output = excerpt(&[&run.stdout[..], &run.stderr].concat(), 2000);
        let ending = format!("The command {}, and printed:\n{output}", explain::ending(run.ending, &step.run.limits));
        let mut told = suite_report::read(&self.report, &run);
        // Rounding keeps a small change in the machine's load from changing the limits.
        let allow =
            |used: Duration| Duration::from_secs((used * TIME_FACTOR).max(LEAST_TIME).as_secs().next_power_of_two());
        let mut listed = self.unlisted();
        if is_reference {
            (listed.cpu, listed.wall) = (allow(run.cpu), allow(run.cpu.max(started.elapsed())) * 2);
        }
        if let Report::Gradescope { out_of, .. } = self.report {
            let most: f64 = told.tests.iter().filter_map(|(test, ..)| test.weight).sum();
            let score = told.score.unwrap_or_default();
            ensure!(!is_reference || score > 0.0, "{who} earns nothing. {}\n{ending}", told.fault.unwrap_or_default());
            listed.out_of = Some(most).filter(|most| is_reference && score <= *most);
            let out_of = listed.out_of.unwrap_or(out_of);
            if is_reference && (score - out_of).abs() > 1e-6 {
                listed.warnings.push(format!("{who} scores {score} of {out_of}. Check it, and the suite's points"));
            }
            // The tests are the cases only where they account for all the points.
            told.tests.retain(|_| (most - out_of).abs() <= 1e-6);
            listed.tests = told.tests.into_iter().map(|(test, _, hidden)| (test, hidden)).collect();
            return Ok(listed);
        }
        // A shell tells of a crash by its exit code, and Go by this line. The tests after it were never reported.
        let has_crashed = matches!(run.ending, Ending::Exited(129..=159)) || run.stdout.contains_str("\npanic: ");
        let broke_off = !matches!(run.ending, Ending::Exited(_)) || has_crashed && run.ending != Ending::Exited(0);
        let broke_off = broke_off.then(|| "The run did not finish.".into());
        if let Some(fault) = told.fault.or(broke_off) {
            let advice = if is_reference { "" } else { "\nMend the command or `report`, or name a `reference`." };
            bail!("no list of tests can be had from {who}. {fault}\n{ending}{advice}");
        }
        let skipped: Vec<_> =
            told.tests.extract_if(.., |(_, result, _)| matches!(result, TestResult::Skipped(_))).collect();
        ensure!(!told.tests.is_empty(), "{who} skips every test, so there is no list of tests.\n{ending}");
        if !skipped.is_empty() {
            let names = one_line(list(skipped.iter().map(|(test, ..)| &test.name)));
            listed
                .warnings
                .push(format!("{who} skips {}, which will count for no one: {names}", count(skipped.len(), "test")));
        }
        let failure = |(test, result, _): &(Test, TestResult, bool)| match result {
            TestResult::Passed => None,
            TestResult::Scored(score, _) if Some(*score) >= test.weight => None,
            TestResult::Scored(score, _) => Some(format!("it scores {score}")),
            TestResult::Failed(text) => Some(format!("{} {}", one_line(&test.name), excerpt(text.as_bytes(), 300))),
            _ => Some(one_line(&test.name)),
        };
        let failures: Vec<String> = told.tests.iter().filter_map(failure).collect();
        ensure!(
            !is_reference || failures.is_empty(),
            "the reference does not pass:\n{}\n{ending}\nMend the reference, or leave what it fails out of the command.",
            indented_list(&failures)
        );
        if let Some((test, ..)) = told.tests.iter().find(|(_, result, _)| matches!(result, TestResult::NotLoaded(_))) {
            bail!(
                "{who} cannot load the tests in {}, so they cannot be listed. Name a `reference`.\n{ending}",
                test.name
            );
        }
        let tests = told.tests.into_iter().filter(|_| self.has_many_tests());
        listed.tests = tests.map(|(test, ..)| (test, self.hidden)).collect();
        Ok(listed)
    }
}

/// One list for each suite. `build` gives the reference, or else the project as it stands.
pub fn list_all(
    suites: &[TestSuite],
    (runner, bare): (&Runner<'_>, &RunSpec),
    has_reference: bool,
    build: impl FnOnce() -> Result<Program>,
) -> Result<Vec<SuiteList>> {
    let is_asked = |suite: &TestSuite| suite.stored_list.is_none() && (has_reference || suite.has_many_tests());
    let needs_list = |suite: &TestSuite| is_asked(suite) && !matches!(suite.report, Report::Gradescope { .. });
    let program = match suites.iter().any(is_asked).then(build).transpose() {
        Err(error) if has_reference || fault::is_ours(&error) || suites.iter().any(needs_list) => return Err(error),
        built => built.unwrap_or_default(),
    };
    parallel::try_map(suites, |suite| match program.as_ref().filter(|_| is_asked(suite)) {
        Some(program) => {
            suite.list(runner, bare, program, has_reference).with_context(|| format!("the suite {}", suite.name))
        }
        None => Ok(suite.stored_list.clone().unwrap_or_else(|| suite.unlisted())),
    })
}
