//! Which games are fit to be scored.

use super::super::InputError;
use super::parse::{Action, Game};
use super::rules::{Event, Mine};

/// Where a well-formed game reaches the rule that the statement leaves open, if it does.
pub fn unsettled(input: &[u8]) -> Result<Option<InputError>, InputError> {
    let (game, lines) = Game::parse(input)?;
    Ok(first_lone_clover(&game).map(|(action, column)| InputError {
        line: lines[action],
        cause: format!(
            "the clover dug from column {column} is higher than everything within two columns of it, and the \
             statement does not say where its loot then goes; put an item beside it, at its level or above"
        ),
    }))
}

/// The index of the action and the clover's column.
pub fn first_lone_clover(game: &Game) -> Option<(usize, usize)> {
    let mut mine = Mine::new(&game.map);
    game.actions.iter().enumerate().find_map(|(index, &action)| match mine.act(action) {
        Event::LoneClover { column } => Some((index, column)),
        Event::Nothing | Event::Light => None,
    })
}

pub fn oversize(input: &[u8]) -> Option<String> {
    let (game, lines) = Game::parse(input).ok()?;
    let (_, line) = game.actions.iter().zip(lines).find(|(action, _)| overflows_int(action))?;
    Some(format!("line {line}: the column does not fit a 32-bit int, which is what most programs read it into"))
}

pub fn overflows_int(action: &Action) -> bool {
    matches!(*action, Action::Dig(column) if i32::try_from(column).is_err())
}
