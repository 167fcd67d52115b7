//! A source file as the tokens that take effect.

use crate::model::language::Syntax;
use crate::text::source::c::{C_LINKAGE_START, Include, scan_c};
use crate::text::source::tokens::{Token, TokenKind, tokens};

pub struct Code<'a> {
    pub path: &'a str,
    pub syntax: Syntax,
    pub bytes: &'a [u8],
    /// Without what lies under `#if 0` or names an included file, and with the expressions in Python's f-strings.
    pub tokens: Vec<Token<'a>>,
    pub includes: Vec<Include>,
    line_starts: Vec<usize>,
}

impl<'a> Code<'a> {
    pub fn read(path: &'a str, bytes: &'a [u8]) -> Self {
        let syntax = Syntax::of_file(path);
        let bytes = bytes.strip_prefix(C_LINKAGE_START).unwrap_or(bytes);
        let file = if syntax == Syntax::C { scan_c(bytes) } else { Default::default() };
        let mut skipped = file.dead;
        skipped.extend(file.includes.iter().map(|include| include.span.clone()));
        skipped.sort_by_key(|span| span.start);
        let mut skipped = skipped.iter().peekable();
        let mut live: Vec<Token> = Vec::new();
        for token in tokens(bytes, syntax) {
            while skipped.next_if(|span| span.end <= token.start).is_some() {}
            let is_prefix = |last: &Token| {
                last.end() == token.start && matches!(&last.text.to_ascii_lowercase()[..], b"f" | b"rf" | b"fr")
            };
            if syntax == Syntax::Python && token.kind == TokenKind::Quoted && live.last().is_some_and(is_prefix) {
                live.extend(expressions(token));
            } else if !skipped.peek().is_some_and(|span| span.contains(&token.start)) {
                live.push(token);
            }
        }
        let ends_line = |at: &usize| bytes[*at] == b'\n' || bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        let line_starts = [0].into_iter().chain((0..bytes.len()).filter(ends_line).map(|at| at + 1)).collect();
        Self { path, syntax, bytes, tokens: live, includes: file.includes, line_starts }
    }

    /// The text of the token `distance` places from the one at `index`, or nothing beyond the file's ends.
    pub fn near(&self, index: usize, distance: isize) -> &'a [u8] {
        index.checked_add_signed(distance).and_then(|at| self.tokens.get(at)).map_or(&[], |token| token.text)
    }

    pub fn is_word_near(&self, index: usize, distance: isize) -> bool {
        index.checked_add_signed(distance).and_then(|at| self.tokens.get(at)).is_some_and(Token::is_word)
    }

    /// The number, from 1, and the text of the line that holds this offset.
    pub fn line_at(&self, offset: usize) -> (usize, &'a [u8]) {
        let number = self.line_starts.partition_point(|start| *start <= offset);
        let end = self.line_starts.get(number).copied().unwrap_or(self.bytes.len());
        (number, &self.bytes[self.line_starts[number - 1]..end])
    }
}

/// The tokens between the braces of an f-string.
fn expressions(string: Token<'_>) -> Vec<Token<'_>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(rest) = string.text.get(at..).filter(|rest| !rest.is_empty()) {
        at += match rest {
            [b'{', b'{', ..] => 2,
            [b'{', inner @ ..] => {
                let inner = inner.split(|&byte| byte == b'}').next().unwrap_or_default();
                let placed = |token: Token<'_>| string.start + at + 1 + token.start;
                found.extend(tokens(inner, Syntax::Python).map(|token| Token { start: placed(token), ..token }));
                1 + inner.len()
            }
            _ => 1,
        };
    }
    found
}
