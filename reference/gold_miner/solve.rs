//! Plays a game and writes its output.

use super::super::InputError;
use super::parse::Game;
use super::rules::{Event, Mine};

pub fn solve(input: &[u8]) -> Result<Vec<u8>, InputError> {
    let (game, _) = Game::parse(input)?;
    let mut mine = Mine::new(&game.map);
    let mut output = Vec::new();
    for &action in &game.actions {
        if mine.act(action) == Event::Light {
            let level = mine.height().max(1);
            output.extend(format!("MINE LEVEL:{level}\n").bytes());
            write_line(&mut output, mine.level(level));
        }
    }
    output.extend(b"FINAL BAG:\n");
    write_line(&mut output, mine.bag.iter().copied());
    output.extend(b"FINAL MAP:\n");
    for level in (1..=mine.height()).rev() {
        write_line(&mut output, mine.level(level));
    }
    Ok(output)
}

/// The last item on a line is followed by a space too.
fn write_line(output: &mut Vec<u8>, items: impl Iterator<Item = u8>) {
    output.extend(items.flat_map(|item| [item, b' ']));
    output.push(b'\n');
}
