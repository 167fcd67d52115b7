//! Slurm, through its own commands. Accounting may be off, so nothing here asks `sacct`.

mod client;
mod ledger;
mod script;
mod submit;

use std::num::NonZeroU16;

pub use script::Task;
pub use submit::{SlurmRequest, Update, grade};

/// The cores that Slurm gave the job that this process runs in, if it runs in one.
pub fn allotted_cores() -> Option<NonZeroU16> {
    std::env::var("SLURM_CPUS_ON_NODE").ok()?.parse().ok()
}

/// Slurm's name for this node, or else the host's.
pub fn machine_name() -> String {
    std::env::var("SLURMD_NODENAME").unwrap_or_else(|_| rustix::system::uname().nodename().to_string_lossy().into())
}
