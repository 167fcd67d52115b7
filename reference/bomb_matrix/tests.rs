use proptest::prelude::*;

use super::super::Builtin::BombMatrix;
use super::super::Validity;
use super::super::grid::Grid;
use super::super::tests::{lines, seeded, solved};
use super::parse::text;
use super::rules::{MOVES, Move, shifted};
use super::solve::{Budget, NoAnswer, search};

/// A board written with `/` between its rows and no spaces.
fn board(rows: &str) -> Grid {
    let rows: Vec<&str> = rows.split('/').collect();
    Grid { rows: rows.len(), columns: rows[0].len(), cells: rows.concat().into_bytes() }
}

fn answer_to(rows: &str) -> String {
    solved(BombMatrix, std::str::from_utf8(&text(&board(rows))).unwrap())
}

/// A second reading of a move: turn the board until the move is to the left, and rewrite each run as text.
fn naive_shift(start: &Grid, direction: Move) -> Grid {
    let turn = |grid: Grid, _| Grid::from_fn(grid.columns, grid.rows, |row, x| grid.at(x, grid.columns - 1 - row));
    let turns = usize::from(direction as u8 - b'0');
    let mut grid = (0..turns).fold(start.clone(), turn);
    for row in grid.cells.chunks_mut(grid.columns) {
        let rewrite = |run: &str| format!("{:O<1$}", run.replace('O', "").replace("BB", "X"), run.len());
        let runs: Vec<String> = std::str::from_utf8(row).unwrap().split('X').map(rewrite).collect();
        row.copy_from_slice(runs.join("X").as_bytes());
    }
    (turns..4).fold(grid, turn)
}

/// The lowest sequence of at most `moves` moves, in dictionary order and with no visited set.
fn naive_search(grid: &Grid, moves: usize) -> Option<Vec<Move>> {
    if !grid.cells.contains(&b'B') {
        return Some(Vec::new());
    }
    let left = moves.checked_sub(1)?;
    MOVES.into_iter().find_map(|direction| {
        let next = Some(naive_shift(grid, direction)).filter(|next| next != grid)?;
        Some([vec![direction], naive_search(&next, left)?].concat())
    })
}

fn boards(longest: usize) -> impl Strategy<Value = Grid> {
    (1..=longest, 1..=longest).prop_flat_map(|(rows, columns)| {
        prop::collection::vec(prop::sample::select(&b"OOOBBBX"[..]), rows * columns).prop_map(move |cells| {
            let grid = Grid { rows, columns, cells };
            let bombs = grid.places_of(b'B');
            grid.with(bombs.iter().copied().take(bombs.len() % 2), b'O')
        })
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn moves_agree_with_a_naive_model(grid in boards(12)) {
        for direction in MOVES {
            prop_assert_eq!(shifted(&grid, direction), naive_shift(&grid, direction));
        }
    }

    #[test]
    fn answers_agree_with_a_naive_search(grid in boards(4)) {
        let expected = (0..=5).find_map(|moves| naive_search(&grid, moves));
        let found = search(&grid, Budget { states: usize::MAX, moves: usize::MAX }).ok();
        prop_assert_eq!(found.filter(|moves| moves.len() <= 5), expected);
    }
}

#[test]
fn every_frame_of_the_statement() {
    assert_eq!(shifted(&board("OBOO/OOBO/OBOO/BBBO"), Move::Up), board("BXXO/OBOO/OOOO/OOOO"));
    assert_eq!(shifted(&board("OOOO/BOXO/BBXO/BOOO"), Move::Right), board("OOOO/OBXO/OXXO/OOOB"));
    let examples: [(&str, &[&str]); 3] = [
        ("12", &["OOOBO/BOOOO/OBOOO/OOOOB", "BBOBB/OOOOO/OOOOO/OOOOO", "OOOXX/OOOOO/OOOOO/OOOOO"]),
        (
            "141",
            &[
                "OOOBO/XBOOO/OXOOO/BOXOB/OBOOO/OOOOB",
                "OBOBX/XOOOO/BXOOO/OBXOO/OOOOO/OOOOO",
                "XOOOX/XOOOO/BXOOO/BOXOO/OOOOO/OOOOO",
                "XOOOX/XOOOO/XXOOO/OOXOO/OOOOO/OOOOO",
            ],
        ),
        (
            "1341",
            &[
                "OOOBOXXOOO/XBOOOOOOXO/OOOOXOOOBO/BOXOBOOXOB/OOBOXOOOOO/OOXOOOBOBO/OOOOBOXOOX/BOXOOOOBOO/OOOOBOOOXO/OXOOBOOOOX",
                "OBOBOXXOOB/XOOOOOBOXO/XOOOXOOOXO/OOXOBOOXOO/OOBOXOOBOO/OOXOXOOOOO/OOOOBOXOOX/OOXOOOOOOO/OOOOOOOOXO/OXOOOOOOOX",
                "OOOOOXXOOO/XOOOOOOOXO/XOOOXOOOXO/OOXOBOOXOO/OOBOXOOOOO/OOXOXOBOOB/OOOOOOXOOX/OOXOOOOOOO/OBOOOOOOXO/OXOBBOOBOX",
                "OOOOOXXOOO/XOOOOOOOXO/XOOOXOOOXO/OOXBOOOXOO/BOOOXOOOOO/OOXOXXOOOO/OOOOOOXOOX/OOXOOOOOOO/BOOOOOOOXO/OXXBOOOOOX",
                "OOOXOXXOOO/XOOOOOOOXO/XOOOXOOOXO/XOXOOOOXOO/OOOOXOOOOO/OOXOXXOOOO/OOOOOOXOOX/OOXOOOOOOO/OOOOOOOOXO/OXXOOOOOOX",
            ],
        ),
    ];
    for (answer, frames) in examples {
        assert_eq!((answer_to(frames[0]).as_str(), frames.len()), (answer, answer.len() + 1));
        for (digit, pair) in answer.bytes().zip(frames.windows(2)) {
            assert_eq!(shifted(&board(pair[0]), MOVES[usize::from(digit - b'1')]), board(pair[1]));
        }
    }
}

#[test]
fn each_pair_leaves_one_x_from_the_near_end() {
    for (before, after) in [("OBBB", "XBOO"), ("BBOBB", "XXOOO"), ("BBBBB", "XXBOO")] {
        assert_eq!(shifted(&board(before), Move::Left), board(after));
    }
    for (rows, answer) in [("OBO/BBB", "132"), ("OBX/BBB", "21"), ("BBBB", "2"), ("OO/BB", "2"), ("OX", "0")] {
        assert_eq!(answer_to(rows), answer);
    }
}

#[test]
fn a_board_with_no_answer_says_why() {
    let odd = "line 1: the board has an odd number of bombs (3), so one is always left; add or remove one";
    assert_eq!(BombMatrix.validate(&lines("1 3/B B B/")), Validity::Invalid(odd.into()));
    let apart = answer_to("BXB");
    assert!(apart.starts_with("line 1: the board is unsolvable"), "{apart}");
    // No X parts these two, so only trying every state shows that they never meet.
    assert_eq!(answer_to("BOO/XOX/OOB"), apart);
    assert_eq!(BombMatrix.validate(&text(&board("BXB"))), Validity::Unsettled(apart));
    assert_eq!(search(&board("OBO/BBB"), Budget { states: 2, moves: 9 }), Err(NoAnswer::StateLimit(2)));
    assert_eq!(search(&board("OBO/BBB"), Budget { states: 99, moves: 2 }), Err(NoAnswer::MoveLimit(2)));
    assert_eq!(solved(BombMatrix, "0 0/"), "line 1: expected the number of rows (1 to 100), but found \"0\"");
}

#[test]
fn the_largest_board_is_solved_and_warned_of() {
    let corners = text(&Grid::from_fn(100, 100, |_, _| b'O').with([0, 9999], b'B'));
    assert_eq!(BombMatrix.solve(&corners).unwrap(), b"12");
    assert_eq!(BombMatrix.oversize(&corners).unwrap(), "the board is 100 by 100, and a fair one is at most 10 by 10");
    let crowded = text(&board("BBBBBBBB/BBBBBBBB"));
    assert_eq!(BombMatrix.oversize(&crowded).unwrap(), "the board has 16 bombs, and a fair one has at most 14");
}

#[test]
fn long_answers_get_more_time_and_then_a_warning() {
    for (rows, moves, factor, fair) in [
        (
            "BXXOXOXOOO/OXXOXOXOXO/OXXOXOXOXO/OOOOXOXOXO/XXXOXOOOXO/OOOOXOOOXB/OXXXXOOOXX/OXXXOOOOXX/OOOOOXOXXX/XXXXXXOXXX",
            8,
            1,
            true,
        ),
        ("OXOOOO/OOOOXO/BOOOOX/XOOOOO/OOOOOO/XXBXOO", 9, 5, true),
        ("OXOXOX/BBXXOB/OOXOOX/XOXOOX/XOOOOB/XOOXOX", 11, 5, true),
        ("XXOXXXXX/OOOXOOBX/BOOXXOOO/XOXBXOOO/OOOOOOOX/OOXOOOOX/OOOOXBXO", 12, 5, false),
    ] {
        let input = text(&board(rows));
        assert_eq!(answer_to(rows).len(), moves);
        assert_eq!((BombMatrix.time_factor(&input), BombMatrix.oversize(&input).is_none()), (factor, fair));
    }
}
