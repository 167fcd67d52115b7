//! Runs one file of a student's tests: on the reference to learn which of them count, and then on a fault.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::bench::Bench;
use crate::build::{BuildReport, Program, Recipe};
use crate::judge::{line_in, not_built};
use crate::model::judgement::{Detail, Failure, Verdict};
use crate::model::reported::{Test, TestResult};
use crate::model::step::Step;
use crate::run::class::{ClassRun, Event};
use crate::run::{self, Outcome, Runner};
use crate::store::cache;
use crate::store::files::Files;
use crate::text::build_log::errors_in;
use crate::text::escape::one_line;
use crate::text::phrases::{count, list};
use crate::unit_tests::files::TestFile;

/// A file is read no further than this many tests, or this many that end their process.
const MOST_TESTS: usize = 1000;
const MOST_CUT_SHORT: usize = 20;
/// A file whose tests still fail anew on the reference after this many runs is a matter of chance.
const MOST_RUNS: usize = 5;
/// One timeout catches a fault. A second is allowed for, since the first may be a close call.
const TIMEOUTS_ON_A_FAULT: Option<NonZeroUsize> = NonZeroUsize::new(2);
/// A student chooses how many tests there are, so all their runs together get this many times the wall limit of one.
const TIME_FOR_ALL: u32 = 300;

/// What the reference has shown of a file.
#[derive(Default, Serialize, Deserialize)]
pub struct Vetted {
    /// The tests that are run, each with whether it passes. One that fails still runs, as a later one may rely on it.
    tests: Vec<(Test, bool)>,
    /// The keys of those that are not run again, since they run out of time.
    passed_over: Vec<String>,
    /// Nothing in the file fails on the reference.
    pub is_accepted: bool,
    pub notes: Vec<String>,
}

pub struct Examiner<'a> {
    pub bench: &'a Bench<'a>,
    pub class: &'a ClassRun<'a>,
    pub file: TestFile,
    /// What all the runs of this student's tests have taken so far.
    pub spent: &'a Mutex<Duration>,
}

impl Vetted {
    pub fn has_passes(&self) -> bool {
        self.tests.iter().any(|(_, passes)| *passes)
    }

    fn refused(note: String) -> Self {
        Self { notes: vec![note], ..Self::default() }
    }
}

impl Examiner<'_> {
    pub fn vet(&self) -> Result<Vetted> {
        let (recipe, path) = (self.bench.recipe(&self.file, 0, self.class.runner)?, one_line(&self.file.path));
        self.remembered(&recipe, &Vetted::default(), |built, runner| match built {
            Ok(program) => self.vet_program(&program, &runner),
            Err(report) => {
                let cause = self.cause_of_build(&report, &self.file.files);
                Ok(Vetted::refused(format!(
                    "{path} does not build with a right solution, and counts for nothing{cause}"
                )))
            }
        })
    }

    /// Whether a test that passes on the reference fails on the program at this place.
    pub fn catches(&self, vetted: &Vetted, place: usize) -> Result<bool> {
        let recipe = self.bench.recipe(&self.file, place, self.class.runner)?;
        self.remembered(&recipe, vetted, |built, runner| {
            let program = match built {
                Ok(program) => program,
                Err(report) => bail!(
                    "{} builds with the reference, and not with {}{} Give the fault all that the reference has",
                    one_line(&self.file.path),
                    self.bench.asked.programs[place].title,
                    self.cause_of_build(&report, &recipe.files)
                ),
            };
            let outcomes =
                Runner { stop_after_timeouts: TIMEOUTS_ON_A_FAULT, ..runner }.settle(&program, [&self.step(vetted)])?;
            // A test that finishes only just too late shows a busy machine as much as a fault.
            let has_failed = |run: &Outcome| run.judgement.failure.is_some() && run.doubt.is_none();
            Ok(vetted.tests.iter().zip(&outcomes).any(|((_, passes), run)| *passes && has_failed(run)))
        })
    }

    /// Every program gets the very same step, so that a test cannot tell them apart by the way that it is run.
    fn step(&self, vetted: &Vetted) -> Step {
        let tests = vetted.tests.iter().map(|(test, _)| test.clone()).collect();
        self.file.step(&self.bench.run, tests, vetted.passed_over.clone())
    }

    /// Builds and does the work, unless the cache has its answer.
    fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        recipe: &Recipe,
        vetted: &Vetted,
        work: impl FnOnce(Result<Program, BuildReport>, Runner<'_>) -> Result<T>,
    ) -> Result<T> {
        let (builder, step) = (self.class.runner.builder, self.class.runner.key_of(&self.step(vetted)));
        let key = cache::key_for("student tests").digest(recipe.key).digest(step).value(&vetted.tests).finish();
        if let Some(known) = builder.cache.value(key) {
            return Ok(known);
        }
        let (report, program) = run::build(builder, recipe, self.class.runner.provided)?;
        (self.class.on_event)(Event::Examining);
        let (started, allowed) = (Instant::now(), self.bench.run.limits.wall * TIME_FOR_ALL);
        let deadline = started + allowed.saturating_sub(*self.spent.lock());
        let (checker, interactors, stop_after_timeouts) = Default::default();
        let runner =
            Runner { checker, interactors, stop_after_timeouts, deadline: Some(deadline), ..*self.class.runner };
        let answer = work(program.ok_or(report), runner);
        *self.spent.lock() += started.elapsed();
        ensure!(
            answer.is_ok() || Instant::now() < deadline,
            "the student's tests took more than {} in all, which is {TIME_FOR_ALL} times `limits.wall`. Read them, or raise that",
            humantime::format_duration(allowed)
        );
        let answer = answer?;
        ensure!(!builder.sandbox.is_out_of_time(), "the time of --finish-within ran out");
        builder.cache.put_value(key, &answer);
        Ok(answer)
    }

    fn vet_program(&self, program: &Program, runner: &Runner<'_>) -> Result<Vetted> {
        let (path, unlisted) = (one_line(&self.file.path), self.step(&Vetted::default()));
        let is_enough = |tests: usize, cut_short: usize| tests > MOST_TESTS || cut_short >= MOST_CUT_SHORT;
        let mut found = runner.list_tests(program, &unlisted, is_enough)?;
        // A failure outside any test, as in loading the file, hides tests. So it too must be seen twice.
        if found.iter().any(|(entry, _)| entry.is_group) {
            found = runner.list_tests(program, &unlisted, is_enough)?;
        }
        let mut vetted = Vetted { is_accepted: true, ..Vetted::default() };
        if is_enough(found.len(), found.iter().filter(|(entry, _)| entry.is_cut_short()).count()) {
            vetted.notes.push(format!(
                "Only the first tests of {path} count: {MOST_TESTS} at most, and none after {MOST_CUT_SHORT} that crash or run out of time."
            ));
        }
        found.retain(|(entry, _)| !matches!(entry.result, TestResult::Skipped(_)));
        let (groups, mut found): (Vec<_>, Vec<_>) = found.into_iter().partition(|(entry, _)| entry.is_group);
        found.truncate(MOST_TESTS);
        if let Some((_, run)) = groups.first() {
            ensure!(run.is_sound(), "{path} was disturbed each time that it was loaded; run this again");
            let cause = run.judgement.failure.as_deref().map_or(".".into(), |failure| self.cause_of_load(failure));
            let what = if found.is_empty() { "it counts" } else { "some of its tests count" };
            vetted
                .notes
                .push(format!("With a right solution, {path} fails outside any test, so {what} for nothing{cause}"));
            vetted.is_accepted = false;
        }
        let mut has_failed: Vec<bool> = found.iter().map(|(_, run)| !run.judgement.has_full_credit()).collect();
        vetted.tests = found.into_iter().map(|(entry, _)| (entry.test, true)).collect();

        // The runs go on until one has failed no new test, in the very step that the faults will get.
        let mut failures = Vec::new();
        for _ in 0..MOST_RUNS {
            let (outcomes, mut is_settled) = (runner.settle(program, [&self.step(&vetted)])?, true);
            let tests = std::mem::take(&mut vetted.tests).into_iter().zip(std::mem::take(&mut has_failed));
            for (((test, passed), had_failed), run) in tests.zip(outcomes) {
                let (verdict, passes) = (run.judgement.verdict, run.judgement.has_full_credit());
                is_settled &= passes || had_failed;
                failures.extend((passed && !passes).then(|| (test.name.clone(), verdict)));
                if verdict == Verdict::TimeLimit && !test.key.is_empty() {
                    is_settled = false;
                    vetted.passed_over.push(test.key);
                } else {
                    has_failed.push(had_failed || !passes);
                    vetted.tests.push((test, passed && passes));
                }
            }
            if is_settled {
                vetted.is_accepted &= failures.is_empty();
                vetted.notes.extend((!failures.is_empty()).then(|| self.account(&failures)));
                return Ok(vetted);
            }
        }
        Ok(Vetted::refused(format!(
            "{path} counts for nothing, since in each of {MOST_RUNS} runs other tests of it fail on a right solution. \
             Take clocks and random numbers out of it."
        )))
    }

    /// A test's name can be made of the code that it tests, so only one that stands in the student's file is told.
    fn account(&self, failures: &[(String, Verdict)]) -> String {
        let mut names = BTreeMap::new();
        for (name, verdict) in failures {
            let name = name.split(['[', '(']).next().unwrap_or_default().trim();
            // GoogleTest joins a name from two words of the file.
            let mut forms = [name].into_iter().chain(name.rsplit('.').next());
            if let Some(name) = forms.find(|name| !name.is_empty() && self.file.source().contains_str(name)) {
                names.entry(one_line(&name[..name.floor_char_boundary(80)])).or_insert(*verdict);
            }
        }
        let named = names.into_iter().map(|(name, verdict)| match verdict {
            Verdict::WrongOutput => name,
            _ => format!("{name} ({verdict})"),
        });
        let (named, tests) = (list(named), count(failures.len(), "test"));
        let colon = if named.is_empty() { "" } else { ": " };
        format!(
            "A right solution fails {tests} of {}, which will count for nothing{colon}{named}.",
            one_line(&self.file.path)
        )
    }

    /// The end of a sentence that says why a build failed, without quoting its log. It may name one of `files`.
    fn cause_of_build(&self, report: &BuildReport, files: &Files) -> String {
        let (step, paths) = (self.step(&Vetted::default()), Vec::from_iter(files.keys().cloned()));
        let missing = step.reported().and_then(|reported| missing_name(&not_built(reported, &report.log, None)));
        let place = errors_in(&report.log, &paths).find_map(|(path, line, _)| error_at(files, path, line));
        missing.or(place).unwrap_or(".".into())
    }

    fn cause_of_load(&self, failure: &Failure) -> String {
        let TestFile { files, path, .. } = &self.file;
        let place = || error_at(files, path, line_in(&failure.hints.join("\n"), path)?);
        missing_name(failure).or_else(place).unwrap_or(".".into())
    }
}

/// Such a name is always a word of the test file.
fn missing_name(failure: &Failure) -> Option<String> {
    let Detail::Unbuilt { missing_name } = &failure.detail else { return None };
    Some(format!(": the name {missing_name} is missing."))
}

/// A made-up line number could spell out text, so the file must have that line.
fn error_at(files: &Files, path: &str, line: usize) -> Option<String> {
    (line <= files.get(path)?.lines().count()).then(|| format!(": there is an error at {}:{line}.", one_line(path)))
}
