//! The caller's hard limits, which every program inherits and no unprivileged process can raise.

use std::sync::LazyLock;
use std::time::Duration;

use bstr::ByteSlice;
use bytesize::ByteSize;
use rustix::process::{Resource, getrlimit};

use super::{Ending, Execution, Limit, Limits};

/// The address space needed beyond the memory limit, for a huge static array or the reservations of a runtime.
const UNTOUCHED_SPACE: ByteSize = ByteSize::gib(4);

/// A hard limit that is tighter than a run's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Ceiling {
    Stack(#[serde(with = "crate::model::units::bytes")] ByteSize),
    /// The letter is the option of `ulimit` that sets it.
    AddressSpace(char, #[serde(with = "crate::model::units::bytes")] ByteSize),
    FileSize(#[serde(with = "crate::model::units::bytes")] ByteSize),
    Cpu(Duration),
}

impl Ceiling {
    pub fn under(limits: &Limits) -> Vec<Self> {
        static HARD_LIMITS: LazyLock<[Option<u64>; 5]> = LazyLock::new(|| {
            [Resource::Stack, Resource::As, Resource::Data, Resource::Fsize, Resource::Cpu]
                .map(|resource| getrlimit(resource).maximum)
        });
        let [stack, address_space, data, file_size, cpu] = *HARD_LIMITS;
        let size_under = |hard: Option<u64>, needed: ByteSize| hard.map(ByteSize::b).filter(|size| *size < needed);
        let space = limits.memory + UNTOUCHED_SPACE;
        let ceilings = [
            size_under(stack, limits.memory).map(Self::Stack),
            size_under(address_space, space).map(|size| Self::AddressSpace('v', size)),
            size_under(data, space).map(|size| Self::AddressSpace('d', size)),
            size_under(file_size, limits.disk).map(Self::FileSize),
            cpu.map(Duration::from_secs).filter(|time| *time <= limits.cpu).map(Self::Cpu),
        ];
        ceilings.into_iter().flatten().collect()
    }

    /// Whether this limit, and not the program, may be why a run ended.
    pub(super) fn may_explain(self, run: &Execution) -> bool {
        let was_refused =
            || ["alloc", "emory", "reserve", "map segment"].iter().any(|word| run.stderr.contains_str(word));
        match (self, run.ending) {
            (Self::Stack(size), Ending::Signalled(libc::SIGSEGV)) => run.memory_kib * 1024 >= size.as_u64(),
            (Self::AddressSpace(..), Ending::Signalled(libc::SIGSEGV)) => true,
            (Self::AddressSpace(..), Ending::Signalled(_) | Ending::Exited(1..)) => was_refused(),
            (Self::FileSize(_), Ending::OverLimit(Limit::Disk)) => true,
            (Self::FileSize(_), Ending::Exited(1..)) => run.stderr.contains_str("File size limit"),
            (Self::Cpu(time), Ending::Signalled(libc::SIGKILL | libc::SIGXCPU)) => run.cpu >= time / 2,
            _ => false,
        }
    }

    pub fn advice(self) -> String {
        let (what, amount, option) = match self {
            Self::Stack(size) => ("stack", size.to_string(), 's'),
            Self::AddressSpace(option, size) => ("address space", size.to_string(), option),
            Self::FileSize(size) => ("files", size.to_string(), 'f'),
            Self::Cpu(time) => ("CPU time", format!("{} s", time.as_secs()), 't'),
        };
        format!(
            "a hard limit holds every program's {what} to {amount}; start the grader from a shell where \
             `ulimit -H{option}` is unlimited"
        )
    }
}
