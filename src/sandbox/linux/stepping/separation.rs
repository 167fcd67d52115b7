//! Keeps a student's program out of the other processes of a shell line.
//!
//! They run as one user, so through `/proc` the program could write to the line's output, past the commands that are
//! meant to check it. Landlock forbids that to a process that has taken on one more ruleset than its target. No code of
//! ours runs between the shell and the program, so the program is made to take it on before its first instruction.

use libc::user_regs_struct;

use super::instructions::SYSTEM_CALL;
use super::memory::Memory;
use crate::sandbox::linux::landlock::SEPARATING_RULESET;
use crate::sandbox::linux::ptrace::{self, Event, Tracee};

/// `program` has stopped on being executed, and is stopped again afterwards. After `None` it must not go on.
pub fn separate_from_line(program: Tracee) -> Option<()> {
    let step = || {
        program.step().ok()?;
        let has_stepped =
            matches!(ptrace::await_event(program.0), Ok(Event::Stopped { signal: libc::SIGTRAP, cause: 0 }));
        program.registers().ok().filter(|_| has_stepped)
    };
    let blocked = program.blocked_signals().ok()?;
    program.block_signals(!(1 << (libc::SIGTRAP - 1))).ok()?;
    // This only finishes the call that executed the program.
    let start = step()?;
    let site = Memory::of(program.0)?.system_call_site()?;
    for call in [libc::SYS_landlock_restrict_self, libc::SYS_close] {
        let (rax, rdi) = (call as u64, SEPARATING_RULESET as u64);
        program.set_registers(&user_regs_struct { rip: site, rax, rdi, rsi: 0, ..start }).ok()?;
        // The call itself fails only where a command of the line has closed the ruleset, which is no fault of the program.
        step().filter(|after| after.rip == site + SYSTEM_CALL.len() as u64)?;
    }
    program.set_registers(&start).and_then(|()| program.block_signals(blocked)).ok()
}
