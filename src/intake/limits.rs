//! How much one submission may hold, and the two ways in which reading it can stop.

use std::io;

pub const MIB: u64 = 1 << 20;
/// Files of any kind, outside folders of litter.
pub const ENTRIES: usize = 50_000;
pub const SOURCE_FILES: usize = 2_000;
pub const SOURCE_BYTES: u64 = 8 * MIB;
pub const ALL_SOURCE_BYTES: u64 = 32 * MIB;
/// What a program reads, and what a build file may need beside the sources. More than this is left out with a note.
pub const DATA_BYTES: u64 = 64 * MIB;
pub const DATA_FILES: usize = 2_000;
/// What has to be unpacked to see inside compressed tar files and inner archives.
pub const UNPACKED_BYTES: u64 = 256 * MIB;
/// Of the submission's own files.
pub const INCLUDES: usize = 20_000;
pub const ARCHIVES: usize = 100;
pub const NESTING: usize = 3;

#[derive(Debug)]
pub enum Stop {
    /// The submission is at fault, for this cause.
    Refused(String),
    Ours(anyhow::Error),
}

impl Stop {
    /// The system's errors are ours. Any other comes from decoding the file's own bytes.
    pub fn reading(name: &str, error: io::Error) -> Self {
        if error.raw_os_error().is_some() {
            Self::Ours(anyhow::Error::new(error).context(format!("cannot read {name}")))
        } else {
            Self::damaged(name, error)
        }
    }

    pub fn damaged(name: &str, cause: impl std::fmt::Display) -> Self {
        Self::Refused(format!("{name} is damaged or cut short ({cause}). Pack it again."))
    }

    pub fn over(what: impl std::fmt::Display) -> Self {
        Self::Refused(format!("{what}, which is over the limit. Hand in only the program's source files."))
    }

    pub fn too_many_entries() -> Self {
        Self::over(format_args!("The submission holds more than {ENTRIES} files"))
    }

    pub fn too_much_data(name: &str) -> Self {
        let limit = format!("{} MiB and {DATA_FILES} files", DATA_BYTES / MIB);
        Self::Refused(format!("{name} was left out: the files beside the sources may come to {limit}."))
    }

    /// For a file that is not a student's, whose every fault is a mistake in the call.
    pub fn into_error(self) -> anyhow::Error {
        match self {
            Self::Refused(cause) => anyhow::anyhow!(crate::text::escape::one_line(cause)),
            Self::Ours(error) => error,
        }
    }
}

/// What is left of the limits on archives.
#[derive(Debug)]
pub struct Allowance {
    pub bytes: u64,
    pub entries: usize,
}

impl Allowance {
    pub const STUDENT: Self = Self { bytes: UNPACKED_BYTES, entries: ENTRIES };
    pub const DOWNLOAD: Self = Self { bytes: u64::MAX, entries: usize::MAX };

    pub fn count_entry(&mut self) -> Result<(), Stop> {
        self.entries = self.entries.checked_sub(1).ok_or_else(Stop::too_many_entries)?;
        Ok(())
    }
}
