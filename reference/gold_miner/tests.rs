use std::collections::BTreeMap;

use proptest::prelude::*;

use super::super::Builtin::GoldMiner;
use super::super::Validity;
use super::super::grid::Grid;
use super::super::tests::{lines, seeded, solved};
use super::parse::{Action, Game};

/// A second reading of the rules, which knows no columns or edges: just items at (level, x).
#[derive(Default)]
struct Model {
    width: i64,
    items: BTreeMap<(i64, i64), char>,
    bag: String,
    tools: String,
    unsettled: bool,
}

impl Model {
    fn top(&self, wanted: impl Fn(i64) -> bool) -> i64 {
        self.items.keys().rev().find(|(_, x)| wanted(*x)).map_or(0, |(level, _)| *level)
    }

    fn row(&self, level: i64) -> String {
        (0..self.width).map(|x| format!("{} ", self.items.get(&(level, x)).unwrap_or(&'_'))).collect::<String>() + "\n"
    }

    fn dig(&mut self, x: i64) {
        let level = self.top(|other| other == x);
        match self.items.remove(&(level, x)) {
            Some(item @ ('D' | 'G')) => self.bag.push(item),
            Some(item @ ('F' | 'M')) => self.tools.push(item),
            Some('P') => self.bag = self.bag.trim_end_matches('G').into(),
            Some('B') => self.items.retain(|at, _| (at.0 - level).abs() > 1 || (at.1 - x).abs() > 1),
            Some('C') if !self.bag.is_empty() => {
                let top = self.top(|other| (other - x).abs() <= 2);
                self.unsettled |= top < level;
                for other in (0..self.width).filter(|other| top > 0 && (other - x).abs() <= 2) {
                    self.items.extend((1..=3).map(|up| ((top + up, other), self.bag.chars().last().unwrap())));
                }
            }
            _ => {}
        }
    }

    /// The output, and whether the game reached the unsettled rule.
    fn play(Game { map, actions }: &Game) -> (String, bool) {
        let mut model = Self { width: map.columns as i64, ..Self::default() };
        for (at, &cell) in map.cells.iter().enumerate().filter(|(_, cell)| **cell != b'_') {
            model.items.insert(((map.rows - at / map.columns) as i64, (at % map.columns) as i64), cell.into());
        }
        let mut output = String::new();
        for action in actions {
            match action {
                Action::Dig(x) => model.dig(*x),
                Action::Use if model.tools.is_empty() => {}
                Action::Use if model.tools.remove(0) == 'M' => (0..model.width).for_each(|x| model.dig(x)),
                Action::Use => {
                    let level = model.top(|_| true).max(1);
                    output += &format!("MINE LEVEL:{level}\n{}", model.row(level));
                }
            }
        }
        let bag: String = model.bag.chars().flat_map(|loot| [loot, ' ']).collect();
        let rows: String = (1..=model.top(|_| true)).rev().map(|level| model.row(level)).collect();
        (format!("{output}FINAL BAG:\n{bag}\nFINAL MAP:\n{rows}"), model.unsettled)
    }
}

fn games() -> impl Strategy<Value = Game> {
    (0..8usize, 0..6usize).prop_flat_map(|(columns, rows)| {
        let cells = prop::collection::vec(prop::sample::select(&b"DGGBFMMCCP_"[..]), rows * columns);
        let action = prop_oneof![1 => Just(Action::Use), 2 => (-1..=columns as i64).prop_map(Action::Dig)];
        (cells, prop::collection::vec(action, 0..30))
            .prop_map(move |(cells, actions)| Game { map: Grid { rows, columns, cells }, actions })
    })
}

proptest! {
    #![proptest_config(seeded(800))]

    #[test]
    fn agrees_with_a_naive_model(game in games()) {
        let (output, unsettled) = Model::play(&game);
        prop_assert_eq!(String::from_utf8(GoldMiner.solve(&game.text()).unwrap()).unwrap(), output);
        prop_assert_eq!(GoldMiner.validate(&game.text()) != Validity::Valid, unsettled);
    }
}

#[test]
fn worked_examples() {
    for (input, output) in [
        ("0 0 0/", "FINAL BAG://FINAL MAP:/"),
        ("0 3 2////DIG 0/USE/", "FINAL BAG://FINAL MAP:/"),
        ("2 1 2/F _/DIG 0/USE/", "MINE LEVEL:1/_ _ /FINAL BAG://FINAL MAP:/"),
        ("3 1 1/B B G/DIG 0/", "FINAL BAG://FINAL MAP:/_ _ G /"),
        ("3 3 2/_ _ P/_ _ P/G C P/DIG 0/DIG 1/", "FINAL BAG:/G /FINAL MAP:/G G G /G G G /G G G /_ _ P /_ _ P /_ _ P /"),
    ] {
        assert_eq!(solved(GoldMiner, input), output);
    }
}

#[test]
fn a_huge_column_is_skipped_and_warned_of() {
    for column in ["4294967296", "18446744073709551616", "-99999999999999999999999999", "2147483648"] {
        let input = format!("1 1 1/G/DIG {column}/");
        assert_eq!(solved(GoldMiner, &input), "FINAL BAG://FINAL MAP:/G /");
        assert_eq!(GoldMiner.validate(&lines(&input)), Validity::Valid);
        assert!(GoldMiner.oversize(&lines(&input)).unwrap().starts_with("line 3: the column does not fit"));
        assert!(GoldMiner.shrink(&lines(&input)).all(|simpler| GoldMiner.oversize(&simpler).is_none()));
    }
    assert_eq!(GoldMiner.oversize(&lines("1 1 1/G/DIG -2147483648/")), None);
}

#[test]
fn a_lone_clover_is_unsettled_unless_the_bag_is_empty() {
    let Validity::Unsettled(why) = GoldMiner.validate(&lines("2 1 2/G C/DIG 0//DIG 1/")) else { panic!("settled") };
    assert!(why.starts_with("line 5: the clover dug from column 1 "), "{why}");
    assert_eq!(GoldMiner.validate(&lines("2 1 1/G C/DIG 1/")), Validity::Valid);
    assert_eq!(GoldMiner.validate(&lines("1 1 1/C/DIG 0/")), Validity::Valid);
}

#[test]
fn bad_input_names_its_line_and_cause() {
    for (input, error) in [
        ("", "line 1: expected the number of columns R (0 to 100), but the input ends"),
        ("1 101 0/", "line 1: expected the number of levels L (0 to 100), but found \"101\""),
        ("1 1 -1/", "line 1: expected the number of actions N (0 to 100), but found \"-1\""),
        ("2 1 0/GD/", "line 2: expected one of DGBFMCP_ as cell 1 of 2 in row 1 of 1, but found \"GD\""),
        ("1 1 2/G/USE/dig 0/", "line 4: expected DIG or USE as action 2 of 2, but found \"dig\""),
        ("1 1 1/G/DIG -/", "line 3: expected a column after DIG, but found \"-\""),
        (
            "1 1 0/G/USE/",
            "line 3: expected nothing after the map and the actions that the first line announces, but found \"USE\"",
        ),
    ] {
        assert_eq!(solved(GoldMiner, input), error);
    }
}
