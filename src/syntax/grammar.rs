//! Parses and queries with tree-sitter, within bounds.
//!
//! The bounds count steps and not seconds, so a busy machine reads a file just as an idle one does.

use std::cmp::Reverse;
use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use tree_sitter::{Language, Node, ParseOptions, Parser, Query, QueryCursor, StreamingIterator, Tree};

use crate::model::language::Syntax;

/// Only this much of a file is parsed, which is some 30,000 lines.
const MOST_BYTES: usize = 1 << 20;
/// Nothing is looked for in nodes that lie deeper.
const DEEPEST: u32 = 1000;
/// The parser reads in pieces of this size, so that it is seen to go over the same text again.
const PIECE: usize = 256;

/// A part of a file of queries. Each starts at a line `;;; NAME`, and is compiled when it is first needed.
#[derive(Clone, Copy, Debug)]
pub enum Topic {
    Text,
    Summary,
    Definitions,
    Statements,
}

pub struct Grammar {
    pub name: &'static str,
    language: fn() -> Language,
    files: &'static [&'static str],
    queries: [OnceLock<Query>; 4],
}

macro_rules! grammar {
    ($parser:ident, $($file:literal),*) => {{
        static GRAMMAR: Grammar = Grammar {
            name: stringify!($parser),
            language: || $parser::LANGUAGE.into(),
            files: &[$(include_str!(concat!("queries/", $file))),*],
            queries: [const { OnceLock::new() }; 4],
        };
        Some(&GRAMMAR)
    }};
}

impl Grammar {
    pub fn of(syntax: Syntax, path: &str) -> Option<&'static Self> {
        match syntax {
            // C programs use `new` and `delete` as names, so they need a grammar of their own.
            Syntax::C if path.ends_with(".c") => grammar!(tree_sitter_c, "c.scm"),
            Syntax::C => grammar!(tree_sitter_cpp, "c.scm", "cpp.scm"),
            Syntax::Java => grammar!(tree_sitter_java, "java.scm"),
            Syntax::Python => grammar!(tree_sitter_python, "python.scm"),
            Syntax::Rust => grammar!(tree_sitter_rust, "rust.scm"),
            Syntax::Other => None,
        }
    }

    fn query(&self, topic: Topic) -> &Query {
        self.queries[topic as usize].get_or_init(|| {
            let (heading, parts) = (format!("{topic:?}"), self.files.iter().flat_map(|file| file.split(";;; ")));
            let text: String = parts.filter_map(|part| part.strip_prefix(&heading)).collect();
            Query::new(&(self.language)(), &text).expect("a test compiles every query")
        })
    }

    /// It gives up on text that takes far more work than code does.
    fn parse(&self, text: &[u8]) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(&(self.language)()).ok()?;
        // The parser reports once in a hundred steps. Code takes about one step and one reading for each byte.
        let left = std::cell::Cell::new(500 + text.len() / 8);
        let spend = || left.replace(left.get().saturating_sub(1)) > 0;
        let mut read = |at: usize, _| text.get(at..text.len().min(at + PIECE)).filter(|_| spend()).unwrap_or_default();
        let mut report = |_: &_| if spend() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut report)));
        tree.filter(|_| left.get() > 0)
    }
}

/// One match of a pattern. The capture that is not `@name`, `@detail` or `@_` gives its role and its node.
#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub role: &'static str,
    pub node: Node<'a>,
    pub name: Option<Node<'a>>,
    pub detail: Option<Node<'a>>,
}

pub struct Parsed {
    grammar: Option<&'static Grammar>,
    pub tree: Option<Tree>,
    /// How many bytes the tree covers. It is less than the file has where a bound was met.
    pub length: usize,
    /// The stretches that did not parse or were not reached, in order and apart.
    pub unsure: Vec<Range<usize>>,
}

impl Parsed {
    /// Where the whole is too much work, the first quarter is tried, and so on.
    pub(super) fn new(grammar: Option<&'static Grammar>, bytes: &[u8]) -> Self {
        let text = readable(&bytes[..bytes.len().min(MOST_BYTES)]);
        let mut lengths = std::iter::successors(Some(text.len()), |length| (*length > 0).then_some(length / 4));
        let (tree, length) = lengths.find_map(|length| Some((grammar?.parse(&text[..length])?, length))).unzip();
        let (length, mut unsure) = (length.unwrap_or(0), Vec::new());
        let mut waiting = Vec::from_iter(tree.iter().map(Tree::root_node).filter(Node::has_error));
        while let Some(node) = waiting.pop() {
            let broken: Vec<Node> = node.children(&mut node.walk()).filter(Node::has_error).collect();
            if node.is_error() || broken.is_empty() || broken.iter().any(Node::is_missing) {
                unsure.push(node.byte_range());
            } else {
                waiting.extend(broken.into_iter().rev());
            }
        }
        unsure.extend((length < bytes.len()).then_some(length..bytes.len()));
        Self { grammar, tree, length, unsure }
    }

    pub(super) fn find(&self, topic: Topic, bytes: &[u8]) -> Vec<Found<'_>> {
        let Some((grammar, tree)) = self.grammar.zip(self.tree.as_ref()) else { return Vec::new() };
        let (query, mut cursor, mut all) = (grammar.query(topic), QueryCursor::new(), Vec::new());
        cursor.set_max_start_depth(Some(DEEPEST));
        let mut matches = cursor.matches(query, tree.root_node(), bytes);
        while let Some(found) = matches.next() {
            let captures = || found.captures().iter().map(|one| (query.capture_names()[one.index as usize], one.node));
            let [name, detail] = ["name", "detail"].map(|wanted| Some(captures().find(|one| one.0 == wanted)?.1));
            let roles = captures().filter(|(role, _)| !["name", "detail", "_"].contains(role));
            all.extend(roles.map(|(role, node)| Found { role, node, name, detail }));
        }
        all.sort_by_key(|found| (found.node.start_byte(), Reverse(found.node.end_byte())));
        all
    }
}

/// The grammars know only UTF-8 and lines that end in a line feed. Every offset stays as it is.
fn readable(bytes: &[u8]) -> Vec<u8> {
    let mut text: Vec<u8> = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.extend(chunk.valid().as_bytes());
        text.extend(chunk.invalid().iter().map(|_| b'_'));
    }
    for at in 0..text.len() {
        if text[at] == b'\r' && text.get(at + 1) != Some(&b'\n') {
            text[at] = b'\n';
        }
    }
    text
}
