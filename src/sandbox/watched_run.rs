//! One run while it is watched: what it has used, which limit it breaks, and what its end means.

use std::time::{Duration, Instant};

use super::attention::Attention;
use super::execution::{Disturbance, Ending, Execution, Limit, STOPPING_SIGNALS};
use super::folder::Folder;
use super::laps::Stopwatch;
use super::process_tree::ProcessTree;
use super::sample::{LoopSearch, Sample};
use super::spawn::Running;
use super::streams::Streams;
use super::wall_clock::{Look, WallClock};
use super::wire::Order;
use super::{launchers, platform};
use crate::model::talk::Key;

/// A folder that started from a base may hold many thousands of files, so it is measured seldom.
const SURVEY_REST: Duration = Duration::from_secs(1);
/// The CPU time at which an endless loop is first looked for, and the factor by which each later search follows.
const FIRST_LOOP_SEARCH: Duration = Duration::from_millis(20);
const LOOP_SEARCH_GROWTH: u32 = 3;

pub struct WatchedRun<'a> {
    pub running: Running,
    pub order: &'a Order,
    folder: &'a Folder,
    pub tree: ProcessTree,
    pub streams: Streams,
    pub clock: WallClock,
    pub attention: Attention,
    stopwatch: Stopwatch<'a>,
    pub last_look: Instant,
    printed_at_last_look: u64,
    next_survey: Instant,
    next_loop_search: Duration,
    loop_search: LoopSearch,
    was_stopped: bool,
    disk_was_full: bool,
}

impl<'a> WatchedRun<'a> {
    pub fn new(running: Running, tree: ProcessTree, order: &'a Order, folder: &'a Folder, cores: u32) -> Self {
        Self {
            attention: Attention::new(order, running.pid, folder.owner()),
            running,
            order,
            folder,
            tree,
            streams: Streams::default(),
            clock: WallClock::new(cores),
            stopwatch: Stopwatch::new(order),
            last_look: Instant::now(),
            printed_at_last_look: 0,
            next_survey: Instant::now() + if order.base.is_some() { SURVEY_REST } else { Duration::ZERO },
            next_loop_search: FIRST_LOOP_SEARCH,
            loop_search: LoopSearch::NotProved,
            was_stopped: false,
            disk_was_full: false,
        }
    }

    fn cpu(&self) -> Duration {
        self.tree.cpu().saturating_sub(self.stopwatch.started_at)
    }

    pub fn end_laps(&mut self) {
        for (line, stderr) in std::mem::take(&mut self.streams.marked) {
            if self.stopwatch.end_lap(line, stderr, self.tree.cpu(), self.tree.peak_memory_kib) {
                self.clock.restart();
                (self.next_loop_search, self.streams.stdout_size) = (FIRST_LOOP_SEARCH, 0);
            }
        }
    }

    /// Measures the run, and names a limit that calls for ending it.
    pub fn look(&mut self, overslept: Duration) -> Option<Limit> {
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
            is_kept_waiting: sample.runnable == 0
                && self.running.feed.as_ref().is_some_and(|feed| self.attention.is_kept_waiting(feed)),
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
        let broken = self.folder.survey(self.order).broken_limit;
        if self.order.base.is_some() {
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
        if !self.order.tracing.for_loops
            || !self.stopwatch.is_timed
            || !is_candidate
            || self.cpu() < self.next_loop_search
        {
            return None;
        }
        let (found, cost) = platform::search_for_loop(self.running.pid, self.cpu(), self.order.fatal_cpu);
        self.tree.refund(cost);
        self.loop_search = found;
        // Stepping is dear, so a search that stepped in vain puts the next one off for longer.
        self.next_loop_search = self.cpu() * LOOP_SEARCH_GROWTH.pow(if cost.is_zero() { 1 } else { 2 });
        self.last_look = Instant::now();
        (found != LoopSearch::NotProved).then_some(Limit::Cpu)
    }

    /// `end` is how the run ended, unless it broke a limit. Its standard error is left out.
    pub fn execution(&mut self, end: Ending, stopped_for: Option<Limit>, exec_error: Option<i32>) -> Execution {
        let cpu = self.cpu();
        let Self { running, order, tree, streams, stopwatch, .. } = self;
        let (limits, traced) = (&stopwatch.limits(), &tree.traced);
        let launched_signal = if running.is_traced || order.launchers.is_empty() {
            traced.launched_signal
        } else {
            launchers::crash_told_by_shell(end)
        };
        // A program that Ctrl-C ends has not crashed, and gets the exit code that a shell would report.
        let was_pressed = |key| running.feed.as_ref().is_some_and(|feed| feed.pressed.contains(&key));
        let was_interrupted = was_pressed(Key::CtrlC);
        let launched_signal = launched_signal.filter(|signal| !(was_interrupted && *signal == libc::SIGINT));
        let is_from_key = was_interrupted && end == Ending::Signalled(libc::SIGINT);
        let end = if is_from_key { Ending::Exited(128 + libc::SIGINT) } else { end };
        let died_of = |signal| end == Ending::Signalled(signal) || launched_signal == Some(signal);
        // Chatter beside an output file costs nothing by itself, but is the best name for a run that had to be stopped.
        let output_size = streams.judged_size(order).max(if stopped_for.is_some() { streams.stdout_size } else { 0 });
        let broken = [
            (Limit::Memory, tree.peak_memory_kib * 1024 > limits.memory.as_u64()),
            (Limit::Output, output_size > limits.output.as_u64()),
            (Limit::Disk, died_of(libc::SIGXFSZ)),
            (Limit::Processes, tree.peak_tasks > limits.processes),
            (Limit::Cpu, cpu > limits.cpu),
        ];
        let broken = broken.into_iter().find(|(_, is_broken)| *is_broken).map(|(limit, _)| limit).or(stopped_for);
        let ending = exec_error.map(Ending::NotStarted).or(broken.map(Ending::OverLimit)).unwrap_or(end);

        // Shells and Java runtimes turn a signal into an exit code.
        let tells_of = |signal: &i32| {
            (died_of(*signal) || ending == Ending::Exited(128 + signal))
                && !(was_interrupted && *signal == libc::SIGINT)
        };
        let suspects_signal =
            broken.map_or(STOPPING_SIGNALS.iter().any(tells_of), |_| self.was_stopped && !was_pressed(Key::CtrlZ));
        let disturbed = if self.loop_search == LoopSearch::SpoiledTheRun {
            Some(Disturbance::LoopSearch)
        } else if suspects_signal && !order.tracing.for_signals {
            Some(Disturbance::UntracedSignal)
        } else if broken.is_none() && traced.got_outside_signal && !was_interrupted {
            Some(Disturbance::OutsideSignal)
        } else if broken.is_none() && self.disk_was_full {
            Some(Disturbance::DiskFull)
        } else {
            self.clock.disturbance(ending, limits.wall)
        };
        Execution {
            ending,
            launched_signal,
            launched_exit_codes: traced.launched_exit_codes.clone(),
            disturbed,
            is_endless: self.loop_search == LoopSearch::Proved && broken == Some(Limit::Cpu),
            is_close_call: broken == Some(Limit::Cpu) && stopped_for.is_none() && cpu < stopwatch.fatal_cpu(),
            laps: std::mem::take(&mut stopwatch.laps),
            cpu,
            memory_kib: tree.peak_memory_kib,
            ..Execution::default()
        }
    }
}
