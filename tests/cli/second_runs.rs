//! A failure counts only when it has been seen twice. Unconfined, a program can keep count of its own runs.

use crate::support::{Place, RIGHT, WRONG_ON_TWO, student, verdicts};

const UNCONFINED: [&str; 3] = ["--no-sandbox", "--jobs", "1"];

/// A program that does each of `turns` in turn on the input 2, and logs every run as `NAME INPUT`.
fn in_turns(place: &Place, name: &str, turns: &[&str]) {
    let log = place.path("log").display().to_string();
    let arms: String =
        turns.iter().enumerate().map(|(turn, action)| format!("{}) {action}; exit;; ", turn + 1)).collect();
    let script = format!(
        "read n; echo {name} $n >>{log}\n[ $n = 2 ] && case $(grep -c '^{name} 2' {log}) in {arms}esac\necho $((n * 2))"
    );
    place.write(&format!("class/{name}.sh"), script);
}

#[test]
fn a_failure_is_run_again_after_the_rest_of_the_class_and_then_remembered() {
    let place = Place::with_doubling("");
    in_turns(&place, "a", &["echo 5", "echo 5"]);
    in_turns(&place, "b", &["kill -SEGV $$"]);
    let results = place.grade(&UNCONFINED);
    assert_eq!(verdicts(student(&results, "a")), ["passed", "wrong_output", "passed"]);
    assert_eq!(student(&results, "b")["score"], 100);
    assert!(["a", "b"].iter().all(|id| student(&results, id).get("unstable").is_none()));
    place.grade(&UNCONFINED);
    assert_eq!(place.read("log"), "a 3\na 2\na 1\nb 3\nb 2\nb 1\na 2\nb 2\n");
}

#[test]
fn an_unstable_program_is_decided_by_a_third_run_and_everyone_is_told() {
    let place = Place::with_doubling("");
    in_turns(&place, "lucky-once", &["echo 5", "echo 4", "echo 6"]);
    in_turns(&place, "unlucky-once", &["echo 5"]);
    place.write("class/steady.sh", WRONG_ON_TWO);
    let ran = place.grader(&[&["grade", "double", "class"], &UNCONFINED[..]].concat()).exits(0);
    ran.prints("2 programs gave different results on two runs of one case: lucky-once and unlucky-once");
    let scores = |results: &serde_json::Value| {
        ["lucky-once", "steady", "unlucky-once"]
            .map(|id| (student(results, id)["score"].as_f64().unwrap(), student(results, id)["unstable"] == true))
    };
    let decided = [(66.67, true), (66.67, false), (100.0, true)];
    assert_eq!(scores(&place.json("results/double/results.json")), decided);
    assert!(place.read("results/double/feedback/lucky-once.txt").contains("Your program is unstable"));
    assert!(!place.read("results/double/feedback/steady.txt").contains("unstable"));
    assert_eq!(scores(&place.grade(&UNCONFINED)), decided);
    assert_eq!(scores(&place.grade(&["--no-sandbox", "--no-cache"]))[0], (100.0, false));
}

#[test]
fn a_program_that_seeds_itself_with_the_time_is_found_out_once_the_rest_of_the_class_has_run() {
    let place = Place::with_doubling("");
    let source = "#include <stdio.h>\n#include <stdlib.h>\n#include <time.h>\nint main(void) { srand(time(0)); printf(\"%d\\n\", rand()); }";
    place.write("class/guesses.c", source);
    place.write("class/takes-a-second.sh", format!("sleep 0.4; {RIGHT}"));
    assert_eq!(student(&place.grade(&["--jobs", "1"]), "guesses")["unstable"], true);
}

#[test]
fn a_build_that_fails_once_is_tried_again_and_one_that_fails_twice_is_remembered() {
    let place = Place::with_doubling("");
    place.configure(
        "[languages.b]\nextensions = ['b']\nbuild = ['/bin/sh', '{main}', 'build']\nrun = ['/bin/sh', '{dir}/{main}']",
    );
    let log = place.path("log").display().to_string();
    for (name, failures) in [("once", 1), ("twice", 2)] {
        let build = format!("echo {name} >>{log}; [ $(grep -c {name} {log}) -gt {failures} ]; exit");
        place.write(&format!("class/{name}/main.b"), format!("if [ \"$1\" ]; then {build}; fi\n{RIGHT}"));
    }
    for _ in 0..2 {
        let results = place.grade(&UNCONFINED);
        assert_eq!(student(&results, "once")["score"], 100);
        assert_eq!(student(&results, "twice")["status"], "build_failed");
        assert_eq!(place.read("log"), "once\ntwice\nonce\ntwice\n");
    }
}

#[test]
fn one_second_run_confirms_the_failures_of_its_kind_and_no_others() {
    let place = Place::with_doubling("");
    let log = place.path("log").display().to_string();
    let crash_once = format!("[ $n = 1 ] && [ $(grep -c 1 {log}) = 1 ] && kill -SEGV $$");
    place.write("class/a.sh", format!("read n; echo $n >>{log}; {crash_once}; echo 2"));
    assert_eq!(verdicts(student(&place.grade(&UNCONFINED), "a")), ["wrong_output", "wrong_output", "passed"]);
    assert_eq!(place.read("log"), "3\n2\n1\n3\n1\n");
}
