//! Looks into programs after they are judged: for the line at fault, and for leaks. No verdict changes here.

mod diagnosis;
mod failures;
mod instrumented;
mod leaks;
mod program;
mod time_needed;
mod warnings;

pub use failures::{Depth, Diagnoser};
pub use leaks::{LeakCheck, valgrind_version};
