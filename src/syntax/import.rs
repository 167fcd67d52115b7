//! One thing that a Python, Java or Rust file imports.

use super::tokens::Token;

/// `from ..a import b as c` has 2 dots, the path `a`, `b`, and binds `c` to both parts of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Import {
    /// Those that start a relative import in Python.
    pub dots: usize,
    pub path: Vec<String>,
    /// It brings in every name that lies in `path`.
    pub is_star: bool,
    /// The name that the file uses afterwards, and how many parts of the path that stands for.
    pub binds: Option<(String, usize)>,
    /// The offset at which it is written.
    pub start: usize,
}

impl Import {
    /// Reads what is written, such as `..a.b as c` or `std::io::*`. It binds the last part of the path, or its alias.
    pub(super) fn new(written: &[Token], start: usize) -> Self {
        let (named, alias) = written.split_at(written.iter().position(|token| token.is("as")).unwrap_or(written.len()));
        let is_part =
            |token: &&Token| token.is_word() && !["import", "static", "self"].iter().any(|word| token.is(word));
        let path: Vec<String> = named.iter().filter(is_part).map(|token| token.spelling().into()).collect();
        let is_star = named.iter().any(|token| token.is("*"));
        let name = alias.get(1).map(|alias| alias.spelling().into()).or_else(|| path.last().cloned());
        let dots = written.iter().take_while(|token| token.is(".")).count();
        Self { dots, binds: name.filter(|_| !is_star).map(|name| (name, path.len())), path, is_star, start }
    }

    pub fn binding(&self) -> Option<(&str, &[String])> {
        self.binds.as_ref().and_then(|(name, parts)| Some((name.as_str(), self.path.get(..*parts)?)))
    }
}
