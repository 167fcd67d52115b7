//! Each language as a submission and as a reference, and languages that a course adds.

use crate::support::{Place, can_run, has_tool, student, tally};

/// Grades a right program of several files and one that does not build, with the right one as the reference too.
fn assert_language(tool: &str, files: &[(&str, &str)], extra_configuration: &str) {
    if !has_tool(tool) {
        return;
    }
    let place = Place::with_doubling(&format!(
        "reference = {{ source = 'class/right' }}\nlimits = {{ cpu = '5s' }}\n{extra_configuration}"
    ));
    for (index, (name, text)) in files.iter().enumerate() {
        place.write(&format!("class/right/{name}"), text);
        place.write(&format!("class/broken/{name}"), if index == 0 { format!("{text}\n)(") } else { text.to_string() });
    }
    for options in [&[][..], &["--sandbox", "landlock"]] {
        let trial = place.grader(&[&["reference", "double", "cases/double/more/two/input.txt"], options].concat());
        if can_run(!trial.stderr.contains("cannot start"), "Landlock") {
            let results = place.grade(options);
            assert_eq!(tally(student(&results, "right")), "3 passed", "{results}");
            assert_eq!(tally(student(&results, "broken")), "build_failed");
            assert_eq!(student(&results, "broken")["score"], 0);
        }
    }
}

#[test]
fn c_that_is_not_cpp() {
    let main = "#include <math.h>\n#include <stdio.h>\nint main(void) { double new; scanf(\"%lf\", &new); printf(\"%.0f\\n\", sqrt(4 * new * new)); }";
    assert_language("gcc", &[("-x.c", main)], "");
}

#[test]
fn cpp() {
    let main = "#include <cstdio>\n#include \"twice.h\"\nint main() { int n; std::scanf(\"%d\", &n); std::printf(\"%d\\n\", twice(n)); }";
    assert_language(
        "g++",
        &[
            ("Gold Miner.cpp", main),
            ("twice.h", "int twice(int);"),
            ("twice.cpp", "int twice(int n) { return 2 * n; }"),
        ],
        "",
    );
}

#[test]
fn python() {
    assert_language(
        "python3",
        &[
            ("run.py", "from twice import twice\nprint(twice(int(open('/dev/stdin').read())))"),
            ("twice.py", "def twice(n):\n    return 2 * n\n"),
        ],
        "",
    );
}

#[test]
fn java() {
    let main = "package hw;\npublic class Solve { static int deep(int n) { return n == 0 ? 0 : 1 + deep(n - 1); }\n\
        public static void main(String[] a) { System.out.println(Twice.of(new java.util.Scanner(System.in).nextInt()) + deep(300000) - 300000); } }";
    assert_language(
        "javac",
        &[("Solve.java", main), ("Twice.java", "package hw;\nclass Twice { static int of(int n) { return 2 * n; } }")],
        "",
    );
}

#[test]
fn rust() {
    let main = "mod twice;\nfn main() { let text = std::io::read_to_string(std::io::stdin()).unwrap(); println!(\"{}\", twice::of(text.trim().parse().unwrap())); }";
    assert_language("rustc", &[("main.rs", main), ("twice.rs", "pub fn of(n: i32) -> i32 { 2 * n }")], "");
}

#[test]
fn make_added_by_the_course() {
    let main = "#include <stdio.h>\nint main(void) { int n; scanf(\"%d\", &n); printf(\"%d\\n\", n * FACTOR); }";
    let language = "[languages.make]\nmarkers = ['Makefile']\nbuild = ['make']\ntools = ['cc']\nrun = ['{dir}/hw']";
    assert_language("make", &[("hw.c", main), ("Makefile", "hw: hw.c\n\tcc -DFACTOR=2 hw.c -o hw\n")], language);
}

#[test]
fn a_source_that_is_included_under_a_condition_builds_either_way() {
    let place = Place::with_doubling("");
    for (id, condition) in [("skipped", "#ifdef _MSC_VER"), ("taken", "#ifndef _MSC_VER")] {
        let main = "int twice(int);\nint main(void) { int n; scanf(\"%d\", &n); printf(\"%d\\n\", twice(n)); }";
        let start = format!("#include <stdio.h>\n{condition}\n#include \"twice.c\"\n#endif\n");
        place.write(&format!("class/{id}/src/main.c"), start + main);
        place.write(&format!("class/{id}/src/twice.c"), "int twice(int n) { return 2 * n; }\n");
    }
    let results = place.grade(&[]);
    assert_eq!([&student(&results, "skipped")["score"], &student(&results, "taken")["score"]], [100, 100]);
}
