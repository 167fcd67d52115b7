//! What users stored with a release must open in every later one. The fixtures are never edited.

use serde_json::Value;

use crate::slow::unit_tests::python::has_pytest;
use crate::support::{Place, repository, students, verdicts};

const RELEASES: [&str; 2] = ["0.1", "0.2"];

fn fixture(release: &str, path: &str) -> String {
    repository(&format!("tests/fixtures/released/{release}/{path}"))
}

fn stored(release: &str, path: &str) -> String {
    std::fs::read_to_string(fixture(release, path)).unwrap()
}

/// Whether `now` has all that `then` has. It may have gained keys.
fn keeps(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| keeps(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| keeps(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn a_released_course_gives_the_grades_that_it_gave() {
    RELEASES.into_iter().for_each(regrade);
}

fn regrade(release: &str) {
    let (place, config) = (Place::new(), fixture(release, "course/grader.toml"));
    place.write("out/results.json", stored(release, "results/results.json"));
    let regrade =
        place.grader(&["grade", "double", &fixture(release, "course/class"), "--config", &config, "--out", "out"]);
    regrade.exits(0).prints("No score has moved");
    let grades = |results: &Value| -> Vec<String> {
        let line = |one: &Value| {
            format!("{} {} {} {} {:?}", one["id"], one["status"], one["raw_score"], one["score"], verdicts(one))
        };
        students(results).iter().map(line).collect()
    };
    let then: Value = serde_json::from_str(&stored(release, "results/results.json")).unwrap();
    let now = place.json("out/results.json");
    assert_eq!(grades(&now), grades(&then));
    assert!(keeps(&now["cases"], &then["cases"]) && keeps(&now["setup"]["limits"], &then["setup"]["limits"]));
}

#[test]
fn the_other_assignments_of_a_released_course_still_pass_a_right_program() {
    let place = Place::new();
    let mut checks = vec![("0.1", "near", "course/class/s01"), ("0.1", "checked", "course/class/s01")];
    checks.extend(has_pytest().then_some(("0.2", "tested", "course/tested/solution")));
    for (release, assignment, work) in checks {
        let config = fixture(release, "course/grader.toml");
        place.grader(&["check", assignment, &fixture(release, work), "--config", &config]).exits(0);
    }
}

#[test]
fn released_results_open_whole() {
    RELEASES.into_iter().for_each(open_results);
}

fn open_results(release: &str) {
    let place = Place::new();
    let report = |format: &str| place.grader(&["report", &fixture(release, "results"), "--format", format]).exits(0);
    assert!(keeps(&report("json").json(), &serde_json::from_str(&stored(release, "results/results.json")).unwrap()));
    let (now, then) = (report("csv").stdout, stored(release, "results/grades.csv"));
    assert!(
        now.lines().count() == then.lines().count()
            && now.lines().zip(then.lines()).all(|(now, then)| now.starts_with(then))
    );
    for format in ["text", "html", "junit", "gradescope"] {
        report(format).prints("s02");
    }
}

#[test]
fn results_of_a_newer_schema_are_refused_and_kept() {
    let place = Place::with_doubling("");
    place.write("class/s01.sh", "echo 2");
    for newer in
        [stored("0.1", "results/results.json").replacen("\"schema\":1", "\"schema\":2", 1), "{\"schema\": 2}".into()]
    {
        place.write("results/double/results.json", &newer);
        place.grader(&["report", "results/double"]).exits(2).tells("schema 2").tells("Upgrade");
        place.grader(&["grade", "double", "class"]).exits(2).tells("schema 2");
        assert_eq!(place.read("results/double/results.json"), newer);
    }
}

#[test]
fn a_regrade_after_an_upgrade_names_what_changed() {
    let (place, config) = (Place::new(), fixture("0.1", "passed-over/grader.toml"));
    for (assignment, moved) in [
        ("stderr", "100.00 →   0.00  changed case one"),
        ("files", "0.00 → 100.00  changed case one"),
        ("run", "0.00 → 100.00  changed case 1"),
        ("list", "100.00 →  50.00  new case two"),
        ("kattis", "0.00 → 100.00  changed setup: ignore_case and grader's version (docs/upgrading.md"),
        ("near", "0.00 → 100.00  changed setup: grader's version (docs/upgrading.md"),
        ("partial", "100.00 →  50.00  changed setup: checker and grader's version (docs/upgrading.md"),
    ] {
        place.write(
            &format!("{assignment}/results.json"),
            stored("0.1", &format!("passed-over/results/{assignment}.json")),
        );
        let class = fixture("0.1", "passed-over/class");
        place.grader(&["grade", assignment, &class, "--config", &config, "--out", assignment]).exits(0).prints(moved);
    }
}
