//! Decides whether an output is the expected one, and where it first is not.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Compare {
    /// Byte for byte
    Exact,
    /// Forgives CRLF, spaces at line ends and blank lines at the end
    Trim,
    /// Forgives all white space between words
    Tokens,
}

impl fmt::Display for Compare {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Exact => "exact",
            Self::Trim => "trim",
            Self::Tokens => "tokens",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Comparison {
    pub mode: Compare,
    /// Under `tokens`, how far a number may be off, absolutely or relative to the expected one.
    pub tolerance: Option<f64>,
}

/// The offsets in both outputs of the first difference that counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub expected: usize,
    pub actual: usize,
}

type Piece<'a> = (usize, &'a [u8]);

impl Comparison {
    pub const fn plain(mode: Compare) -> Self {
        Self { mode, tolerance: None }
    }

    pub fn accepts(self, expected: &[u8], actual: &[u8]) -> bool {
        self.mismatch(expected, actual).is_none()
    }

    pub fn mismatch(self, expected: &[u8], actual: &[u8]) -> Option<Mismatch> {
        if expected == actual {
            return None;
        }
        let ends = (expected.len(), actual.len());
        match self.mode {
            Compare::Exact => {
                first_difference([(0, expected)].into_iter(), [(0, actual)].into_iter(), ends, <[u8]>::eq)
            }
            Compare::Trim => first_difference(trimmed_lines(expected), trimmed_lines(actual), ends, <[u8]>::eq),
            Compare::Tokens => first_difference(words(expected), words(actual), ends, |expected, actual| {
                expected == actual || self.tolerance.is_some_and(|tolerance| is_close(expected, actual, tolerance))
            }),
        }
    }
}

fn first_difference<'a>(
    mut expected: impl Iterator<Item = Piece<'a>>,
    mut actual: impl Iterator<Item = Piece<'a>>,
    ends: (usize, usize),
    same: impl Fn(&[u8], &[u8]) -> bool,
) -> Option<Mismatch> {
    loop {
        match (expected.next(), actual.next()) {
            (None, None) => return None,
            (Some((_, one)), Some((_, other))) if same(one, other) => {}
            (one, other) => {
                let (one, other) = (one.unwrap_or((ends.0, &[])), other.unwrap_or((ends.1, &[])));
                let shared = common_prefix(one.1, other.1);
                return Some(Mismatch { expected: one.0 + shared, actual: other.0 + shared });
            }
        }
    }
}

pub fn common_prefix(one: &[u8], other: &[u8]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| one == other).count()
}

/// The parts of `text` between separators, each with its offset.
fn pieces(text: &[u8], is_separator: impl Fn(&u8) -> bool) -> impl Iterator<Item = Piece<'_>> {
    text.split(is_separator)
        .scan(0, |offset, piece| Some((std::mem::replace(offset, *offset + piece.len() + 1), piece)))
}

fn without_blank_end(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|byte| !b" \t\r\n".contains(byte)).map_or(0, |last| last + 1)]
}

fn trimmed_lines(text: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    pieces(without_blank_end(text), |&byte| byte == b'\n').map(|(offset, line)| (offset, without_blank_end(line)))
}

pub fn is_space(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == 0x0b
}

fn words(text: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    pieces(text, is_space).filter(|(_, word)| !word.is_empty())
}

/// Two whole numbers must be equal to the last digit, since a count that is nearly right is wrong.
fn is_close(expected: &[u8], actual: &[u8], tolerance: f64) -> bool {
    let number = |word: &[u8]| std::str::from_utf8(word).ok()?.parse::<f64>().ok().filter(|number| number.is_finite());
    let (Some(wanted), Some(got)) = (number(expected), number(actual)) else { return false };
    let looks_whole = |word: &[u8]| !word.iter().any(|byte| b".eE".contains(byte));
    let is_float = !looks_whole(expected) || (!looks_whole(actual) && (got.fract() != 0.0 || got == wanted));
    // The slack lets a difference of exactly the tolerance pass, which binary fractions would put either side.
    is_float && (wanted - got).abs() <= tolerance * wanted.abs().max(1.0) * (1.0 + 1e-9)
}
