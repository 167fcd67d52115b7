//! Gives a few programs more time on a case whose limit may be too low, so that staff can be told what would do.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::ran::{Ran, outcomes_of, replace_outcomes};
use crate::intake::HandIn;
use crate::judge::{SlowCase, slow_cases};
use crate::model::case::Case;
use crate::parallel;
use crate::run::class::Work;
use crate::run::{End, Margin, Outcome, Runner, Timeout};
use crate::store::digest::Digester;

const TIME_FACTOR: f64 = 8.0;
const MOST_CASES: usize = 3;
const MOST_PROGRAMS: usize = 3;

/// Fills in `needed_cpu_ms` of the failures that were measured.
pub fn measure_time_needed(runner: &Runner<'_>, cases: &[Case], hand_ins: &[HandIn], works: &mut [Work]) {
    let runs = works.iter().map(|work| {
        outcomes_of(work).iter().map(|outcome| (outcome.judgement.verdict, outcome.judgement.failure.as_deref()))
    });
    // The first program that even more time does not help ends the search, which keeps a case that is meant to be
    // hard from costing much.
    let measure = |SlowCase { case, slow, .. }: SlowCase| -> Vec<_> {
        let measured = |student: usize| {
            let programs = Ran::all_of(&hand_ins[student], &works[student], cases);
            let ran = programs.into_iter().rfind(|ran| ran.first_case <= case)?;
            let mut outcome = outcomes_of(&works[student])[case].clone();
            let failure =
                outcome.judgement.failure.as_mut().filter(|_| outcome.end != End::Timeout(Timeout::Waiting))?;
            Arc::make_mut(failure).needed_cpu_ms = Some(time_to_pass(runner, &ran, &cases[case]).ok()??);
            Some((ran.key, case, outcome))
        };
        slow.into_iter().take(MOST_PROGRAMS).map_while(measured).collect()
    };
    let changes = parallel::map(slow_cases(runs, cases.len()).into_iter().take(MOST_CASES), measure);
    replace_outcomes(works, changes.concat());
}

fn time_to_pass(runner: &Runner<'_>, ran: &Ran<'_>, case: &Case) -> Result<Option<u32>> {
    let (mut longer, cache) = (case.clone(), &runner.builder.cache);
    longer.run.limits = case.run.limits.with_time_factor(TIME_FACTOR);
    let key = Digester::new().digest(ran.key).bytes("time needed").digest(runner.case_key(&longer)).finish();
    if let Some(known) = cache.get(key).and_then(|stored| serde_json::from_slice(&stored).ok()) {
        return Ok(known);
    }
    let (_, program) = runner.builder.build(&ran.recipe(runner)?, &runner.assignment.rules)?;
    let Outcome { judgement, cpu_ms, .. } = runner.run(&program.context("no build")?, &longer, Margin::None)?;
    let needed = judgement.has_full_credit().then_some(cpu_ms);
    cache.put(key, &serde_json::to_vec(&needed)?);
    Ok(needed)
}
