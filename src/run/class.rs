//! Builds and runs a class. Identical submissions are done once, and what the cache knows is not done again.
//!
//! Every program is first built and run in parallel. Only then is anything that failed tried again, in further rounds,
//! so that a passing trouble of the machine is over by then. Timeouts are run again last, alone.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow, bail, ensure};
use rayon::prelude::*;

use super::attempt::{Attempt, Exam};
use super::outcome::Outcome;
use super::runner::Runner;
use super::second_runs::Step;
use crate::build::{BuildReport, Program, Recipe, SharedStart, Try};
use crate::intake::{BrokenRule, HandIn, Refusal};
use crate::model::case::Case;
use crate::store::digest::Digest;

const CHANGED: &str = "the submission changed while it was being graded; run this again";

pub enum Event<'a> {
    /// The work ahead, once the submissions are read.
    Planned {
        builds: usize,
        programs: usize,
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
}

/// What became of one hand-in. Its files are not kept, so that a large class fits in memory.
pub struct Work {
    pub notes: Vec<String>,
    pub broken_rules: Vec<BrokenRule>,
    pub source: Option<Source>,
    pub fate: Arc<Fate>,
}

pub struct Source {
    pub digest: Digest,
    pub language: String,
    /// The key of its recipe.
    key: Digest,
    shared_starts: Vec<SharedStart>,
}

pub enum Fate {
    /// `outcomes` has the run that counts for each case.
    Ran {
        log: String,
        outcomes: Vec<Outcome>,
        is_unstable: bool,
    },
    BuildFailed {
        log: String,
    },
    Refused(Refusal),
    /// The fault is ours or the course's, and this is its cause.
    Ungraded(String),
}

/// One distinct program on its way through the rounds.
struct Job<'a> {
    hand_in: &'a HandIn,
    key: Digest,
    attempt: Attempt<'a>,
    /// It is `None` until a build has succeeded, or has failed for the second time.
    report: Option<BuildReport>,
    /// It is held between rounds only where the cache cannot give it back.
    program: Option<Program>,
    errors: Vec<anyhow::Error>,
}

pub struct ClassRun<'a> {
    pub runner: &'a Runner<'a>,
    pub cases: &'a [Case],
    pub on_event: &'a (dyn Fn(Event<'_>) + Sync),
}

impl Job<'_> {
    /// An error of ours may pass too, so the first one does not end the job.
    fn is_over(&self) -> bool {
        self.errors.len() > 1 || self.report.as_ref().is_some_and(|report| !report.succeeded)
    }

    fn needs(&self, step: &Step) -> bool {
        !self.is_over() && if self.report.is_some() { self.attempt.needs(step) } else { *step == Step::Run }
    }

    fn is_open(&self) -> bool {
        self.needs(&Step::Run) || self.needs(&Step::RunAlone)
    }

    fn fate(mut self) -> Fate {
        let is_over = self.is_over();
        let fate = match self.report {
            Some(BuildReport { succeeded: false, log }) => Ok(Fate::BuildFailed { log }),
            Some(BuildReport { log, .. }) if !is_over => {
                self.attempt.finish().map(|(outcomes, is_unstable)| Fate::Ran { log, outcomes, is_unstable })
            }
            _ => Err(self.errors.pop().unwrap_or_else(|| anyhow!("it was left without a build"))),
        };
        fate.unwrap_or_else(|error| Fate::Ungraded(format!("{error:#}")))
    }
}

impl ClassRun<'_> {
    /// One for each hand-in. Our failure with one student never stops the others.
    pub fn run(&self, hand_ins: &[HandIn]) -> Vec<Work> {
        let (builder, exam) = (self.runner.builder, Exam::new(self.runner, self.cases));
        let mut works: Vec<Work> = hand_ins.par_iter().map(|hand_in| self.receive(hand_in)).collect();
        let mut seen = HashSet::new();
        let sources = hand_ins.iter().zip(&works).filter_map(|(hand_in, work)| Some((hand_in, work.source.as_ref()?)));
        let distinct: Vec<(&HandIn, &Source)> = sources.filter(|(_, source)| seen.insert(source.key)).collect();
        let unbuilt: Vec<&Source> =
            distinct.iter().map(|(_, source)| *source).filter(|source| !builder.cache.contains(source.key)).collect();
        builder.expect_builds(&unbuilt.iter().flat_map(|source| source.shared_starts.clone()).collect::<Vec<_>>());
        (self.on_event)(Event::Planned { builds: unbuilt.len(), programs: distinct.len() });

        let mut jobs: Vec<Job<'_>> = distinct
            .par_iter()
            .with_max_len(1)
            .map(|(hand_in, source)| self.first_round(&exam, hand_in, source.key))
            .collect();
        self.confirm(&mut jobs);
        let fates: HashMap<Digest, Arc<Fate>> = jobs.into_iter().map(|job| (job.key, Arc::new(job.fate()))).collect();
        for work in &mut works {
            if let Some(fate) = work.source.as_ref().and_then(|source| fates.get(&source.key)) {
                work.fate = Arc::clone(fate);
            }
        }
        works
    }

    /// The fate of a hand-in that holds a program is filled in later.
    fn receive(&self, hand_in: &HandIn) -> Work {
        let (mut notes, mut broken_rules) = (Vec::new(), Vec::new());
        let (source, fate) = match self.open(hand_in, &mut notes, &mut broken_rules) {
            Ok(Ok(recipe)) => {
                let (key, digest, shared_starts) = (recipe.key, recipe.source_digest, SharedStart::of(&recipe));
                (
                    Some(Source { key, digest, language: recipe.language.name, shared_starts }),
                    Fate::Ungraded(String::new()),
                )
            }
            Ok(Err(refusal)) => (None, Fate::Refused(refusal)),
            Err(error) => (None, Fate::Ungraded(format!("{error:#}"))),
        };
        Work { notes, broken_rules, source, fate: Arc::new(fate) }
    }

    fn open(
        &self,
        hand_in: &HandIn,
        notes: &mut Vec<String>,
        broken: &mut Vec<BrokenRule>,
    ) -> Result<Result<Recipe, Refusal>> {
        let assignment = self.runner.assignment;
        let mut opened = hand_in.open(&assignment.rules)?;
        (*notes, *broken) = (take(&mut opened.notes), take(&mut opened.broken_rules));
        self.runner.builder.recipe(opened, &assignment.rules, assignment.build_limits)
    }

    fn first_round<'a>(&self, exam: &'a Exam<'a>, hand_in: &'a HandIn, key: Digest) -> Job<'a> {
        let report = self.runner.builder.cached_report(key);
        let was_cached = report.is_some();
        let mut job = Job { hand_in, key, attempt: exam.attempt(key), report, program: None, errors: Vec::new() };
        let runs = AtomicUsize::new(0);
        let on_first_run = |case: &Case, outcome: &Outcome| {
            runs.fetch_add(1, Ordering::Relaxed);
            (self.on_event)(Event::Ran(case, outcome));
        };
        if job.needs(&Step::Run) {
            self.with_program(&mut job, Try::First, |attempt, program| attempt.run_together(program, &on_first_run));
        }
        (self.on_event)(Event::Built { was_cached });
        (self.on_event)(Event::Tried { runs_saved: self.cases.len() - runs.into_inner() });
        job
    }

    fn confirm(&self, jobs: &mut [Job<'_>]) {
        let mut open: Vec<&mut Job<'_>> = jobs.iter_mut().filter(|job| job.is_open()).collect();
        while !open.is_empty() {
            (self.on_event)(Event::Confirming(open.len()));
            if open.iter().any(|job| job.needs(&Step::Run)) {
                open.par_iter_mut().with_max_len(1).filter(|job| job.needs(&Step::Run)).for_each(|job| {
                    self.with_program(job, Try::Second, |attempt, program| attempt.run_together(program, &|_, _| {}));
                });
            } else {
                open.iter_mut().for_each(|job| self.with_program(job, Try::Second, Attempt::run_alone));
            }
            open.retain(|job| job.is_open());
        }
    }

    /// Builds the job's program, or takes it from the cache, and runs it if there is one.
    fn with_program<'a>(
        &self,
        job: &mut Job<'a>,
        turn: Try,
        run: impl FnOnce(&mut Attempt<'a>, &Program) -> Result<()>,
    ) {
        let (builder, rules) = (self.runner.builder, &self.runner.assignment.rules);
        let work = || {
            if job.program.is_none() {
                let Ok(recipe) = self.open(job.hand_in, &mut Vec::new(), &mut Vec::new())? else { bail!(CHANGED) };
                ensure!(recipe.key == job.key, CHANGED);
                // A program that was built before must build again, so a failure now is not its own.
                let was_built = job.report.is_some();
                let (report, program) = builder.try_build(&recipe, rules, if was_built { Try::First } else { turn })?;
                ensure!(report.succeeded || !was_built, "it was built once, and then not again:\n{}", report.log);
                (job.report, job.program) = ((report.succeeded || turn == Try::Second).then_some(report), program);
            }
            job.program.as_ref().map_or(Ok(()), |program| run(&mut job.attempt, program))
        };
        let error = work().err();
        job.errors.extend(error);
        if builder.cache.contains(job.key) || !job.is_open() {
            job.program = None;
        }
    }
}
