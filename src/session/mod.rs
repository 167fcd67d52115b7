//! Resolves one assignment into a plan, and calls the stages in their order.

mod machine;
pub mod select;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail, ensure};

pub use machine::{CacheUse, Machine};

use crate::build::Builder;
use crate::course::cases::{StoredCase, Suite};
use crate::course::project::with_tools;
use crate::course::{Assignment, Course, CourseProgram, KIT_CHECKER, KIT_INTERACTORS};
use crate::diagnose::{Depth, Diagnoser, LeakCheck};
use crate::intake::library::outline;
use crate::intake::{self, HandIn, Rules, TestRules};
use crate::lint::LintCheck;
use crate::model::case::Case;
use crate::model::comparison::Compare;
use crate::model::fault;
use crate::model::notice::{Notice, Tell};
use crate::model::step::{Network, Step};
use crate::model::talk::Input;
use crate::oracle::{self, Oracle, answers, case_warnings};
use crate::plan::{Plan, Target};
use crate::results::{Assembly, Results};
use crate::run::class::{ClassRun, Event};
use crate::run::{self, Runner, Tool};
use crate::sandbox::{Ceiling, Level, Sandbox};
use crate::score::policy::Policy;
use crate::store::files::lies_in;
use crate::student_tests::Bench;
use crate::suites::{self, SuiteList};
use crate::text::phrases::{count, list};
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

/// A session that is ready to grade: its sandbox runs, and its plan has answers that can be trusted.
pub struct Grader<'a> {
    pub session: &'a Session<'a>,
    pub runner: Runner<'a>,
    pub plan: Plan,
    /// The plan's first cases, which are all but the unit tests, as the course stores them.
    pub stored: Vec<StoredCase>,
    bench: Option<Bench<'a>>,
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
        // A case in a sequence needs those before it, selected or not.
        let needed = |job: &'_ [StoredCase]| {
            job[..job.iter().rposition(|one| is_selected(&one.case)).map_or(0, |last| last + 1)].to_vec()
        };
        let mut stored: Vec<StoredCase> =
            self.suite.cases.chunk_by(StoredCase::shares_folder).flat_map(needed).collect();
        if !stored.is_empty() {
            let oracle = Oracle::new(&self.assignment, &runner, &stored)?;
            answers::settle(&oracle, &mut stored)?;
            self.warn_of_cases(&oracle, &stored);
        }
        let mut plan = Plan::default();
        let all_mains: BTreeSet<String> = self.suite.cases.iter().filter_map(|one| one.step.run.main.clone()).collect();
        let job = |job: &[StoredCase]| -> (Vec<Step>, Vec<Case>) {
            job.iter().map(|one| (one.step.clone(), one.case.clone())).unzip()
        };
        let mut programs: Vec<(Target, Vec<_>)> = Vec::new();
        for cases in stored.chunk_by(|one, other| one.step.run.main == other.step.run.main) {
            let mut target = self.target();
            if !all_mains.is_empty() {
                let (main, all_mains) = (cases[0].step.run.main.clone(), all_mains.clone());
                target.rules = Arc::new(Rules { main, all_mains, ..Rules::clone(&self.rules) });
            }
            programs.push((target, cases.chunk_by(StoredCase::shares_folder).map(job).collect()));
        }
        // A project has no `main`, so its cases and its suites share one build.
        let (target, jobs) = programs.pop().unwrap_or((self.target(), Vec::new()));
        programs.into_iter().for_each(|(target, jobs)| plan.add(target, jobs, is_selected));
        let suites = tests.suites.iter().map(|(step, cases)| (step.clone().into(), cases.clone()));
        plan.add(target, jobs.into_iter().chain(suites), is_selected);
        stored.retain(|stored| is_selected(&stored.case));
        tests.files.iter().cloned().for_each(|file| plan.add(file.target, [(file.step, file.cases)], is_selected));
        if self.rules.is_only_read {
            let name = &self.assignment.name;
            (self.tell)(Notice::Note(format!(
                "{name} has no case, so nothing is built, and its rules take from the full points"
            )));
            plan.targets.push(self.target());
        }
        let bench = self.bench(&mut plan, is_selected, &runner).with_context(|| self.title())?;
        Ok(Grader { session: self, runner, plan, stored, bench })
    }

    /// Readies the programs that students' tests are run against, and adds their cases to the plan.
    fn bench(
        &self,
        plan: &mut Plan,
        is_selected: &dyn Fn(&Case) -> bool,
        runner: &Runner<'_>,
    ) -> Result<Option<Bench<'_>>> {
        let Some(asked) = &self.assignment.student_tests else { return Ok(None) };
        let bench =
            Bench::new(asked, is_selected, (self.suite.defaults.bare_run(), self.assignment.build_limits), runner)?;
        for (case, _) in bench.iter().flat_map(|bench| &bench.cases) {
            let is_new = plan.cases.iter().all(|other| other.name != case.name);
            ensure!(is_new, "`student_tests` makes the case {}, which is there already; rename one", case.name);
            plan.cases.push(case.clone());
        }
        Ok(bench)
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
        let Self { session: Session { assignment, suite, reference, rules, .. }, runner, plan, stored, bench } = self;
        let class = ClassRun { runner, plan, on_event };
        let mut submissions = class.run(hand_ins);
        let misfits: Vec<_> =
            submissions.iter().filter_map(|one| one.outcomes.iter().find_map(|run| run.advice.as_ref())).collect();
        let is_guessed =
            assignment.reference.is_none() && assignment.suites.iter().any(|suite| suite.stored_list.is_none());
        if let Some(note) = misfits.first().filter(|_| is_guessed) {
            (self.session.tell)(Notice::Warning(format!(
                "for {}: {note} If the course is at fault, name a right solution as the `reference`, or mend the points",
                count(misfits.len(), "submission")
            )));
        }
        on_event(Event::Diagnosing);
        Diagnoser { runner, plan, depth }.run(hand_ins, &mut submissions);
        if let Some(penalty) = assignment.leak_penalty {
            LeakCheck { runner, plan, reference: reference.as_ref(), penalty }.run(hand_ins, &mut submissions);
        }
        bench.iter().for_each(|bench| bench.grade(&class, rules, hand_ins, &mut submissions));
        if let Some(lint) = &assignment.lint {
            let questions = plan.targets.iter().map(|target| &*target.rules).filter(|own| !own.all_mains.is_empty());
            let mut readings = Vec::from_iter(questions);
            readings.extend(readings.is_empty().then_some(&**rules));
            let check = LintCheck { lint, readings, builder: runner.builder, limits: assignment.build_limits };
            check.run(hand_ins, &mut submissions).into_iter().map(Notice::Warning).for_each(self.session.tell);
        }
        Assembly { assignment, defaults: &suite.defaults, stored, plan, runner, policy }.results(hand_ins, submissions)
    }
}
