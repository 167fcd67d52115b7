//! `leaks` fails no case, costs its penalty once, and is never decided without valgrind.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::Value;

use crate::support::{Place, RIGHT, Ran, can_run, has_tool, student, tally};

const LEAKS: &str = "leaks = { penalty = 5 }";

/// It allocates on line 5, and ends with `last_line`.
fn program(last_line: &str) -> String {
    format!(
        "#include <stdio.h>\n#include <stdlib.h>\nint *kept;\nint main(void) {{\n  kept = malloc(sizeof *kept);\n  \
         scanf(\"%d\", kept);\n  printf(\"%d\\n\", *kept * 2);\n  {last_line}\n}}\n"
    )
}

fn leak_lines(student: &Value) -> Vec<&str> {
    let lines = student["lines"].as_array().unwrap().iter().filter(|line| line["source"] == "leak");
    lines.map(|line| line["reason"].as_str().unwrap()).collect()
}

#[test]
fn a_leak_costs_its_penalty_once_and_names_the_line_that_allocated() {
    if !has_tool("valgrind") {
        return;
    }
    let place = Place::new();
    place.case("sample/one", "1\n", "2\n");
    place.case("more/two", "2\n", "4\n");
    place.write("cases/double/more/two/case.toml", "command = './program 2>/dev/null | cat'");
    place.write("class/always.c", program("kept = 0;"));
    place.write("class/piped.c", program("if (*kept == 2) kept = 0;"));
    place.write("class/reachable.c", program(""));
    place.write("class/shell.sh", RIGHT);
    // An `inline` function with no other definition links only when it is optimised.
    place.write("class/inline.c", format!("inline void nothing(void) {{}}\n{}", program("nothing();")));
    place.configure("");
    assert_eq!(student(&place.grade(&[]), "always")["score"], 100);

    place.configure(LEAKS);
    let results = place.grade(&[]);
    for id in ["always", "piped"] {
        let leaking = student(&results, id);
        assert_eq!((tally(leaking).as_str(), &leaking["score"]), ("2 passed", &95.into()));
        assert_eq!(leak_lines(leaking), [format!("memory leak: what is allocated at {id}.c:5 is never freed")]);
    }
    assert!(["reachable", "shell", "inline"].iter().all(|id| student(&results, id)["score"] == 100));
    assert!(place.read("results/double/feedback/always.txt").contains("-5.00  memory leak"));
}

#[test]
fn a_valgrind_that_is_missing_or_fails_leaves_the_student_ungraded() {
    let place = Place::with_doubling(LEAKS);
    place.write("class/a.c", program("free(kept);"));
    let bin = place.root().join("tools/bin");
    std::fs::create_dir_all(&bin).unwrap();
    std::os::unix::fs::symlink("/usr/bin/gcc", bin.join("gcc")).unwrap();
    let run = |arguments: &[&str]| Ran::of(place.command(arguments).env("PATH", &bin));
    run(&["grade", "double", "class"]).exits(3).tells("valgrind is not installed");
    run(&["doctor"]).prints("apt install valgrind");

    std::fs::write(bin.join("valgrind"), "#!/bin/sh\necho cannot start >&2\n").unwrap();
    std::fs::set_permissions(bin.join("valgrind"), std::fs::Permissions::from_mode(0o755)).unwrap();
    run(&["grade", "double", "class"]).exits(3).tells("valgrind gave no report");
    assert_eq!(student(&place.json("results/double/results.json"), "a")["status"], "ungraded");
}

#[test]
fn a_penalty_that_is_negative_or_missing_is_refused() {
    for (keys, told) in [("leaks = { penalty = -1 }", "cannot be negative"), ("leaks = true", "{ penalty = 5 }")] {
        Place::with_doubling(keys).grader(&["check", "double", "."]).exits(2).tells(told);
    }
}

#[test]
fn unit_tests_are_checked_and_diagnosed_too_but_their_own_leaks_cost_nothing() {
    if !has_tool("valgrind") || !can_run(Path::new("/usr/include/doctest/doctest.h").exists(), "doctest") {
        return;
    }
    let place = Place::new();
    let tests = "tests = { framework = 'doctest', hidden = ['box_test.cpp'] }";
    place.configure(&format!("{LEAKS}\nreference = {{ source = 'solution' }}\n{tests}"));
    place.write(
        "box_test.cpp",
        "#include <doctest/doctest.h>\n#include \"box.h\"\nTEST_CASE(\"careless\") { CHECK(*make() == 1); new char[9]; }\n\
         TEST_CASE(\"careful\") { drop(make()); }\nTEST_CASE(\"nothing\") { CHECK(peek(nullptr) == 0); }\n",
    );
    let right = "inline int* make() { return new int(1); }\ninline void drop(int* box) { delete box; }\n\
        inline int peek(int* volatile box) { return box ? *box : 0; }\n";
    place.write("solution/box.h", right);
    place.write("class/right/box.h", right);
    place.write("class/faulty/box.h", right.replace("delete box;", "").replace("box ? *box : 0", "*box"));
    let results = place.grade(&[]);
    assert_eq!(student(&results, "right")["score"], 100);
    assert_eq!(leak_lines(student(&results, "faulty")), ["memory leak: what is allocated at box.h:1 is never freed"]);
    assert!(place.read("results/double/feedback/faulty.txt").contains("crashed: null pointer at box.h:3"));
}
