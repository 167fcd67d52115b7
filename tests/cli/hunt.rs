//! `generate` and `hunt`.

use std::collections::HashSet;
use std::fs;

use crate::support::{Place, RIGHT, student, without_timings};

fn generated(place: &Place, assignment: &str) -> Vec<String> {
    let mut folders: Vec<_> = fs::read_dir(place.path(&format!("cases/{assignment}/generated")))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    folders.sort_unstable();
    folders.iter().map(|folder| fs::read_to_string(folder.join("input.txt")).unwrap()).collect()
}

#[test]
fn generated_cases_repeat_by_seed_and_are_valid_fair_and_distinct() {
    // The sizes pin what a seed gives, on every machine and in every release.
    for (assignment, bytes) in [("gold-miner", 25774), ("bomb-matrix", 1012)] {
        let [one, other] = ["1", "5"].map(|jobs| {
            let place = Place::new();
            place.grader(&["init"]).exits(0);
            place.grader(&["generate", assignment, "--count", "12", "--seed", "7", "--jobs", jobs]).exits(0);
            place
        });
        assert_eq!(generated(&one, assignment), generated(&other, assignment));
        assert_eq!(generated(&one, assignment).concat().len(), bytes);
        one.grader(&["generate", assignment, "--count", "12", "--seed", "7"]).exits(0);
        assert_eq!(generated(&one, assignment).into_iter().collect::<HashSet<_>>().len(), 24);
        assert!(!one.grader(&["expect", assignment, "--check"]).exits(0).stderr.contains("warning"));
    }
    Place::new().grader(&["generate", "gold-miner"]).exits(2).tells("grader init");
}

/// `double` with inputs from 1 to 1000, which grow with the size.
fn with_generator(keys: &str) -> Place {
    let place = Place::with_doubling(&format!(
        "reference = {{ source = 'right.sh' }}\ngenerator = {{ source = 'make.sh' }}\n{keys}"
    ));
    place.write("right.sh", RIGHT);
    place.write("make.sh", "echo $((1 + $1 % ($2 * 10)))");
    place.write("valid.sh", "read n; [ $n -ge 1 ] && [ $n -le 1000 ] || { echo out of range; exit 1; }");
    place
}

const VALIDATOR: &str = "validator = { source = 'valid.sh' }";

#[test]
fn a_hunt_shrinks_under_the_validator_and_saves_a_case() {
    let place = with_generator(VALIDATOR);
    place.write("main.sh", "read n; echo $((n < 1 || n > 36 ? 7 : n * 2))");
    let hunt = ["hunt", "double", "main.sh", "--time", "2m", "--save", "cases/double/found"];
    place.grader(&hunt).exits(1).prints("input     37\n").prints("--seed 1");
    assert_eq!(
        [place.read("cases/double/found/input.txt"), place.read("cases/double/found/expected.txt")],
        ["37\n", "74\n"]
    );
    place.grader(&["check", "double", "main.sh", "--case", "found"]).exits(1);
    place.grader(&hunt).exits(2).tells("is in use");
    place.grader(&["hunt", "double", "right.sh", "--time", "2s"]).exits(0).prints("agrees with the reference on ");
}

#[test]
fn a_loop_is_shrunk_and_then_confirmed_under_the_real_limit() {
    let place = with_generator(VALIDATOR);
    // From 5 on it is slow enough to look like a loop under the short limit of shrinking, but is within the real one.
    let source = "#include <stdio.h>\n#include <time.h>\nint main(void) { int n; scanf(\"%d\", &n);\n\
        while (n > 8 || (n > 4 && clock() < CLOCKS_PER_SEC / 5)) clock();\nprintf(\"%d\\n\", n * 2); }";
    place.write("main.c", source);
    place
        .grader(&["hunt", "double", "main.c", "--time", "2m", "--save", "found"])
        .exits(1)
        .prints("more than 1s of CPU time");
    assert!(place.read("found/input.txt").trim().parse::<u32>().unwrap() > 8);
}

#[test]
fn a_generator_that_cannot_serve_is_named() {
    let place = with_generator(VALIDATOR);
    for (script, cause) in [
        ("echo 0", "out of range"),
        ("echo 5", "only 1 new valid input"),
        ("date +%N", "two inputs for one seed"),
        ("exit 3", "code 3"),
    ] {
        place.write("make.sh", script);
        place.grader(&["generate", "double", "--count", "2", "--seed", "1"]).exits(2).tells(cause);
        assert!(!place.path("cases/double/generated").exists());
    }
}

#[test]
fn a_class_hunt_repeats_changes_no_score_and_gives_no_hidden_case_away() {
    let place = with_generator(VALIDATOR);
    place.write("class/right.sh", RIGHT);
    place.write("class/lucky.sh", "read n; echo $((n > 20 ? 0 : n * 2))");
    place.write("class/weak.sh", "read n; echo $((n > 1 ? 0 : n * 2))");
    let plain = place.grade(&[]);
    let hunted = without_timings(place.grade(&["--hunt", "20", "--jobs", "1"]));
    assert_eq!(without_timings(place.grade(&["--hunt", "20", "--jobs", "5", "--no-cache"])), hunted);
    for id in ["right", "lucky", "weak"] {
        assert_eq!(student(&hunted, id)["score"], student(&plain, id)["score"]);
    }
    let input = |id| student(&hunted, id)["hunt"]["counterexample"]["input"].as_str();
    assert_eq!([input("right"), input("lucky"), input("weak")], [None, Some("21"), Some("4")]);

    fs::rename(place.path("results/double/counterexamples"), place.path("cases/double/kept")).unwrap();
    assert_eq!(student(&place.grade(&[]), "lucky")["score"], 75);
}

#[test]
fn a_shrink_that_time_cuts_short_says_so() {
    let place = Place::new();
    place.configure("reference.source = 'right.sh'\ngenerator.source = 'make.sh'\nvalidator.source = 'slow.sh'");
    place.write("right.sh", "echo right");
    place.write("make.sh", "echo 5 6 7 8");
    // One cut input takes longer than all the time that shrinking has.
    place.write("slow.sh", "read line; [ \"$line\" = '5 6 7 8' ] || sleep 0.3");
    place.write("main.sh", "echo wrong");
    let hunt = place.grader(&["hunt", "double", "main.sh", "--time", "100ms", "--jobs", "1"]);
    hunt.exits(1).prints("from 8 to 4 bytes").prints("Time ran out while it was being shrunk");
}
