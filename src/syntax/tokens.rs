//! Splits text into words and symbols where no grammar applies: for C's preprocessor, for a language that has no
//! grammar here, and for the entries of a rule. Any bytes will do, and the time taken is linear.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::model::language::Syntax;
use crate::text::decode::{UTF8_BOM, decode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name, a keyword, or a run of digits and letters such as `0x1F`.
    Word,
    /// A string or character literal, with its quotes.
    Quoted,
    /// Any other single character.
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a [u8],
    /// The offset of its first byte.
    pub start: usize,
    /// No token comes before it on its line. Lines that a backslash joins count as one.
    pub starts_line: bool,
}

impl<'a> Token<'a> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    pub fn is_word(&self) -> bool {
        self.kind == TokenKind::Word
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn spelling(&self) -> Cow<'a, str> {
        self.text.to_str().map_or_else(|_| decode(self.text).text.into(), Cow::from)
    }
}

const PLAIN: &str = r"\\(?:\r\n?|\n)|[\r\n]|[\w$\x80-\xFF]+|[^\s\x00]";
/// A quote that is never closed ends with its line, as in a compiler.
const QUOTED: &str = r#"/\*|"(?:\\\r\n|\\.|[^"\\\r\n])*"?|'(?:\\\r\n|\\.|[^'\\\r\n])*'?"#;
const ONLY_IN_C: &str = r#"//(?:\\\r\n|\\[\r\n]|[^\r\n])*|(?:u8|[uUL])?R"[^\s("]{0,16}\(|\d(?:'?\w)*"#;
const USUAL_COMMENTS: &str = r"(?://|#)[^\r\n]*";

fn pattern(syntax: Syntax) -> &'static Regex {
    fn any_of(parts: &[&str]) -> Regex {
        Regex::new(&format!("(?s-u){}", parts.join("|"))).expect("the pattern is fixed")
    }
    static C: LazyLock<Regex> = LazyLock::new(|| any_of(&[ONLY_IN_C, QUOTED, PLAIN]));
    static OTHER: LazyLock<Regex> = LazyLock::new(|| any_of(&[USUAL_COMMENTS, QUOTED, PLAIN]));
    static PARSED: LazyLock<Regex> = LazyLock::new(|| any_of(&[PLAIN]));
    match syntax {
        Syntax::C => &C,
        Syntax::Other => &OTHER,
        _ => &PARSED,
    }
}

/// Comments and strings are known for C and for `Syntax::Other`. In the other languages the grammar finds them first.
pub fn split(source: &[u8], syntax: Syntax) -> impl Iterator<Item = Token<'_>> {
    let (pattern, last_closer) = (pattern(syntax), source.rfind("*/").unwrap_or(0));
    let (mut at, mut starts_line) = (if source.starts_with(UTF8_BOM) { UTF8_BOM.len() } else { 0 }, true);
    std::iter::from_fn(move || {
        loop {
            let found = pattern.find_at(source, at)?;
            at = found.end();
            let past = |end: &[u8]| source[at..].find(end).map_or(source.len(), |length| at + length + end.len());
            let kind = match found.as_bytes() {
                b"\r" | b"\n" => {
                    starts_line = true;
                    continue;
                }
                // A comment that is never closed is passed over, so that it hides no code.
                b"/*" => {
                    at = if at <= last_closer { past(b"*/") } else { at };
                    continue;
                }
                [b'/' | b'#' | b'\\', _, ..] => continue,
                [b'"' | b'\'', _, ..] => TokenKind::Quoted,
                [opening @ .., b'('] if !opening.is_empty() => {
                    at = past(&[b")", opening.rsplit_str("\"").next()?, b"\""].concat());
                    TokenKind::Quoted
                }
                [symbol] if symbol.is_ascii_punctuation() && !b"_$".contains(symbol) => TokenKind::Symbol,
                _ => TokenKind::Word,
            };
            let (start, starts_line) = (found.start(), std::mem::take(&mut starts_line));
            return Some(Token { kind, text: &source[start..at], start, starts_line });
        }
    })
}
