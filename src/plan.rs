//! What is built, what is run and what is scored. A session resolves the course into this once, and nothing changes it.

use std::sync::Arc;

use crate::intake::Rules;
use crate::intake::library::TestCode;
use crate::model::case::Case;
use crate::model::language::Commands;
use crate::model::limits::Limits;
use crate::model::step::Step;
use crate::sandbox::Bundle;
use crate::store::files::Files;

#[derive(Default)]
pub struct Plan {
    pub targets: Vec<Target>,
    /// They are in the order of the targets, their jobs, and the outcomes of each job. The last may have no job:
    /// a student's own tests decide those.
    pub cases: Vec<Case>,
}

/// One program to build from each submission, and what is run with it.
#[derive(Clone)]
pub struct Target {
    /// How a hand-in is read. Targets that share this are served by one reading.
    pub rules: Arc<Rules>,
    pub build_limits: Limits,
    /// Without one, the program starts in the student's own code and is built as its language says.
    pub driver: Option<Arc<Driver>>,
    pub jobs: Vec<Job>,
}

/// The course's code that starts the student's.
pub struct Driver {
    pub code: TestCode,
    pub commands: Commands,
    /// What was built once for all students.
    pub prepared: Arc<Bundle>,
    /// What was compiled earlier of the code under test, where that is the course's.
    pub built: Files,
}

/// What is run in one folder of the sandbox. It is cached as a whole, and run again as a whole.
#[derive(Clone)]
pub struct Job {
    /// Only a sequence has more than one.
    pub steps: Vec<Step>,
    /// For each outcome of the steps, the place in the plan of the case that it decides, if that case was selected.
    pub cases: Vec<Option<usize>>,
}

/// Where a case's outcome comes from.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub target: usize,
    /// The steps that run before it in the same folder.
    pub earlier: &'a [Step],
    pub step: &'a Step,
    /// Its place among the outcomes of the step.
    pub place: usize,
}

impl Plan {
    /// Adds a target without jobs, and gives it each job that decides a selected case.
    pub fn add(
        &mut self,
        mut target: Target,
        jobs: impl IntoIterator<Item = (impl Into<Vec<Step>>, Vec<Case>)>,
        is_selected: &dyn Fn(&Case) -> bool,
    ) {
        for (steps, cases) in jobs.into_iter().filter(|(_, cases)| cases.iter().any(is_selected)) {
            let mut add_case = |case| {
                self.cases.push(case);
                self.cases.len() - 1
            };
            let cases = cases.into_iter().map(|case| is_selected(&case).then(|| add_case(case))).collect();
            target.jobs.push(Job { steps: steps.into(), cases });
        }
        self.targets.extend((!target.jobs.is_empty()).then_some(target));
    }

    /// One for each case that has a job.
    pub fn origins<'a>(&'a self) -> Vec<Origin<'a>> {
        let jobs =
            self.targets.iter().enumerate().flat_map(|(index, target)| target.jobs.iter().map(move |job| (index, job)));
        let mut origins = Vec::new();
        for (target, Job { steps, cases }) in jobs {
            let of_step = |(index, step): (usize, &'a Step)| {
                (0..step.outcomes()).map(move |place| Origin { target, earlier: &steps[..index], step, place })
            };
            let all = steps.iter().enumerate().flat_map(of_step).zip(cases);
            origins.extend(all.filter_map(|(origin, case)| case.and(Some(origin))));
        }
        origins
    }
}

impl Origin<'_> {
    /// The least that must be run for its outcome, which comes last.
    pub fn alone(&self) -> Vec<Step> {
        self.earlier.iter().cloned().chain([self.step.alone(self.place)]).collect()
    }
}

impl Target {
    /// The places in the plan of the cases that it decides.
    pub fn cases(&self) -> impl Iterator<Item = usize> {
        self.jobs.iter().flat_map(|job| job.cases.iter().flatten().copied())
    }

    /// Whether the student wrote this file of a build. The course's files may be secret, and are not at fault.
    pub fn is_own(&self, path: &str, bytes: &[u8]) -> bool {
        !self.rules.provides(path, bytes)
            && self.driver.as_ref().is_none_or(|driver| !driver.code.files.contains_key(path))
    }
}
