//! Which boards are fit to be scored. The fair sizes are those of the course's own cases.

use super::super::InputError;
use super::super::grid::Grid;
use super::parse::{BOMB, parse};
use super::solve::{Budget, answer, search};

pub const FAIR_SIDE: usize = 10;
pub const FAIR_BOMBS: usize = 14;
const FAIR_MOVES: usize = 11;
/// A search with no visited set grows up to threefold with each move, so longer answers get more time.
const QUICK_MOVES: usize = 8;
const SLOW_FACTOR: u32 = 5;

/// Why a well-formed board has no answer, if it has none.
pub fn unsettled(input: &[u8]) -> Result<Option<InputError>, InputError> {
    let (board, line) = parse(input)?;
    Ok(answer(&board, line).err())
}

pub fn oversize(input: &[u8]) -> Option<String> {
    let (board, line) = parse(input).ok()?;
    too_large(&board).or_else(|| {
        let moves = answer(&board, line).ok()?.len();
        (moves > FAIR_MOVES).then(|| format!("the answer has {moves} moves, and a fair one has at most {FAIR_MOVES}"))
    })
}

pub fn time_factor(input: &[u8]) -> u32 {
    match parse(input).and_then(|(board, line)| answer(&board, line)) {
        Ok(moves) if moves.len() > QUICK_MOVES => SLOW_FACTOR,
        _ => 1,
    }
}

/// Whether the board is of a fair size and has an answer of a fair length.
pub fn is_fair(board: &Grid) -> bool {
    too_large(board).is_none() && search(board, Budget { states: usize::MAX, moves: FAIR_MOVES }).is_ok()
}

fn too_large(board: &Grid) -> Option<String> {
    let (rows, columns, bombs) = (board.rows, board.columns, board.places_of(BOMB).len());
    if rows.max(columns) > FAIR_SIDE {
        return Some(format!("the board is {rows} by {columns}, and a fair one is at most {FAIR_SIDE} by {FAIR_SIDE}"));
    }
    (bombs > FAIR_BOMBS).then(|| format!("the board has {bombs} bombs, and a fair one has at most {FAIR_BOMBS}"))
}
