//! Decides from the runs so far which one counts, or what must be run next. It starts nothing itself.
//!
//! A failure counts only when it has been seen twice. After a signal or a limit, the better of two runs counts. Two
//! runs that ended by themselves and differ make the program unstable, and a third decides.

use std::num::NonZeroUsize;

use super::outcome::{End, Outcome, Timeout};
use crate::model::judgement::Verdict;

/// A program that is really slow would otherwise keep all but one core idle for a run of every case.
const MOST_CONFIRMED_TIMEOUTS: usize = 2;
/// After this many disturbed runs of one case, the machine cannot be told from the program.
const MOST_DISTURBED: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// The run at this place in the case's history counts.
    Count(usize),
    /// Earlier cases hold as many timeouts as `stop_after_timeouts` allows.
    Skip,
    Run,
    /// Run it again with nothing else running.
    RunAlone,
    /// The student cannot be graded, for this cause.
    GiveUp(String),
}

pub struct Plan {
    /// One for each case.
    pub steps: Vec<Step>,
    pub is_unstable: bool,
}

/// `histories` has each case's runs, in the order in which they were made.
pub fn plan(histories: &[Vec<Outcome>], stop_after_timeouts: Option<NonZeroUsize>) -> Plan {
    let reached = &histories[..cases_reached(histories, stop_after_timeouts)];
    let is_unstable =
        reached.iter().any(|history| matches!(sound(history)[..], [(_, one), (_, other), ..] if differ(one, other)));
    let confirmed =
        reached.iter().filter(|history| sound(history).iter().filter(|(_, run)| is_timeout(run)).count() > 1);
    let may_repeat_timeouts = confirmed.count() < MOST_CONFIRMED_TIMEOUTS;
    let mut steps: Vec<Step> = reached.iter().map(|history| step(history, is_unstable, may_repeat_timeouts)).collect();
    steps.resize(histories.len(), Step::Skip);
    Plan { steps, is_unstable }
}

/// The run that counts where there is no time for those that the plan asks for.
pub fn best_so_far(history: &[Outcome]) -> Option<usize> {
    sound(history)
        .into_iter()
        .reduce(|best, next| if better(best, next) == best.0 { best } else { next })
        .map(|(at, _)| at)
}

/// How many cases come before the stop. A second run that passes moves the stop further on.
pub fn cases_reached(histories: &[Vec<Outcome>], stop_after_timeouts: Option<NonZeroUsize>) -> usize {
    let Some(most) = stop_after_timeouts else { return histories.len() };
    let timed_out = |history: &Vec<Outcome>| !history.is_empty() && history.iter().all(is_timeout);
    let mut timeouts = histories.iter().enumerate().filter(|(_, history)| timed_out(history));
    timeouts.nth(most.get() - 1).map_or(histories.len(), |(index, _)| index + 1)
}

/// Whether a first run should go on past its limit, to tell a close call from a hopeless one. That is no use once
/// hopeless runs are set to take all the second runs.
pub fn needs_margin(histories: &[Vec<Outcome>]) -> bool {
    let hopeless = histories
        .iter()
        .filter(|history| history.first().is_some_and(|run| run.end == End::Timeout(Timeout::Computing)));
    hopeless.count() < MOST_CONFIRMED_TIMEOUTS
}

impl Plan {
    /// Close calls come first, since they are the likeliest to pass.
    pub fn next_alone(&self, histories: &[Vec<Outcome>]) -> Option<usize> {
        let is_hopeless =
            |index: &usize| histories[*index].last().is_some_and(|run| run.end == End::Timeout(Timeout::Computing));
        (0..self.steps.len()).filter(|index| self.steps[*index] == Step::RunAlone).min_by_key(is_hopeless)
    }
}

fn step(history: &[Outcome], is_unstable: bool, may_repeat_timeouts: bool) -> Step {
    let step = match sound(history)[..] {
        [] => Step::Run,
        // An unstable program's passes are run again too, or each lucky guess would pay.
        [(at, only)] if only.judgement.has_full_credit() => {
            if is_unstable {
                Step::Run
            } else {
                Step::Count(at)
            }
        }
        [(at, only)] => match only.end {
            End::Timeout(kind) if kind != Timeout::Endless && may_repeat_timeouts => Step::RunAlone,
            End::Timeout(_) => Step::Count(at),
            _ => Step::Run,
        },
        [(_, first), (_, second)] if differ(first, second) => Step::Run,
        [first, second] => Step::Count(better(first, second)),
        [_, _, (at, third), ..] if matches!(third.end, End::ByItself(_)) => Step::Count(at),
        [_, second, third, ..] => Step::Count(better(second, third)),
    };
    match (&step, history.last().map(|run| &run.end)) {
        (Step::Run | Step::RunAlone, Some(End::Disturbed(cause)))
            if history.len() - sound(history).len() >= MOST_DISTURBED =>
        {
            Step::GiveUp(cause.clone())
        }
        (Step::Run, Some(End::Disturbed(_))) => Step::RunAlone,
        _ => step,
    }
}

/// The runs that say something about the program, each with its place in the history.
fn sound(history: &[Outcome]) -> Vec<(usize, &Outcome)> {
    history.iter().enumerate().filter(|(_, run)| !matches!(run.end, End::Disturbed(_))).collect()
}

fn is_timeout(run: &Outcome) -> bool {
    run.judgement.verdict == Verdict::TimeLimit
}

/// Two outputs that both earn full credit may differ, as a checker or a pattern can allow many.
fn differ(one: &Outcome, other: &Outcome) -> bool {
    let (End::ByItself(output), End::ByItself(other_output)) = (&one.end, &other.end) else { return false };
    let (one, other) = (&one.judgement, &other.judgement);
    (one.verdict, one.credit) != (other.verdict, other.credit) || (output != other_output && !one.has_full_credit())
}

/// Of two with equal credit, one that ended by itself explains more, and otherwise the later had the quieter machine.
fn better(earlier: (usize, &Outcome), later: (usize, &Outcome)) -> usize {
    let rank = |run: &Outcome| (run.judgement.credit, matches!(run.end, End::ByItself(_)));
    if rank(earlier.1) > rank(later.1) { earlier.0 } else { later.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::judgement::Judgement;
    use crate::store::digest::Digest;

    /// `+` passes, a letter is that wrong output, `!` crashes, `?` is disturbed, `~` is a close call, `#` is stopped
    /// while computing, and `@` is a proved loop.
    fn outcome(mark: char) -> Outcome {
        let (verdict, end) = match mark {
            '+' => (Verdict::Passed, End::ByItself(Digest::of(b"right"))),
            '!' => (Verdict::Crashed, End::Stopped),
            '?' => (Verdict::Crashed, End::Disturbed("the disk was full".into())),
            '~' => (Verdict::TimeLimit, End::Timeout(Timeout::Close)),
            '#' => (Verdict::TimeLimit, End::Timeout(Timeout::Computing)),
            '@' => (Verdict::TimeLimit, End::Timeout(Timeout::Endless)),
            letter => (Verdict::WrongOutput, End::ByItself(Digest::of(&[letter as u8]))),
        };
        let judgement = Judgement { verdict, credit: f64::from(mark == '+'), failure: None };
        Outcome { judgement, cpu_ms: 0, memory_kib: 0, end, frames: Vec::new() }
    }

    /// Plays a program whose runs on each case are scripted, and must all be asked for. Gives the runs that count,
    /// with `-` for a skipped case, and then whether it is unstable or ungraded.
    fn play(script: &str, stop_after: usize) -> String {
        let scripts: Vec<Vec<char>> = script.split(' ').map(|runs| runs.replace('.', "").chars().collect()).collect();
        let mut histories = vec![Vec::new(); scripts.len()];
        loop {
            let plan = plan(&histories, NonZeroUsize::new(stop_after));
            if plan.steps.iter().any(|step| matches!(step, Step::GiveUp(_))) {
                return "ungraded".into();
            }
            let first = |index: &usize| plan.steps[*index] == Step::Run && histories[*index].is_empty();
            let again = plan.steps.iter().position(|step| *step == Step::Run);
            let Some(index) = (0..scripts.len()).find(first).or(again).or(plan.next_alone(&histories)) else {
                assert!(scripts.iter().zip(&histories).all(|(runs, history)| runs.len() == history.len()), "{script}");
                let mark = |(step, runs): (&Step, &Vec<char>)| if let Step::Count(at) = step { runs[*at] } else { '-' };
                let counted: String = plan.steps.iter().zip(&scripts).map(mark).collect();
                return counted + if plan.is_unstable { " unstable" } else { "" };
            };
            let mark = scripts[index][histories[index].len()];
            histories[index].push(outcome(mark));
        }
    }

    #[test]
    fn a_pass_counts_at_once_and_a_failure_when_it_is_seen_twice() {
        assert_eq!(play("+ aa !!", 0), "+a!");
    }

    #[test]
    fn after_a_signal_or_a_limit_the_better_run_counts() {
        assert_eq!(play("!+ ~+ #+ !a a! a#", 0), "+++aaa");
    }

    #[test]
    fn a_third_run_decides_between_two_that_differ_and_lucky_passes_are_tried_again() {
        assert_eq!(play("a++ a+b abc ++ +aa", 0), "+bc+a unstable");
        assert_eq!(play("a+!", 0), "+ unstable");
    }

    #[test]
    fn a_disturbed_run_never_counts() {
        assert_eq!(play("?+ ??+ a?a ?#?+", 0), "++a+");
        assert_eq!(play("+ ???", 0), "ungraded");
        assert_eq!(play("#???", 0), "ungraded");
    }

    #[test]
    fn two_confirmed_timeouts_end_the_second_runs_and_close_calls_get_them_first() {
        assert_eq!(play("## ## # #", 0), "####");
        assert_eq!(play("## ## # ~+", 0), "###+");
        assert_eq!(play("@ @ @ ~+", 0), "@@@+");
        assert_eq!(play("~# ~# ?+", 0), "##+");
    }

    #[test]
    fn a_timeout_that_is_overturned_brings_back_the_cases_that_it_skipped() {
        assert_eq!(play("## + @ .", 2), "#+@-");
        assert_eq!(play("~+ + @ +", 2), "++@+");
    }

    #[test]
    fn without_time_for_more_the_best_undisturbed_run_counts() {
        let best = |marks: &str| best_so_far(&marks.chars().map(outcome).collect::<Vec<_>>());
        assert_eq!(["", "?", "a", "?#", "+a", "a+"].map(best), [None, None, Some(0), Some(1), Some(0), Some(1)]);
    }

    #[test]
    fn the_margin_goes_once_hopeless_runs_will_take_the_second_runs() {
        let after = |marks: &str| needs_margin(&marks.chars().map(|mark| vec![outcome(mark)]).collect::<Vec<_>>());
        assert!(after("#~~@@") && !after("#+#"));
    }
}
