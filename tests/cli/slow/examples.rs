//! The example classes get the scores that are listed here.

use super::unit_tests::python::has_pytest;
use crate::support::{Place, can_run, has_tool, repository, students, tally};

fn assert_class(assignment: &str, listed: &[(&str, f64, &str)]) {
    let place = Place::new();
    let ran = place.grader(&["grade", assignment, &repository(&format!("examples/{assignment}"))]).exits(0);
    let results = place.json(&format!("results/{assignment}/results.json"));
    let found: Vec<_> = students(&results)
        .iter()
        .map(|one| (one["id"].as_str().unwrap(), one["score"].as_f64().unwrap(), tally(one)))
        .collect();
    assert_eq!(found, listed.iter().map(|&(id, score, tally)| (id, score, tally.to_owned())).collect::<Vec<_>>());

    let sheet = place.read(&format!("results/{assignment}/grades.csv"));
    assert!(sheet.starts_with("student,score,max_score,status,"));
    for (id, score, tally) in listed {
        let status = if *tally == "build_failed" { tally } else { "graded" };
        assert!(sheet.contains(&format!("\n{id},{score},100,{status},")), "{id} in {sheet}");
        assert!(
            ran.stdout.lines().any(|line| line.contains(id) && line.contains(&format!(" {score:.2} "))),
            "{}",
            ran.stdout
        );
    }
}

#[test]
fn the_gold_miner_class() {
    assert_class(
        "gold-miner",
        &[
            ("s01-correct", 100.0, "50 passed"),
            ("s02-correct-in-c", 100.0, "50 passed"),
            ("s03-several-files", 82.0, "41 passed, 9 wrong_output"),
            ("s04-clover-whole-map", 82.0, "41 passed, 9 wrong_output"),
            ("s05-no-trailing-space", 6.0, "3 passed, 47 wrong_output"),
            ("s06-crash", 84.0, "8 crashed, 42 passed"),
            ("s07-endless-loop", 98.0, "49 passed, 1 time_limit"),
            ("s08-too-much-memory", 98.0, "1 memory_limit, 49 passed"),
            ("s09-endless-output", 96.0, "2 output_limit, 48 passed"),
            ("s10-build-error", 0.0, "build_failed"),
        ],
    );
}

#[test]
fn the_bomb_matrix_class() {
    assert_class(
        "bomb-matrix",
        &[
            ("s01-correct", 100.0, "48 passed"),
            ("s02-no-header", 100.0, "48 passed"),
            ("s03-far-pair", 58.33, "28 passed, 20 wrong_output"),
            ("s04-final-newline", 0.0, "48 wrong_output"),
            ("s05-final-newline", 0.0, "48 wrong_output"),
            ("s06-prints-answer", 0.0, "48 no_output"),
            ("s07-fixed-file-names", 0.0, "48 no_output"),
            ("s08-endless-loop", 95.83, "46 passed, 2 time_limit"),
            ("s09-too-much-memory", 95.83, "2 memory_limit, 46 passed"),
            ("s10-endless-output", 95.83, "2 output_limit, 46 passed"),
            ("s11-build-error", 0.0, "build_failed"),
        ],
    );
}

#[test]
fn each_student_of_the_roman_course_gets_the_points_of_the_courses_own_tests() {
    if !has_pytest() {
        return;
    }
    let (place, course) = (Place::new(), repository("examples/roman-course"));
    place.grader(&["grade", "roman", &format!("{course}/class"), "--config", &course, "--out", "out"]).exits(0);
    let scores: Vec<_> = students(&place.json("out/results.json")).iter().map(|one| one["score"].as_f64()).collect();
    assert_eq!(scores, [100.0, 60.0, 80.0, 20.0].map(Some));
}

#[test]
fn each_student_of_the_queue_course_gets_points_for_their_class_and_for_their_tests() {
    if !can_run(std::path::Path::new("/usr/include/doctest/doctest.h").exists(), "doctest") || !has_tool("valgrind") {
        return;
    }
    let (place, course) = (Place::new(), repository("examples/queue-course"));
    place.grader(&["grade", "queue", &format!("{course}/class"), "--config", &course, "--out", "out"]).exits(0);
    let scores: Vec<_> = students(&place.json("out/results.json")).iter().map(|one| one["score"].as_f64()).collect();
    assert_eq!(scores, [105.0, 35.0, 85.0, 15.0, 0.0].map(Some));
    for (id, told) in [
        ("s02-wraps-list", "<list>"),
        ("s02-wraps-list", "faults/cannot-refill"),
        ("s03-leaks", "memory leak: what is allocated at Queue.h:18 is never freed"),
        ("s03-leaks", "The hidden tests in bonus did not build: the name reverse is missing."),
        (
            "s04-last-in",
            "A right solution fails 1 test of test_queue.cpp, which will count for nothing: pops the newest.",
        ),
        ("s05-starter", "No tests of your own were found. Hand in files that are named like test_*.cpp."),
    ] {
        let feedback = place.read(&format!("out/feedback/{id}.txt"));
        assert!(feedback.contains(told), "{feedback}");
    }
}

#[test]
fn each_student_of_the_pick_course_loses_the_cases_of_their_own_mistake() {
    if !has_tool("python3") {
        return;
    }
    let (place, config) = (Place::new(), repository("examples/pick/grader.toml"));
    place.grader(&["expect", "--check", "--config", &config]).exits(0).prints("8 up to date");
    place.grader(&["grade", "pick", &repository("examples/pick/class"), "--config", &config, "--out", "out"]).exits(0);
    let results = place.json("out/results.json");
    let lost = |student: &serde_json::Value| {
        let failed = student["cases"].as_array().unwrap().iter().filter(|run| run["verdict"] != "passed");
        failed.map(|run| run["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        students(&results).iter().map(lost).collect::<Vec<_>>(),
        [
            "",
            "edges/column-zero sample/no-arguments",
            "edges/missing-file sample/no-arguments",
            "writing/old-file",
            "edges/missing-file"
        ]
    );
}
