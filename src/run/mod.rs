//! Builds and runs what a plan says, and runs again what cannot be trusted yet.

mod builds;
pub mod class;
mod data_files;
mod outcome;
mod requests;
mod runner;
mod seal;
mod second_runs;
mod submission;
mod tests_in_turn;
mod tool;
mod trial;

pub use builds::build;
pub use outcome::Outcome;
pub use runner::{Care, Runner, evidence};
pub use submission::Submission;
pub use tool::Tool;
