//! Cases that a course already has, checkers and tolerances.

use crate::support::{Place, RIGHT, WRONG_ON_TWO, student, tally, verdicts};

const GRADE: [&str; 3] = ["grade", "double", "class"];

#[test]
fn other_layouts_work_in_place_with_no_reference() {
    for files in [
        ["input1.txt", "ans1.txt", "input2.txt", "ans2.txt", "output2.txt"],
        ["a.in", "a.out", "deep/b.in", "deep/b.ans", "deep/b.out"],
        [
            "data/sample/1.in",
            "data/sample/1.ans",
            "data/secret/g/2.in",
            "data/secret/g/2.ans",
            "data/invalid_input/3.in",
        ],
    ] {
        let place = Place::new();
        place.configure("cases = 'theirs'");
        for (file, text) in files.iter().zip(["1\n", "2\n", "2\n", "4\n", "stale"]) {
            place.write(&format!("theirs/{file}"), text);
        }
        place.write("class/right.sh", RIGHT);
        place.write("class/wrong.sh", WRONG_ON_TWO);
        place.write("class/spaced.sh", "read n; echo \" $((n * 2))\"");
        let results = place.grade(&[]);
        assert_eq!(tally(student(&results, "right")), "2 passed");
        assert_eq!(verdicts(student(&results, "wrong")), ["passed", "wrong_output"]);
        assert_eq!(student(&results, "spaced")["score"], if files[0].starts_with("data") { 100 } else { 0 });
    }
}

#[test]
fn a_file_saved_on_windows_is_named_before_anyone_is_graded() {
    for keys in ["", "reference = { source = 'class/right.sh' }"] {
        let place = Place::with_doubling(keys);
        place.write("class/right.sh", RIGHT);
        for (saved, cause) in [(&b"4\r\n"[..], "CRLF"), (b"\xEF\xBB\xBF4\n", "BOM"), (b"\xFF\xFE4\0\n\0", "UTF-16")] {
            place.case("more/two", "2\n", saved);
            place.grader(&GRADE).exits(2).tells("cases/double/more/two/expected.txt").tells(cause);
        }
        place.case("more/two", "\u{FEFF}2\n", "4\n");
        place.grader(&GRADE).exits(2).tells("more/two/input.txt starts with a byte order mark");
        assert!(!place.path("results/double/results.json").exists());
        place.case("more/two", "2\n", "4\r\n");
        assert_eq!(student(&place.grade(&["--compare", "trim"]), "right")["score"], 100);
    }
}

#[test]
fn a_verbatim_case_may_hold_any_bytes() {
    let place = Place::with_doubling("");
    place.case("more/two", b"\xFF\xFE2\0", "4\r\n");
    place.write("cases/double/more/two/case.toml", "verbatim = true");
    place.write("main.sh", "printf '4\\r\\n'");
    place.grader(&["check", "double", "main.sh", "--case", "more/two"]).exits(0);
}

#[test]
fn a_case_is_never_dropped_unseen() {
    let place = Place::with_doubling("");
    place.write("class/right.sh", RIGHT);
    place.write("cases/double/new/input.txt", "5\n");
    place.grader(&GRADE).exits(2).tells("new/expected.txt is missing");
    std::fs::rename(place.path("cases/double/new/input.txt"), place.path("cases/double/new/input.txt.txt")).unwrap();
    place.grader(&GRADE).exits(2).tells("new/input.txt.txt");
    place.configure("cases = 'elsewhere'");
    place.grader(&GRADE).exits(2).tells("elsewhere holds no case");
}

#[test]
fn a_tolerance_forgives_small_errors_in_floats() {
    let place = Place::with_doubling("tolerance = 1e-3");
    place.write("class/near.sh", "read n; echo $((n * 2)).0005");
    place.write("class/far.sh", "read n; echo $((n * 2)).05");
    let results = place.grade(&[]);
    assert_eq!([&student(&results, "near")["score"], &student(&results, "far")["score"]], [100, 0]);
}

#[test]
fn a_checker_decides_by_the_kattis_convention_and_its_failure_is_never_a_pass() {
    let place = Place::with_doubling("checker = { source = 'checker.sh', args = ['least'] }");
    let checker = "read got; [ \"$got\" = crash ] && exit 0\n[ $4 = least ] && [ $(($(cat $1) * 2)) = $(cat $2) ] || exit 1\n\
        [ $got -ge $(cat $2) ] && exit 42\necho \"$got is too small\" >${3}judgemessage.txt; exit 43";
    place.write("checker.sh", checker);
    place.write("class/large.sh", "echo 99");
    place.write("class/small.sh", "echo 4");
    place.write("class/breaks-it.sh", "echo crash");
    place.grader(&GRADE).exits(3).tells("42 to accept");
    let results = place.json("results/double/results.json");
    assert_eq!(student(&results, "large")["score"], 100);
    assert_eq!(verdicts(student(&results, "small")), ["wrong_output", "passed", "passed"]);
    assert_eq!(student(&results, "small")["cases"][0]["failure"]["hints"][0], "4 is too small");
    assert_eq!(student(&results, "breaks-it")["status"], "ungraded");
}

#[test]
fn an_expected_output_that_ends_unlike_the_others_is_named() {
    let place = Place::with_doubling("");
    place.write("class/right.sh", RIGHT);
    for odd in ["4", "4\n\n", "4\n \n"] {
        place.write("cases/double/more/two/expected.txt", odd);
        place.grader(&GRADE).exits(0).tells("end with 1 newline").tells("more/two/expected.txt");
    }
    place.write("cases/double/more/two/case.toml", "verbatim = true");
    assert!(!place.grader(&GRADE).exits(0).stderr.contains("newline"));
}

#[test]
fn a_binary_input_is_not_taken_for_text() {
    let place = Place::with_doubling("");
    place.case("binary", [1, 0, 2, 0, 3, 0], [1, 0, 2, 0, 3, 0]);
    place.write("class/copies.sh", "cat\n");
    assert_eq!(place.grade(&[])["students"][0]["cases"][0]["verdict"], "passed");
}
