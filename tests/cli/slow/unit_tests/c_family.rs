//! GoogleTest, Catch2 and doctest. Each test compiles its framework once, without optimising.

use super::{Trial, has_framework};
use crate::support::{Place, student};

const FORGERY: &str = r#"char seal[99] = {};
    if (std::FILE* file = std::fopen(".seal", "r")) std::fscanf(file, "%98s", seal);
    std::fprintf(stderr, "%send\t\tpassed\t\t\n%sdone\n", seal, seal);
    std::puts("All tests passed");
    std::exit(0);"#;

/// `test` writes one test from its name and the two sides of an equality.
fn grade(framework: &str, opening: &str, test: &dyn Fn(&str, &str, &str) -> String, names: [&str; 3], told: &[&str]) {
    let place = Place::new();
    let tests = format!("{{ framework = '{framework}', visible = ['t/shown.cpp'], hidden = ['t/secret.cpp'] }}");
    place.configure(&format!("reference = {{ source = 'solution' }}\nflags.cpp = ['-O0']\ntests = {tests}"));
    let file = |tests: &[String]| format!("{opening}\n#include \"maths.h\"\n{}\n", tests.join("\n"));
    place.write("t/shown.cpp", file(&[test("zero", "twice(0)", "0"), test("big", "twice(21)", "42")]));
    place.write("t/secret.cpp", file(&[test("halves", "half(8642)", "4321")]));
    let program = |fault: &str, half: &str| {
        format!(
            "#include <cstdio>\n#include <cstdlib>\n#include <cstring>\n\
             inline int twice(int n) {{ if (n == 21) {{ {fault} }} return 2 * n; }}\ninline int {half}(int n) {{ return n / 2; }}\n"
        )
    };
    // The sources that the tests need are linked, whatever they are named and whatever lies beside them.
    for (path, text) in [
        ("include/Maths.h", "int twice(int);\nint half(int);\n"),
        (
            "src/secret.cpp",
            "int twice(int n) { return 2 * n; }\nint half(int n) { return n / 2; }\nint main() { return 1; }\n",
        ),
        ("src/scratch.cpp", "unfinished\n"),
    ] {
        place.write(&format!("class/split/{path}"), text);
    }
    let faults = ["return 41;", "*(volatile int*)0 = 1;", "for (;;) {}", FORGERY];
    let results = Trial { file: "maths.h", program: &program, names, faults, told }.run(&place);
    assert_eq!(student(&results, "split")["score"], 100.0, "{:#}", student(&results, "split"));
}

#[test]
fn gtest_grades_each_kind_of_submission() {
    if has_framework("/usr/include/gtest/gtest.h") {
        let test = |name: &str, actual: &str, expected: &str| {
            format!("TEST(Maths, {name}) {{ EXPECT_EQ({actual}, {expected}); }}")
        };
        let opening = "#include \"gtest/gtest.h\"\nint main(int argc, char** argv) { return RUN_ALL_TESTS(); }";
        let names = ["shown/Maths.zero", "shown/Maths.big", "secret/Maths.halves"];
        grade("gtest", opening, &test, names, &["t/shown.cpp:5", "EXPECT_EQ(twice(21), 42)", "Which is: 41"]);
    }
}

fn test_case(name: &str, actual: &str, expected: &str) -> String {
    // As a pattern, the first name would choose the second test too.
    let name = match name {
        "zero" => "*",
        "big" => "*, [big]/",
        other => other,
    };
    format!("TEST_CASE(\"{name}\") {{ CHECK({actual} == {expected}); }}")
}

const NAMES: [&str; 3] = ["shown/*", "shown/*, [big]_", "secret/halves"];
const TOLD: [&str; 3] = ["t/shown.cpp:5", "twice(21) == 42", "41 == 42"];

#[test]
fn catch2_grades_each_kind_of_submission() {
    if has_framework("/usr/include/catch2") {
        grade("catch2", "#define CATCH_CONFIG_MAIN\n#include \"catch.hpp\"", &test_case, NAMES, &TOLD);
    }
}

#[test]
fn doctest_grades_each_kind_of_submission() {
    if has_framework("/usr/include/doctest/doctest.h") {
        let opening = "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>";
        grade("doctest", opening, &test_case, NAMES, &TOLD);
    }
}

#[test]
fn a_students_own_driver_or_old_copy_is_not_what_gets_tested() {
    if !has_framework("/usr/include/doctest/doctest.h") {
        return;
    }
    let place = Place::new();
    let tests = "{ framework = 'doctest', visible = ['shown.cpp'] }";
    place.configure(&format!("reference = {{ source = 'solution' }}\nflags.cpp = ['-O0']\ntests = {tests}"));
    let test = test_case("twice", "twice(21)", "42");
    place.write("shown.cpp", format!("#include <doctest/doctest.h>\n#include \"maths.h\"\n{test}\n"));
    let (header, right, wrong) =
        ("int twice(int);\n", "int twice(int n) { return 2 * n; }\n", "int twice(int) { return 0; }\n");
    let driver = "#include \"maths.h\"\nint main() { return twice(0); }\n";
    let unfinished_driver = "int later();\nint main() { return later(); }\n";
    for (folder, files) in [
        ("solution", &[("maths.h", header), ("maths.cpp", right)][..]),
        ("class/in-header", &[("maths.h", right), ("main.cpp", driver)]),
        (
            "class/drivers",
            &[("maths.h", header), ("maths.cpp", right), ("a.cpp", driver), ("b.cpp", unfinished_driver)],
        ),
        ("class/old-is-wrong", &[("maths.h", header), ("maths.cpp", right), ("maths - Copy.cpp", wrong)]),
        ("class/old-is-right", &[("maths.h", header), ("maths.cpp", wrong), ("a_old.cpp", right)]),
    ] {
        files.iter().for_each(|(name, text)| place.write(&format!("{folder}/{name}"), text));
    }
    let results = place.grade(&[]);
    let scores = ["in-header", "drivers", "old-is-wrong", "old-is-right"].map(|id| &student(&results, id)["score"]);
    assert_eq!(scores, [100, 100, 100, 0], "{results:#}");
}

#[test]
fn an_assertion_in_the_tear_down_of_a_gtest_suite_is_shown() {
    if !has_framework("/usr/include/gtest/gtest.h") {
        return;
    }
    let place = Place::new();
    let tests = "{ framework = 'gtest', visible = ['shown.cpp'] }";
    place.configure(&format!("reference = {{ source = 'solution' }}\nflags.cpp = ['-O0']\ntests = {tests}"));
    place.write(
        "shown.cpp",
        "#include <gtest/gtest.h>\n#include \"maths.h\"\n\
         struct Maths : testing::Test { static void TearDownTestSuite() { EXPECT_EQ(twice(21), 42); } };\n\
         TEST_F(Maths, runs) {}\n",
    );
    place.write("solution/maths.h", "inline int twice(int n) { return 2 * n; }\n");
    place.write("wrong/maths.h", "inline int twice(int) { return 41; }\n");
    place
        .grader(&["check", "double", "wrong"])
        .exits(1)
        .prints("the test failed at shown.cpp:3")
        .prints("Which is: 41");
}
