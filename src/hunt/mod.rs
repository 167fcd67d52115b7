//! Looks for the smallest generated input on which a program and the reference disagree.

pub mod class;
mod cuts;
mod generator;
pub mod kept;
mod search;
mod shrink;

pub use generator::{Generator, tokens_digest};
pub use search::{Found, Search, Supply};
pub use shrink::Shrinker;
