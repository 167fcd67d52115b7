//! What intake needs to know of a file: whether a program starts in it, and what it defines and imports.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::Source;
use super::definitions::{Declared, declared};
use super::directives::Truth;
use super::grammar::{Found, Parsed, Topic};
use super::import::Import;
use super::tokens::Token;
use crate::model::language::Syntax;
use crate::text::decode::decode;

/// No import has more tokens, and no `main` lies in more classes.
const LONGEST_PATH: usize = 64;

#[derive(Debug, Default)]
pub struct Summary {
    pub defines_main: Truth,
    /// In Java, with its package.
    pub main_class: Option<String>,
    pub public_class: Option<String>,
    pub package: Vec<String>,
    pub imports: Vec<Import>,
    /// What is defined at the top level: Java's types, and Python's functions and classes.
    pub types: Vec<String>,
    /// Java's types that lie in another.
    pub inner_types: Vec<String>,
    /// The names after Rust's `mod`.
    pub modules: Vec<String>,
    /// It is empty in C, as is `qualified`.
    pub words: BTreeSet<String>,
    /// Each two words with a dot between them, such as `System.out`.
    pub qualified: HashSet<(String, String)>,
}

impl Summary {
    pub(super) fn of(source: &Source) -> Self {
        let mut file = Self::default();
        if source.syntax == Syntax::C && source.directives.mains.is_empty() {
            return file;
        }
        let top_level = (source.syntax == Syntax::C)
            .then(|| Parsed::new(source.grammar, source.syntax, &source.directives.top_level));
        let (parsed, tokens) =
            top_level.as_ref().map_or_else(|| (source.parsed(), source.tokens()), |top| (top, Vec::new()));
        let tokens_in = |span: Range<usize>| {
            let first = tokens.partition_point(|token| token.start < span.start);
            tokens[first..].iter().take(LONGEST_PATH).take_while(move |token| token.start < span.end).copied()
        };
        // The classes, or the groups of imports, that are still open: the end of each, and its name.
        let mut open: Vec<(usize, Range<usize>)> = Vec::new();
        let text = |span: Range<usize>| decode(&source.bytes[span]).text;
        for Found { role, node, name, .. } in parsed.find(Topic::Summary, &source.bytes) {
            while open.pop_if(|(end, _)| *end <= node.start_byte()).is_some() {}
            let Declared { name, class, .. } = declared(name.unwrap_or(node));
            let name = name.byte_range();
            let outer = || open.iter().take(LONGEST_PATH).map(|(_, name)| name.clone());
            match role {
                "package" => {
                    file.package = tokens_in(name).filter(Token::is_word).map(|word| word.spelling().into()).collect()
                }
                "import" | "import.first" => {
                    let written: Vec<Token> = outer().chain([node.byte_range()]).flat_map(tokens_in).collect();
                    let mut import = Import::new(&written, node.start_byte());
                    if role == "import.first" {
                        import.binds = import.path.first().map(|first| (first.clone(), 1));
                    }
                    file.imports.push(import);
                }
                "import.computed" => {
                    let path = text(name).split('.').map(String::from).collect();
                    file.imports.push(Import { path, start: node.start_byte(), ..Import::default() });
                }
                "group" => open.push((node.end_byte(), name)),
                "class" => {
                    if open.is_empty() { &mut file.types } else { &mut file.inner_types }.push(text(name.clone()));
                    open.push((node.end_byte(), name));
                }
                "top" => file.types.push(text(name)),
                "public" => _ = file.public_class.get_or_insert(text(name)),
                "module" => file.modules.push(text(name)),
                "main" if class.is_none() && &source.bytes[name.clone()] == b"main" => {
                    file.add_main(source, name.start, Vec::from_iter(outer().map(text)).join("$"))
                }
                _ => {}
            }
        }
        if file.defines_main == Truth::No
            && let Some(start) = unparsed_main(source)
        {
            file.add_main(source, start, file.public_class.clone().or(file.types.first().cloned()).unwrap_or_default());
        }
        file.words = tokens.iter().filter(|token| token.is_word()).map(|word| word.spelling().into()).collect();
        let pairs = tokens.array_windows().filter(|[first, dot, _]| first.is_word() && dot.is("."));
        file.qualified = pairs.map(|[first, _, second]| (first.spelling().into(), second.spelling().into())).collect();
        file
    }

    fn add_main(&mut self, source: &Source, start: usize, class: String) {
        let in_c = source.directives.mains.binary_search_by_key(&start, |(start, _)| *start);
        self.defines_main = self.defines_main.max(in_c.map_or(Truth::Yes, |index| source.directives.mains[index].1));
        if source.syntax == Syntax::Java && (self.main_class.is_none() || Some(&class) == self.public_class.as_ref()) {
            self.main_class = Some([&self.package[..], &[class]].concat().join("."));
        }
    }
}

/// A mistake elsewhere in the file must not hide `main`, or the student would be told of the wrong fault.
fn unparsed_main(source: &Source) -> Option<usize> {
    let tokens = if source.parsed().unsure.is_empty() { return None } else { source.tokens() };
    let starts_definition = |at: &usize| {
        let is_use = |before: &Token| matches!(before.text, b"." | b":" | b"=" | b"define" | b"return");
        let after = tokens[*at..].iter().take(LONGEST_PATH).skip_while(|token| !token.is(")")).nth(1);
        tokens[*at].is("main")
            && tokens.get(at + 1).is_some_and(|next| next.is("("))
            && !tokens[..*at].last().is_some_and(is_use)
            && !after.is_some_and(|after| after.is(";"))
            && source.is_unsure(tokens[at.saturating_sub(2)].start..tokens[at + 1].span().end)
    };
    (0..tokens.len()).find(starts_definition).map(|at| tokens[at].start)
}
