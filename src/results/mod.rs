//! `results.json`: all that is known of a graded class. Every report is made from it alone.

mod assemble;
mod best;
mod current;
mod document;
mod file;
mod replace;
mod shard;
#[cfg(test)]
mod tests;

pub use assemble::Assembly;
pub use document::{CaseInfo, CaseResult, Counterexample, HuntResult, Results, Setup, Status, Student};
pub use file::{FILE_NAME, refuse_newer};
pub use shard::{CoursePrint, Shard, Stamp, StudentsPrint};

/// What the record of a results folder calls the files that are made from `results.json`.
pub const FOLDER_KIND: &str = "results";
