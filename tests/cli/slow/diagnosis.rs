//! A failure is traced to its line and cause, and the class's findings go by causes.

use serde_json::{Value, json};

use crate::support::{Place, RIGHT, has_tool, student, tally, verdicts, without_timings};

/// One visible case, which gives 1 and expects 2.
fn with_one_case(keys: &str, class: &[(&str, &str)]) -> Place {
    let place = Place::new();
    place.configure(keys);
    place.case("sample/one", "1\n", "2\n");
    class.iter().for_each(|(name, source)| place.write(&format!("class/{name}"), source));
    place
}

fn failure<'a>(results: &'a Value, id: &str) -> &'a Value {
    &student(results, id)["cases"][0]["failure"]
}

#[track_caller]
fn assert_traced(results: &Value, id: &str, kind: &str, line: usize, words: &str) {
    let failure = failure(results, id);
    assert_eq!((&failure["cause"]["kind"], &failure["location"]["line"]), (&json!(kind), &json!(line)), "{failure}");
    assert!(failure["hints"].to_string().contains(words), "{failure}");
}

#[test]
fn c_and_cpp_failures_get_their_line() {
    let index = "int row[100];\nint main(void) {\n  volatile int far = 1 << 28;\n  row[far] = 1;\n}\n";
    let inner_loop = "#include <stdio.h>\nint main(void) {\n  volatile int n = 1;\n  while (1) {\n    \
        for (int i = 0; i < 500; i++) n = 1;\n    if (!n) break;\n  }\n}\n";
    let recursion = "int down(int n) {\n  volatile int keep = n;\n  return down(n + 1) / keep;\n}\nint main(void) { return down(1); }\n";
    let flood = "#include <stdio.h>\nint main(void) {\n  int n = 0;\n  while (n != 5) {\n    scanf(\"%d\", &n);\n    puts(\"again\");\n  }\n}\n";
    let empty =
        "#include <vector>\nint main() {\n  std::vector<int> none;\n  volatile int at = 0;\n  return none[at];\n}\n";
    let no_return = "#include <cstdio>\nint show(int n) { std::printf(\"%d\\n\", n); }\nint main() { show(2); }\n";
    let void_main = "#include <stdio.h>\nvoid main() { printf(\"%d\\n\", 2); }\n";
    let class = [
        ("index.c", index),
        ("loop.c", inner_loop),
        ("recursion.c", recursion),
        ("flood.c", flood),
        ("empty.cpp", empty),
        ("no-return.cpp", no_return),
        ("void-main.c", void_main),
    ];
    // A run reads as no smaller than its helper, which takes about 30 MiB in a debug build.
    let place = with_one_case("limits = { memory = '64MiB', output = '64KiB' }", &class);
    let results = place.grade(&[]);
    assert_traced(&results, "index", "out_of_range", 4, "index.c:4: index 268435456 is past the end of `int [100]`");
    assert_eq!(failure(&results, "index")["cause"]["source"], "row[far] = 1;");
    assert_eq!(failure(&results, "loop")["location"], json!({ "file": "loop.c", "line": 4 }));
    assert_traced(&results, "recursion", "deep_recursion", 3, "recursion never stops");
    assert_traced(&results, "flood", "still_running", 4, "still printing in the loop at flood.c:4");
    assert_traced(&results, "empty", "out_of_range", 5, "size()");
    assert_traced(&results, "no-return", "missing_return", 2, "no-return.cpp:2: warning: no return statement");
    assert!(!failure(&results, "no-return").to_string().contains("pointer"));
    assert_traced(&results, "void-main", "void_main", 2, "`void main`");
    assert!(failure(&results, "void-main")["summary"].as_str().unwrap().ends_with("the output was right"));

    let undiagnosed = place.grade(&["--diagnose", "none"]);
    for (name, _) in class {
        let id = name.split('.').next().unwrap();
        assert_eq!(verdicts(student(&undiagnosed, id)), verdicts(student(&results, id)));
        assert_eq!(failure(&undiagnosed, id)["location"], Value::Null);
    }
    assert_eq!(without_timings(place.grade(&[])), without_timings(results));
}

#[test]
fn check_traces_a_wrong_output_too_and_remembers_it() {
    let source = "#include <stdio.h>\nint row[2];\nint main(void) {\n  volatile int at = 2;\n  printf(\"%d!\\n\", row[at]);\n}\n";
    let keys =
        "[languages.c]\nbuild = ['sh', '-c', 'echo >>$0; gcc \"$@\" -o program', 'BUILDS', '{sources}', '{flags}']";
    let place = with_one_case("", &[("a.c", source)]);
    place.configure(&keys.replace("BUILDS", place.path("builds").to_str().unwrap()));
    assert_eq!(failure(&place.grade(&["--no-sandbox"]), "a")["location"], Value::Null);
    let check = || place.grader(&["check", "double", "class/a.c", "--no-sandbox"]).exits(1);
    check().prints("wrong output").prints("a.c:5: index 2 is past the end of `int [2]`");
    let builds = place.read("builds");
    check().prints("a.c:5: index 2");
    assert_eq!(place.read("builds"), builds);
}

#[test]
fn a_hidden_case_gives_only_the_kind_of_fault_and_the_line() {
    let place = Place::new();
    place.configure("");
    place.case("secret/one", "987654321\n", "2\n");
    place.write(
        "class/c.c",
        "#include <stdio.h>\nint row[9], n;\nint main(void) {\n  scanf(\"%d\", &n);\n  return row[n];\n}\n",
    );
    place.write("class/raises.py", "\nraise ValueError(input())\n");
    place.write("class/imports.py", "__import__('m' + input())\n");
    let forged = "import sys\nn = input()\nsys.exit(f'Traceback (most recent call last):\\n  File \"{n}/forges.py\", line {n}\\nE: x')\n";
    place.write("class/forges.py", forged);
    assert!(place.grade(&[]).to_string().contains("index 987654321"));
    for (id, told) in [
        ("c", "crashed: index out of range at c.c:5\n"),
        ("raises", "crashed: uncaught error at raises.py:2\n"),
        ("imports", "crashed: module missing on the grading machine at imports.py:1\n"),
        ("forges", "crashed\n"),
    ] {
        let letter = place.read(&format!("results/double/feedback/{id}.txt"));
        assert!(letter.contains(told) && !letter.contains("987654321"), "{letter}");
    }
}

#[test]
fn python_failures_have_plain_causes_and_only_the_same_cause_is_the_same_mistake() {
    let place = with_one_case(
        "",
        &[
            ("waits-for-enter.py", "print(int(input()) * 2)\ninput()\n"),
            ("needs-module.py", "import matrixkit\n"),
            ("talks-of-memory.py", "import sys\nsys.exit('memory allocation of grid done')\n"),
            ("exits-one-way.py", "import sys\nsys.exit('cannot open data.txt')\n"),
            ("exits-another-way.py", "import sys\nsys.exit('not written yet')\n"),
            ("exits-likewise.py", "raise SystemExit('not written yet')\n"),
            ("silent-a.sh", "exit 3\n"),
            ("silent-b.sh", "false || exit 3\n"),
        ],
    );
    let graded = place.grader(&["grade", "double", "class"]).exits(0);
    assert_eq!(graded.stdout.matches("in the same way").count(), 1, "{}", graded.stdout);
    graded
        .prints("same way: exits-another-way and exits-likewise\n")
        .prints("The module matrixkit is missing on this machine, which stops 1 program: needs-module");
    let results = place.json("results/double/results.json");
    assert_traced(&results, "waits-for-enter", "end_of_input", 2, "past the end of the input");
    assert_eq!(
        failure(&results, "waits-for-enter")["summary"],
        "crashed: exited with code 1, although the output was right"
    );
    assert_traced(&results, "needs-module", "missing_module", 1, "not installed on the grading machine");
    assert_eq!(failure(&results, "talks-of-memory")["summary"], "crashed: exited with code 1");
    assert_eq!(
        failure(&results, "exits-one-way")["hints"],
        json!(["The program stopped itself: cannot open data.txt"])
    );
}

#[test]
fn java_and_rust_traces_give_the_line() {
    if !has_tool("javac") || !has_tool("rustc") {
        return;
    }
    let java = "package hw;\npublic class Main {\n  public static void main(String[] a) {\n    \
        new java.util.ArrayList<String>().get(3);\n  }\n}\n";
    let rust = "fn main() {\n    let none: Vec<u8> = Vec::new();\n    println!(\"{}\", none[3]);\n}\n";
    let results = with_one_case("limits = { cpu = '5s' }", &[("j/Main.java", java), ("r.rs", rust)]).grade(&[]);
    assert_traced(&results, "j", "out_of_range", 4, "Main.java:4: IndexOutOfBoundsException");
    assert_traced(&results, "r", "out_of_range", 3, "r.rs:3: panic: index out of bounds");
}

#[test]
fn staff_are_told_of_a_limit_that_stops_most_right_programs_and_what_would_do() {
    let place = Place::with_doubling("limits = { cpu = '200ms' }");
    // It spins for a fixed CPU time, so the machine's speed does not matter.
    let slow = "#include <stdio.h>\n#include <time.h>\nint main(void) {\n  int n; scanf(\"%d\", &n);\n  \
        while (n == 3 && clock() < CLOCKS_PER_SEC * 0.42) {}\n  printf(\"%d\\n\", n * 2);\n}\n";
    place.write("class/a.c", slow);
    place.write("class/b.c", format!("{slow}// another\n"));
    place.write("class/quick.sh", RIGHT);
    let graded = place.grader(&["grade", "double", "class"]).exits(0);
    let graded = graded.prints("The time limit of more/three may be too low, since it stops 2 of the 3 programs");
    let (_, advice) = graded.stdout.split_once("`time_factor = ").unwrap();
    assert!(advice.contains("would do"), "{advice}");
    place.write("cases/double/more/three/case.toml", format!("time_factor = {}", advice.split('`').next().unwrap()));
    assert_eq!(tally(student(&place.grade(&[]), "a")), "3 passed");
}
