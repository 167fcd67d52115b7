//! What a move does.
//!
//! The walls that a board starts with never change, so a state lists only the rest, as sorted places: first the bombs,
//! then the craters (the Xs that collisions left). A move costs time by the bomb rather than by the cell.

use super::super::grid::Grid;
use super::parse::{BOMB, OPEN, WALL};

/// A place on the board, with `CRATER` set if it holds no bomb but an X.
pub type Piece = u16;
const CRATER: Piece = 1 << 15;

/// Each has the value of its digit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Move {
    Up = b'1',
    Right,
    Down,
    Left,
}

pub const MOVES: [Move; 4] = [Move::Up, Move::Right, Move::Down, Move::Left];

pub fn is_solved(state: &[Piece]) -> bool {
    state.first().is_none_or(|&piece| piece >= CRATER)
}

/// The starting walls, framed by more walls so that no slide needs to look for the edge.
pub struct Arena(Grid);

impl Arena {
    /// The arena and the state in which it starts.
    pub fn new(board: &Grid) -> (Self, Vec<Piece>) {
        let framed = Grid::from_fn(board.rows + 2, board.columns + 2, |row, column| {
            let inside = (1..=board.rows).contains(&row) && (1..=board.columns).contains(&column);
            if inside { board.at(row - 1, column - 1) } else { WALL }
        });
        let bombs = framed.places_of(BOMB);
        let state = bombs.iter().map(|&at| at as Piece).collect();
        (Self(framed.with(bombs, OPEN)), state)
    }

    /// Puts in `next` the state that `direction` makes of `state`.
    pub fn shift(&mut self, state: &[Piece], direction: Move, next: &mut Vec<Piece>) {
        let (bombs, craters) = state.split_at(state.partition_point(|&piece| piece < CRATER));
        for &crater in craters {
            self.0.cells[place(crater)] = WALL;
        }
        next.clear();
        let row = self.0.columns as isize;
        // The bombs nearest the end that they move towards go first, so they are the ones that pair off.
        match direction {
            Move::Up => bombs.iter().for_each(|&bomb| self.slide(bomb, -row, next)),
            Move::Right => bombs.iter().rev().for_each(|&bomb| self.slide(bomb, 1, next)),
            Move::Down => bombs.iter().rev().for_each(|&bomb| self.slide(bomb, row, next)),
            Move::Left => bombs.iter().for_each(|&bomb| self.slide(bomb, -1, next)),
        }
        next.extend_from_slice(craters);
        for piece in next.iter_mut() {
            if std::mem::replace(&mut self.0.cells[place(*piece)], OPEN) == WALL {
                *piece |= CRATER;
            }
        }
        next.sort_unstable();
    }

    /// A bomb stops before a wall. If it meets a resting bomb instead, the two become one X where that one lay.
    fn slide(&mut self, bomb: Piece, step: isize, landed: &mut Vec<Piece>) {
        let cells = self.0.cells.as_mut_slice();
        let mut ahead = place(bomb).wrapping_add_signed(step);
        while cells[ahead] == OPEN {
            ahead = ahead.wrapping_add_signed(step);
        }
        if cells[ahead] == BOMB {
            cells[ahead] = WALL;
        } else {
            let rest = ahead.wrapping_add_signed(-step);
            cells[rest] = BOMB;
            landed.push(rest as Piece);
        }
    }

    /// Whether Xs shut an odd number of bombs into one area. No X ever goes away, so one of them must survive.
    pub fn strands_a_bomb(&self, state: &[Piece]) -> bool {
        let (mut cells, row) = (self.0.cells.clone(), self.0.columns);
        for &piece in state {
            cells[place(piece)] = letter(piece);
        }
        let mut flood = Vec::with_capacity(cells.len());
        state.iter().any(|&piece| {
            let mut odd = false;
            flood.push(place(piece));
            while let Some(at) = flood.pop() {
                let cell = std::mem::replace(&mut cells[at], WALL);
                if cell != WALL {
                    odd ^= cell == BOMB;
                    flood.extend([at - row, at - 1, at + 1, at + row]);
                }
            }
            odd
        })
    }

    /// The board that a state stands for.
    pub fn board(&self, state: &[Piece]) -> Grid {
        let mut framed = self.0.clone();
        for &piece in state {
            framed.cells[place(piece)] = letter(piece);
        }
        Grid::from_fn(framed.rows - 2, framed.columns - 2, |row, column| framed.at(row + 1, column + 1))
    }
}

fn letter(piece: Piece) -> u8 {
    if piece < CRATER { BOMB } else { WALL }
}

fn place(piece: Piece) -> usize {
    usize::from(piece & !CRATER)
}

/// The board after one move.
pub fn shifted(board: &Grid, direction: Move) -> Grid {
    let (mut arena, state) = Arena::new(board);
    let mut next = Vec::new();
    arena.shift(&state, direction, &mut next);
    arena.board(&next)
}
