//! Keeps tree-sitter from taking much time or memory over text that is nothing like code.
//!
//! Code stays far within every bound, so a slow machine reads it just as a fast one does.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use tree_sitter::{Language, ParseOptions, Parser, Tree};

use super::tokens::split;
use crate::model::language::Syntax;

/// Only this much of a file is parsed, which is some 30,000 lines.
pub const MOST_BYTES: usize = 1 << 20;
/// A query takes the square of the number of an error's children.
pub const WIDEST_ERROR: usize = 3000;
/// The names and brackets of the statements that are unfinished at one place.
const MOST_PENDING: usize = 500;
/// Each recovery from an error can leave a fork on the parser's stack, which costs as a pending name does.
const MOST_RECOVERIES: usize = 600;
/// Recoveries are not counted in a text that has fewer printing characters, since counting slows the parser.
const HARMLESS_LENGTH: usize = 1500;
/// The parser reads in pieces of this size, so that it can be stopped in the middle of a token.
const PIECE: usize = 1024;

/// How much of the text can be parsed safely. Where a text ends inside unfinished statements, the parser takes memory
/// by the square of their length, in a step that cannot be stopped.
pub fn shallow_length(text: &[u8], syntax: Syntax) -> usize {
    let is_python = syntax == Syntax::Python;
    // For each open bracket: whether it is a brace, and what was pending before it.
    let (mut open, mut pending, mut in_angles) = (Vec::new(), 0, false);
    for token in split(text, if is_python { Syntax::Other } else { Syntax::C }) {
        if is_python && token.starts_line {
            (open, pending) = (Vec::new(), 0);
        }
        let outer = open.last().map_or(0, |(_, outer)| *outer);
        match token.text {
            b"(" | b"[" | b"{" => {
                pending += 1;
                open.push((token.is("{"), pending));
            }
            b")" | b"]" => pending = open.pop_if(|(is_brace, _)| !*is_brace).map_or(pending, |(_, outer)| outer),
            b"}" => {
                open.truncate(open.iter().rposition(|(is_brace, _)| *is_brace).unwrap_or(0));
                pending = open.last().map_or(0, |(_, outer)| *outer);
            }
            b";" => (pending, in_angles) = (outer, false),
            b"," if !in_angles => pending = outer,
            b"<" | b">" => in_angles = token.is("<"),
            _ => pending += usize::from(token.is_word() && !token.text[0].is_ascii_digit()),
        }
        if pending > MOST_PENDING {
            return token.start;
        }
    }
    text.len()
}

fn cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// It gives up after too many errors, or after more than ten times the CPU time that code takes.
pub fn parse(language: &Language, text: &[u8]) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(language).ok()?;
    let deadline = cpu_time() + Duration::from_micros(500_000 + 5 * text.len() as u64);
    let recoveries = Arc::new(AtomicUsize::new(0));
    if text.iter().filter(|byte| !byte.is_ascii_whitespace()).nth(HARMLESS_LENGTH).is_some() {
        // Only its log tells of them before the end.
        let count = recoveries.clone();
        let log = move |_, line: &str| _ = count.fetch_add(usize::from(line.starts_with("recover_")), Relaxed);
        parser.set_logger(Some(Box::new(log)));
    }
    let may_go_on = || cpu_time() < deadline && recoveries.load(Relaxed) < MOST_RECOVERIES;
    let mut read = |at: usize, _| text.get(at..text.len().min(at + PIECE)).filter(|_| may_go_on()).unwrap_or_default();
    let mut report = |_: &_| if may_go_on() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut report)));
    tree.filter(|_| may_go_on())
}
