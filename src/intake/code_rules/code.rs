//! One source file as the rules read it.

use std::ops::Range;

use crate::model::language::Syntax;
use crate::syntax::definitions::Definitions;
use crate::syntax::{Source, Token, Truth};
use crate::text::decode::line_starts;

pub struct Code<'a> {
    pub path: &'a str,
    pub source: &'a Source,
    pub syntax: Syntax,
    pub tokens: Vec<Token<'a>>,
    pub defined: Definitions<'a>,
    /// The course wrote all of it.
    pub is_given: bool,
    line_starts: Vec<usize>,
}

impl<'a> Code<'a> {
    pub fn read(path: &'a str, source: &'a Source, is_given: bool) -> Self {
        let line_starts = line_starts(&source.bytes);
        let (tokens, defined) = (source.tokens(), Definitions::of(source));
        Self { path, source, syntax: source.syntax, tokens, defined, is_given, line_starts }
    }

    /// The text of the token `distance` places from the one at `index`, or nothing beyond the file's ends.
    pub fn near(&self, index: usize, distance: isize) -> &'a [u8] {
        index.checked_add_signed(distance).and_then(|at| self.tokens.get(at)).map_or(&[], |token| token.text)
    }

    pub fn is_word_near(&self, index: usize, distance: isize) -> bool {
        index.checked_add_signed(distance).and_then(|at| self.tokens.get(at)).is_some_and(Token::is_word)
    }

    /// The indices of the tokens that start in these bytes.
    pub fn tokens_in(&self, span: &Range<usize>) -> Range<usize> {
        let index = |offset| self.tokens.partition_point(|token| token.start < offset);
        index(span.start)..index(span.end)
    }

    /// The index of the token before the `.`, `->` or `::` that the name at `index` follows.
    pub fn qualifier(&self, index: usize) -> Option<usize> {
        let is_scope = self.is_word_near(index, -3) && !matches!(self.near(index, -3), b"return" | b"else" | b"using");
        match (self.near(index, -2), self.near(index, -1)) {
            (b":", b":") if is_scope || self.near(index, -3) == b">" => index.checked_sub(3),
            (b"-", b">") if self.syntax == Syntax::C && self.near(index, -3) != b"-" => index.checked_sub(3),
            (before, b".") if before != b"." => index.checked_sub(2),
            _ => None,
        }
    }

    /// Whether the name at `index` stands as it would in a declaration, after a type.
    pub fn may_declare(&self, index: usize) -> bool {
        let stars = (1..4_isize).take_while(|back| matches!(self.near(index, -back), b"*" | b"&")).count() as isize;
        let follows_type = self.is_word_near(index, -1 - stars) || self.near(index, -1 - stars) == b">";
        follows_type && !matches!(self.near(index, -1), b"return" | b"else" | b"do") && self.near(index, 1) != b"<"
    }

    /// The scope of the innermost function that holds this offset.
    pub fn function_at(&self, offset: usize) -> Option<usize> {
        self.defined.scopes_at(offset).find(|scope| self.defined.scopes[*scope].function.is_some())
    }

    /// Whether the parser stopped before the end.
    pub fn is_cut(&self) -> bool {
        self.source.parsed().length < self.source.bytes.len()
    }

    /// Whether a mistake may have moved code into a function or out of it. One inside a line of a function cannot.
    pub fn has_unsure_shape(&self) -> bool {
        let is_wide = |part: &Range<usize>| self.line_at(part.start).0 != self.line_at(part.end).0;
        self.source.parsed().unsure.iter().any(|part| self.function_at(part.start).is_none() || is_wide(part))
    }

    /// The grammar does not see into C's macros or into what did not parse, so there the keyword has to do.
    pub fn loops(&self) -> Vec<(usize, Truth)> {
        let is_unsure = |start: usize| self.source.is_unsure(start..start + 1);
        let mut loops: Vec<_> =
            self.defined.loops.iter().map(|&start| (start, Truth::sure_if(!is_unsure(start)))).collect();
        for (index, token) in self.tokens.iter().enumerate() {
            if token.is("for") || token.is("while") && !matches!(self.near(index, 2), b"0" | b"false") {
                let is_in_macro = self.function_at(token.start).is_some_and(|scope| scope >= self.defined.first_macro);
                loops.extend(
                    (is_in_macro || is_unsure(token.start)).then_some((token.start, Truth::sure_if(is_in_macro))),
                );
            }
        }
        loops
    }

    /// The number, from 1, and the text of the line that holds this offset.
    pub fn line_at(&self, offset: usize) -> (usize, &'a [u8]) {
        let number = self.line_starts.partition_point(|start| *start <= offset);
        let end = self.line_starts.get(number).copied().unwrap_or(self.source.bytes.len());
        (number, &self.source.bytes[self.line_starts[number - 1]..end])
    }
}
