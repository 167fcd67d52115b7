//! Every command that gives a score applies the marks and adjustments as they are now, or says why it does not.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Place, RIGHT, Ran, Started, WRONG_ON_TWO, student};

const MARKS: &str = "grader-marks/double.csv";
const GRADE: [&str; 3] = ["grade", "double", "class"];

fn class(keys: &str) -> Place {
    let place = Place::with_doubling(&format!("adjustments = 'a.csv'\n{keys}"));
    adjust(&place, "");
    place.write("class/ann.sh", RIGHT);
    place.write("class/bo.sh", WRONG_ON_TWO);
    place
}

fn adjust(place: &Place, rows: &str) {
    place.write("a.csv", format!("student,extension,score,reason\n{rows}"));
}

fn mark(place: &Place, rows: &str) {
    place.write(MARKS, format!("student,points,comment\n{rows}"));
}

#[test]
fn a_report_has_the_appeal_and_the_mark_that_came_after_the_grading() {
    let place = class("");
    place.grader(&[&GRADE[..], &["--out", "../far/out"]].concat()).exits(0);
    let stored = place.read("../far/out/results.json");
    adjust(&place, "bo,,80,Appeal\nzed,,50,By mail\n");
    mark(&place, "ann,-3,Names\n");
    place.write("roster.csv", "Student ID,double\nann,\nbo,\n");
    let filled = place.grader(&["report", "../far/out", "--gradebook", "roster.csv"]).exits(0);
    assert_eq!(filled.tells("names zed, whom these results lack").stdout, "Student ID,double\nann,97\nbo,80\n");
    let from_afar =
        Ran::of(place.command(&["report", "out/results.json", "--format", "csv"]).current_dir(place.path("../far")));
    from_afar.exits(0).prints("\nann,97,").tells("that the files in out lack");
    assert_eq!(place.read("../far/out/results.json"), stored);

    adjust(&place, "bo,,lots,Appeal\n");
    assert_eq!(place.grader(&["report", "../far/out"]).exits(2).tells("a.csv: line 2").stdout, "");
}

#[test]
fn results_that_were_moved_away_are_as_stored_unless_their_course_is_named() {
    let place = class("");
    place.grade(&[]);
    mark(&place, "ann,-3,Names\n");
    let report = |words: &[&str]| place.grader(&[&["report", "--format", "csv"], words].concat()).exits(0);
    fs::rename(place.path("results"), place.path("last-year")).unwrap();
    report(&["last-year/double"]).prints("\nann,100,").tells("are as stored");
    report(&["last-year/double", "--config", "grader.toml"]).prints("\nann,97,");
    place.write("results/double/results.json", place.read("last-year/double/results.json"));
    report(&["results/double"]).prints("\nann,97,");
}

#[test]
fn a_merge_has_the_marks_that_came_after_its_shards() {
    let place = class("");
    for (shard, out) in [("1/2", "one"), ("2/2", "two")] {
        place.grader(&[&GRADE[..], &["--shard", shard, "--out", out]].concat()).exits(0);
    }
    mark(&place, "ann,-3,Names\n");
    place.grader(&["merge", "one", "two", "--out", "results/double"]).exits(0);
    assert_eq!(student(&place.json("results/double/results.json"), "ann")["score"], 97);
    place.grader(&["merge", "one", "two", "--out", "joined"]).exits(0).tells("are as stored");
}

#[test]
fn two_regrades_of_one_student_at_once_keep_both_and_everyones_new_marks() {
    let place = class("");
    place.write("class/cy.sh", WRONG_ON_TWO);
    place.grade(&[]);
    mark(&place, "ann,-3,Names\n");
    let lock = File::open(place.path("results/double")).unwrap();
    lock.lock().unwrap();
    let regrades = ["bo", "cy"].map(|id| {
        place.write(&format!("class/{id}.sh"), format!("# By {id}.\n{RIGHT}"));
        let mut command = place.command(&[&GRADE[..], &["--student", id]].concat());
        let mut regrade = Started(command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
        let mut told = BufReader::new(regrade.0.stderr.as_mut().unwrap()).lines();
        assert!(told.any(|line| line.unwrap().starts_with("Did ")));
        regrade
    });
    lock.unlock().unwrap();
    assert_eq!(regrades.map(|mut regrade| regrade.0.wait().unwrap().code()), [Some(0); 2]);
    let results = place.json("results/double/results.json");
    assert_eq!(["ann", "bo", "cy"].map(|id| &student(&results, id)["score"]), [97, 100, 100]);
    let details = place.path("results/double/details").read_dir().unwrap();
    let code: String = details.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!(code.contains("# By bo.") && code.contains("# By cy."));
}

#[test]
fn marks_that_the_file_has_lost_are_named_and_copied() {
    let place = class("");
    mark(&place, "ann,-3,Names\nbo,,A long careful comment\n");
    place.grade(&[]);
    mark(&place, "ann,-2,Names\n");
    let loss = "no longer has 1 mark that the results held:\n  bo: A long careful comment\n";
    place.grader(&["report", "results/double"]).exits(0).tells(loss);
    place.grader(&GRADE).exits(0).tells(loss).tells("replaced-1");
    assert!(place.read("results/double/replaced-1/results.json").contains("A long careful comment"));

    fs::remove_file(place.path(MARKS)).unwrap();
    place.grader(&["report", "results/double"]).exits(2).tells("is missing or empty");
    place.grader(&[&GRADE[..], &["--student", "bo"]].concat()).exits(0).tells("ann: -2 Names");
    assert!(place.read("results/double/replaced-2/results.json").contains("Names"));
}

#[test]
fn an_override_that_has_come_to_lower_a_score_is_named() {
    let place = class("");
    adjust(&place, "bo,,80,Appeal\n");
    assert!(!place.grader(&GRADE).exits(0).stderr.contains("warning"));
    place.write("class/bo.sh", RIGHT);
    for command in [&GRADE[..], &["report", "results/double"]] {
        place.grader(command).exits(0).tells("less than the work now earns to bo (80 in place of 100)");
    }
}

#[test]
fn an_extension_that_makes_another_attempt_the_best_asks_for_a_regrade() {
    let place = class("attempts = 'best'\nlate = { due = '2026-10-04 20:00', zone = 'UTC', per_day = '20%' }");
    for (day, program) in [(4, WRONG_ON_TWO), (7, RIGHT)] {
        place.write(&format!("download/HW_cy_attempt_2026-10-0{day}-12-00-00_main.sh"), program);
    }
    place.grader(&["grade", "double", "download"]).exits(0);
    let report = || place.grader(&["report", "results/double", "--format", "csv"]);
    adjust(&place, "cy,1,,Illness\n");
    report().exits(0).prints("\ncy,66.67,");
    adjust(&place, "cy,2,,Illness\n");
    report().exits(2).tells("another attempt is the best for cy");
    place.grader(&["grade", "double", "download"]).exits(0);
    report().exits(0).prints("\ncy,80,");
}

#[test]
fn a_team_of_one_that_is_one_slip_from_another_is_named() {
    let place = class("teams = 'teams.csv'");
    for (teams, is_slip) in [
        (["falcons", "falocns"], true),
        (["team 12", "team-12"], true),
        (["team 1", "team 2"], false),
        (["Team A", "Team B"], false),
        (["red", "blue"], false),
    ] {
        place.write("teams.csv", format!("team,student\n{0},ann\n{0},cy\n{1},bo\n", teams[0], teams[1]));
        assert_eq!(place.grader(&GRADE).exits(0).stderr.contains("bo is alone in the team"), is_slip, "{teams:?}");
    }
}
