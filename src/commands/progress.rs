//! A progress bar on standard error, when that is a terminal.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::run::Event;
use crate::text::phrases::count;

/// A build takes about as long as this many runs, and counting it so keeps the time left honest.
const BUILD_STEPS: u64 = 200;

pub fn bar(message: &'static str, steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%  {eta} left")
        .unwrap_or(ProgressStyle::default_bar());
    let bar = ProgressBar::new(steps).with_style(style).with_message(message).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}

/// Follows the grading of a class, and counts the work that was really done.
pub struct ClassProgress {
    bar: ProgressBar,
    cases: usize,
    builds: AtomicUsize,
    runs: AtomicUsize,
}

impl ClassProgress {
    pub fn new(cases: usize) -> Self {
        Self { bar: bar("Reading", 1), cases, builds: AtomicUsize::new(0), runs: AtomicUsize::new(0) }
    }

    pub fn record(&self, event: &Event<'_>) {
        match *event {
            Event::Planned { builds, programs } => {
                self.bar.set_length(builds as u64 * BUILD_STEPS + (programs * self.cases) as u64);
                self.bar.set_message("Grading");
                self.bar.reset_eta();
            }
            Event::Built { was_cached: true } | Event::Rechecking(0) => {}
            Event::Built { was_cached: false } => {
                self.builds.fetch_add(1, Ordering::Relaxed);
                self.bar.inc(BUILD_STEPS);
            }
            Event::Ran(..) => {
                self.runs.fetch_add(1, Ordering::Relaxed);
                self.bar.inc(1);
            }
            Event::Tried { runs_saved } => self.bar.dec_length(runs_saved as u64),
            Event::Rechecking(programs) => {
                self.bar.set_message(format!("Running close calls of {} alone", count(programs, "program")))
            }
        }
    }

    /// Such as `3 builds and 150 runs`.
    pub fn finish(self) -> String {
        self.bar.finish_and_clear();
        format!("{} and {}", count(self.builds.into_inner(), "build"), count(self.runs.into_inner(), "run"))
    }
}
