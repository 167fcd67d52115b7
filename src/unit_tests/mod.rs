//! Turns a course's files of unit tests into targets and jobs. Each file is a target, and one step runs all its tests.

pub mod builtin;
pub mod files;
pub mod framework;
pub mod listing;
pub mod names;
pub mod prepare;
