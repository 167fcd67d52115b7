//! The families of languages whose sources can be read.

use serde::{Deserialize, Serialize};

/// How a language is written, which decides how its sources are read and how the starting file is told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    /// A definition of the function `main`, as in C and C++.
    C,
    /// A `static void main` method.
    Java,
    /// The script that no other imports.
    Python,
    /// `fn main`.
    Rust,
    /// The only source file, or the one named `main`.
    #[default]
    #[serde(rename = "name")]
    Other,
}

impl Syntax {
    /// By the usual extensions, whichever languages an assignment takes.
    pub fn of_file(path: &str) -> Self {
        match path.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase().as_str() {
            "c" | "h" | "cpp" | "cc" | "cxx" | "c++" | "hpp" | "hh" | "hxx" | "tpp" | "ipp" | "inl" | "inc" => Self::C,
            "java" => Self::Java,
            "py" => Self::Python,
            "rs" => Self::Rust,
            _ => Self::Other,
        }
    }
}
