//! Reads an input word by word, so that CRLF, a byte order mark, trailing spaces and blank lines do not matter.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// Why an input has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct InputError {
    pub line: usize,
    pub cause: String,
}

pub struct Tokens<'a> {
    rest: &'a [u8],
    line: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(input: &'a [u8]) -> Result<Self, InputError> {
        if input.starts_with(b"\xFF\xFE") || input.starts_with(b"\xFE\xFF") {
            return Err(InputError { line: 1, cause: "the input is UTF-16; save it as UTF-8".into() });
        }
        Ok(Self { rest: input.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(input), line: 1 })
    }

    /// The line of the word that was read last.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Reads one word, which `convert` must accept. `wanted` describes it in the error.
    pub fn read<T>(&mut self, wanted: impl Display, convert: impl Fn(&[u8]) -> Option<T>) -> Result<T, InputError> {
        let word = self.word();
        word.and_then(convert).ok_or_else(|| self.unexpected(wanted, word))
    }

    pub fn count(&mut self, name: &str, range: RangeInclusive<usize>) -> Result<usize, InputError> {
        self.read(format_args!("{name} ({} to {})", range.start(), range.end()), |word| {
            usize::try_from(integer(word)?).ok().filter(|count| range.contains(count))
        })
    }

    /// Fails if any word is left after the `last` thing that the first line announced.
    pub fn finish(mut self, last: &str) -> Result<(), InputError> {
        match self.word() {
            None => Ok(()),
            word => Err(self.unexpected(format_args!("nothing after {last} that the first line announces"), word)),
        }
    }

    fn word(&mut self) -> Option<&'a [u8]> {
        let start = self.rest.iter().position(|byte| !byte.is_ascii_whitespace())?;
        let (gap, rest) = self.rest.split_at(start);
        let (word, rest) = rest.split_at(rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len()));
        let ends_line = |at: &usize| gap[*at] == b'\n' || (gap[*at] == b'\r' && gap.get(at + 1) != Some(&b'\n'));
        self.line += (0..gap.len()).filter(ends_line).count();
        self.rest = rest;
        Some(word)
    }

    fn unexpected(&self, wanted: impl Display, word: Option<&[u8]>) -> InputError {
        const SHOWN: usize = 24;
        let found = match word {
            None => "the input ends".into(),
            Some(word) if word.len() > SHOWN => format!("found \"{}...\"", word[..SHOWN].escape_ascii()),
            Some(word) => format!("found \"{}\"", word.escape_ascii()),
        };
        InputError { line: self.line, cause: format!("expected {wanted}, but {found}") }
    }
}

/// A whole number of any length. One that does not fit becomes the nearest that does.
pub fn integer(word: &[u8]) -> Option<i64> {
    let (sign, digits) = match word {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    let append = |number: i64, digit: &u8| number.saturating_mul(10).saturating_add(sign * i64::from(digit - b'0'));
    (!digits.is_empty() && digits.iter().all(u8::is_ascii_digit)).then(|| digits.iter().fold(0, append))
}
