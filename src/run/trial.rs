//! One program against its jobs. It makes the runs that [`second_runs`] asks for, and keeps them in the cache.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use parking_lot::Mutex;

use super::outcome::Outcome;
use super::runner::{Care, Runner};
use super::second_runs::{self, Conditions, Decision, Decisions};
use crate::build::Program;
use crate::model::fault;
use crate::model::kept_output::KeptOutput;
use crate::model::step::Step;
use crate::parallel;
use crate::store::cache::Journal;
use crate::store::digest::{Digest, Digester};

/// It is told of each first run as that ends, with the outcome's place among those of all the jobs.
pub type OnFirstRun<'a> = &'a (dyn Fn(usize, &Outcome) + Sync);

pub struct Trial<'a> {
    runner: &'a Runner<'a>,
    /// The steps of each job, with the places of their outcomes in `histories`.
    jobs: Vec<(&'a [Step], Range<usize>)>,
    /// The runs of each case, in the order in which they were made.
    histories: Vec<Vec<Outcome>>,
    /// Where the runs are kept, and the key of each job there.
    memory: Option<(Journal<'a>, &'a [Digest])>,
    has_margin: bool,
}

/// A run as the cache holds it, with the output that a failure leaves out when it is serialised.
type Record = (Outcome, KeptOutput);

/// A job that is to be run.
struct Due {
    job: usize,
    conditions: Conditions,
    /// Which of its outcomes are asked for.
    wanted: Vec<bool>,
}

impl<'a> Trial<'a> {
    pub fn new(runner: &'a Runner<'a>, jobs: impl IntoIterator<Item = &'a [Step]>) -> Self {
        let mut end = 0;
        let place = |steps: &'a [Step]| {
            let start = end;
            end += steps.iter().map(Step::outcomes).sum::<usize>();
            (steps, start..end)
        };
        let jobs = jobs.into_iter().map(place).collect();
        Self { runner, jobs, histories: vec![Vec::new(); end], memory: None, has_margin: true }
    }

    /// Starts from what the cache holds of the program whose recipe has the key `program`.
    pub fn remembering(mut self, program: Digest, job_keys: &'a [Digest]) -> Self {
        let journal = self.runner.builder.cache.journal(Digester::new().digest(program).bytes("runs").finish());
        let known = journal.read::<Vec<Vec<Record>>>();
        let restore = |(outcome, output): &Record| {
            let mut outcome = outcome.clone();
            outcome.judgement.failure.iter_mut().for_each(|failure| Arc::make_mut(failure).output.clone_from(output));
            outcome
        };
        for ((_, places), key) in self.jobs.iter().zip(job_keys) {
            for (history, records) in
                self.histories[places.clone()].iter_mut().zip(known.get(key).into_iter().flatten())
            {
                *history = records.iter().map(restore).collect();
            }
        }
        self.has_margin = second_runs::needs_margin(self.histories.iter().filter_map(|history| history.first()));
        Self { memory: Some((journal, job_keys)), ..self }
    }

    fn decisions(&self) -> Decisions {
        second_runs::for_cases(&self.histories, self.runner.stop_after_timeouts)
    }

    /// What is to be run now. Nothing is run beside others while a trouble of the machine is still unexplained.
    fn due(&self) -> Vec<Due> {
        let decisions = self.decisions().cases;
        let conditions =
            |decision: &Decision| if let Decision::Try(conditions) = decision { Some(*conditions) } else { None };
        let due_of = |(job, (_, places)): (usize, &(&[Step], Range<usize>))| {
            let asked: Vec<Option<Conditions>> = decisions[places.clone()].iter().map(conditions).collect();
            let conditions = *asked.iter().flatten().max_by_key(|asked| (asked.is_careful, asked.is_alone))?;
            Some(Due { job, conditions, wanted: asked.iter().map(Option::is_some).collect() })
        };
        let mut due: Vec<Due> = self.jobs.iter().enumerate().filter_map(due_of).collect();
        let is_troubled = due.iter().any(|due| due.conditions.is_alone && due.conditions.is_careful);
        let is_over = decisions.iter().any(|decision| matches!(decision, Decision::GiveUp(_)));
        due.retain(|due| !is_over && (due.conditions.is_alone || !is_troubled));
        due
    }

    /// Whether it has runs to make alone, or runs to make beside others.
    pub fn needs_runs(&self, is_alone: bool) -> bool {
        self.due().iter().any(|due| due.conditions.is_alone == is_alone)
    }

    /// Makes, in parallel, the runs that are due now. Those that they call for are left to a later round.
    pub fn run_together(&mut self, program: &Program, on_first_run: OnFirstRun<'_>) {
        let mut due = self.due();
        due.retain(|due| !due.conditions.is_alone);
        let (count, trial) = (due.len(), Mutex::new(self));
        // Each task takes the next job in order, which a stop after timeouts and a reader of `check` both want.
        let queue = Mutex::new(due.into_iter());
        parallel::map(0..count, |_| {
            let next = queue.lock().next();
            if next.is_some_and(|due| !Self::run(&trial, program, &due, on_first_run)) {
                queue.lock().by_ref().for_each(drop);
            }
        });
    }

    pub fn run_alone(&mut self, program: &Program) {
        while let Some(due) = self.due().into_iter().find(|due| due.conditions.is_alone)
            && !self.runner.builder.sandbox.is_out_of_time()
        {
            Self::run(&Mutex::new(&mut *self), program, &due, &|_, _| {});
        }
    }

    /// Says whether the run could be made. The trial is not locked while the program runs.
    fn run(trial: &Mutex<&mut Self>, program: &Program, due: &Due, on_first_run: OnFirstRun<'_>) -> bool {
        let locked = trial.lock();
        let (runner, (steps, places)) = (locked.runner, locked.jobs[due.job].clone());
        if places.start >= second_runs::cases_reached(&locked.histories, runner.stop_after_timeouts) {
            return true;
        }
        let Conditions { is_careful, withholds_data, .. } = due.conditions;
        let is_first = locked.histories[places.clone()].iter().flatten().all(|run| !run.is_sound());
        let has_margin = locked.has_margin && (is_first || withholds_data);
        drop(locked);
        let care = Care { has_margin, proves_loops: !is_careful, is_traced: is_careful, withholds_data };
        let (outcomes, was_made) = match runner.run(program, steps, care, &due.wanted) {
            Ok(outcomes) => (outcomes, true),
            Err(_) if runner.builder.sandbox.is_out_of_time() => return false,
            Err(error) => (vec![Some(Outcome::of_error(&error, withholds_data)); places.len()], false),
        };
        let trial = &mut **trial.lock();
        let has_timeout = outcomes.iter().flatten().any(Outcome::is_slow);
        for (place, outcome) in places.zip(outcomes).filter_map(|(place, outcome)| Some((place, outcome?))) {
            if trial.histories[place].is_empty() {
                on_first_run(place, &outcome);
            }
            trial.histories[place].push(outcome);
        }
        if has_timeout {
            trial.has_margin = second_runs::needs_margin(trial.histories.iter().filter_map(|history| history.first()));
        }
        trial.remember(due.job);
        was_made
    }

    /// Runs are kept at once, so that a grading that is killed goes on where it stopped. What counts is decided anew.
    fn remember(&self, job: usize) {
        let Some((journal, keys)) = &self.memory else { return };
        let output =
            |run: &Outcome| run.judgement.failure.as_ref().map(|failure| failure.output.clone()).unwrap_or_default();
        let histories = self.histories[self.jobs[job].1.clone()].iter();
        let records: Vec<Vec<_>> = histories
            .map(|runs| runs.iter().filter(|run| run.is_sound()).map(|run| (run, output(run))).collect())
            .collect();
        journal.add(keys[job], &records);
    }

    /// The run that counts for each case, and whether the program is unstable.
    pub fn finish(self) -> Result<(Vec<Outcome>, bool)> {
        let Decisions { cases, is_unstable } = self.decisions();
        if let Some(Decision::GiveUp(cause)) = cases.iter().find(|decision| matches!(decision, Decision::GiveUp(_))) {
            return Err(fault::ours(anyhow!("{cause}")));
        }
        let counted =
            |(decision, mut history): (Decision, Vec<Outcome>)| match (decision, second_runs::best_so_far(&history)) {
                (Decision::Skip, _) => Ok(Outcome::SKIPPED),
                (Decision::Count(at), _) | (_, Some(at)) => Ok(history.swap_remove(at)),
                _ if history.is_empty() => Ok(Outcome::out_of_time()),
                _ => bail!("the time of --finish-within ran out before a disturbed run could be made again"),
            };
        Ok((cases.into_iter().zip(self.histories).map(counted).collect::<Result<_>>()?, is_unstable))
    }
}

impl Runner<'_> {
    /// The outcomes that count for steps that are made on the fly. Nothing is remembered of them.
    pub fn settle<'s>(&self, program: &Program, steps: impl IntoIterator<Item = &'s Step>) -> Result<Vec<Outcome>> {
        let steps: Vec<&[Step]> = steps.into_iter().map(std::slice::from_ref).collect();
        let mut trial = Trial::new(self, steps);
        while !trial.due().is_empty() && !self.builder.sandbox.is_out_of_time() {
            trial.run_together(program, &|_, _| {});
            trial.run_alone(program);
        }
        Ok(trial.finish()?.0)
    }
}
