//! Points by group, and partial credit, in every report.

use serde_json::Value;

use crate::support::{Place, RIGHT, WRONG_ON_TWO, student};

const GROUPS: &str = "groups.sample = { points = 30 }\ngroups.more = { points = 70, scoring = 'all' }\ngroups.bonus = { points = 5, extra = true }";

fn sum(items: &Value, key: &str) -> f64 {
    items.as_array().unwrap().iter().map(|item| (item[key].as_f64().unwrap() * 100.0).round()).sum::<f64>() / 100.0
}

#[test]
fn every_report_shows_lines_that_add_up_to_the_score() {
    let place = Place::with_doubling(&format!("{GROUPS}\nhand_in = {{ required = ['README'], penalty = 2 }}"));
    place.case("bonus/nine", "9\n", "18\n");
    place.write("class/a.sh", RIGHT);
    place.write("class/b.sh", WRONG_ON_TWO);
    let results = place.grade(&[]);
    let gradescope = place.grader(&["report", "results/double", "--format", "gradescope"]).exits(0).json();
    for (id, raw, score) in [("a", 105, 103), ("b", 35, 33)] {
        let student = student(&results, id);
        assert_eq!([&student["raw_score"], &student["score"], &student["max_score"]], [raw, score, 100]);
        assert_eq!(sum(&student["lines"], "earned"), f64::from(score));
        assert_eq!(sum(&gradescope[id]["tests"], "score"), f64::from(raw));
    }
    let feedback = place.read("results/double/feedback/b.txt").split_whitespace().collect::<Vec<_>>().join(" ");
    for line in
        ["bonus (extra credit) 1 of 1 5.00 of 5.00", "more (all or nothing) 1 of 2 0.00 of 70.00", "-2.00 the required"]
    {
        assert!(feedback.contains(line), "{feedback}");
    }
    place
        .grader(&["check", "double", "class/b.sh"])
        .exits(1)
        .prints("more (all or nothing)")
        .prints("Score: 35 of 100");

    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    place.grader(&["check", "double", "class/b.sh", "--config", "kit"]).exits(0).prints("Score: 30 of 30");
}

#[test]
fn groups_that_cannot_be_meant_are_refused_before_grading() {
    for (groups, cause) in [
        ("groups.more = { points = 101 }", "the assignment only 100"),
        ("groups.mroe = { points = 10 }", "no case is in the group mroe"),
        ("groups.more = { points = 10 }\ngroups.sample = { points = 10 }", "80 points that no case can earn"),
        ("groups.more = { extra = true }", "needs `points`"),
    ] {
        let place = Place::with_doubling(groups);
        place.write("class/a.sh", RIGHT);
        place.grader(&["grade", "double", "class"]).exits(2).tells("grader.toml").tells(cause);
    }
}

#[test]
fn a_checker_gives_partial_credit() {
    let place = Place::with_doubling("checker = { source = 'check.sh' }");
    let checker = |credit: &str| {
        let script = format!(
            "[ $(cat) = $(cat $2) ] || {{ echo {credit} >$3/score_multiplier.txt; echo close >$3/teammessage.txt; }}; exit 42"
        );
        place.write("check.sh", script);
    };
    checker("0.25");
    place.write("cases/double/more/two/case.toml", "hidden = false");
    place.write("class/b.sh", WRONG_ON_TWO);
    let results = place.grade(&[]);
    let runs = &student(&results, "b")["cases"];
    assert_eq!(
        (&student(&results, "b")["score"], &runs[1]["credit"], runs[0].get("credit")),
        (&75.into(), &0.25.into(), None)
    );
    assert!(place.read("results/double/feedback/b.txt").contains("partial credit: the checker gave 25%"));
    place.grader(&["check", "double", "class/b.sh"]).exits(1).prints("PART  more/two").prints("close");

    place.configure("checker = { source = 'check.sh' }\ngroups.more = { scoring = 'all' }");
    assert_eq!(student(&place.grade(&[]), "b")["score"], 33.33);
    checker("1.5");
    place.grader(&["grade", "double", "class"]).exits(3).tells("must hold a number from 0 to 1");
}
