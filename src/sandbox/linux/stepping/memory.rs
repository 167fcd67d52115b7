//! The memory of a stopped process.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use bstr::ByteSlice;
use rustix::process::Pid;

use super::instructions::SYSTEM_CALL;
use crate::sandbox::view::is_system_path;

pub struct Memory {
    process: Pid,
    pub bytes: File,
    /// The process shares no memory that something else could write, and cannot rewrite its own code.
    pub is_private: bool,
    /// The code and data that the kernel lends to every process, so that it can read the clock without a system call.
    kernel_pages: Vec<Range<u64>>,
    kernel_code: Range<u64>,
}

/// A line of `/proc/PID/maps`.
struct Mapping {
    addresses: Range<u64>,
    permissions: String,
    name: String,
}

fn mappings(process: Pid) -> Option<Vec<Mapping>> {
    let parse = |line: &str| {
        let mut fields = line.splitn(6, ' ');
        let (start, end) = fields.next()?.split_once('-')?;
        Some(Mapping {
            addresses: u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?,
            permissions: fields.next()?.into(),
            name: fields.nth(3).unwrap_or_default().trim().into(),
        })
    };
    fs::read(format!("/proc/{process}/maps")).ok()?.to_str_lossy().lines().map(parse).collect()
}

impl Memory {
    pub fn of(process: Pid) -> Option<Self> {
        let mappings = mappings(process)?;
        let is_private = |mapping: &Mapping| match mapping.permissions.as_str() {
            "r--s" => is_system_path(Path::new(&mapping.name)),
            permissions => permissions.ends_with('p') && !permissions.contains("wx"),
        };
        let named = |start: &'static str| {
            mappings.iter().filter(move |mapping| mapping.name.starts_with(start)).map(|found| found.addresses.clone())
        };
        Some(Self {
            is_private: mappings.iter().all(is_private),
            process,
            bytes: File::options().read(true).write(true).open(format!("/proc/{process}/mem")).ok()?,
            kernel_pages: named("[v").collect(),
            kernel_code: named("[vdso]").next()?,
        })
    }

    pub fn is_lent_by_kernel(&self, address: u64) -> bool {
        self.kernel_pages.iter().any(|pages| pages.contains(&address))
    }

    /// The address of some instruction that makes a system call.
    pub fn system_call_site(&self) -> Option<u64> {
        let mut code = vec![0; (self.kernel_code.end - self.kernel_code.start) as usize];
        self.bytes.read_exact_at(&mut code, self.kernel_code.start).ok()?;
        Some(self.kernel_code.start + code.find(SYSTEM_CALL)? as u64)
    }

    /// A digest of all that the process can write. Its size is taken from `allowance`, and must fit in that.
    pub fn digest(&self, allowance: &mut u64) -> Option<blake3::Hash> {
        let writable = mappings(self.process)?.into_iter().filter(|mapping| mapping.permissions.contains('w'));
        let writable: Vec<Range<u64>> = writable.map(|mapping| mapping.addresses).collect();
        *allowance = allowance.checked_sub(writable.iter().map(|range| range.end - range.start).sum())?;
        let (mut hasher, mut buffer) = (blake3::Hasher::new(), [0; 32 << 10]);
        for range in writable {
            for start in range.clone().step_by(buffer.len()) {
                let size = buffer.len().min((range.end - start) as usize);
                self.bytes.read_exact_at(&mut buffer[..size], start).ok()?;
                hasher.update(&buffer[..size]);
            }
        }
        Some(hasher.finalize())
    }
}
