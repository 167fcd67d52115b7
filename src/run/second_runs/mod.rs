//! The one place that decides whether a build or a job is done again. It starts nothing itself.
//!
//! A pass counts at once. A program's failures count once one of those that ended in the same way has been seen twice,
//! which shows that the program fails so and not the machine. If that one does not repeat, all of them are run again.

use std::num::NonZeroUsize;

use super::data_files::HandedIn;
use super::outcome::{Doubt, Outcome};
use crate::build::BuildReport;
use crate::model::judgement::Verdict;
use crate::sandbox::Ending;

/// The bound on every build and job: at most this many tries say something, and this many that do not leave the
/// student ungraded.
const MOST_TRIES: usize = 3;
/// This many close calls must repeat, since the machine's load can decide one. As many hopeless runs end the margin.
const TIMEOUTS_TO_SHOW: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The try at this place in the history counts.
    Count(usize),
    /// Earlier cases hold as many timeouts as `stop_after_timeouts` allows.
    Skip,
    Try(Conditions),
    /// The student cannot be graded, for this cause.
    GiveUp(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conditions {
    /// Nothing else may be running.
    pub is_alone: bool,
    /// An earlier run said nothing, so this one is traced and not searched for loops.
    pub is_careful: bool,
    /// The data files that the student handed in stay out of the run's folder.
    pub withholds_data: bool,
}

pub struct Decisions {
    pub cases: Vec<Decision>,
    /// Two runs of one case ended by themselves and differed.
    pub is_unstable: bool,
}

/// Some of a case's runs, each with its place in the case's history.
type Runs<'a> = Vec<(usize, &'a Outcome)>;

/// An error in `history` is the machine's or the grader's.
pub fn for_build(history: &[Result<BuildReport, String>]) -> Decision {
    let errors: Vec<&String> = history.iter().filter_map(|build| build.as_ref().err()).collect();
    let reports: Vec<(usize, &BuildReport)> =
        history.iter().enumerate().filter_map(|(at, build)| Some((at, build.as_ref().ok()?))).collect();
    match (errors.get(MOST_TRIES - 1), &reports[..]) {
        (Some(cause), _) => Decision::GiveUp(cause.to_string()),
        (_, [(at, only)]) if only.succeeded => Decision::Count(*at),
        (_, [_, (at, _), ..]) => Decision::Count(*at),
        _ => Decision::Try(Conditions::default()),
    }
}

/// `histories` has the runs of each of one program's cases, in the order in which they were made.
pub fn for_cases(histories: &[Vec<Outcome>], stop_after_timeouts: Option<NonZeroUsize>) -> Decisions {
    let reached = &histories[..cases_reached(histories, stop_after_timeouts)];
    let decide_all = |withholds_data: bool| {
        let is_wanted = |(_, run): &(usize, &Outcome)| (run.handed_in == HandedIn::Withheld) == withholds_data;
        let runs: Vec<Runs> =
            reached.iter().map(|history| history.iter().enumerate().filter(is_wanted).collect()).collect();
        decide(&runs, withholds_data)
    };
    let mut decisions = decide_all(false);
    // A handed-in file may be one that the program needs, or an old input that misleads it. Only a run can tell.
    for ((decision, without), history) in decisions.cases.iter_mut().zip(decide_all(true).cases).zip(reached) {
        let Decision::Count(with) = *decision else { continue };
        if history[with].handed_in == HandedIn::Given && !history[with].judgement.has_full_credit() {
            let is_worse = |at: usize| history[at].judgement.credit <= history[with].judgement.credit;
            *decision =
                if matches!(without, Decision::Count(at) if is_worse(at)) { Decision::Count(with) } else { without };
        }
    }
    decisions.cases.resize(histories.len(), Decision::Skip);
    decisions
}

/// The run that counts where there is no time for further ones.
pub fn best_so_far(history: &[Outcome]) -> Option<usize> {
    history.iter().enumerate().filter(|(_, run)| run.is_sound()).reduce(better).map(|(at, _)| at)
}

/// How many cases come before the stop. A second run that passes moves the stop further on.
pub fn cases_reached(histories: &[Vec<Outcome>], stop_after_timeouts: Option<NonZeroUsize>) -> usize {
    let Some(most) = stop_after_timeouts else { return histories.len() };
    let is_timeout = |run: &Outcome| run.judgement.verdict == Verdict::TimeLimit;
    let timed_out = |history: &Vec<Outcome>| !history.is_empty() && history.iter().all(is_timeout);
    let mut timeouts = histories.iter().enumerate().filter(|(_, history)| timed_out(history));
    timeouts.nth(most.get() - 1).map_or(histories.len(), |(index, _)| index + 1)
}

/// Whether a program's next first run should go on past its limit, to tell a close call from a hopeless one.
pub fn needs_margin<'a>(first_runs: impl Iterator<Item = &'a Outcome>) -> bool {
    first_runs.filter(|run| run.is_slow() && run.doubt.is_none()).count() < TIMEOUTS_TO_SHOW
}

/// The failures of one program that ended in one way.
#[derive(Clone, Copy)]
struct Kind {
    signs: (Verdict, Ending, bool),
    /// How many of them have repeated, or are about to be run again.
    witnesses: usize,
    is_overturned: bool,
}

fn decide(histories: &[Runs], withholds_data: bool) -> Decisions {
    let sound: Vec<Runs> =
        histories.iter().map(|runs| runs.iter().copied().filter(|(_, run)| run.is_sound()).collect()).collect();
    let pairs = || sound.iter().filter_map(|runs| Some((runs.first()?.1, runs.get(1)?.1)));
    let is_unstable = pairs().any(|(first, second)| differ(first, second));
    let mut kinds = Vec::new();
    for (first, second) in pairs().filter(|(first, _)| !first.judgement.has_full_credit()) {
        let kind = kind_of(first, &mut kinds);
        kind.witnesses += 1;
        kind.is_overturned |= (first.judgement.verdict, first.ending) != (second.judgement.verdict, second.ending);
    }
    let decide_case = |(all, sound): (&Runs, &Runs)| {
        let again = |is_alone: bool| {
            let causes = all
                .iter()
                .filter_map(|(_, run)| if let Some(Doubt::Disturbed(cause)) = &run.doubt { Some(cause) } else { None });
            let is_disturbed = all.last().is_some_and(|(_, run)| matches!(run.doubt, Some(Doubt::Disturbed(_))));
            let conditions =
                Conditions { is_alone: is_alone || is_disturbed, is_careful: all.len() > sound.len(), withholds_data };
            causes
                .clone()
                .nth(MOST_TRIES - 1)
                .map_or(Decision::Try(conditions), |cause| Decision::GiveUp(cause.clone()))
        };
        match sound[..] {
            [] => again(false),
            [(at, only)] if only.is_endless() || only.is_final => Decision::Count(at),
            // An unstable program's passes are run again too, or each lucky guess would pay.
            [(at, only)] if only.judgement.has_full_credit() => {
                if is_unstable {
                    again(false)
                } else {
                    Decision::Count(at)
                }
            }
            [(at, only)] => {
                let (kind, is_close) = (kind_of(only, &mut kinds), only.doubt.is_some());
                let is_shown = kind.witnesses >= if is_close { TIMEOUTS_TO_SHOW } else { 1 };
                if is_shown && !kind.is_overturned && !is_unstable {
                    return Decision::Count(at);
                }
                kind.witnesses += 1;
                again(is_close)
            }
            [(_, first), (_, second)] if differ(first, second) => again(false),
            [first, second] => Decision::Count(better(first, second).0),
            [_, _, (at, third), ..] if third.has_exited() => Decision::Count(at),
            [_, second, third, ..] => Decision::Count(better(second, third).0),
        }
    };
    Decisions { cases: histories.iter().zip(&sound).map(decide_case).collect(), is_unstable }
}

fn kind_of<'a>(failure: &Outcome, kinds: &'a mut Vec<Kind>) -> &'a mut Kind {
    let signs = (failure.judgement.verdict, failure.ending, failure.doubt.is_some());
    let place = kinds.iter().position(|kind| kind.signs == signs).unwrap_or(kinds.len());
    kinds.resize(kinds.len().max(place + 1), Kind { signs, witnesses: 0, is_overturned: false });
    &mut kinds[place]
}

/// Two outputs that both earn full credit may differ, as a checker or a pattern can allow many.
fn differ(one: &Outcome, other: &Outcome) -> bool {
    let signs = |run: &Outcome| (run.judgement.verdict, run.judgement.credit, run.written);
    one.has_exited() && other.has_exited() && signs(one) != signs(other)
}

/// Of two with equal credit, one that ended by itself explains more, and otherwise the later had the quieter machine.
fn better<'a>(earlier: (usize, &'a Outcome), later: (usize, &'a Outcome)) -> (usize, &'a Outcome) {
    let rank = |run: &Outcome| (run.judgement.credit, run.has_exited());
    if rank(earlier.1) > rank(later.1) { earlier } else { later }
}

#[cfg(test)]
mod tests;
