//! One program against all the cases. It makes the runs that [`second_runs`] asks for, and keeps them in the cache.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow, bail};
use bstr::ByteSlice;
use parking_lot::Mutex;

use super::outcome::{End, Outcome, Timeout};
use super::runner::{Margin, Runner};
use super::second_runs::{self, Plan, Step};
use crate::build::Program;
use crate::model::case::Case;
use crate::model::fault;
use crate::model::kept_output::KeptOutput;
use crate::parallel;
use crate::store::cache::Journal;
use crate::store::digest::{Digest, Digester};

/// What all the attempts of one assignment share.
pub struct Exam<'a> {
    pub runner: &'a Runner<'a>,
    pub cases: &'a [Case],
    case_keys: Vec<Digest>,
}

/// It is told of each case's first run as that ends.
pub type OnFirstRun<'a> = &'a (dyn Fn(&Case, &Outcome) + Sync);

pub struct Attempt<'a> {
    exam: &'a Exam<'a>,
    journal: Journal<'a>,
    /// Each case's runs, in the order in which they were made.
    histories: Vec<Vec<Outcome>>,
    /// How many runs of each case the cache holds.
    remembered: Vec<usize>,
    last_run: SystemTime,
}

/// A run as the cache holds it, with the output that a failure leaves out when it is serialised.
type Record = (Outcome, KeptOutput);

impl<'a> Exam<'a> {
    pub fn new(runner: &'a Runner<'a>, cases: &'a [Case]) -> Self {
        Self { runner, cases, case_keys: cases.iter().map(|case| runner.case_key(case)).collect() }
    }

    /// Starts from what the cache remembers of the program whose recipe has this key.
    pub fn attempt(&'a self, program_key: Digest) -> Attempt<'a> {
        let key = Digester::new().digest(program_key).bytes("runs").bytes(&self.runner.assignment.name).finish();
        let journal = self.runner.builder.cache.journal(key);
        let mut known = journal.read::<Vec<Record>>();
        let restore = |(mut outcome, output): Record| {
            outcome.judgement.failure.iter_mut().for_each(|failure| Arc::make_mut(failure).output.clone_from(&output));
            outcome
        };
        let history = |key| known.remove(key).into_iter().flatten().map(restore).collect();
        let histories: Vec<Vec<Outcome>> = self.case_keys.iter().map(history).collect();
        let remembered = histories.iter().map(Vec::len).collect();
        Attempt { exam: self, journal, histories, remembered, last_run: SystemTime::UNIX_EPOCH }
    }
}

impl Attempt<'_> {
    fn plan(&self) -> Plan {
        second_runs::plan(&self.histories, self.exam.runner.assignment.stop_after_timeouts)
    }

    /// Whether it has runs to make of this kind, which is [`Step::Run`] or [`Step::RunAlone`].
    pub fn needs(&self, step: &Step) -> bool {
        let steps = self.plan().steps;
        steps.contains(step) && !steps.iter().any(|step| matches!(step, Step::GiveUp(_)))
    }

    /// Makes, in parallel, the runs that are due now. Those that they call for are left to a later round.
    pub fn run_together(&mut self, program: &Program, on_first_run: OnFirstRun<'_>) -> Result<()> {
        let (exam, steps) = (self.exam, self.plan().steps);
        let due: Vec<usize> = (0..steps.len()).filter(|index| steps[*index] == Step::Run).collect();
        if due.iter().any(|index| !self.histories[*index].is_empty()) {
            self.wait_for_next_second(program);
        }
        let needs_margin = AtomicBool::new(second_runs::needs_margin(&self.histories));
        // Each task takes the next case in order, which a stop after timeouts and a reader of `check` both want.
        let shared = Mutex::new((due.iter().copied(), &mut *self));
        let ran = parallel::try_map(&due, |_| {
            let mut locked = shared.lock();
            let Some(index) = locked.0.next() else { return Ok(()) };
            let histories = &locked.1.histories;
            if index >= second_runs::cases_reached(histories, exam.runner.assignment.stop_after_timeouts) {
                return Ok(());
            }
            let is_first = histories[index].is_empty();
            let margin = if is_first && needs_margin.load(Ordering::Relaxed) { Margin::Given } else { Margin::None };
            drop(locked);
            let outcome = exam.runner.run(program, &exam.cases[index], margin)?;
            if is_first {
                on_first_run(&exam.cases[index], &outcome);
            }
            let attempt = &mut shared.lock().1;
            let (has_passed, timed_out) = (outcome.judgement.has_full_credit(), matches!(outcome.end, End::Timeout(_)));
            attempt.histories[index].push(outcome);
            if timed_out {
                needs_margin.store(second_runs::needs_margin(&attempt.histories), Ordering::Relaxed);
            }
            // A pass is kept at once, so that a grading that is killed goes on where it stopped.
            if is_first && has_passed {
                attempt.remember(index);
            }
            Ok(())
        });
        self.end_round();
        ran.map(drop)
    }

    /// It must be called when nothing else is running.
    pub fn run_alone(&mut self, program: &Program) -> Result<()> {
        while let Some(index) = self.plan().next_alone(&self.histories).filter(|_| self.needs(&Step::RunAlone)) {
            let outcome = self.exam.runner.run(program, &self.exam.cases[index], Margin::None)?;
            self.histories[index].push(outcome);
            self.end_round();
        }
        Ok(())
    }

    /// The run that counts for each case, and whether the program is unstable.
    pub fn finish(mut self) -> Result<(Vec<Outcome>, bool)> {
        let (plan, mut counted) = (self.plan(), Vec::new());
        for (step, case) in plan.steps.iter().zip(self.exam.cases) {
            if let Step::GiveUp(cause) = step {
                return Err(fault::ours(anyhow!("every run of the case {} failed while {cause}", case.name)));
            }
        }
        for (step, history) in plan.steps.iter().zip(&mut self.histories) {
            counted.push(match step {
                Step::Count(at) => history.swap_remove(*at),
                Step::Skip => Outcome::SKIPPED,
                _ if self.exam.runner.builder.sandbox.is_out_of_time() => {
                    second_runs::best_so_far(history).map_or_else(Outcome::not_run, |at| history.swap_remove(at))
                }
                _ => bail!("a case was left without a run"),
            });
        }
        Ok((counted, plan.is_unstable))
    }

    /// Keeps what now counts. A wait that was seen only once says too little of the program.
    fn end_round(&mut self) {
        self.last_run = SystemTime::now();
        for (index, step) in self.plan().steps.into_iter().enumerate() {
            let is_one_wait =
                matches!(&self.histories[index][..], [only] if only.end == End::Timeout(Timeout::Waiting));
            if matches!(step, Step::Count(_)) && !is_one_wait {
                self.remember(index);
            }
        }
    }

    fn remember(&mut self, index: usize) {
        let history = &self.histories[index];
        if std::mem::replace(&mut self.remembered[index], history.len()) < history.len() {
            let output = |run: &Outcome| run.judgement.failure.as_ref().map(|failure| failure.output.clone());
            let records: Vec<(&Outcome, KeptOutput)> =
                history.iter().map(|run| (run, output(run).unwrap_or_default())).collect();
            self.journal.add(self.exam.case_keys[index], &records);
        }
    }

    /// A program that seeds itself with the time in seconds agrees with itself until the clock shows the next one.
    fn wait_for_next_second(&self, program: &Program) {
        let last = self.last_run.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        // The margin is for `time`, whose clock runs a tick behind.
        let next = SystemTime::UNIX_EPOCH + Duration::from_secs(last.as_secs() + 1) + Duration::from_millis(20);
        let reads_clock = |bytes: &Vec<u8>| {
            ["time(0", "time(NULL", "time(nullptr", "time(&", "srand", "int(time"]
                .iter()
                .any(|call| bytes.contains_str(call))
        };
        if let Ok(wait) = next.duration_since(SystemTime::now())
            && program.bundle.files().values().any(reads_clock)
        {
            std::thread::sleep(wait.min(Duration::from_secs(2)));
        }
    }
}
