//! Bomb Matrix: the shortest way to shift a board until every bomb has hit another. See `docs/bomb-matrix.md`.

mod generate;
mod parse;
mod rules;
mod shrink;
mod solve;
#[cfg(test)]
mod tests;
mod validate;

pub use generate::generate;
pub use shrink::shrink;
pub use solve::solve;
pub use validate::{oversize, time_factor, unsettled};
