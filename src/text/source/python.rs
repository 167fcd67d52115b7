//! Reads from a Python file what it imports, and the encoding that it declares.

use std::iter::Peekable;

use bstr::ByteSlice;

use super::import::Import;
use super::syntax::Syntax;
use super::tokens::{Token, tokens};

pub fn imports(bytes: &[u8]) -> Vec<Import> {
    let mut tokens = tokens(bytes, Syntax::Python).peekable();
    let mut found = Vec::new();
    while let Some(token) = tokens.next() {
        let (mut dots, mut module) = (0, Vec::new());
        if token.is("from") {
            dots = std::iter::from_fn(|| tokens.next_if(|token| token.is("."))).count();
            module = dotted_name(&mut tokens);
            // `yield from` and `raise ... from` import nothing.
            if tokens.next_if(|token| token.is("import") && !token.starts_line).is_none() {
                continue;
            }
            tokens.next_if(|token| token.is("("));
        } else if !token.is("import") {
            continue;
        }
        loop {
            let start = tokens.peek().map_or(token.start, |next| next.start);
            let is_star = tokens.next_if(|token| token.is("*")).is_some();
            let name = if is_star { Vec::new() } else { dotted_name(&mut tokens) };
            let alias = tokens.next_if(|token| token.is("as")).and_then(|_| tokens.next());
            let alias = alias.map(|alias| alias.spelling().into_owned());
            // `import a.b` binds only `a`.
            let first = name.first().filter(|_| token.is("import") && alias.is_none()).map(|first| (first.clone(), 1));
            let import = Import::new([module.clone(), name].concat(), alias, is_star, start);
            found.push(Import { dots, binds: first.or(import.binds), ..import });
            if tokens.next_if(|token| token.is(",")).is_none() {
                break;
            }
        }
    }
    found
}

fn dotted_name<'a>(tokens: &mut Peekable<impl Iterator<Item = Token<'a>>>) -> Vec<String> {
    const DEEPEST: usize = 16;
    let mut parts = Vec::new();
    while let Some(word) = tokens.next_if(|token| token.is_word() && !token.is("import")) {
        parts.push(word.spelling().into_owned());
        if parts.len() == DEEPEST || tokens.next_if(|token| token.is(".")).is_none() {
            break;
        }
    }
    parts
}

/// The name in a comment such as `# -*- coding: latin-1 -*-`, where Python itself would heed it (PEP 263).
pub fn declared_encoding(bytes: &[u8]) -> Option<&[u8]> {
    let lines = bytes.lines().take(2).map(<[u8]>::trim_ascii_start);
    lines.take_while(|line| matches!(line, [] | [b'#', ..])).find_map(|line| {
        let after = line.split_str("coding").skip(1).find(|after| matches!(after, [b':' | b'=', ..]))?;
        let mut words =
            after[1..].trim_ascii_start().split(|byte| !byte.is_ascii_alphanumeric() && !b"-_.".contains(byte));
        words.next().filter(|name| !name.is_empty())
    })
}
