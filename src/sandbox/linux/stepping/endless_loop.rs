//! Proves that a program will never end.
//!
//! A process that comes back to the very same registers and memory, and has learned nothing on the way, will do so for
//! ever. So the process is stopped and stepped one instruction at a time, and each is checked before it runs. Anything
//! that is not known to be harmless ends the search, and the program goes on as if nothing had happened.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use libc::user_regs_struct;
use rustix::process::Pid;

use super::instructions::{self, Instruction};
use super::memory::Memory;
use super::recurrence;
use super::stepper::{Stepper, values};
use crate::sandbox::linux::procfs;
use crate::sandbox::sample::LoopSearch;

/// What a search may spend for each millisecond that the program has run, so that a slow program loses little to it.
const STEPS_PER_MS: u64 = 100;
const BYTES_PER_MS: u64 = 256 << 10;
/// A step takes up to a tenth of a millisecond, so many more would take as long as waiting for the limit.
const STEPS_PER_MS_ALLOWED: u64 = 4;
const MOST_STEPS: u64 = 20_000;
/// A program that has run for longer gets no more than one that has run this long.
const LARGEST_BUDGET: Duration = Duration::from_secs(1);
/// On a busy machine every step may have to wait for a core.
const LONGEST_SEARCH: Duration = Duration::from_secs(2);
const CODE_SEGMENT_OF_64_BITS: u64 = 0x33;
/// Runtimes handle these. Only a fault, which a search would see, or someone outside the run could raise them.
const HARMLESS_HANDLERS: [i32; 7] =
    [libc::SIGINT, libc::SIGILL, libc::SIGABRT, libc::SIGBUS, libc::SIGFPE, libc::SIGSEGV, libc::SIGTERM];

/// Searches in `process`, which has had `used` of the `allowed` CPU time. Also returns the CPU time that stepping cost it.
pub fn search_for_loop(process: Pid, used: Duration, allowed: Duration) -> (LoopSearch, Duration) {
    let Ok(mut stepper) = Stepper::attach(process) else { return (LoopSearch::NotProved, Duration::ZERO) };
    let (budget_ms, deadline) = (used.min(LARGEST_BUDGET).as_millis() as u64, Instant::now() + LONGEST_SEARCH);
    let mut cpu_before_steps = None;
    let proof = stepper.stop().and_then(|_| {
        let glances = (budget_ms * STEPS_PER_MS / 2).isqrt() as usize;
        let registers = recurrence::find(&mut stepper, &Memory::of(process)?, glances, deadline)?;
        // The proof starts here. The process has run since its memory was looked at, so that is done again.
        cpu_before_steps = procfs::exact_cpu(process);
        let memory =
            Memory::of(process).filter(|memory| memory.is_private && is_left_alone(process, allowed) == Some(true))?;
        let steps = MOST_STEPS.min(budget_ms * STEPS_PER_MS).min(allowed.as_millis() as u64 * STEPS_PER_MS_ALLOWED);
        let registers = go_round(&mut stepper, &memory, registers, steps, budget_ms * BYTES_PER_MS, deadline)?;
        has_no_alarm(&mut stepper, &memory, registers)?.then_some(())
    });
    let found = match proof {
        _ if stepper.is_spoiled => LoopSearch::SpoiledTheRun,
        Some(()) => LoopSearch::Proved,
        None => LoopSearch::NotProved,
    };
    let cost = procfs::exact_cpu(process).zip(cpu_before_steps).map(|(after, before)| after.saturating_sub(before));
    (found, cost.unwrap_or_default())
}

/// Whether no thread, process, handler, POSIX timer or limit of its own can break in. Only a system call changes that.
fn is_left_alone(process: Pid, allowed: Duration) -> Option<bool> {
    let read = |file: &str| fs::read_to_string(format!("/proc/{process}/{file}")).ok();
    let first_word = |text: &str, label: &str| {
        Some(text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.to_owned())
    };
    let status = read("status")?;
    let signals = |label: &str| u64::from_str_radix(&first_word(&status, label)?, 16).ok();
    let bit = |signal: i32| 1u64 << (signal - 1);
    let harmless: u64 = HARMLESS_HANDLERS.map(bit).iter().sum();
    let cpu_limit: u64 = first_word(&read("limits")?, "Max cpu time")?.parse().ok()?;
    Some(
        procfs::is_only_task(process)
            && signals("SigCgt:")? & !harmless == 0
            // A step would put SIGTRAP back to its default.
            && (signals("SigBlk:")? | signals("SigIgn:")?) & bit(libc::SIGTRAP) == 0
            && read("timers")?.is_empty()
            && Duration::from_secs(cpu_limit) > allowed,
    )
}

/// Steps until the process is in the state in which it started, and returns its registers then. `allowance` is
/// how many bytes of its memory may be read.
fn go_round(
    stepper: &mut Stepper,
    memory: &Memory,
    start: user_regs_struct,
    steps: u64,
    mut allowance: u64,
    deadline: Instant,
) -> Option<user_regs_struct> {
    let tracee = stepper.tracee;
    let (start_vectors, start_memory) = (tracee.vector_registers().ok()?, memory.digest(&mut allowance)?);
    let (mut registers, mut known) = (start, HashMap::new());
    for _ in 0..steps {
        let reaches_clock = values(&registers).iter().any(|value| memory.is_lent_by_kernel(*value));
        if reaches_clock || registers.cs != CODE_SEGMENT_OF_64_BITS || Instant::now() > deadline {
            return None;
        }
        let instruction = known.entry(registers.rip).or_insert_with(|| {
            let mut code = [0; instructions::LONGEST];
            let size = memory.bytes.read_at(&mut code, registers.rip).unwrap_or(0);
            instructions::classify(&code[..size])
        });
        registers = match instruction {
            Instruction::Deterministic => stepper.step()?,
            Instruction::SystemCall if reads_a_plain_file(tracee.0, &registers) => {
                stepper.step_over_system_call().filter(|after| after.rax == 0)?
            }
            Instruction::SystemCall | Instruction::Unpredictable => return None,
        };
        if values(&registers) == values(&start)
            && tracee.vector_registers().ok()? == start_vectors
            && memory.digest(&mut allowance)? == start_memory
        {
            return Some(registers);
        }
    }
    None
}

/// Such a read never waits, and once it has found the end it always will, since nothing else is there to write.
fn reads_a_plain_file(process: Pid, registers: &user_regs_struct) -> bool {
    let link = format!("/proc/{process}/fd/{}", registers.rdi as u32);
    // The kernel's own files look plain, but change by themselves.
    let is_kernels = |path: std::path::PathBuf| path.starts_with("/proc") || path.starts_with("/sys");
    registers.rax == libc::SYS_read as u64
        && fs::metadata(&link).is_ok_and(|file| file.is_file())
        && fs::read_link(&link).is_ok_and(|path| !is_kernels(path))
}

/// Only a process itself can ask for its interval timers, so it is made to, and is then put back as it was.
fn has_no_alarm(stepper: &mut Stepper, memory: &Memory, registers: user_regs_struct) -> Option<bool> {
    const ANSWER_SIZE: usize = size_of::<libc::itimerval>();
    let (site, place, mut saved) = (memory.system_call_site()?, registers.rsp, [0; ANSWER_SIZE]);
    memory.bytes.read_exact_at(&mut saved, place).ok()?;
    let mut is_off = |timer: i32| {
        let call =
            user_regs_struct { rip: site, rax: libc::SYS_getitimer as u64, rdi: timer as u64, rsi: place, ..registers };
        stepper.tracee.set_registers(&call).ok()?;
        stepper.step().filter(|after| after.rax == 0)?;
        let mut answer = [0; ANSWER_SIZE];
        memory.bytes.read_exact_at(&mut answer, place).ok()?;
        Some(answer == [0; ANSWER_SIZE])
    };
    // A timer that went off just before it was asked about is met as a signal by the next step, so the first comes twice.
    let timers = [libc::ITIMER_REAL, libc::ITIMER_VIRTUAL, libc::ITIMER_PROF, libc::ITIMER_REAL];
    let are_off = timers.into_iter().all(|timer| is_off(timer) == Some(true));
    let restored = memory.bytes.write_all_at(&saved, place).and_then(|()| stepper.tracee.set_registers(&registers));
    stepper.is_spoiled |= restored.is_err();
    Some(are_off)
}
