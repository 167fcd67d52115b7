//! Finds out cheaply whether a process is likely to be in a cycle, since stepping slows it down ten thousand times.
//!
//! The process is glanced at while it runs at full speed. A cycle of N instructions shows the same state twice within
//! about the square root of N glances, and a program that makes progress hardly ever does.

use std::collections::HashSet;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use libc::user_regs_struct;

use super::memory::Memory;
use super::stepper::{Stepper, values};
use crate::sandbox::linux::procfs::exact_cpu;

const SHORTEST_WAIT: Duration = Duration::from_micros(100);
const LONGEST_WAIT: Duration = Duration::from_millis(4);
/// Less CPU time than this may be only the cost of stopping, and the same state then means nothing.
const LEAST_PROGRESS: Duration = Duration::from_micros(50);
/// The run's limits are not watched meanwhile, so it may not get far.
const MOST_PROGRESS: Duration = Duration::from_millis(40);
/// The counters of outer loops are usually near the top of the stack.
const STACK_SEEN: usize = 2 << 10;

/// Leaves the process stopped in a state that it was seen in before, and returns its registers.
pub fn find(stepper: &mut Stepper, memory: &Memory, glances: usize, deadline: Instant) -> Option<user_regs_struct> {
    let (process, mut seen, mut wait) = (stepper.tracee.0, HashSet::new(), SHORTEST_WAIT);
    let first_cpu = exact_cpu(process)?;
    let mut cpu = first_cpu;
    while seen.len() < glances && cpu < first_cpu + MOST_PROGRESS && Instant::now() < deadline {
        stepper.tracee.resume(0).ok()?;
        std::thread::sleep(wait);
        let registers = stepper.stop()?;
        let before = std::mem::replace(&mut cpu, exact_cpu(process)?);
        if cpu < before + LEAST_PROGRESS {
            wait = LONGEST_WAIT.min(wait * 2);
            continue;
        }
        wait = SHORTEST_WAIT;
        let mut stack = [0; STACK_SEEN];
        memory.bytes.read_at(&mut stack, registers.rsp).ok()?;
        let rest = blake3::Hasher::new().update(&stack).update(&stepper.tracee.vector_registers().ok()?).finalize();
        if !seen.insert((values(&registers), rest)) {
            return Some(registers);
        }
    }
    None
}
