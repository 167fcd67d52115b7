//! Processors other than x86-64, on which no program is stepped.

use std::time::Duration;

use super::ptrace::Tracee;
use crate::sandbox::sample::LoopSearch;

pub fn search_for_loop(_process: rustix::process::Pid, _used: Duration, _allowed: Duration) -> (LoopSearch, Duration) {
    (LoopSearch::NotProved, Duration::ZERO)
}

pub fn separate_from_line(_program: Tracee) -> Option<()> {
    Some(())
}
