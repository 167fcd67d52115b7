//! Follows the processes of a shell line, to learn from the kernel how each of the student's programs ended.
//!
//! A shell reports a crash and `exit(139)` alike, and forgets both inside a pipeline. A tracer is told of every ending
//! before the parent is, and no process of the run can prevent or imitate that.

use std::collections::HashSet;
use std::io;

use rustix::process::{Pid, WaitOptions, waitpid};

use super::procfs;
use super::ptrace::Tracee;
use crate::sandbox::launchers::SHELL;

/// A student's program is traced only for its ending. What it starts is its own business, as in a simple run.
const FOR_PROGRAM: i32 = libc::PTRACE_O_TRACEEXEC | libc::PTRACE_O_EXITKILL;
const FOR_LINE: i32 = FOR_PROGRAM | libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK;

pub struct LineTracer {
    shell: Pid,
    /// How a path to each launcher ends, such as `/wgrep`.
    path_endings: Vec<String>,
    /// The processes that have made the stop with which tracing starts.
    started: HashSet<Pid>,
    launched: HashSet<Pid>,
    launched_signal: Option<i32>,
}

impl LineTracer {
    pub fn new(shell: Pid, launchers: &[(String, Vec<String>)]) -> Self {
        let path_endings = launchers.iter().map(|(name, _)| format!("/{}", name.rsplit('/').next().unwrap_or(name)));
        let path_endings = path_endings.collect();
        Self { shell, path_endings, started: HashSet::new(), launched: HashSet::new(), launched_signal: None }
    }

    pub fn launched_signal(&self) -> Option<i32> {
        self.launched_signal
    }

    /// Handles what the traced processes have done, until one of our own children has ended. That one is left for the
    /// caller to reap. It is an error when no process is left.
    pub fn next_ended_child(&mut self) -> io::Result<Option<Pid>> {
        // The bound keeps a program that raises signals without end from holding the helper here.
        for _ in 0..256 {
            let Some((process, code, status)) = peek_at_next_event()? else { break };
            if [libc::CLD_EXITED, libc::CLD_KILLED, libc::CLD_DUMPED].contains(&code) {
                self.started.remove(&process);
                if self.launched.remove(&process) && code != libc::CLD_EXITED && status != libc::SIGPIPE {
                    self.launched_signal.get_or_insert(status);
                }
                if process == self.shell || procfs::is_our_child(process) {
                    return Ok(Some(process));
                }
                // This passes it on to its parent, whose account will include it.
                waitpid(Some(process), WaitOptions::NOHANG)?;
            } else {
                // It fails when the process has just been killed, which the next event then tells.
                let _ = self.resume(process, status & 0xff, status >> 8);
            }
        }
        Ok(None)
    }

    fn resume(&mut self, process: Pid, signal: i32, event: i32) -> io::Result<()> {
        let tracee = Tracee(process);
        if self.started.insert(process) {
            tracee.set_options(FOR_LINE)?;
            return tracee.resume(0);
        }
        if event == libc::PTRACE_EVENT_EXEC && self.runs_a_launcher(process) {
            self.launched.insert(process);
            tracee.set_options(FOR_PROGRAM)?;
        }
        tracee.resume(if event == 0 { signal } else { 0 })
    }

    /// The process is stopped before its first instruction, so its command line is still as it was typed.
    fn runs_a_launcher(&self, process: Pid) -> bool {
        let line = std::fs::read(format!("/proc/{process}/cmdline")).unwrap_or_default();
        let mut words = line.split(|byte| *byte == 0);
        let typed = words.next().filter(|first| *first != SHELL.as_bytes()).or_else(|| words.next());
        typed.is_some_and(|path| self.path_endings.iter().any(|ending| path.ends_with(ending.as_bytes())))
    }
}

/// The process, the kind of event and its status. The event stays to be waited for.
fn peek_at_next_event() -> io::Result<Option<(Pid, i32, i32)>> {
    // SAFETY: `siginfo_t` is plain numbers, and `waitid` leaves it zeroed or fills in the fields that are read here.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        if libc::waitid(libc::P_ALL, 0, &mut info, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT) != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(Pid::from_raw(info.si_pid()).map(|process| (process, info.si_code, info.si_status())))
    }
}
