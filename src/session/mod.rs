//! Resolves one assignment into a plan, and calls the stages in their order.

mod machine;
pub mod select;

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};

pub use machine::{CacheUse, Machine};

use crate::build::Builder;
use crate::course::cases::{StoredCase, Suite};
use crate::course::{Assignment, Course};
use crate::diagnose::{Depth, Diagnoser, LeakCheck};
use crate::intake::library::outline;
use crate::intake::{self, HandIn, Rules, TestRules};
use crate::model::case::Case;
use crate::model::comparison::Compare;
use crate::model::notice::{Notice, Tell};
use crate::oracle::{self, Oracle, answers, case_warnings};
use crate::plan::{Plan, Target};
use crate::results::{Assembly, Results};
use crate::run::Runner;
use crate::run::class::{ClassRun, Event};
use crate::sandbox::Ceiling;
use crate::score::policy::Policy;
use crate::text::phrases::list;
use crate::unit_tests::files::TestList;
use crate::unit_tests::listing::{Listed, Lister};

/// An assignment with its cases. Opening one runs nothing, so mistakes in the course are told at once.
pub struct Session<'a> {
    pub course: &'a Course,
    pub assignment: Assignment,
    pub suite: Suite,
    /// How a hand-in is read: for its program, or for the unit tests where there are no other cases.
    pub rules: Arc<Rules>,
    test_rules: Option<Arc<Rules>>,
    /// The reference of the unit tests.
    reference: Option<HandIn>,
    builder: OnceLock<Builder>,
    tell: Tell,
}

/// The unit tests of an assignment. Listing them takes a sandbox.
#[derive(Default)]
pub struct UnitTests {
    pub list: TestList,
    files: Vec<Listed>,
}

/// A session that is ready to grade: its sandbox runs, and its plan has answers that can be trusted.
pub struct Grader<'a> {
    pub session: &'a Session<'a>,
    pub runner: Runner<'a>,
    pub plan: Plan,
    /// The plan's first cases, which are all but the unit tests, as the course stores them.
    pub stored: Vec<StoredCase>,
}

impl<'a> Session<'a> {
    /// `forced_mode` is that of `--compare`.
    pub fn open(course: &'a Course, name: &str, forced_mode: Option<Compare>, tell: Tell) -> Result<Self> {
        let assignment = course.assignment(name)?;
        let mut suite = Suite::read(&assignment, forced_mode)?;
        suite.notices.drain(..).for_each(tell);
        let (mut rules, mut test_rules, mut reference) = (Arc::new(assignment.rules.clone()), None, None);
        if let Some(tests) = &assignment.tests {
            let source = assignment.reference_source().map(|source| intake::read_one(&assignment.tree.locate(source)));
            reference =
                source.transpose().with_context(|| format!("{}: check the reference's `source`", course.title()))?;
            let is_tested = |name: &str| tests.files.iter().any(|file| file.mentions(name));
            let outline = match &reference {
                Some(reference) => outline(&reference.open(&tests.rules)?, &tests.rules, is_tested),
                None => tests.stored_list.iter().map(|list| list.outline.clone()).next().unwrap_or_default(),
            };
            let outlined = |rules: &Rules| {
                Arc::new(Rules { tests: TestRules::outlined(&rules.tests, outline.clone()), ..rules.clone() })
            };
            let for_tests = test_rules.insert(outlined(&tests.rules));
            rules = if suite.cases.is_empty() { for_tests.clone() } else { outlined(&assignment.rules) };
        }
        Ok(Self { course, assignment, suite, rules, test_rules, reference, builder: OnceLock::new(), tell })
    }

    /// For work that is pointless without a case.
    pub fn with_cases(self) -> Result<Self> {
        self.suite.require_cases(&self.assignment).map(|()| self)
    }

    fn title(&self) -> String {
        format!("{}: [assignments.{}]", self.course.title(), self.assignment.name)
    }

    /// Starts the sandbox on its first call, and builds the checker.
    pub fn runner(&self, machine: &Machine) -> Result<Runner<'_>> {
        let builder = match self.builder.get() {
            Some(builder) => builder,
            None => machine.builder(self.course, self.tell).map(|started| self.builder.get_or_init(|| started))?,
        };
        let Assignment { checker, rules, stop_after_timeouts, .. } = &self.assignment;
        let checker = oracle::tool("checker", checker.as_ref(), &self.assignment, builder)?;
        Ok(Runner { builder, checker, provided: &rules.provided, stop_after_timeouts: *stop_after_timeouts })
    }

    /// It starts nothing for an assignment that has none.
    pub fn unit_tests(&self, machine: &Machine) -> Result<UnitTests> {
        let Some((tests, rules)) = self.assignment.tests.as_ref().zip(self.test_rules.as_ref()) else {
            return Ok(UnitTests::default());
        };
        let (run, build_limits, runner) =
            (self.suite.defaults.bare_run(), self.assignment.build_limits, &self.runner(machine)?);
        let (list, files) = Lister { tests, rules, run, build_limits, runner }
            .list(self.reference.as_ref())
            .with_context(|| self.title())?;
        if let Some(stored) =
            self.suite.cases.iter().find(|stored| list.tests.iter().any(|test| *test.case == *stored.case.name))
        {
            bail!("{} and a unit test are both the case {}; rename one", stored.origin, stored.case.name);
        }
        Ok(UnitTests { list, files })
    }

    pub fn all_cases<'s>(&'s self, tests: &'s UnitTests) -> impl Iterator<Item = &'s Case> + Clone {
        self.suite.cases.iter().map(|stored| &stored.case).chain(tests.files.iter().flat_map(|file| &file.cases))
    }

    /// Fails unless the cases can earn all the assignment's points. A kit's or a selection's need not.
    pub fn require_all_points(&self, tests: &UnitTests) -> Result<()> {
        let scheme = self.assignment.scheme(self.all_cases(tests));
        if let Some(fault) = scheme.fault() {
            bail!("{}: {fault}", self.title());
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

    pub fn warn_of_cases(&self, oracle: &Oracle<'_>, cases: &[StoredCase]) {
        case_warnings::warnings(oracle, cases).into_iter().map(Notice::Warning).for_each(self.tell);
    }

    /// Makes the plan of the selected cases, each of which is first held against the validator and the reference.
    pub fn grader(
        &self,
        machine: &Machine,
        tests: &UnitTests,
        is_selected: &dyn Fn(&Case) -> bool,
    ) -> Result<Grader<'_>> {
        let runner = self.runner(machine)?;
        Ceiling::under(&self.assignment.limits)
            .iter()
            .for_each(|ceiling| (self.tell)(Notice::Warning(ceiling.advice())));
        let mut stored: Vec<StoredCase> =
            self.suite.cases.iter().filter(|stored| is_selected(&stored.case)).cloned().collect();
        if !stored.is_empty() {
            let oracle = Oracle::new(&self.assignment, &runner)?;
            answers::settle(&oracle, &mut stored)?;
            self.warn_of_cases(&oracle, &stored);
        }
        let mut plan = Plan::default();
        plan.add(
            self.target(),
            stored.iter().map(|stored| (stored.step.clone(), vec![stored.case.clone()])),
            is_selected,
        );
        tests.files.iter().cloned().for_each(|file| plan.add(file.target, [(file.step, file.cases)], is_selected));
        Ok(Grader { session: self, runner, plan, stored })
    }

    /// The student's own program, with no jobs yet.
    pub fn target(&self) -> Target {
        Target { rules: self.rules.clone(), build_limits: self.assignment.build_limits, driver: None, jobs: Vec::new() }
    }
}

impl Grader<'_> {
    /// Builds, runs, judges, diagnoses and scores.
    pub fn grade(
        &self,
        hand_ins: &[HandIn],
        policy: &Policy,
        depth: Depth,
        on_event: &(dyn Fn(Event<'_>) + Sync),
    ) -> Results {
        let Self { session: Session { assignment, suite, reference, .. }, runner, plan, stored } = self;
        let mut submissions = ClassRun { runner, plan, on_event }.run(hand_ins);
        on_event(Event::Diagnosing);
        Diagnoser { runner, plan, depth }.run(hand_ins, &mut submissions);
        if let Some(penalty) = assignment.leak_penalty {
            LeakCheck { runner, plan, reference: reference.as_ref(), penalty }.run(hand_ins, &mut submissions);
        }
        Assembly { assignment, defaults: &suite.defaults, stored, plan, runner, policy }.results(hand_ins, submissions)
    }
}
