//! A rectangle of one-letter cells as both assignments write it, and the ways to cut one down.

use std::ops::Range;

use super::tokens::{InputError, Tokens};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid {
    pub rows: usize,
    pub columns: usize,
    /// Row by row, from the top.
    pub cells: Vec<u8>,
}

impl Grid {
    pub fn from_fn(rows: usize, columns: usize, mut cell: impl FnMut(usize, usize) -> u8) -> Self {
        Self { rows, columns, cells: (0..rows * columns).map(|at| cell(at / columns, at % columns)).collect() }
    }

    /// Reads `rows` times `columns` words, each one of `letters`.
    pub fn read(tokens: &mut Tokens, rows: usize, columns: usize, letters: &str) -> Result<Self, InputError> {
        let letter = |word: &[u8]| word.first().copied().filter(|c| word.len() == 1 && letters.as_bytes().contains(c));
        let cells = (0..rows * columns).map(|at| {
            let (row, cell) = (at / columns + 1, at % columns + 1);
            tokens.read(format_args!("one of {letters} as cell {cell} of {columns} in row {row} of {rows}"), letter)
        });
        Ok(Self { rows, columns, cells: cells.collect::<Result<_, _>>()? })
    }

    /// Appends the rows, with LF and no trailing spaces.
    pub fn write(&self, text: &mut Vec<u8>) {
        for row in 0..self.rows {
            text.extend((0..self.columns).flat_map(|column| [b' ', self.at(row, column)]).skip(1));
            text.push(b'\n');
        }
    }

    pub fn at(&self, row: usize, column: usize) -> u8 {
        self.cells[row * self.columns + column]
    }

    pub fn places_of(&self, letter: u8) -> Vec<usize> {
        (0..self.cells.len()).filter(|&at| self.cells[at] == letter).collect()
    }

    pub fn with(&self, places: impl IntoIterator<Item = usize>, letter: u8) -> Self {
        let mut grid = self.clone();
        places.into_iter().for_each(|at| grid.cells[at] = letter);
        grid
    }

    pub fn without_rows(&self, cut: &Range<usize>) -> Self {
        Self::from_fn(self.rows - cut.len(), self.columns, |row, column| self.at(before_cut(row, cut), column))
    }

    pub fn without_columns(&self, cut: &Range<usize>) -> Self {
        Self::from_fn(self.rows, self.columns - cut.len(), |row, column| self.at(row, before_cut(column, cut)))
    }
}

/// Where the thing now at `index` was before `cut` was taken out.
fn before_cut(index: usize, cut: &Range<usize>) -> usize {
    if index < cut.start { index } else { index + cut.len() }
}

/// All of `0..length`, then its halves, its quarters and so on down to single places, each time from the end.
pub fn spans(length: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::successors((length > 0).then_some(length), |&width| (width > 1).then(|| width.div_ceil(2)))
        .flat_map(move |width| (0..length).step_by(width).rev().map(move |start| start..length.min(start + width)))
}
