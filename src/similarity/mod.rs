//! Screens a class for copied code. Only `read` touches a disk, and nothing runs a program.
//!
//! ```text
//! text ─► statements ─► passages ─► runs ─► scores ─► screening ─► pages
//!         (tree)        (passage,   (finger- (score)                (pages, listing,
//!                        idle)       print)                          regions)
//! ```

mod editions;
mod fingerprint;
mod idle;
mod listing;
pub mod pages;
mod passage;
pub mod read;
mod regions;
mod score;
mod screening;
mod statement;
#[cfg(test)]
mod tests;
mod tree;

pub use screening::Screening;

use crate::text::decode::decode;

/// Of one submission. About 10,000 lines; it bounds what a generated table can cost.
const MAX_TOKENS: usize = 100_000;

pub struct File {
    /// Its extension chooses the language.
    path: String,
    /// With line feeds for line ends.
    text: String,
}

impl File {
    pub fn new(path: &str, bytes: &[u8]) -> Self {
        Self { path: path.into(), text: decode(bytes).text.replace("\r\n", "\n").replace('\r', "\n") }
    }

    fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }
}

/// What one student handed in, or one outside source.
pub struct Specimen {
    pub id: String,
    /// Teammates are not compared.
    pub team: Option<String>,
    pub files: Vec<File>,
}
