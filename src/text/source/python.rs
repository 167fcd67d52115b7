//! Reads from a Python file what it imports, and the encoding that it declares.

use std::iter::Peekable;

use bstr::ByteSlice;

use super::tokens::{Token, tokens};
use crate::model::language::Syntax;

/// One module, or one name in a module. `from ..a import b` has 2 dots and the path `a`, `b`.
#[derive(Debug, PartialEq, Eq)]
pub struct PythonImport {
    pub dots: usize,
    pub path: Vec<String>,
}

pub fn imports(bytes: &[u8]) -> Vec<PythonImport> {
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
            let path = [module.clone(), dotted_name(&mut tokens)].concat();
            found.push(PythonImport { dots, path });
            if tokens.next_if(|token| token.is("as")).is_some() {
                tokens.next();
            }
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
