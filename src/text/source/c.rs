//! Reads from a C or C++ file whether it defines `main`, and what it includes.

use std::ops::Range;

use super::syntax::Syntax;
use super::tokens::{Token, tokens};
use crate::text::decode::decode;

/// What is put before a C file that is built as C++ and must keep its C names. Line numbers stay true.
pub const C_LINKAGE_START: &[u8] = b"extern \"C\" {\n#line 1\n";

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
    /// It stands under an `#if` that may not hold.
    pub is_conditional: bool,
    /// Of the name with its quotes or brackets.
    pub span: Range<usize>,
}

#[derive(Debug, Default)]
pub struct CFile {
    pub defines_main: Truth,
    pub includes: Vec<Include>,
    pub has_extern_c: bool,
    /// The stretches that are never compiled, as under `#if 0`.
    pub dead: Vec<Range<usize>>,
}

/// One `#if` that is still open.
struct Conditional {
    outer: Truth,
    earlier_branch: Truth,
    depth: usize,
}

pub fn scan_c(bytes: &[u8]) -> CFile {
    let mut file = CFile::default();
    let mut tokens = tokens(bytes, Syntax::C).peekable();
    let (mut open, mut live, mut ceiling) = (Vec::<Conditional>::new(), Truth::Yes, Truth::Yes);
    let mut depth = 0_usize;
    // The tokens of the declaration at file level that is being read.
    let mut head: Vec<Token> = Vec::new();
    while let Some(token) = tokens.next() {
        if token.is("#") && token.starts_line {
            let line: Vec<Token> = std::iter::from_fn(|| tokens.next_if(|token| !token.starts_line)).collect();
            let [directive, rest @ ..] = &line[..] else { continue };
            let was_dead = live == Truth::No;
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
                b"include" if live != Truth::No => file.includes.extend(include(bytes, rest, live == Truth::Maybe)),
                b"define" if rest.first().is_some_and(|name| name.is("main")) => ceiling = Truth::Maybe,
                b"undef" if rest.first().is_some_and(|name| name.is("main")) => ceiling = Truth::Yes,
                _ => {}
            }
            match (was_dead, live == Truth::No, file.dead.last_mut()) {
                (false, true, _) => file.dead.push(token.start..bytes.len()),
                (true, false, Some(stretch)) => stretch.end = token.start,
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

fn include(bytes: &[u8], tokens: &[Token], is_conditional: bool) -> Option<Include> {
    let first = tokens.first()?;
    let (end, is_quoted) = match first.text {
        [b'"', .., b'"'] => (first.end(), true),
        b"<" => (tokens.iter().find(|token| token.is(">"))?.start + 1, false),
        _ => return None,
    };
    Some(Include {
        name: decode(bytes.get(first.start + 1..end - 1)?).text,
        is_quoted,
        is_conditional,
        span: first.start..end,
    })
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
