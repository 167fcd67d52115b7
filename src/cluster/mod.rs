//! Grades a class on many machines: splits it into shards, joins their results, and hands the shards to Slurm.

mod fingerprint;
mod merge;
mod shard;
pub mod slurm;
#[cfg(test)]
mod tests;

pub use fingerprint::{CoursePrint, Inputs, StudentsPrint};
pub use merge::{Part, merge};
pub use shard::{Shard, Stamp};
