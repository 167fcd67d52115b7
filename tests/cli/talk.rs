//! Terminals, dialogues and interactors.

use serde_json::Value;

use crate::support::{Place, student};

/// It asks until it gets a number, and prints that doubled.
const DOUBLES: &str =
    "while :; do printf 'N: '; read n || exit 1; case $n in *[!0-9]*|'') ;; *) break;; esac; done; echo $((n * 2))";

/// A course with these cases, whose class has these shell programs.
pub fn course(keys: &str, cases: &str, class: &[(&str, &str)]) -> Place {
    let place = Place::new();
    place.configure(keys);
    place.write("cases/double/sample/cases.toml", cases);
    class.iter().for_each(|(id, source)| place.write(&format!("class/{id}.sh"), source));
    place
}

/// The summary of each case, which is empty for a pass.
pub fn summaries<'a>(results: &'a Value, id: &str) -> Vec<&'a str> {
    let cases = student(results, id)["cases"].as_array().unwrap();
    assert!(!cases.is_empty(), "{}", student(results, id));
    cases.iter().map(|case| case["failure"]["summary"].as_str().unwrap_or_default()).collect()
}

fn dialogue(turns: &str, keys: &str) -> String {
    format!("[[case]]\nname = 'a'\ndialogue = [{turns}]\n{keys}\n")
}

#[test]
fn expect_stores_the_screen_with_prompts_and_typed_lines() {
    let place = course(
        "terminal = true\nreference = { source = 'class/right.sh' }",
        "[[case]]\nname = 'a'\ninput = \"x\\r\\n21\"\n",
        &[
            ("right", DOUBLES),
            ("silent", "read n; read n; echo $((n * 2))"),
            ("errs", &DOUBLES.replace("'N: '", "'N: ' >&2")),
        ],
    );
    place.grader(&["expect", "double"]).exits(0);
    assert!(place.read("cases/double/sample/cases.toml").contains("N: x\nN: 21\n42\n"));
    let results = place.grade(&[]);
    assert_eq!([summaries(&results, "right"), summaries(&results, "errs")], [[""], [""]]);
    assert_eq!(summaries(&results, "silent"), ["wrong output, first at line 1, column 1"]);
    assert!(place.read("results/double/feedback/silent.txt").contains("«21»\n"));
}

#[test]
fn the_end_of_input_is_typed_and_a_program_that_ignores_it_fails_at_once() {
    let place = course(
        "terminal = true\nlimits = { wall = '1h' }",
        "[[case]]\nname = 'a'\ninput = \"a\\n\"\nexpected = \"a\\na\\n\"\n",
        &[("right", "cat; cat"), ("deaf", "cat; while :; do read n; done")],
    );
    let results = place.grade(&[]);
    assert_eq!(summaries(&results, "right"), [""]);
    assert_eq!(summaries(&results, "deaf"), ["wrong output: the program went on waiting after the end of its input"]);
}

#[test]
fn each_way_of_leaving_a_dialogue_is_named_without_waiting_for_a_limit() {
    let place = course(
        "limits = { wall = '1h' }",
        &dialogue("{ send = '-1' }, { send = '2' }, { expect = '(?<!\\d)4(?!\\d)' }", ""),
        &[
            ("right", DOUBLES),
            ("once", "read n"),
            ("crashes", "read n; kill -SEGV $$"),
            ("more", "read n; read n; printf 4; sleep 0.05; echo 4; read n"),
            ("stays", "read n; read n; echo 4; read n"),
            ("code", "read n; read n; echo '4  '; exit 3"),
            ("error", "read n; read n; read n || { echo error 4; exit 1; }"),
        ],
    );
    let results = place.grade(&[]);
    for (id, summary) in [
        ("right", ""),
        ("once", "wrong output: at step 2 of 3, the program ended before \"2\" could be typed"),
        ("crashes", "crashed with a segmentation fault (SIGSEGV), at step 2 of 3"),
        (
            "more",
            "wrong output: at step 3 of 3, the program waited for input without printing a match for '(?<!\\d)4(?!\\d)'",
        ),
        ("stays", "wrong output: the program still waited for input after the last step, and should have ended"),
        ("code", "crashed: exited with code 3"),
    ] {
        assert_eq!(summaries(&results, id), [summary], "{id}");
    }
    let feedback = |id: &str| place.read(&format!("results/double/feedback/{id}.txt"));
    assert!(feedback("code").contains("4··\n") && feedback("code").contains("must end with exit code 0"));
    assert!(feedback("error").contains("waited for input") && !feedback("error").contains("flush"));
    place.configure("exit = 'ignore'");
    assert_eq!(summaries(&place.grade(&[]), "stays"), [""]);
}

#[test]
fn typed_text_and_earlier_output_never_match() {
    let place = course(
        "",
        &dialogue("{ send = 'hello' }, { expect = 'hello' }, { expect = 'hello' }", ""),
        &[
            ("right", "read a; echo $a $a"),
            ("quiet", "read a"),
            ("early", "echo hello hello; read a"),
            ("single", "read a; echo $a"),
            ("unseen", "stty -echo; read a; echo $a; echo $a"),
        ],
    );
    let results = place.grade(&[]);
    for (id, step) in [("right", ""), ("unseen", ""), ("quiet", "step 2"), ("early", "step 2"), ("single", "step 3")] {
        let summary = summaries(&results, id)[0];
        assert!(summary.contains(step) && summary.is_empty() == step.is_empty(), "{id}: {summary}");
    }
}

#[test]
fn a_key_reaches_a_program_that_sleeps_or_spins_and_is_no_disturbance() {
    let caught = "trap 'echo caught; exit' INT; echo ready;";
    let class = [
        ("sleeps", format!("{caught} sleep 1000")),
        ("spins", format!("{caught} while :; do :; done")),
        ("dies", "echo ready; exec sleep 1000".into()),
    ];
    let class = class.each_ref().map(|(id, source)| (*id, source.as_str()));
    for command in ["", "command = './program; true'"] {
        let turns = "{ expect = 'ready' }, { key = 'ctrl-c' }, { expect = '^caught$' }";
        let results = course(command, &dialogue(turns, "exit = 'ignore'"), &class).grade(&[]);
        assert_eq!([summaries(&results, "sleeps"), summaries(&results, "spins")], [[""], [""]]);
        assert!(summaries(&results, "dies")[0].contains("step 3 of 3, the program ended"));
    }
    let results = course("", &dialogue("{ key = 'ctrl-c' }", "exit = 130"), &class[2..]).grade(&[]);
    assert_eq!(summaries(&results, "dies"), [""]);
}

#[test]
fn a_case_that_cannot_be_typed_is_refused_by_name() {
    for (keys, cause) in [
        ("dialogue = [{ expect = '(' }]", "step 1 of `dialogue` is no pattern"),
        ("dialogue = [{ send = \"a\\nb\" }]", "step 1 of `dialogue` cannot be typed"),
        ("dialogue = [{ key = 'ctrl-q' }]", "ctrl-z"),
        ("dialogue = []", "`dialogue` is empty"),
        ("dialogue = [{ send = 'a' }]\ninput = 'a'", "in place of the input"),
        ("terminal = true\nexpected = ''\nexpected_stderr = 'a'", "part of the screen"),
        (&format!("terminal = true\ninput = '{}'", "a".repeat(5000)), "line 1 of the input cannot be typed"),
        ("terminal = true\ninteractor = { source = 'a.sh' }", "leave out `terminal`"),
        ("network = 'machine'", "never gets the machine's network"),
    ] {
        let place = course("", &format!("[[case]]\nname = 'a'\n{keys}\n"), &[("a", DOUBLES)]);
        place.grader(&["grade", "double", "class"]).exits(2).tells("cases.toml").tells(cause);
    }
}

#[test]
fn a_reference_that_fails_a_dialogue_stops_the_grading_and_a_hunt_says_why_it_cannot_apply() {
    let place = course(
        "reference = { source = 'class/a.sh' }\ngenerator = { source = 'class/a.sh' }",
        &dialogue("{ send = '2' }, { expect = '5' }", ""),
        &[("a", DOUBLES)],
    );
    place.grader(&["grade", "double", "class"]).exits(2).tells("fails the case").tells("step 2 of 2");
    place.grader(&["hunt", "double", "class/a.sh"]).exits(2).tells("is a dialogue");
}

/// It asks for the double of its input, and then wants nothing more.
const JUDGE: &str =
    "cat $1; read n || exit 43; [ $n = $(($(cat $1) * 2)) ] || { echo not $n >$3/teammessage.txt; exit 43; }
                     echo secret >$3/judgemessage.txt; read n && exit 43; exit 42";

#[test]
fn whoever_fails_first_decides_an_interaction() {
    let place = course(
        "interactor = { source = 'judge.sh' }\nlimits = { cpu = '200ms', wall = '1h' }",
        "[[case]]\nname = 'a'\ninput = \"4\\n\"\n",
        &[
            ("right", "read n; echo $((n * 2))"),
            ("wrong", "echo 7; while :; do :; done"),
            ("wrong-crash", "echo 7; exit 1"),
            ("crash", "exit 1"),
            ("late-crash", "echo 8; exit 1"),
            ("trailing", "echo 8; echo 8"),
            ("waits", "read n; read n"),
            ("buffers", "awk '{ print $1 * 2 }' | cat"),
            ("floods", "echo 7; yes"),
            ("peeks", "cat input answer ../../*/input"),
        ],
    );
    place.write("judge.sh", JUDGE);
    let results = place.grade(&[]);
    let deadlock =
        "time limit: the program waited for the judge to write, while the judge waited for the program to write";
    for (ids, summary) in [
        (&["right"][..], ""),
        (&["wrong", "wrong-crash", "trailing", "floods"], "wrong output: the judge rejected it"),
        (&["crash", "late-crash", "peeks"], "crashed: exited with code 1"),
        (&["waits", "buffers"], deadlock),
    ] {
        ids.iter().for_each(|id| assert_eq!(summaries(&results, id), [summary], "{id}"));
    }
    let feedback = |id: &str| place.read(&format!("results/double/feedback/{id}.txt"));
    assert!(feedback("buffers").contains("never flushed") && !feedback("waits").contains("flush"));
    assert!(!feedback("floods").contains("unstable") && !feedback("wrong").contains("expected"));
    assert!(feedback("wrong").contains("not 7") && !feedback("trailing").contains("secret"));

    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0).tells("source of the interactor");
    let check = |id: &str| place.grader(&["check", "double", &format!("class/{id}.sh"), "--config", "kit"]);
    check("right").exits(0);
    assert!(!check("trailing").exits(1).stdout.contains("secret"));

    place.write("judge.sh", "exit 1");
    place.grader(&["check", "double", "class/right.sh"]).exits(3).tells("the interactor").tells("exited with code 1");
}

#[test]
fn an_interactive_kattis_package_works_in_place() {
    let place = course("cases = 'p'", "", &[("right", "read n; echo $((n * 2))"), ("wrong", "echo 1")]);
    for (path, text) in [
        ("problem.yaml", "type: interactive"),
        ("output_validator/a.sh", JUDGE),
        ("data/secret/1.in", "4\n"),
        ("data/secret/1.ans", ""),
    ] {
        place.write(&format!("p/{path}"), text);
    }
    let results = place.grade(&[]);
    assert_eq!(
        [summaries(&results, "right"), summaries(&results, "wrong")],
        [[""], ["wrong output: the judge rejected it"]]
    );
}
