//! Does what it can of the preprocessor's work in C and C++. A directive may stand between any two tokens, so the
//! grammar is given the code without them.

use std::ops::Range;

use super::tokens::{Token, split};
use crate::model::language::Syntax;
use crate::text::decode::decode;

/// What is put before a C file that is built as C++ and must keep its C names. Line numbers stay true.
pub const C_LINKAGE_START: &[u8] = b"extern \"C\" {\n#line 1\n";

/// An answer that reading the source may leave open, as when code hangs on a macro.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    #[default]
    No,
    Maybe,
    Yes,
}

impl Truth {
    pub fn sure_if(is_sure: bool) -> Self {
        if is_sure { Self::Yes } else { Self::Maybe }
    }

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Include {
    pub name: String,
    pub is_quoted: bool,
    /// It stands under an `#if` that may not hold.
    pub is_conditional: bool,
    /// Of the name with its quotes or brackets.
    pub span: Range<usize>,
}

#[derive(Default)]
pub struct Directives {
    pub includes: Vec<Include>,
    /// Each `#define` from its name to its end, and the end of that name.
    pub macros: Vec<(Range<usize>, usize)>,
    pub has_extern_c: bool,
    /// The file with spaces for its directives, its comments and what is never compiled.
    pub(super) code: Vec<u8>,
    /// The same without what lies in braces, which is enough to find `main` and is parsed several times as fast.
    pub(super) top_level: Vec<u8>,
    /// Where the word `main` stands in the code, and whether it is compiled there under that name.
    pub(super) mains: Vec<(usize, Truth)>,
    /// What lies under `#if 0`, and the names of included files.
    hidden: Vec<Range<usize>>,
}

/// One `#if` that is still open.
struct Conditional {
    outer: Truth,
    earlier_branch: Truth,
    /// How many braces were open before it.
    depth: isize,
}

impl Directives {
    pub(super) fn read(bytes: &[u8]) -> Self {
        let code: Vec<u8> = bytes.iter().map(|byte| if b"\r\n".contains(byte) { *byte } else { b' ' }).collect();
        let (mut file, mut tokens) =
            (Self { top_level: code.clone(), code, ..Self::default() }, split(bytes, Syntax::C).peekable());
        let (mut open, mut live, mut is_main_renamed) = (Vec::<Conditional>::new(), Truth::Yes, false);
        // Of branches that each open or close the same block, only the first can be given to the grammar.
        let (mut depth, mut passed_over_from) = (0, usize::MAX);
        while let Some(token) = tokens.next() {
            if !(token.is("#") && token.starts_line) {
                if live != Truth::No && open.len() < passed_over_from {
                    file.code[token.span()].copy_from_slice(token.text);
                    file.has_extern_c |= token.is("extern") && tokens.peek().is_some_and(|next| next.is("\"C\""));
                    file.mains
                        .extend(token.is("main").then_some((token.start, live.min(Truth::sure_if(!is_main_renamed)))));
                    depth -= isize::from(token.is("}"));
                    if depth <= isize::from(file.has_extern_c) {
                        file.top_level[token.span()].copy_from_slice(token.text);
                    }
                    depth += isize::from(token.is("{"));
                }
                continue;
            }
            let line: Vec<Token> = std::iter::from_fn(|| tokens.next_if(|token| !token.starts_line)).collect();
            let ([directive, rest @ ..], was_dead) = (&line[..], live == Truth::No) else { continue };
            match (directive.text, rest) {
                (b"if" | b"ifdef" | b"ifndef", _) => {
                    open.push(Conditional { outer: live, earlier_branch: condition(rest), depth });
                    live = live.min(condition(rest));
                }
                (b"else" | b"elif" | b"elifdef" | b"elifndef", _) => {
                    let Some(conditional) = open.last_mut() else { continue };
                    let holds = if directive.is("else") { Truth::Yes } else { condition(rest) };
                    live = conditional.outer.min(conditional.earlier_branch.not()).min(holds);
                    conditional.earlier_branch = conditional.earlier_branch.max(holds);
                    if depth != conditional.depth {
                        passed_over_from = passed_over_from.min(open.len());
                    }
                }
                (b"endif", _) => {
                    live = open.pop().map_or(live, |conditional| conditional.outer);
                    passed_over_from = if open.len() < passed_over_from { usize::MAX } else { passed_over_from };
                }
                _ if was_dead => {}
                (b"include", _) => {
                    let include = include(bytes, rest, live == Truth::Maybe);
                    file.hidden.extend(include.iter().map(|include| include.span.clone()));
                    file.includes.extend(include);
                }
                (b"define" | b"undef", [name, ..]) if name.is("main") => is_main_renamed = directive.is("define"),
                (b"define", [name, .., last]) => file.macros.push((name.start..last.span().end, name.span().end)),
                _ => {}
            }
            match (was_dead, live == Truth::No, file.hidden.last_mut()) {
                (false, true, _) => file.hidden.push(token.start..bytes.len()),
                (true, false, Some(stretch)) => stretch.end = token.start,
                _ => {}
            }
        }
        file
    }

    pub(super) fn hides(&self, offset: usize) -> bool {
        let next = self.hidden.partition_point(|span| span.end <= offset);
        self.hidden.get(next).is_some_and(|span| span.contains(&offset))
    }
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
        [b'"', .., b'"'] => (first.span().end, true),
        b"<" => (tokens.iter().find(|token| token.is(">"))?.start + 1, false),
        _ => return None,
    };
    let name = decode(bytes.get(first.start + 1..end - 1)?).text;
    Some(Include { name, is_quoted, is_conditional, span: first.start..end })
}
