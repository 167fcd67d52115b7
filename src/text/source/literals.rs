//! The strings in a source file, among which are the names of the files that the program opens.

use super::syntax::Syntax;
use super::tokens::{TokenKind, tokens};
use crate::text::decode::decode;

/// No path is longer.
const LONGEST: usize = 255;

/// The short strings, without their quotes and with `\\` read as one backslash. An `#include` gives none.
pub fn strings(bytes: &[u8], syntax: Syntax) -> Vec<String> {
    let mut found = Vec::new();
    let mut follows_include = false;
    for token in tokens(bytes, syntax) {
        if token.kind == TokenKind::Quoted && !follows_include && token.text.len() <= LONGEST {
            let spelling = token.spelling();
            let quoted = spelling.trim_matches(|character| !matches!(character, '"' | '\''));
            let inner = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
            let is_raw_cpp = syntax == Syntax::C && spelling.contains("R\"(") && !spelling.starts_with('"');
            found.push(if is_raw_cpp { inner.trim_matches(['(', ')']).into() } else { inner.replace(r"\\", r"\") });
        }
        follows_include = syntax == Syntax::C && token.is("include");
    }
    if syntax == Syntax::Other {
        // A shell script names files without quotes.
        let text = decode(bytes).text;
        let words = text.split(|character: char| character.is_whitespace() || "<>|&;()`".contains(character));
        found.extend(words.filter(|word| word.contains('.') && word.len() <= LONGEST).map(String::from));
    }
    found
}
