//! One assignment with its cases and tests, and the sandbox that they need.

mod grader;
mod machine;
pub mod select;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail, ensure};

pub use grader::Grader;
pub use machine::{CacheUse, Machine};

use crate::build::Builder;
use crate::course::cases::{StoredCase, Suite};
use crate::course::project::with_tools;
use crate::course::{Assignment, Course, CourseProgram, KIT_CHECKER, KIT_INTERACTORS};
use crate::intake::library::outline;
use crate::intake::{self, HandIn, Rules, TestRules};
use crate::model::case::Case;
use crate::model::comparison::Compare;
use crate::model::fault;
use crate::model::notice::{Notice, Tell};
use crate::model::step::{Network, Step};
use crate::model::talk::Input;
use crate::oracle::{self, Oracle, case_warnings};
use crate::run::{self, Runner, Tool};
use crate::sandbox::{Level, Sandbox};
use crate::store::files::lies_in;
use crate::suites::{self, SuiteList};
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

/// The unit tests or the suites of an assignment. Listing them takes a sandbox.
#[derive(Default)]
pub struct UnitTests {
    pub list: TestList,
    files: Vec<Listed>,
    /// One for each suite.
    pub suite_lists: Vec<SuiteList>,
    suites: Vec<(Step, Vec<Case>)>,
}

impl<'a> Session<'a> {
    /// `forced_mode` is that of `--compare`.
    pub fn open(course: &'a Course, name: &str, forced_mode: Option<Compare>, tell: Tell) -> Result<Self> {
        let assignment = course.assignment(name)?;
        let mut suite = Suite::read(&assignment, forced_mode)?;
        suite.notices.drain(..).for_each(tell);
        let rules = Rules { is_only_read: suite.is_only_read(&assignment), ..assignment.rules.clone() };
        let (mut rules, mut test_rules, mut reference) = (Arc::new(rules), None, None);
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
        } else if let Some(own) = assignment.student_tests.as_ref().filter(|_| suite.cases.is_empty()) {
            rules = Arc::new(own.rules.clone());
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
            None => self.builder(machine).map(|started| self.builder.get_or_init(|| started))?,
        };
        let Assignment { checker, rules, stop_after_timeouts, .. } = &self.assignment;
        let checker = oracle::tool("checker", checker.as_ref(), &self.assignment, builder)?;
        let build = |named: &CourseProgram| {
            Ok((
                named.clone(),
                oracle::tool("interactor", Some(named), &self.assignment, builder)?.context("no interactor")?,
            ))
        };
        let interactors = self.suite.interactors().into_iter().map(build).collect::<Result<_>>()?;
        Ok(Runner {
            builder,
            checker,
            interactors,
            provided: &rules.provided,
            stop_after_timeouts: *stop_after_timeouts,
            deadline: None,
        })
    }

    fn builder(&self, machine: &Machine) -> Result<Builder> {
        let builder = machine.builder(self.course, self.tell)?;
        self.require_means(&builder.sandbox).with_context(|| self.title())?;
        let Some(project) = self.assignment.project.clone() else { return Ok(builder) };
        let reference = self.assignment.reference_source().map(|source| self.assignment.tree.locate(source));
        // A project that is its own reference gives no run the files that students are to write.
        let is_exposed = |secret: &&PathBuf| {
            let is_reference = Some(*secret) == reference.as_ref() && lies_in(&project.folder, secret);
            secret.exists() && lies_in(secret, &project.folder) && !is_reference
        };
        if let Some(secret) = machine.privacy(self.course).secrets.iter().find(is_exposed) {
            bail!(
                "{}: every run can read all of `project`, and {} lies in it. Move that out",
                self.title(),
                secret.display()
            );
        }
        let project = with_tools(project, self.suite.cases.iter().flat_map(|stored| stored.step.run.shell_lines()));
        let announce = || (self.tell)(Notice::Note("Running `setup`, once for all students".into()));
        builder.with_project(&project, announce).with_context(|| self.title())
    }

    /// Fails if the sandbox cannot give the runs what they ask for.
    fn require_means(&self, sandbox: &Sandbox) -> Result<()> {
        let (level, runs) = (sandbox.level(), self.suite.cases.iter().map(|stored| &stored.step.run));
        let of_suites =
            self.assignment.suites.iter().map(|suite| suite.network).chain(self.assignment.run_keys.network);
        ensure!(
            level == Level::Namespaces
                || runs.clone().map(|run| run.network).chain(of_suites).all(|own| own == Network::None),
            "only {} can give a run a loopback of its own, and programs run at {level} here. `grader doctor` says why",
            Level::Namespaces
        );
        if self.assignment.leak_penalty.is_some() && runs.clone().any(|run| run.background.is_some()) {
            let note = "Leaks are not looked for in cases with a `background`, since that is ended before it can free its memory";
            (self.tell)(Notice::Note(note.into()));
        }
        let waits = runs.clone().any(|run| run.input != Input::Bytes || run.background.is_some());
        if waits { sandbox.prove_sees_waiting().map_err(fault::ours) } else { Ok(()) }
    }

    /// Whether this is a kit's copy of an assignment with a checker or an interactor, and so may be in a student's hands.
    pub fn has_kit_judge(&self) -> bool {
        let mut judges = self.assignment.checker.iter().chain(self.suite.interactors());
        judges.any(|judge| [KIT_CHECKER, KIT_INTERACTORS].iter().any(|folder| judge.source.starts_with(folder)))
    }

    fn suites(&self, machine: &Machine) -> Result<UnitTests> {
        let (Assignment { suites, tree, build_limits, .. }, runner) = (&self.assignment, &self.runner(machine)?);
        let (source, bare) = (self.assignment.reference_source(), self.suite.defaults.bare_run());
        if let Some(stored) = self.suite.cases.iter().find(|stored| suites.iter().any(|suite| suite.has(&stored.case)))
        {
            bail!("{} is in a group that has the name of a suite; rename one of the two", stored.origin);
        }
        let build = || match source {
            Some(source) => {
                let rules = &self.assignment.reference_rules;
                Ok(Tool::build("reference", &tree.locate(source), &[], rules, *build_limits, runner.builder)?.program)
            }
            None => {
                let recipe = runner.builder.recipe_in_project(Default::default(), *build_limits)?;
                let (report, program) = run::build(runner.builder, &recipe, &[])?;
                let cause =
                    "no list of tests can be had, since the project as it stands does not build. Name a `reference`";
                program.with_context(|| format!("{cause}:\n{}", report.text()))
            }
        };
        let suite_lists =
            suites::list_all(suites, (runner, &bare), source.is_some(), build).with_context(|| self.title())?;
        let mut tests = UnitTests::default();
        for (suite, list) in suites.iter().zip(&suite_lists) {
            list.warnings
                .iter()
                .for_each(|text| (self.tell)(Notice::Warning(format!("the suite {}: {text}", suite.name))));
            tests.suites.push(suite.step(&bare, list));
        }
        Ok(UnitTests { suite_lists, ..tests })
    }

    /// It starts nothing for an assignment that has none.
    pub fn unit_tests(&self, machine: &Machine) -> Result<UnitTests> {
        let Some((tests, rules)) = self.assignment.tests.as_ref().zip(self.test_rules.as_ref()) else {
            return if self.assignment.suites.is_empty() { Ok(UnitTests::default()) } else { self.suites(machine) };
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
        Ok(UnitTests { list, files, ..UnitTests::default() })
    }

    pub fn all_cases<'s>(&'s self, tests: &'s UnitTests) -> impl Iterator<Item = &'s Case> + Clone {
        let listed = tests.suites.iter().map(|(_, cases)| cases).chain(tests.files.iter().map(|file| &file.cases));
        let faults = self.assignment.student_tests.iter().flat_map(|own| &own.cases).map(|(case, ..)| case);
        self.suite.cases.iter().map(|stored| &stored.case).chain(listed.flatten()).chain(faults)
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
}
