//! Tries generated inputs, from small to large, until a program fails.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::generator::Generator;
use crate::build::Program;
use crate::course::cases::StoredCase;
use crate::model::judgement::{Failure, Verdict};
use crate::parallel;
use crate::run::{Outcome, Runner};
use crate::store::digest::Digest;

/// Sizes climb from the smallest to the largest over this many inputs, and then start again.
const CLIMB: usize = 300;
/// A generator that has run out of new inputs, or of valid ones, is not asked for ever.
const MOST_FRUITLESS: usize = 2 * CLIMB;

/// An input on which a program fails.
#[derive(Clone, Debug)]
pub struct Found {
    pub stored: StoredCase,
    pub verdict: Verdict,
    pub failure: Arc<Failure>,
    pub cpu_ms: u32,
}

impl Found {
    /// A run that the machine disturbed shows nothing.
    pub(super) fn unless_passed(stored: StoredCase, outcome: Outcome) -> Option<Self> {
        let failure = outcome.judgement.failure.clone().filter(|_| outcome.is_sound())?;
        Some(Self { stored, verdict: outcome.judgement.verdict, failure, cpu_ms: outcome.cpu_ms })
    }
}

#[derive(Default)]
pub struct Search {
    pub tried: usize,
    pub found: Option<Found>,
    /// The quickest run that passed, which is about what starting the program costs.
    pub startup_ms: Option<u32>,
}

/// Distinct cases from small to large, in an order that depends on the seed alone.
pub struct Supply<'a> {
    generator: &'a Generator<'a>,
    seed: u64,
    climb: usize,
    made: usize,
    fruitless: usize,
    seen: HashSet<Digest>,
}

impl<'a> Supply<'a> {
    /// The largest size is reached within `planned` inputs.
    pub fn new(generator: &'a Generator<'a>, seed: u64, planned: usize) -> Self {
        Self { generator, seed, climb: planned.clamp(2, CLIMB), made: 0, fruitless: 0, seen: HashSet::new() }
    }

    /// `None` when the generator has nothing new. A batch may be empty.
    pub fn next_batch(&mut self) -> Result<Option<Vec<StoredCase>>> {
        let indices = self.made..self.made + 4 * rayon::current_num_threads();
        self.made = indices.end;
        // Squaring dwells on the small sizes, which are quick to run and to read.
        let size = |index: usize| 1 + (99 * (index % self.climb).pow(2) / (self.climb - 1).pow(2)) as u32;
        let made = parallel::try_map(indices, |index| self.generator.make(self.seed, index, size(index)))?;
        let mut batch = Vec::new();
        for case in made {
            if self.fruitless >= MOST_FRUITLESS {
                break;
            }
            let case = case.ok().filter(|case| self.seen.insert(Digest::of(&case.step.input)));
            self.fruitless = if case.is_some() { 0 } else { self.fruitless + 1 };
            batch.extend(case);
        }
        Ok((self.fruitless < MOST_FRUITLESS || !batch.is_empty()).then_some(batch))
    }
}

impl Search {
    /// Runs `cases` in parallel, and keeps the first of them that fails.
    pub fn try_cases(
        &mut self,
        runner: &Runner<'_>,
        program: &Program,
        cases: &[StoredCase],
        deadline: Option<Instant>,
    ) -> Result<()> {
        // A round is one run a core, so a program that always loops wastes one limit's time and no more.
        for round in cases.chunks(rayon::current_num_threads()) {
            if self.found.is_some() || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
            for (stored, outcome) in round.iter().zip(runner.settle(program, round.iter().map(|stored| &stored.step))?)
            {
                self.tried += 1;
                if !outcome.judgement.has_full_credit() {
                    self.found = Found::unless_passed(stored.clone(), outcome);
                    break;
                }
                self.startup_ms = Some(self.startup_ms.unwrap_or(u32::MAX).min(outcome.cpu_ms));
            }
        }
        Ok(())
    }
}
