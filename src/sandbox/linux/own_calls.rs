//! What the helper does for a run that its own seccomp filter would otherwise refuse, or turn into nothing.

use std::ffi::{CString, c_char};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::SealFlags;

use super::passkey;

pub fn start_session() -> io::Result<()> {
    // SAFETY: this call takes no arguments.
    unsafe { passkey::call(libc::SYS_setsid, [0; 4]) }.map(drop)
}

pub fn change_folder(path: &Path) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the path ends in NUL and outlives the call.
    unsafe { passkey::call(libc::SYS_chdir, [path.as_ptr() as usize, 0, 0, 0]) }.map(drop)
}

/// Returns only when it fails, and leaves the error number.
///
/// # Safety
///
/// The arguments must be valid for `execve`.
pub unsafe fn execute(path: *const c_char, words: *const *const c_char, environment: *const *const c_char) {
    // SAFETY: the caller vouches for the arguments.
    let _ = unsafe { passkey::call(libc::SYS_execve, [path as usize, words as usize, environment as usize, 0]) };
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the path ends in NUL and outlives the call.
    unsafe { passkey::call(libc::SYS_fchmodat, [libc::AT_FDCWD as usize, path.as_ptr() as usize, mode as usize, 0]) }
        .map(drop)
}

/// Sets the times of last access and last change to these seconds and nanoseconds since 1970.
pub fn set_times(path: &Path, (tv_sec, tv_nsec): (i64, i64)) -> io::Result<()> {
    let (path, times) = (CString::new(path.as_os_str().as_bytes())?, [libc::timespec { tv_sec, tv_nsec }; 2]);
    let arguments = [libc::AT_FDCWD as usize, path.as_ptr() as usize, times.as_ptr() as usize, 0];
    // SAFETY: the path ends in NUL, and it and the two times outlive the call.
    unsafe { passkey::call(libc::SYS_utimensat, arguments) }.map(drop)
}

/// A read-only file without a name, whose contents `fill` writes. It is in memory, which is far quicker than a disk.
pub fn nameless_file(_folder: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<File> {
    let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
    // SAFETY: the name ends in NUL, and the descriptor that the call returns is new, so nothing else owns it.
    let mut file = unsafe {
        File::from_raw_fd(
            passkey::call(libc::SYS_memfd_create, [c"input".as_ptr() as usize, flags as usize, 0, 0])? as i32
        )
    };
    fill(&mut file)?;
    // A program can open it again for writing, and no limit would count what it added.
    rustix::fs::fcntl_add_seals(&file, SealFlags::GROW)?;
    File::open(format!("/proc/self/fd/{}", file.as_raw_fd()))
}
