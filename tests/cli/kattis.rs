//! A Kattis package is followed, or refused by name.

use crate::case_keys::course;
use crate::case_layouts::check;
use crate::support::{Place, student, verdicts};

const GRADE: [&str; 3] = ["grade", "double", "class"];
const CURRENT: &str = "problem_format_version: 2025-09\ntype: scoring\n";
/// It accepts any output, and gives the case the number in its input as its score.
const SCORING: (&str, &str) = ("output_validator/main.sh", "cat $1 >$3/score.txt; exit 42");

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
        ("validation: custom interactive", "holds no program"),
        ("type: [pass-fail, multi-pass]", "the problem is multi-pass"),
        ("validator_flags: float_tolerance", "must be followed by a number"),
        ("validator_flags: sloppy", "sloppy is no flag"),
        ("name: [", "not YAML"),
        ("limits: { code: 4 }", "cannot follow `code`"),
        ("limits: { memory: much }", "must be a positive number"),
        ("languages: [cobol]", "none of its `languages`"),
        ("validation = custom", "holds no settings"),
    ] {
        package(problem).grader(&GRADE).exits(2).tells("problem.yaml").tells(cause);
    }
}

#[test]
fn a_cases_own_settings_and_files_and_the_packages_limits_count_in_a_kit_too() {
    let place = course(
        "",
        &[
            ("problem.yaml", "limits: { time_limit: 2.5, memory: 300 }"),
            ("data/sample/test_group.yaml", "args: [cat, 'inner.in  -']"),
            ("data/sample/files.in", "b"),
            ("data/sample/files.files/inner.in", "a"),
            ("data/sample/files.ans", "ab"),
            ("data/sample/own.in", ""),
            ("data/sample/own.yaml", "args: [echo, 1.01]\noutput_validator_args: [float_tolerance, '0.1']"),
            ("data/sample/own.ans", "1"),
        ],
    );
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    for course in [".", "kit"] {
        let results =
            place.grader(&["check", "double", "class/obeys.sh", "--json", "--config", course]).exits(0).json();
        assert_eq!(verdicts(student(&results, "obeys")), ["passed"; 2]);
        let limits = &results["setup"]["limits"];
        assert_eq!([&limits["cpu_ms"], &limits["memory_bytes"]], [2500, 300 << 20]);
    }
    place.configure("limits = { cpu = '4s' }");
    assert_eq!(place.grade(&[])["setup"]["limits"]["cpu_ms"], 4000);
}

/// The student echoes each input. Of the groups a and b, only the case b/2 has another answer.
fn scoring(problem: &str, files: &[(&str, &str)]) -> Place {
    let place = course("args = ['cat']", &[&[("problem.yaml", problem)], files].concat());
    for (case, answer) in
        [("sample/1", "0"), ("secret/a/1", "5"), ("secret/a/2", "5"), ("secret/b/1", "5"), ("secret/b/2", "0")]
    {
        place.write(&format!("cases/double/data/{case}.in"), "5");
        place.write(&format!("cases/double/data/{case}.ans"), answer);
    }
    place
}

fn current(a: &str, b: &str, more: &[(&str, &str)]) -> Place {
    let groups = [("data/secret/a/test_group.yaml", a), ("data/secret/b/test_group.yaml", b)];
    scoring(CURRENT, &[&groups, more].concat())
}

fn legacy(secret: &str, a: &str, b: &str) -> Place {
    let files = [
        ("data/testdata.yaml", "on_reject: continue\ngrader_flags: ignore_sample"),
        ("data/secret/testdata.yaml", secret),
        ("data/secret/a/testdata.yaml", a),
        ("data/secret/b/testdata.yaml", b),
    ];
    scoring("type: scoring", &files)
}

#[test]
fn a_scoring_problem_gives_its_own_score() {
    let (any, least) = ("grader_flags: accept_if_any_accepted", "grader_flags: min\naccept_score: ");
    let sum = |most: u32| format!("max_score: {most}\nscore_aggregation: sum");
    for (row, (place, score)) in [
        (scoring(CURRENT, &[]), 75),
        (current("max_score: 30", "max_score: 70", &[]), 30),
        (current("max_score: 30", &sum(70), &[]), 65),
        (current("max_score: 30", "max_score: 70\nscore_aggregation: min", &[]), 30),
        (current(&sum(20), &sum(80), &[SCORING]), 20),
        (legacy(any, &format!("{least}20"), &format!("{least}80")), 20),
        (legacy(any, "accept_score: 10", "accept_score: 40"), 60),
        (legacy(any, "grader_flags: avg always_accept\naccept_score: 50", "accept_score: 25"), 75),
        (legacy("grader_flags: sum", "", ""), 0),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(student(&place.grade(&[]), "obeys")["score"], score, "row {row}");
    }
}

#[test]
fn scores_that_weights_cannot_express_are_refused_unless_the_teacher_gives_groups() {
    let most = "max_score: 50";
    for (place, cause) in [
        (current(most, "max_score: 50\nrequire_pass: secret/a", &[]), "`require_pass` of data/secret/b"),
        (current(most, "", &[]), "data/secret/b has no bounded `max_score`"),
        (current(most, "max_score: 50\nscore_aggregation: min", &[SCORING]), "partial scores"),
        (legacy("grading: custom", "", ""), "custom grader"),
        (legacy("reject_score: 1", "", ""), "`reject_score`"),
        (legacy("grader_flags: max always_accept", "", ""), "best member"),
        (legacy("grader_flags: always_accept\non_reject: break", "", ""), "first failure"),
        (scoring("type: scoring", &[]), "depend on the samples"),
        (scoring("type: scoring\ngrading: { objective: min }", &[]), "`objective`"),
    ] {
        place.grader(&GRADE).exits(2).tells(cause);
        place.configure("args = ['cat']\nout_of = 5\ngroups.secret = { points = 100 }");
        assert!(student(&place.grade(&[]), "obeys")["score"].as_f64() >= Some(75.0), "{cause}");
    }
    for (file, text, cause) in [
        ("include/cpp/main.cpp", "", "include/"),
        ("static_validator/a.py", "", "static_validator/"),
        ("output_validator/run", "", "`run` scripts"),
        ("data/secret/a/1.yaml", "stdin: none", "cannot follow `stdin`"),
        ("data/secret/a/1.yaml", "args: ['{{size}}']", "a constant in `args`"),
    ] {
        scoring(CURRENT, &[(file, text), SCORING]).grader(&GRADE).exits(2).tells(cause);
    }
}

#[test]
fn a_checkers_score_is_never_passed_over_unasked() {
    let place = course("", &[("one/input.txt", "5"), ("one/expected.txt", "")]);
    place.write("check.sh", SCORING.1);
    let configure = |keys: &str| place.configure(&format!("checker = {{ source = 'check.sh' }}\n{keys}"));
    for (keys, score) in [("out_of = 20", 25), ("out_of = 0", 100)] {
        configure(keys);
        assert_eq!(student(&place.grade(&[]), "obeys")["score"], score);
    }
    for (keys, cause) in [("", "needs `out_of`"), ("out_of = 4", "from 0 to 4")] {
        configure(keys);
        place.grader(&GRADE).exits(3).tells(cause);
    }
}
