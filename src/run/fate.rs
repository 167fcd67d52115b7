//! What became of a program, and of a submission that has several: its main one, and one for each test file.

use std::sync::Arc;

use super::outcome::{End, Outcome};
use crate::intake::Refusal;
use crate::model::case::Case;
use crate::model::judgement::{Failure, Judgement, Verdict};
use crate::text::build_log::from_first_error;
use crate::unit_tests::judge::not_built;

#[derive(Clone)]
pub enum Fate {
    /// `outcomes` has the run that counts for each case.
    Ran {
        log: String,
        outcomes: Vec<Outcome>,
        is_unstable: bool,
    },
    BuildFailed {
        log: String,
    },
    Refused(Refusal),
    /// The fault is ours or the course's, and this is its cause.
    Ungraded(String),
}

/// `parts` has each program's cases and fate. A program that does not build fails only its own cases, and `notes` gains
/// what the student may know of that where those are hidden.
pub fn join(parts: &[(&[Case], Arc<Fate>)], notes: &mut Vec<String>) -> Arc<Fate> {
    let has_tests = parts.iter().any(|(cases, _)| cases.iter().any(|case| case.run.test.is_some()));
    let fates = || parts.iter().map(|(_, fate)| fate);
    let is_whole = !has_tests || fates().all(|fate| matches!(**fate, Fate::Refused(_)));
    if let Some(fate) = fates().find(|fate| is_whole || matches!(***fate, Fate::Ungraded(_))) {
        return fate.clone();
    }
    let (mut all, mut main_log, mut any_unstable) = (Vec::new(), String::new(), false);
    for (cases, fate) in parts {
        let outcomes = match &**fate {
            Fate::Ran { outcomes, is_unstable, .. } => {
                any_unstable |= is_unstable;
                outcomes.clone()
            }
            Fate::BuildFailed { log } | Fate::Ungraded(log) => unbuilt(cases, log),
            Fate::Refused(refusal) => unbuilt(cases, &refusal.to_string()),
        };
        let Some((case, outcome)) = cases.first().zip(outcomes.first()) else { continue };
        let failure = outcome.judgement.failure.as_ref().filter(|_| outcome.judgement.verdict == Verdict::BuildFailed);
        match (&case.run.test, failure, &**fate) {
            (Some(_), Some(failure), _) if case.hidden => notes.extend(failure.missing_name.iter().map(|name| {
                let group = case.name.rsplit_once('/').map_or("", |(group, _)| group);
                format!("The hidden tests in {group} did not build: the name {name} is missing.")
            })),
            (None, Some(failure), _) if case.hidden => {
                notes.push(format!(
                    "The program did not build: {}",
                    failure.hints.concat().lines().take(2).collect::<Vec<_>>().join(" ")
                ));
            }
            _ => {}
        }
        if let (None, Fate::Ran { log, .. } | Fate::BuildFailed { log }) = (&case.run.test, &**fate) {
            main_log.clone_from(log);
        }
        all.extend(outcomes);
    }
    Arc::new(Fate::Ran { log: main_log, outcomes: all, is_unstable: any_unstable })
}

/// Only the first case quotes the log, which would otherwise bury the rest of the feedback.
fn unbuilt(cases: &[Case], log: &str) -> Vec<Outcome> {
    let failure = match cases.first().and_then(|case| case.run.test.as_ref()) {
        Some(test) => not_built(test, log),
        None => Failure::new(Verdict::BuildFailed, "build failed: the program does not build".into()),
    };
    let outcome = |index: usize| {
        let hints = Vec::from_iter((index == 0).then(|| from_first_error(log)));
        let judgement = Judgement::failed(Verdict::BuildFailed, Failure { hints, ..failure.clone() });
        Outcome { judgement, cpu_ms: 0, memory_kib: 0, end: End::Stopped, frames: Vec::new() }
    };
    (0..cases.len()).map(outcome).collect()
}
