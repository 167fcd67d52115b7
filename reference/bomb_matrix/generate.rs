//! Random boards: open or walled, sparse or crowded, with bombs scattered or lined up.

use super::super::dice::Dice;
use super::super::grid::Grid;
use super::parse::{BOMB, OPEN, WALL, text};
use super::solve::{Budget, search};
use super::validate::{FAIR_BOMBS, FAIR_SIDE};

/// A board that needs more states than this is slow to make and slower for a student's program to solve.
const STATES: usize = 600;

pub fn generate(dice: &mut Dice, size: usize) -> Vec<u8> {
    // One move short of what is fair: with no visited set, some 11-move boards come too near the limits.
    let budget = Budget { states: STATES, moves: 10.min(5 + size / 8) };
    let longest_side = FAIR_SIDE.min(4 + size / 12);
    let (rows, columns) = (dice.extent(longest_side), dice.extent(longest_side));
    if rows * columns == 1 || dice.percent(2) {
        return text(&random_board(dice, rows, columns, 0));
    }
    // Most boards have short answers, so some inputs are the hardest of several.
    let mut wanted = dice.pick(&[1, 1, 2, 2 + size / 8]);
    let mut hardest = (0, Grid::from_fn(rows, columns, |_, _| OPEN));
    while wanted > 0 {
        let pairs = dice.between(1, FAIR_BOMBS.min(rows * columns) / 2);
        let board = random_board(dice, rows, columns, 2 * pairs);
        if let Ok(moves) = search(&board, budget) {
            wanted -= 1;
            if moves.len() > hardest.0 {
                hardest = (moves.len(), board);
            }
        }
    }
    text(&hardest.1)
}

fn random_board(dice: &mut Dice, rows: usize, columns: usize, bombs: usize) -> Grid {
    let walls = dice.pick(&[0, 8, 15, 25, 35]);
    let mut board = Grid::from_fn(rows, columns, |_, _| if dice.percent(walls) { WALL } else { OPEN });
    let longest_run = dice.pick(&[1, 1, 4, 6]);
    let mut left = bombs;
    while left > 0 {
        let (mut row, mut column, across) = (dice.below(rows), dice.below(columns), dice.percent(50));
        for _ in 0..dice.extent(longest_run).min(left) {
            left -= usize::from(std::mem::replace(&mut board.cells[row * columns + column], BOMB) != BOMB);
            let step = dice.pick(&[1, 1, 1, 2]);
            if across { column = (column + step) % columns } else { row = (row + step) % rows }
        }
    }
    board
}
