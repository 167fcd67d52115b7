//! Simpler boards: fewer rows and columns, then fewer bombs, then fewer walls.

use super::super::Candidates;
use super::super::grid::{Grid, spans};
use super::parse::{BOMB, OPEN, WALL, parse, text};
use super::rules::{MOVES, shifted};
use super::validate::{FAIR_BOMBS, is_fair};

pub fn shrink(input: &[u8]) -> Option<Candidates> {
    let (board, _) = parse(input).ok()?;
    let before = complexity(&board);
    // Some faults show only after a move, and the board after that move is often easier to cut.
    let moved = MOVES.map(|direction| shifted(&board, direction));
    let candidates = cuts(&board).chain(moved.clone()).chain(clearings(board));
    let candidates = candidates.chain(moved.into_iter().flat_map(|board| cuts(&board)));
    let fit = candidates.filter(move |board| complexity(board) < before && is_fair(board));
    Some(Box::new(fit.map(|board| text(&board))))
}

/// The board without some rows or columns, the smallest first.
fn cuts(board: &Grid) -> impl Iterator<Item = Grid> + use<> {
    let mut boards: Vec<Grid> = (spans(board.rows).map(|span| board.without_rows(&span)))
        .chain(spans(board.columns).map(|span| board.without_columns(&span)))
        .filter(|board| !board.cells.is_empty())
        .collect();
    boards.sort_by_key(|board| board.cells.len());
    boards.into_iter().flat_map(evened)
}

/// A cut can leave an odd number of bombs. Any one of them may then go.
fn evened(board: Grid) -> Vec<Grid> {
    match board.places_of(BOMB) {
        bombs if bombs.len() % 2 == 0 => vec![board],
        bombs => bombs.into_iter().take(FAIR_BOMBS + 1).map(|bomb| board.with([bomb], OPEN)).collect(),
    }
}

/// The board without a pair of bombs, or without some walls.
fn clearings(board: Grid) -> impl Iterator<Item = Grid> {
    let (mut bombs, walls) = (board.places_of(BOMB), board.places_of(WALL));
    bombs.truncate(FAIR_BOMBS + 2);
    let pairs = (0..bombs.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let places: Vec<Vec<usize>> = (pairs.map(|(first, second)| vec![bombs[first], bombs[second]]))
        .chain(spans(walls.len()).map(|span| walls[span].to_vec()))
        .collect();
    places.into_iter().map(move |places| board.with(places, OPEN))
}

/// Every candidate is lower in this order, which is why shrinking ends.
fn complexity(board: &Grid) -> (usize, usize, usize) {
    (board.cells.len(), board.places_of(BOMB).len(), board.places_of(WALL).len())
}
