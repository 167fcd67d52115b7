//! Other courses' cases, read as they stand.

use crate::case_keys::course;
use crate::support::{Place, Ran, student, verdicts};

const GRADE: [&str; 3] = ["grade", "double", "class"];

fn check(place: &Place) -> Ran {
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
fn a_run_file_gets_only_the_files_that_it_names_and_never_an_answer() {
    let place = course(
        "",
        &[
            ("1.run", "./program 'ls tests' '#' tests/1.* tests/2.out"),
            ("1.in", ""),
            ("1.out", "1.in\n"),
            ("1.err", ""),
            ("1.rc", "0"),
            ("2.run", "./program . tests/2.in"),
            ("2.in", "cd tests; ./script.sh"),
            ("2.out", "2.in\ndata\nscript.sh\n"),
            ("script.sh", "ls # tests/data"),
            ("data/a", ""),
        ],
    );
    check(&place).exits(0).prints("2 of 2").tells("1.run names tests/2.out");
    place.write("cases/double/1.pre", ": >tests/2.out");
    place.write("cases/double/1.out", "1.in\n2.out\n");
    assert!(!check(&place).exits(0).stderr.contains("warning"));
}

fn package(problem: &str) -> Place {
    let files = [("problem.yaml", problem), ("data/secret/g/1.in", "Yes  1.0"), ("data/secret/g/1.ans", "")];
    let place = course("args = ['cat']", &files);
    place.write("cases/double/attachments/example.in", "");
    place
}

#[test]
fn a_kattis_package_is_compared_as_its_flags_say_unless_the_teacher_differs() {
    for (flags, keys, answer, code) in [
        ("", "", "YES 1.0\n", 0),
        ("", "", "Yes 1.01\n", 1),
        ("case_sensitive", "", "YES 1.0\n", 1),
        ("space_change_sensitive", "", "Yes 1.0", 1),
        ("float_tolerance 0.1", "", "yes 1.01\n", 0),
        ("float_tolerance 0.1", "tolerance = 0.001", "yes 1.01\n", 1),
        ("", "ignore_case = false", "YES 1.0\n", 1),
        ("", "compare = 'exact'", "YES  1.0", 1),
    ] {
        let place = package(&format!("name: Test\nvalidator_flags: {flags}\n"));
        place.configure(&format!("args = ['cat']\n{keys}"));
        place.write("cases/double/data/secret/g/1.ans", answer);
        assert_eq!(check(&place).code, Some(code), "{flags}; {keys}; {answer}");
    }
}

#[test]
fn a_kattis_groups_flags_are_its_own() {
    let place = package("name: Test\n");
    for group in ["g", "h"] {
        place.write(&format!("cases/double/data/secret/{group}/1.in"), "1.0");
        place.write(&format!("cases/double/data/secret/{group}/1.ans"), "1.01");
    }
    place.write("cases/double/data/secret/g/testdata.yaml", "output_validator_flags: float_tolerance 0.1");
    assert_eq!(verdicts(student(&place.grade(&[]), "obeys")), ["passed", "wrong_output"]);
    place.configure("args = ['cat']\ncompare = 'trim'");
    assert_eq!(verdicts(student(&place.grade(&[]), "obeys")), ["wrong_output", "wrong_output"]);
}

#[test]
fn a_kattis_validator_decides_and_only_its_team_message_reaches_students() {
    let place = package("validation: custom\nvalidator_flags: 0.25\n");
    place.grader(&GRADE).exits(2).tells("output_validators/ holds no program");
    let validator = "echo $4 >$3/score_multiplier.txt; echo for staff >$3/judgemessage.txt\n\
                     echo for students >$3/teammessage.txt; exit 42\n";
    place.write("cases/double/output_validators/own/main.sh", validator);
    place.configure("args = ['cat']\nrelease_hidden = true");
    assert_eq!(student(&place.grade(&[]), "obeys")["score"], 25);
    assert!(place.read("results/double/results.json").contains("for staff"));
    let feedback = place.read("results/double/feedback/obeys.txt");
    assert!(feedback.contains("for students") && !feedback.contains("for staff"), "{feedback}");
}

#[test]
fn a_kattis_problem_that_cannot_be_judged_is_refused_by_name() {
    for (problem, cause) in [
        ("validation: custom interactive", "the problem is interactive"),
        ("type: [pass-fail, multi-pass]", "the problem is multi-pass"),
        ("validator_flags: float_tolerance", "must be followed by a number"),
        ("validator_flags: sloppy", "sloppy is no flag"),
        ("name: [", "not YAML"),
        ("validation = custom", "holds no settings"),
    ] {
        package(problem).grader(&GRADE).exits(2).tells("problem.yaml").tells(cause);
    }
}
