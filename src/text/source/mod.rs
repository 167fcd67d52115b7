//! Reads source code without compiling it. Everything that looks into a student's source goes through [`tokens`].

pub mod c;
pub mod import;
pub mod java;
pub mod literals;
pub mod python;
pub mod rust;
mod syntax;
pub mod tokens;

pub use syntax::Syntax;
