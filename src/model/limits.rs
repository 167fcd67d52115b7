//! What one run may use.

use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    #[serde(rename = "cpu_ms", with = "crate::model::units::milliseconds")]
    pub cpu: Duration,
    #[serde(rename = "wall_ms", with = "crate::model::units::milliseconds")]
    pub wall: Duration,
    #[serde(rename = "memory_bytes", with = "crate::model::units::bytes")]
    pub memory: ByteSize,
    #[serde(rename = "output_bytes", with = "crate::model::units::bytes")]
    pub output: ByteSize,
    /// The most that all the files in the run's folder may hold together.
    #[serde(rename = "disk_bytes", with = "crate::model::units::bytes")]
    pub disk: ByteSize,
    /// Each thread counts as a process.
    pub processes: u32,
}

impl Limits {
    /// The limits of compilers and of the course's own programs.
    pub const TOOL: Self = Self {
        cpu: Duration::from_secs(30),
        wall: Duration::from_secs(60),
        memory: ByteSize::gib(1),
        output: ByteSize::mib(64),
        disk: ByteSize::mib(256),
        processes: 256,
    };

    /// The larger of each of the two limits.
    pub fn at_least(self, other: Self) -> Self {
        Self {
            cpu: self.cpu.max(other.cpu),
            wall: self.wall.max(other.wall),
            memory: self.memory.max(other.memory),
            output: self.output.max(other.output),
            disk: self.disk.max(other.disk),
            processes: self.processes.max(other.processes),
        }
    }

    pub fn with_more_time(self, cpu: Duration) -> Self {
        Self { cpu: self.cpu + cpu, wall: self.wall + cpu * 3, ..self }
    }

    pub fn with_time_factor(self, factor: f64) -> Self {
        Self { cpu: self.cpu.mul_f64(factor), wall: self.wall.mul_f64(factor), ..self }
    }

    /// The CPU time at which a run with a margin is killed. Sharing a core does not slow a program that much.
    pub fn fatal_cpu(&self) -> Duration {
        self.cpu * 2
    }
}
