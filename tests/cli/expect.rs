//! `expect`, `reference` and `init`, as a teacher uses them.

use std::fs;

use crate::support::{Place, RIGHT, Ran, repository, student};

fn with_reference(script: &str) -> Place {
    let place = Place::with_doubling("reference = { source = 'reference.sh' }");
    place.write("reference.sh", script);
    place.write("class/right.sh", RIGHT);
    place
}

#[test]
fn the_shipped_cases_are_valid_fair_and_agree_with_the_references() {
    let ran = Place::new().grader(&["expect", "--check", "--config", &repository("grader.toml")]).exits(0);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    ran.prints("bomb-matrix: 48 cases: 48 up to date").prints("gold-miner: 50 cases: 50 up to date");
}

#[test]
fn missing_answers_are_written_and_stale_ones_only_on_request() {
    let place = with_reference(RIGHT);
    place.write("cases/double/new/input.txt", "21\n");
    place.write("cases/double/more/two/expected.txt", "5\n");
    place
        .grader(&["expect", "--check"])
        .exits(1)
        .prints("missing   cases/double/new/expected.txt")
        .prints("stale     cases/double/more/two/");
    assert!(!place.path("cases/double/new/expected.txt").exists());

    place.grader(&["expect", "double"]).exits(0).tells("--update");
    assert_eq!(place.read("cases/double/new/expected.txt"), "42\n");
    assert_eq!(place.read("cases/double/more/two/expected.txt"), "5\n");

    place.grader(&["expect", "--update"]).exits(0).prints("replaced");
    assert_eq!(place.read("cases/double/more/two/expected.txt"), "4\n");
    place.grader(&["expect", "--check"]).exits(0);
}

#[test]
fn grading_takes_a_missing_answer_from_the_reference_and_stops_at_a_stale_one() {
    let place = with_reference(RIGHT);
    place.write("cases/double/new/input.txt", "21\n");
    assert_eq!(student(&place.grade(&[]), "right")["cases"].as_array().unwrap().len(), 4);
    assert!(!place.path("cases/double/new/expected.txt").exists());

    let before = place.read("results/double/results.json");
    place.write("reference.sh", "read n; echo $((n == 3 ? 7 : n * 2))");
    place
        .grader(&["grade", "double", "class"])
        .exits(2)
        .tells("cases/double/more/three/expected.txt differs")
        .tells("--update");
    assert_eq!(place.read("results/double/results.json"), before);
}

#[test]
fn an_answer_that_varies_or_a_reference_that_fails_is_refused() {
    for (script, cause) in [("date +%s", "varies from run to run"), ("echo partial; echo oops >&2; exit 1", "oops")] {
        let place = with_reference(script);
        place.write("cases/double/new/input.txt", "21\n");
        place.grader(&["expect", "--update"]).exits(2).prints(cause);
        assert!(!place.path("cases/double/new/expected.txt").exists());
        assert_eq!(place.read("cases/double/more/two/expected.txt"), "4\n");
    }
}

#[test]
fn invalid_and_unsettled_inputs_never_become_cases() {
    let place = Place::new();
    place.grader(&["init"]).exits(0);
    let inputs = [
        ("gold-miner/bad", "1 1 0\nQ\n"),
        ("gold-miner/open", "1 2 2\nG\nC\nDIG 0\nDIG 0\n"),
        ("bomb-matrix/odd", "1 1\nB\n"),
        ("bomb-matrix/stuck", "1 3\nB X B\n"),
    ];
    for (name, input) in inputs {
        place.write(&format!("cases/{name}/input.txt"), input);
    }
    let ran = place
        .grader(&["expect"])
        .exits(2)
        .prints("bad/input.txt is invalid: line 2")
        .prints("open/input.txt is unsettled");
    assert_eq!(ran.stdout.matches("refused   ").count(), 4);
    assert!(inputs.iter().all(|(name, _)| !place.path(&format!("cases/{name}/expected.txt")).exists()));
    place
        .grader(&["grade", "gold-miner", &repository("examples/gold-miner")])
        .exits(2)
        .tells("open/input.txt is unsettled");
}

#[test]
fn reference_prints_the_exact_bytes() {
    let place = Place::new();
    place.write("board", "\u{FEFF}2 3 \r\nO B O\r\n\r\nB B B \r\n\r\n");
    assert_eq!(place.grader(&["reference", "bomb-matrix", "board"]).exits(0).bytes, b"132");
    place.write("mine", "3 1 1\nB B G\nDIG 0\n");
    let piped = Ran::of(place.command(&["reference", "gold-miner"]).stdin(fs::File::open(place.path("mine")).unwrap()));
    assert_eq!(piped.exits(0).bytes, b"FINAL BAG:\n\nFINAL MAP:\n_ _ G \n");
    place.grader(&["reference", "bomb-matrix", "mine"]).exits(2).tells("mine: line 1");

    let place = with_reference(RIGHT);
    assert_eq!(place.grader(&["reference", "double", "cases/double/more/three/input.txt"]).exits(0).bytes, b"6\n");
}

#[test]
fn init_writes_a_working_course_and_overwrites_nothing() {
    let place = Place::new();
    place.grader(&["init", "new course"]).exits(0);
    place.grader(&["expect", "--check", "--config", "new course/grader.toml"]).exits(0);
    place.write("new course/grader.toml", "# mine");
    place.grader(&["init", "new course"]).exits(2).tells("grader.toml");
    assert_eq!(place.read("new course/grader.toml"), "# mine");
}

#[test]
fn a_reference_that_fails_gives_no_expected_output_even_where_exit_codes_are_ignored() {
    let place = Place::new();
    place.configure("reference = { source = 'reference.sh' }\nexit = 'ignore'");
    place.write("cases/double/one/input.txt", "1\n");
    for failing in ["exit 1", "echo 2; echo Traceback >&2; exit 1"] {
        place.write("reference.sh", failing);
        place.grader(&["expect"]).exits(2).prints("refused");
        assert!(!place.path("cases/double/one/expected.txt").exists());
    }
    place.write("reference.sh", "echo 2; exit 1");
    place.grader(&["expect"]).exits(0).prints("1 written");
}
