//! One program against all the cases: first in parallel, then, for whatever is still in doubt, alone.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use rayon::prelude::*;

use super::{Outcome, Runner};
use crate::build::Program;
use crate::course::cases::Case;
use crate::judge::Verdict;
use crate::store::cache::Journal;
use crate::store::digest::{Digest, Digester};

/// A program that is really slow would otherwise keep all but one core idle for a run of every case.
const MOST_CONFIRMED_TIMEOUTS: usize = 2;

/// What all the attempts of one assignment share.
pub struct Exam<'a> {
    pub runner: &'a Runner<'a>,
    pub cases: &'a [Case],
    case_keys: Vec<Digest>,
}

/// Told of each run as it ends, with the index of its case.
pub type OnOutcome<'a> = &'a (dyn Fn(usize, &Outcome) + Sync);

pub struct Attempt<'a> {
    exam: &'a Exam<'a>,
    journal: Journal<'a>,
    outcomes: Vec<Option<Outcome>>,
}

impl<'a> Exam<'a> {
    pub fn new(runner: &'a Runner<'a>, cases: &'a [Case]) -> Self {
        Self { runner, cases, case_keys: cases.iter().map(|case| runner.case_key(case)).collect() }
    }

    /// Starts from what the cache remembers of the program whose recipe has this key.
    pub fn attempt(&'a self, program_key: Digest) -> Attempt<'a> {
        let key = Digester::new().digest(program_key).bytes("runs").bytes(&self.runner.assignment.name).finish();
        let journal = self.runner.builder.cache.journal(key);
        let mut known = journal.read::<Outcome>();
        Attempt { exam: self, journal, outcomes: self.case_keys.iter().map(|key| known.remove(key)).collect() }
    }

    /// Whether the cases before one hold enough timeouts for it to be skipped.
    fn stops_after<'o>(&self, earlier: impl IntoIterator<Item = &'o Option<Outcome>>) -> bool {
        let is_timeout = |outcome: &&Outcome| outcome.verdict == Verdict::TimeLimit;
        self.runner
            .assignment
            .stop_after_timeouts
            .is_some_and(|most| earlier.into_iter().flatten().filter(is_timeout).count() >= most.get())
    }
}

impl Attempt<'_> {
    /// Whether [`Self::finish`] has nothing to run.
    pub fn is_settled(&self) -> bool {
        let mut counted = (0..self.outcomes.len()).take_while(|index| !self.exam.stops_after(&self.outcomes[..*index]));
        let mut confirmed = 0;
        counted.all(|index| {
            let Some(outcome) = &self.outcomes[index] else { return false };
            confirmed += usize::from(outcome.is_confirmed);
            !outcome.is_close_call || confirmed >= MOST_CONFIRMED_TIMEOUTS
        })
    }

    /// Runs, in parallel, each case that has no outcome yet.
    pub fn run_all(&mut self, program: &Program, on_run: OnOutcome<'_>) -> Result<()> {
        let missing: Vec<usize> = (0..self.outcomes.len()).filter(|index| self.outcomes[*index].is_none()).collect();
        let outcomes = Mutex::new(std::mem::take(&mut self.outcomes));
        let locked = || outcomes.lock().unwrap_or_else(PoisonError::into_inner);
        // Each task takes the next case in order, which a stop after timeouts and a reader of `check` both want.
        let queue = Mutex::new(missing.iter().copied());
        let ran = missing.par_iter().with_max_len(1).try_for_each(|_| {
            let next = queue.lock().unwrap_or_else(PoisonError::into_inner).next();
            if let Some(index) = next.filter(|index| !self.exam.stops_after(&locked()[..*index])) {
                let outcome = self.exam.runner.run(program, &self.exam.cases[index])?;
                self.remember(index, &outcome);
                on_run(index, &outcome);
                locked()[index] = Some(outcome);
            }
            Ok(())
        });
        self.outcomes = outcomes.into_inner().unwrap_or_else(PoisonError::into_inner);
        ran
    }

    /// Goes through the cases in order, so that the result is the same however the parallel part went. It must be
    /// called when nothing else is running. `program` is needed unless the attempt is settled.
    pub fn finish(mut self, program: Option<&Program>) -> Result<Vec<Outcome>> {
        let mut confirmed = 0;
        for (index, case) in self.exam.cases.iter().enumerate() {
            if self.exam.stops_after(&self.outcomes[..index]) {
                self.outcomes[index] = Some(Outcome::skipped());
                continue;
            }
            let run =
                || self.exam.runner.run(program.ok_or_else(|| anyhow::anyhow!("a case was left without a run"))?, case);
            let known = self.outcomes[index].take();
            let mut outcome = known.map_or_else(|| run().inspect(|outcome| self.remember(index, outcome)), Ok)?;
            // A close call that gets no second run stays one in the cache, since a later grading may owe it one.
            if outcome.is_close_call && confirmed < MOST_CONFIRMED_TIMEOUTS {
                // The first run failed, so the second is as good or better.
                let second = run()?;
                outcome =
                    Outcome { is_close_call: false, is_confirmed: second.verdict == Verdict::TimeLimit, ..second };
                self.remember(index, &outcome);
            }
            confirmed += usize::from(outcome.is_confirmed);
            self.outcomes[index] = Some(outcome);
        }
        Ok(self.outcomes.into_iter().flatten().collect())
    }

    fn remember(&self, index: usize, outcome: &Outcome) {
        if !outcome.is_untrustworthy {
            self.journal.add(self.exam.case_keys[index], outcome);
        }
    }
}
