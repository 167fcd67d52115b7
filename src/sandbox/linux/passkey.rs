//! Lets the helper make system calls that the seccomp filter, which it shares with its programs, refuses them.
//!
//! The filter allows such a call only with a random number in its sixth argument, which the call does not use. The number
//! is in the helper's memory alone, and no program can read that. A second filter for each program would do the same,
//! but installing it would be the largest cost of a run.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::LazyLock;

use libc::c_long;

pub const ARGUMENT: u8 = 5;

pub fn value() -> u64 {
    // The standard library seeds this hasher from the system's random source.
    static KEY: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(()));
    *KEY
}

/// # Safety
///
/// The arguments must be valid for the call, as for `libc::syscall`.
pub unsafe fn call(number: c_long, [first, second, third, fourth]: [usize; 4]) -> io::Result<c_long> {
    // SAFETY: the caller vouches for the arguments.
    match unsafe { libc::syscall(number, first, second, third, fourth, 0usize, value()) } {
        -1 => Err(io::Error::last_os_error()),
        result => Ok(result),
    }
}
