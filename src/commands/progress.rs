//! A progress bar on standard error, when that is a terminal.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::terminal;
use crate::cluster::slurm::Update;
use crate::run::class::Event;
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

/// Shows what Slurm's tasks are doing. Without a terminal it writes a line whenever another has ended.
pub fn slurm_listener() -> impl Fn(Update) {
    let (bar, told) = (bar("Shards", 0), Cell::new(None));
    move |update| match update {
        Update::Told(notice) => bar.suspend(|| terminal::tell(notice)),
        Update::Tasks { all, running, waiting } => {
            let ended = all - running - waiting;
            bar.set_length(all as u64);
            bar.set_position(ended as u64);
            bar.set_message(format!("Shards: {running} running, {waiting} waiting"));
            if bar.is_hidden() && told.replace(Some((ended, all))) != Some((ended, all)) {
                terminal::note(&format!("Tasks ended: {ended} of {all}"));
            }
        }
    }
}

/// Follows the grading of a class, and counts the builds and first runs that were really made.
pub struct ClassProgress {
    bar: ProgressBar,
    builds: AtomicUsize,
    runs: AtomicUsize,
}

impl ClassProgress {
    pub fn new() -> Self {
        Self { bar: bar("Reading", 1), builds: AtomicUsize::new(0), runs: AtomicUsize::new(0) }
    }

    pub fn record(&self, event: &Event<'_>) {
        match *event {
            Event::Planned { builds, runs } => {
                self.bar.set_length(builds as u64 * BUILD_STEPS + runs as u64);
                self.bar.set_message("Grading");
                self.bar.reset_eta();
            }
            Event::Opened { .. } | Event::Built { was_cached: true } => {}
            Event::Built { was_cached: false } => {
                self.builds.fetch_add(1, Ordering::Relaxed);
                self.bar.inc(BUILD_STEPS);
            }
            Event::Ran(..) => {
                self.runs.fetch_add(1, Ordering::Relaxed);
                self.bar.inc(1);
            }
            Event::Tried { runs_saved } => self.bar.dec_length(runs_saved as u64),
            Event::Examining => {
                self.runs.fetch_add(1, Ordering::Relaxed);
                let builds = self.builds.fetch_add(1, Ordering::Relaxed) + 1;
                self.bar.set_message(format!("Running students' tests, after {}", count(builds, "build")));
            }
            Event::Diagnosing => self.bar.set_message("Diagnosing"),
            Event::Confirming(programs) => {
                self.bar.set_message(format!("Confirming the failures of {}", count(programs, "program")))
            }
        }
    }

    /// Such as `3 builds and 150 runs`.
    pub fn finish(self) -> String {
        self.bar.finish_and_clear();
        format!("{} and {}", count(self.builds.into_inner(), "build"), count(self.runs.into_inner(), "run"))
    }
}
