//! Finds the uses of forbidden headers in C and C++: their includes, and the names that they declare.

use std::collections::HashSet;

use super::code::Code;
use super::standard_names::{cpp_name, declared_by};
use crate::intake::paths;
use crate::model::language::Syntax;
use crate::store::files::Files;

/// How many tokens a list of parameters or template arguments may have.
const LONGEST_LIST: usize = 100;

/// `stack` for `<stack>` or `#include <stack>`.
pub fn bare(entry: &str) -> &str {
    entry.trim().trim_start_matches("#include").trim_matches(['<', '>', '"', ' '])
}

/// What the program declares itself. Without `std::`, such a name is taken to mean that.
#[derive(Default)]
pub struct OwnNames<'a> {
    types: HashSet<&'a [u8]>,
    values: HashSet<&'a [u8]>,
    /// Other names for the namespace `std`.
    aliases: HashSet<&'a [u8]>,
}

impl<'a> OwnNames<'a> {
    pub fn of(program: &[Code<'a>]) -> Self {
        let mut own = Self::default();
        for code in program.iter().filter(|code| code.syntax == Syntax::C) {
            let mut in_typedef = false;
            for (index, token) in code.tokens.iter().enumerate() {
                in_typedef = token.is("typedef") || in_typedef && !token.is(";");
                if !token.is_word() {
                    continue;
                }
                let [before, after] = [-1, 1].map(|distance| code.near(index, distance));
                let ends_typedef = (in_typedef || before == b"}") && matches!(after, b";" | b"," | b")" | b"[");
                if matches!(before, b"class" | b"struct" | b"union" | b"enum" | b"define")
                    || matches!(before, b"using" | b"typename") && matches!(after, b"=" | b"," | b">")
                    || ends_typedef
                {
                    own.types.insert(token.text);
                } else if before == b"namespace" && after == b"=" && code.near(index, 2) == b"std" {
                    own.aliases.insert(token.text);
                } else if defines_value(code, index) {
                    own.values.insert(token.text);
                }
            }
        }
        own
    }
}

/// Whether a type stands before the name at `index`, as in a declaration.
fn follows_type(code: &Code, index: usize) -> bool {
    code.is_word_near(index, -1) && !matches!(code.near(index, -1), b"return" | b"else" | b"do" | b"throw" | b"case")
}

/// A variable, or a function with a body. A bare prototype is not one, since it reaches the library's function.
fn defines_value(code: &Code, index: usize) -> bool {
    let may_be_declared = follows_type(code, index) || matches!(code.near(index, -1), b"*" | b"&" | b">" | b",");
    match code.near(index, 1) {
        b";" | b"=" | b"," | b")" | b"[" | b"{" => may_be_declared,
        b"(" => closer(code, index + 1, [b"(", b")"]).is_some_and(|end| {
            let is_member = code.near(index, -1) == b":";
            matches!(code.near(end, 1), b"{" | b"const" | b"noexcept") && (may_be_declared || is_member)
        }),
        _ => false,
    }
}

/// The index of the bracket that closes the one at `start`, within one statement and one condition.
fn closer(code: &Code, start: usize, [open, close]: [&[u8]; 2]) -> Option<usize> {
    let mut depth = 0_usize;
    for (index, token) in code.tokens.iter().enumerate().skip(start).take(LONGEST_LIST) {
        let is_logic = matches!((token.text, code.near(index, 1)), (b"&", b"&") | (b"|", _) | (b"?", _));
        if matches!(token.text, b";" | b"{") || is_logic && open == b"<" {
            return None;
        }
        let is_arrow = code.near(index, -1) == b"-";
        depth = (depth + usize::from(token.text == open)).checked_sub(usize::from(token.text == close && !is_arrow))?;
        if depth == 0 {
            return Some(index);
        }
    }
    None
}

pub fn uses(code: &Code, forbidden: &[String], own: &OwnNames, files: &Files) -> Vec<(usize, String)> {
    let mut found = Vec::new();
    for header in forbidden.iter().map(|entry| bare(entry)) {
        let is_own_file =
            |name: &str| paths::resolve(paths::parent(code.path), name).is_some_and(|path| files.contains_key(&path));
        let includes = code.includes.iter().filter(|include| cpp_name(&include.name) == cpp_name(header));
        found.extend(
            includes
                .filter(|include| !(include.is_quoted && is_own_file(&include.name)))
                .map(|include| (include.span.start, format!("<{}>", include.name))),
        );
        let (types, functions) = declared_by(header);
        let [types, functions] =
            [types, functions].map(|names| names.split(' ').map(str::as_bytes).collect::<HashSet<_>>());
        for (index, token) in code.tokens.iter().enumerate() {
            let is_type = types.contains(token.text);
            if (is_type || functions.contains(token.text)) && is_standard(code, index, is_type, own) {
                found.push((token.start, format!("{} from <{header}>", token.spelling())));
            }
        }
    }
    found
}

/// Whether the name at `index` means the standard library's type or function.
fn is_standard(code: &Code, index: usize, is_type: bool, own: &OwnNames) -> bool {
    let [name, before, after] = [0, -1, 1].map(|distance| code.near(index, distance));
    if before == b":" && code.near(index, -2) == b":" && follows_type(code, index.saturating_sub(2)) {
        let scope = code.near(index, -3);
        return matches!(scope, b"std" | b"pmr" | b"ranges") || own.aliases.contains(scope);
    }
    let is_member = before == b"." || before == b">" && code.near(index, -2) == b"-";
    if is_member || own.types.contains(name) {
        false
    } else if is_type {
        let is_template = after == b"<" && closer(code, index + 1, [b"<", b">"]).is_some();
        let declares = code.is_word_near(index, 1) || matches!(after, b"&" | b"*");
        is_template || declares && !own.values.contains(name)
    } else {
        after == b"(" && !own.values.contains(name) && !follows_type(code, index)
    }
}
