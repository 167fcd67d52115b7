use proptest::prelude::*;

use super::*;

const LATE: &str = "due = \"2026-10-31 20:00\"\nzone = \"America/New_York\"\nper_day = 10\nflat = 15";

fn points(whole: i64) -> Points {
    Points::from_hundredths(whole * 100)
}

fn policy(late: &str, rows: &str) -> Policy {
    let adjustments = Adjustments::parse(format!("student,extension,score,reason\n{rows}").as_bytes()).unwrap();
    Policy { late: Some(toml::from_str(late).unwrap()), adjustments, ..Policy::default() }
}

fn broken_rule() -> Deduction {
    Deduction { kind: Source::HandIn, penalty: points(5), reason: "no folder".into(), findings: Vec::new() }
}

fn at(moment: &str) -> Arrival {
    Arrival::At(moment.parse().unwrap())
}

fn changes(policy: &Policy, arrival: Arrival) -> Vec<i64> {
    let (_, steps, _) = policy.apply(&HandIn::without_files("s01", arrival), &[], &[], Some(points(90)));
    steps.iter().map(|step| step.points.hundredths() / 100).collect()
}

#[test]
fn a_late_day_ends_at_the_due_time_across_a_clock_change() {
    let autumn = policy(LATE, "");
    assert!(changes(&autumn, at("2026-10-31T20:00:59.9-04:00")).is_empty());
    assert_eq!(changes(&autumn, at("2026-10-31T20:01-04:00")), [-10]);
    assert_eq!(changes(&autumn, at("2026-11-01T19:30-05:00")), [-10]);
    assert_eq!(changes(&autumn, at("2026-11-01T20:01-05:00")), [-20]);
    assert_eq!(changes(&autumn, Arrival::AtLocal("2027-01-01T00:00".parse().unwrap())), [-90]);
    let spring = policy(&LATE.replace("\"2026-10-31 20:00\"", "2026-03-07T20:00:00"), "");
    assert_eq!(changes(&spring, at("2026-03-08T20:30-04:00")), [-20]);
}

#[test]
fn a_flag_costs_the_flat_penalty_or_is_told_of() {
    assert_eq!(changes(&policy(LATE, ""), Arrival::Late), [-15]);
    let without_flat = policy(&LATE.replace("flat = 15", ""), "");
    assert_eq!(changes(&without_flat, Arrival::Late), [0]);
    let class = [("a", Arrival::Late), ("b", Arrival::OnTime), ("c", Arrival::Unknown)];
    let warnings = without_flat.warnings(&class.map(|(id, arrival)| HandIn::without_files(id, arrival)));
    assert!(matches!(&warnings[..], [a, c] if a.contains("for a:") && c.contains("for c:")), "{warnings:?}");
}

#[test]
fn a_share_is_of_the_full_points() {
    let mut shares = policy(&LATE.replace("= 10", "= \"10%\"").replace("= 15", "= \"12.5 %\""), "");
    shares.late = shares.late.map(|late| late.out_of(points(200)));
    assert_eq!(changes(&shares, at("2026-11-03T12:00-05:00")), [-60]);
    assert_eq!(changes(&shares, Arrival::Late), [-25]);
}

#[test]
fn an_extension_gives_back_what_it_covers() {
    let three_days_late = at("2026-11-03T12:00-05:00");
    for (extension, back) in
        [("2", 20), ("9 days", 30), ("2026-11-03", 30), ("02.11.2026 8:00 PM", 20), ("10/13/2026", 0)]
    {
        assert_eq!(changes(&policy(LATE, &format!("s01,{extension},,ill")), three_days_late), [-30, back]);
    }
    assert_eq!(changes(&policy(LATE, "s01,1,,ill"), Arrival::Late), [-15, 15]);
}

#[test]
fn only_an_override_scores_a_student_without_a_score() {
    let policy = policy(LATE, "A@Example.edu,,\"77,5\",oral exam\nnobody,1,,ill");
    let mut who = HandIn::without_files("s01", Arrival::Late);
    assert_eq!(
        policy.apply(&who, &[broken_rule()], &[Mark { points: Some(points(5)), ..Mark::default() }], None),
        (None, vec![], Timing::default())
    );
    who.aliases.push("a@example.edu".into());
    assert_eq!(policy.apply(&who, &[], &[], None).0, Some(Points::from_hundredths(7750)));
    assert_eq!(policy.adjustments.unknown_students(&[who]), ["nobody"]);
}

#[test]
fn mistakes_in_the_late_key_are_named() {
    for (old, new, cause) in [
        ("New_York", "Gotham", "line 2"),
        ("America/New_York", "EST", "not a time zone"),
        ("10-31", "02-30", "not a date"),
        ("20:00", "20:00Z", "offset"),
        ("zone = \"America/New_York\"", "", "needs its time zone"),
        ("= 10", "= -10", "minus"),
        ("= 10", "= \"-10%\"", "minus"),
        ("= 10", "= \"110%\"", "more than all"),
        ("= 10", "= \"ten\"", "not a penalty"),
        ("flat", "flta", "unknown field"),
    ] {
        let error = toml::from_str::<LatePolicy>(&LATE.replace(old, new)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn mistakes_in_the_adjustments_are_named() {
    for (file, cause) in [
        ("student,score\ns01,5", "line 2: s01 has no reason"),
        ("student,score,reason\ns01,87,5,x", "more cells"),
        ("student,score,reason\ns01,+5,x", "not a score"),
        ("student,score,reason\ns01,5,x\ns01,6,y", "line 3: s01 has a score on line 2"),
        ("student,extension,reason\ns01,11/2/2026,x", "which the month"),
        ("student,extention,score,reason\ns01,2,5,x", "\"extention\""),
        ("s01,2,,x", "no headings"),
        ("", "no headings"),
    ] {
        let error = format!("{:#}", Adjustments::parse(file.as_bytes()).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(crate::intake::tests::seeded())]

    #[test]
    fn the_changes_add_up_to_a_score_that_is_not_negative(
        raw in 0..10_000_i64, hours in -50..400_i64, broken in 0..3_usize, row in "(s01,[1-9],,ill\n)?(s01,,[0-9]{1,2},x\n)?",
    ) {
        let moment = "2026-11-01T00:00Z".parse::<jiff::Timestamp>().unwrap() + jiff::SignedDuration::from_hours(hours);
        let (who, raw) = (HandIn::without_files("s01", Arrival::At(moment)), Points::from_hundredths(raw));
        let (score, steps, _) = policy(LATE, &row).apply(&who, &vec![broken_rule(); broken], &[], Some(raw));
        prop_assert_eq!(score, Some(steps.iter().fold(raw, |sum, step| sum + step.points)));
        prop_assert!(score >= Some(Points::ZERO));
        prop_assert!(row.contains(",x") || score <= Some(raw));
    }
}
