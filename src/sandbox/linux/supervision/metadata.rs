//! Changes a file's mode or times for a run, if the file lies in the run's own folder.

use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, Timespec, Timestamps};
use rustix::io::{Errno, Result};

use super::caller::Caller;
use super::guide::Guide;

enum Change {
    Mode(u64),
    Times(Timestamps),
}

/// `None` when the helper cannot do what the kernel would.
pub fn change(caller: &Caller, guide: &Guide) -> Option<Result<()>> {
    let [first, second, third, flags, ..] = caller.arguments;
    let mut opening = OFlags::PATH | OFlags::CLOEXEC;
    let (start, path, change) = match caller.call {
        libc::SYS_fchmod => (first as i32, None, Change::Mode(second)),
        libc::SYS_fchmodat => (first as i32, Some(caller.path(1)?), Change::Mode(third)),
        libc::SYS_utimensat => {
            opening.set(OFlags::NOFOLLOW, second != 0 && flags as i32 & libc::AT_SYMLINK_NOFOLLOW != 0);
            let path = if second == 0 { None } else { Some(caller.path(1)?) };
            (first as i32, path, Change::Times(times(caller, third)?))
        }
        _ => (libc::AT_FDCWD, Some(caller.path(0)?), Change::Mode(second)),
    };
    let path = as_the_caller_sees(caller, start, path.map(|path| guide.detour(&path).unwrap_or(path)));
    let file = match super::as_user(caller.owner, || rustix::fs::open(path, opening, Mode::empty())) {
        Ok(file) => file,
        Err(error) => return Some(Err(error)),
    };
    // The open file is checked and changed, and not its path, which the run could lead elsewhere in between.
    let opened = PathBuf::from(format!("/proc/thread-self/fd/{}", file.as_raw_fd()));
    if !std::fs::read_link(&opened).ok()?.starts_with(&guide.run_folder) {
        return Some(Err(Errno::PERM));
    }
    // The file may be a hard link to another user's, which only the caller's own rights protect.
    super::as_user(caller.owner, || match change {
        Change::Times(times) => Some(rustix::fs::utimensat(CWD, &opened, &times, AtFlags::empty())),
        Change::Mode(mode) => {
            let mode = Mode::from_raw_mode(mode as _);
            // The helper could not measure a folder that its own user may not look into.
            let is_folder = FileType::from_raw_mode(rustix::fs::fstat(&file).ok()?.st_mode).is_dir();
            (!is_folder || mode.contains(Mode::RUSR | Mode::XUSR)).then(|| rustix::fs::chmod(&opened, mode))
        }
    })
}

fn as_the_caller_sees(caller: &Caller, start: i32, path: Option<PathBuf>) -> PathBuf {
    let own = Path::new("/proc").join(caller.thread.to_string());
    let start = own.join(if start == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{start}") });
    match &path {
        None => start,
        Some(path) => path.strip_prefix("/proc/self").map_or_else(|_| start.join(path), |rest| own.join(rest)),
    }
}

fn times(caller: &Caller, address: u64) -> Option<Timestamps> {
    let mut numbers = [0, libc::UTIME_NOW, 0, libc::UTIME_NOW].map(i64::to_ne_bytes);
    if address != 0 {
        caller.memory()?.read_exact_at(numbers.as_flattened_mut(), address).ok()?;
    }
    let [accessed, accessed_nanoseconds, changed, changed_nanoseconds] = numbers.map(i64::from_ne_bytes);
    Some(Timestamps {
        last_access: Timespec { tv_sec: accessed, tv_nsec: accessed_nanoseconds },
        last_modification: Timespec { tv_sec: changed, tv_nsec: changed_nanoseconds },
    })
}
