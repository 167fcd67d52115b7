//! Decides whether an output is the expected one, and where it first is not.

use std::borrow::Cow;

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::numbers::are_close;
use crate::model::comparison::{Compare, Comparison};
use crate::text::pattern::Pattern;

/// The offsets in both outputs of the first difference that counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub expected: usize,
    pub actual: usize,
}

type Piece<'a> = (usize, &'a [u8]);

impl Comparison {
    pub fn accepts(self, expected: &[u8], actual: &[u8]) -> bool {
        let (text, actual) = (self.prepared(expected), self.prepared(actual));
        match self.mode {
            Compare::Contains if self.ignore_case => lower_case(&actual).contains_str(lower_case(&text)),
            Compare::Contains => actual.contains_str(text),
            Compare::Regex => self.finds(expected, &actual).unwrap_or(false),
            _ => self.mismatch(&text, &actual).is_none(),
        }
    }

    /// What `strip` leaves of a text, with its lines sorted where their order is free.
    pub fn prepared(self, text: &[u8]) -> Cow<'_, [u8]> {
        let is_blank = |letter: char| letter.is_whitespace() || letter == '\u{FEFF}';
        let trimmed = || text.to_str().map_or(text.trim_ascii(), |text| text.trim_matches(is_blank).as_bytes());
        let text: Cow<'_, [u8]> = if self.strip { trimmed().replace("\r\n", "\n").into() } else { text.into() };
        if self.mode != Compare::Lines || without_blank_end(&text).is_empty() {
            return text;
        }
        let mut lines: Vec<&[u8]> = trimmed_lines(&text).map(|(_, line)| line).collect();
        if self.ignore_case {
            lines.sort_by_cached_key(|line| lower_case(line))
        } else {
            lines.sort_unstable()
        }
        lines.push(&[]);
        lines.join(&b'\n').into()
    }

    /// The error says what is wrong with the pattern.
    pub fn pattern(self, text: &[u8]) -> Result<Pattern> {
        Pattern::for_output(text.to_str().ok().context("it is not UTF-8")?, self.ignore_case)
    }

    /// It is an error when the search takes too long.
    pub fn finds(self, pattern: &[u8], actual: &[u8]) -> Result<bool> {
        Ok(self.pattern(pattern)?.search(actual)?.is_some())
    }

    /// Compares two whole outputs. A mode that does not do so is taken for `exact`.
    pub fn mismatch(self, expected: &[u8], actual: &[u8]) -> Option<Mismatch> {
        if expected == actual {
            return None;
        }
        let ends = (expected.len(), actual.len());
        match self.mode {
            Compare::Trim | Compare::Lines => {
                self.first_difference(trimmed_lines(expected), trimmed_lines(actual), ends)
            }
            Compare::Tokens if self.keep_spaces => self.first_difference(runs(expected), runs(actual), ends),
            Compare::Tokens => self.first_difference(words(expected), words(actual), ends),
            _ => self.first_difference([(0, expected)].into_iter(), [(0, actual)].into_iter(), ends),
        }
    }

    fn first_difference<'a>(
        self,
        mut expected: impl Iterator<Item = Piece<'a>>,
        mut actual: impl Iterator<Item = Piece<'a>>,
        ends: (usize, usize),
    ) -> Option<Mismatch> {
        loop {
            match (expected.next(), actual.next()) {
                (None, None) => return None,
                (Some((_, one)), Some((_, other))) if self.are_alike(one, other) => {}
                (one, other) => {
                    let (one, other) = (one.unwrap_or((ends.0, &[])), other.unwrap_or((ends.1, &[])));
                    let shared = self.shared_start(one.1, other.1);
                    return Some(Mismatch { expected: one.0 + shared.0, actual: other.0 + shared.1 });
                }
            }
        }
    }

    fn are_alike(self, expected: &[u8], actual: &[u8]) -> bool {
        let same = |one: &[u8], other: &[u8]| {
            one == other || (self.ignore_case && self.shared_start(one, other) == (one.len(), other.len()))
        };
        let tolerance = self.tolerance.filter(|_| self.mode == Compare::Tokens);
        same(expected, actual) || tolerance.is_some_and(|tolerance| are_close(expected, actual, tolerance, same))
    }

    /// How many bytes at the start of each are alike. A letter's two cases can differ in length.
    fn shared_start(self, one: &[u8], other: &[u8]) -> (usize, usize) {
        if !self.ignore_case {
            let shared = common_prefix(one, other);
            return (shared, shared);
        }
        let mut shared = (0, 0);
        for ((from, to, letter), (other_from, other_to, other_letter)) in one.char_indices().zip(other.char_indices()) {
            // Bytes that are not UTF-8 all decode to one character, so only their bytes can make them alike.
            let is_other_case = letter != other_letter && letter.to_lowercase().eq(other_letter.to_lowercase());
            if one[from..to] != other[other_from..other_to] && !is_other_case {
                break;
            }
            shared = (to, other_to);
        }
        shared
    }
}

pub fn lower_case(text: &[u8]) -> Vec<u8> {
    let lower = |chunk: std::str::Utf8Chunk<'_>| [chunk.valid().to_lowercase().as_bytes(), chunk.invalid()].concat();
    <[u8]>::utf8_chunks(text).flat_map(lower).collect()
}

/// Whether showing `bytes` as lines of text would be no help.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.contains(&0) || (!bytes.is_utf8() && bytes.iter().any(|byte| *byte < b'\t'))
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

/// The words of `text` and the stretches of white space between them.
fn runs(text: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    let runs = text.chunk_by(|one, other| is_space(one) == is_space(other));
    runs.scan(0, |offset, run| Some((std::mem::replace(offset, *offset + run.len()), run)))
}
