//! The exit codes.

use super::terminal;
use crate::model::fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done = 0,
    FoundFailure = 1,
    Mistake = 2,
    Unfinished = 3,
}

/// Prints the error, and gives the code to exit with.
pub fn explain(error: &anyhow::Error) -> Exit {
    terminal::error(&format!("{error:#}"));
    if fault::is_ours(error) { Exit::Unfinished } else { Exit::Mistake }
}
