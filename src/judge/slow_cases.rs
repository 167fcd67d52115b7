//! Finds the cases whose time limit may be too low.

use crate::model::cause::CauseKind;
use crate::model::judgement::{Failure, Verdict};

/// A case that times out for most of the programs that have no other trouble than time.
pub struct SlowCase {
    pub case: usize,
    /// The places in the class of those that time out.
    pub slow: Vec<usize>,
    /// How many programs have no other trouble.
    pub sound: usize,
}

/// `class` has each student's verdict and failure on each case, or none for a student whose program was not run.
pub fn slow_cases<'a, Runs>(class: impl Iterator<Item = Runs>, cases: usize) -> Vec<SlowCase>
where
    Runs: Iterator<Item = (Verdict, Option<&'a Failure>)> + Clone,
{
    let is_slow = |(verdict, failure): (Verdict, Option<&Failure>)| {
        let kind = failure.and_then(|failure| Some(failure.cause.as_ref()?.kind));
        verdict == Verdict::TimeLimit && kind != Some(CauseKind::EndlessLoop)
    };
    let is_sound = |runs: &Runs| {
        runs.clone().all(|run| is_slow(run) || matches!(run.0, Verdict::Passed | Verdict::Skipped))
            && runs.clone().any(|(verdict, _)| verdict == Verdict::Passed || cases == 1)
    };
    let (mut slow, mut sound) = (vec![Vec::new(); cases], 0);
    for (student, runs) in class.enumerate().filter(|(_, runs)| is_sound(runs)) {
        sound += 1;
        slow.iter_mut().zip(runs).filter(|(_, run)| is_slow(*run)).for_each(|(slow, _)| slow.push(student));
    }
    let all = slow.into_iter().enumerate().map(|(case, slow)| SlowCase { case, slow, sound });
    all.filter(|case| case.slow.len() >= 2 && case.slow.len() * 2 > sound).collect()
}
