//! Breadth-first search. Trying the moves in the order of their digits makes the first answer found the lowest.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::super::InputError;
use super::super::grid::Grid;
use super::parse::{BOMB, parse};
use super::rules::{Arena, MOVES, Move, Piece, is_solved};

const MOST_STATES: usize = 2_000_000;
/// A state grows with the number of bombs, so a crowded board gets fewer states in the same memory.
const MOST_PIECES: usize = 32_000_000;

/// Where a search gives up.
#[derive(Clone, Copy)]
pub struct Budget {
    pub states: usize,
    pub moves: usize,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoAnswer {
    #[error("the board is unsolvable: every sequence of moves leaves a bomb; move a bomb or an X")]
    Unsolvable,
    #[error("the search reached its limit of {0} states without an answer; use a smaller board or fewer bombs")]
    StateLimit(usize),
    #[error("the board has no answer of at most {0} moves")]
    MoveLimit(usize),
}

pub fn solve(input: &[u8]) -> Result<Vec<u8>, InputError> {
    let (board, line) = parse(input)?;
    let moves = answer(&board, line)?;
    Ok(if moves.is_empty() { b"0".to_vec() } else { moves.into_iter().map(|direction| direction as u8).collect() })
}

/// Searches with the full budget. A failure is blamed on the `line` where the board starts.
pub fn answer(board: &Grid, line: usize) -> Result<Vec<Move>, InputError> {
    let states = MOST_STATES.min(MOST_PIECES / board.places_of(BOMB).len().max(1));
    search(board, Budget { states, moves: usize::MAX }).map_err(|why| InputError { line, cause: why.to_string() })
}

/// The last move on the best way to a state.
struct Step {
    from: usize,
    direction: Option<Move>,
    depth: usize,
}

pub fn search(board: &Grid, budget: Budget) -> Result<Vec<Move>, NoAnswer> {
    let (mut arena, start) = Arena::new(board);
    if is_solved(&start) {
        return Ok(Vec::new());
    }
    if arena.strands_a_bomb(&start) {
        return Err(NoAnswer::Unsolvable);
    }
    // States are kept in the order found, so the visited set is the queue too.
    let mut states: IndexSet<Box<[Piece]>, FxBuildHasher> = IndexSet::from_iter([start.into()]);
    let mut steps = vec![Step { from: 0, direction: None, depth: 0 }];
    let mut next = Vec::new();
    let mut from = 0;
    while let Some(&Step { direction: last, depth, .. }) = steps.get(from) {
        if depth == budget.moves {
            return Err(NoAnswer::MoveLimit(budget.moves));
        }
        // The same move twice changes nothing.
        for direction in MOVES.into_iter().filter(|&direction| Some(direction) != last) {
            arena.shift(&states[from], direction, &mut next);
            let collided = next.len() < states[from].len();
            if states.contains(next.as_slice()) || (collided && arena.strands_a_bomb(&next)) {
                continue;
            }
            steps.push(Step { from, direction: Some(direction), depth: depth + 1 });
            if is_solved(&next) {
                return Ok(way_to_last(&steps));
            }
            if states.len() >= budget.states {
                return Err(NoAnswer::StateLimit(budget.states));
            }
            states.insert(next.as_slice().into());
        }
        from += 1;
    }
    Err(NoAnswer::Unsolvable)
}

fn way_to_last(steps: &[Step]) -> Vec<Move> {
    let backwards = std::iter::successors(steps.last(), |step| steps.get(step.from));
    let mut moves: Vec<Move> = backwards.map_while(|step| step.direction).collect();
    moves.reverse();
    moves
}
