//! Random games. Each has its own mix of items and habits of play, so that rare meetings are common in some.

use super::super::dice::Dice;
use super::super::grid::Grid;
use super::parse::{Action, Game, MOST};
use super::rules::{Event, HOLE, Mine};

/// A letter's share of a mix is its share of the map.
const MIXES: [&[u8]; 9] =
    [b"DGBFMCP", b"DDGGGBFMCP", b"DGGCCM", b"DGMMCCBB", b"DGBBBF", b"DDGGGGPP", b"DGFFMM", b"DGGMMPC", b"BFFM"];

pub fn generate(dice: &mut Dice, size: usize) -> Vec<u8> {
    let map = random_map(dice, size);
    let count = if dice.percent(2) { 0 } else { dice.extent(MOST.min(4 + 2 * size)) };
    let actions = random_play(dice, &map, count);
    Game { map, actions }.text()
}

fn random_map(dice: &mut Dice, size: usize) -> Grid {
    // Growth is slow at first, because most faults show on a small map.
    let most = 3 + (size * 27 + size * size * 70 / 100) / 100;
    let mut side = || match dice.below(50) {
        0 => 0,
        // A thin map is one that the actions can empty.
        1..=7 => dice.between(1, 3),
        _ => dice.extent(most),
    };
    let (columns, levels) = (side(), side());
    let mix = dice.pick(&MIXES);
    let holes = dice.pick(&[0, 0, 0, 10, 25, 60]);
    let roughness = dice.pick(&[0, 0, 0, 1, 2, levels]);
    let surface: Vec<usize> = (0..columns).map(|_| dice.between(0, roughness)).collect();
    Grid::from_fn(levels, columns, |row, x| if row < surface[x] || dice.percent(holes) { HOLE } else { dice.pick(mix) })
}

/// Plays as it chooses, so as to use the tools that it holds and to step round the unsettled rule.
fn random_play(dice: &mut Dice, map: &Grid, count: usize) -> Vec<Action> {
    let mut mine = Mine::new(map);
    let eagerness = dice.pick(&[20, 50, 90]);
    let strays = dice.pick(&[0, 5, 20]);
    let mut actions = Vec::new();
    for _ in 0..count * 4 {
        if actions.len() == count {
            break;
        }
        let action = if dice.percent(if mine.tools.is_empty() { 6 } else { eagerness }) {
            Action::Use
        } else if dice.percent(strays) {
            let width = map.columns as i64;
            Action::Dig(dice.pick(&[-1, -1, -2, width, width, width + 1, 256, i32::MAX.into(), i32::MIN.into()]))
        } else {
            Action::Dig(dice.below(map.columns) as i64)
        };
        let mut next = mine.clone();
        if !matches!(next.act(action), Event::LoneClover { .. }) {
            mine = next;
            actions.push(action);
        }
    }
    actions
}
