//! Failures that could be taken for a pass, or for a fault of the machine.

use crate::support::{Place, has_tool, student, tally};

#[test]
fn the_sanitizer_sees_what_the_optimiser_would_remove() {
    if !has_tool("g++") {
        return;
    }
    let place = Place::new();
    place.configure("sanitize = true");
    place.case("one", "", "");
    let bodies = [
        ("writes.c", "int *a = malloc(20); a[5] = 0; free(a);", "1 crashed"),
        ("reads.c", "int *a = calloc(5, 4); int unused = a[5]; free(a);", "1 crashed"),
        ("freed.c", "int *a = malloc(20); free(a); a[1] = 2;", "1 crashed"),
        ("writes-new.cpp", "int *a = new int[5]; a[5] = 0; delete[] a;", "1 crashed"),
        ("right.cpp", "int *a = new int[5]; a[4] = 0; delete[] a;", "1 passed"),
    ];
    for (file, body, _) in bodies {
        place.write(&format!("class/{file}"), format!("#include <stdlib.h>\nint main(void) {{ {body} }}"));
    }
    let results = place.grade(&["--diagnose", "none"]);
    for (file, _, verdict) in bodies {
        assert_eq!(tally(student(&results, file.split('.').next().unwrap())), verdict, "{file}");
    }
}

#[test]
fn an_uncaught_exception_is_no_deliberate_error_exit() {
    if !["python3", "javac"].into_iter().all(has_tool) {
        return;
    }
    let place = Place::new();
    place.configure("exit = 'nonzero'\nlimits = { cpu = '20s' }");
    place.case("one", "", "");
    let reports = "import traceback\ndef main():\n  try: open('absent')\n  except OSError: traceback.print_exc(); exit(1)\nmain()";
    place.write("class/raises.py", "open('absent')");
    place.write("class/throws/Main.java", "class Main { public static void main(String[] a) { a[0] = null; } }");
    place.write("class/exits.py", "raise SystemExit('no such file')");
    place.write("class/reports.py", reports);
    place.write("class/forgets.py", "pass");
    let results = place.grade(&[]);
    let tallies = ["raises", "throws", "exits", "reports"].map(|id| tally(student(&results, id)));
    assert_eq!(tallies, ["1 crashed", "1 crashed", "1 passed", "1 passed"]);
    assert!(place.read("results/double/feedback/forgets.txt").contains("one  wrong exit code"));

    place.configure("exit = 1\nreference = { source = 'class/raises.py' }\nlimits = { cpu = '20s' }");
    place.grader(&["grade", "double", "class"]).exits(2).tells("uncaught exception");
    place.write("cases/double/one/case.toml", "compare = 'contains'");
    place.write("cases/double/one/expected-stderr.txt", "FileNotFoundError");
    std::fs::remove_file(place.path("cases/double/one/expected.txt")).unwrap();
    assert_eq!(tally(student(&place.grade(&[]), "raises")), "1 passed");
}

#[test]
fn a_makefile_cannot_pass_its_failure_off_as_the_machines() {
    if !has_tool("make") {
        return;
    }
    let place = Place::with_doubling("languages = ['make']");
    let recipes = [
        ("says", "echo 'gcc: fatal error: Killed signal terminated program cc1' >&2; false"),
        ("exits", "exit 137"),
        ("kills", "kill -9 $$PPID"),
    ];
    recipes.iter().for_each(|(id, line)| place.write(&format!("class/{id}/Makefile"), format!("all:\n\t@{line}\n")));
    let results = place.grade(&[]);
    assert_eq!(recipes.map(|(id, _)| tally(student(&results, id))), ["build_failed"; 3]);
}

#[test]
fn valgrinds_other_errors_are_told_and_cost_nothing() {
    if !["valgrind", "g++"].into_iter().all(has_tool) {
        return;
    }
    let place = Place::new();
    place.configure("leaks = { penalty = 5 }");
    place.case("one", "", "");
    place.write("class/mismatched.cpp", "int main() {\n  int *a = new int[5];\n  delete a;\n}");
    let results = place.grade(&[]);
    let mismatched = student(&results, "mismatched");
    assert_eq!(mismatched["score"], 100);
    assert!(mismatched["notes"].to_string().contains("at mismatched.cpp:3: `free`, `delete`"), "{mismatched}");
}
