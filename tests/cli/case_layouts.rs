//! Other courses' cases, read as they stand.

use crate::case_keys::course;
use crate::support::{Place, Ran, student, verdicts};

pub fn check(place: &Place) -> Ran {
    place.grader(&["check", "double", "class/obeys.sh"])
}

#[test]
fn a_numbered_input_brings_its_command_file() {
    let files =
        [("input1.txt", "a"), ("command1.txt", "b"), ("ans1.txt", "AB\n"), ("input2.txt", "c"), ("ans2.txt", "cd")];
    let place = course("compare = 'tokens'\nignore_case = true\nargs = ['cat {input} {command} >{output}']", &files);
    check(&place).exits(2).tells("grader.toml, line 8: {command}").tells("command2.txt, which is missing");
    place.write("cases/double/command2.txt", "d");
    assert!(!check(&place).exits(0).prints("2 of 2").stderr.contains("warning"));
}

#[test]
fn a_run_file_is_judged_by_its_output_errors_code_and_other_file() {
    let place = course(
        "program = 'tool'",
        &[
            ("1.run", "./tool 'cat tests/1.in -; printf e >&2; printf o >tests-out/1.other; exit 3'\r\n"),
            ("1.desc", "everything\n"),
            ("1.in", "in"),
            ("1.out", "in"),
            ("1.err", "e"),
            ("1.rc", "3\r\n"),
            ("1.other", "o"),
            ("2.pre", "echo noise; printf made >tests/made"),
            ("2.run", "./tool cat tests/made"),
            ("2.out", "made"),
            ("spare.in", ""),
        ],
    );
    let results = place.grade(&[]);
    assert_eq!(verdicts(student(&results, "obeys")), ["passed", "passed"]);
    assert_eq!(results["cases"][0]["description"], "everything");
    for (file, broken) in [("1.out", "output"), ("1.err", "standard error"), ("1.rc", "exit code"), ("1.other", "file")]
    {
        let path = format!("cases/double/{file}");
        let right = place.read(&path);
        place.write(&path, "7");
        check(&place).exits(1).prints(&format!("wrong {broken}"));
        place.write(&path, right);
    }
    place.write("cases/double/1.rc", "three");
    check(&place).exits(2).tells("1.rc must hold an exit code");
    std::fs::remove_file(place.path("cases/double/1.run")).unwrap();
    check(&place).exits(2).tells("1.run is missing");
}

#[test]
fn a_run_file_adds_only_the_files_that_it_names_and_never_its_own_answer() {
    let place = course(
        "",
        &[
            ("1.run", "./program 'ls tests' '#' tests/1.* tests/2.err"),
            ("1.in", ""),
            ("1.out", "1.in\n2.err\n"),
            ("1.err", ""),
            ("1.rc", "0"),
            ("2.run", "./program . tests/2.in"),
            ("2.in", "cd tests; ./script.sh"),
            ("2.out", "1.in\n2.err\n2.in\ndata\nscript.sh\n"),
            ("2.err", ""),
            ("script.sh", "ls # tests/data"),
            ("data/a", ""),
        ],
    );
    check(&place).exits(0).prints("2 of 2");
    place.write("cases/double/1.run", "./program cat tests/1.out");
    check(&place).exits(2).tells("1.run names its own answer tests/1.out");
}

#[test]
fn run_files_are_read_by_bash_after_the_lines_that_prepare_them() {
    let place = course(
        "",
        &[
            ("pre", "# Nothing to make.\nword=made\necho $word >tests/made.in\n"),
            ("1.run", "./program cat - tests/made.in <<< \"$(echo -e 'a\\tb  c')\""),
            ("1.out", "a\tb c\nmade\n"),
            ("2.pre", "ls /no/such/file >tests/2.out 2>tests/2.err"),
            ("2.run", "./program 'ls /no/such/file; true'"),
            ("2.out", ""),
            ("2.err", "as another system words it\n"),
            ("3.run", "./program ./absent; ./absent"),
            ("3.out", ""),
            ("3.rc", "127"),
        ],
    );
    assert_eq!(verdicts(student(&place.grade(&[]), "obeys")), ["passed", "passed", "crashed"]);
    place.write("cases/double/pre", "make clean");
    check(&place).exits(2).tells("pre uses make");
}
