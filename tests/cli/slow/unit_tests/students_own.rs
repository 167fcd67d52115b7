//! Grades the tests that students wrote, by the faults that they catch.

use std::fs;

use serde_json::Value;

use super::python::has_pytest;
use super::{feedback, has_framework, outcomes};
use crate::support::{Place, student, verdicts, without_timings};

/// It stands in the reference and in every fault, and may reach no student.
const SECRET: &str = "QUAGGA";
const KEYS: &str = "reference = { source = 'solution' }\nlimits = { cpu = '300ms' }\n\
                    student_tests = { framework = 'pytest', files = ['test_*.py'], faults = 'faults' }";

/// The faults crash for 0, never end for 2, and are wrong for 21.
fn write_programs(place: &Place, file: &str, program: impl Fn(&str) -> String, faults: [&str; 3]) {
    place.write(&format!("solution/{file}"), program(""));
    for (name, fault) in ["crashes", "loops", "wrong"].into_iter().zip(faults) {
        place.write(&format!("faults/{name}/{file}"), program(fault));
    }
}

fn python_course(keys: &str) -> Place {
    let place = Place::new();
    place.configure(keys);
    let program = |fault: &str| format!("# {SECRET}\ndef twice(n):\n    {fault}\n    return 2 * n\n");
    write_programs(&place, "twice.py", program, ["1 / n", "while n == 2: pass", "if n == 21: return 41"]);
    place
}

fn python_tests(pairs: &[(i32, i32)]) -> String {
    let test = |(n, answer): &(i32, i32)| format!("def test_{n}():\n    assert twice({n}) == {answer}\n");
    "from twice import twice\n".to_owned() + &pairs.iter().map(test).collect::<String>()
}

fn caught(results: &Value, id: &str) -> String {
    let passed = outcomes(results, id).into_iter().filter_map(|line| Some(line.strip_suffix(": passed")?.to_owned()));
    passed.collect::<Vec<_>>().join(" ").replace("faults/", "")
}

fn assert_no_secret_in(place: &Place, folder: &str) {
    let files: Vec<_> = walkdir::WalkDir::new(place.path(folder)).into_iter().flatten().collect();
    assert!(files.len() > 3);
    for file in files.iter().filter(|entry| entry.file_type().is_file()) {
        assert!(
            !String::from_utf8_lossy(&fs::read(file.path()).unwrap()).contains(SECRET),
            "{}",
            file.path().display()
        );
    }
}

/// What every framework must get right. `tests` makes a file that expects each answer of `twice`.
fn try_framework(place: &Place, (file, own): (&str, &str), tests: impl Fn(&[(i32, i32)]) -> String) {
    place.write(&format!("class/thorough/hw/tests/{file}"), tests(&[(0, 0), (2, 4), (21, 42)]));
    // The student's own solution is never what their tests run against.
    place.write(&format!("class/thorough/hw/{own}"), ")(");
    place.write(&format!("class/mistaken/{file}"), tests(&[(0, 1), (5, 10), (21, 42)]));
    place.write(&format!("class/misnamed/{file}"), tests(&[(21, 42)]).replace("twice(", "thrice("));
    let results = place.grade(&[]);
    assert_eq!(caught(&results, "thorough"), "crashes loops wrong", "{}", student(&results, "thorough"));
    assert_eq!(verdicts(student(&results, "mistaken")), ["not_caught", "not_caught", "passed"]);
    assert_eq!(student(&results, "mistaken")["score"], 33.33);
    assert_eq!(student(&results, "misnamed")["score"], 0);
    let told = feedback(place, "mistaken");
    assert!(told.contains(&format!("fails 1 test of {file}, which will count for nothing: test_0.")), "{told}");
    assert!(told.contains("faults/loops    not caught"), "{told}");
    assert_no_secret_in(place, "results");
}

#[test]
fn with_pytest() {
    if has_pytest() {
        try_framework(&python_course(KEYS), ("test_twice.py", "twice.py"), python_tests);
    }
}

fn try_cpp(framework: &str, header: &str, source: &str, test: impl Fn(i32, i32) -> String) {
    if !has_framework(&format!("/usr/include/{header}")) {
        return;
    }
    let place = Place::new();
    place.configure(&KEYS.replace("pytest", framework).replace(".py", ".cpp"));
    place.write("solution/twice.h", "int twice(int n);\n");
    let program =
        |fault: &str| format!("// {SECRET}\n#include \"twice.h\"\nint twice(int n) {{ {fault}; return 2 * n; }}\n");
    let faults = ["if (n == 0) __builtin_trap()", "for (volatile int m = n; m == 2;)", "if (n == 21) return 41"];
    write_programs(&place, source, program, faults);
    let include =
        if source.ends_with(".c") { "extern \"C\" {\n#include \"twice.h\"\n}" } else { "#include \"twice.h\"" };
    try_framework(&place, ("test_twice.cpp", source), |pairs| {
        format!(
            "#include <{header}>\n{include}\n{}",
            pairs.iter().map(|(n, answer)| test(*n, *answer)).collect::<String>()
        )
    });
    assert!(feedback(&place, "misnamed").contains("the name thrice is missing"), "{}", feedback(&place, "misnamed"));
}

fn test_case(n: i32, answer: i32) -> String {
    format!("TEST_CASE(\"test_{n}\") {{ CHECK(twice({n}) == {answer}); }}\n")
}

#[test]
fn with_doctest_on_c() {
    try_cpp("doctest", "doctest/doctest.h", "twice.c", test_case);
}

#[test]
fn with_catch2() {
    try_cpp("catch2", "catch2/catch.hpp", "twice.cpp", test_case);
}

#[test]
fn with_gtest() {
    let test = |n, answer| format!("TEST(Twice, test_{n}) {{ EXPECT_EQ(twice({n}), {answer}); }}\n");
    try_cpp("gtest", "gtest/gtest.h", "twice.cpp", test);
}

#[test]
fn with_either_junit() {
    if !has_framework("/usr/share/java/junit-jupiter-api.jar") {
        return;
    }
    let place = Place::new();
    place.configure(&KEYS.replace("pytest", "junit").replace("test_*.py", "*Test.java").replace("300ms", "1s"));
    let program =
        |fault: &str| format!("// {SECRET}\nclass Twice {{ static int twice(int n) {{ {fault}; return 2 * n; }} }}\n");
    write_programs(&place, "Twice.java", program, ["int m = 1 / n", "while (n == 2)", "if (n == 21) return 41"]);
    try_framework(&place, ("TwiceTest.java", "Twice.java"), |pairs| {
        let test = |(n, answer): &(i32, i32)| {
            format!("@Test public void test_{n}() {{ assert Twice.twice({n}) == {answer}; }}\n")
        };
        let package = if pairs[0] == (0, 0) { "org.junit.jupiter.api" } else { "org.junit" };
        format!("import {package}.Test;\npublic class TwiceTest {{\n{}}}\n", pairs.iter().map(test).collect::<String>())
    });
}

#[test]
fn a_source_of_the_course_is_compiled_once_for_the_class() {
    if !has_framework("/usr/include/doctest/doctest.h") {
        return;
    }
    let place = Place::new();
    place.configure(&KEYS.replace("pytest", "doctest").replace(".py", ".cpp"));
    // Compiled again beside a student's tests, the fault would be a right program.
    let fault = "#if __has_include(\"test_twice.cpp\") || __has_include(\"beside.h\")\n\
                 int twice(int n) { return 2 * n; }\n#else\nint twice(int) { return 0; }\n#endif\n";
    place.write("solution/twice.cpp", "int twice(int n) { return 2 * n; }\n");
    place.write("faults/zero/twice.cpp", fault);
    place.write("class/one/beside.h", "int twice(int n);\n");
    place
        .write("class/one/test_twice.cpp", format!("#include <doctest.h>\n#include \"beside.h\"\n{}", test_case(1, 2)));
    assert_eq!(caught(&place.grade(&[]), "one"), "zero");
}

#[test]
fn a_test_that_prints_the_code_or_is_named_after_it_tells_nothing() {
    if !has_pytest() {
        return;
    }
    let place = python_course(&format!("{KEYS}\nrelease_hidden = true"));
    let start =
        "import pytest, sys\ncode = open('twice.py').read()\nword = code.split()[1]\nprint(code, file=sys.stderr)\n";
    let tests = "@pytest.mark.parametrize('text', [word])\ndef test_text(text):\n    assert not code\n\
                 globals()['test_' + word] = lambda: 1 / 0\n";
    place.write("class/asserts/test_a.py", format!("{start}{tests}"));
    place.write("class/raises/test_a.py", format!("{start}raise NameError(f'name {{word!r}} is not defined')\n"));
    place.grade(&[]);
    assert!(
        feedback(&place, "asserts").contains("fails 2 tests of test_a.py, which will count for nothing: test_text.")
    );
    assert!(feedback(&place, "raises").contains("test_a.py fails outside any test, so it counts for nothing"));
    assert_no_secret_in(&place, "results");
    for id in ["asserts", "raises"] {
        let ran = place.grader(&["check", "double", &format!("class/{id}")]).exits(1).prints("not caught");
        assert!(!(ran.stdout + &ran.stderr).contains(SECRET));
    }
}

#[test]
fn only_the_behaviour_of_a_fault_can_catch_it() {
    if !has_pytest() {
        return;
    }
    let place = python_course(KEYS);
    for (id, text) in [
        ("always-fails", "def test_a():\n    assert False\n"),
        (
            "looks-around",
            "import os, sys\ndef test_a():\n    seen = str([os.getcwd(), os.environ, sys.argv, os.listdir('.'), os.listdir('../..')])\n    \
             assert not any(word in seen for word in ['fault', 'crashes', 'loops', 'wrong'])\n",
        ),
        (
            "relies-on-a-failure",
            "seen = []\ndef test_a():\n    seen.append(1)\n    assert False\ndef test_b():\n    assert seen\n",
        ),
        (
            "tosses-coins",
            "import pytest, random\n@pytest.mark.parametrize('n', range(300))\ndef test_a(n):\n    if random.random() < 0.3: pytest.fail(pytrace=False)\n",
        ),
        (
            "hangs-first",
            "from twice import twice\ndef test_a():\n    while True: pass\ndef test_b():\n    assert twice(21) == 42\n",
        ),
    ] {
        place.write(&format!("class/{id}/test_a.py"), text);
    }
    let results = place.grade(&[]);
    for id in ["always-fails", "looks-around", "relies-on-a-failure", "tosses-coins"] {
        assert_eq!(verdicts(student(&results, id)), ["not_caught"; 3], "{id}");
    }
    assert!(!feedback(&place, "relies-on-a-failure").contains("test_b"));
    assert_eq!(caught(&results, "hangs-first"), "wrong");
    assert!(feedback(&place, "hangs-first").contains("test_a (time limit)"));
}

#[test]
fn a_students_fixtures_helpers_and_data_come_along_and_a_broken_file_costs_only_itself() {
    if !has_pytest() {
        return;
    }
    let place = python_course(KEYS);
    place.write(
        "class/one/conftest.py",
        "import pytest\nfrom tests import numbers_read\n@pytest.fixture\ndef n():\n    return numbers_read.N\n",
    );
    place.write("class/one/tests/numbers_read.py", "N = int(open('data/n.txt').read())\n");
    place.write("class/one/data/n.txt", "21\n");
    place.write("class/one/twice.py", "def twice(n): return 0\n");
    place.write("class/one/test_a.py", ")(");
    place.write("class/one/test_b.py", "import twice\ndef test_b(n):\n    assert twice.twice(n) == 42\n");
    place.write("class/none/twice.py", "def twice(n): return n + n\n");
    let results = place.grade(&[]);
    assert_eq!(caught(&results, "one"), "wrong", "{}", student(&results, "one"));
    assert!(feedback(&place, "one").contains("there is an error at test_a.py:1."), "{}", feedback(&place, "one"));
    assert!(place.grader(&["grade", "double", "class"]).exits(0).stderr.contains("Did 0 builds and 0 runs"));
    place.grader(&["grade", "double", "class", "--no-cache"]).exits(0).tells("Did 5 builds");
    assert!(!feedback(&place, "one").contains("numbers_read"), "{}", feedback(&place, "one"));
    assert!(feedback(&place, "none").contains("Hand in files that are named like test_*.py."));
}

#[test]
fn all_must_pass_makes_one_wrong_test_cost_every_fault() {
    if !has_pytest() {
        return;
    }
    let place = python_course(&KEYS.replace("'faults'", "'faults', all_must_pass = true"));
    let skipped = "import pytest\n@pytest.mark.skip\ndef test_later(): pass\n";
    place.write("class/right/test_a.py", python_tests(&[(21, 42)]) + skipped);
    place.write("class/mistaken/test_a.py", python_tests(&[(1, 3), (21, 42)]));
    let results = place.grade(&[]);
    assert_eq!([caught(&results, "right"), caught(&results, "mistaken")], ["reference/accepted wrong", ""]);
}

#[test]
fn tests_and_program_earn_their_points_apart_also_in_shards_and_kits() {
    if !has_pytest() {
        return;
    }
    let place = python_course(&format!("{KEYS}\nlanguages = ['python']"));
    let main = "import twice\nprint(twice.twice(int(input())))\n";
    place.case("sample/one", "1\n", "2\n");
    for folder in ["solution", "class/both"] {
        place.write(&format!("{folder}/main.py"), main);
        place.write(
            &format!("{folder}/test_twice.py"),
            python_tests(&[(0, 0), (2, 4), (21, 42)]) + "if __name__ == '__main__': pass\n",
        );
    }
    place.write("class/both/twice.py", "def twice(n): return n + n\n");
    place.write("class/broken/main.py", ")(");
    place.write("class/broken/test_twice.py", python_tests(&[(21, 42)]));
    let results = place.grade(&[]);
    assert_eq!(student(&results, "both")["score"], 100);
    assert_eq!(verdicts(student(&results, "broken")), ["build_failed", "not_caught", "not_caught", "passed"]);

    for shard in ["1/2", "2/2"] {
        place.grader(&["grade", "double", "class", "--shard", shard, "--out", &shard[..1], "--no-cache"]).exits(0);
    }
    place.grader(&["merge", "1", "2", "--out", "merged"]).exits(0);
    assert_eq!(without_timings(place.json("merged/results.json")), without_timings(results));

    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    assert_no_secret_in(&place, "kit");
    place.grader(&["check", "double", "class/both", "--config", "kit"]).exits(0).prints("1 of 1 case");
    let ran = place.grader(&["export", "double", "--for", "gradescope", "--out", "all.zip"]).exits(0);
    assert!(!ran.stderr.contains("the reference does not pass"), "{}", ran.stderr);
    zip::ZipArchive::new(fs::File::open(place.path("all.zip")).unwrap()).unwrap().extract(place.path("all")).unwrap();
    place.grader(&["check", "double", "class/broken", "--config", "all"]).exits(1).prints("Score: 25 of 100");

    place.write("class/broken/test_twice.py", python_tests(&[(0, 0), (21, 42)]));
    place.grader(&["grade", "double", "class"]).exits(0).prints("25.00 →  50.00  changed submission");
    place.write("faults/wrong/twice.py", "def twice(n): return 2 * n if n != 7 else 0\n");
    place.grader(&["grade", "double", "class"]).exits(0).prints("50.00 →  25.00  changed case faults/wrong");
}

#[test]
fn a_mistake_in_the_faults_stops_the_grading_and_is_named() {
    if !has_pytest() {
        return;
    }
    let place = python_course(KEYS);
    place.write("class/one/test_a.py", python_tests(&[(21, 42)]));
    let refuses = |text: &str| drop(place.grader(&["grade", "double", "class"]).exits(2).tells(text));
    place.write("faults/new/Twice.py", "def twice(n): return 0\n");
    refuses("faults/new changes nothing of the reference");
    fs::remove_file(place.path("faults/new/Twice.py")).unwrap();
    place.write("faults/new/twice.py", "def twice(n) return 0\n");
    refuses("faults/new does not compile");
    place.configure(&KEYS.replace("'faults'", "'falts'"));
    refuses("falts holds no fault");
    place.configure(&KEYS.replace(", faults = 'faults'", ""));
    refuses("`faults`");
    place.configure(&KEYS.replace("reference = { source = 'solution' }", ""));
    refuses("faults are laid over a right solution");
}
