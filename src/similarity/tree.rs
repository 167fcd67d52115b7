//! Turns a syntax tree into statements, with one spelling for what a copier can change freely.
//!
//! The `Statements` part of a language's queries gives nodes their roles. A node without one is just its tokens.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::statement::{Kind, Statement, Token, flatten};
use crate::model::language::Syntax;
use crate::syntax::definitions::declared;
use crate::syntax::{self, Source, Topic};
use crate::text::words::is_in;

/// Deeper code is kept as a flat run of tokens, which bounds every recursion over the tree.
const MAX_DEPTH: usize = 150;
/// For text that no grammar has read.
const KEYWORDS: &str = "and as break case class continue def do elif else end enum except false False finally fn for \
    from func function if impl import in is lambda let loop match mut None not or pass raise return struct switch then \
    trait true True try use var while with yield";

pub fn statements<'a>(path: &str, text: &'a str) -> Vec<Statement<'a>> {
    let source = Source::new(Syntax::of_file(path), path, text.as_bytes());
    let mut roles = FxHashMap::default();
    for found in source.find(Topic::Statements) {
        if found.role == "skip" || !roles.contains_key(&found.node.id()) {
            roles.insert(found.node.id(), found.role);
        }
    }
    let reader = Reader { text, roles, line_ends: text.match_indices('\n').map(|(at, _)| at).collect() };
    let mut all = Vec::new();
    source.parsed().tree.iter().for_each(|tree| reader.statement(tree.root_node(), 0, &mut all));
    let rest = reader.plain(source.parsed().length..text.len());
    let functions = rest.chunk_by(|_, next| !next.among(&["def", "fn", "func", "function", "class", "impl"]));
    let macros = source.directives.macros.iter().map(|(span, _)| reader.plain(span.clone()));
    all.extend(functions.map(<[Token]>::to_vec).chain(macros).map(|head| Statement {
        head,
        body: None,
        declares: Some(""),
    }));
    all
}

struct Reader<'a> {
    text: &'a str,
    roles: FxHashMap<usize, &'static str>,
    line_ends: Vec<usize>,
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

impl<'a> Reader<'a> {
    fn role(&self, node: Node) -> &'static str {
        self.roles.get(&node.id()).copied().unwrap_or(if node.is_error() { "sequence" } else { "" })
    }

    fn token(&self, span: Range<usize>, is_name: bool) -> Token<'a> {
        let line = self.line_ends.partition_point(|end| *end < span.start) as u32;
        let token = Token {
            kind: if is_name { Kind::Name } else { Kind::Fixed },
            text: self.text.get(span).unwrap_or(""),
            line,
        };
        match token.text {
            "true" | "True" => token.respelled("1"),
            "false" | "False" | "NULL" | "nullptr" => token.respelled("0"),
            "and" => token.respelled("&&"),
            "or" => token.respelled("||"),
            "not" => token.respelled("!"),
            _ => token,
        }
    }

    fn plain(&self, span: Range<usize>) -> Vec<Token<'a>> {
        let token = |word: syntax::Token| {
            let is_name = word.is_word() && !word.text[0].is_ascii_digit() && !is_in(KEYWORDS, &word.spelling());
            self.token(span.start + word.start..span.start + word.span().end, is_name)
        };
        syntax::split(&self.text.as_bytes()[span.clone()], Syntax::Other).map(token).collect()
    }

    /// Appends the tokens of an expression, without `std::` and parentheses, and with `a > b` turned into `b < a`.
    fn tokens(&self, node: Node, depth: usize, out: &mut Vec<Token<'a>>) {
        let role = self.role(node);
        if role == "skip" || node.is_missing() {
            return;
        } else if role == "string" || node.child_count() == 0 {
            let token = self.token(node.byte_range(), node.kind().ends_with("identifier"));
            let ends_std = token.text == "::" && out.pop_if(|last| last.text == "std").is_some();
            return out.extend((!ends_std).then_some(token));
        } else if depth >= MAX_DEPTH {
            return out.extend(self.plain(node.byte_range()));
        }
        match &children(node)[..] {
            _ if role == "block" => flatten(&self.body(&[node], depth), out),
            [_, inner @ .., _] if role == "parentheses" => out.extend(self.head(inner, depth)),
            [left, sign, right] if matches!(sign.kind(), ">" | ">=") && left.is_named() && right.is_named() => {
                self.tokens(*right, depth + 1, out);
                out.push(self.token(sign.byte_range(), false).respelled(if sign.kind() == ">" { "<" } else { "<=" }));
                self.tokens(*left, depth + 1, out);
            }
            parts => parts.iter().for_each(|part| self.tokens(*part, depth + 1, out)),
        }
    }

    fn head(&self, nodes: &[Node], depth: usize) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        nodes.iter().for_each(|node| self.tokens(*node, depth + 1, &mut tokens));
        tokens
    }

    fn body(&self, nodes: &[Node], depth: usize) -> Vec<Statement<'a>> {
        let mut body = Vec::new();
        nodes.iter().for_each(|node| self.statement(*node, depth + 1, &mut body));
        body
    }

    fn statement(&self, node: Node, depth: usize, out: &mut Vec<Statement<'a>>) {
        if depth >= MAX_DEPTH {
            return out.push(Statement::simple(self.plain(node.byte_range())));
        }
        let (parts, body) = (children(node), |name| self.body(&fields(node, name), depth));
        let keyword = || self.head(&parts[..parts.len().min(1)], depth);
        let condition = || self.head(&fields(node, "condition"), depth);
        match self.role(node) {
            "skip" => {}
            "block" => out.extend(self.body(&Vec::from_iter(parts.iter().copied().filter(Node::is_named)), depth)),
            "declaration" => self.declaration(node, depth, out),
            // `for (start; test; step) body` becomes `start; while (test) { body; step; }`.
            "for" => {
                out.extend(body("initializer").into_iter().chain(body("init")));
                let (keyword, test) = (self.token(node.byte_range(), false), condition());
                let test = if test.is_empty() { vec![keyword.respelled("1")] } else { test };
                let head = [keyword.respelled("while")].into_iter().chain(test).collect();
                out.push(Statement::looping(head, body("body").into_iter().chain(body("update")).collect()));
            }
            "control" | "else" if node.child_by_field_name("condition").is_some() => {
                let (head, mut inner) = ([keyword(), condition()].concat(), body("body"));
                inner.extend(body("consequence"));
                // Inside its `if`, an `else` goes wherever the `if` goes.
                for other in fields(node, "alternative") {
                    let otherwise = self.token(other.byte_range(), false).respelled("else");
                    inner.push(Statement::compound(vec![otherwise], self.body(&[other], depth)));
                }
                out.push(if node.kind().starts_with("while") {
                    Statement::looping(head, inner)
                } else {
                    Statement::compound(head, inner)
                });
            }
            "else" => out.extend(self.body(&Vec::from_iter(parts.iter().copied().filter(Node::is_named)), depth)),
            "function" => {
                let name = node.child_by_field_name("declarator").or(node.child_by_field_name("name"));
                let name = name.and_then(|name| self.text.get(declared(name).name.byte_range()));
                let signature =
                    Vec::from_iter(parts.iter().copied().filter(|part| !fields(node, "body").contains(part)));
                out.push(Statement {
                    declares: name,
                    ..Statement::compound(self.head(&signature, depth), body("body"))
                });
            }
            _ if parts.is_empty() => out.push(Statement::simple(self.head(&[node], depth))),
            role => self.sequence(node, role == "sequence", depth, out),
        }
    }

    /// Tokens up to a separator are a statement, or the head of the body that follows. This also reads broken code.
    fn sequence(&self, node: Node, holds_statements: bool, depth: usize, out: &mut Vec<Statement<'a>>) {
        let (mut head, bodies) = (Vec::new(), fields(node, "body"));
        for part in children(node) {
            let role = self.role(part);
            let is_statement = !["", "string", "skip", "parentheses"].contains(&role);
            let is_end = matches!(part.kind(), ";" | "{" | "}") || holds_statements && matches!(part.kind(), "," | ":");
            if !head.is_empty() && (role == "block" && !holds_statements || bodies.contains(&part) && is_statement) {
                out.push(Statement::compound(std::mem::take(&mut head), self.body(&[part], depth)));
            } else if is_statement
                || is_end
                || part.child_by_field_name("body").is_some_and(|body| self.role(body) == "block")
            {
                out.extend((!head.is_empty()).then(|| Statement::simple(std::mem::take(&mut head))));
                out.extend(if is_end { Vec::new() } else { self.body(&[part], depth) });
            } else {
                self.tokens(part, depth + 1, &mut head);
            }
        }
        out.extend((!head.is_empty()).then(|| Statement::simple(head)));
    }

    /// Types are left out, and so is a declaration that only names a variable: both can change or move at no cost.
    fn declaration(&self, node: Node, depth: usize, out: &mut Vec<Statement<'a>>) {
        let class = node.child_by_field_name("type").filter(|written| written.child_by_field_name("body").is_some());
        out.extend(self.body(class.as_slice(), depth));
        for declarator in fields(node, "declarator") {
            let mut head = self.head(&[declarator], depth);
            head.drain(..head.iter().take_while(|token| token.among(&["*", "&", "&&"])).count());
            let declares = head.first().map(|name| name.text);
            if head.len() == 1 {
                head.clear();
            }
            out.push(Statement { head, body: None, declares });
        }
    }
}
