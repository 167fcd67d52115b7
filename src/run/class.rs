//! Grades a class. Identical submissions are built and run once, and what the cache knows is not done again.

use std::collections::{BTreeMap, HashMap};
use std::mem::take;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::attempt::{Attempt, Exam};
use super::{Outcome, Runner};
use crate::build::{BuildReport, Program, Recipe, SharedStart};
use crate::course::cases::Case;
use crate::intake::{BrokenRule, HandIn, Refusal};
use crate::judge::Verdict;
use crate::results::{self, CaseInfo, CaseResult, Results, Setup, Status, Student, ToolchainInfo};
use crate::score;
use crate::score::policy::Policy;
use crate::store::digest::{Digest, Digester};
use crate::text::escape::excerpt;

const INPUT_KEPT: usize = 1500;

pub enum Event<'a> {
    /// The work ahead, once the submissions are read.
    Planned {
        builds: usize,
        programs: usize,
    },
    Built {
        was_cached: bool,
    },
    /// A run has ended. A close call is not yet final.
    Ran(&'a Case, &'a Outcome),
    /// A program has had its parallel runs, of which this many were not needed.
    Tried {
        runs_saved: usize,
    },
    /// Close calls of this many programs are about to be run again alone.
    Rechecking(usize),
}

pub struct Grader<'a> {
    pub runner: &'a Runner<'a>,
    pub cases: &'a [Case],
    pub policy: &'a Policy,
    pub on_event: &'a (dyn Fn(Event<'_>) + Sync),
}

/// What is kept of a submission between reading and building it. Its files are not, so that a large class fits.
#[derive(Default)]
struct Received {
    notes: Vec<String>,
    broken_rules: Vec<BrokenRule>,
    source: Option<Source>,
    status: Option<Status>,
}

struct Source {
    key: Digest,
    digest: Digest,
    language: String,
    shared_starts: Vec<SharedStart>,
}

/// A program after its parallel runs. It is held only while some outcome is in doubt.
struct Tried<'a> {
    report: BuildReport,
    attempt: Option<Attempt<'a>>,
    program: Option<Program>,
}

type Finished = Result<(BuildReport, Vec<Outcome>)>;

impl Grader<'_> {
    /// Our failure with one student makes that student ungraded, and never stops the others.
    pub fn grade(&self, hand_ins: &[HandIn], ignored: Vec<String>) -> Results {
        let builder = self.runner.builder;
        let received: Vec<Received> = hand_ins.par_iter().map(|hand_in| self.receive(hand_in)).collect();
        let mut distinct: BTreeMap<Digest, (usize, &Source)> = BTreeMap::new();
        for (index, source) in
            received.iter().enumerate().filter_map(|(index, one)| Some((index, one.source.as_ref()?)))
        {
            distinct.entry(source.key).or_insert((index, source));
        }
        let mut distinct: Vec<(usize, &Source)> = distinct.into_values().collect();
        distinct.sort_by_key(|(index, _)| *index);
        let unbuilt: Vec<&Source> =
            distinct.iter().map(|(_, source)| *source).filter(|source| !builder.cache.contains(source.key)).collect();
        builder.expect_builds(&unbuilt.iter().flat_map(|source| source.shared_starts.clone()).collect::<Vec<_>>());
        (self.on_event)(Event::Planned { builds: unbuilt.len(), programs: distinct.len() });

        let exam = Exam::new(self.runner, self.cases);
        let try_one =
            |(index, source): &(usize, &Source)| (source.key, self.try_program(&exam, &hand_ins[*index], source.key));
        let tried: Vec<(Digest, Result<Tried<'_>>)> = distinct.par_iter().with_max_len(1).map(try_one).collect();
        (self.on_event)(Event::Rechecking(
            tried.iter().filter(|(_, tried)| tried.as_ref().is_ok_and(|tried| tried.program.is_some())).count(),
        ));
        let finish = |tried: Tried<'_>| {
            let outcomes = tried.attempt.map(|attempt| attempt.finish(tried.program.as_ref())).transpose()?;
            Ok((tried.report, outcomes.unwrap_or_default()))
        };
        let finished: HashMap<Digest, Finished> =
            tried.into_iter().map(|(key, tried)| (key, tried.and_then(finish))).collect();

        let students =
            hand_ins.iter().zip(received).map(|(hand_in, received)| self.student(hand_in, received, &finished));
        self.results(students.collect(), ignored)
    }

    fn receive(&self, hand_in: &HandIn) -> Received {
        let mut received = Received::default();
        let refused = match self.open(hand_in, &mut received) {
            Ok(Ok(recipe)) => {
                let (key, digest, shared_starts) = (recipe.key, recipe.source_digest, SharedStart::of(&recipe));
                return Received {
                    source: Some(Source { key, digest, language: recipe.language.name, shared_starts }),
                    ..received
                };
            }
            Ok(Err(Refusal::Empty(cause))) => (Status::NoSubmission, cause),
            Ok(Err(Refusal::Unusable(cause))) => (Status::BuildFailed, cause),
            Err(error) => (Status::Ungraded, not_graded(&error)),
        };
        received.status = Some(refused.0);
        received.notes.insert(0, refused.1);
        received
    }

    fn open(&self, hand_in: &HandIn, received: &mut Received) -> Result<Result<Recipe, Refusal>> {
        let assignment = self.runner.assignment;
        let mut opened = hand_in.open(&assignment.rules)?;
        (received.notes, received.broken_rules) = (take(&mut opened.notes), take(&mut opened.broken_rules));
        self.runner.builder.recipe(opened, &assignment.rules, assignment.build_limits)
    }

    fn try_program<'a>(&self, exam: &'a Exam<'a>, hand_in: &HandIn, key: Digest) -> Result<Tried<'a>> {
        let runs = std::sync::atomic::AtomicUsize::new(0);
        let on_run = |index: usize, outcome: &Outcome| {
            runs.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            (self.on_event)(Event::Ran(&self.cases[index], outcome));
        };
        let try_it = || {
            let (builder, mut attempt) = (self.runner.builder, exam.attempt(key));
            let cached = builder.cached_report(key);
            let was_cached = cached.is_some();
            let (report, program) = match cached.filter(|report| !report.succeeded || attempt.is_settled()) {
                Some(report) => (report, None),
                None => {
                    let Ok(recipe) = self.open(hand_in, &mut Received::default())? else { bail!(CHANGED) };
                    ensure!(recipe.key == key, CHANGED);
                    builder.build(&recipe, &self.runner.assignment.rules)?
                }
            };
            (self.on_event)(Event::Built { was_cached });
            if let Some(program) = &program {
                attempt.run_all(program, &on_run)?;
            }
            let program = program.filter(|_| !attempt.is_settled());
            Ok(Tried { attempt: report.succeeded.then_some(attempt), report, program })
        };
        let tried = try_it();
        (self.on_event)(Event::Tried { runs_saved: self.cases.len() - runs.into_inner() });
        tried
    }

    fn student(&self, hand_in: &HandIn, received: Received, finished: &HashMap<Digest, Finished>) -> Student {
        let Received { mut notes, broken_rules, source, status } = received;
        let (mut status, mut build_log, mut cases) = (status.unwrap_or(Status::Ungraded), String::new(), Vec::new());
        match source.as_ref().and_then(|source| finished.get(&source.key)) {
            Some(Ok((report, outcomes))) => {
                status = if report.succeeded { Status::Graded } else { Status::BuildFailed };
                build_log.clone_from(&report.log);
                cases = self.cases.iter().zip(outcomes).map(|(case, outcome)| case_result(case, outcome)).collect();
            }
            Some(Err(error)) => notes.insert(0, not_graded(error)),
            None => {}
        }
        let max_score = self.runner.assignment.points;
        let passes =
            self.cases.iter().zip(&cases).map(|(case, result)| (case.weight, result.verdict == Verdict::Passed));
        let raw_score = matches!(status, Status::Graded | Status::BuildFailed).then(|| score::worth(max_score, passes));
        let (score, adjustments) = self.policy.apply(hand_in, &broken_rules, raw_score);
        Student {
            id: hand_in.id.clone(),
            name: hand_in.name.clone(),
            aliases: hand_in.aliases.clone(),
            status,
            score,
            raw_score,
            max_score,
            adjustments,
            notes,
            digest: source.as_ref().map(|source| source.digest),
            language: source.map(|source| source.language),
            build_log,
            cases,
            hunt: None,
        }
    }

    fn results(&self, students: Vec<Student>, ignored: Vec<String>) -> Results {
        let Runner { assignment, builder, comparison, .. } = self.runner;
        let is_used = |name: &String| students.iter().any(|student| student.language.as_ref() == Some(name));
        let toolchains =
            assignment.rules.languages.iter().filter(|language| is_used(&language.name)).filter_map(|language| {
                let version = builder.toolchain(language).ok()?.version.clone();
                Some((language.name.clone(), ToolchainInfo { version, flags: language.flags.clone() }))
            });
        let provided = &assignment.rules.provided;
        Results {
            schema: results::SCHEMA,
            assignment: assignment.name.clone(),
            grader_version: env!("CARGO_PKG_VERSION").into(),
            max_score: assignment.points,
            release_hidden: assignment.release_hidden,
            setup: Setup {
                sandbox: builder.sandbox.level(),
                compare: comparison.mode,
                tolerance: comparison.tolerance,
                checker: self.runner.checker_digest(),
                provided: (!provided.is_empty()).then(|| Digester::new().value(provided).finish()),
                exit: assignment.exit,
                args: assignment.args.clone(),
                limits: assignment.limits,
                build_limits: assignment.build_limits,
                stop_after_timeouts: assignment.stop_after_timeouts,
                toolchains: toolchains.collect(),
            },
            cases: self.cases.iter().map(case_info).collect(),
            ignored,
            students,
            shard: None,
        }
    }
}

const CHANGED: &str = "the submission changed while it was being graded; run this again";

fn not_graded(error: &anyhow::Error) -> String {
    format!("Not graded, through no fault of the student: {error:#}")
}

fn case_result(case: &Case, outcome: &Outcome) -> CaseResult {
    let Outcome { verdict, cpu_ms, memory_kib, .. } = *outcome;
    CaseResult { name: Arc::clone(&case.name), verdict, cpu_ms, memory_kib, failure: outcome.failure.clone() }
}

fn case_info(case: &Case) -> CaseInfo {
    CaseInfo {
        name: case.name.clone(),
        description: case.description.clone(),
        weight: case.weight,
        hidden: case.hidden,
        time_factor: case.time_factor,
        digest: case.digest(),
        input: excerpt(&bstr::ByteSlice::replace(case.input.as_slice(), "\r\n", "\n"), INPUT_KEPT),
        input_is_whole: case.input.len() <= INPUT_KEPT,
    }
}
