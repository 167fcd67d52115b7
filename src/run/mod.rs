//! Joins the steps: answers for the cases, a program for each submission, a verdict for each pair, a score for each student.

pub mod answers;
mod attempt;
mod class;
mod oracle;
mod runner;
mod tool;

pub use class::{Event, Grader};
pub use oracle::Oracle;
pub use runner::{Outcome, Runner};
pub use tool::Tool;
