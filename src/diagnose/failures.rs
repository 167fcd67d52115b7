//! Chooses the failures that are worth a look, and writes their cause and line into them.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::diagnosis::Diagnosis;
use super::instrumented::Instrumenter;
use super::program::{GradedProgram, own_sources, replace_outcomes};
use super::time_needed::measure_time_needed;
use crate::intake::HandIn;
use crate::model::cause::CauseKind;
use crate::model::judgement::Verdict;
use crate::model::step::RunSpec;
use crate::parallel;
use crate::plan::{Origin, Plan};
use crate::run::{Outcome, Runner, Submission};
use crate::store::digest::{Digest, Digester};

/// This many ways of failing are looked into for one program.
const MOST_KINDS: usize = 6;
/// A failure may not show in the instrumented build, so the next smallest cases like it are tried too.
const MOST_TRIES: usize = 3;

/// Which failures are traced to a source line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
pub enum Depth {
    /// None
    None,
    /// Crashes and broken limits
    Crashes,
    /// Wrong outputs too
    All,
}

pub struct Diagnoser<'a> {
    pub runner: &'a Runner<'a>,
    pub plan: &'a Plan,
    pub depth: Depth,
}

/// Each has the place of its case in the plan.
type Diagnoses = Vec<(usize, Diagnosis)>;

/// One distinct program with something to look into.
struct Failing<'a> {
    program: GradedProgram<'a>,
    /// The indices of the cases that it failed, as far as the depth covers them.
    failed: Vec<usize>,
    key: Digest,
    remembered: Option<Diagnoses>,
}

impl Diagnoser<'_> {
    /// A diagnosis that cannot be made is left out, and tried again by the next grading.
    pub fn run(&self, hand_ins: &[HandIn], submissions: &mut [Submission]) {
        let origins = self.plan.origins();
        let programs = parallel::map(GradedProgram::distinct(hand_ins, submissions, self.plan), |program| {
            self.failing_of(program, &origins)
        });
        let programs: Vec<Failing<'_>> = programs.into_iter().flatten().collect();
        let new = programs.iter().filter(|failing| failing.remembered.is_none());
        let instrumenter = Instrumenter::new(self.runner, &new.map(|failing| &failing.program).collect::<Vec<_>>());
        let diagnosed = |failing: &Failing<'_>| {
            let diagnoses = failing.remembered.clone().or_else(|| self.diagnose(failing, &origins, &instrumenter).ok());
            let changed = |(index, diagnosis): (usize, Diagnosis)| {
                let mut outcome = failing.program.outcomes[index].clone();
                diagnosis.write_into(&mut outcome.judgement);
                (failing.program.key, index, outcome)
            };
            diagnoses.into_iter().flatten().map(changed).collect::<Vec<_>>()
        };
        let changes = parallel::map(&programs, diagnosed).concat();
        replace_outcomes(submissions, changes);
        if self.depth != Depth::None {
            measure_time_needed(self.runner, self.plan, hand_ins, submissions);
        }
    }

    fn failing_of<'a>(&self, program: GradedProgram<'a>, origins: &[Origin<'_>]) -> Option<Failing<'a>> {
        let failed: Vec<usize> =
            program.target.cases().filter(|index| self.covers(&program.outcomes[*index])).collect();
        failed.first()?;
        let mut key = Digester::new();
        key.digest(program.key).bytes("diagnoses");
        for index in failed.iter().copied() {
            let (Origin { earlier, step, place, .. }, outcome) = (origins[index], &program.outcomes[index]);
            key.value(&(
                index,
                self.runner.key_of(earlier),
                self.runner.key_of(step),
                place,
                self.plan.cases[index].hidden,
            ));
            key.value(&(outcome.judgement.verdict, outcome.ending, outcome.written, outcome.is_endless()));
        }
        let key = key.finish();
        let remembered = self.runner.builder.cache.value(key);
        Some(Failing { program, failed, key, remembered })
    }

    fn covers(&self, outcome: &Outcome) -> bool {
        let is_unplaced = outcome.judgement.failure.as_ref().is_some_and(|failure| failure.location.is_none());
        is_unplaced
            && match outcome.judgement.verdict {
                Verdict::Passed | Verdict::Skipped | Verdict::BuildFailed => false,
                Verdict::WrongOutput | Verdict::NoOutput => self.depth == Depth::All,
                _ => self.depth != Depth::None,
            }
    }

    fn diagnose(
        &self,
        failing: &Failing<'_>,
        origins: &[Origin<'_>],
        instrumenter: &Instrumenter<'_>,
    ) -> Result<Diagnoses> {
        let (recipe, outcomes) = (failing.program.recipe(self.runner)?, failing.program.outcomes);
        let own = own_sources(&recipe, failing.program.target);
        let (mut diagnoses, mut untraced) = (Diagnoses::new(), Vec::new());
        for index in failing.failed.iter().copied() {
            let cause = outcomes[index].judgement.failure.as_ref().and_then(|failure| failure.cause.as_ref());
            match cause.zip(own.innermost(&outcomes[index].frames)) {
                Some((cause, location)) => diagnoses.push((index, Diagnosis::at(location, cause.clone(), &own))),
                // The program has said itself why it stopped.
                None if cause.is_some_and(|cause| cause.kind == CauseKind::ErrorExit) => {}
                // Another run would only wait again.
                None if outcomes[index].is_waiting() => {}
                None => untraced.push(index),
            }
        }
        if !untraced.is_empty()
            && let Some(program) = instrumenter.build(&recipe, &own)?
        {
            let first_found = |alike: Vec<usize>| {
                let diagnose = |index: usize| program.diagnose(&origins[index].alone(), &outcomes[index]);
                alike.into_iter().find_map(|index| Some(diagnose(index).transpose()?.map(|found| (index, found))))
            };
            let found = parallel::map(smallest_of_each_kind(untraced, self.plan, origins, outcomes), first_found);
            diagnoses.extend(found.into_iter().flatten().collect::<Result<Diagnoses>>()?);
        }
        self.runner.builder.cache.put_value(failing.key, &diagnoses);
        Ok(diagnoses)
    }
}

/// Hidden cases are a kind apart, so that a student who fails a visible case too gets the whole explanation.
fn smallest_of_each_kind(
    mut failed: Vec<usize>,
    plan: &Plan,
    origins: &[Origin<'_>],
    outcomes: &[Outcome],
) -> Vec<Vec<usize>> {
    let size = |run: &RunSpec| run.stdin.len() + run.files.values().map(|data| data.len()).sum::<usize>();
    let cases = &plan.cases;
    failed.sort_by_key(|index| (cases[*index].hidden, size(&origins[*index].step.run)));
    let mut kinds = BTreeMap::<_, Vec<usize>>::new();
    for index in failed {
        let (outcome, judgement, is_slow) = (&outcomes[index], &outcomes[index].judgement, outcomes[index].is_slow());
        let is_stopped = !outcome.has_exited() && judgement.verdict != Verdict::TimeLimit;
        let signal = judgement.failure.as_ref().filter(|_| is_stopped).map(|failure| &failure.summary);
        // A slow run costs its whole limit again, so only one is made.
        let alike = kinds.entry((cases[index].hidden && !is_slow, judgement.verdict, is_slow, signal));
        let alike = alike.or_default();
        if alike.len() < if is_slow { 1 } else { MOST_TRIES } {
            alike.push(index);
        }
    }
    kinds.into_values().take(MOST_KINDS).collect()
}
