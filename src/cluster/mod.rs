//! Grades a class on many machines: splits it into shards, joins their results, and hands the shards to Slurm.

mod fingerprint;
mod merge;
mod share;
pub mod slurm;

pub use fingerprint::Inputs;
pub use merge::{Part, merge};
pub use share::{Role, Share};
