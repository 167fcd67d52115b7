//! How a case runs a program, what it can expect of it, and what its failure says.

use serde_json::Value;

use crate::support::{Place, student, verdicts};

/// A program that does what its arguments say, so that each case can choose its behaviour.
pub const OBEYS: &str = "eval \"$*\"\n";

/// The assignment `double` with `keys`, whose one student obeys.
pub fn course(keys: &str, files: &[(&str, &str)]) -> Place {
    let place = Place::new();
    place.configure(keys);
    place.write("class/obeys.sh", OBEYS);
    files.iter().for_each(|(path, text)| place.write(&format!("cases/double/{path}"), text));
    place
}

/// Grades a `cases.toml` of these cases, which are named by their places. Each must get the verdict beside it.
#[track_caller]
fn assert_verdicts(keys: &str, cases: &[(&str, &str)], options: &[&str]) -> Value {
    let list = cases.iter().enumerate().map(|(at, (_, own))| format!("[[case]]\nname = '{at:02}'\n{own}\n"));
    let results = course(keys, &[("cases.toml", &list.collect::<String>())]).grade(options);
    let found = verdicts(student(&results, "obeys")).into_iter().zip(cases).map(|(verdict, (_, own))| (verdict, *own));
    assert_eq!(found.collect::<Vec<_>>(), cases);
    results["students"][0]["cases"].clone()
}

#[test]
fn a_case_has_its_own_arguments_command_and_environment() {
    let cases = [
        ("passed", "expected = \"a b\\n\""),
        ("passed", "env = { B = 'own' }\nexpected = \"a own\\n\""),
        ("passed", "args = ['cat']\ninput = 'typed'\nexpected = 'typed'"),
        ("passed", "args = ['cat {input} -']\ninput = 'once'\nexpected = 'once'"),
        ("passed", "args = ['printf x >{output}; echo noise']\nexpected = 'x'"),
        ("passed", "command = \"./tool 'echo b; echo a' | sort\"\nexpected = \"a\\nb\\n\""),
        ("passed", "command = \"./tool echo ${A} x | awk '{print}'\"\nexpected = \"a x\\n\""),
        ("crashed", "command = './tool true; tool true'\nexpected = ''"),
    ];
    assert_verdicts("program = 'tool'\nargs = ['echo $A $B']\nenv = { A = 'a', B = 'b' }", &cases, &[]);
}

#[test]
fn a_case_can_want_an_exit_code_but_never_a_signal() {
    let cases = [
        ("passed", "args = ['exit 3']\nexit = 3"),
        ("wrong_output", "args = ['exit 2']\nexit = 3"),
        ("passed", "args = ['exit 2']\nexit = 'nonzero'"),
        ("wrong_output", "args = ['true']\nexit = 'nonzero'"),
        ("crashed", "args = ['exit 2']\nexit = 0"),
        ("passed", "command = './program absent'\nexit = 'nonzero'"),
        ("crashed", "command = './program true; ./never-built'\nexit = 'nonzero'"),
        ("crashed", "args = ['kill -SEGV $$']\nexit = 'nonzero'"),
        ("crashed", "command = \"./program 'kill -SEGV $$'\"\nexit = 139"),
        ("passed", "args = ['printf x; kill -SEGV $$']\nexit = 'ignore'\ncompare = 'exact'\nexpected = 'x'"),
    ];
    let runs = assert_verdicts("compare = 'ignore'", &cases, &[]);
    assert_eq!(runs[1]["failure"]["summary"], "wrong exit code: exited with 2, and 3 was expected");
}

#[test]
fn a_line_end_that_is_sought_is_shown() {
    let runs =
        assert_verdicts("compare = 'contains'", &[("wrong_output", "args = ['echo 41']\nexpected = \"4\\n\"")], &[]);
    assert_eq!(runs[0]["failure"]["hints"][0], "The text to find: 4↵");
}

#[test]
fn a_search_is_left_alone_by_the_compare_option() {
    let cases = [
        ("passed", "compare = 'contains'\nexpected = 'b c'"),
        ("wrong_output", "compare = 'contains'\nexpected = 'B C'"),
        ("passed", "compare = 'contains'\nexpected = 'B C'\nignore_case = true"),
        ("passed", "compare = 'regex'\nexpected = '^\\$\\d\\.\\d+,$'"),
        ("wrong_output", "compare = 'regex'\nexpected = '^b'"),
        ("passed", "expected = \"A B C\\n$1.25,\\n\"\nignore_case = true"),
        ("passed", "expected = 'a b c $1.251,'\ntolerance = 0.01"),
        ("wrong_output", "expected = 'a b c $1.3,'\ntolerance = 0.01"),
    ];
    for options in [&[][..], &["--compare", "tokens"]] {
        assert_verdicts("args = [\"echo a b c; echo '$1.25,'\"]", &cases, options);
    }
}

#[test]
fn standard_error_and_files_are_judged_where_they_are_expected() {
    let cases = [
        ("passed", "args = ['echo noise >&2']\ncompare = 'exact'\nexpected = ''"),
        ("passed", "args = ['printf no >&2']\nexpected_stderr = 'no'"),
        ("wrong_output", "args = ['printf no']\nexpected_stderr = 'no'"),
        ("passed", "args = ['echo usage: x >&2']\ncompare = 'regex'\nexpected_stderr = '^usage'"),
        ("passed", "args = ['cp in/a in/b']\nfiles = { 'in/a' = 'x' }\nexpected_files = { 'in/b' = 'x' }"),
        ("wrong_output", "args = ['echo x >b']\nexpected_files = { b = 'x' }"),
        ("no_output", "args = ['touch c']\nexpected_files = { b = '' }"),
        ("no_output", "args = ['printf x >c; ln -s c b']\nexpected_files = { b = 'x' }"),
        ("passed", "args = ['echo noise; echo 1.251 >b']\nexpected_files = { b = '1.25' }\ntolerance = 0.01"),
    ];
    let runs = assert_verdicts("compare = 'ignore'", &cases, &[]);
    assert_eq!(runs[6]["failure"]["summary"], "no output: the file b was not written");
    assert_eq!(runs[6]["failure"]["hints"][0], "The program wrote c instead.");
}

#[test]
fn files_keep_the_assignments_tolerance_when_the_output_is_searched_or_ignored() {
    let cases = [
        ("passed", "compare = 'ignore'\nexpected_files = { b = '1.25' }"),
        ("passed", "compare = 'contains'\nexpected = 'done'\nexpected_files = { b = '1.25' }"),
        ("wrong_output", "compare = 'ignore'\nexpected_files = { b = '1.5' }"),
    ];
    assert_verdicts("tolerance = 0.01\nargs = ['echo all done; echo 1.251 >b']", &cases, &[]);
}

#[test]
fn a_runs_folder_holds_the_cases_files_and_no_answer() {
    let place = course(
        "",
        &[
            ("own/case.toml", "args = ['cat {data}; rm {data}; find . | sort; printf e >&2; printf f >out/f']"),
            ("own/data.txt", "named\n"),
            ("own/files/.rc", ""),
            ("own/files/deep/input.txt", ""),
            ("own/files/kept/.gitkeep", ""),
            ("own/expected.txt", "named\n.\n./.rc\n./deep\n./deep/input.txt\n./kept\n./out\n"),
            ("own/expected-stderr.txt", "e"),
            ("own/expected-files/out/f", "f"),
            ("listed/cases.toml", "[[case]]\nname = 'one'\nargs = ['cat *']\nfiles.b = 'own'\nexpected = 'shared own'"),
            ("listed/files/a", "shared "),
            ("listed/files/b", "replaced"),
        ],
    );
    std::fs::create_dir(place.path("cases/double/own/files/out")).unwrap();
    let checked = place.grader(&["check", "double", "class/obeys.sh"]).exits(0).prints("2 of 2 cases passed");
    assert!(!checked.stderr.contains("warning"), "{}", checked.stderr);
}

#[test]
fn a_failure_names_what_broke_and_shows_the_command_and_the_files() {
    let place = course(
        "program = 'tool'\ncompare = 'trim'",
        &[
            ("binary/case.toml", "args = [\"printf 'BM\\\\0\\\\2 ' >out.bmp\"]"),
            ("binary/expected.txt", ""),
            ("binary/expected-files/out.bmp", "BM\0\x01"),
            ("text/case.toml", "args = ['cat notes.txt >&2', ';', 'echo out']\nenv = { MODE = 'a b' }"),
            ("text/files/notes.txt", "first\nsecond\n"),
            ("text/expected.txt", "out\n"),
            ("text/expected-stderr.txt", "first\nother\n"),
        ],
    );
    let check = |case| place.grader(&["check", "double", "class/obeys.sh", "--case", case]).exits(1);
    check("binary")
        .prints("wrong file out.bmp: 4 bytes expected and 5 written")
        .prints("offset 3 (expected 0x01, got 0x02)");
    check("text")
        .prints("wrong standard error, first at line 2")
        .prints("MODE='a b' ./tool 'cat notes.txt >&2' ';' 'echo out'")
        .prints("notes.txt")
        .prints("│ other")
        .prints("│ second");
}

#[test]
fn a_mistake_in_a_case_stops_the_grading_and_names_its_line() {
    let list = |keys: &str| format!("[[case]]\nname = 'a'\nexpected = ''\n\n[[case]]\nname = 'b'\n{keys}");
    let mistakes: [(&[(&str, &str)], &str); 14] = [
        (
            &[("a/case.toml", "args = []\ncompare = 'regex'"), ("a/expected.txt", "a\n(b\n")],
            "a/expected.txt, line 2: the pattern",
        ),
        (
            &[("cases.toml", &list("compare = 'regex'\nexpected = '(b'"))],
            "cases.toml, line 8: the expected output is a pattern",
        ),
        (&[("cases.toml", &list("compare = 'contains'"))], "needs something to find"),
        (&[("a/case.toml", "weight = 2\nargs = ['{data}']")], "a/case.toml, line 2: {data} stands for the file"),
        (&[("cases.toml", &list("exit = 1\nargs = ['{file2}']"))], "cases.toml, line 8: {file2} stands for"),
        (&[("cases.toml", &list("command = './program \"{data}\"'"))], "cases.toml, line 7: {data} stands for"),
        (&[("a/case.toml", "args = ['{expected}']"), ("a/expected.txt", "")], "would hand the answer to the program"),
        (&[("a/case.toml", "args = []\nexit = 256")], "line 2"),
        (&[("cases.toml", &list("command = './other'"))], "never starts the student's program"),
        (&[("cases.toml", &list("compare = 'ignore'\nexit = 'ignore'"))], "line 5: the case judges neither"),
        (&[("cases.toml", &list("files = { '../x' = '' }"))], "no path inside the run's folder"),
        (&[("cases.toml", &list("files = { x = '', 'x/y' = '' }"))], "x/y lies in a folder that is also"),
        (&[("cases.toml", &list("[[case]]\nname = 'b'"))], "are both the case b"),
        (
            &[("cases.toml", &list("")), ("files/c/input.txt", ""), ("files/c/expected.txt", "")],
            "would get cases/double/files/c/expected.txt",
        ),
    ];
    for (files, message) in mistakes {
        let place = course("", files);
        place.grader(&["grade", "double", "class"]).exits(2).tells(message);
        assert!(!place.path("results/double/results.json").exists());
    }
}

#[test]
fn a_file_that_nothing_uses_draws_a_warning() {
    let unused = ["command1.txt", "a.err", "files/data.txt", "cases.toml.txt", "own/expected_stderr.txt"];
    let used = ["input1.txt", "ans1.txt", "output1.txt", "a.in", "a.out", "own/input.txt", "own/expected.txt"];
    let files: Vec<_> = unused.iter().chain(&used).map(|path| (*path, "")).collect();
    let warned = course("", &files).grader(&["grade", "double", "class"]).exits(0).tells("nothing uses them").stderr;
    let is_named = |path: &&str| warned.contains(&format!("cases/double/{path}\n"));
    assert!(unused.iter().all(is_named) && !used.iter().any(is_named), "{warned}");
}

#[test]
fn a_pattern_is_read_however_its_file_was_saved() {
    let place = course("compare = 'regex'", &[("a/case.toml", "args = ['echo é; echo 1']")]);
    let check = |saved: &[u8]| {
        place.write("cases/double/a/expected.txt", saved);
        place.grader(&["check", "double", "class/obeys.sh"])
    };
    for saved in ["é\r\\d\r".as_bytes(), "\u{feff}é\r\n\\d\r\n \r\n".as_bytes(), b"\xFF\xFE\xE9\0\n\0"] {
        check(saved).exits(0);
    }
    check(b"\xE9\n").exits(2).tells("expected.txt is not UTF-8");
    check(b".\n1 \n").exits(1).tells("expected.txt, line 2 ends with a space");
}
