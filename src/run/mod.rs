//! Runs programs on cases: the course's own, to know the answers, and then the students'.

pub mod answers;
mod attempt;
pub mod case_warnings;
pub mod class;
mod data_files;
pub mod deadline;
mod fate;
mod oracle;
mod outcome;
mod runner;
mod second_runs;
mod tool;

pub use oracle::Oracle;
pub use outcome::{End, Outcome, Timeout};
pub use runner::{Margin, Runner};
pub use tool::Tool;
