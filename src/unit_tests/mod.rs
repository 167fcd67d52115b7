//! Unit tests as cases. A submission has one program for each test file, and a case runs one test of that program.
//!
//! The session asks the reference which tests there are, [`recipes`] says how a test file is built against a student's
//! code, and [`judge`] reads the framework's report. All else is as for any case.

pub mod builtin;
mod explain;
pub mod framework;
pub mod judge;
pub mod junit;
pub mod names;
pub mod recipes;
pub mod seal;
pub mod suite;
