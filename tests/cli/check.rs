//! `check`, as a student uses it.

use std::fs;
use std::process::Stdio;

use crate::support::{Place, RIGHT, Started, WRONG_ON_TWO, eventually, repository, verdicts};

#[test]
fn it_works_in_an_empty_folder_and_writes_nothing_there() {
    let place = Place::new();
    place.write("x.cpp", fs::read(repository("examples/gold-miner/s01-correct.cpp")).unwrap());
    let ran = place.grader(&["check", "gold-miner", "x.cpp"]).exits(0).tells("built-in").prints("Score: 100 of 100");
    assert_eq!(ran.stdout.lines().filter(|line| line.starts_with("PASS")).count(), 50);
    assert_eq!(fs::read_dir(place.path("")).unwrap().count(), 1);
}

#[test]
fn a_failure_shows_the_input_the_place_the_diff_and_a_command_that_repeats_it() {
    let place = Place::with_doubling("");
    place.write("my work.sh", "read n; [ $n = 2 ] && printf '4 \\r\\n' || echo $((n * 2))");
    let ran = place.grader(&["check", "double", "my work.sh"]).exits(1);
    let explanation = "\nFAIL  more/two  wrong output, first at line 1, column 2\n      input     2\n      expected  1 │ 4↵\n      got       1 │ 4·\\r↵\n";
    ran.prints(explanation)
        .prints("Run it again: grader check double 'my work.sh' --case more/two\n")
        .prints("Score: 66.67 of 100");
}

#[test]
fn near_misses_and_crashes_are_put_in_words() {
    let place = Place::with_doubling("");
    place.case("sample/one", "1\n", "Two\n");
    for (script, words) in [
        ("printf Two", "Only a final newline differs"),
        ("echo 'Two '", "Only spaces at the ends of lines"),
        ("printf 'Two\\r\\n'", "CRLF"),
        ("echo TWO", "Only letter case"),
        ("printf 'Two\\0\\n'", "Two\\x00↵"),
        ("printf '\\033[2J' >&2; exit 4", "\\x1b[2J"),
        ("echo Two; exit 4", "crashed: exited with code 4"),
        ("kill -SEGV $$", "segmentation fault"),
        ("printf 'Traceback (most recent call last):\\nMemoryError\\n' >&2; exit 1", "memory limit: asked for more"),
        ("kill -FPE $$", "divided an integer by zero"),
    ] {
        place.write("main.sh", script);
        let ran = place.grader(&["check", "double", "main.sh", "--case", "sample"]).exits(1).prints(words);
        assert!(!ran.stdout.contains(['\x1b', '\0', '\r']));
    }
}

#[test]
fn a_missing_output_file_is_explained() {
    let place = Place::with_doubling("args = ['{input}', '{output}']\nexit = 'ignore'");
    for (script, words) in [
        ("echo $(($(cat $1) * 2))", "printed to standard output instead"),
        ("echo 2 >answer.txt", "wrote answer.txt instead"),
        ("cat \"input1.txt\" || exit", "source names input1.txt"),
        ("kill -SEGV $$", "segmentation fault"),
    ] {
        place.write("main.sh", script);
        place.grader(&["check", "double", "main.sh"]).exits(1).prints("no output").prints(words);
    }
    place.write("main.sh", "echo $(($(cat $1) * 2)) >$2; echo noise; kill -SEGV $$");
    place.grader(&["check", "double", "main.sh"]).exits(0);
}

#[test]
fn file_names_differ_from_case_to_case() {
    let place = Place::with_doubling("args = ['in={input};out={output}']");
    place.case("more/same-as-two", "2\n", "4\n");
    place.write("main.sh", "echo $1 >&2");
    let results = place.grader(&["check", "double", "main.sh", "--json"]).exits(1).json();
    let cases = results["students"][0]["cases"].as_array().unwrap();
    let names: std::collections::HashSet<_> =
        cases.iter().map(|case| case["failure"]["stderr"].as_str().unwrap()).collect();
    assert!(names.len() == 4 && names.iter().all(|name| !name.contains('/') && name.len() < 50), "{names:?}");
}

#[test]
fn a_failed_build_shows_the_first_errors() {
    let place = Place::with_doubling("");
    let errors: String =
        (0..200).map(|number| format!("int f{number}(void) {{ return missing{number}; }}\n")).collect();
    place.write("main.c", format!("{errors}int main(void) {{}}\n"));
    let ran = place.grader(&["check", "double"]).exits(1).prints("main.c:1:").prints("Score: 0 of 100");
    assert!(ran.stdout.lines().count() < 30, "{}", ran.stdout);
}

#[test]
fn cases_are_picked_by_name_group_or_pattern_and_the_mode_by_option() {
    let place = Place::with_doubling("");
    place.write("main.sh", WRONG_ON_TWO);
    for (pattern, expected) in
        [("more/two", &["wrong_output"][..]), ("more", &["passed", "wrong_output"]), ("*e", &["passed", "passed"])]
    {
        let results = place.grader(&["check", "double", "main.sh", "--json", "--case", pattern]).json();
        assert_eq!(verdicts(&results["students"][0]), expected);
    }
    place.grader(&["check", "double", "main.sh", "--case", "more/too"]).exits(2).tells("nearest name is more/two");
    place.write("main.sh", "read n; echo \" $((n * 2)) \"");
    for (mode, code) in [("exact", 1), ("trim", 1), ("tokens", 0)] {
        place.grader(&["check", "double", "main.sh", "--compare", mode]).exits(code);
    }
}

#[test]
fn watching_checks_again_on_save() {
    let place = Place::with_doubling("");
    place.write("work/main.sh", WRONG_ON_TWO);
    let printed = fs::File::create(place.path("printed")).unwrap();
    let _watcher = Started(
        place.command(&["check", "double", "work", "--watch"]).stdout(printed).stderr(Stdio::null()).spawn().unwrap(),
    );
    eventually("the first score is printed", || place.read("printed").contains("Score: 66.67"));
    place.write("work/main.sh", RIGHT);
    eventually("the second score is printed", || place.read("printed").contains("Score: 100"));
}

#[test]
fn the_command_that_repeats_a_case_keeps_the_options_that_judge_it() {
    let place = Place::with_doubling("");
    place.write("main.sh", "echo 4");
    let ran = place.grader(&["check", "double", "main.sh", "--config", "grader.toml", "--compare", "trim"]);
    ran.exits(1).prints("grader check double main.sh --case sample/one --config grader.toml --compare trim\n");
}
