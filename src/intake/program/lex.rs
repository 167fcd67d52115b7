//! Splits C, C++, Java or Rust into tokens, just well enough to tell code from comments and strings.

use crate::intake::repair::BOM;
use crate::model::language::Entry;

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a [u8],
    pub start: usize,
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    pub fn is_word(&self) -> bool {
        self.text.iter().all(|&byte| in_word(byte))
    }
}

pub struct Lexer<'a> {
    bytes: &'a [u8],
    position: usize,
    entry: Entry,
    starts_line: bool,
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The length of `rest` up to and with the first `end` from `from` on, or all of it.
fn through(rest: &[u8], from: usize, end: &[u8]) -> usize {
    let found = rest.get(from..).and_then(|tail| tail.windows(end.len()).position(|window| window == end));
    found.map_or(rest.len(), |offset| from + offset + end.len())
}

/// The length of a backslash and line end, which join two lines.
fn splice(rest: &[u8]) -> Option<usize> {
    match rest {
        [b'\\', b'\r', b'\n', ..] => Some(3),
        [b'\\', b'\n' | b'\r', ..] => Some(2),
        _ => None,
    }
}

impl<'a> Lexer<'a> {
    pub fn new(bytes: &'a [u8], entry: Entry) -> Self {
        Self { bytes, position: if bytes.starts_with(BOM) { BOM.len() } else { 0 }, entry, starts_line: true }
    }

    fn line_comment(&self, rest: &[u8]) -> usize {
        let mut length = 0;
        while let Some(tail @ [byte, ..]) = rest.get(length..) {
            if matches!(byte, b'\n' | b'\r') {
                break;
            }
            length += splice(tail).filter(|_| self.entry == Entry::C).unwrap_or(1);
        }
        length
    }

    fn block_comment(&self, rest: &[u8]) -> usize {
        let (mut length, mut depth) = (2, 1);
        while depth > 0 {
            (length, depth) = match rest.get(length..) {
                Some([b'*', b'/', ..]) => (length + 2, depth - 1),
                Some([b'/', b'*', ..]) if self.entry == Entry::Rust => (length + 2, depth + 1),
                Some([_, ..]) => (length + 1, depth),
                _ => break,
            };
        }
        length
    }

    /// A quote that is never closed, as in prose under `#if 0`, ends with its line.
    fn quoted(&self, rest: &[u8], quote: u8) -> usize {
        let mut length = 1;
        loop {
            length += match rest.get(length..) {
                Some(tail @ [b'\\', _, ..]) => splice(tail).unwrap_or(2),
                Some([byte, ..]) if *byte == quote => return length + 1,
                Some([b'\n' | b'\r', ..]) if self.entry != Entry::Rust => return length,
                Some([_, ..]) => 1,
                _ => return length,
            };
        }
    }

    /// A word, a number, or a raw string that a word introduces.
    fn word(&self, rest: &[u8]) -> usize {
        let is_number = rest.first().is_some_and(u8::is_ascii_digit);
        let length = rest.iter().take_while(|&&byte| in_word(byte) || is_number && byte == b'\'').count();
        let (word, tail) = rest.split_at(length);
        match (self.entry, word, tail) {
            (Entry::C, b"R" | b"LR" | b"uR" | b"UR" | b"u8R", [b'"', tail @ ..]) => {
                let Some(open) = tail.iter().take(17).position(|&byte| byte == b'(') else { return length };
                through(rest, length + open + 2, &[b")", &tail[..open], b"\""].concat())
            }
            (Entry::Rust, b"r" | b"br", _) => {
                let hashes = tail.iter().take(255).take_while(|&&byte| byte == b'#').count();
                match tail.get(hashes) {
                    Some(b'"') => through(rest, length + hashes + 1, &[b"\"", &tail[..hashes]].concat()),
                    _ => length,
                }
            }
            _ => length,
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let start = self.position;
            let rest = self.bytes.get(start..)?;
            let (length, is_token) = match rest {
                [] => return None,
                [b'\n' | b'\r', ..] => {
                    self.starts_line = true;
                    (1, false)
                }
                [b' ' | b'\t' | 0 | 0x0B | 0x0C, ..] => (1, false),
                [b'\\', ..] => (splice(rest).unwrap_or(1), false),
                [b'/', b'/', ..] => (self.line_comment(rest), false),
                [b'/', b'*', ..] => (self.block_comment(rest), false),
                [b'"', b'"', b'"', ..] if self.entry == Entry::Java => (through(rest, 3, b"\"\"\""), true),
                // A lifetime, not a character.
                [b'\'', b'a'..=b'z' | b'A'..=b'Z' | b'_', next, ..] if self.entry == Entry::Rust && *next != b'\'' => {
                    (1, true)
                }
                [quote @ (b'"' | b'\''), ..] => (self.quoted(rest, *quote), true),
                [byte, ..] if in_word(*byte) => (self.word(rest), true),
                _ => (1, true),
            };
            self.position += length;
            if is_token {
                return Some(Token {
                    text: rest.get(..length)?,
                    start,
                    starts_line: std::mem::take(&mut self.starts_line),
                });
            }
        }
    }
}
