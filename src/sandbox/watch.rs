//! Watches a running program: drains its pipes, enforces its limits and ends all of its processes.

use std::io::{self, PipeReader};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rustix::event::{PollFd, PollFlags, poll};

use super::folder::Folder;
use super::laps::Stopwatch;
use super::launchers;
use super::platform::{self, Tracer};
use super::process_tree::ProcessTree;
use super::request::{Disturbance, Ending, Execution, Limit, STOPPING_SIGNALS};
use super::sample::{LoopSearch, Sample};
use super::spawn::{Running, read_some};
use super::streams::Streams;
use super::wall_clock::{Look, TICK, WallClock};
use super::wire::{Channel, Job};

/// Waking a reader is charged to the writer. Letting output gather keeps a program that flushes every line as fast as
/// it would be with a file, and lets a short run end without waking us at all.
const FIRST_REST: Duration = Duration::from_millis(5);
const REST: Duration = Duration::from_millis(1);
/// A folder that started from a base may hold many thousands of files, so it is measured seldom.
const SURVEY_REST: Duration = Duration::from_secs(1);
const SMALL_READ: usize = 16 << 10;
/// The CPU time at which an endless loop is first looked for, and the factor by which each later search follows.
const FIRST_LOOP_SEARCH: Duration = Duration::from_millis(20);
const LOOP_SEARCH_GROWTH: u32 = 3;

static CHILD_ENDED: AtomicI32 = AtomicI32::new(-1);

extern "C" fn on_child_ended(_signal: i32) {
    // SAFETY: `write` is safe in a signal handler, and the descriptor stays open for the life of the process.
    unsafe { libc::write(CHILD_ENDED.load(Ordering::Relaxed), [0u8].as_ptr().cast(), 1) };
}

pub struct Watcher {
    child_ended: PipeReader,
    buffer: Vec<u8>,
    cores: u32,
}

/// One run, and what has been seen of it so far.
struct WatchedRun<'a> {
    running: Running<'a>,
    job: &'a Job,
    folder: &'a Folder,
    tree: ProcessTree,
    streams: Streams,
    clock: WallClock,
    stopwatch: Stopwatch<'a>,
    last_look: Instant,
    printed_at_last_look: u64,
    next_survey: Instant,
    next_loop_search: Duration,
    loop_search: LoopSearch,
    was_stopped: bool,
    disk_was_full: bool,
}

impl Watcher {
    pub fn new(cores: u32) -> Result<Self> {
        let (child_ended, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&child_ended, true)?;
        rustix::io::ioctl_fionbio(&writer, true)?;
        CHILD_ENDED.store(writer.into_raw_fd(), Ordering::Relaxed);
        // SAFETY: the handler only makes one call that is safe there.
        unsafe { libc::signal(libc::SIGCHLD, on_child_ended as *const () as libc::sighandler_t) };
        Ok(Self { child_ended, buffer: vec![0; 64 << 10], cores })
    }

    /// Returns only when every process of the run has ended, even on an error.
    pub fn watch(
        &mut self,
        running: Running<'_>,
        job: &Job,
        folder: &Folder,
        channel: &mut Channel,
    ) -> Result<Execution> {
        let mut run = WatchedRun {
            tree: ProcessTree::new(running.pid, running.is_traced.then(|| Tracer::new(&running, job))),
            running,
            job,
            folder,
            streams: Streams::default(),
            clock: WallClock::new(self.cores),
            stopwatch: Stopwatch::new(job),
            last_look: Instant::now(),
            printed_at_last_look: 0,
            next_survey: Instant::now() + if job.base.is_some() { SURVEY_REST } else { Duration::ZERO },
            next_loop_search: FIRST_LOOP_SEARCH,
            loop_search: LoopSearch::NotProved,
            was_stopped: false,
            disk_was_full: false,
        };
        let stopped_for = self.wait_for_end(&mut run, channel);
        run.clock.note_gap(run.last_look.elapsed());
        run.tree.end_all()?;
        let stopped_for = stopped_for?;
        while run.streams.drain(&run.running, job, &mut self.buffer, &mut channel.replies)? > 0 {}
        // A lap that ended while the run was being stopped must not pass the blame on to the next.
        if stopped_for.is_none() {
            run.end_laps();
        }
        let exec_error = run.running.exec_error(job, &mut self.buffer)?;
        run.into_execution(stopped_for, exec_error)
    }

    /// Waits until the first process ends, or until the limit that it returns is broken.
    fn wait_for_end(&mut self, run: &mut WatchedRun<'_>, channel: &mut Channel) -> Result<Option<Limit>> {
        let (mut next_look, mut rest_until) = (run.last_look + TICK, run.last_look + FIRST_REST);
        loop {
            let now = Instant::now();
            let mut sources = [
                PollFd::new(channel.requests.get_ref(), PollFlags::IN),
                PollFd::new(&self.child_ended, PollFlags::IN),
                PollFd::new(&run.running.stdout, PollFlags::IN),
                PollFd::new(&run.running.stderr, PollFlags::IN),
            ];
            let (count, until) = if now < rest_until { (2, rest_until.min(next_look)) } else { (4, next_look) };
            match poll(&mut sources[..count], Some(&until.saturating_duration_since(now).try_into()?)) {
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            let [grader_gone, child_ended, stdout, stderr] = sources.map(|source| !source.revents().is_empty());
            if grader_gone {
                bail!("the grader has gone");
            }
            if child_ended {
                read_some(&self.child_ended, &mut self.buffer)?;
                run.tree.reap();
                if run.tree.ending.is_some() {
                    return Ok(None);
                }
            }
            if (stdout || stderr)
                && run.streams.drain(&run.running, run.job, &mut self.buffer, &mut channel.replies)? < SMALL_READ
            {
                rest_until = Instant::now() + REST;
            }
            if !run.streams.marked.is_empty() {
                run.tree.measure(&run.job.limits);
                run.end_laps();
            }
            if run.streams.judged_size(run.job) > run.job.limits.output.as_u64() {
                return Ok(Some(Limit::Output));
            }
            if let Some(overslept) = Instant::now().checked_duration_since(next_look) {
                if let Some(limit) = run.look(overslept) {
                    return Ok(Some(limit));
                }
                // A project's limits are wide and its process trees large, so it is looked at less often.
                next_look = Instant::now() + TICK * if run.job.base.is_some() { 5 } else { 1 };
            }
        }
    }
}

impl WatchedRun<'_> {
    fn cpu(&self) -> Duration {
        self.tree.cpu().saturating_sub(self.stopwatch.started_at)
    }

    fn end_laps(&mut self) {
        for (line, stderr) in std::mem::take(&mut self.streams.marked) {
            if self.stopwatch.end_lap(line, stderr, self.tree.cpu(), self.tree.peak_memory_kib) {
                self.clock.restart();
                (self.next_loop_search, self.streams.stdout_size) = (FIRST_LOOP_SEARCH, 0);
            }
        }
    }

    /// Measures the run, and names a limit that calls for ending it.
    fn look(&mut self, overslept: Duration) -> Option<Limit> {
        let (limits, now) = (&self.stopwatch.limits(), Instant::now());
        let sample = self.tree.measure(limits);
        self.clock.advance(Look {
            gap: now - std::mem::replace(&mut self.last_look, now),
            overslept,
            cpu: self.cpu(),
            own_runnable: sample.runnable,
            other_runnable: platform::runnable_elsewhere().saturating_sub(sample.runnable),
            shares_memory: sample.runnable > 1
                && (sample.tasks as usize > sample.processes.len() || platform::map_shared_memory(&sample.processes)),
        });
        self.was_stopped = sample.is_stopped;
        // Files that are deleted while open escape the survey, so with them a program could fill the disk by itself.
        self.disk_was_full |=
            self.folder.ensure_free_space().is_err() && !platform::hold_deleted_files(&sample.processes);

        if self.tree.peak_memory_kib * 1024 > limits.memory.as_u64() {
            Some(Limit::Memory)
        } else if self.tree.peak_tasks > limits.processes {
            Some(Limit::Processes)
        } else if self.cpu() >= self.stopwatch.fatal_cpu() && self.cpu() > limits.cpu {
            Some(Limit::Cpu)
        } else if self.clock.is_over(limits.wall) {
            Some(Limit::Wall)
        } else {
            self.survey().or_else(|| self.search_for_loop(&sample))
        }
    }

    fn survey(&mut self) -> Option<Limit> {
        let started = Some(Instant::now()).filter(|now| *now >= self.next_survey)?;
        let broken = self.folder.survey(self.job).broken_limit;
        if self.job.base.is_some() {
            self.next_survey = Instant::now() + SURVEY_REST.max(started.elapsed() * 30);
            // The time that this took is no pause of the machine's.
            self.last_look = Instant::now();
        }
        broken
    }

    fn search_for_loop(&mut self, sample: &Sample) -> Option<Limit> {
        let printed = self.streams.stdout_size + self.streams.stderr_size;
        let is_silent = std::mem::replace(&mut self.printed_at_last_look, printed) == printed;
        let is_candidate = is_silent && sample.tasks == 1 && sample.runnable == 1 && !self.running.is_traced;
        if !self.job.tracing.for_loops
            || !self.stopwatch.is_timed
            || !is_candidate
            || self.cpu() < self.next_loop_search
        {
            return None;
        }
        let (found, cost) = platform::search_for_loop(self.running.pid, self.cpu(), self.job.fatal_cpu);
        self.tree.refund(cost);
        self.loop_search = found;
        // Stepping is dear, so a search that stepped in vain puts the next one off for longer.
        self.next_loop_search = self.cpu() * LOOP_SEARCH_GROWTH.pow(if cost.is_zero() { 1 } else { 2 });
        self.last_look = Instant::now();
        (found != LoopSearch::NotProved).then_some(Limit::Cpu)
    }

    fn into_execution(self, stopped_for: Option<Limit>, exec_error: Option<i32>) -> Result<Execution> {
        let cpu = self.cpu();
        let Self { running, job, tree, streams, stopwatch, .. } = self;
        let (limits, traced) = (&stopwatch.limits(), &tree.traced);
        let launched_signal = if running.is_traced || job.launchers.is_empty() {
            traced.launched_signal
        } else {
            tree.ending.and_then(launchers::crash_told_by_shell)
        };
        let died_of = |signal| tree.ending == Some(Ending::Signalled(signal)) || launched_signal == Some(signal);
        // Chatter beside an output file costs nothing by itself, but is the best name for a run that had to be stopped.
        let output_size = streams.judged_size(job).max(if stopped_for.is_some() { streams.stdout_size } else { 0 });
        let broken = [
            (Limit::Memory, tree.peak_memory_kib * 1024 > limits.memory.as_u64()),
            (Limit::Output, output_size > limits.output.as_u64()),
            (Limit::Disk, died_of(libc::SIGXFSZ)),
            (Limit::Processes, tree.peak_tasks > limits.processes),
            (Limit::Cpu, cpu > limits.cpu),
        ];
        let broken = broken.into_iter().find(|(_, is_broken)| *is_broken).map(|(limit, _)| limit).or(stopped_for);
        let ending = exec_error.map(Ending::NotStarted).or(broken.map(Ending::OverLimit)).or(tree.ending);
        let Some(ending) = ending else { bail!("the program's exit status was lost") };

        // Shells and Java runtimes turn a signal into an exit code.
        let tells_of = |signal: &i32| died_of(*signal) || ending == Ending::Exited(128 + signal);
        let suspects_signal = broken.map_or(STOPPING_SIGNALS.iter().any(tells_of), |_| self.was_stopped);
        let disturbed = if self.loop_search == LoopSearch::SpoiledTheRun {
            Some(Disturbance::LoopSearch)
        } else if suspects_signal && !job.tracing.for_signals {
            Some(Disturbance::UntracedSignal)
        } else if broken.is_none() && traced.got_outside_signal {
            Some(Disturbance::OutsideSignal)
        } else if broken.is_none() && self.disk_was_full {
            Some(Disturbance::DiskFull)
        } else {
            self.clock.disturbance(ending, limits.wall)
        };
        Ok(Execution {
            ending,
            launched_signal,
            launched_exit_codes: traced.launched_exit_codes.clone(),
            disturbed,
            is_endless: self.loop_search == LoopSearch::Proved && broken == Some(Limit::Cpu),
            is_close_call: broken == Some(Limit::Cpu) && stopped_for.is_none() && cpu < stopwatch.fatal_cpu(),
            laps: stopwatch.laps,
            cpu,
            memory_kib: tree.peak_memory_kib,
            stderr: streams.into_ends_of_stderr(),
            ..Execution::default()
        })
    }
}
