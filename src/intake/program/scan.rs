//! Reads from a source file whether a program starts there, and which other files it needs.

use std::collections::BTreeSet;
use std::ops::Range;

use super::lex::{Lexer, Token};
use crate::model::language::Entry;
use crate::text::decode::decode;

/// In how many Java classes a `main` is still looked for.
const DEEPEST_MAIN: usize = 8;

/// Whether code is compiled. What hangs on a macro is `Maybe`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    #[default]
    No,
    Maybe,
    Yes,
}

impl Truth {
    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

#[derive(Debug)]
pub struct Include {
    pub name: String,
    pub is_quoted: bool,
    /// Of the name with its quotes or brackets.
    pub span: Range<usize>,
}

#[derive(Debug, Default)]
pub struct CFile {
    pub defines_main: Truth,
    pub includes: Vec<Include>,
    pub has_extern_c: bool,
}

/// One `#if` that is still open.
struct Conditional {
    outer: Truth,
    earlier_branch: Truth,
    depth: usize,
}

pub fn scan_c(bytes: &[u8]) -> CFile {
    let mut file = CFile::default();
    let mut tokens = Lexer::new(bytes, Entry::C).peekable();
    let (mut open, mut live, mut ceiling) = (Vec::<Conditional>::new(), Truth::Yes, Truth::Yes);
    let mut depth = 0_usize;
    // The tokens of the declaration at file level that is being read.
    let mut head: Vec<Token> = Vec::new();
    while let Some(token) = tokens.next() {
        if token.is("#") && token.starts_line {
            let line: Vec<Token> = std::iter::from_fn(|| tokens.next_if(|token| !token.starts_line)).collect();
            let [directive, rest @ ..] = &line[..] else { continue };
            match directive.text {
                b"if" | b"ifdef" | b"ifndef" => {
                    open.push(Conditional { outer: live, earlier_branch: condition(rest), depth });
                    live = live.min(condition(rest));
                }
                b"else" | b"elif" | b"elifdef" | b"elifndef" => {
                    let Some(conditional) = open.last_mut() else { continue };
                    let holds = if directive.is("else") { Truth::Yes } else { condition(rest) };
                    live = conditional.outer.min(conditional.earlier_branch.not()).min(holds);
                    conditional.earlier_branch = conditional.earlier_branch.max(holds);
                    depth = if live == Truth::No { depth } else { conditional.depth };
                }
                b"endif" => live = open.pop().map_or(live, |conditional| conditional.outer),
                b"include" if live != Truth::No => file.includes.extend(include(bytes, rest)),
                b"define" if rest.first().is_some_and(|name| name.is("main")) => ceiling = Truth::Maybe,
                b"undef" if rest.first().is_some_and(|name| name.is("main")) => ceiling = Truth::Yes,
                _ => {}
            }
        } else if live != Truth::No {
            file.has_extern_c |= token.is("\"C\"") && head.last().is_some_and(|last| last.is("extern"));
            match token.text {
                b"{" | b";" if depth == 0 => {
                    if is_main(&head, token.is("{")) {
                        file.defines_main = file.defines_main.max(live.min(ceiling));
                    }
                    depth = usize::from(token.is("{") && !head.last().is_some_and(|last| last.is("\"C\"")));
                    head.clear();
                }
                b"{" => depth += 1,
                b"}" => depth = depth.saturating_sub(1),
                _ if depth == 0 => head.push(token),
                _ => {}
            }
        }
    }
    file
}

fn condition(tokens: &[Token]) -> Truth {
    let mut words = tokens.iter().filter(|token| !token.is("(") && !token.is(")")).map(|token| token.text);
    match (words.next(), words.next()) {
        (Some(b"0" | b"false"), None) => Truth::No,
        (Some(b"1"), None) => Truth::Yes,
        _ => Truth::Maybe,
    }
}

fn include(bytes: &[u8], tokens: &[Token]) -> Option<Include> {
    let first = tokens.first()?;
    let (end, is_quoted) = match first.text {
        [b'"', .., b'"'] => (first.start + first.text.len(), true),
        b"<" => (tokens.iter().find(|token| token.is(">"))?.start + 1, false),
        _ => return None,
    };
    Some(Include { name: decode(bytes.get(first.start + 1..end - 1)?), is_quoted, span: first.start..end })
}

/// Whether a declaration that ends in a brace, or else in a semicolon, begins the definition of `main`.
fn is_main(head: &[Token], has_body: bool) -> bool {
    let Some(at) = head.windows(2).position(|pair| pair[0].is("main") && pair[1].is("(")) else { return false };
    let (before, after) = head.split_at(at);
    if before.last().is_some_and(|last| last.is(":")) || before.iter().any(|token| token.is("=")) {
        return false;
    }
    // Old C declares the parameters between the parenthesis and the brace.
    let mut trailer = after.iter().skip_while(|token| !token.is(")")).skip(1);
    has_body || trailer.next().is_some_and(|token| token.is("int") || token.is("char"))
}

#[derive(Debug, Default)]
pub struct JavaFile {
    /// With its package.
    pub main_class: Option<String>,
    pub public_class: Option<String>,
    pub words: BTreeSet<String>,
}

pub fn scan_java(bytes: &[u8]) -> JavaFile {
    let mut file = JavaFile::default();
    let mut package = String::new();
    // The name of the type that each open brace belongs to, if it belongs to one.
    let mut scopes: Vec<Option<String>> = Vec::new();
    let mut head: Vec<Token> = Vec::new();
    for token in Lexer::new(bytes, Entry::Java) {
        match token.text {
            b"{" => {
                let is_type = |word: &Token| ["class", "interface", "enum", "record"].iter().any(|kind| word.is(kind));
                let name = head.windows(2).find(|pair| is_type(&pair[0]) && pair[1].is_word());
                let name = name.map(|pair| decode(pair[1].text));
                if scopes.is_empty() && head.iter().any(|word| word.is("public")) && file.public_class.is_none() {
                    file.public_class.clone_from(&name);
                }
                let is_main = |words: &[Token]| words[0].is("void") && words[1].is("main") && words[2].is("(");
                if scopes.len() <= DEEPEST_MAIN && head.windows(3).any(is_main) {
                    let class = scopes.iter().cloned().collect::<Option<Vec<_>>>().map(|names| names.join("$"));
                    if file.main_class.is_none() || class.is_some() && class == file.public_class {
                        file.main_class = class.map(|class| format!("{package}{class}"));
                    }
                }
                scopes.push(name);
            }
            b"}" => drop(scopes.pop()),
            b";" if head.first().is_some_and(|word| word.is("package")) => {
                package = head.iter().skip(1).map(|part| decode(part.text)).chain([".".into()]).collect();
            }
            b";" => {}
            _ => {
                file.words.extend(token.is_word().then(|| String::from_utf8_lossy(token.text).into_owned()));
                head.push(token);
                continue;
            }
        }
        head.clear();
    }
    file
}

pub fn has_rust_main(bytes: &[u8]) -> bool {
    let (mut depth, mut after_fn) = (0_usize, false);
    Lexer::new(bytes, Entry::Rust).any(|token| {
        depth = (depth + usize::from(token.is("{"))).saturating_sub(usize::from(token.is("}")));
        std::mem::replace(&mut after_fn, token.is("fn")) && token.is("main") && depth == 0
    })
}

/// Every name on the lines that import something, in Python, Java or Rust.
pub fn imports(bytes: &[u8]) -> BTreeSet<String> {
    let text = decode(bytes);
    let lines = text.lines().filter_map(|line| line.split('#').next()).map(str::trim_start);
    let imports = lines.filter(|line| {
        ["import ", "mod ", "pub mod "].iter().any(|word| line.starts_with(word))
            || line.starts_with("from ") && line.contains(" import")
    });
    let words = imports.flat_map(|line| line.split(|character: char| !character.is_alphanumeric() && character != '_'));
    words.map(String::from).collect()
}
