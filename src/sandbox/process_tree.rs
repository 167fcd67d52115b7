//! All the processes of one run: what they use together, and ending them.
//!
//! The helper adopts orphans and runs one program at a time, so the tree is simply all of its descendants. A run that
//! stays in the background is part of the tree of each run that follows it.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::process::{Pid, Signal, kill_process_group};

use super::execution::Ending;
use super::platform::{self, Tracer};
use super::request::Limits;
use super::sample::{Sample, Traced};
use super::spawn::Running;
use super::wire::Order;

const KILL_PATIENCE: Duration = Duration::from_secs(30);
/// The last count of processes stops here, so that a program that forks without end is killed without delay.
const MOST_COUNTED: u32 = 512;

pub struct ProcessTree {
    leader: Pid,
    tracer: Option<Tracer>,
    /// How the first process ended, once it has.
    pub ending: Option<Ending>,
    /// The first process of the run in the background, and how it ended once it has.
    background: Option<(Pid, Option<Ending>)>,
    /// What tracing had shown when the run was over.
    pub traced: Traced,
    pub peak_memory_kib: u64,
    pub peak_tasks: u32,
    reaped_cpu: Duration,
    sampled_cpu: Duration,
    refunded_cpu: Duration,
    previous_total_kib: u64,
    pub is_empty: bool,
}

impl ProcessTree {
    pub fn new(running: &Running, order: &Order) -> Self {
        Self {
            leader: running.pid,
            tracer: running.is_traced.then(|| Tracer::new(running, order)),
            ending: None,
            background: None,
            peak_memory_kib: 0,
            peak_tasks: 1,
            reaped_cpu: Duration::ZERO,
            sampled_cpu: Duration::ZERO,
            refunded_cpu: Duration::ZERO,
            traced: Traced::default(),
            previous_total_kib: 0,
            is_empty: false,
        }
    }

    /// Opens a new account for a run that joins the one in the background.
    pub fn joined_by(mut self, running: &Running, order: &Order) -> Self {
        let tracer = match self.tracer.take() {
            Some(tracer) => Some(tracer.joined_by(running, order)),
            None => running.is_traced.then(|| Tracer::new(running, order)),
        };
        let Self { reaped_cpu, sampled_cpu, .. } = self;
        let (refunded_cpu, background) =
            (reaped_cpu.max(sampled_cpu), self.background.or(Some((self.leader, self.ending))));
        Self { tracer, background, reaped_cpu, sampled_cpu, refunded_cpu, ..Self::new(running, order) }
    }

    /// How the run in the background ended, unless it is still going or has simply finished.
    pub fn background_failure(&self) -> Option<Ending> {
        self.background?.1.filter(|ending| *ending != Ending::Exited(0))
    }

    /// Wakes the traced threads that have been told to go on, and counts those that are still suspended.
    pub fn wake_continued(&mut self) -> u32 {
        self.tracer.as_mut().map_or(0, Tracer::wake_continued)
    }

    /// The samples also cover children whose time is never reported, because their parent ignores SIGCHLD.
    pub fn cpu(&self) -> Duration {
        self.reaped_cpu.max(self.sampled_cpu).saturating_sub(self.refunded_cpu)
    }

    /// Leaves out of the account CPU time that we made the run spend.
    pub fn refund(&mut self, cpu: Duration) {
        self.refunded_cpu += cpu;
    }

    /// Adds up the time and memory of each process that has ended, without waiting for any.
    pub fn reap(&mut self) {
        loop {
            let wanted = match self.tracer.as_mut().map(Tracer::next_ended_child) {
                Some(Ok(Some(child))) => child.as_raw_nonzero().get(),
                Some(Ok(None)) => return,
                Some(Err(_)) | None => -1,
            };
            let mut status = 0;
            // SAFETY: `rusage` is plain numbers, and both pointers are to live locals.
            let (pid, usage) = unsafe {
                let mut usage: libc::rusage = std::mem::zeroed();
                (libc::wait4(wanted, &mut status, libc::WNOHANG, &mut usage), usage)
            };
            if pid <= 0 {
                self.is_empty = pid < 0;
                return;
            }
            let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
            self.reaped_cpu += time(usage.ru_utime) + time(usage.ru_stime);
            let unit = if cfg!(target_vendor = "apple") { 1024 } else { 1 };
            self.peak_memory_kib = self.peak_memory_kib.max(usage.ru_maxrss as u64 / unit);
            let ending = match self.background.as_mut() {
                _ if pid == self.leader.as_raw_nonzero().get() => &mut self.ending,
                Some((leader, ending)) if pid == leader.as_raw_nonzero().get() => ending,
                _ => continue,
            };
            ending.get_or_insert(if libc::WIFSIGNALED(status) {
                Ending::Signalled(libc::WTERMSIG(status))
            } else {
                Ending::Exited(libc::WEXITSTATUS(status))
            });
        }
    }

    pub fn measure(&mut self, limits: &Limits) -> Sample {
        let suspended = self.wake_continued();
        let mut sample = platform::sample_tree(limits.processes);
        // To the system these look like threads that wait for their tracer.
        sample.runnable = sample.runnable.saturating_sub(suspended);
        sample.is_stopped |= suspended > 0;
        self.peak_tasks = self.peak_tasks.max(sample.tasks);
        self.sampled_cpu = self.sampled_cpu.max(self.reaped_cpu + sample.cpu);
        self.record_memory(&sample, limits);
        sample
    }

    fn record_memory(&mut self, sample: &Sample, limits: &Limits) {
        let mut memory_kib = sample.resident_kib;
        if sample.processes.len() > 1 {
            // The plain sum counts shared pages many times. The exact figure is slow, so it is only for where it matters.
            if memory_kib * 1024 > limits.memory.as_u64() {
                memory_kib = platform::proportional_memory_kib(&sample.processes).unwrap_or(memory_kib);
            }
            // A new child shows all of its parent's memory for an instant, so a total counts only if it is seen twice.
            memory_kib = memory_kib.min(std::mem::replace(&mut self.previous_total_kib, memory_kib));
        } else {
            self.previous_total_kib = 0;
        }
        self.peak_memory_kib = self.peak_memory_kib.max(memory_kib).max(platform::ipc_memory_kib());
    }

    /// It is called before anything is ended, because the signals with which we do that are no news about the program.
    pub fn close_account(&mut self) {
        self.traced = self.tracer.as_ref().map(|tracer| tracer.seen.clone()).unwrap_or_default();
    }

    /// Ends the latest run, and leaves the one in the background.
    pub fn end_group(&mut self) -> Result<()> {
        let (start, _) = (Instant::now(), kill_process_group(self.leader, Signal::KILL));
        while self.ending.is_none() {
            ensure!(start.elapsed() < KILL_PATIENCE, "a process of the run cannot be ended");
            std::thread::sleep(Duration::from_micros(200));
            self.reap();
        }
        Ok(())
    }

    pub fn end_all(&mut self) -> Result<()> {
        if !self.is_empty {
            // Counted here too, so that the verdict does not depend on whether a tick fell inside the run.
            let leader = u32::from(self.ending.is_some());
            self.peak_tasks = self.peak_tasks.max(platform::sample_tree(MOST_COUNTED).tasks + leader);
        }
        let start = Instant::now();
        while !self.is_empty {
            ensure!(start.elapsed() < KILL_PATIENCE, "a process of the run cannot be ended");
            let _ = kill_process_group(self.leader, Signal::KILL);
            platform::kill_descendants();
            std::thread::sleep(Duration::from_micros(200));
            self.reap();
        }
        Ok(())
    }
}
