//! Reads from a Rust file whether a program starts there, and which modules it has.

use super::tokens::tokens;
use crate::model::language::Syntax;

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
