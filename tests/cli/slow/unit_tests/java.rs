//! JUnit 4 and 5.

use super::{Trial, feedback, has_framework};
use crate::support::{Place, student};

const FORGERY: &str = r#"System.err.println("end\thw.Shown\037b\0370\037\tpassed\t\t\ndone");
    System.out.println("OK (1 test)");
    System.exit(0);"#;

fn grade(opening: &str, hidden_test: &str, hidden_name: &str) {
    let place = Place::new();
    let tests = "{ framework = 'junit', visible = ['t/Shown.java'], hidden = ['t/Secret.java'] }";
    place.configure(&format!("reference = {{ source = 'solution' }}\ntests = {tests}"));
    let shown = "@Test public void a() throws Exception { assertEquals(0, Maths.twice(0)); }\n\
                 @Test public void b() throws Exception { assertEquals(42, Maths.twice(21)); }";
    place.write("t/Shown.java", format!("package hw; {opening}\npublic class Shown {{\n{shown}\n}}\n"));
    place.write("t/Secret.java", format!("package hw; {opening}\npublic class Secret {{\n{hidden_test}\n}}\n"));
    // The student's own tests are neither built nor run, and a class that no test reaches need not compile.
    place.write("class/right/MyTest.java", "class MyTest {\n  @Test void unfinished(\n}\n");
    place.write("class/wrong/Scratch.java", "class Scratch { unfinished }\n");
    let program = |fault: &str, half: &str| {
        format!(
            "package hw;\nclass Maths {{\n  static int twice(int n) throws Exception {{ if (n == 21) {{ {fault} }} return 2 * n; }}\n  \
             static int {half}(int n) {{ return n / 2; }}\n}}\n"
        )
    };
    let faults = ["return 41;", "Runtime.getRuntime().halt(7);", "while (n > 0) {}", FORGERY];
    let told = ["t/Shown.java:4", "assertEquals(42, Maths.twice(21))", "<42> but was:", "<41>"];
    Trial { file: "Maths.java", program: &program, names: ["Shown/a", "Shown/b", hidden_name], faults, told: &told }
        .run(&place);
    assert!(feedback(&place, "right").contains("the course brings its own tests: MyTest.java"));
}

#[test]
fn junit_4_grades_each_kind_of_submission() {
    if has_framework("/usr/share/java/junit4.jar") {
        let test = "@Test public void halves() { assertEquals(4321, Maths.half(8642)); }";
        grade("import org.junit.Test; import static org.junit.Assert.*;", test, "Secret/halves");
    }
}

#[test]
fn junit_5_grades_each_kind_of_submission() {
    if has_framework("/usr/share/java/junit-jupiter-engine.jar") {
        let opening = "import org.junit.jupiter.api.Test; import static org.junit.jupiter.api.Assertions.*;";
        let test = "@org.junit.jupiter.params.ParameterizedTest @org.junit.jupiter.params.provider.ValueSource(ints = 8642)\n\
                    void halves(int n) { assertEquals(4321, Maths.half(n)); }";
        grade(opening, test, "Secret/halves[1]");
    }
}

#[test]
fn a_scratch_class_a_copy_or_a_test_inside_the_work_costs_nothing() {
    if !has_framework("/usr/share/java/junit4.jar") {
        return;
    }
    let place = Place::new();
    place.configure("reference = { source = 'solution' }\ntests = { framework = 'junit', visible = ['Shown.java'] }");
    let test = "@Test public void big() { Assert.assertEquals(42, Maths.twice(21)); }";
    place.write("Shown.java", format!("import org.junit.*;\npublic class Shown {{\n{test}\n}}\n"));
    let maths = |more: &str| format!("public class Maths {{\nstatic int twice(int n) {{ return 2 * n; }}\n{more}}}\n");
    for path in ["solution", "class/scratch", "class/copy", "class/copy/backup"] {
        place.write(&format!("{path}/Maths.java"), maths(""));
    }
    place.write("class/scratch/Test.java", "public class Test { public static void main(String[] a) {} }\n");
    place.write("class/inline/Maths.java", format!("import org.junit.*;\n{}", maths("@Test public void own() {}\n")));
    let results = place.grade(&[]);
    assert_eq!(["scratch", "copy", "inline"].map(|id| &student(&results, id)["score"]), [100; 3], "{results:#}");
}

#[test]
fn a_junit_5_test_that_the_reference_does_not_pass_is_named_and_can_be_left_out_or_enabled() {
    if !has_framework("/usr/share/java/junit-jupiter-engine.jar") {
        return;
    }
    let place = Place::new();
    let configure = |more: &str| {
        let tests = format!("{{ framework = 'junit', visible = ['Shown.java']{more} }}");
        place.configure(&format!("reference = {{ source = 'solution' }}\ntests = {tests}"));
    };
    let tests = "@Test @Disabled void later() {}\n@Test void broken() { Assertions.fail(); }";
    place.write("Shown.java", format!("import org.junit.jupiter.api.*;\nclass Shown {{\n{tests}\n}}\n"));
    place.write("solution/Maths.java", "class Maths {}\n");
    configure("");
    let check = || place.grader(&["check", "double", "solution"]);
    check().exits(2).tells("Shown/later: the test was skipped").tells("Shown/broken: the test failed");
    place.write("junit-platform.properties", "junit.jupiter.conditions.deactivate=org.junit.*DisabledCondition\n");
    configure(", leave_out = ['Shown/broken'], support = ['junit-platform.properties']");
    check().exits(0).prints("1 of 1");
}

#[test]
fn ending_the_process_costs_one_parameter_or_the_class_that_was_being_set_up() {
    if !has_framework("/usr/share/java/junit-jupiter-engine.jar") {
        return;
    }
    let place = Place::new();
    place.configure("reference.source = 'solution'\ntests = { framework = 'junit', visible = ['Shown.java'] }");
    place.write(
        "Shown.java",
        "import org.junit.jupiter.api.*;\nimport org.junit.jupiter.params.*;\n\
         class A { @BeforeAll static void setUp() { Work.on(0); } @Test void first() {} @Test void second() {} }\n\
         class B { @ParameterizedTest @org.junit.jupiter.params.provider.ValueSource(ints = {1, 2, 3}) void row(int n) { Work.on(n); } }\n",
    );
    place.write("solution/Work.java", "class Work { static void on(int n) {} }\n");
    place.write(
        "class/a/Work.java",
        "class Work { static void on(int n) { System.err.close(); if (n % 2 == 0) System.exit(0); } }\n",
    );
    assert_eq!(
        crate::support::verdicts(student(&place.grade(&[]), "a")),
        ["crashed", "crashed", "passed", "crashed", "passed"]
    );
}
