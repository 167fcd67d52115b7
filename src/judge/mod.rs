//! From what happened to what it means. Nothing here runs a program or reads a file.

pub mod checker;
mod compare;
mod diff;
mod evidence;
pub mod explain;
mod failure;
mod numbers;
#[cfg(test)]
mod tests;

pub use compare::is_binary;
pub use evidence::{Evidence, SANITIZER_EXIT, ending_of, fitting, written};
