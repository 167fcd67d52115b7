//! Gold Miner: dig items out of a map, with a stack of loot and a queue of tools. See `docs/gold-miner.md`.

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
pub use validate::{oversize, unsettled};
