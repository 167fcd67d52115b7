//! Resolves a session into a plan, and calls the stages in their order.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::{Machine, Session, UnitTests};

use crate::course::cases::StoredCase;
use crate::diagnose::{Depth, Diagnoser, LeakCheck};
use crate::intake::{HandIn, Rules};
use crate::lint::LintCheck;
use crate::model::case::Case;
use crate::model::notice::Notice;
use crate::model::step::Step;
use crate::oracle::{Oracle, answers};
use crate::plan::{Plan, Target};
use crate::results::{Assembly, Results};
use crate::run::Runner;
use crate::run::class::{ClassRun, Event};
use crate::sandbox::Ceiling;
use crate::score::policy::Policy;
use crate::student_tests::Bench;
use crate::text::phrases::count;

/// A session that is ready to grade: its sandbox runs, and its plan has answers that can be trusted.
pub struct Grader<'a> {
    pub session: &'a Session<'a>,
    pub runner: Runner<'a>,
    pub plan: Plan,
    /// The plan's first cases, which are all but the unit tests, as the course stores them.
    pub stored: Vec<StoredCase>,
    bench: Option<Bench<'a>>,
}

impl Session<'_> {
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
