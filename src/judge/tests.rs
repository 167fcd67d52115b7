use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::explain::near_miss;
use crate::model::comparison::{Compare, Comparison, Tolerance};
use crate::model::judgement::Diff;

fn accepts(mode: Compare, expected: &str, actual: &str) -> bool {
    Comparison::plain(mode).accepts(expected.as_bytes(), actual.as_bytes())
}

fn diff(mode: Compare, expected: &[u8], actual: &[u8]) -> Diff {
    let comparison = Comparison::plain(mode);
    Diff::new(expected, actual, comparison.mismatch(expected, actual).unwrap(), comparison)
}

#[test]
fn each_mode_forgives_what_it_says_and_no_more() {
    for (actual, trim, tokens) in [
        ("a b\nc", true, true),
        ("a b \r\nc\t\r\n\r\n", true, true),
        ("a  b\nc\n", false, true),
        ("\na b\nc\n", false, true),
        ("a b\n\nc\n", false, true),
        (" a b c", false, true),
        ("ab\nc\n", false, false),
        ("a b\nc\n\0", false, false),
        ("A b\nc\n", false, false),
        ("", false, false),
    ] {
        let verdicts = [Compare::Exact, Compare::Trim, Compare::Tokens].map(|mode| accepts(mode, "a b\nc\n", actual));
        assert_eq!(verdicts, [false, trim, tokens], "{actual:?}");
    }
}

#[test]
fn a_tolerance_applies_to_finite_floats_only() {
    let comparison = Comparison { tolerance: Some(Tolerance::of(1e-3)), ..Comparison::plain(Compare::Tokens) };
    for (expected, actual, passes) in [
        ("0.5", "0.501", true),
        ("0.5", "0.5011", false),
        ("1000.0", "1000.9", true),
        ("2", "2.0000", true),
        ("2.0", "2", true),
        ("1e-2", "0.01", true),
        ("100000", "100001", false),
        ("100000", "100001.0", false),
        ("2", "2.0001", true),
        ("0.5", "nan", false),
        ("1e308", "inf", false),
        ("x 0.5", "y 0.5", false),
        ("0.5", "0.5 0.5", false),
        ("1.25,", "1.2501,", true),
        ("1.25,", "1.2501;", false),
        ("1.25,", "1.2501", false),
        ("$9.99", "$9.991", true),
        ("$9.99", "€9.99", false),
        ("(1.5,-2.5e-1).", "(1.5001,-0.25).", true),
        ("x=-0.0001", "x=0.0", true),
        ("x=-1.5", "x=1.5", false),
        ("1.5-2.5", "1.5001-2.5", true),
        ("(100000)", "(100001)", false),
        ("v1.2", "v1.2001", false),
        ("10.1.2", "10.1001.2", false),
    ] {
        assert_eq!(comparison.accepts(expected.as_bytes(), actual.as_bytes()), passes, "{expected} {actual}");
    }
}

#[test]
fn a_kattis_tolerance_covers_whole_numbers_and_may_be_absolute_alone() {
    let tolerance = Some(Tolerance { absolute: 2.0, relative: 0.0, is_kattis: true });
    let comparison = Comparison { tolerance, ..Comparison::plain(Compare::Tokens) };
    assert!(comparison.accepts(b"1000 5", b"1002\n5"));
    assert!(!comparison.accepts(b"1000", b"1003") && !comparison.accepts(b"1.0,", b"1.1,"));
    let spaced = Comparison { keep_spaces: true, ..comparison };
    assert!(spaced.accepts(b"1000 5\n", b"1002 5\n") && !spaced.accepts(b"1000 5\n", b"1000  5\n"));
}

#[test]
fn letter_case_can_be_ignored_under_every_mode() {
    for mode in [Compare::Exact, Compare::Trim, Compare::Tokens, Compare::Contains, Compare::Regex] {
        let (strict, lenient) = (Comparison::plain(mode), Comparison { ignore_case: true, ..Comparison::plain(mode) });
        let passes = |comparison: Comparison, actual: &str| comparison.accepts("Été ok".as_bytes(), actual.as_bytes());
        assert!(passes(lenient, "éTÉ OK") && !passes(strict, "éTÉ OK") && !passes(lenient, "ete ok"), "{mode}");
    }
    assert!(!Comparison { ignore_case: true, ..Comparison::default() }.accepts(b"\xff", b"\xfe"));
}

#[test]
fn a_search_looks_anywhere_and_anchors_hold_at_each_line() {
    assert!(accepts(Compare::Contains, "a.c", "x a.c y") && !accepts(Compare::Contains, "a.c", "abc"));
    assert!(accepts(Compare::Regex, r"^sum: \d+$", "go\r\nsum: 12\r\nbye"));
    assert!(!accepts(Compare::Regex, r"^sum: \d+$", "the sum: 12"));
}

#[test]
fn near_misses_are_named() {
    for (actual, words) in [
        ("Ab \ncd\n\n", "must not end"),
        ("Ab \ncd", "lacks it"),
        ("Ab \r\ncd\r\n", "CRLF"),
        ("Ab\ncd\n", "spaces at the ends of lines"),
        ("Ab cd", "white space"),
        ("ab \nCD\n", "letter case"),
        ("Ab \0\ncd\n", "invisible"),
        ("Ab \n", "stops early"),
        ("Ab \ncd\nmore", "more follows"),
    ] {
        let hint = near_miss(b"Ab \ncd\n", actual.as_bytes()).unwrap();
        assert!(hint.contains(words), "{actual:?}: {hint}");
    }
    assert_eq!(near_miss(b"12", b"21"), None);
}

#[test]
fn a_wrong_line_stands_opposite_its_own_and_only_an_extra_one_stands_alone() {
    let numbers = |expected: &str, actual: &str| -> Vec<[Option<usize>; 2]> {
        let rows = diff(Compare::Exact, expected.as_bytes(), actual.as_bytes()).rows;
        rows.into_iter().map(|row| [row.expected, row.got].map(|line| Some(line?.number))).collect()
    };
    assert_eq!(numbers("a\nb\nc\n", "x\ny\na\n"), [1, 2, 3].map(|number| [Some(number); 2]));
    assert_eq!(numbers("a\nb\nc\n", "x\na\nb\nc\n")[..2], [[None, Some(1)], [Some(1), Some(2)]]);
}

#[test]
fn the_excerpt_is_centred_on_the_difference() {
    let right = "x".repeat(5000);
    let diff = diff(Compare::Exact, format!("{right}a{right}").as_bytes(), format!("{right}\0{right}").as_bytes());
    assert_eq!((diff.line, diff.column), (1, 5001));
    let [before, marked, after] = &diff.rows[0].got.as_ref().unwrap().parts;
    assert_eq!(marked, "\\x00");
    assert!(before.starts_with("…x") && after.ends_with("x…") && before.len() + after.len() < 80);
}

#[test]
fn the_first_difference_is_one_that_the_mode_minds() {
    let diff = diff(Compare::Trim, b"a \nb \nc\n", b"a\nb\nx\n");
    assert_eq!((diff.line, diff.column), (3, 1));
    assert_eq!(diff.rows.iter().map(|row| row.same).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_missing_line_is_not_shown_as_all_later_lines_changed() {
    let diff = diff(Compare::Exact, b"a\nb\nc\n", b"a\nc\n");
    assert_eq!(
        diff.rows.iter().map(|row| (row.same, row.got.is_some())).collect::<Vec<_>>(),
        [(true, true), (false, false), (true, true)]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn modes_grow_more_lenient_and_every_mismatch_has_a_printable_diff(
        expected in prop::collection::vec(prop::sample::select(&b"ab \n\r\t\0\xC3\xA9\xFF"[..]), 0..90),
        cut in 0..90usize,
        removed in 0..3usize,
        added in prop::collection::vec(prop::sample::select(&b"a \n\r\xA9"[..]), 0..3),
    ) {
        let cut = cut.min(expected.len());
        let actual = [&expected[..cut], &added, &expected[(cut + removed).min(expected.len())..]].concat();
        let modes = [Compare::Exact, Compare::Trim, Compare::Tokens];
        let [exact, trim, tokens] = modes.map(|mode| Comparison::plain(mode).accepts(&expected, &actual));
        prop_assert_eq!(exact, expected == actual);
        prop_assert!(exact <= trim && trim <= tokens);
        for (mode, _) in modes.into_iter().zip([exact, trim, tokens]).filter(|(_, accepted)| !accepted) {
            let diff = diff(mode, &expected, &actual);
            prop_assert!(diff.rows.iter().any(|row| !row.same));
            let mut lines = diff.rows.iter().flat_map(|row| [&row.expected, &row.got]).flatten();
            prop_assert!(lines.all(|line| !line.parts.concat().contains(char::is_control)));
        }
    }
}
