//! Holds a running process, moves it on by one instruction at a time, and lets it go as it was.

use std::io;

use libc::user_regs_struct;
use rustix::process::Pid;

use crate::sandbox::linux::ptrace::{self, Event, Tracee};

/// The processor's flags for stepping, which are the tracer's and no part of the program's state.
const TRAP_FLAG: u64 = 1 << 8;
const RESUME_FLAG: u64 = 1 << 16;
/// The kernel's own results for a system call that it will start again.
const RESTARTING: std::ops::RangeInclusive<i64> = -516..=-512;
/// Calls that may do only a part of their work when the process is stopped inside them.
const TRANSFERS: [i64; 14] = [
    libc::SYS_read,
    libc::SYS_readv,
    libc::SYS_pread64,
    libc::SYS_write,
    libc::SYS_writev,
    libc::SYS_sendfile,
    libc::SYS_splice,
    libc::SYS_vmsplice,
    libc::SYS_copy_file_range,
    libc::SYS_getrandom,
    libc::SYS_sendto,
    libc::SYS_sendmsg,
    libc::SYS_recvfrom,
    libc::SYS_recvmsg,
];

/// A process may never stop, as when its first thread has just ended and left others running.
const LONGEST_HOLD_SECONDS: libc::time_t = 5;

pub struct Stepper {
    pub tracee: Tracee,
    /// A signal that came for the process, and that it gets when it is let go.
    withheld_signal: i32,
    /// The process may not behave as if it had never been held.
    pub is_spoiled: bool,
}

impl Stepper {
    /// Fails where tracing is refused.
    pub fn attach(process: Pid) -> io::Result<Self> {
        let tracee = Tracee(process);
        tracee.seize()?;
        set_alarm(LONGEST_HOLD_SECONDS);
        Ok(Self { tracee, withheld_signal: 0, is_spoiled: false })
    }

    /// Stops the process. `None` when it is not then between two instructions of its own.
    pub fn stop(&mut self) -> Option<user_regs_struct> {
        self.tracee.interrupt().ok()?;
        let is_plain = self.wait_for_trap(libc::PTRACE_EVENT_STOP).is_some();
        let registers = self.tracee.registers().ok()?;
        let (call, result) = (registers.orig_rax as i64, registers.rax as i64);
        let is_whole = [libc::SYS_read, libc::SYS_write].contains(&call) && registers.rax == registers.rdx;
        self.is_spoiled |=
            call >= 0 && (result == -i64::from(libc::EINTR) || result > 0 && TRANSFERS.contains(&call) && !is_whole);
        (is_plain && !self.is_spoiled && !(call >= 0 && RESTARTING.contains(&result))).then_some(registers)
    }

    /// `None` when anything but that one instruction happened.
    pub fn step(&mut self) -> Option<user_regs_struct> {
        self.tracee.step().ok()?;
        self.wait_for_trap(0)?;
        self.tracee.registers().ok()
    }

    /// A system call leaves a copy of the flags in a register, which must not show that it was stepped over.
    pub fn step_over_system_call(&mut self) -> Option<user_regs_struct> {
        let mut registers = self.step()?;
        registers.r11 &= !TRAP_FLAG;
        self.tracee.set_registers(&registers).ok()?;
        Some(registers)
    }

    fn wait_for_trap(&mut self, wanted: i32) -> Option<()> {
        // A process that has not stopped cannot be let go.
        match ptrace::await_event(self.tracee.0).inspect_err(|_| self.is_spoiled = true).ok()? {
            Event::Stopped { signal: libc::SIGTRAP, cause } if cause == wanted => return Some(()),
            Event::Stopped { signal, cause: 0 } => self.withheld_signal = signal,
            // It was paused or continued from outside, and the trap of a step may still be on its way.
            Event::Stopped { .. } => self.is_spoiled = true,
            Event::Ended(_) => {}
        }
        None
    }
}

impl Drop for Stepper {
    fn drop(&mut self) {
        set_alarm(0);
        // It fails only when the process has been killed, or the run is spoiled.
        let _ = self.tracee.detach(self.withheld_signal);
    }
}

/// Makes any wait of the helper's fail after `seconds`, and again as often. With 0 it no longer does.
fn set_alarm(seconds: libc::time_t) {
    extern "C" fn interrupt(_signal: i32) {}
    let period = libc::timeval { tv_sec: seconds, tv_usec: 0 };
    // SAFETY: a zeroed `sigaction` is valid, the handler does nothing, and the pointers are to live locals or null.
    unsafe {
        let action =
            libc::sigaction { sa_sigaction: interrupt as *const () as libc::sighandler_t, ..std::mem::zeroed() };
        libc::sigaction(libc::SIGALRM, &action, std::ptr::null_mut());
        let timer = libc::itimerval { it_interval: period, it_value: period };
        libc::setitimer(libc::ITIMER_REAL, &timer, std::ptr::null_mut());
    }
}

/// Every general register, in a form that can be compared.
pub fn values(all: &user_regs_struct) -> [u64; 26] {
    let flags = all.eflags & !(TRAP_FLAG | RESUME_FLAG);
    [
        all.rip,
        all.rax,
        all.rbx,
        all.rcx,
        all.rdx,
        all.rsi,
        all.rdi,
        all.rbp,
        all.rsp,
        all.r8,
        all.r9,
        all.r10,
        all.r11,
        all.r12,
        all.r13,
        all.r14,
        all.r15,
        flags,
        all.fs_base,
        all.gs_base,
        all.cs,
        all.ss,
        all.ds,
        all.es,
        all.fs,
        all.gs,
    ]
}
