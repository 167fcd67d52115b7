//! Finds the loop statement that some lines of a C or C++ file belong to.
//!
//! The lines that run do not say that by themselves, since `while (1)` and `do` have no code of their own.

use std::ops::RangeInclusive;

use crate::judge::line_starts;
use crate::model::language::Syntax;
use crate::text::source::tokens::{Token, tokens};

/// Statements that nest deeper than this without braces are not followed.
const DEEPEST: usize = 200;
/// Only this many loops are tried, from the nearest outwards, which bounds the time on any source.
const MOST_LOOPS: usize = 200;

/// The line on which the innermost loop round all of `lines` starts.
pub fn enclosing_loop(source: &[u8], lines: RangeInclusive<usize>) -> Option<usize> {
    let (tokens, starts): (Vec<Token>, _) = (tokens(source, Syntax::C).collect(), line_starts(source));
    let line_of = |index: usize| starts.partition_point(|start| *start <= tokens[index].start);
    let is_loop = |index: &usize| matches!(tokens[*index].text, b"for" | b"while" | b"do");
    let earlier = (0..tokens.len()).rev().filter(is_loop).filter(|index| line_of(*index) <= *lines.start());
    let mut enclosing = earlier
        .take(MOST_LOOPS)
        .filter(|index| last_token(&tokens, *index, 0).is_some_and(|last| line_of(last) >= *lines.end()));
    enclosing.next().map(line_of)
}

/// The index of the last token of the statement that starts at `first`.
fn last_token(tokens: &[Token], first: usize, depth: usize) -> Option<usize> {
    let statement = |first| last_token(tokens, first, depth + 1);
    let body = || statement(at_own_level(tokens, first + 1, ")")? + 1);
    match tokens.get(first).filter(|_| depth < DEEPEST)?.text {
        b"{" => at_own_level(tokens, first, "}"),
        b"for" | b"while" | b"switch" => body(),
        b"if" => body().and_then(|last| match tokens.get(last + 1) {
            Some(next) if next.is("else") => statement(last + 2),
            _ => Some(last),
        }),
        b"do" => at_own_level(tokens, statement(first + 1)? + 1, ";"),
        _ => at_own_level(tokens, first, ";"),
    }
}

/// The index of the first `wanted` from `first` on after which no bracket is open.
fn at_own_level(tokens: &[Token], first: usize, wanted: &str) -> Option<usize> {
    let mut open = 0;
    (first..tokens.len()).find(|index| {
        match tokens[*index].text {
            b"(" | b"{" => open += 1,
            b")" | b"}" => open -= 1,
            _ => {}
        }
        open <= 0 && tokens[*index].is(wanted)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "int main() {
        while (1) {
            // for ever
            for (i = 0; i < n; i++)
                if (a[i]) b();
                else { c(\"}\"); }
            n--;
        }
        do
            n++;
        while (n);
        return 0;
    }";

    #[test]
    fn the_innermost_loop_round_all_the_lines_is_found() {
        for (lines, expected) in
            [(4..=6, Some(4)), (4..=7, Some(2)), (7..=7, Some(2)), (10..=11, Some(9)), (12..=12, None), (7..=10, None)]
        {
            assert_eq!(enclosing_loop(SOURCE.as_bytes(), lines.clone()), expected, "{lines:?}");
        }
    }

    #[test]
    fn endless_nesting_is_given_up() {
        assert_eq!(enclosing_loop("while (1) ".repeat(20_000).as_bytes(), 1..=1), None);
    }
}
