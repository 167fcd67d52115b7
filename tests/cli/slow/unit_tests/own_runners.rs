//! Each framework's own command and the grader find the same tests, and give each the same result.
//!
//! Every test has a mark such as `t01` in its name, since the two spell the rest of a name differently.

use regex::Regex;

use super::has_framework;
use super::python::has_pytest;
use crate::support::{Place, Ran, student};

/// Finds each test's mark in the output of the framework's command, and whether it passed.
type Reader<'a> = &'a dyn Fn(&str) -> Vec<(String, bool)>;

struct Comparison<'a> {
    framework: &'a str,
    /// The test file comes first.
    course: &'a [(&'a str, &'a str)],
    keys: &'a str,
    /// The name of the file that students hand in, and its right text.
    work: (&'a str, &'a str),
    /// Each makes a wrong submission by replacing one text of the right one.
    faults: &'a [(&'a str, &'a str)],
    /// A line for `sh`, which is run in a folder that has the course's files and the student's.
    command: &'a str,
    read: Reader<'a>,
    tests: usize,
}

impl Comparison<'_> {
    fn run(&self) {
        let (place, (file, right)) = (Place::new(), self.work);
        let support: Vec<&str> = self.course[1..].iter().map(|(path, _)| *path).collect();
        let tests =
            format!("framework = '{}', visible = ['{}'], support = {support:?}", self.framework, self.course[0].0);
        place.configure(&format!("reference.source = 'class/0'\ntests = {{ {tests} }}\n{}", self.keys));
        self.course.iter().for_each(|(path, text)| place.write(path, text));
        let wrong = self.faults.iter().map(|(old, new)| right.replace(old, new));
        let works: Vec<String> = [right.to_owned()].into_iter().chain(wrong).collect();
        works.iter().enumerate().for_each(|(id, text)| place.write(&format!("class/{id}/{file}"), text));
        let (results, mark) = (place.grade(&[]), Regex::new(r"t\d\d").unwrap());

        for (id, text) in works.iter().enumerate() {
            self.course
                .iter()
                .chain([&(file, text.as_str())])
                .for_each(|(path, text)| place.write(&format!("../own/{path}"), text));
            let ran = Ran::of(place.program("sh").args(["-c", self.command]).current_dir(place.path("../own")));
            let mut own = (self.read)(&ran.stdout);
            let graded = student(&results, &id.to_string());
            let ours = graded["cases"].as_array().unwrap().iter().map(|case| {
                (mark.find(case["name"].as_str().unwrap()).unwrap().as_str().to_owned(), case["verdict"] == "passed")
            });
            let mut ours: Vec<(String, bool)> = ours.collect();
            [&mut own, &mut ours].into_iter().for_each(|tests| tests.sort_by(|one, other| one.0.cmp(&other.0)));
            assert_eq!(ours, own, "{id}: {graded:#}\n{}\n{}", ran.stdout, ran.stderr);
            assert_eq!((ours.len(), ours.iter().all(|(_, passed)| *passed)), (self.tests, id == 0), "{id}");
        }
    }
}

/// The pattern's first group is the mark. A test has passed if the second group is `passed`.
fn by_pattern(output: &str, pattern: &str, passed: &str) -> Vec<(String, bool)> {
    Regex::new(pattern).unwrap().captures_iter(output).map(|found| (found[1].to_owned(), &found[2] == passed)).collect()
}

fn from_junit_xml(report: &str) -> Vec<(String, bool)> {
    let mark = Regex::new(r#" name="[^"]*?(t\d\d)"#).unwrap();
    let test = |text: &str| {
        (mark.captures(text).unwrap()[1].to_owned(), !text.contains("<failure") && !text.contains("<error"))
    };
    report.split("<testcase").skip(1).map(test).collect()
}

const PYTHON_TESTS: &str = r#"import unittest, pytest
from bag import Bag
def test_t01(bag): bag.add(1); assert bag.size() == 1
def test_t02(): assert Bag().size() == 0
@pytest.mark.parametrize("made", [Bag(), Bag(5), Bag(5, 6)], ids=str)
def test_t03(made): assert made.total() == sum(made.items[-made.size():])
class BagChecks:
    def test_t04(self):
        with pytest.raises(IndexError): Bag().take()
    def check_t05(self, capsys): Bag(2).show(); assert capsys.readouterr().out == "2\n"
class Base:
    def test_t06(self): self.assertEqual(self.bag.total(), 7)
class Old(Base, unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.bag = Bag(3, 4)
    def test_t07(self): self.assertEqual(self.bag.take(), 4)
@pytest.mark.slow
def test_t99(): assert False
"#;

#[test]
fn pytest_agrees() {
    let settings = "[tool.pytest.ini_options]\npython_classes = ['*Checks']\npython_functions = ['test_*', 'check_*']\n\
                    addopts = \"-m 'not slow'\"\nmarkers = ['slow']\n";
    let fixture =
        "import pytest, bag as work\n@pytest.fixture\ndef bag():\n  made = work.Bag()\n  yield made\n  made.take()\n";
    let right = "class Bag:\n  def __init__(self, *items): self.items = list(items)\n  def add(self, item): self.items.append(item)\n  \
                 def take(self): return self.items.pop()\n  def size(self): return len(self.items)\n  \
                 def total(self): return sum(self.items)\n  def show(self): print(*self.items)\n  def __str__(self): return 'bag'\n";
    let comparison = Comparison {
        framework: "pytest",
        course: &[("tests/test_bag.py", PYTHON_TESTS), ("pyproject.toml", settings), ("tests/conftest.py", fixture)],
        keys: "",
        work: ("bag.py", right),
        faults: &[
            (
                "def __init__(self, *items): self.items = list(items)",
                "items = []\n  def __init__(self, *items): self.items += items",
            ),
            ("return self.items.pop()", "return self.items.pop(1)"),
            ("print(*self.items)\n  def __str__(self): return 'bag'", "print(input())"),
        ],
        command: "PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3 -m pytest tests/test_bag.py --junitxml=report.xml >&2; cat report.xml",
        read: &from_junit_xml,
        tests: 9,
    };
    if has_pytest() {
        comparison.run();
    }
}

const JAVA_WORK: &str = "public class Bag {\n  private int size;\n  public void add() { size++; }\n  public int size() { return size; }\n  \
                         public int half(int n) { return n / 2; }\n  public String toString() { return \"bag\"; }\n}\n";
const JAVA_FAULTS: [(&str, &str); 2] = [
    ("private int size", "static int size"),
    ("n / 2; }\n  public String toString() { return \"bag\"", "2; }\n  public String toString() { return \"\" + size"),
];

const JUNIT4_TESTS: &str = r#"import static org.junit.Assert.*;
import org.junit.*;
import org.junit.runner.RunWith;
import org.junit.runners.*;
@FixMethodOrder(MethodSorters.NAME_ASCENDING)
public class BagTest extends Contract {
    @Test public void t02() { Bag bag = new Bag(); bag.add(); assertEquals(1, bag.size()); }
    @Test(expected = ArithmeticException.class, timeout = 9000) public void t03() { int none = 1 / new Bag().half(1); }
    @RunWith(Parameterized.class) public static class Rows {
        @Parameterized.Parameters(name = "{0}") public static Object[][] rows() { return new Object[][] {{new Bag(), 4}, {new Bag(), 5}}; }
        @Parameterized.Parameter(0) public Bag bag;
        @Parameterized.Parameter(1) public int n;
        @Test public void t04() { assertEquals(2, bag.half(n)); }
    }
}
"#;

#[test]
fn junit_4_agrees() {
    let contract = "public abstract class Contract {\n  @org.junit.Test public void t01() { Bag bag = new Bag(); bag.add(); org.junit.Assert.assertEquals(1, bag.size()); }\n}\n";
    // JUnitCore names only the tests that fail, and counts all.
    let read = |output: &str| {
        assert!(output.contains("OK (5 tests)") || output.contains("Tests run: 5,"), "{output}");
        let failed = by_pattern(output, r"(?m)^\d+\) (t\d\d)(.)", "");
        let result = |mark: &str| (mark.to_owned(), failed.iter().all(|(other, _)| other != mark));
        ["t01", "t02", "t03", "t04", "t04"].map(result).into()
    };
    let comparison = Comparison {
        framework: "junit",
        course: &[("BagTest.java", JUNIT4_TESTS), ("Contract.java", contract)],
        keys: "",
        work: ("Bag.java", JAVA_WORK),
        faults: &JAVA_FAULTS,
        command: "export CLASSPATH=/usr/share/java/junit4.jar:.; javac *.java && java org.junit.runner.JUnitCore BagTest 'BagTest$Rows'",
        read: &read,
        tests: 5,
    };
    if has_framework("/usr/share/java/junit4.jar") {
        comparison.run();
    }
}

const JUNIT5_TESTS: &str = r#"package hw;
import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.*;
@TestMethodOrder(MethodOrderer.MethodName.class)
public class BagTest {
    @Test void t01() { new Bag().add(); }
    @Test @DisplayName("empty") void t02() { assertEquals(0, new Bag().size()); }
    @ParameterizedTest @CsvFileSource(resources = "/halves.csv") void t03(int n, int half) { assertEquals(half, new Bag().half(n)); }
    @TestFactory java.util.stream.Stream<DynamicTest> t04() {
        return java.util.stream.Stream.of(4, 6).map(n -> DynamicTest.dynamicTest("" + new Bag(), () -> assertEquals(n / 2, new Bag().half(n))));
    }
    @Nested class Inner { @RepeatedTest(2) void t05() { assertEquals(0, new Bag().half(1)); } }
    static class Member { @Test void t06() { assertEquals(1, new Bag().half(3)); } }
    @org.junit.Test public void t07() { assertEquals(4, new Bag().half(8)); }
}
"#;

#[test]
fn junit_5_agrees() {
    // The report is in no order, and its names end with the place of a test's parameters.
    let read = |report: &str| {
        let mut tests: Vec<&str> = report.split("<testcase").skip(1).collect();
        tests.sort();
        from_junit_xml(&format!("<testcase{}", tests.join("<testcase")))
    };
    let comparison = Comparison {
        framework: "junit",
        course: &[("test/hw/BagTest.java", JUNIT5_TESTS), ("test/resources/halves.csv", "4,2\n9,4\n")],
        keys: "",
        work: ("Bag.java", &format!("package hw;\n{JAVA_WORK}")),
        faults: &JAVA_FAULTS,
        command: "export CLASSPATH=$(ls /usr/share/java/junit*[a-z4].jar /usr/share/java/open*[a-z].jar /usr/share/java/picocli.jar \
                  /usr/share/java/univocity-parsers.jar | tr '\\n' :)built:test/resources; javac -nowarn -d built Bag.java test/hw/*.java && \
                  java org.junit.platform.console.ConsoleLauncher --scan-classpath built -n '.*' --reports-dir reports >&2; cat reports/*",
        read: &read,
        tests: 10,
    };
    if has_framework("/usr/share/java/junit-platform-console.jar") {
        comparison.run();
    }
}

const CPP_WORK: &str = "struct Bag {\n  int size = 0;\n  void add() { size++; }\n};\n\
                        template <class T> T half(T n) { if (n < 0) throw 1; return n / 2; }\n";
const CPP_FAULTS: [(&str, &str); 2] =
    [("  int size", "  static inline int size"), ("if (n < 0) throw 1; return n / 2;", "return n == 4 ? 2 : n;")];

fn cpp(framework: &str, tests: &str, count: usize, command: &str, read: Reader<'_>) {
    let (course, keys) = (&[("tests.cpp", tests)], "flags.cpp = ['-std=c++17']");
    Comparison { framework, course, keys, work: ("bag.h", CPP_WORK), faults: &CPP_FAULTS, command, read, tests: count }
        .run();
}

#[test]
fn gtest_agrees() {
    let tests = r#"#include <gtest/gtest.h>
#include "bag.h"
TEST(Bag, t01) { Bag bag; bag.add(); }
TEST(Bag, t02) { EXPECT_EQ(Bag().size, 0); }
TEST(Bag, DISABLED_t99) { FAIL(); }
TEST(HalfDeathTest, t03) { EXPECT_DEATH({ try { half(-1); } catch (int) { abort(); } }, ""); }
struct Rows : testing::TestWithParam<int> {};
TEST_P(Rows, t04) { ASSERT_EQ(half(GetParam()), 2); }
INSTANTIATE_TEST_SUITE_P(Small, Rows, testing::Values(4, 5));
template <class T> struct Types : testing::Test {};
using Both = testing::Types<int, long>;
TYPED_TEST_SUITE(Types, Both);
TYPED_TEST(Types, t05) { EXPECT_THROW(half<TypeParam>(-2), int); }
"#;
    let read = |output: &str| {
        let ends = Regex::new(r"(?m)^\[ +(OK|FAILED) +\] \S*(t\d\d).* ms\)$").unwrap();
        ends.captures_iter(output).map(|found| (found[2].to_owned(), &found[1] == "OK")).collect()
    };
    if has_framework("/usr/include/gtest/gtest.h") {
        cpp("gtest", tests, 7, "g++ -std=c++17 tests.cpp -lgtest_main -lgtest -pthread && ./a.out", &read);
    }
}

#[test]
fn catch2_agrees() {
    let tests = r#"#include <catch2/catch.hpp>
#include "bag.h"
TEST_CASE("t01 *") { Bag bag; bag.add(); }
TEST_CASE("t02, [empty]") { CHECK(Bag().size == 0); }
TEST_CASE("t99", "[.]") { FAIL(); }
SCENARIO("t03") { GIVEN("four") { CHECK(half(4) == 2); } GIVEN("more") { CHECK(half(GENERATE(6, 7)) == 3); } }
TEMPLATE_TEST_CASE("t04", "", int, long) { CHECK_THROWS(half<TestType>(-1)); }
TEST_CASE("t05", "[!shouldfail]") { CHECK(half(1) == 1); }
TEST_CASE("t06", "[!mayfail]") { CHECK(half(9) == 0); }
"#;
    let command = "[ -e main.o ] || g++ -c -DCATCH_CONFIG_MAIN -x c++ /usr/include/catch2/catch.hpp -o main.o; \
                   g++ -std=c++17 tests.cpp main.o && ./a.out -r xml";
    // Its XML calls a test a success that was meant to fail and did not, and only its totals count that.
    let read = |output: &str| {
        let mut tests =
            by_pattern(output, r#"(?s)<TestCase name="[^"]*(t\d\d).*?<OverallResult success="(\w+)""#, "true");
        let failures = tests.iter().filter(|(_, passed)| !passed).count();
        let totals = Regex::new(r#"<OverallResultsCases successes="\d+" failures="(\d+)""#).unwrap();
        let is_all_counted = totals.captures(output).unwrap()[1] == failures.to_string();
        tests.iter_mut().filter(|(mark, _)| mark == "t05").for_each(|(_, passed)| *passed &= is_all_counted);
        tests
    };
    if has_framework("/usr/include/catch2/catch.hpp") {
        cpp("catch2", tests, 7, command, &read);
    }
}

#[test]
fn doctest_agrees() {
    let tests = r#"#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include "bag.h"
TEST_CASE("t01 *") { Bag bag; bag.add(); }
TEST_SUITE("empty") { TEST_CASE("t02, ?") { CHECK(Bag().size == 0); } }
TEST_CASE("t03") { SUBCASE("four") { CHECK(half(4) == 2); } SUBCASE("six") { REQUIRE(half(6) == 3); } }
TEST_CASE_TEMPLATE("t04", T, int, long) { CHECK_THROWS(half<T>(-1)); }
TEST_CASE("t05" * doctest::should_fail()) { CHECK(half(1) == 1); }
TEST_CASE("t06") { WARN(half(9) == 0); }
"#;
    let read = |output: &str| by_pattern(output, r#"(?s)<TestCase name="(t\d\d).*?test_case_success="(\w+)""#, "true");
    if has_framework("/usr/include/doctest/doctest.h") {
        cpp("doctest", tests, 7, "g++ -std=c++17 tests.cpp && ./a.out -r=xml", &read);
    }
}
