use super::*;
use crate::model::cause::{Cause, CauseKind};
use crate::model::judgement::{Failure, Judgement};
use crate::sandbox::Limit;
use crate::store::digest::Digest;

/// `+` passes, a letter is that wrong output, `!` crashes, `$` is killed, `?` is disturbed, `%` is unclear, `~` is a
/// close call, `#` is stopped while computing, and `@` is a proved loop.
fn outcome(mark: char) -> Outcome {
    let (exited, crashed, out_of_cpu) =
        (Ending::Exited(0), Ending::Signalled(libc::SIGSEGV), Ending::OverLimit(Limit::Cpu));
    let (verdict, ending, doubt) = match mark {
        '+' => return Outcome { ending: exited, ..Outcome::without_run(Judgement::PASSED) },
        '!' => (Verdict::Crashed, crashed, None),
        '$' => (Verdict::Crashed, Ending::Signalled(libc::SIGKILL), None),
        '?' => (Verdict::Crashed, crashed, Some(Doubt::Disturbed("the disk was full".into()))),
        '%' => (Verdict::Crashed, crashed, Some(Doubt::Unclear)),
        '~' => (Verdict::TimeLimit, out_of_cpu, Some(Doubt::CloseCall)),
        '#' | '@' => (Verdict::TimeLimit, out_of_cpu, None),
        _ => (Verdict::WrongOutput, exited, None),
    };
    let cause = (mark == '@').then(|| Cause::new(CauseKind::EndlessLoop, ""));
    let judgement = Judgement::failed(verdict, Failure { cause, ..Failure::new(verdict, String::new()) });
    Outcome { ending, doubt, written: Some(Digest::of(&[mark as u8])), ..Outcome::without_run(judgement) }
}

/// Plays a program whose runs on each case are scripted, and must all be asked for. A run in brackets must be asked
/// for alone. Gives the runs that count, with `-` for a skipped case, and whether it is unstable or ungraded.
fn play_with(script: &str, stop_after: usize, data: HandedIn) -> String {
    let runs_of = |text: &str| -> Vec<(char, bool)> {
        let marks = text.char_indices().filter(|(_, mark)| !"[].".contains(*mark));
        marks.map(|(at, mark)| (mark, text[..at].ends_with('['))).collect()
    };
    let scripts: Vec<_> = script.split(' ').map(runs_of).collect();
    let mut histories = vec![Vec::new(); scripts.len()];
    loop {
        let Decisions { cases, is_unstable } = for_cases(&histories, NonZeroUsize::new(stop_after));
        if cases.iter().any(|decision| matches!(decision, Decision::GiveUp(_))) {
            return "ungraded".into();
        }
        let due = cases.iter().enumerate().filter_map(|(index, decision)| match decision {
            Decision::Try(conditions) => Some((index, *conditions)),
            _ => None,
        });
        let Some((index, conditions)) = due.min_by_key(|(index, how)| (how.is_alone, !histories[*index].is_empty()))
        else {
            assert!(scripts.iter().zip(&histories).all(|(runs, history)| runs.len() == history.len()), "{script}");
            let mark = |(decision, runs): (&Decision, &Vec<(char, bool)>)| {
                if let Decision::Count(at) = decision { runs[*at].0 } else { '-' }
            };
            let counted: String = cases.iter().zip(&scripts).map(mark).collect();
            return counted + if is_unstable { " unstable" } else { "" };
        };
        let (mark, is_alone) = scripts[index][histories[index].len()];
        assert_eq!(conditions.is_alone, is_alone, "{script}, case {index}");
        let handed_in = if conditions.withholds_data { HandedIn::Withheld } else { data };
        histories[index].push(Outcome { handed_in, ..outcome(mark) });
    }
}

fn play(script: &str) -> String {
    play_with(script, 0, HandedIn::None)
}

#[test]
fn a_pass_counts_at_once_and_one_failure_that_repeats_confirms_those_of_its_kind() {
    assert_eq!(play("+ aa b c !! ! ## # @"), "+abc!!##@");
}

#[test]
fn a_failure_of_another_kind_is_not_confirmed_by_the_programs_own() {
    assert_eq!(play("aa !! $+ #+"), "a!++");
}

#[test]
fn all_of_a_kind_are_run_again_when_one_does_not_repeat_and_the_better_run_counts() {
    assert_eq!(play("!+ !a !! #+ ## a! b#"), "+a!+#ab");
}

#[test]
fn a_third_run_decides_between_two_that_differ_and_lucky_passes_are_tried_again() {
    assert_eq!(play("a++ a+b abc ++ +aa"), "+bc+a unstable");
    assert_eq!(play("a+!"), "+ unstable");
}

#[test]
fn a_disturbed_run_never_counts_and_is_made_again_alone() {
    assert_eq!(play("?[+] ?[?][+] a?[a] ?[#]?[+] %+ %!!"), "++a++!");
    assert_eq!(play("+ ?[?][?]"), "ungraded");
    assert_eq!(play("#?[?][?]"), "ungraded");
}

#[test]
fn close_calls_are_run_alone_until_two_have_repeated() {
    assert_eq!(play("~[#] ~[#] ~"), "##~");
    assert_eq!(play("## # ~[#] ~[+] ~[+]"), "###++");
}

#[test]
fn a_timeout_that_is_overturned_brings_back_the_cases_that_it_skipped() {
    assert_eq!(play_with("## + @ .", 2, HandedIn::None), "#+@-");
    assert_eq!(play_with("~[+] + @ +", 2, HandedIn::None), "++@+");
}

#[test]
fn each_failure_with_handed_in_files_is_tried_without_them() {
    assert_eq!(play_with("+ aabb c+ de", 0, HandedIn::Given), "+a+d");
}

#[test]
fn a_build_counts_when_it_succeeds_or_fails_twice() {
    let decide = |marks: &str| {
        let build = |mark| {
            if mark == '?' {
                Err("killed".into())
            } else {
                Ok(BuildReport { succeeded: mark == '+', ..BuildReport::default() })
            }
        };
        for_build(&marks.chars().map(build).collect::<Vec<_>>())
    };
    assert_eq!(["", "-", "?-?"].map(decide), [(); 3].map(|()| Decision::Try(Conditions::default())));
    assert_eq!(["+", "-+", "-?-"].map(decide), [0, 1, 2].map(Decision::Count));
    assert_eq!(decide("?-??"), Decision::GiveUp("killed".into()));
}

#[test]
fn without_time_for_more_the_best_undisturbed_run_counts() {
    let best = |marks: &str| best_so_far(&marks.chars().map(outcome).collect::<Vec<_>>());
    assert_eq!(["", "?", "a", "?#", "+a", "a+"].map(best), [None, None, Some(0), Some(1), Some(0), Some(1)]);
}

#[test]
fn the_margin_goes_after_two_hopeless_runs() {
    let after = |marks: &str| needs_margin(marks.chars().map(outcome).collect::<Vec<_>>().iter());
    assert!(after("#~~@@") && !after("#+#"));
}
