//! Reads source code without compiling it.
//!
//! tree-sitter parses a file, and the patterns in `queries/` say what its nodes mean in that language. Code that does
//! not parse still gives a tree, and [`Source::is_unsure`] tells which parts of it are guesses.

mod bounds;
pub mod definitions;
mod directives;
mod grammar;
mod import;
mod summary;
#[cfg(test)]
mod tests;
mod tokens;

use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, LazyLock, OnceLock};

use indexmap::IndexMap;
use parking_lot::Mutex;

use self::directives::Directives;
pub use self::directives::{C_LINKAGE_START, Include, Truth};
pub use self::grammar::{Found, Topic};
use self::grammar::{Grammar, Parsed};
pub use self::import::Import;
pub use self::summary::Summary;
pub use self::tokens::{Token, TokenKind, split};
use crate::model::language::Syntax;
use crate::store::digest::{Digest, Digester};
use crate::text::decode::decode;

/// The bytes of the sources that are kept parsed. A tree takes some fifty times as much.
const KEPT_BYTES: usize = 1 << 20;
const KEPT_FILES: usize = 256;
/// No path is longer.
const LONGEST_PATH: usize = 255;

/// One file. It is parsed when the first question needs that.
pub struct Source {
    pub syntax: Syntax,
    pub bytes: Vec<u8>,
    pub directives: Directives,
    grammar: Option<&'static Grammar>,
    parsed: OnceLock<Parsed>,
    summary: OnceLock<Arc<Summary>>,
}

/// The steps of intake ask about the same files in turn, so the latest ones are kept.
pub fn read(syntax: Syntax, path: &str, bytes: &[u8]) -> Arc<Source> {
    static KEPT: LazyLock<Mutex<IndexMap<Digest, Arc<Source>>>> = LazyLock::new(Mutex::default);
    let key = Digester::new().value(&Grammar::of(syntax, path).map(|grammar| grammar.name)).bytes(bytes).finish();
    let known = KEPT.lock().shift_remove(&key);
    let source = known.unwrap_or_else(|| Arc::new(Source::new(syntax, path, bytes)));
    let (mut kept, mut dropped) = (KEPT.lock(), Vec::new());
    while kept.len() >= KEPT_FILES || kept.values().map(|source| source.bytes.len()).sum::<usize>() > KEPT_BYTES {
        dropped.push(kept.shift_remove_index(0));
    }
    kept.insert(key, source.clone());
    // Freeing a tree takes a while, and other threads need not wait for it.
    drop(kept);
    source
}

pub fn includes(path: &str, bytes: &[u8]) -> Vec<Include> {
    read(Syntax::C, path, bytes).directives.includes.clone()
}

pub fn c(path: &str, bytes: &[u8]) -> Arc<Summary> {
    read(Syntax::C, path, bytes).summary().clone()
}

pub fn java(bytes: &[u8]) -> Arc<Summary> {
    read(Syntax::Java, "", bytes).summary().clone()
}

pub fn python(bytes: &[u8]) -> Arc<Summary> {
    read(Syntax::Python, "", bytes).summary().clone()
}

pub fn rust(bytes: &[u8]) -> Arc<Summary> {
    read(Syntax::Rust, "", bytes).summary().clone()
}

impl Source {
    pub fn new(syntax: Syntax, path: &str, bytes: &[u8]) -> Self {
        let directives = if syntax == Syntax::C { Directives::read(bytes) } else { Directives::default() };
        let (grammar, bytes) = (Grammar::of(syntax, path), bytes.to_vec());
        Self { syntax, bytes, directives, grammar, parsed: OnceLock::new(), summary: OnceLock::new() }
    }

    pub fn parsed(&self) -> &Parsed {
        let code = if self.syntax == Syntax::C { &self.directives.code } else { &self.bytes };
        self.parsed.get_or_init(|| Parsed::new(self.grammar, self.syntax, code))
    }

    pub fn summary(&self) -> &Arc<Summary> {
        self.summary.get_or_init(|| Arc::new(Summary::of(self)))
    }

    /// What the patterns of this topic find, outer nodes first and otherwise in the order of the text.
    pub fn find(&self, topic: Topic) -> Vec<Found<'_>> {
        self.parsed().find(topic, &self.bytes)
    }

    /// Whether some of these bytes did not parse.
    pub fn is_unsure(&self, span: Range<usize>) -> bool {
        let unsure = &self.parsed().unsure;
        unsure.get(unsure.partition_point(|part| part.end <= span.start)).is_some_and(|part| part.start < span.end)
    }

    /// The tokens that take effect: without comments, code under `#if 0` and the names of included files. The
    /// expressions in a Python f-string follow it.
    pub fn tokens(&self) -> Vec<Token<'_>> {
        if matches!(self.syntax, Syntax::C | Syntax::Other) {
            return split(&self.bytes, self.syntax).filter(|token| !self.directives.hides(token.start)).collect();
        }
        let (mut code, mut all) = (self.bytes[..self.parsed().length].to_vec(), Vec::new());
        for Found { role, node, .. } in self.find(Topic::Text) {
            let (start, text) = (node.start_byte(), &self.bytes[node.byte_range()]);
            match role {
                "code" => code[node.byte_range()].copy_from_slice(text),
                _ => code[node.byte_range()].fill(b' '),
            }
            all.extend((role == "string").then_some(Token {
                kind: TokenKind::Quoted,
                text,
                start,
                starts_line: false,
            }));
        }
        all.extend(split(&code, self.syntax).map(|token| Token { text: &self.bytes[token.span()], ..token }));
        all.sort_by_key(|token| token.start);
        all
    }

    /// The line on which the innermost loop round all of `lines` starts.
    pub fn enclosing_loop(&self, lines: RangeInclusive<usize>) -> Option<usize> {
        let loops = self.find(Topic::Definitions).into_iter().filter(|found| found.role == "loop");
        let spans = loops.map(|found| found.node.start_position().row + 1..=found.node.end_position().row + 1);
        spans.filter(|span| span.contains(lines.start()) && span.contains(lines.end())).map(|span| *span.start()).max()
    }
}

/// The short strings of a file, among which are the names of the files that the program opens. They come without
/// their quotes, and with `\\` read as one backslash.
pub fn strings(path: &str, bytes: &[u8]) -> Vec<String> {
    let source = read(Syntax::of_file(path), path, bytes);
    let mut found = Vec::new();
    for token in
        source.tokens().iter().filter(|token| token.kind == TokenKind::Quoted && token.text.len() <= LONGEST_PATH)
    {
        let spelling = token.spelling();
        let quoted = spelling.trim_matches(|character| !matches!(character, '"' | '\''));
        let inner = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
        let is_raw_cpp = source.syntax == Syntax::C && spelling.contains("R\"(") && !spelling.starts_with('"');
        found.push(if is_raw_cpp { inner.trim_matches(['(', ')']).into() } else { inner.replace(r"\\", r"\") });
    }
    if source.syntax == Syntax::Other {
        // A shell script names files without quotes.
        let text = decode(bytes).text;
        let words = text.split(|character: char| character.is_whitespace() || "<>|&;()`".contains(character));
        found.extend(words.filter(|word| word.contains('.') && word.len() <= LONGEST_PATH).map(String::from));
    }
    found
}
