//! Simpler games: fewer actions, levels and columns, then plainer cells.

use std::ops::Range;

use super::super::Candidates;
use super::super::grid::{Grid, spans};
use super::parse::{Action, Game};
use super::rules::{DIAMOND, GOLD, HOLE};
use super::validate::{first_lone_clover, overflows_int};

enum Edit {
    DropActions(Range<usize>),
    DropRows(Range<usize>),
    DropColumns(Range<usize>),
    /// Drops a dig along with its column's top item, so that later digs still find what they did.
    DropDig(usize),
    /// Closes the holes in some columns, which frees rows to be dropped.
    Settle(Range<usize>),
    Fill(Range<usize>, u8),
    /// Turns an action into a dig of this column.
    Aim(usize, i64),
}

pub fn shrink(input: &[u8]) -> Option<Candidates> {
    let (mut game, _) = Game::parse(input).ok()?;
    let before = complexity(&game);
    game.actions.iter_mut().filter(|action| overflows_int(action)).for_each(|action| *action = Action::Dig(-1));
    let simpler = edits(&game).into_iter().filter_map(move |edit| apply(&game, edit));
    let fit = simpler.filter(move |game| complexity(game) < before && first_lone_clover(game).is_none());
    Some(Box::new(fit.map(|game| game.text())))
}

fn edits(game: &Game) -> Vec<Edit> {
    let (Grid { rows, columns, .. }, actions) = (&game.map, game.actions.len());
    let share = |span: &Range<usize>, whole: usize| std::cmp::Reverse(span.len() * 1000 / whole);
    let mut cuts: Vec<_> = (spans(actions).map(|span| (share(&span, actions), Edit::DropActions(span))))
        .chain(spans(*rows).map(|span| (share(&span, *rows), Edit::DropRows(span))))
        .chain(spans(*columns).map(|span| (share(&span, *columns), Edit::DropColumns(span))))
        .collect();
    cuts.sort_by_key(|(share, _)| *share);
    let aims = (0..actions).flat_map(|index| [0, 1, 2, -1, *columns as i64].map(|column| Edit::Aim(index, column)));
    (cuts.into_iter().map(|(_, edit)| edit))
        .chain((0..actions).map(Edit::DropDig))
        .chain(spans(*columns).map(Edit::Settle))
        .chain(spans(rows * columns).flat_map(|span| [Edit::Fill(span.clone(), HOLE), Edit::Fill(span, GOLD)]))
        .chain(aims)
        .collect()
}

fn apply(game: &Game, edit: Edit) -> Option<Game> {
    let Game { mut map, mut actions } = game.clone();
    match edit {
        Edit::DropActions(span) => drop(actions.drain(span)),
        Edit::DropRows(span) => map = map.without_rows(&span),
        Edit::DropColumns(span) => {
            map = map.without_columns(&span);
            let (start, end) = (span.start as i64, span.end as i64);
            actions.retain(|action| !matches!(action, Action::Dig(x) if (start..end).contains(x)));
            for action in &mut actions {
                match action {
                    Action::Dig(x) if *x >= end => *x -= end - start,
                    _ => {}
                }
            }
        }
        Edit::DropDig(index) => {
            let Action::Dig(x) = actions.remove(index) else { return None };
            let x = usize::try_from(x).ok().filter(|&x| x < map.columns)?;
            let top = (0..map.rows).find(|&row| map.at(row, x) != HOLE)?;
            map.cells[top * map.columns + x] = HOLE;
        }
        Edit::Settle(span) => span.for_each(|x| {
            let mut items = (0..map.rows).map(|row| game.map.at(row, x)).filter(|&cell| cell != HOLE);
            for row in (0..map.rows).rev() {
                map.cells[row * map.columns + x] = items.next_back().unwrap_or(HOLE);
            }
        }),
        Edit::Fill(span, item) => {
            map.cells[span].iter_mut().filter(|cell| **cell != HOLE).for_each(|cell| *cell = item)
        }
        Edit::Aim(index, column) => actions[index] = Action::Dig(column),
    }
    Some(Game { map, actions })
}

/// Every candidate is lower in this order, which is why shrinking ends.
fn complexity(Game { map, actions }: &Game) -> (usize, usize, usize, u128) {
    let oddness = |cell: &u8| match *cell {
        HOLE => 0,
        GOLD => 1,
        DIAMOND => 2,
        _ => 3,
    };
    let altitude = (0..map.cells.len()).filter(|&at| map.cells[at] != HOLE).map(|at| map.rows - at / map.columns);
    let distance = |action: &Action| match *action {
        Action::Dig(x) => u128::from(x.unsigned_abs()),
        Action::Use => 0,
    };
    let size = map.rows + map.columns + actions.len();
    (size, map.cells.iter().map(oddness).sum(), altitude.sum(), actions.iter().map(distance).sum())
}
