//! How long a run would have taken on a quiet machine, and whether the machine held it back.
//!
//! The run is looked at every few milliseconds. The time since the last look counts in full, unless the run then wanted
//! a core that other work had. In that case only the work that it got done counts.

use std::time::Duration;

use super::execution::{Disturbance, Ending, Limit};

pub const TICK: Duration = Duration::from_millis(10);
/// No more than this counts between two looks, since the helper was paused or kept waiting, and the run with it.
const LONGEST_COUNTED_GAP: Duration = Duration::from_millis(100);
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
/// However busy the machine is, a run ends at this many times its wall-clock limit.
const PATIENCE: u32 = 100;
/// Threads that got less than this share of the cores that they could have used were not running side by side.
const LEAST_FAIR_SHARE: f64 = 0.85;

/// What one look at a run found.
#[derive(Clone, Copy)]
pub struct Look {
    /// The time since the look before, and how much of it the helper overslept.
    pub gap: Duration,
    pub overslept: Duration,
    /// All that the run has used so far.
    pub cpu: Duration,
    /// The threads that have or want a core: the run's own, and those of other work.
    pub own_runnable: u32,
    pub other_runnable: u32,
    /// Threads or processes of the run share memory, so one may be spinning until another has had its turn.
    pub shares_memory: bool,
    /// It waits for input that is still to be typed or that a judge has yet to write, which is not its own delay.
    pub is_kept_waiting: bool,
}

#[derive(Default)]
pub struct WallClock {
    cores: u32,
    counted: Duration,
    elapsed: Duration,
    cpu: Duration,
    was_paused: bool,
    /// While several of the run's threads competed with other work: the CPU time that they got, and could have used.
    contended_cpu: Duration,
    contended_demand: Duration,
}

impl WallClock {
    pub fn new(cores: u32) -> Self {
        Self { cores: cores.max(1), ..Self::default() }
    }

    /// Starts to count anew, and forgets no pause.
    pub fn restart(&mut self) {
        *self = Self { was_paused: self.was_paused, ..Self::new(self.cores) };
    }

    pub fn note_gap(&mut self, gap: Duration) {
        self.was_paused |= gap >= SHORTEST_PAUSE;
    }

    pub fn advance(&mut self, look: Look) {
        self.note_gap(look.gap);
        let (gap, work) = (look.gap.min(LONGEST_COUNTED_GAP), look.cpu.saturating_sub(self.cpu));
        self.cpu += work;
        self.elapsed += gap;
        if look.is_kept_waiting {
            return;
        }
        let is_crowded = look.other_runnable > 0 && look.own_runnable.saturating_add(look.other_runnable) > self.cores;
        // A container's quota holds back the run and its helper alike, with no other work in sight.
        let is_throttled = look.overslept > TICK && look.own_runnable <= self.cores;
        let usable_cores = look.own_runnable.min(self.cores);
        if usable_cores == 0 || !(is_crowded || is_throttled) {
            self.counted += gap;
            return;
        }
        self.counted += work / usable_cores;
        if usable_cores > 1 && look.shares_memory {
            self.contended_cpu += work;
            self.contended_demand += gap * usable_cores;
        }
    }

    pub fn is_over(&self, limit: Duration) -> bool {
        self.counted > limit || self.elapsed > limit.saturating_mul(PATIENCE)
    }

    /// What may have caused `ending`. One thread's CPU time is the same on any machine, so nothing excuses that.
    pub fn disturbance(&self, ending: Ending, limit: Duration) -> Option<Disturbance> {
        // Threads that wait for each other by spinning burn their time while the one that they wait for has no core.
        let threads_were_starved =
            self.contended_cpu > self.cpu / 2 && self.contended_cpu < self.contended_demand.mul_f64(LEAST_FAIR_SHARE);
        match ending {
            Ending::OverLimit(Limit::Wall) if self.counted <= limit => Some(Disturbance::Starved),
            Ending::OverLimit(Limit::Wall | Limit::Cpu) if threads_were_starved => Some(Disturbance::Starved),
            // A program may keep time itself.
            Ending::Exited(_) | Ending::Signalled(_) if self.was_paused => Some(Disturbance::Paused),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);
    const OUT_OF_CPU: Ending = Ending::OverLimit(Limit::Cpu);
    const OUT_OF_WALL: Ending = Ending::OverLimit(Limit::Wall);

    /// Watches for `seconds` on two cores, while the run gets `share` of one core.
    fn watched(seconds: u32, share: f64, own_runnable: u32, other_runnable: u32) -> WallClock {
        let mut clock = WallClock::new(2);
        for tick in 1..=seconds * 100 {
            let cpu = (TICK * tick).mul_f64(share);
            clock.advance(Look {
                gap: TICK,
                overslept: Duration::ZERO,
                cpu,
                own_runnable,
                other_runnable,
                shares_memory: true,
                is_kept_waiting: false,
            });
        }
        clock
    }

    #[test]
    fn sleep_counts_on_any_machine_and_waiting_for_a_core_does_not() {
        for others in [0, 20] {
            let sleeper = watched(2, 0.0, 0, others);
            assert!(sleeper.is_over(SECOND));
            assert_eq!(sleeper.disturbance(OUT_OF_WALL, SECOND), None);
        }
        assert!(!watched(19, 0.05, 1, 20).is_over(SECOND));
        assert!(watched(21, 0.05, 1, 20).is_over(SECOND));
    }

    #[test]
    fn a_run_that_never_gets_a_core_ends_as_starved() {
        let clock = watched(101, 0.001, 1, 20);
        assert!(clock.is_over(SECOND));
        assert_eq!(clock.disturbance(OUT_OF_WALL, SECOND), Some(Disturbance::Starved));
    }

    #[test]
    fn only_threads_that_other_work_kept_apart_are_starved() {
        assert_eq!(watched(5, 0.3, 2, 10).disturbance(OUT_OF_CPU, SECOND), Some(Disturbance::Starved));
        for (share, own, others) in [(0.1, 1, 20), (2.0, 64, 0), (1.0, 2, 0), (2.0, 2, 10)] {
            assert_eq!(watched(5, share, own, others).disturbance(OUT_OF_CPU, SECOND), None, "{own} and {others}");
        }
    }

    #[test]
    fn a_pause_is_not_counted_and_excuses_no_timeout() {
        let (mut clock, hour) = (WallClock::new(2), SECOND * 3600);
        clock.advance(Look {
            gap: hour,
            overslept: hour,
            cpu: Duration::ZERO,
            own_runnable: 0,
            other_runnable: 0,
            shares_memory: false,
            is_kept_waiting: false,
        });
        assert!(!clock.is_over(SECOND));
        assert_eq!(clock.disturbance(Ending::Signalled(libc::SIGALRM), SECOND), Some(Disturbance::Paused));
        assert_eq!(clock.disturbance(OUT_OF_CPU, SECOND), None);
    }
}
