//! Gives a few programs more time on a case whose limit may be too low, so that staff can be told what would do.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::program::{GradedProgram, replace_outcomes};
use crate::intake::HandIn;
use crate::judge::{SlowCase, slow_cases};
use crate::model::judgement::Detail;
use crate::model::step::Step;
use crate::parallel;
use crate::plan::{Origin, Plan};
use crate::run::{self, Runner, Submission};
use crate::store::digest::Digester;

const TIME_FACTOR: f64 = 8.0;
const MOST_CASES: usize = 3;
const MOST_PROGRAMS: usize = 3;

/// Adds the time that they needed to the failures that were measured.
pub fn measure_time_needed(runner: &Runner<'_>, plan: &Plan, hand_ins: &[HandIn], submissions: &mut [Submission]) {
    let runs = submissions.iter().map(|submission| {
        submission.outcomes.iter().map(|outcome| (outcome.judgement.verdict, outcome.judgement.failure.as_deref()))
    });
    let origins = plan.origins();
    // The first program that even more time does not help ends the search, which keeps a case that is meant to be
    // hard from costing much.
    let measure = |SlowCase { case, slow, .. }: SlowCase| -> Vec<_> {
        let Origin { target, .. } = origins[case];
        let longer = |step: Step| step.with_limits(step.run.limits.with_time_factor(TIME_FACTOR));
        let longer: Vec<Step> = origins[case].alone().into_iter().map(longer).collect();
        let measured = |student: usize| {
            let program = GradedProgram::of(&hand_ins[student], &submissions[student], plan, target)?;
            let mut outcome = Some(&program.outcomes[case]).filter(|outcome| outcome.is_slow())?.clone();
            let needed_cpu_ms = time_to_pass(runner, &program, &longer).ok()??;
            Arc::make_mut(outcome.judgement.failure.as_mut()?).detail = Detail::Slow { needed_cpu_ms };
            Some((program.key, case, outcome))
        };
        slow.into_iter().take(MOST_PROGRAMS).map_while(measured).collect()
    };
    let changes = parallel::map(slow_cases(runs, plan.cases.len()).into_iter().take(MOST_CASES), measure);
    replace_outcomes(submissions, changes.concat());
}

fn time_to_pass(runner: &Runner<'_>, graded: &GradedProgram<'_>, steps: &[Step]) -> Result<Option<u32>> {
    let key = Digester::new().digest(graded.key).bytes("time needed").digest(runner.key_of(steps)).finish();
    if let Some(known) = runner.builder.cache.value(key) {
        return Ok(known);
    }
    let (_, program) = run::build(runner.builder, &graded.recipe(runner)?, runner.provided)?;
    let outcome = runner.sample(&program.context("no build")?, steps)?;
    let needed = outcome.judgement.has_full_credit().then_some(outcome.cpu_ms);
    if outcome.is_sound() {
        runner.builder.cache.put_value(key, &needed);
    }
    Ok(needed)
}
