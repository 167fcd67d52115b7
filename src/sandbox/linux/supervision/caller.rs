//! A thread that waits in a system call, and what it asks for.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use libc::c_long;
use rustix::process::{Pid, getpgid, getpid};

use crate::sandbox::linux::procfs;

pub struct Caller {
    pub thread: u32,
    pub call: c_long,
    pub arguments: [u64; 6],
    /// The user that it runs as, when that is not the helper's.
    pub owner: Option<u32>,
}

/// Root in a container may lack the right to look into other users' processes, which their own user has.
pub fn as_user<T>(owner: Option<u32>, work: impl FnOnce() -> T) -> T {
    // SAFETY: these calls take a number, and change only whose files this thread may use.
    let act_as = |id: u32| unsafe { (libc::setfsgid(id), libc::setfsuid(id)) };
    let Some((group, user)) = owner.map(act_as) else { return work() };
    let result = work();
    // SAFETY: as above.
    unsafe { (libc::setfsuid(user as u32), libc::setfsgid(group as u32)) };
    result
}

impl Caller {
    pub fn is_helper(&self) -> bool {
        self.thread == getpid().as_raw_nonzero().get() as u32
    }

    pub fn memory(&self) -> Option<File> {
        as_user(self.owner, || File::options().read(true).write(true).open(format!("/proc/{}/mem", self.thread)).ok())
    }

    /// The path that an argument points to.
    pub fn path(&self, argument: usize) -> Option<PathBuf> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        let size = self.memory()?.read_at(&mut bytes, self.arguments[argument]).ok()?;
        let end = bytes[..size].iter().position(|byte| *byte == 0)?;
        Some(OsStr::from_bytes(&bytes[..end]).into())
    }

    /// Whether the process, thread or group that it names is the run's own. A group never reaches outside its session.
    pub fn aims_within_run(&self) -> bool {
        let target = match (self.call, self.arguments.map(|argument| argument as i32)) {
            (libc::SYS_setpriority, [0, process, ..]) => process,
            (libc::SYS_setpriority, _) => return false,
            (_, [target, ..]) => target,
        };
        match Pid::from_raw(target.saturating_abs()) {
            None => true,
            Some(task) if target > 0 => procfs::is_descendant(task),
            Some(group) => {
                let is_member = |process: Pid| getpgid(Some(process)) == Ok(group);
                target != -1 && procfs::sample_tree(u32::MAX).processes.into_iter().any(is_member)
            }
        }
    }
}
