//! Reads the helper's descendants from `/proc`.

use std::fs;
use std::time::Duration;

use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};

use crate::sandbox::process_tree::Sample;

/// Fields of `/proc/PID/stat`, counted from the one after the name.
const PARENT: usize = 1;
const CPU_TIMES: std::ops::Range<usize> = 11..15;
const THREADS: usize = 17;
const RESIDENT_PAGES: usize = 21;

fn stat(process: Pid) -> Option<Vec<u64>> {
    let line = fs::read(format!("/proc/{process}/stat")).ok()?;
    // The name is the program's to choose, and may hold brackets and any bytes.
    let fields = std::str::from_utf8(line.rsplit(|&byte| byte == b')').next()?).ok()?;
    let fields: Vec<u64> = fields.split_whitespace().map(|field| field.parse().unwrap_or(0)).collect();
    (fields.len() > RESIDENT_PAGES).then_some(fields)
}

pub fn is_our_child(process: Pid) -> bool {
    stat(process).is_some_and(|stat| stat[PARENT] == getpid().as_raw_nonzero().get() as u64)
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse::<i32>().ok()?.max(0))
}

fn numbered_entries(folder: &str) -> impl Iterator<Item = Pid> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| parse_pid(entry.file_name().to_str()?))
}

fn thread_files(process: Pid, file: &str) -> impl Iterator<Item = String> {
    let threads = numbered_entries(&format!("/proc/{process}/task"));
    threads.filter_map(move |thread| fs::read_to_string(format!("/proc/{process}/task/{thread}/{file}")).ok())
}

fn children(process: Pid) -> Vec<Pid> {
    static LISTS_CHILDREN: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| thread_files(getpid(), "children").next().is_some());
    if *LISTS_CHILDREN {
        let pids = |list: String| list.split_whitespace().filter_map(parse_pid).collect::<Vec<_>>();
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

/// The longest that any thread was ready to run while the cores were busy with other work.
pub fn time_kept_waiting(processes: &[Pid]) -> Duration {
    let lines = processes.iter().flat_map(|process| thread_files(*process, "schedstat"));
    Duration::from_nanos(lines.filter_map(|line| line.split_whitespace().nth(1)?.parse().ok()).max().unwrap_or(0))
}

/// Ends the helper's children. Theirs become the helper's in turn, so the caller repeats this until there are none.
pub fn kill_descendants() {
    if getpid() == Pid::INIT {
        // The target -1: every process of this helper's own namespace, in one step that no fork can race.
        let _ = kill_process_group(Pid::INIT, Signal::KILL);
    } else {
        // A child's id cannot be given to another process until we have reaped it.
        for child in children(getpid()) {
            let _ = kill_process(child, Signal::KILL);
        }
    }
}

pub fn tasks_on_machine() -> u64 {
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    load.split(['/', ' ']).nth(4).and_then(|tasks| tasks.parse().ok()).unwrap_or(0)
}
