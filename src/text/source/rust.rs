//! Reads from a Rust file whether a program starts there, and which modules it has and uses.

use super::import::Import;
use super::syntax::Syntax;
use super::tokens::tokens;

pub fn has_rust_main(bytes: &[u8]) -> bool {
    let (mut depth, mut after_fn) = (0_usize, false);
    tokens(bytes, Syntax::Rust).any(|token| {
        depth = (depth + usize::from(token.is("{"))).saturating_sub(usize::from(token.is("}")));
        std::mem::replace(&mut after_fn, token.is("fn")) && token.is("main") && depth == 0
    })
}

/// The names after `mod`.
pub fn modules(bytes: &[u8]) -> Vec<String> {
    let mut after_mod = false;
    let names = tokens(bytes, Syntax::Rust).filter(|token| std::mem::replace(&mut after_mod, token.is("mod")));
    names.filter(|token| token.is_word()).map(|token| token.spelling().into_owned()).collect()
}

/// Each leaf of each `use` tree.
pub fn imports(bytes: &[u8]) -> Vec<Import> {
    const DEEPEST: usize = 16;
    let (mut found, mut tokens) = (Vec::new(), tokens(bytes, Syntax::Rust));
    while tokens.any(|token| token.is("use")) {
        // `open` has the length of the path at each brace that is still open.
        let (mut path, mut open) = (Vec::new(), vec![0]);
        let (mut alias, mut is_star, mut start) = (None, false, None);
        while let Some(token) = tokens.next() {
            match token.text {
                b"as" => alias = tokens.next().map(|alias| alias.spelling().into_owned()),
                b"{" => open.push(path.len()),
                b"," | b"}" | b";" => {
                    let (alias, is_star) = (alias.take(), std::mem::take(&mut is_star));
                    found.extend(start.take().map(|start| Import::new(path.clone(), alias, is_star, start)));
                    open.truncate(open.len().saturating_sub(usize::from(token.is("}"))));
                    path.truncate(open.last().copied().unwrap_or(0));
                }
                b":" => {}
                _ => {
                    let is_part = token.is_word() && !token.is("self") && path.len() < DEEPEST;
                    path.extend(is_part.then(|| token.spelling().into_owned()));
                    (is_star, start) = (token.is("*"), Some(token.start));
                }
            }
            if token.is(";") {
                break;
            }
        }
    }
    found
}
