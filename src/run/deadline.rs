//! Explains a grading that ran out of time, under `--finish-within`.

use std::sync::Arc;

use super::class::{Fate, Work};
use super::outcome::{End, Outcome};
use crate::model::case::Case;
use crate::model::judgement::Verdict;
use crate::text::phrases::count;

/// Says which cases were not run, and why. With no case run, nothing is known of the program, so it gets no score.
pub fn explain(work: &mut Work, cases: &[Case]) {
    let Fate::Ran { outcomes, .. } = &*work.fate else { return };
    let is_not_run = |outcome: &Outcome| outcome.end == End::NotRun;
    let not_run: Vec<&Case> =
        cases.iter().zip(outcomes).filter(|(_, outcome)| is_not_run(outcome)).map(|(case, _)| case).collect();
    if not_run.is_empty() {
        return;
    } else if not_run.len() == cases.len() {
        let cause = "the time of --finish-within ran out before any case had been run. Allow more time";
        work.fate = Arc::new(Fate::Ungraded(cause.into()));
        return;
    }
    let mut names: Vec<String> = not_run.iter().filter(|case| !case.hidden).map(|case| case.name.to_string()).collect();
    let hidden = not_run.len() - names.len();
    names.extend((hidden > 0).then(|| count(hidden, "hidden case")));
    let advice = if outcomes.iter().any(|outcome| outcome.judgement.verdict == Verdict::TimeLimit) {
        "Your program went over its time limit on other cases, which used up time. Mend that, and hand in again."
    } else {
        "No finished run went over its time limit, so this may be no fault of yours. Tell the course staff."
    };
    let note = format!("The time for the whole grading ran out. Not run, and so without points: {}.", names.join(", "));
    work.notes.insert(0, format!("{note} {advice}"));
}
