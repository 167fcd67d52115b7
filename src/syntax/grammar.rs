//! Parses a text with the grammar of its language, and runs that language's queries.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::OnceLock;

use tree_sitter::{Language, Node, Query, QueryCursor, StreamingIterator, Tree};

use super::bounds;
use crate::model::language::Syntax;
use crate::text::escape::is_invisible;

/// Nothing is looked for in nodes that lie deeper.
const DEEPEST: u32 = 1000;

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
    pub(super) fn new(grammar: Option<&'static Grammar>, syntax: Syntax, bytes: &[u8]) -> Self {
        let parse = |grammar: &Grammar| {
            let text = readable(&bytes[..bytes.len().min(bounds::MOST_BYTES)]);
            let longest = bounds::shallow_length(&text, syntax);
            std::iter::successors(Some(longest), |length| (*length > 0).then_some(length / 4)).find_map(|length| {
                let tree = bounds::parse(&(grammar.language)(), &text[..length])?;
                Some((errors(&tree)?, length, Some(tree)))
            })
        };
        let (mut unsure, length, tree) = grammar.and_then(parse).unwrap_or_default();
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

/// The stretches that did not parse. It is `None` where one is too wide to be queried.
fn errors(tree: &Tree) -> Option<Vec<Range<usize>>> {
    let (mut found, mut waiting) = (Vec::<Range<usize>>::new(), vec![tree.root_node()]);
    while let Some(node) = waiting.pop().filter(Node::has_error) {
        if node.is_error() && node.child_count() as usize > bounds::WIDEST_ERROR {
            return None;
        }
        let broken: Vec<Node> = node.children(&mut node.walk()).filter(Node::has_error).collect();
        let is_new = found.last().is_none_or(|last| last.end <= node.start_byte());
        if is_new && (node.is_error() || broken.is_empty() || broken.iter().any(Node::is_missing)) {
            found.push(node.byte_range());
        }
        waiting.extend(broken.into_iter().rev());
    }
    Some(found)
}

/// The grammars know only UTF-8, plain spaces, and lines that end in a line feed. Every offset stays as it is.
fn readable(bytes: &[u8]) -> Vec<u8> {
    let mut text: Vec<u8> = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        let start = text.len();
        text.extend(chunk.valid().as_bytes());
        let is_space =
            |character: char| !character.is_ascii() && (character.is_whitespace() || is_invisible(character));
        // A byte order mark stays, since spaces would indent the first line.
        for (at, space) in chunk.valid().match_indices(is_space).filter(|(at, _)| start + at > 0) {
            text[start + at..][..space.len()].fill(b' ');
        }
        text.extend(chunk.invalid().iter().map(|_| b'_'));
    }
    for at in 0..text.len() {
        if text[at] == b'\r' && text.get(at + 1) != Some(&b'\n') {
            text[at] = b'\n';
        }
    }
    text
}
