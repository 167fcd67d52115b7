//! Cases that share a folder, and problem sets.

use crate::support::{Place, student, verdicts};
use crate::talk::{course, summaries};

/// It adds its arguments to a file, and prints the file.
const MEMO: &str = "echo \"$@\" >>memo; cat memo";
const STEPS: &str = r#"sequence = true
[[case]]
name = "z"
args = ["one"]
expected = "start\none\n"
[[case]]
name = "m"
args = ["two"]
expected = "start\none\ntwo\n"
[[case]]
name = "a"
args = ["three"]
expected = "start\none\ntwo\nthree\n"
"#;

fn memo(keys: &str, steps: &str) -> Place {
    let fails_once = format!("{MEMO}; [ $1 != two ]");
    let place = course(keys, steps, &[("right", MEMO), ("forgets", "cat memo; echo $1"), ("slips", &fails_once)]);
    place.write("cases/double/sample/files/memo", "start\n");
    place
}

#[test]
fn a_sequence_runs_in_the_order_written_and_goes_on_after_a_failure() {
    let place = memo("", STEPS);
    let results = place.grade(&[]);
    assert_eq!(verdicts(student(&results, "right")), ["passed"; 3]);
    assert_eq!(verdicts(student(&results, "forgets")), ["passed", "wrong_output", "wrong_output"]);
    assert_eq!(verdicts(student(&results, "slips")), ["passed", "crashed", "passed"]);
    place.grader(&["grade", "double", "class"]).exits(0).tells("and 0 runs");
    place.grader(&["check", "double", "class/right.sh", "--case", "sample/m"]).exits(0).prints("1 of 1 case");

    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    place.grader(&["check", "double", "class/right.sh", "--config", "kit"]).exits(0).prints("3 of 3 cases");
    place.grader(&["check", "double", "class/forgets.sh", "--config", "kit"]).exits(1).prints("1 of 3 cases");
}

#[test]
fn the_reference_answers_each_step_after_those_before_it() {
    let unanswered: String = STEPS.split_inclusive('\n').filter(|line| !line.starts_with("expected")).collect();
    let place = memo("reference = { source = 'class/right.sh' }", &unanswered);
    place.grader(&["expect", "double"]).exits(0).prints("3 written");
    assert!(place.read("cases/double/sample/cases.toml").contains("start\none\ntwo\nthree\n"));
}

#[test]
fn what_follows_a_hidden_step_is_hidden() {
    let place = memo("", &STEPS.replace("name = \"m\"", "name = \"m\"\nhidden = true").replace("two", "secret"));
    place.write("class/tells.sh", format!("{MEMO}; echo"));
    place.grader(&["grade", "double", "class"]).exits(0).tells("follows a hidden case");
    let feedback = place.read("results/double/feedback/tells.txt");
    assert!(feedback.contains("sample/a") && !feedback.contains("secret"), "{feedback}");
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    assert!(!place.read("kit/cases/double/sample/cases.toml").contains("secret"));
}

#[test]
fn a_link_that_one_step_leaves_leads_the_next_nowhere() {
    let steps = "sequence = true\ncompare = 'ignore'\n[[case]]\nname = 'a'\n[[case]]\nname = 'b'\nfiles = { 'in/x' = 'new', y = 'new' }\n";
    let place = course("", steps, &[]);
    place.write("outside/y", "old");
    let outside = place.path("outside").display().to_string();
    place.write("class/links.sh", format!("ln -s {outside} in; ln -s {outside}/y y; true"));
    for level in ["--sandbox=1", "--sandbox=2"] {
        place.grader(&["check", "double", "class/links.sh", "--no-cache", level]);
        assert!(!place.path("outside/x").exists() && place.read("outside/y") == "old");
    }
    place.grader(&["check", "double", "class/links.sh"]).exits(0);
}

#[test]
fn numbered_lines_share_a_folder_and_clear_up_as_under_their_own_runner() {
    let place = course("cases = 'tests'", "", &[("right", MEMO)]);
    place.write("tests/pre", "echo start >memo");
    place.write("tests/2.post", "rm memo; false");
    for (number, out) in [(1, "start\n1\n"), (2, "start\n1\n2\n"), (10, "10\n")] {
        for (extension, text) in [("run", &*format!("./program {number}")), ("out", out), ("err", ""), ("rc", "0")] {
            place.write(&format!("tests/{number}.{extension}"), text);
        }
    }
    assert_eq!(verdicts(student(&place.grade(&[]), "right")), ["passed"; 3]);
}

#[test]
fn a_background_serves_its_cases_and_its_crash_fails_them() {
    let steps = String::from("sequence = true\nbackground = './program'\n");
    let ask = |name: &str| {
        format!("[[case]]\nname = '{name}'\ncommand = 'echo >ask; cat answer'\nexpected = \"{name}\\n\"\n")
    };
    let serve = |after: &str| {
        format!("mkfifo ask answer; for n in 1 2 3; do read a <ask; echo $n >answer; {after} done; read a <ask")
    };
    let place = course(
        "",
        &(steps + &["1", "2", "3"].map(ask).concat()),
        &[
            ("right", &serve("")),
            ("dies", &serve("[ $n = 2 ] && kill -SEGV $$;")),
            ("broken", "echo no room >&2; exit 1"),
        ],
    );
    let results = place.grade(&[]);
    assert_eq!(summaries(&results, "right"), [""; 3]);
    let crashed = "crashed with a segmentation fault (SIGSEGV), which ended `./program` in the background";
    assert_eq!(summaries(&results, "dies"), ["", crashed, crashed]);
    assert_eq!(summaries(&results, "broken"), ["crashed: exited with code 1, as `./program` was starting"; 3]);
    assert!(place.read("results/double/feedback/broken.txt").contains("no room"));
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    place.grader(&["check", "double", "class/right.sh", "--config", "kit"]).exits(0);
}

#[test]
fn each_question_is_built_apart_and_a_missing_one_costs_only_its_cases() {
    let case = |name: &str, expected: &str| {
        format!("[[case]]\nname = '{name}'\nmain = '{name}.sh'\nexpected = \"{expected}\"\n")
    };
    let place = course(
        "compare = 'lines'\nreference = { source = 'class/right' }",
        &(case("q1", "a\\nb\\nb\\n") + &case("q2", "two\\n")),
        &[],
    );
    for (path, source) in [
        ("right/q1.sh", "echo b; echo 'a '; echo b; echo"),
        ("right/q2.sh", "echo two"),
        ("half/hw/Q2.sh", "echo two"),
        ("once/q1.sh", "echo b; echo a"),
        ("once/q2.sh", "echo two"),
    ] {
        place.write(&format!("class/{path}"), source);
    }
    let results = place.grade(&[]);
    assert_eq!(summaries(&results, "right"), ["", ""]);
    assert_eq!(summaries(&results, "half"), ["build failed: q1.sh is missing or does not build", ""]);
    assert_eq!(summaries(&results, "once"), ["wrong output: 2 lines in place of 3", ""]);
    assert!(place.read("results/double/feedback/half.txt").contains("There is no file q1.sh"));
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    place.grader(&["check", "double", "class/right", "--config", "kit"]).exits(0);

    place.write("cases/double/sample/cases.toml", case("q1", "a").replace(".sh", ".sql"));
    place.grader(&["grade", "double", "class"]).exits(2).tells("no language of the assignment has that ending");
}

#[test]
fn a_tool_that_the_courses_line_lacks_fails_no_one() {
    let case =
        |line: &str| format!("[[case]]\nname = 'a'\nbackground = './program'\ncommand = '{line}'\nexpected = 'a'\n");
    let place = course("", &case("unheard-of | cat"), &[("a", "true")]);
    place.grader(&["check", "double", "class/a.sh"]).exits(3).tells("starts `unheard-of`, which programs cannot find");
    place.write("cases/double/sample/cases.toml", case("cat; ./program"));
    place.write("class/a.sh", "echo '/bin/sh: 1: cat: not found' >&2");
    place.grader(&["check", "double", "class/a.sh"]).exits(1);
}
