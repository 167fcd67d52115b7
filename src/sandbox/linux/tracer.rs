//! Follows the processes of a run, to learn from the kernel how each of them ended.
//!
//! A shell reports a crash and `exit(139)` alike, and forgets both inside a pipeline, and a compiler only says in words
//! that a part of it was killed. A tracer is told of every ending before the parent is, and no process of the run can
//! prevent or imitate that.

use std::collections::HashSet;
use std::io;

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::landlock::SEPARATING_RULESET;
use super::procfs;
use super::ptrace::{self, Event, Tracee};
use super::stepping::separate_from_line;
use super::supervision::Guiding;
use crate::sandbox::execution::{Ending, STOPPING_SIGNALS};
use crate::sandbox::sample::Traced;
use crate::sandbox::spawn::Running;
use crate::sandbox::wire::Order;

/// A student's program is traced only for its ending. What it starts is its own business, as in a simple run.
const FOR_PROGRAM: i32 = libc::PTRACE_O_TRACEEXEC | libc::PTRACE_O_EXITKILL;
const FOR_LINE: i32 = FOR_PROGRAM | libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK;
const FOR_CALLS: i32 = FOR_LINE | libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_TRACESECCOMP | libc::PTRACE_O_TRACESYSGOOD;
/// What a thread stops with when its system call returns.
const CALL_RETURNED: i32 = libc::SIGTRAP | 0x80;

pub struct Tracer {
    pub seen: Traced,
    leader: Pid,
    for_signals: bool,
    /// A process has made a system call that can cause a stopping signal.
    may_have_sent_signal: bool,
    guiding: Option<Guiding>,
    /// The line was given the ruleset that sets a program apart from it.
    separates: bool,
    /// How a path to each launcher ends, such as `/wgrep`.
    path_endings: Vec<String>,
    /// The processes that have made the stop with which tracing starts.
    started: HashSet<Pid>,
    launched: HashSet<Pid>,
    /// The threads that a signal such as SIGSTOP holds. Only their tracer can wake them.
    suspended: HashSet<Pid>,
}

impl Tracer {
    pub fn new(running: &Running, order: &Order) -> Self {
        let leader = running.pid;
        let path_ending = |(name, _): &(String, _)| format!("/{}", name.rsplit('/').next().unwrap_or(name));
        Self {
            seen: Traced::default(),
            leader,
            for_signals: order.tracing.for_signals,
            may_have_sent_signal: false,
            guiding: running.attendant.guide.clone().map(Guiding::new),
            separates: std::fs::read_link(format!("/proc/{leader}/fd/{SEPARATING_RULESET}")).is_ok(),
            path_endings: order.launchers.iter().map(path_ending).collect(),
            started: HashSet::new(),
            launched: HashSet::new(),
            suspended: HashSet::new(),
        }
    }

    /// Goes on following the run in the background, and follows this one too.
    pub fn joined_by(mut self, running: &Running, order: &Order) -> Self {
        let new = Self::new(running, order);
        self.path_endings.extend(new.path_endings);
        Self { seen: new.seen, leader: new.leader, separates: self.separates || new.separates, ..self }
    }

    /// Handles what the traced processes have done, until one of our own children has ended. That one is left for the
    /// caller to reap. It is an error when no process is left.
    pub fn next_ended_child(&mut self) -> io::Result<Option<Pid>> {
        // The bound keeps a program that raises signals without end from holding the helper here.
        for _ in 0..256 {
            match ptrace::peek_at_any_event()? {
                None => break,
                Some((process, Event::Ended(ending))) => {
                    self.note_ending(process, ending);
                    if process == self.leader || procfs::is_our_child(process) {
                        return Ok(Some(process));
                    }
                    // This passes it on to its parent, whose account will include it.
                    waitpid(Some(process), WaitOptions::NOHANG)?;
                }
                // It fails when the process has just been killed, which the next event then tells.
                Some((process, Event::Stopped { signal, cause })) => drop(self.resume(process, signal, cause)),
            }
        }
        Ok(None)
    }

    /// Wakes the suspended threads that have been told to go on, and counts the rest.
    pub fn wake_continued(&mut self) -> u32 {
        // A second SIGSTOP takes the place of a SIGCONT that has not been delivered yet.
        let is_told = |thread: &Pid| procfs::has_pending_signal(*thread, &[libc::SIGCONT, libc::SIGSTOP]);
        let told: Vec<Pid> = self.suspended.extract_if(is_told).collect();
        told.into_iter().for_each(|thread| _ = Tracee(thread).resume(0));
        self.suspended.len() as u32
    }

    /// The order counts, since `make` answers a signal by sending it to its children and to itself.
    fn note_signal(&mut self, signal: i32) {
        self.seen.got_outside_signal |=
            self.for_signals && !self.may_have_sent_signal && STOPPING_SIGNALS.contains(&signal);
    }

    fn note_ending(&mut self, process: Pid, ending: Ending) {
        self.started.remove(&process);
        self.suspended.remove(&process);
        self.guiding.iter_mut().for_each(|guiding| guiding.forget(process));
        if let Ending::Signalled(signal) = ending {
            self.note_signal(signal);
        }
        match Some(ending).filter(|_| self.launched.remove(&process)) {
            Some(Ending::Exited(code)) => _ = self.seen.launched_exit_codes.insert(code),
            Some(Ending::Signalled(signal)) if signal != libc::SIGPIPE => {
                _ = self.seen.launched_signal.get_or_insert(signal)
            }
            _ => {}
        }
    }

    fn resume(&mut self, process: Pid, signal: i32, cause: i32) -> io::Result<()> {
        let tracee = Tracee(process);
        let follows_calls = self.for_signals || self.guiding.is_some();
        // A signal from outside can come before the stop with which tracing starts.
        if [libc::SIGTRAP, libc::SIGSTOP].contains(&signal) && self.started.insert(process) {
            tracee.set_options(if follows_calls { FOR_CALLS } else { FOR_LINE })?;
            return tracee.resume(0);
        }
        match (cause, &mut self.guiding) {
            (0, Some(guiding)) if signal == CALL_RETURNED => {
                guiding.leave(tracee)?;
                self.wake_continued();
                return tracee.resume(0);
            }
            // A stop that is known to come from outside does not hold the run.
            (0, _) if (!self.for_signals || self.may_have_sent_signal) && tracee.is_suspended() => {
                self.suspended.insert(process);
                return ptrace::dismiss_stop(process);
            }
            (0, _) => self.note_signal(signal),
            (libc::PTRACE_EVENT_SECCOMP, None) => self.may_have_sent_signal = true,
            (libc::PTRACE_EVENT_SECCOMP, Some(guiding)) => {
                self.may_have_sent_signal |= !guiding.enter(tracee)?;
                if guiding.awaits(process) {
                    return tracee.finish_call();
                }
            }
            (libc::PTRACE_EVENT_EXEC, guiding) => {
                guiding.iter_mut().for_each(|guiding| guiding.forget(process));
                if self.runs_a_launcher(process) {
                    let is_new = self.launched.insert(process);
                    if is_new && self.separates && separate_from_line(tracee).is_none() {
                        return Ok(kill_process(process, Signal::KILL)?);
                    }
                    if !follows_calls {
                        tracee.set_options(FOR_PROGRAM)?;
                    }
                }
            }
            _ => {}
        }
        tracee.resume(if cause == 0 { signal } else { 0 })
    }

    /// The process is stopped before its first instruction, so its name is still that of the path that was executed.
    /// A tool of the same name is told apart by its command line, where a launcher's path comes first or after an
    /// interpreter and its option.
    fn runs_a_launcher(&self, process: Pid) -> bool {
        const LONGEST_NAME: usize = 15;
        self.path_endings.iter().any(|ending| {
            let read = |file: &str| std::fs::read(format!("/proc/{process}/{file}")).unwrap_or_default();
            let name = ending.bytes().skip(1).take(LONGEST_NAME).chain(*b"\n");
            name.eq(read("comm"))
                && read("cmdline").split(|byte| *byte == 0).take(3).any(|word| word.ends_with(ending.as_bytes()))
        })
    }
}
