//! Keeps the time of a run lap by lap. A run that asked for no laps is one timed lap.

use std::time::Duration;

use super::execution::Lap;
use super::request::{Limits, TIMED};
use super::wire::Order;

pub struct Stopwatch<'a> {
    order: &'a Order,
    pub laps: Vec<Lap>,
    /// The CPU time that the run had used when the current lap began.
    pub started_at: Duration,
    pub is_timed: bool,
    is_warm: bool,
}

impl<'a> Stopwatch<'a> {
    pub fn new(order: &'a Order) -> Self {
        Self { order, laps: Vec::new(), started_at: Duration::ZERO, is_timed: order.laps.is_none(), is_warm: false }
    }

    fn extra_time(&self) -> Duration {
        match &self.order.laps {
            Some(laps) if !self.is_timed => laps.grace,
            Some(laps) if !self.is_warm => laps.warm_up,
            _ => Duration::ZERO,
        }
    }

    /// The limits of the current lap.
    pub fn limits(&self) -> Limits {
        self.order.limits.with_more_time(self.extra_time())
    }

    pub fn fatal_cpu(&self) -> Duration {
        self.order.fatal_cpu + self.extra_time()
    }

    /// Says whether a new lap has begun. `used` is the CPU time of the whole run so far.
    pub fn end_lap(&mut self, line: Vec<u8>, stderr: Vec<u8>, used: Duration, memory_kib: u64) -> bool {
        if self.order.laps.as_ref().is_none_or(|laps| self.laps.len() >= laps.most as usize) {
            return false;
        }
        let cpu = used.saturating_sub(self.started_at);
        let is_over_limit = cpu > self.limits().cpu;
        self.is_warm |= self.is_timed;
        (self.started_at, self.is_timed) = (used, line.starts_with(TIMED.as_bytes()));
        self.laps.push(Lap { line, cpu, is_over_limit, memory_kib, stderr });
        true
    }
}
