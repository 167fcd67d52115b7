//! Chooses the failures that are worth a look, and writes their cause and line into them.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::diagnosis::Diagnosis;
use super::instrumented::Instrumenter;
use super::ran::{Ran, own_sources, replace_outcomes};
use super::time_needed::measure_time_needed;
use crate::intake::HandIn;
use crate::model::case::Case;
use crate::model::cause::CauseKind;
use crate::model::judgement::Verdict;
use crate::parallel;
use crate::run::class::Work;
use crate::run::{End, Outcome, Runner, Timeout};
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
    pub cases: &'a [Case],
    pub depth: Depth,
}

/// Each with the index of its case among the program's.
type Diagnoses = Vec<(usize, Diagnosis)>;

/// One distinct program with something to look into.
struct Failing<'a> {
    ran: Ran<'a>,
    /// The indices of the cases that it failed, as far as the depth covers them.
    failed: Vec<usize>,
    key: Digest,
    remembered: Option<Diagnoses>,
}

impl Diagnoser<'_> {
    /// A diagnosis that cannot be made is left out, and tried again by the next grading.
    pub fn run(&self, hand_ins: &[HandIn], works: &mut [Work]) {
        let programs = parallel::map(Ran::distinct(hand_ins, works, self.cases), |ran| self.failing_of(ran));
        let programs: Vec<Failing<'_>> = programs.into_iter().flatten().collect();
        let new = programs.iter().filter(|failing| failing.remembered.is_none());
        let instrumenter = Instrumenter::new(self.runner, &new.map(|failing| &failing.ran).collect::<Vec<_>>());
        let diagnosed = |failing: &Failing<'_>| {
            let diagnoses = failing.remembered.clone().or_else(|| self.diagnose(failing, &instrumenter).ok());
            let changed = |(index, diagnosis): (usize, Diagnosis)| {
                let mut outcome = failing.ran.outcomes[index].clone();
                diagnosis.write_into(&mut outcome.judgement);
                (failing.ran.key, failing.ran.first_case + index, outcome)
            };
            diagnoses.into_iter().flatten().map(changed).collect::<Vec<_>>()
        };
        let changes = parallel::map(&programs, diagnosed).concat();
        replace_outcomes(works, changes);
        if self.depth != Depth::None {
            measure_time_needed(self.runner, self.cases, hand_ins, works);
        }
    }

    fn failing_of<'a>(&self, ran: Ran<'a>) -> Option<Failing<'a>> {
        let failed: Vec<usize> = (0..ran.outcomes.len()).filter(|index| self.covers(&ran.outcomes[*index])).collect();
        failed.first()?;
        let mut key = Digester::new();
        key.digest(ran.key).bytes("diagnoses");
        for index in &failed {
            let (case, Outcome { judgement, end, .. }) = (&ran.cases[*index], &ran.outcomes[*index]);
            key.value(&(index, self.runner.case_key(case), case.hidden, judgement.verdict, end));
        }
        let key = key.finish();
        let remembered = self.runner.builder.cache.get(key).and_then(|stored| serde_json::from_slice(&stored).ok());
        Some(Failing { ran, failed, key, remembered })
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

    fn diagnose(&self, failing: &Failing<'_>, instrumenter: &Instrumenter<'_>) -> Result<Diagnoses> {
        let (recipe, outcomes) = (failing.ran.recipe(self.runner)?, failing.ran.outcomes);
        let own = own_sources(&recipe, self.runner);
        let (mut diagnoses, mut untraced) = (Diagnoses::new(), Vec::new());
        for index in failing.failed.iter().copied() {
            let cause = outcomes[index].judgement.failure.as_ref().and_then(|failure| failure.cause.as_ref());
            match cause.zip(own.innermost(&outcomes[index].frames)) {
                Some((cause, location)) => diagnoses.push((index, Diagnosis::at(location, cause.clone(), &own))),
                // The program has said itself why it stopped.
                None if cause.is_some_and(|cause| cause.kind == CauseKind::ErrorExit) => {}
                // Another run would only wait again.
                None if outcomes[index].end == End::Timeout(Timeout::Waiting) => {}
                None => untraced.push(index),
            }
        }
        if !untraced.is_empty()
            && let Some(program) = instrumenter.build(&recipe, &own)?
        {
            let first_found = |alike: Vec<usize>| {
                let diagnose = |index: usize| program.diagnose(&failing.ran.cases[index], &outcomes[index]);
                alike.into_iter().find_map(|index| Some(diagnose(index).transpose()?.map(|found| (index, found))))
            };
            let found = parallel::map(smallest_of_each_kind(untraced, &failing.ran), first_found);
            diagnoses.extend(found.into_iter().flatten().collect::<Result<Diagnoses>>()?);
        }
        self.runner.builder.cache.put(failing.key, &serde_json::to_vec(&diagnoses)?);
        Ok(diagnoses)
    }
}

/// Hidden cases are a kind apart, so that a student who fails a visible case too gets the whole explanation.
fn smallest_of_each_kind(mut failed: Vec<usize>, Ran { cases, outcomes, .. }: &Ran<'_>) -> Vec<Vec<usize>> {
    let size = |case: &Case| case.run.stdin.len() + case.run.files.values().map(|data| data.len()).sum::<usize>();
    failed.sort_by_key(|index| (cases[*index].hidden, size(&cases[*index])));
    let mut kinds = BTreeMap::<_, Vec<usize>>::new();
    for index in failed {
        let Outcome { judgement, end, .. } = &outcomes[index];
        let is_slow = matches!(end, End::Timeout(Timeout::Close | Timeout::Computing));
        let signal = judgement.failure.as_ref().filter(|_| *end == End::Stopped).map(|failure| &failure.summary);
        // A slow run costs its whole limit again, so only one is made.
        let alike = kinds.entry((cases[index].hidden && !is_slow, judgement.verdict, is_slow, signal));
        let alike = alike.or_default();
        if alike.len() < if is_slow { 1 } else { MOST_TRIES } {
            alike.push(index);
        }
    }
    kinds.into_values().take(MOST_KINDS).collect()
}
