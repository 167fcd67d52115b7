//! `lint`, with `grep` for a linter. slow/linters.rs has the real ones.

use serde_json::{Value, json};

use crate::support::{Place, RIGHT, student, without_timings};

const GREP: &str = "grep -nH -f rules.txt {files} | sed 's/:#/: /'";

fn place_with(command: &str, keys: &str) -> Place {
    let place = Place::with_doubling(&format!(
        "lint = {{ command = '''{command}''', per_finding = 0.5, files = ['style/rules.txt'] {keys} }}"
    ));
    place.write("style/rules.txt", "TODO\n");
    place.write("class/clean/main.sh", RIGHT);
    place.write("class/messy/it's $(mine).sh", format!("{RIGHT}#TODO one\n#TODO two\n#TODO <b>\n"));
    place
}

fn scores(results: &Value) -> [&Value; 2] {
    ["clean", "messy"].map(|id| &student(results, id)["score"])
}

#[test]
fn findings_cost_one_line_of_the_score_and_are_shown_with_their_place() {
    let place = place_with(GREP, "");
    place.write("class/messy/rules.txt", "nothing\n");
    let results = place.grade(&[]);
    assert_eq!(scores(&results), [&json!(100), &json!(98.5)]);
    let reason = "style: 3 findings of the linter, at 0.5 each";
    assert_eq!(
        student(&results, "messy")["adjustments"],
        json!([{ "kind": "lint", "points": -1.5, "reason": reason }])
    );
    assert!(place.read("results/double/feedback/messy.txt").contains("it's $(mine).sh:3: TODO two"));
    place.grader(&["check", "double", "class/messy"]).prints("it's $(mine).sh:2: TODO one").prints("Score: 98.5");

    place.write("style/rules.txt", "one\n");
    place.grader(&["grade", "double", "class"]).exits(0).prints("98.50 →  99.50  adjustment -0.5 (style: 1 finding");
    assert_eq!(scores(&place_with(GREP, ", most = 1").grade(&[])), [100, 99]);
}

#[test]
fn only_the_students_own_files_count_in_whatever_form_the_pattern_gives() {
    let command = r#"for f in {files} given.sh; do grep -nH TODO "$PWD/$f" | sed 's/:\([0-9]*\):#/(\1) /'; done >&2"#;
    let place = place_with(command, r", pattern = '^(?<file>.+)\((?<line>\d+)\) (?<message>.+)'");
    place.write("given.sh", "#TODO\n");
    place.write("grader.toml", place.read("grader.toml") + "provided = ['given.sh']\n");
    place.write("class/messy/main.sh", RIGHT);
    assert_eq!(scores(&place.grade(&[])), [&json!(100), &json!(98.5)]);
}

#[test]
fn only_a_script_is_executable_and_a_finding_that_is_printed_twice_counts_twice() {
    let place = place_with(r#"for f in {files} {files}; do [ ! -x "$f" ] || echo "$f:1: executable"; done"#, "");
    place.write("class/clean/main.sh", format!("#!/bin/sh\n{RIGHT}"));
    assert_eq!(scores(&place.grade(&[])), [99, 100]);
}

#[test]
fn a_linter_that_does_not_work_gives_no_score_and_one_that_fails_on_some_code_costs_nothing() {
    for command in ["unheard-of {files}", "unheard-of {files} | cat", "echo bad option; exit 2"] {
        let place = place_with(command, "");
        place.grader(&["grade", "double", "class"]).exits(3).tells("Install it, or mend `lint`");
        assert_eq!(scores(&place.json("results/double/results.json")), [&Value::Null; 2], "{command}");
    }
    for crash in ["echo Traceback; exit 1", "echo main.sh:1: so far; kill -SEGV $$"] {
        let place = place_with(&format!("if grep -q TODO {{files}}; then {crash}; fi"), "");
        for _ in ["afresh", "with the cache"] {
            place.grader(&["grade", "double", "class"]).exits(0).tells("the linter failed on the code of messy");
            assert_eq!(scores(&place.json("results/double/results.json")), [100, 100]);
        }
        assert!(place.read("results/double/feedback/messy.txt").contains("no points were taken for style"));
    }
}

#[test]
fn shards_and_kits_take_the_same_points() {
    let place = place_with(GREP, "");
    for shard in ["1/2", "2/2"] {
        place.grader(&["grade", "double", "class", "--shard", shard, "--out", &shard[..1]]).exits(0);
    }
    place.grader(&["merge", "1", "2", "--out", "merged"]).exits(0);
    assert_eq!(without_timings(place.json("merged/results.json")), without_timings(place.grade(&["--no-cache"])));
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0).tells("`kit_setup`");
    place.grader(&["check", "double", "class/messy", "--config", "kit"]).prints("Score: 98.5");
}

#[test]
fn without_a_case_the_score_starts_from_full_points_in_a_kit_too() {
    let place = place_with(GREP, "");
    std::fs::remove_dir_all(place.path("cases")).unwrap();
    assert_eq!(scores(&place.grade(&[])), [&json!(100), &json!(98.5)]);
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    place.grader(&["check", "double", "class/messy", "--config", "kit"]).prints("Score: 98.5");
}

#[test]
fn in_a_project_the_linter_has_the_projects_files_and_no_settings_of_the_students() {
    let place = Place::new();
    place.configure(&format!(
        "project = 'template'\nsubmit = ['**']\nsetup = 'echo TODO > made.txt'\nsuites.all.command = 'true'\n\
         lint = {{ command = '''cat made.txt >> rules.txt; {GREP}''', per_finding = 1 }}"
    ));
    place.write("template/rules.txt", "FIXME\n");
    place.write("template/main.sh", "");
    place.write("class/one/rules.txt", "nothing\n");
    place.write("class/one/main.sh", "#FIXME\n#TODO\n");
    assert_eq!(student(&place.grade(&[]), "one")["score"], 98);
}

#[test]
fn every_program_of_a_problem_set_is_linted() {
    let place = place_with(GREP, "");
    for question in ["q1", "q2", "q3"] {
        let list = format!("main = '{question}.sh'\n[[case]]\nname = 'a'\nexpected = ''\n");
        place.write(&format!("cases/set/{question}/cases.toml"), list);
    }
    place.write("grader.toml", place.read("grader.toml") + "cases = 'cases/set'\n");
    for (file, text) in [("q1.sh", "#TODO 1\n"), ("q2.sh", "#TODO 2\n"), ("shared.sh", "#TODO 3\n")] {
        place.write(&format!("one/{file}"), text);
    }
    place.grader(&["check", "double", "one"]).prints("3 findings").prints("q1.sh:1").prints("q2.sh:1");
}

#[test]
fn a_mistake_in_the_keys_is_named() {
    for (keys, told) in [
        (", pattern = '(?<file>.+):(?<line>.+)'", "`pattern` lacks the group `message`"),
        (", pattern = '('", "mend `pattern`"),
        (", most = -1", "cannot be negative"),
        (", only = ['src/*.c']", "names without a folder"),
    ] {
        place_with(GREP, keys).grader(&["grade", "double", "class"]).exits(2).tells(told);
    }
}
