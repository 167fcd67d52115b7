//! The requests of `ptrace` that the helper makes.

use std::io;

use rustix::process::Pid;

use super::passkey;

/// Runs in the child, which then stops as soon as it has executed its command. Some machines refuse.
pub fn be_traced() -> bool {
    // SAFETY: this request takes no arguments.
    unsafe { passkey::call(libc::SYS_ptrace, [libc::PTRACE_TRACEME as usize, 0, 0, 0]) }.is_ok()
}

/// A process that the helper traces.
#[derive(Clone, Copy)]
pub struct Tracee(pub Pid);

impl Tracee {
    /// # Safety
    ///
    /// Where the request takes `address` or `data` as a pointer into our memory, it must be valid for that request.
    unsafe fn request(self, request: usize, address: usize, data: usize) -> io::Result<()> {
        let pid = self.0.as_raw_nonzero().get() as usize;
        // SAFETY: the caller vouches for the pointers.
        unsafe { passkey::call(libc::SYS_ptrace, [request, pid, address, data]) }.map(drop)
    }

    pub fn set_options(self, options: i32) -> io::Result<()> {
        // SAFETY: this request takes a number.
        unsafe { self.request(libc::PTRACE_SETOPTIONS as usize, 0, options as usize) }
    }

    /// Lets it go on, and delivers `signal` unless that is 0.
    pub fn resume(self, signal: i32) -> io::Result<()> {
        // SAFETY: this request takes a number.
        unsafe { self.request(libc::PTRACE_CONT as usize, 0, signal as usize) }
    }
}
