//! Reads the helper's descendants from `/proc`.

use std::fs;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bstr::ByteSlice;
use rustix::process::{Pid, Signal, getpgid, getpid, kill_process, kill_process_group};

use crate::sandbox::sample::Sample;

/// Fields of `/proc/PID/stat`, counted from the one after the name.
const STATE: usize = 0;
const PARENT: usize = 1;
const CPU_TIMES: std::ops::Range<usize> = 11..15;
const THREADS: usize = 17;
const RESIDENT_PAGES: usize = 21;
const EXIT_SIGNAL: usize = 35;

/// The run is being ended, so none of its processes may leave its group.
pub static IS_ENDING: AtomicBool = AtomicBool::new(false);
/// The run has asked for an IPC object, which holds memory by itself and would outlive it.
pub static HAS_IPC_OBJECTS: AtomicBool = AtomicBool::new(false);

/// The state is given as the code of its letter, and a negative number as 0.
fn parse_stat(line: &[u8]) -> Option<Vec<u64>> {
    // The name is the program's to choose, and may hold brackets and any bytes.
    let mut fields = std::str::from_utf8(line.rsplit(|&byte| byte == b')').next()?).ok()?.split_whitespace();
    let state = fields.next()?.bytes().next()?.into();
    let fields: Vec<u64> = [state].into_iter().chain(fields.map(|field| field.parse().unwrap_or(0))).collect();
    (fields.len() > EXIT_SIGNAL).then_some(fields)
}

fn stat(process: Pid) -> Option<Vec<u64>> {
    parse_stat(&fs::read(format!("/proc/{process}/stat")).ok()?)
}

/// A thread has its process's parent, but no signal with which to announce its end.
pub fn is_our_child(task: Pid) -> bool {
    stat(task).is_some_and(|stat| stat[PARENT] == getpid().as_raw_nonzero().get() as u64 && stat[EXIT_SIGNAL] != 0)
}

pub fn is_descendant(task: Pid) -> bool {
    let parent = |task: &Pid| Pid::from_raw(stat(*task)?[PARENT] as i32);
    std::iter::successors(parent(&task), parent).any(|ancestor| ancestor == getpid())
}

pub fn has_pending_signal(thread: Pid, signals: &[i32]) -> bool {
    let status = fs::read(format!("/proc/{thread}/status")).unwrap_or_default();
    let masks = status.lines().filter_map(|line| line.strip_prefix(b"SigPnd:").or(line.strip_prefix(b"ShdPnd:")));
    let mut masks = masks.filter_map(|mask| u64::from_str_radix(mask.to_str().ok()?.trim(), 16).ok());
    masks.any(|mask| signals.iter().any(|signal| mask & (1 << (signal - 1)) != 0))
}

/// Whether a stopped process is all that is left of its run. Its own children are read first, as they may become ours.
#[cfg(target_arch = "x86_64")]
pub fn is_only_task(process: Pid) -> bool {
    stat(process).is_some_and(|stat| stat[THREADS] == 1)
        && children(process).is_empty()
        && children(getpid()) == [process]
}

/// The CPU time of a process that is not running, to the nanosecond.
#[cfg(target_arch = "x86_64")]
pub fn exact_cpu(process: Pid) -> Option<Duration> {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: both pointers are to live locals of the types that these calls fill.
    let is_read = unsafe {
        libc::clock_getcpuclockid(process.as_raw_nonzero().get(), &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0
    };
    is_read.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse::<i32>().ok()?.max(0))
}

fn numbered_entries(folder: &str) -> impl Iterator<Item = Pid> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| parse_pid(entry.file_name().to_str()?))
}

/// It is empty for a process that has gone. These files have no size to go by, so room is made for a usual one.
pub fn read(path: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(4 << 10);
    let _ = fs::File::open(path).and_then(|file| file.take(u64::MAX).read_to_end(&mut bytes));
    bytes
}

pub fn threads_of(process: Pid) -> impl Iterator<Item = Pid> {
    numbered_entries(&format!("/proc/{process}/task"))
}

fn thread_files(process: Pid, file: &str) -> impl Iterator<Item = Vec<u8>> {
    threads_of(process).filter_map(move |thread| fs::read(format!("/proc/{process}/task/{thread}/{file}")).ok())
}

/// Some kernels are built without these lists.
static LISTS_CHILDREN: std::sync::LazyLock<bool> =
    std::sync::LazyLock::new(|| thread_files(getpid(), "children").next().is_some());

fn pids(list: Vec<u8>) -> Vec<Pid> {
    String::from_utf8_lossy(&list).split_whitespace().filter_map(parse_pid).collect()
}

/// These are all the children of a process that has one thread, and all of the helper's.
pub fn children_of_first_thread(process: Pid) -> Vec<Pid> {
    if *LISTS_CHILDREN { pids(read(&format!("/proc/{process}/task/{process}/children"))) } else { children(process) }
}

pub fn children(process: Pid) -> Vec<Pid> {
    if *LISTS_CHILDREN {
        thread_files(process, "children").flat_map(pids).collect()
    } else {
        let parent = process.as_raw_nonzero().get() as u64;
        numbered_entries("/proc").filter(|other| stat(*other).is_some_and(|stat| stat[PARENT] == parent)).collect()
    }
}

/// Stops counting once there are more than `most_tasks`.
pub fn sample_tree(most_tasks: u32) -> Sample {
    let (mut sample, mut pending) = (Sample::default(), children(getpid()));
    while let Some(process) = pending.pop().filter(|_| sample.tasks <= most_tasks) {
        // A parent is read before its children, so that one reaped meanwhile is missed and never counted twice.
        let Some(stat) = stat(process).filter(|_| !sample.processes.contains(&process)) else { continue };
        let ticks: u64 = stat[CPU_TIMES].iter().sum();
        sample.cpu += Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second());
        sample.tasks += stat[THREADS].max(1) as u32;
        sample.resident_kib += stat[RESIDENT_PAGES] * rustix::param::page_size() as u64 / 1024;
        let states: Vec<u64> = match stat[THREADS] {
            0 | 1 => vec![stat[STATE]],
            _ => thread_files(process, "stat").filter_map(|line| Some(parse_stat(&line)?[STATE])).collect(),
        };
        // One that has stopped for its tracer is waiting for the helper to get a core.
        sample.runnable += states.iter().filter(|state| b"Rt".contains(&(**state as u8))).count() as u32;
        sample.is_stopped |= states.contains(&b'T'.into());
        sample.processes.push(process);
        pending.extend(children(process));
    }
    sample
}

/// Memory with each shared page divided among those that share it.
pub fn proportional_memory_kib(processes: &[Pid]) -> Option<u64> {
    let of = |process: &Pid| match fs::read_to_string(format!("/proc/{process}/smaps_rollup")) {
        Ok(rollup) => {
            rollup.lines().find_map(|line| line.strip_prefix("Pss:")?.split_whitespace().next()?.parse().ok())
        }
        // One that has ended holds nothing; one that hides its figures counts in full.
        Err(_) => {
            Some(stat(*process).map_or(0, |stat| stat[RESIDENT_PAGES]) * rustix::param::page_size() as u64 / 1024)
        }
    };
    processes.iter().map(of).sum()
}

/// What the run's System V objects hold, which may be in no process's memory.
pub fn ipc_memory_kib() -> u64 {
    // The columns of each table that count memory, and the bytes for each unit: resident bytes of a segment, a queue's
    // bytes and messages, and a set's semaphores.
    const COLUMNS: [(&str, usize, u64); 4] = [("shm", 14, 1), ("msg", 3, 1), ("msg", 4, 64), ("sem", 3, 64)];
    let bytes = |(table, column, size): (&str, usize, u64)| {
        let rows = fs::read_to_string(format!("/proc/sysvipc/{table}")).unwrap_or_default();
        rows.lines().filter_map(|row| row.split_whitespace().nth(column)?.parse::<u64>().ok()).sum::<u64>() * size
    };
    if HAS_IPC_OBJECTS.load(Ordering::Relaxed) { COLUMNS.map(bytes).iter().sum::<u64>() / 1024 } else { 0 }
}

pub fn map_shared_memory(processes: &[Pid]) -> bool {
    processes
        .iter()
        .any(|process| fs::read(format!("/proc/{process}/maps")).is_ok_and(|maps| maps.contains_str(" rw-s ")))
}

pub fn hold_deleted_files(processes: &[Pid]) -> bool {
    processes.iter().any(|process| {
        let descriptors = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
        let mut open = descriptors.filter_map(|descriptor| fs::read_link(descriptor.path()).ok());
        let names_one =
            |text: &[u8]| text.lines().any(|line| line.ends_with(b" (deleted)") && !line.contains_str("/memfd:"));
        open.any(|path| names_one(path.as_os_str().as_encoded_bytes()))
            || fs::read(format!("/proc/{process}/maps")).is_ok_and(|maps| names_one(&maps))
    })
}

/// Ends the helper's children. Theirs become the helper's in turn, so the caller repeats this until there are none.
pub fn kill_descendants() {
    if getpid() == Pid::INIT {
        // The target -1: every process of this helper's own namespace, in one step that no fork can race.
        let _ = kill_process_group(Pid::INIT, Signal::KILL);
    } else {
        // No fork can race a signal to a group, and from here on no new group is made.
        IS_ENDING.store(true, Ordering::SeqCst);
        for group in sample_tree(u32::MAX).processes.into_iter().flat_map(|process| getpgid(Some(process))) {
            // A child is in the helper's own group until it has started its session.
            if group != rustix::process::getpgrp() {
                let _ = kill_process_group(group, Signal::KILL);
            }
        }
        // A child's id cannot be given to another process until we have reaped it.
        for child in children(getpid()) {
            let _ = kill_process(child, Signal::KILL);
        }
    }
}

/// The tasks of the whole machine: those that have or want a core, and all of them.
fn machine_tasks() -> Option<(u32, u64)> {
    let load = fs::read_to_string("/proc/loadavg").ok()?;
    let (runnable, all) = load.split(' ').nth(3)?.split_once('/')?;
    Some((runnable.parse().ok()?, all.parse().ok()?))
}

pub fn tasks_on_machine() -> u64 {
    machine_tasks().map_or(0, |(_, all)| all)
}

/// The tasks, other than this helper, that have or want a core. A machine that does not say is taken to be busy.
pub fn runnable_elsewhere() -> u32 {
    machine_tasks().and_then(|(runnable, _)| runnable.checked_sub(1)).unwrap_or(u32::MAX)
}
