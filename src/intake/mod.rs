//! From work as it arrives to the files of one program. Nothing here writes near a submission or runs anything:
//! repairs happen in memory.
//!
//! [`download`] tells whose each entry is. [`HandIn::open`] then gathers one student's files, repairs them and finds
//! the program among them.

mod archive;
mod blob;
mod download;
mod folder;
mod gather;
mod includes;
mod item;
mod kinds;
mod limits;
mod notes;
mod paths;
mod prepare;
mod program;
mod repair;
mod rules;
#[cfg(test)]
pub mod tests;

use anyhow::{Result, bail};

pub use download::{Class, Layout, read_class, read_one};
use item::Item;
pub use rules::{BrokenRule, ProvidedFile, Rules};

pub use crate::store::files::Files;

/// When the work came, as far as the platform tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arrival {
    #[default]
    Unknown,
    OnTime,
    /// Flagged as late, with no time.
    Late,
    At(jiff::Timestamp),
    /// By a clock whose zone the download does not name.
    AtLocal(jiff::civil::DateTime),
}

/// One student's work, listed but not yet read.
#[derive(Clone, Debug, Default)]
pub struct HandIn {
    pub id: String,
    pub name: Option<String>,
    /// Other ids that a gradebook may know the student by.
    pub aliases: Vec<String>,
    pub arrival: Arrival,
    items: Vec<Item>,
    notes: Vec<String>,
    origin: Origin,
    /// Why the download does not say what to grade, which is no fault of the student's.
    doubt: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
enum Origin {
    #[default]
    Class,
    /// Canvas renames a file that was uploaded before.
    Canvas,
    /// Named on the command line, with the name of the folder that it is or lies in.
    Alone { folder: String, is_file: bool },
}

#[derive(Debug)]
pub struct Opened {
    pub notes: Vec<String>,
    /// Each is told in `notes` too.
    pub broken_rules: Vec<BrokenRule>,
    /// Filled after a refusal too, as far as the files could be read.
    pub files: Files,
    pub program: Result<Sources, Refusal>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sources {
    pub language: String,
    /// Sorted, and without a source that another includes.
    pub compile: Vec<String>,
    /// Sources that another includes, though perhaps under an `#if` that turns out false.
    pub included: Vec<String>,
    /// The file where the program starts.
    pub main: String,
    /// For Java, with its package; otherwise empty.
    pub main_class: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// Nothing was handed in.
    #[error("{0}")]
    Empty(String),
    /// What was handed in cannot be built, for this cause.
    #[error("{0}")]
    Unusable(String),
}

impl HandIn {
    /// An error is our failure, such as a file that we may not read, and never the student's.
    pub fn open(&self, rules: &Rules) -> Result<Opened> {
        if let Some(doubt) = &self.doubt {
            bail!("{doubt}");
        }
        prepare::prepare(self, rules)
    }

    pub fn without_files(id: &str, arrival: Arrival) -> Self {
        Self { id: id.into(), arrival, ..Self::default() }
    }
}

/// Treats files that are already in memory as one submission.
#[cfg(test)]
pub fn from_files(files: Files, rules: &Rules) -> Opened {
    let item = |(path, bytes): (String, Vec<u8>)| {
        Some(Item { path: paths::safe(&path)?, content: item::Content::Bytes(blob::Blob::from_bytes(bytes)) })
    };
    let hand_in = HandIn { items: files.into_iter().filter_map(item).collect(), ..HandIn::default() };
    hand_in.open(rules).unwrap_or_else(|error| Opened {
        notes: Vec::new(),
        broken_rules: Vec::new(),
        files: Files::new(),
        program: Err(Refusal::Unusable(format!("{error:#}"))),
    })
}
