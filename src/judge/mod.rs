//! From what happened to what it means. Nothing here runs a program or reads a file.

pub mod checker;
mod compare;
mod diff;
mod ending;
pub mod entries;
mod evidence;
pub mod explain;
mod failure;
mod junit;
mod numbers;
mod own_sources;
mod sanitizer;
mod slow_cases;
mod suite;
pub mod suite_report;
mod talk;
mod tap;
mod test_messages;
#[cfg(test)]
mod tests;
mod traces;
mod unit_test;

pub use compare::is_binary;
pub use evidence::{Evidence, SANITIZER_EXIT, ending_of, fitting, written};
pub use own_sources::OwnSources;
pub use sanitizer::{first_stack, sanitizer_reports};
pub use slow_cases::{SlowCase, slow_cases};
pub use suite::entries as suite_entries;
pub use test_messages::line_in;
pub use unit_test::not_built;
