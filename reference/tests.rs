//! What both assignments promise alike.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Builtin, Validity};

const BOTH: [Builtin; 2] = [Builtin::GoldMiner, Builtin::BombMatrix];

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(2436), failure_persistence: None, ..ProptestConfig::default() }
}

/// Text in which `/` ends a line.
pub fn lines(text: &str) -> Vec<u8> {
    text.replace('/', "\n").into_bytes()
}

/// The output in the same notation, or the error's message.
pub fn solved(builtin: Builtin, input: &str) -> String {
    match builtin.solve(&lines(input)) {
        Ok(output) => String::from_utf8(output).unwrap().replace('\n', "/"),
        Err(error) => error.to_string(),
    }
}

fn assert_fit(builtin: Builtin, input: &[u8]) {
    let text = std::str::from_utf8(input).unwrap();
    assert_eq!((builtin.validate(input), builtin.oversize(input)), (Validity::Valid, None), "{text}");
    assert!(text.ends_with('\n') && !text.contains(" \n") && !text.contains('\r'), "{text:?}");
}

#[test]
fn generated_inputs_are_fit_to_score_at_every_size() {
    for builtin in BOTH {
        for size in 0..=101 {
            assert_fit(builtin, &builtin.generate(size.into(), size));
        }
    }
}

/// Teachers keep seeds, so a change to what a seed gives has to be deliberate.
#[test]
fn a_seed_gives_the_same_input_everywhere() {
    let digests = BOTH.map(|builtin| {
        let inputs: Vec<u8> = [1, 7, 40, 100].into_iter().flat_map(|size| builtin.generate(u64::MAX, size)).collect();
        blake3::hash(&inputs).to_hex()[..12].to_owned()
    });
    assert_eq!(digests, ["15d26df5b346", "6a6fe2c7f7b4"]);
}

#[test]
fn shrinking_offers_only_fit_inputs_and_ends_at_the_simplest() {
    for (builtin, simplest) in BOTH.into_iter().zip(["0 0 0/", "1 1/O/"]) {
        for seed in 0..12 {
            let mut input = builtin.generate(seed, 12);
            builtin.shrink(&input).for_each(|candidate| assert_fit(builtin, &candidate));
            let mut seen = vec![input.clone()];
            while let Some(simpler) = builtin.shrink(&input).take(3).last() {
                assert!(!seen.contains(&simpler));
                seen.push(simpler.clone());
                input = simpler;
            }
            assert_eq!(input, lines(simplest));
        }
    }
}

#[test]
fn layout_does_not_change_the_answer() {
    for builtin in BOTH {
        for seed in 0..10 {
            let plain = String::from_utf8(builtin.generate(seed, 10)).unwrap();
            for line_end in ["\r\n", "\r", " \t\n\n", " "] {
                let saved = format!("\u{feff}{}", plain.replace('\n', line_end));
                assert_eq!(builtin.solve(saved.as_bytes()).unwrap(), builtin.solve(plain.as_bytes()).unwrap());
            }
        }
    }
}

#[test]
fn errors_count_every_kind_of_line_end_and_show_bytes_safely() {
    let error = |input: &[u8]| Builtin::BombMatrix.solve(input).unwrap_err().to_string();
    assert_eq!(
        error(b"1 1\r\n\r\n\x1b[0m"),
        r#"line 3: expected one of OXB as cell 1 of 1 in row 1 of 1, but found "\x1b[0m""#
    );
    assert!(error(b"1 1\r\r?").starts_with("line 3:"));
    assert!(error(&[b'9'; 5000]).len() < 120);
    assert_eq!(error(b"\xFF\xFE1\0"), "line 1: the input is UTF-16; save it as UTF-8");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn damaged_input_is_refused_by_all_or_none(seed: u64, at: prop::sample::Index, byte: u8, cut: bool) {
        for builtin in BOTH {
            let mut input = builtin.generate(seed, 1);
            let at = at.index(input.len());
            if cut { input.truncate(at) } else { input[at] = byte }
            match (builtin.validate(&input), builtin.solve(&input)) {
                (Validity::Invalid(why), answer) => {
                    prop_assert_eq!(why, answer.unwrap_err().to_string());
                    prop_assert_eq!(builtin.shrink(&input).count(), 0);
                }
                (Validity::Valid, answer) => prop_assert!(answer.is_ok()),
                (Validity::Unsettled(why), _) => prop_assert!(why.starts_with("line ")),
            }
        }
    }
}
