//! The set-up that every command on one assignment shares, and the order in which the stages are called.

mod machine;
pub mod select;
mod test_listing;
mod unit_tests;

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};

pub use machine::{CacheUse, Machine};

use crate::build::Builder;
use crate::course::cases::{StoredCase, Suite};
use crate::course::{Assignment, Course};
use crate::diagnose::{Depth, Diagnoser, LeakCheck};
use crate::intake::HandIn;
use crate::model::case::Case;
use crate::model::comparison::Compare;
use crate::model::notice::{Notice, Tell};
use crate::results::{Assembly, Results};
use crate::run::class::{ClassRun, Event};
use crate::run::{Oracle, Runner, answers, case_warnings, deadline};
use crate::sandbox::Ceiling;
use crate::score::policy::Policy;
use crate::text::phrases::list;
use crate::unit_tests::recipes::Prepared;

/// An assignment with its cases. Opening one runs nothing, so mistakes in the course are told at once.
pub struct Session<'a> {
    pub course: &'a Course,
    pub assignment: Assignment,
    pub suite: Suite,
    builder: OnceLock<Builder>,
    prepared: Arc<Prepared>,
    tell: Tell,
}

/// A session that is ready to grade: its sandbox runs, and its cases have answers that can be trusted.
pub struct Grader<'a> {
    pub session: &'a Session<'a>,
    pub runner: Runner<'a>,
    pub cases: Vec<StoredCase>,
}

impl<'a> Session<'a> {
    /// `forced_mode` is that of `--compare`.
    pub fn open(course: &'a Course, name: &str, forced_mode: Option<Compare>, tell: Tell) -> Result<Self> {
        let mut assignment = course.assignment(name)?;
        let mut suite = Suite::read(&assignment, forced_mode)?;
        suite.notices.drain(..).for_each(tell);
        if let Some(tests) = assignment.tests.as_ref().filter(|_| suite.cases.is_empty()) {
            assignment.rules.clone_from(&tests.rules);
        }
        Ok(Self { course, assignment, suite, builder: OnceLock::new(), prepared: Arc::default(), tell })
    }

    /// For work that is pointless without a case.
    pub fn with_cases(self) -> Result<Self> {
        self.suite.require_cases(&self.assignment).map(|()| self)
    }

    /// Adds the unit tests to the cases, if the assignment has any. Listing them takes a sandbox.
    pub fn with_tests(mut self, machine: &Machine) -> Result<Self> {
        if self.assignment.tests.is_some() {
            let builder = machine.builder(self.course, |_| {})?;
            let added = unit_tests::add(&mut self.assignment, &mut self.suite, &builder);
            self.prepared =
                added.with_context(|| format!("{}: [assignments.{}]", self.course.title(), self.assignment.name))?;
        }
        Ok(self)
    }

    /// Fails unless the cases can earn all the assignment's points. A kit's or a selection's need not.
    pub fn require_all_points(&self) -> Result<()> {
        let scheme = self.assignment.scheme(self.suite.cases.iter().map(|stored| &stored.case));
        if let Some(fault) = scheme.fault() {
            bail!("{}: [assignments.{}]: {fault}", self.course.title(), self.assignment.name);
        }
        let worthless = scheme.worthless_groups();
        if !worthless.is_empty() {
            let names = list(worthless.iter().map(|name| if name.is_empty() { "no group" } else { name }));
            (self.tell)(Notice::Warning(format!(
                "`groups` leaves no points for the cases in {names}. If that is meant, give those groups points = 0"
            )));
        }
        Ok(())
    }

    /// Starts the sandbox, and builds the checker.
    pub fn runner(&self, machine: &Machine) -> Result<Runner<'_>> {
        let builder = machine.builder(self.course, self.tell)?;
        let mut runner = Runner::new(&self.assignment, self.builder.get_or_init(|| builder))?;
        runner.prepared.clone_from(&self.prepared);
        Ok(runner)
    }

    pub fn warn_of_cases(&self, oracle: &Oracle<'_>, cases: &[StoredCase]) {
        case_warnings::warnings(oracle, cases).into_iter().map(Notice::Warning).for_each(self.tell);
    }

    /// Also holds every case against the validator and the reference.
    pub fn grader(&self, machine: &Machine) -> Result<Grader<'_>> {
        let (runner, mut cases) = (self.runner(machine)?, self.suite.cases.clone());
        Ceiling::under(&self.assignment.limits)
            .iter()
            .for_each(|ceiling| (self.tell)(Notice::Warning(ceiling.advice())));
        let ordinary = cases.partition_point(|stored| stored.case.run.test.is_none());
        if ordinary > 0 {
            let oracle = Oracle::new(&runner)?;
            answers::settle(&oracle, &mut cases[..ordinary])?;
            self.warn_of_cases(&oracle, &cases[..ordinary]);
        }
        Ok(Grader { session: self, runner, cases })
    }
}

impl Grader<'_> {
    /// Builds, runs, judges, diagnoses and scores.
    pub fn grade(
        &self,
        hand_ins: &[HandIn],
        ignored: Vec<String>,
        policy: &Policy,
        depth: Depth,
        on_event: &(dyn Fn(Event<'_>) + Sync),
    ) -> Results {
        let (runner, defaults) = (&self.runner, &self.session.suite.defaults);
        let cases: Vec<Case> = self.cases.iter().map(|stored| stored.case.clone()).collect();
        let mut works = ClassRun { runner, cases: &cases, on_event }.run(hand_ins);
        works.iter_mut().for_each(|work| deadline::explain(work, &cases));
        on_event(Event::Diagnosing);
        Diagnoser { runner, cases: &cases, depth }.run(hand_ins, &mut works);
        if let Some(penalty) = runner.assignment.leak_penalty {
            LeakCheck { runner, cases: &cases, penalty }.run(hand_ins, &mut works);
        }
        Assembly { runner, defaults, cases: &self.cases, policy }.results(hand_ins, works, ignored)
    }
}
