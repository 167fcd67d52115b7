//! One thing that a Python, Java or Rust file imports.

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
    /// Binds the last part of the path, or `alias` in its place.
    pub fn new(path: Vec<String>, alias: Option<String>, is_star: bool, start: usize) -> Self {
        let name = alias.or_else(|| path.last().cloned()).filter(|_| !is_star);
        Self { dots: 0, binds: name.map(|name| (name, path.len())), path, is_star, start }
    }

    pub fn binding(&self) -> Option<(&str, &[String])> {
        self.binds.as_ref().and_then(|(name, parts)| Some((name.as_str(), self.path.get(..*parts)?)))
    }
}
