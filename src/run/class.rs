//! Builds and runs a class. Identical submissions are done once, and what the cache knows is not done again.
//!
//! Every program is first built and run in parallel. Only then is anything that failed tried again, in further rounds,
//! so that a passing trouble of the machine is over by then. Timeouts are run again last, alone.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow, bail, ensure};

use super::attempt::{Attempt, Exam};
pub use super::fate::Fate;
use super::fate::join;
use super::outcome::Outcome;
use super::runner::Runner;
use super::second_runs::Step;
use crate::build::{BuildReport, Program, Recipe, SharedStart, Try, source_digest};
use crate::intake::{BrokenRule, HandIn, Opened};
use crate::model::case::{Case, UnitTest};
use crate::model::score_line::Deduction;
use crate::parallel;
use crate::store::digest::Digest;

const CHANGED: &str = "the submission changed while it was being graded; run this again";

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
}

/// What became of one hand-in. Its files are not kept, so that a large class fits in memory.
pub struct Work {
    pub notes: Vec<String>,
    pub broken_rules: Vec<BrokenRule>,
    pub version: Option<Digest>,
    pub leak: Option<Deduction>,
    pub source: Option<Source>,
    /// The key of the recipe for each of [`cases_by_program`], where the hand-in has such a program.
    pub programs: Vec<Option<Digest>>,
    pub fate: Arc<Fate>,
}

pub struct Source {
    pub digest: Digest,
    pub language: String,
}

/// A hand-in whose programs are known, and not yet built.
struct Received {
    work: Work,
    /// For each exam, the program that takes it, or why there is none.
    programs: Vec<Result<Planned, Arc<Fate>>>,
}

struct Planned {
    /// The key of its recipe.
    key: Digest,
    shared_starts: Vec<SharedStart>,
}

/// One distinct program on its way through the rounds.
struct Job<'a> {
    hand_in: &'a HandIn,
    /// The unit tests that it is built for, by the first of them.
    test: Option<&'a UnitTest>,
    key: Digest,
    attempt: Attempt<'a>,
    /// It is `None` until a build has succeeded, or has failed for the second time.
    report: Option<BuildReport>,
    /// It is held between rounds only where the cache cannot give it back.
    program: Option<Program>,
    errors: Vec<anyhow::Error>,
    is_out_of_time: bool,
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
        !self.is_over()
            && !self.is_out_of_time
            && if self.report.is_some() { self.attempt.needs(step) } else { *step == Step::Run }
    }

    fn is_open(&self) -> bool {
        self.needs(&Step::Run) || self.needs(&Step::RunAlone)
    }

    fn fate(mut self) -> Fate {
        // With no time left to try again, one error of ours may be why cases were not run.
        let is_over = self.is_over() || (self.is_out_of_time && !self.errors.is_empty());
        let fate = match self.report {
            Some(BuildReport { succeeded: false, log }) => Ok(Fate::BuildFailed { log }),
            Some(BuildReport { log, .. }) if !is_over => {
                self.attempt.finish().map(|(outcomes, is_unstable)| Fate::Ran { log, outcomes, is_unstable })
            }
            None if self.is_out_of_time && !is_over => self.attempt.finish().map(|(outcomes, is_unstable)| Fate::Ran {
                log: String::new(),
                outcomes,
                is_unstable,
            }),
            _ => Err(self.errors.pop().unwrap_or_else(|| anyhow!("it was left without a build"))),
        };
        fate.unwrap_or_else(|error| Fate::Ungraded(format!("{error:#}")))
    }
}

impl ClassRun<'_> {
    /// One for each hand-in. Our failure with one student never stops the others.
    pub fn run(&self, hand_ins: &[HandIn]) -> Vec<Work> {
        let exams: Vec<Exam<'_>> = cases_by_program(self.cases).map(|cases| Exam::new(self.runner, cases)).collect();
        let received = parallel::map(hand_ins, |hand_in| self.receive(hand_in, &exams));
        let (builder, mut seen, mut distinct) = (self.runner.builder, HashSet::new(), Vec::new());
        for (hand_in, received) in hand_ins.iter().zip(&received) {
            let programs = exams
                .iter()
                .zip(&received.programs)
                .filter_map(|(exam, program)| Some((exam, hand_in, program.as_ref().ok()?)));
            distinct.extend(programs.filter(|(.., program)| seen.insert(program.key)));
        }
        let unbuilt: Vec<&Planned> = distinct
            .iter()
            .map(|(.., program)| *program)
            .filter(|program| !builder.cache.contains(program.key))
            .collect();
        builder.expect_builds(&unbuilt.iter().flat_map(|program| program.shared_starts.clone()).collect::<Vec<_>>());
        let runs = distinct.iter().map(|(exam, ..)| exam.cases.len()).sum();
        (self.on_event)(Event::Planned { builds: unbuilt.len(), runs });

        let mut jobs =
            parallel::map(&distinct, |(exam, hand_in, program)| self.first_round(exam, hand_in, program.key));
        self.confirm(&mut jobs);
        let fates: HashMap<Digest, Arc<Fate>> = jobs.into_iter().map(|job| (job.key, Arc::new(job.fate()))).collect();
        let finish = |Received { mut work, programs }| {
            work.programs = programs.iter().map(|program| Some(program.as_ref().ok()?.key)).collect();
            let fate =
                |program: Result<Planned, _>| program.map_or_else(|fate| fate, |program| fates[&program.key].clone());
            let parts: Vec<_> = exams.iter().map(|exam| exam.cases).zip(programs.into_iter().map(fate)).collect();
            if !parts.is_empty() {
                work.fate = join(&parts, &mut work.notes);
            }
            work
        };
        received.into_iter().map(finish).collect()
    }

    fn receive(&self, hand_in: &HandIn, exams: &[Exam<'_>]) -> Received {
        let fate = Arc::new(Fate::Ungraded(String::new()));
        let mut work = Work {
            notes: Vec::new(),
            broken_rules: Vec::new(),
            leak: None,
            version: None,
            source: None,
            programs: Vec::new(),
            fate,
        };
        let programs = self.plan(hand_in, exams, &mut work).unwrap_or_else(|error| {
            work.fate = Arc::new(Fate::Ungraded(format!("{error:#}")));
            Vec::new()
        });
        Received { work, programs }
    }

    /// A hand-in is read once for its main program, and once for all the test files.
    fn plan(&self, hand_in: &HandIn, exams: &[Exam<'_>], work: &mut Work) -> Result<Vec<Result<Planned, Arc<Fate>>>> {
        let mut programs = Vec::new();
        for exams in exams.chunk_by(|one, other| test_of(one).is_some() == test_of(other).is_some()) {
            let for_tests = exams.iter().any(|exam| test_of(exam).is_some());
            let mut opened = self.runner.open(hand_in, for_tests)?;
            opened.notes.retain(|note| !work.notes.contains(note));
            work.notes.append(&mut opened.notes);
            if work.source.is_none()
                && let Some(version) = self.runner.assignment.rules.version_of(&opened.files)
            {
                work.version = Some(version);
                (self.on_event)(Event::Opened { opened: &opened, version });
            }
            if let Ok(sources) = &opened.program {
                let digest = source_digest(&opened.files, sources);
                work.source = Some(Source { digest, language: sources.language.clone() });
            }
            if opened.program.is_ok() || work.source.is_none() {
                work.broken_rules = take(&mut opened.broken_rules);
            }
            for (exam, opened) in exams.iter().zip(std::iter::repeat_n(opened, exams.len())) {
                programs.push(match self.runner.recipe_from(opened, test_of(exam))? {
                    Ok(recipe) => Ok(Planned { key: recipe.key, shared_starts: SharedStart::of(&recipe) }),
                    Err(refusal) => Err(Arc::new(Fate::Refused(refusal))),
                });
            }
        }
        Ok(programs)
    }

    fn first_round<'a>(&self, exam: &'a Exam<'a>, hand_in: &'a HandIn, key: Digest) -> Job<'a> {
        let report = self.runner.builder.cached_report(key);
        let was_cached = report.is_some();
        let mut job = Job {
            hand_in,
            test: test_of(exam),
            key,
            attempt: exam.attempt(key),
            report,
            program: None,
            errors: Vec::new(),
            is_out_of_time: false,
        };
        let runs = AtomicUsize::new(0);
        let on_first_run = |case: &Case, outcome: &Outcome| {
            runs.fetch_add(1, Ordering::Relaxed);
            (self.on_event)(Event::Ran(case, outcome));
        };
        if job.needs(&Step::Run) {
            self.with_program(&mut job, Try::First, |attempt, program| attempt.run_together(program, &on_first_run));
        }
        (self.on_event)(Event::Built { was_cached });
        (self.on_event)(Event::Tried { runs_saved: exam.cases.len() - runs.into_inner() });
        job
    }

    fn confirm(&self, jobs: &mut [Job<'_>]) {
        let mut open: Vec<&mut Job<'_>> = jobs.iter_mut().filter(|job| job.is_open()).collect();
        while !open.is_empty() {
            (self.on_event)(Event::Confirming(open.len()));
            if open.iter().any(|job| job.needs(&Step::Run)) {
                parallel::map(open.iter_mut().filter(|job| job.needs(&Step::Run)), |job| {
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
                let recipe = reopen(self.runner, job.hand_in, job.test, job.key)?;
                // A program that was built before must build again, so a failure now is not its own.
                let was_built = job.report.is_some();
                let (report, program) = builder.try_build(&recipe, rules, if was_built { Try::First } else { turn })?;
                ensure!(report.succeeded || !was_built, "it was built once, and then not again:\n{}", report.log);
                (job.report, job.program) = ((report.succeeded || turn == Try::Second).then_some(report), program);
            }
            job.program.as_ref().map_or(Ok(()), |program| run(&mut job.attempt, program))
        };
        let error = work().err();
        job.is_out_of_time = error.is_some() && builder.sandbox.is_out_of_time();
        job.errors.extend(error.filter(|_| !job.is_out_of_time));
        if builder.cache.contains(job.key) || !job.is_open() {
            job.program = None;
        }
    }
}

/// The ordinary cases have one program, and so has each test file.
pub fn cases_by_program(cases: &[Case]) -> impl Iterator<Item = &[Case]> {
    let file = |case: &Case| case.run.test.as_ref().map(|test| test.file.clone());
    cases.chunk_by(move |one, other| file(one) == file(other))
}

/// Reads a submission again, whose recipe had this key.
pub fn reopen(runner: &Runner<'_>, hand_in: &HandIn, test: Option<&UnitTest>, key: Digest) -> Result<Recipe> {
    match runner.recipe(hand_in, test)? {
        Ok(recipe) if recipe.key == key => Ok(recipe),
        _ => bail!(CHANGED),
    }
}

fn test_of<'a>(exam: &Exam<'a>) -> Option<&'a UnitTest> {
    exam.cases.first()?.run.test.as_ref()
}
