//! Grades a class on many machines: splits it into shards, joins their results, and hands the shards to Slurm.

mod fingerprint;
mod merge;
pub mod slurm;

pub use fingerprint::Inputs;
pub use merge::{Part, merge};
