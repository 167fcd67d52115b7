//! Sees from `/proc` that a run has nothing left to do, and whether it waits for its input.

use std::fs::{self, File};
use std::os::fd::BorrowedFd;
use std::os::unix::fs::FileExt;

use bstr::ByteSlice;
use libc::c_long;
use rustix::fs::{Stat, makedev};
use rustix::process::{Pid, getpid};

use super::procfs;
use super::supervision::as_user;
use crate::sandbox::sample::Stillness;

const READS: &[c_long] = &[libc::SYS_read, libc::SYS_readv, libc::SYS_splice];
/// A `poll` that a signal interrupted goes on under another number, with the same arguments.
const POLLS: &[c_long] = &[
    libc::SYS_ppoll,
    libc::SYS_restart_syscall,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_poll,
];
const SELECTS: &[c_long] = &[
    libc::SYS_pselect6,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_select,
];
const EPOLLS: &[c_long] = &[
    libc::SYS_epoll_pwait,
    libc::SYS_epoll_pwait2,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_epoll_wait,
];
const NAPS: &[c_long] = &[libc::SYS_nanosleep, libc::SYS_clock_nanosleep];
const MOST_DESCRIPTORS: u64 = 1024;
const MOST_THREADS: usize = 4096;

#[derive(PartialEq)]
struct Thread {
    /// Its folder in `/proc`.
    folder: String,
    is_asleep: bool,
    /// How often it has left a core.
    switches: u64,
}

impl Thread {
    /// It also says whether the thread's process has others.
    fn read(process: Pid, thread: Pid) -> (Self, bool) {
        let folder = format!("/proc/{process}/task/{thread}");
        let status = procfs::read(&format!("{folder}/status"));
        let value =
            |name: &str| status.rsplit_once_str(name).and_then(|(_, rest)| rest.lines().next()).unwrap_or_default();
        let number = |name: &str| value(name).to_str_lossy().parse::<u64>().unwrap_or_default();
        let is_asleep = value("\nState:\t").first().is_some_and(|state| b"STtZ".contains(state));
        let switches = number("\nvoluntary_ctxt_switches:\t") + number("\nnonvoluntary_ctxt_switches:\t");
        (Self { folder, is_asleep, switches }, number("\nThreads:\t") != 1)
    }
}

fn threads() -> Vec<Thread> {
    let (mut threads, mut pending) = (Vec::new(), procfs::children_of_first_thread(getpid()));
    while let Some(process) = pending.pop().filter(|_| threads.len() < MOST_THREADS) {
        let (first, has_others) = Thread::read(process, process);
        threads.push(first);
        if has_others {
            let others = procfs::threads_of(process).filter(|thread| *thread != process);
            threads.extend(others.map(|thread| Thread::read(process, thread).0));
        }
        pending.extend(if has_others { procfs::children(process) } else { procfs::children_of_first_thread(process) });
    }
    threads
}

/// A thread that waits for the helper to answer a system call looks as if it slept.
fn is_helper_answering() -> bool {
    let helper = getpid();
    procfs::threads_of(helper).any(|thread| thread != helper && !Thread::read(helper, thread).0.is_asleep)
}

/// Threads are read one after another, so the run is quiet only if two readings show that none of them has woken. A
/// thread that is caught in a nap between the two is let off, since one that polls may nap for less than a reading takes.
/// It is `None` for a run that is at work, unless that is to be looked into `anyway`.
pub fn stillness(leader: Pid, input: Option<BorrowedFd<'_>>, owner: Option<u32>, anyway: bool) -> Option<Stillness> {
    // Most runs are one thread, of which one reading tells all.
    let (first, input) =
        (format!("/proc/{leader}/task/{leader}"), input.and_then(|input| rustix::fs::fstat(input).ok()));
    let call = as_user(owner, || procfs::read(&format!("{first}/syscall")));
    if call.starts_with(b"running") && !anyway {
        return None;
    }
    let (before, call) = (threads(), call.to_str_lossy());
    if matches!(&before[..], [only] if only.folder == first && only.is_asleep)
        && input.as_ref().is_some_and(|input| as_user(owner, || waits_for(input, &first, &call)))
    {
        return Some(Stillness { is_quiet: true, reads: true });
    }
    let (mut is_quiet, mut reads, mut napping) = (true, false, Vec::new());
    as_user(owner, || {
        for Thread { folder, is_asleep, .. } in &before {
            let call = procfs::read(&format!("{folder}/syscall"));
            let call = call.to_str_lossy();
            if number_of(&call).is_some_and(|number| NAPS.contains(&number)) {
                napping.push(folder);
            } else {
                is_quiet &= *is_asleep && !call.starts_with("running");
            }
            if !is_quiet && !anyway {
                return;
            }
            reads = reads || input.as_ref().is_some_and(|input| waits_for(input, folder, &call));
        }
    });
    let is_alike =
        |(old, new): (&Thread, &Thread)| old == new || old.folder == new.folder && napping.contains(&&old.folder);
    is_quiet = is_quiet
        && !is_helper_answering()
        && Some(threads()).is_some_and(|after| after.len() == before.len() && before.iter().zip(&after).all(is_alike));
    (is_quiet || anyway).then_some(Stillness { is_quiet, reads })
}

fn number_of(call: &str) -> Option<c_long> {
    call.split(' ').next()?.parse().ok()
}

fn waits_for(input: &Stat, thread: &str, call: &str) -> bool {
    let is_terminal = rustix::fs::FileType::from_raw_mode(input.st_mode) == rustix::fs::FileType::CharacterDevice;
    let is_input = |descriptor: u64| {
        rustix::fs::stat(format!("{thread}/fd/{}", descriptor as u32)).is_ok_and(|file| {
            // The device 5:0 is `/dev/tty`.
            (file.st_dev, file.st_ino) == (input.st_dev, input.st_ino) || is_terminal && file.st_rdev == makedev(5, 0)
        })
    };
    awaited_descriptors(thread, call).into_iter().flatten().any(is_input)
}

/// The descriptors from which a thread waits to read. `call` has the number of its system call and the arguments.
fn awaited_descriptors(thread: &str, call: &str) -> Option<Vec<u64>> {
    let (number, mut words) = (number_of(call)?, call.split(' ').skip(1));
    let mut argument = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
    let (first, second) = (argument()?, argument()?);
    let memory = |address: u64, size: u64| {
        let mut bytes = vec![0; size as usize];
        File::open(format!("{thread}/mem")).ok()?.read_exact_at(&mut bytes, address).ok().map(|()| bytes)
    };
    Some(if READS.contains(&number) {
        vec![first]
    } else if POLLS.contains(&number) {
        let entries = memory(first, second.min(MOST_DESCRIPTORS) * 8)?;
        let for_reading = |[a, b, c, d, low, high, ..]: &[u8; 8]| {
            let is_read = i16::from_ne_bytes([*low, *high]) & (libc::POLLIN | libc::POLLRDNORM) != 0;
            is_read.then(|| u32::from_ne_bytes([*a, *b, *c, *d]).into())
        };
        entries.as_chunks().0.iter().filter_map(for_reading).collect()
    } else if SELECTS.contains(&number) {
        let count = u64::from(first as u32).min(MOST_DESCRIPTORS);
        let set = memory(second, count.div_ceil(8))?;
        (0..count).filter(|descriptor| set[*descriptor as usize / 8] & (1 << (descriptor % 8)) != 0).collect()
    } else if EPOLLS.contains(&number) {
        let for_reading = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["tfd:", descriptor, "events:", events, ..] => {
                descriptor.parse().ok().filter(|_| u32::from_str_radix(events, 16).is_ok_and(|events| events & 1 != 0))
            }
            _ => None,
        };
        fs::read_to_string(format!("{thread}/fdinfo/{}", first as u32)).ok()?.lines().filter_map(for_reading).collect()
    } else {
        return None;
    })
}

/// Whether a socket of the helper's network takes connections or datagrams.
pub fn is_listening() -> bool {
    let is_in_use = |line: &[u8]| match line.split_str(" ").collect::<Vec<_>>()[..] {
        [b"TCP:" | b"TCP6:" | b"UDP:" | b"UDP6:", b"inuse", count, ..] => count != b"0",
        _ => false,
    };
    ["/proc/net/sockstat", "/proc/net/sockstat6"].iter().any(|table| procfs::read(table).lines().any(is_in_use))
        || procfs::read("/proc/net/unix").lines().any(|line| line.split_str(" ").nth(3) == Some(b"00010000"))
}
