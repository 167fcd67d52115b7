//! Makes a failing input smaller while it stays valid and still fails the same way.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::cuts;
use super::generator::{Generator, tokens_digest};
use super::search::Found;
use crate::build::Program;
use crate::model::judgement::Verdict;
use crate::parallel;
use crate::sandbox::Limits;
use crate::store::digest::Digest;

/// The budget is counted in candidates and not in time, so that a class's hunts repeat.
const BUDGET: usize = 4000;
/// What a run that breaks a limit takes of it, since such a run is far slower.
const COST_OF_A_LIMIT: usize = 50;
const SHORTEST_LIMIT: Duration = Duration::from_millis(60);
/// How many more inputs of each smaller size the generator is asked for.
const SIZES: [u32; 10] = [1, 2, 3, 4, 6, 9, 14, 22, 35, 60];
const TRIES_A_SIZE: usize = 6;

pub struct Shrinker<'a> {
    pub generator: &'a Generator<'a>,
    pub program: &'a Program,
    pub seed: u64,
    /// By [`tokens_digest`], the inputs that must not come out.
    pub forbidden: &'a HashSet<Digest>,
    /// No further candidate is tried after this.
    pub deadline: Option<Instant>,
}

struct Progress {
    /// Each is smaller than the one before.
    smaller: Vec<Found>,
    tried: HashSet<Digest>,
    spent: usize,
    ran_out_of_time: bool,
    /// Far below the real limit, so that a program that loops costs little on each candidate.
    quick_cpu: Duration,
}

impl Shrinker<'_> {
    /// Gives the smallest failure that it reached, and whether the deadline stopped it there.
    pub fn shrink(&self, found: Found, startup_ms: Option<u32>) -> Result<(Found, bool)> {
        let usual_ms = if found.verdict == Verdict::TimeLimit { startup_ms.unwrap_or(40) } else { found.cpu_ms };
        let quick_cpu = SHORTEST_LIMIT.max(Duration::from_millis(u64::from(usual_ms) * 4));
        let mut progress =
            Progress { smaller: Vec::new(), tried: HashSet::new(), spent: 0, ran_out_of_time: false, quick_cpu };
        let assignment = self.generator.oracle.assignment;
        if assignment.generator.is_some() {
            let shorter = |(turn, size): (usize, u32)| -> Vec<Vec<u8>> {
                let make = |index| self.generator.nth_input(!self.seed, turn * TRIES_A_SIZE + index, size).ok();
                let inputs = parallel::map(0..TRIES_A_SIZE, make).into_iter().flatten();
                inputs.filter(|input| input.len() < found.stored.step.input.len()).collect()
            };
            // Once a size gives nothing shorter, the larger ones will not either.
            let sizes = SIZES.into_iter().enumerate().map(shorter).take_while(|inputs| !inputs.is_empty());
            self.shrink_once(sizes.flatten(), &found, &mut progress)?;
        }
        loop {
            let input = progress.smaller.last().unwrap_or(&found).stored.step.input.clone();
            let has_shrunk = match assignment.builtin() {
                Some(builtin) => self.shrink_once(builtin.shrink(&input), &found, &mut progress)?,
                // Without a validator a cut input may break the format, and then no program is to blame.
                None => {
                    assignment.validator.is_some() && self.shrink_once(cuts::simpler(&input), &found, &mut progress)?
                }
            };
            if !has_shrunk {
                return Ok((self.confirm(found, progress.smaller)?, progress.ran_out_of_time));
            }
        }
    }

    /// Takes the first of `candidates` that fails like `original`, if there is one and the budget lasts.
    fn shrink_once(
        &self,
        mut candidates: impl Iterator<Item = Vec<u8>>,
        original: &Found,
        progress: &mut Progress,
    ) -> Result<bool> {
        while progress.spent < BUDGET {
            let is_new = |input: &Vec<u8>| {
                !progress.tried.contains(&Digest::of(input)) && !self.forbidden.contains(&tokens_digest(input))
            };
            let round: Vec<Vec<u8>> = candidates.by_ref().filter(is_new).take(rayon::current_num_threads()).collect();
            progress.ran_out_of_time =
                !round.is_empty() && self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
            if round.is_empty() || progress.ran_out_of_time {
                break;
            }
            let failures: Vec<_> = parallel::try_map(&round, |input| self.try_quickly(input, progress.quick_cpu))?;
            // Booked one by one up to the first success, so that the number of cores changes nothing.
            for (input, failure) in round.iter().zip(failures) {
                if progress.spent >= BUDGET || !progress.tried.insert(Digest::of(input)) {
                    continue;
                }
                let broke_a_limit = |found: &Found| found.verdict.is_broken_limit();
                progress.spent += if failure.as_ref().is_some_and(broke_a_limit) { COST_OF_A_LIMIT } else { 1 };
                if let Some(found) = failure.filter(|found| fails_alike(found, original)) {
                    progress.smaller.push(found);
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn try_quickly(&self, input: &[u8], quick_cpu: Duration) -> Result<Option<Found>> {
        let Ok(stored) = self.generator.case_of(input.to_vec())? else { return Ok(None) };
        let full = stored.step.run.limits;
        let hurried = stored.step.with_limits(Limits {
            cpu: full.cpu.min(quick_cpu),
            wall: full.wall.min(quick_cpu * 3),
            ..full
        });
        Ok(Found::unless_passed(stored, self.generator.oracle.runner.sample(self.program, &hurried)?))
    }

    /// The smallest input that fails under the real limits too: a program that is only slow passes the later ones.
    fn confirm(&self, original: Found, smaller: Vec<Found>) -> Result<Found> {
        let (mut best, mut unknown) = (original, 0..smaller.len());
        let mut index = smaller.len().saturating_sub(1);
        while !unknown.is_empty() {
            let stored = &smaller[index].stored;
            let outcome = self.generator.oracle.runner.settle(self.program, [&stored.step])?.pop();
            match outcome
                .and_then(|outcome| Found::unless_passed(stored.clone(), outcome))
                .filter(|found| fails_alike(found, &best))
            {
                Some(found) => (best, unknown.start) = (found, index + 1),
                None => unknown.end = index,
            }
            index = unknown.start.midpoint(unknown.end);
        }
        Ok(best)
    }
}

fn fails_alike(one: &Found, other: &Found) -> bool {
    one.verdict == other.verdict && (one.verdict != Verdict::Crashed || one.failure.summary == other.failure.summary)
}
