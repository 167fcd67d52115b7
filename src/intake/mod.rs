//! From work as it arrives to the files of one program. Nothing here writes near a submission or runs anything:
//! repairs happen in memory.
//!
//! [`download`] tells whose each entry is. [`HandIn::open`] then gathers one student's files, repairs them and finds
//! the program among them.

mod archive;
mod attempts;
mod blob;
mod build_file;
mod code_rules;
mod data;
mod download;
mod encoding;
mod folder;
mod gather;
mod hand_in;
mod includes;
mod item;
mod kinds;
mod legacy;
pub mod library;
mod limits;
mod litter;
mod names;
mod notes;
mod opened;
mod paths;
mod prepare;
mod program;
mod project;
mod repair;
mod respell;
mod rules;
mod side_folders;
mod submit;
mod supply;
#[cfg(test)]
pub mod tests;
mod visual_studio;

pub use attempts::{AttemptRules, Counting};
pub use code_rules::CodeRules;
pub use download::{Class, DownloadKind, read_class, read_one, worksheet};
pub use hand_in::{Arrival, HandIn, ReplyTo, id_key};
pub use kinds::named_like_source;
pub use opened::{DataFiles, Opened, Refusal, RustLibrary, SecondChoice, Sources};
pub use paths::fold as fold_name;
pub use rules::{BrokenRule, Outline, OwnTests, ProvidedFile, Rules, TestRules};
pub use submit::Submit;

pub use crate::store::files::Files;
