//! Builds and runs a class. Identical submissions are done once, and what the cache knows is not done again.
//!
//! Every program is first built and run in parallel. Only then is anything tried again, in further rounds, so that a
//! passing trouble of the machine is over by then. What must be run alone comes last.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail};

use super::builds::Builds;
use super::outcome::Outcome;
use super::runner::Runner;
use super::second_runs::Decision;
use super::submission::{ProgramResult, Submission};
use super::trial::Trial;
use crate::build::{BuildReport, Program, Recipe, SharedStart, source_digest};
use crate::intake::{HandIn, Opened, Refusal, Rules};
use crate::model::case::Case;
use crate::model::status::Status;
use crate::parallel;
use crate::plan::{Plan, Target};
use crate::store::digest::Digest;

pub enum Event<'a> {
    /// A hand-in that has files was read. `version` is the digest of the student's own among them.
    Opened {
        opened: &'a Opened,
        version: Digest,
    },
    /// The work ahead, once the submissions are read.
    Planned {
        builds: usize,
        runs: usize,
    },
    Built {
        was_cached: bool,
    },
    /// A case's first run has ended. A failure is not yet final.
    Ran(&'a Case, &'a Outcome),
    /// A program has had its first runs, of which this many were not needed.
    Tried {
        runs_saved: usize,
    },
    /// What this many programs failed is about to be tried again.
    Confirming(usize),
    /// Every verdict is final, and faulty lines and leaks are about to be looked for.
    Diagnosing,
    /// A file of a student's own tests was built with one of the course's programs, and is about to be run.
    Examining,
}

pub struct ClassRun<'a> {
    pub runner: &'a Runner<'a>,
    pub plan: &'a Plan,
    pub on_event: &'a (dyn Fn(Event<'_>) + Sync),
}

/// What is kept of a recipe until it is built. The files are not, so that a large class fits in memory.
struct Announced {
    key: Digest,
    shared_starts: Vec<SharedStart>,
    own_files: Vec<String>,
}

/// One distinct program on its way through the rounds.
struct Candidate<'a> {
    hand_in: &'a HandIn,
    target: &'a Target,
    key: Digest,
    builds: Builds,
    trial: Trial<'a>,
    /// It is held between rounds only where the cache cannot give it back.
    program: Option<Program>,
}

impl Candidate<'_> {
    fn needs(&self, is_alone: bool) -> bool {
        match self.builds.decision() {
            Decision::Try(_) => !is_alone,
            _ => self.builds.report().is_some_and(|report| report.succeeded) && self.trial.needs_runs(is_alone),
        }
    }

    fn is_open(&self) -> bool {
        self.needs(false) || self.needs(true)
    }

    fn finish(self) -> ProgramResult {
        let report = match (self.builds.decision(), self.builds.report(), self.builds.0.last()) {
            (Decision::GiveUp(cause), ..) => return ProgramResult::Ungraded(cause),
            (_, Some(report), _) if !report.succeeded => return ProgramResult::BuildFailed(report.clone()),
            // The time for the whole grading ran out before the build could be tried again.
            (_, None, Some(Err(cause))) => return ProgramResult::Ungraded(cause.clone()),
            (_, report, _) => report.cloned().unwrap_or_default(),
        };
        match self.trial.finish() {
            Ok((outcomes, is_unstable)) => ProgramResult::Ran { log: report.text(), outcomes, is_unstable },
            Err(error) => ProgramResult::Ungraded(format!("{error:#}")),
        }
    }
}

impl ClassRun<'_> {
    /// One for each hand-in. Our failure with one student never stops the others.
    pub fn run(&self, hand_ins: &[HandIn]) -> Vec<Submission> {
        let (builder, targets) = (self.runner.builder, &self.plan.targets);
        let keys_of = |target: &Target| target.jobs.iter().map(|job| self.runner.key_of(&job.steps)).collect();
        let job_keys: Vec<Vec<Digest>> = targets.iter().map(keys_of).collect();
        let received = parallel::map(hand_ins, |hand_in| {
            let mut submission = Submission::default();
            let programs = self.receive(hand_in, &mut submission);
            (submission, programs)
        });

        let (mut seen, mut distinct) = (HashSet::new(), Vec::new());
        for (hand_in, (_, programs)) in hand_ins.iter().zip(&received) {
            let programs = programs
                .iter()
                .flatten()
                .enumerate()
                .filter_map(|(target, program)| Some((hand_in, target, program.as_ref().ok()?)));
            distinct.extend(programs.filter(|(_, target, program)| seen.insert((*target, program.key))));
        }
        let unbuilt: Vec<&Announced> = distinct
            .iter()
            .map(|(.., program)| *program)
            .filter(|program| !builder.cache.contains(program.key))
            .collect();
        builder.expect_builds(&unbuilt.iter().flat_map(|program| program.shared_starts.clone()).collect::<Vec<_>>());
        let runs = distinct.iter().map(|(_, target, _)| targets[*target].cases().count()).sum();
        (self.on_event)(Event::Planned { builds: unbuilt.len(), runs });

        let mut candidates = parallel::map(&distinct, |(hand_in, target, program)| {
            self.first_round(hand_in, &targets[*target], program.key, &job_keys[*target])
        });
        self.confirm(&mut candidates);
        let keys = distinct.iter().map(|(_, target, program)| (*target, program.key));
        let results: HashMap<_, ProgramResult> = keys.zip(candidates.into_iter().map(Candidate::finish)).collect();
        let finish = |(mut submission, programs): (Submission, Result<Vec<Result<Announced, Refusal>>>)| {
            let programs = programs.unwrap_or_else(|error| {
                submission.leave_ungraded(format!("{error:#}"));
                Vec::new()
            });
            let result = |(target, program): (usize, &Result<Announced, Refusal>)| match program {
                Ok(program) => (results[&(target, program.key)].clone(), program.own_files.clone()),
                Err(refusal) => (ProgramResult::Refused(refusal.clone()), Vec::new()),
            };
            submission.programs = programs.iter().map(|program| Some(program.as_ref().ok()?.key)).collect();
            submission.conclude(self.plan, programs.iter().enumerate().map(result).collect());
            submission
        };
        received.into_iter().map(finish).collect()
    }

    /// Opens a hand-in, and notes in the submission what it holds.
    pub fn read(&self, hand_in: &HandIn, rules: &Rules, submission: &mut Submission) -> Result<Opened> {
        let mut opened = hand_in.open(rules)?;
        std::mem::take(&mut opened.notes).into_iter().for_each(|note| submission.note(note));
        let whole = opened.clone().whole();
        if submission.digest.is_none()
            && let Some(version) = rules.version_of(&whole.files)
        {
            submission.version = Some(version);
            (self.on_event)(Event::Opened { opened: &whole, version });
        }
        if let Ok(sources) = &opened.program {
            submission.digest = Some(source_digest(&whole.files, sources));
            submission.language = Some(sources.language.clone());
        } else if !opened.tests.is_empty() {
            submission.digest = submission.digest.or(submission.version);
        }
        if opened.program.is_ok() || submission.language.is_none() {
            submission.broken_rules = std::mem::take(&mut opened.broken_rules);
        }
        submission.has_tests = !opened.tests.is_empty();
        Ok(opened)
    }

    /// Reads a hand-in, and gives its program for each target, or why it has none.
    fn receive(&self, hand_in: &HandIn, submission: &mut Submission) -> Result<Vec<Result<Announced, Refusal>>> {
        let mut programs = Vec::new();
        for targets in self.plan.targets.chunk_by(|one, other| Arc::ptr_eq(&one.rules, &other.rules)) {
            let opened = self.read(hand_in, &targets[0].rules, submission)?;
            if targets[0].rules.is_only_read {
                submission.cause = opened.program.err().map(|refusal| refusal.to_string());
                submission.status = if submission.cause.is_some() { Status::NoSubmission } else { Status::Graded };
                continue;
            }
            for (target, opened) in targets.iter().zip(std::iter::repeat_n(opened, targets.len())) {
                programs.push(self.runner.recipe(target, opened)?.map(|recipe| {
                    let own = recipe.files.iter().filter(|(path, bytes)| target.is_own(path, bytes));
                    let own_files = own.map(|(path, _)| path.clone()).collect();
                    Announced { key: recipe.key, shared_starts: SharedStart::of(&recipe), own_files }
                }));
            }
        }
        Ok(programs)
    }

    fn first_round<'a>(
        &'a self,
        hand_in: &'a HandIn,
        target: &'a Target,
        key: Digest,
        job_keys: &'a [Digest],
    ) -> Candidate<'a> {
        // The cache holds only a report that counts, which a failure does when it has been seen twice.
        let cached = self.runner.builder.cache.value::<BuildReport>(key);
        let builds = Builds(cached.iter().flat_map(|report| [Ok(report.clone()), Ok(report.clone())]).collect());
        let trial = Trial::new(self.runner, target.jobs.iter().map(|job| &job.steps[..])).remembering(key, job_keys);
        let mut candidate = Candidate { hand_in, target, key, builds, trial, program: None };
        let (cases, runs) = (Vec::from_iter(target.jobs.iter().flat_map(|job| &job.cases)), AtomicUsize::new(0));
        let on_first_run = |place: usize, outcome: &Outcome| {
            if let Some(case) = *cases[place] {
                runs.fetch_add(1, Ordering::Relaxed);
                (self.on_event)(Event::Ran(&self.plan.cases[case], outcome));
            }
        };
        if candidate.needs(false) {
            self.with_program(&mut candidate, |trial, program| trial.run_together(program, &on_first_run));
        }
        (self.on_event)(Event::Built { was_cached: cached.is_some() });
        (self.on_event)(Event::Tried { runs_saved: target.cases().count() - runs.into_inner() });
        candidate
    }

    fn confirm(&self, candidates: &mut [Candidate<'_>]) {
        let mut open: Vec<&mut Candidate<'_>> = candidates.iter_mut().filter(|one| one.is_open()).collect();
        while !open.is_empty() && !self.runner.builder.sandbox.is_out_of_time() {
            (self.on_event)(Event::Confirming(open.len()));
            if open.iter().any(|one| one.needs(false)) {
                parallel::map(open.iter_mut().filter(|one| one.needs(false)), |one| {
                    self.with_program(one, |trial, program| trial.run_together(program, &|_, _| {}));
                });
            } else {
                open.iter_mut().for_each(|one| self.with_program(one, Trial::run_alone));
            }
            open.retain(|one| one.is_open());
        }
    }

    /// Builds the candidate's program, or takes it from the cache, and runs it if there is one.
    fn with_program<'a>(&self, candidate: &mut Candidate<'a>, run: impl FnOnce(&mut Trial<'a>, &Program)) {
        let Runner { builder, provided, .. } = self.runner;
        if candidate.program.is_none() {
            let Candidate { hand_in, target, key, builds, .. } = candidate;
            match self
                .runner
                .reopen(target, hand_in, *key)
                .and_then(|recipe| builds.try_once(builder, &recipe, provided))
            {
                Ok(program) => candidate.program = program,
                Err(_) if builder.sandbox.is_out_of_time() => {}
                Err(error) => builds.0.push(Err(format!("{error:#}"))),
            }
            if let Some(report) = builds.report().filter(|report| !report.succeeded) {
                builder.cache.put_value(*key, report);
            }
        }
        if let Some(program) = &candidate.program {
            run(&mut candidate.trial, program);
        }
        if builder.cache.contains(candidate.key) || !candidate.is_open() {
            candidate.program = None;
        }
    }
}

impl Runner<'_> {
    /// Reads a submission again, whose recipe had this key.
    pub fn reopen(&self, target: &Target, hand_in: &HandIn, key: Digest) -> Result<Recipe> {
        match self.recipe(target, hand_in.open(&target.rules)?)? {
            Ok(recipe) if recipe.key == key => Ok(recipe),
            _ => bail!("the submission changed while it was being graded; run this again"),
        }
    }
}
