//! The requests of `ptrace` that the helper makes.

use std::io;
use std::mem::MaybeUninit;

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::passkey;
use crate::sandbox::execution::Ending;

/// Runs in the child, which then stops as soon as it has executed its command. Some machines refuse.
pub fn trace_me() -> io::Result<()> {
    // SAFETY: this request takes no arguments.
    unsafe { passkey::call(libc::SYS_ptrace, [libc::PTRACE_TRACEME as usize, 0, 0, 0]) }.map(drop)
}

/// A process that the helper traces.
#[derive(Clone, Copy)]
pub struct Tracee(pub Pid);

impl Tracee {
    /// # Safety
    ///
    /// Where the request takes `address` or `data` as a pointer into our memory, it must be valid for that request.
    unsafe fn request(self, request: usize, address: usize, data: usize) -> io::Result<()> {
        let pid = self.0.as_raw_nonzero().get() as usize;
        // SAFETY: the caller vouches for the pointers.
        unsafe { passkey::call(libc::SYS_ptrace, [request, pid, address, data]) }.map(drop)
    }

    pub fn set_options(self, options: i32) -> io::Result<()> {
        // SAFETY: this request takes a number.
        unsafe { self.request(libc::PTRACE_SETOPTIONS as usize, 0, options as usize) }
    }

    /// Lets it go on, and delivers `signal` unless that is 0.
    pub fn resume(self, signal: i32) -> io::Result<()> {
        // SAFETY: this request takes a number.
        unsafe { self.request(libc::PTRACE_CONT as usize, 0, signal as usize) }
    }

    /// Lets it go on until its system call returns.
    pub fn finish_call(self) -> io::Result<()> {
        // SAFETY: this request takes a number.
        unsafe { self.request(libc::PTRACE_SYSCALL as usize, 0, 0) }
    }

    /// Whether a signal such as SIGSTOP has taken effect, and is not just about to be delivered.
    pub fn is_suspended(self) -> bool {
        let mut signal = MaybeUninit::<libc::siginfo_t>::uninit();
        // SAFETY: the structure is the one that this request fills.
        let asked = unsafe { self.request(libc::PTRACE_GETSIGINFO as usize, 0, signal.as_mut_ptr() as usize) };
        asked.is_err_and(|error| error.raw_os_error() == Some(libc::EINVAL))
    }
}

/// The general registers of a thread that has stopped at a system call.
pub struct Registers([u64; size_of::<libc::user_regs_struct>() / 8]);

impl Registers {
    /// The places of the call's number, its result, the stack pointer and the arguments.
    #[cfg(target_arch = "x86_64")]
    const PLACES: (usize, usize, usize, [usize; 6]) = (15, 10, 19, [14, 13, 12, 7, 9, 8]);
    #[cfg(target_arch = "aarch64")]
    const PLACES: (usize, usize, usize, [usize; 6]) = (8, 0, 31, [0, 1, 2, 3, 4, 5]);
    #[cfg(target_arch = "riscv64")]
    const PLACES: (usize, usize, usize, [usize; 6]) = (17, 10, 2, [10, 11, 12, 13, 14, 15]);

    pub fn of(tracee: Tracee) -> io::Result<Self> {
        let mut registers = Self([0; _]);
        registers.transfer(tracee, libc::PTRACE_GETREGSET as usize).map(|()| registers)
    }

    pub fn give_to(mut self, tracee: Tracee) -> io::Result<()> {
        self.transfer(tracee, libc::PTRACE_SETREGSET as usize)
    }

    fn transfer(&mut self, tracee: Tracee, request: usize) -> io::Result<()> {
        let mut place = libc::iovec { iov_base: self.0.as_mut_ptr().cast(), iov_len: size_of_val(&self.0) };
        // SAFETY: the kernel reads or writes no more than the length that `place` gives.
        unsafe { tracee.request(request, libc::NT_PRSTATUS as usize, &raw mut place as usize) }
    }

    pub fn call(&self) -> libc::c_long {
        self.0[Self::PLACES.0] as libc::c_long
    }

    pub fn result(&self) -> u64 {
        self.0[Self::PLACES.1]
    }

    pub fn set_result(&mut self, result: u64) {
        self.0[Self::PLACES.1] = result;
    }

    pub fn stack_pointer(&self) -> u64 {
        self.0[Self::PLACES.2]
    }

    pub fn arguments(&self) -> [u64; 6] {
        Self::PLACES.3.map(|place| self.0[place])
    }

    pub fn set_arguments(&mut self, arguments: [u64; 6]) {
        Self::PLACES.3.into_iter().zip(arguments).for_each(|(place, argument)| self.0[place] = argument);
    }
}

#[cfg(target_arch = "x86_64")]
impl Tracee {
    /// Starts to trace a process that is running, without stopping it.
    pub fn seize(self) -> io::Result<()> {
        // SAFETY: this request takes a number.
        unsafe { self.request(libc::PTRACE_SEIZE as usize, 0, libc::PTRACE_O_EXITKILL as usize) }
    }

    pub fn interrupt(self) -> io::Result<()> {
        // SAFETY: this request takes no arguments.
        unsafe { self.request(libc::PTRACE_INTERRUPT as usize, 0, 0) }
    }

    pub fn step(self) -> io::Result<()> {
        // SAFETY: this request takes a number.
        unsafe { self.request(libc::PTRACE_SINGLESTEP as usize, 0, 0) }
    }

    /// Lets it go for good, and delivers `signal` unless that is 0.
    pub fn detach(self, signal: i32) -> io::Result<()> {
        // SAFETY: this request takes a number.
        unsafe { self.request(libc::PTRACE_DETACH as usize, 0, signal as usize) }
    }

    pub fn registers(self) -> io::Result<libc::user_regs_struct> {
        // SAFETY: the structure is plain numbers, and is the one that this request fills.
        unsafe {
            let mut registers: libc::user_regs_struct = std::mem::zeroed();
            self.request(libc::PTRACE_GETREGS as usize, 0, &raw mut registers as usize)?;
            Ok(registers)
        }
    }

    pub fn set_registers(self, registers: &libc::user_regs_struct) -> io::Result<()> {
        // SAFETY: the structure is the one that this request reads.
        unsafe { self.request(libc::PTRACE_SETREGS as usize, 0, std::ptr::from_ref(registers) as usize) }
    }

    /// One bit for each signal.
    pub fn blocked_signals(self) -> io::Result<u64> {
        let mut mask = 0u64;
        // SAFETY: the request writes as many bytes as it is told to, which is the size of `mask`.
        unsafe { self.request(libc::PTRACE_GETSIGMASK as usize, size_of::<u64>(), &raw mut mask as usize) }?;
        Ok(mask)
    }

    pub fn block_signals(self, mask: u64) -> io::Result<()> {
        // SAFETY: the request reads as many bytes as it is told to, which is the size of `mask`.
        unsafe { self.request(libc::PTRACE_SETSIGMASK as usize, size_of::<u64>(), &raw const mask as usize) }
    }

    /// Every floating-point, vector and mask register.
    pub fn vector_registers(self) -> io::Result<Vec<u8>> {
        const NT_X86_XSTATE: usize = 0x202;
        let mut state = vec![0u8; 32 << 10];
        let mut place = libc::iovec { iov_base: state.as_mut_ptr().cast(), iov_len: state.len() };
        // SAFETY: the kernel writes no more than the length that `place` gives, and then lowers that to what it wrote.
        unsafe { self.request(libc::PTRACE_GETREGSET as usize, NT_X86_XSTATE, &raw mut place as usize) }?;
        state.truncate(place.iov_len);
        Ok(state)
    }
}

pub enum Event {
    Ended(Ending),
    /// `cause` is a `PTRACE_EVENT_` number, or 0 when `signal` is about to be delivered.
    Stopped {
        signal: i32,
        cause: i32,
    },
}

pub fn peek_at_any_event() -> io::Result<Option<(Pid, Event)>> {
    peek(libc::P_ALL, 0, libc::WNOHANG)
}

/// Takes a stop off the events to be waited for, and leaves the thread stopped.
pub fn dismiss_stop(thread: Pid) -> io::Result<()> {
    Ok(waitid(WaitId::Pid(thread), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG).map(drop)?)
}

#[cfg(target_arch = "x86_64")]
pub fn await_event(process: Pid) -> io::Result<Event> {
    let found = peek(libc::P_PID, process.as_raw_nonzero().get() as libc::id_t, 0)?;
    found.map(|(_, event)| event).ok_or_else(|| io::ErrorKind::NotFound.into())
}

/// The event stays to be waited for, so that an ending is not lost to the one who keeps the accounts.
fn peek(kind: libc::idtype_t, id: libc::id_t, options: i32) -> io::Result<Option<(Pid, Event)>> {
    // SAFETY: `siginfo_t` is plain numbers, and `waitid` leaves it zeroed or fills in the fields that are read here.
    let (pid, code, status) = unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        if libc::waitid(kind, id, &mut info, libc::WEXITED | libc::WNOWAIT | options) != 0 {
            return Err(io::Error::last_os_error());
        }
        (info.si_pid(), info.si_code, info.si_status())
    };
    let event = match code {
        libc::CLD_EXITED => Event::Ended(Ending::Exited(status)),
        libc::CLD_KILLED | libc::CLD_DUMPED => Event::Ended(Ending::Signalled(status)),
        _ => Event::Stopped { signal: status & 0xff, cause: status >> 8 },
    };
    Ok(Pid::from_raw(pid).map(|process| (process, event)))
}
