//! What is tested is the student's code, and the student's other files cost nothing.

use serde_json::Value;

use super::python::has_pytest;
use super::{feedback, has_framework};
use crate::support::{Place, student, verdicts};

/// Grades these files, of which those under `class/` are hand-ins and those under `ref/` the reference.
fn grade(keys: &str, files: &[(&str, &str)]) -> (Place, Value) {
    let place = Place::new();
    place.configure(&format!("reference.source = 'ref'\n{keys}"));
    files.iter().for_each(|(path, text)| place.write(path, text));
    let results = place.grade(&[]);
    (place, results)
}

#[track_caller]
fn assert_scores(results: &Value, expected: &[(&str, f64)]) {
    for (id, score) in expected {
        assert_eq!(student(results, id)["score"], *score, "{:#}", student(results, id));
    }
}

#[track_caller]
fn assert_told(place: &Place, id: &str, words: &str) {
    assert!(feedback(place, id).contains(words), "{}", feedback(place, id));
}

#[test]
fn in_python_no_library_or_starter_stands_in_and_other_modules_do_no_harm() {
    if !has_pytest() {
        return;
    }
    let tests = "import importlib, random\nfrom utils import close\nfrom statistics import *\nrandom.seed(1)\n\
                 def test_mean(): assert close(mean([1, 3]), 2)\ndef test_sum(): assert sum([1, 3]) == 4\n\
                 def test_by_name(): assert importlib.import_module('src.' + 'statistics').mean([2]) == 2\n";
    let right = "def sum(all): return all[0] + sum(all[1:]) if all else 0\ndef mean(all): return sum(all) / len(all)\n";
    let (place, results) = grade(
        "provided = ['given/statistics.py']\ntests = { framework = 'pytest', hidden = ['test_it.py'], hidden_support = ['utils.py'] }",
        &[
            ("test_it.py", tests),
            ("utils.py", "def close(a, b): return abs(a - b) < 0.1\n"),
            ("given/statistics.py", "def sum(all): return 4\ndef mean(all): pass\n"),
            ("ref/src/statistics.py", right),
            ("class/lone.py", right),
            ("class/other-files/a.py", ""),
            ("class/other-files/b.py", "print('b')\n"),
            ("class/no-sum/statistics.py", "def mean(all): return 2\n"),
            ("class/helpers/Statistics.py", "from utils import *\n"),
            ("class/helpers/utils.py", "import sums_test\nsum, mean = sums_test.sum, sums_test.mean\n"),
            ("class/helpers/sums_test.py", right),
            ("class/helpers/random.py", "raise SystemExit\n"),
            ("class/asks/statistics.py", &format!("{right}print(mean([int(input())]))\n")),
            ("class/exits/statistics.py", &format!("{right}raise SystemExit(0)\n")),
        ],
    );
    assert_scores(
        &results,
        &[("lone", 100.0), ("helpers", 100.0), ("no-sum", 66.67), ("other-files", 0.0), ("asks", 0.0), ("exits", 0.0)],
    );
    assert_told(&place, "other-files", "the name statistics is missing");
    ["asks", "exits"].into_iter().for_each(|id| assert_told(&place, id, "__main__"));
    assert!(!feedback(&place, "other-files").contains("__main__"));
}

#[test]
fn in_java_no_library_class_stands_in_and_other_classes_do_no_harm() {
    if !has_framework("/usr/share/java/junit4.jar") {
        return;
    }
    let tests = "import java.util.*;\npublic class Secret {\n  @org.junit.Test public void empty() throws Exception {\n    \
                 Util.check(new Stack<Integer>().size() == 0 && Class.forName(\"Lamp\") != null && Stack.class != null);\n  }\n}\n";
    let (stack, lamp) = ("class Stack<T> { int size() { return 0; } }\n", "class Lamp {}\n");
    let (place, results) = grade(
        "tests = { framework = 'junit', hidden = ['Secret.java'], hidden_support = ['Util.java'] }",
        &[
            ("Secret.java", tests),
            ("Util.java", "class Util { static void check(boolean holds) { assert holds; } }\n"),
            ("ref/Stack.java", stack),
            ("ref/Lamp.java", lamp),
            ("class/packaged/Stack.java", &format!("package lab;\n{stack}")),
            ("class/packaged/Lamp.java", lamp),
            ("class/broken/Stack.java", "class Stack<T> { int size() { return none; } }\n"),
            ("class/broken/Lamp.java", lamp),
            ("class/untidy/Stack.java", &stack.replace('0', "Util.deep(100000)")),
            ("class/untidy/Util.java", "class Util { static int deep(int n) { return n == 0 ? 0 : deep(n - 1); } }\n"),
            ("class/untidy/Lamp.java", lamp),
            ("class/untidy/Demo.java", "class Demo {\n  unfinished\n}\n"),
        ],
    );
    assert_scores(&results, &[("packaged", 0.0), ("broken", 0.0), ("untidy", 100.0)]);
    assert_told(&place, "packaged", "has the line `package lab;`, and the tests expect no package line");
    assert_told(&place, "broken", "there is an error at Stack.java:1");
    assert_told(&place, "untidy", "Demo.java does not compile, and was left out. Its first error is at line 2");
}

#[test]
fn in_c_no_library_function_stands_in_and_a_forgotten_include_is_not_made_up_for() {
    if !has_framework("/usr/include/gtest/gtest.h") {
        return;
    }
    let tests = "#include \"text.h\"\n#include <gtest/gtest.h>\nTEST(Text, span) { EXPECT_EQ(strspn(word().c_str(), \"a\"), 2u); }\n";
    let header =
        "#include <string>\nextern \"C\" {\n#include <string.h>\n}\ninline std::string word() { return \"aab\"; }\n";
    let source = "unsigned long strspn(const char *text, const char *set) { return 2; }\n";
    let (place, results) = grade(
        "flags.cpp = ['-O0']\ntests = { framework = 'gtest', visible = ['shown.cpp'] }",
        &[
            ("shown.cpp", tests),
            ("ref/text.h", header),
            ("ref/span.c", source),
            ("class/lacking/text.h", header),
            ("class/broken/text.h", header),
            ("class/broken/span.c", &source.replace("2;", "2")),
            ("class/forgetful/text.h", &header.replace("#include <string>\n", "")),
            ("class/forgetful/span.c", source),
            ("class/untidy/text.h", header),
            ("class/untidy/span.c", source),
            ("class/untidy/demo.c", "int main() { return later; }\n"),
        ],
    );
    assert_eq!(["lacking", "broken", "forgetful"].map(|id| verdicts(student(&results, id))), [["build_failed"]; 3]);
    assert_scores(&results, &[("untidy", 100.0)]);
    assert_told(&place, "lacking", "the name strspn is missing");
    assert_told(&place, "broken", "span.c:1:");
    assert_told(&place, "untidy", "demo.c does not compile, and was left out. Its first error is at line 1: error:");
}
