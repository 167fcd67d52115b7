//! Splits source code into tokens, just well enough to tell code from comments and strings. Any bytes will do: what
//! is not understood becomes a symbol, and the time taken is linear.

use std::borrow::Cow;

use bstr::ByteSlice;
use unicode_normalization::char::is_combining_mark;

use super::syntax::Syntax;
use crate::text::decode::decode;
use crate::text::escape::is_invisible;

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

    /// The offset just after its last byte.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn spelling(&self) -> Cow<'a, str> {
        self.text.to_str().map_or_else(|_| decode(self.text).text.into(), Cow::from)
    }
}

/// The tokens of `source`, without comments and white space.
pub fn tokens(source: &[u8], syntax: Syntax) -> impl Iterator<Item = Token<'_>> {
    Tokenizer { source, syntax, position: 0, starts_line: true, unclosed: Vec::new() }
}

struct Tokenizer<'a> {
    source: &'a [u8],
    syntax: Syntax,
    position: usize,
    starts_line: bool,
    /// Each closing mark that was looked for in vain, with the offset where that search ended. It is not repeated.
    unclosed: Vec<(&'static [u8], usize)>,
}

impl<'a> Iterator for Tokenizer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let start = self.position;
            let rest = self.source.get(start..).filter(|rest| !rest.is_empty())?;
            let (kind, length) = self.measure(rest);
            self.position += length;
            if let Some(kind) = kind {
                let starts_line = std::mem::take(&mut self.starts_line);
                return Some(Token { kind, text: rest.get(..length)?, start, starts_line });
            }
        }
    }
}

impl Tokenizer<'_> {
    /// The kind and the length of what `rest` starts with. White space and comments have no kind.
    fn measure(&mut self, rest: &[u8]) -> (Option<TokenKind>, usize) {
        let syntax = self.syntax;
        let quoted =
            |length: Option<usize>| length.map_or((Some(TokenKind::Symbol), 1), |all| (Some(TokenKind::Quoted), all));
        match rest {
            [b'\n' | b'\r', ..] => {
                self.starts_line = true;
                (None, 1)
            }
            [b' ' | b'\t' | 0, ..] => (None, 1),
            [b'\\', b'\n' | b'\r', ..] => (None, escape_length(rest)),
            [b'/', b'/', ..] if syntax != Syntax::Python => (None, self.line_comment(rest)),
            [b'/', b'*', ..] if syntax != Syntax::Python => (None, self.block_comment(rest)),
            [b'#', ..] if matches!(syntax, Syntax::Python | Syntax::Other) => (None, self.line_comment(rest)),
            [b'"', b'"', b'"', ..] if matches!(syntax, Syntax::Java | Syntax::Python) => {
                quoted(self.quoted(rest, b"\"\"\"", true))
            }
            [b'\'', b'\'', b'\'', ..] if syntax == Syntax::Python => quoted(self.quoted(rest, b"'''", true)),
            // This quote starts a lifetime, not a character.
            [b'\'', b'a'..=b'z' | b'A'..=b'Z' | b'_', next, ..] if syntax == Syntax::Rust && *next != b'\'' => {
                quoted(None)
            }
            [b'\'', ..] => quoted(self.quoted(rest, b"'", false)),
            [b'"', ..] => quoted(self.quoted(rest, b"\"", syntax == Syntax::Rust)),
            [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9', ..] => self.word(rest),
            _ => match bstr::decode_utf8(rest) {
                (Some(first), length) if first.is_whitespace() || is_invisible(first) => (None, length),
                (Some(first), length) if !is_in_word(first) => (Some(TokenKind::Symbol), length),
                _ => self.word(rest),
            },
        }
    }

    fn line_comment(&self, rest: &[u8]) -> usize {
        let mut length = 0;
        loop {
            length += match rest.get(length..) {
                Some(tail @ [b'\\', b'\n' | b'\r', ..]) if self.syntax == Syntax::C => escape_length(tail),
                Some([b'\n' | b'\r', ..] | []) | None => return length,
                Some(_) => 1,
            };
        }
    }

    /// A comment that is never closed ends with its line, so that it hides no code.
    fn block_comment(&mut self, rest: &[u8]) -> usize {
        let (mut length, mut depth) = (2, 1);
        let is_hopeless = self.is_unclosed(b"*/");
        while depth > 0 {
            (length, depth) = match rest.get(length..).filter(|_| !is_hopeless) {
                Some([b'*', b'/', ..]) => (length + 2, depth - 1),
                Some([b'/', b'*', ..]) if self.syntax == Syntax::Rust => (length + 2, depth + 1),
                Some([_, ..]) => (length + 1, depth),
                _ => {
                    self.give_up(b"*/", rest.len());
                    return self.line_comment(rest);
                }
            };
        }
        length
    }

    /// `None` for a quote that is never closed, as in prose under `#if 0`.
    fn quoted(&mut self, rest: &[u8], quote: &'static [u8], spans_lines: bool) -> Option<usize> {
        if self.is_unclosed(quote) {
            return None;
        }
        let mut length = quote.len();
        loop {
            length += match rest.get(length..) {
                Some(tail @ [b'\\', _, ..]) => escape_length(tail),
                Some(tail) if tail.starts_with(quote) => return Some(length + quote.len()),
                Some([byte, ..]) if spans_lines || !matches!(byte, b'\n' | b'\r') => 1,
                _ => break,
            };
        }
        self.give_up(quote, length);
        None
    }

    fn is_unclosed(&self, mark: &[u8]) -> bool {
        self.unclosed.iter().any(|(known, end)| *known == mark && self.position < *end)
    }

    fn give_up(&mut self, mark: &'static [u8], searched: usize) {
        self.unclosed.retain(|(known, _)| *known != mark);
        self.unclosed.push((mark, self.position + searched));
    }

    /// A word, or the raw string that it introduces.
    fn word(&self, rest: &[u8]) -> (Option<TokenKind>, usize) {
        // C++ may write 1'000.
        let has_separators = self.syntax == Syntax::C && rest.first().is_some_and(u8::is_ascii_digit);
        let mut length = 0;
        while let Some(tail @ [_, ..]) = rest.get(length..) {
            // Most words are plain ASCII, which needs no decoding.
            if tail[0].is_ascii_alphanumeric() {
                length += 1;
                continue;
            }
            length += match bstr::decode_utf8(tail) {
                (Some('\''), _) if has_separators && tail.get(1).is_some_and(u8::is_ascii_alphanumeric) => 1,
                (Some(next), _) if !is_in_word(next) => break,
                (_, size) => size,
            };
        }
        let (word, tail) = rest.split_at(length);
        let closer = match (self.syntax, word, tail) {
            (Syntax::C, b"R" | b"LR" | b"uR" | b"UR" | b"u8R", [b'"', tail @ ..]) => {
                let open = tail.iter().take(17).position(|&byte| byte == b'(');
                open.map(|open| (open + 2, [b")", &tail[..open], b"\""].concat()))
            }
            (Syntax::Rust, b"r" | b"br", _) => {
                let hashes = tail.iter().take(255).take_while(|&&byte| byte == b'#').count();
                (tail.get(hashes) == Some(&b'"')).then(|| (hashes + 1, [b"\"", &tail[..hashes]].concat()))
            }
            _ => None,
        };
        let Some((opener, closer)) = closer else { return (Some(TokenKind::Word), length) };
        let body = tail[opener..].find(&closer);
        (Some(TokenKind::Quoted), body.map_or(rest.len(), |body| length + opener + body + closer.len()))
    }
}

#[inline]
fn is_in_word(character: char) -> bool {
    character.is_alphanumeric()
        || matches!(character, '_' | '$')
        || !character.is_ascii() && is_combining_mark(character) && !is_invisible(character)
}

/// The length of a backslash and what it escapes, which may be a Windows line end.
fn escape_length(rest: &[u8]) -> usize {
    if rest.starts_with(b"\\\r\n") { 3 } else { 2 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(source: &str, syntax: Syntax) -> String {
        tokens(source.as_bytes(), syntax).map(|token| token.spelling()).collect::<Vec<_>>().join("·")
    }

    #[test]
    fn each_language_has_its_own_comments_and_strings() {
        for (syntax, source, expected) in [
            (Syntax::C, "\u{FEFF}a/*b*/1'000 '\\'' // c\\\r\nd\nR\"x()\")x\"", "a·1'000·'\\''·R\"x()\")x\""),
            (Syntax::C, "it's /* open\nnext", "it·'·s·next"),
            (Syntax::Java, "é\u{A0}\"\"\"\n\"a\"\n\"\"\";", "é·\"\"\"\n\"a\"\n\"\"\"·;"),
            (Syntax::Python, "a // b # c\n'''d\n''' f'e'", "a·/·/·b·'''d\n'''·f·'e'"),
            (Syntax::Rust, "/* /* */ */ &'a 'b' r#\"\"\"# \"c\nd\"", "&·'·a·'b'·r#\"\"\"#·\"c\nd\""),
        ] {
            assert_eq!(split(source, syntax), expected);
        }
    }

    /// A search to the end from each mark would take hours here.
    #[test]
    fn marks_that_are_never_closed_are_searched_for_once() {
        assert_eq!(tokens("/* \nx ".repeat(300_000).as_bytes(), Syntax::C).count(), 300_000);
        assert_eq!(tokens("\\'".repeat(300_000).as_bytes(), Syntax::C).count(), 600_000);
    }
}
