//! Scores every pair: the weight of the runs that both have, over the weight of all their runs.
//!
//! Weights are whole numbers, so a score depends on no order of summing.

use std::collections::HashSet;
use std::fmt;

use rayon::prelude::*;

use super::fingerprint::Fingerprint;

/// A run that no more than this many have keeps its full weight, so a ring cannot hide itself.
const RING: f64 = 5.0;
/// Imagined classmates who share nothing. They keep a small class from deciding what is common.
const STRANGERS: f64 = 20.0;
/// A run that nobody else in a large class has is as likely to be a disguise as to be work.
const UNSHARED: f64 = 0.5;
/// An idle run weighs this many times less than one that does something.
const IDLE_DIVISOR: u64 = 4;
/// Each side counts as at least this many runs of full weight: to share next to nothing proves nothing.
const LEAST_RUNS: u64 = 15;
const FULL_WEIGHT: u64 = 1 << 24;

/// From 0 to 1, in ten-thousandths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score(u16);

impl Score {
    const ONE: u16 = 10_000;

    fn share(part: u64, whole: u64) -> Self {
        Self((part * u64::from(Self::ONE) / whole) as u16)
    }

    pub fn fraction(self) -> f64 {
        f64::from(self.0) / f64::from(Self::ONE)
    }

    /// Rounded down, so that a pair under the threshold never looks as if it were at it.
    pub fn percent(self) -> u16 {
        self.0 / 100
    }
}

impl fmt::Display for Score {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{:04}", self.0 / Self::ONE, self.0 % Self::ONE)
    }
}

/// Two submissions by index. `a` is the lower, and always a student.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair {
    a: u32,
    b: u32,
    pub score: Score,
}

impl Pair {
    pub fn sides(self) -> [usize; 2] {
        [self.a as usize, self.b as usize]
    }
}

/// The pairs of each of the first `students` with every later submission, highest score first.
pub fn score_pairs(prints: &[Fingerprint], students: usize) -> Vec<Pair> {
    let index = Index::new(prints);
    let mut pairs: Vec<_> = (0..students).into_par_iter().flat_map_iter(|a| index.row(a)).collect();
    pairs.par_sort_unstable_by_key(|pair| (std::cmp::Reverse(pair.score), pair.a, pair.b));
    pairs
}

/// The weight of a run that `holders` of `class` different submissions have, from 0 to 1.
fn rarity(holders: usize, class: usize) -> f64 {
    let everyone = class as f64 + STRANGERS;
    if holders <= 1 {
        // In a small class most honest code is unshared, so it keeps nearly its full weight.
        return (UNSHARED * class as f64 + STRANGERS) / everyone;
    }
    let surprise = |holders: f64| (everyone / holders).ln();
    (surprise(RING.max(holders as f64)) / surprise(RING)).powi(2)
}

/// One submission's copy of a run.
struct Holding {
    key: u64,
    holder: u32,
    weight: u32,
}

struct Index {
    /// By key, then by holder.
    holdings: Vec<Holding>,
    /// For each submission, its places in `holdings` that a later submission shares.
    shared: Vec<Vec<u32>>,
    totals: Vec<u64>,
}

impl Index {
    fn new(prints: &[Fingerprint]) -> Self {
        // However many hand in the same program, it stays one program.
        let mut seen = HashSet::new();
        let is_first: Vec<bool> = prints.iter().map(|print| seen.insert(&print.keys)).collect();
        let weights: Vec<u32> =
            (0..=seen.len()).map(|holders| (rarity(holders, seen.len()) * FULL_WEIGHT as f64) as u32).collect();

        let mut holdings = Vec::with_capacity(prints.iter().map(|print| print.keys.len()).sum());
        for (print, holder) in prints.iter().zip(0..) {
            // Until the holders are counted, `weight` is what the run's weight will be divided by.
            let divisors = print.idle.iter().map(|&idle| if idle { IDLE_DIVISOR as u32 } else { 1 });
            holdings.extend(print.keys.iter().zip(divisors).map(|(&key, weight)| Holding { key, holder, weight }));
        }
        holdings.par_sort_unstable_by_key(|holding| (holding.key, holding.holder));

        let mut shared = vec![Vec::new(); prints.len()];
        let mut totals = vec![0; prints.len()];
        let mut place = 0;
        for same in holdings.chunk_by_mut(|a, b| a.key == b.key) {
            let holders = same.iter().filter(|holding| is_first[holding.holder as usize]).count();
            let last = place + same.len() as u32 - 1;
            for holding in same {
                holding.weight = weights[holders.min(seen.len())] / holding.weight;
                totals[holding.holder as usize] += u64::from(holding.weight);
                if place < last {
                    shared[holding.holder as usize].push(place);
                }
                place += 1;
            }
        }
        Self { holdings, shared, totals }
    }

    fn row(&self, a: usize) -> impl Iterator<Item = Pair> {
        let mut matched = vec![0; self.totals.len()];
        for &place in &self.shared[a] {
            let own = &self.holdings[place as usize];
            for other in self.holdings[place as usize + 1..].iter().take_while(|other| other.key == own.key) {
                matched[other.holder as usize] += u64::from(own.weight + other.weight);
            }
        }
        (a + 1..self.totals.len()).map(move |b| {
            let whole = (self.totals[a] + self.totals[b]).max(2 * LEAST_RUNS * FULL_WEIGHT);
            Pair { a: a as u32, b: b as u32, score: Score::share(matched[b], whole) }
        })
    }
}
