//! `expect`, `generate` and `hunt` on cases that judge more than one output.

use crate::case_keys::course;
use crate::support::Place;

const REFERENCE: &str = "reference = { source = 'class/obeys.sh' }";

#[test]
fn expect_stores_and_checks_every_judged_stream() {
    let place = course(
        REFERENCE,
        &[
            ("a/case.toml", "args = [\"echo o; echo e >&2; mkdir d; printf '\\\\0' >d/f\"]\noutputs = ['d/f']"),
            ("a/expected-stderr.txt", "old\n"),
            ("1.run", "./program 'echo run; echo new >tests-out/1.other'"),
            ("1.other", "old\n"),
        ],
    );
    place.grader(&["expect", "--check"]).exits(1).prints("3 missing, 2 stale");
    assert!(!place.path("cases/double/a/expected.txt").exists());
    place.grader(&["grade", "double", "class"]).exits(2).tells("expected-stderr.txt differs from the reference's");
    place.grader(&["expect", "--update"]).exits(0).prints("5 written");
    let stored = ["a/expected.txt", "a/expected-stderr.txt", "a/expected-files/d/f", "1.out", "1.other"];
    assert_eq!(stored.map(|path| place.read(&format!("cases/double/{path}"))), ["o\n", "e\n", "\0", "run\n", "new\n"]);
    place.grader(&["expect", "--check"]).exits(0).prints("2 up to date");

    place.write("cases/double/a/case.toml", "args = ['exit 1']\nexit = 2");
    place.grader(&["expect", "--check"]).exits(1).prints("the case's `exit` wants another code");
    place.write("cases/double/a/case.toml", "args = []");
    place.grader(&["expect", "--check"]).exits(1).prints("did not write the file d/f");
}

#[test]
fn expect_writes_into_a_list_and_never_rewrites_a_pattern() {
    let list = |stale: &str, new: &str, lines: &str| {
        format!(
            "[[case]]\nname = 'stale'\nargs = ['echo 1']\nexpected = {stale} # A remark.\n\n\
             [[case]]\nname = 'new'\nargs = ['echo 2']\n{new}\n# The next one has a subtable.\n\
             [[case]]\nname = 'lines'\n{lines}args = ['cat a a']\n[case.files]\na = \"3\\n\"\n\n\
             [[case]]\nname = 'binary'\nargs = [\"printf '\\\\377'\"]\n\n\
             [[case]]\nname = 'pattern'\nargs = ['echo 4']\ncompare = 'regex'\nexpected = '\\d'\n"
        )
    };
    let place = course(REFERENCE, &[("cases.toml", &list("'0'", "", "").replace('\n', "\r\n"))]);
    place.grader(&["expect", "--update"]).exits(0).prints("1 up to date, 4 written");
    let written = list("\"1\\n\"", "expected = \"2\\n\"\n", "expected = \"\"\"\n3\n3\n\"\"\"\n");
    assert_eq!(place.read("cases/double/cases.toml"), written.replace('\n', "\r\n"));
    assert_eq!(std::fs::read(place.path("cases/double/binary/expected.txt")).unwrap(), [0xff]);
    place.grader(&["expect", "--check"]).exits(0).prints("5 up to date");

    let unmatched = written.replace("echo 4", "echo x");
    place.write("cases/double/cases.toml", &unmatched);
    place.write("cases/double/text/case.toml", "args = ['echo x']\ncompare = 'contains'");
    place.write("cases/double/text/expected.txt", "y\n");
    place.grader(&["expect", "--update"]).exits(2).prints("is not found in the reference's output").prints("2 refused");
    assert_eq!(
        [place.read("cases/double/cases.toml"), place.read("cases/double/text/expected.txt")],
        [&*unmatched, "y\n"]
    );
}

fn with_generator(keys: &str, files: &[(&str, &str)]) -> Place {
    let place =
        course(&format!("reference = {{ source = 'right.sh' }}\ngenerator = {{ source = 'make.sh' }}\n{keys}"), files);
    place.write("make.sh", "echo $2\n");
    place.write("right.sh", "read n; echo $((n * $(cat $1))) >product\n");
    place.write("wrong.sh", "read n; echo $((n < 5 ? n * 2 : 0)) >product\n");
    place
}

#[test]
fn a_generator_serves_cases_that_differ_only_in_their_input() {
    let case = |input: u8| {
        format!(
            "[[case]]\nname = '{input}'\nargs = ['factor']\nfiles.factor = '2'\ninput = '{input}'\n\
             expected_files.product = \"{}\\n\"\n",
            input * 2
        )
    };
    let place = with_generator("compare = 'ignore'", &[("cases.toml", &(case(1) + &case(2)))]);
    place.grader(&["check", "double", "wrong.sh"]).exits(0);
    place.grader(&["hunt", "double", "wrong.sh", "--save", "cases/double/found"]).exits(1).prints("wrong file product");
    place.grader(&["generate", "double", "--count", "1", "--seed", "1"]).exits(0);
    assert_eq!(place.read("cases/double/generated/001/files/factor"), "2");
    place.grader(&["check", "double", "right.sh"]).exits(0).prints("4 of 4");
    place.grader(&["check", "double", "wrong.sh", "--case", "found"]).exits(1);
}

#[test]
fn a_generator_is_refused_where_more_than_the_input_varies() {
    let lists = [("cases.toml", "case = [{ name = 'a', args = ['1'] }, { name = 'b', args = ['2'] }]")];
    let named = [("input1.txt", ""), ("data1.txt", "1"), ("input2.txt", ""), ("data2.txt", "2")];
    for (keys, files, cause) in [
        ("", &lists[..], "only where the input is all that varies"),
        ("args = ['{data}']", &named, "only where the input is all that varies"),
        ("compare = 'regex'", &[("a.in", ""), ("a.ans", "x")], "cannot say what to find"),
    ] {
        let place = with_generator(keys, files);
        place.grader(&["hunt", "double", "wrong.sh"]).exits(2).tells(cause);
        place.grader(&["generate", "double"]).exits(2).tells(cause);
    }
}
