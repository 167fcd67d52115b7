//! A game as its input describes it, read from text and written back.

use super::super::grid::Grid;
use super::super::tokens::{InputError, Tokens, integer};

/// The most columns, levels and actions that the statement allows.
pub const MOST: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Dig(i64),
    Use,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Game {
    pub map: Grid,
    pub actions: Vec<Action>,
}

impl Game {
    /// The game, and the line of each of its actions.
    pub fn parse(input: &[u8]) -> Result<(Self, Vec<usize>), InputError> {
        let mut tokens = Tokens::new(input)?;
        let columns = tokens.count("the number of columns R", 0..=MOST)?;
        let levels = tokens.count("the number of levels L", 0..=MOST)?;
        let count = tokens.count("the number of actions N", 0..=MOST)?;
        let map = Grid::read(&mut tokens, levels, columns, "DGBFMCP_")?;
        let (mut actions, mut lines) = (Vec::new(), Vec::new());
        for number in 1..=count {
            let digs = tokens.read(format_args!("DIG or USE as action {number} of {count}"), |word| match word {
                b"DIG" => Some(true),
                b"USE" => Some(false),
                _ => None,
            })?;
            lines.push(tokens.line());
            actions.push(if digs { Action::Dig(tokens.read("a column after DIG", integer)?) } else { Action::Use });
        }
        tokens.finish("the map and the actions")?;
        Ok((Self { map, actions }, lines))
    }

    pub fn text(&self) -> Vec<u8> {
        let mut text = format!("{} {} {}\n", self.map.columns, self.map.rows, self.actions.len()).into_bytes();
        self.map.write(&mut text);
        for action in &self.actions {
            match action {
                Action::Dig(column) => text.extend(format!("DIG {column}\n").bytes()),
                Action::Use => text.extend(b"USE\n"),
            }
        }
        text
    }
}
