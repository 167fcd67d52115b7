//! A board, read from text and written back.

use super::super::grid::Grid;
use super::super::tokens::{InputError, Tokens};

pub const OPEN: u8 = b'O';
pub const WALL: u8 = b'X';
pub const BOMB: u8 = b'B';

/// The statement sets no limit. This one lets a place on the board fit in 15 bits.
const LONGEST_SIDE: usize = 100;

/// The board, and the line on which it starts.
pub fn parse(input: &[u8]) -> Result<(Grid, usize), InputError> {
    let mut tokens = Tokens::new(input)?;
    let rows = tokens.count("the number of rows", 1..=LONGEST_SIDE)?;
    let line = tokens.line();
    let columns = tokens.count("the number of columns", 1..=LONGEST_SIDE)?;
    let board = Grid::read(&mut tokens, rows, columns, "OXB")?;
    tokens.finish("the cells")?;
    match board.places_of(BOMB).len() {
        bombs if bombs % 2 == 0 => Ok((board, line)),
        bombs => {
            let cause =
                format!("the board has an odd number of bombs ({bombs}), so one is always left; add or remove one");
            Err(InputError { line, cause })
        }
    }
}

pub fn text(board: &Grid) -> Vec<u8> {
    let mut text = format!("{} {}\n", board.rows, board.columns).into_bytes();
    board.write(&mut text);
    text
}
