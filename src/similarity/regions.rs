//! Finds which lines of two submissions match, for a person to look at. The score does not depend on it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::File;
use super::fingerprint::{Base, Run, runs};
use super::passage::{Passage, passages};

/// A match of fewer runs in a row is as a rule an idiom, and would only clutter the page.
const LEAST_RUNS: usize = 5;
/// Bounds the work on code that repeats one run many times.
const MAX_CANDIDATES: usize = 16;

/// A file's index, and a line counted from 0.
pub type Place = (usize, u32);

/// The lines of one side that hold code, each with the number of its match, if it is in one.
pub type Marks = BTreeMap<Place, Option<usize>>;

/// The marks of both sides. Matches are numbered from 1 in the first side's order, and each is on both sides.
pub fn matching_lines(sides: [&[File]; 2], base: &Base) -> [Marks; 2] {
    let passages = sides.map(|files| passages(files).list);
    let runs = passages.each_ref().map(|passages| runs(passages, base));
    let tiles = tiles(&runs);
    let mut marks = [0, 1].map(|side| mark(&passages[side], &runs[side], &tiles, side));

    let mut on_second = vec![false; tiles.len()];
    for &tile in marks[1].values().flatten() {
        on_second[tile] = true;
    }
    let mut numbers = HashMap::new();
    for &tile in marks[0].values().flatten().filter(|&&tile| on_second[tile]) {
        let next = numbers.len() + 1;
        numbers.entry(tile).or_insert(next);
    }
    for mark in marks.iter_mut().flat_map(Marks::values_mut) {
        *mark = mark.and_then(|tile| numbers.get(&tile).copied());
    }
    marks
}

/// Equal runs in a row.
#[derive(Clone, Copy)]
struct Tile {
    starts: [usize; 2],
    length: usize,
}

/// The longest matches first, with no run in two of them.
fn tiles([a, b]: &[Vec<Run>; 2]) -> Vec<Tile> {
    let mut places: HashMap<u64, Vec<usize>> = HashMap::new();
    for (at, run) in b.iter().enumerate() {
        places.entry(run.hash).or_default().push(at);
    }
    let follows = |runs: &[Run], at: usize| match (runs.get(at.wrapping_sub(1)), runs.get(at)) {
        (Some(last), Some(run)) => last.passage == run.passage && last.tokens.start + 1 == run.tokens.start,
        _ => false,
    };
    let goes_on = |i: usize, j: usize| follows(a, i) && follows(b, j) && a[i].hash == b[j].hash;

    let mut candidates = Vec::new();
    // For each offset between the two sides, how far the last match at that offset reached.
    let mut reached = vec![0; a.len() + b.len()];
    let mut budget = 4 * MAX_CANDIDATES * a.len();
    for (i, run) in a.iter().enumerate() {
        for &j in places.get(&run.hash).into_iter().flatten().take(MAX_CANDIDATES) {
            let reach = &mut reached[i + b.len() - j];
            if i >= *reach {
                let length = 1 + (1..budget).take_while(|step| goes_on(i + step, j + step)).count();
                budget = budget.saturating_sub(length);
                *reach = i + length;
                candidates.push(Tile { starts: [i, j], length });
            }
        }
    }
    candidates.sort_by_key(|tile| Reverse(tile.length));

    let mut taken = [vec![false; a.len()], vec![false; b.len()]];
    let mut tiles = Vec::new();
    for Tile { starts: [i, j], length } in candidates {
        let whole_passage = !follows(a, i) && !follows(a, i + length);
        let least = if whole_passage { length.min(LEAST_RUNS) } else { LEAST_RUNS };
        let mut step = 0;
        while step < length {
            let free = (step..length).take_while(|step| !taken[0][i + step] && !taken[1][j + step]).count();
            if free >= least {
                taken[0][i + step..][..free].fill(true);
                taken[1][j + step..][..free].fill(true);
                tiles.push(Tile { starts: [i + step, j + step], length: free });
            }
            step += free + 1;
        }
    }
    tiles
}

/// A line is marked when tiles cover more than half of its tokens, and goes to the one that covers most.
fn mark(passages: &[Passage], runs: &[Run], tiles: &[Tile], side: usize) -> Marks {
    let mut owners: Vec<Vec<Option<usize>>> = passages.iter().map(|passage| vec![None; passage.tokens.len()]).collect();
    for (index, tile) in tiles.iter().enumerate().rev() {
        for run in &runs[tile.starts[side]..][..tile.length] {
            owners[run.passage][run.tokens.clone()].fill(Some(index));
        }
    }
    let mut lines: HashMap<Place, Vec<Option<usize>>> = HashMap::new();
    for (passage, owners) in passages.iter().zip(owners) {
        for (token, owner) in passage.tokens.iter().zip(owners) {
            lines.entry((passage.file, token.line)).or_default().push(owner);
        }
    }
    let main_owner = |owners: Vec<Option<usize>>| {
        let mut covered: Vec<_> = owners.iter().flatten().copied().collect();
        covered.sort_unstable();
        let most = covered.chunk_by(|a, b| a == b).max_by_key(|same| same.len())?;
        (covered.len() * 2 > owners.len()).then_some(most[0])
    };
    lines.into_iter().map(|(place, owners)| (place, main_owner(owners))).collect()
}
