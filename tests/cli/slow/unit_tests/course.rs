//! What does not depend on the framework, tried with one that the course adds, in shell.

use std::process::Command;

use super::{feedback, outcomes};
use crate::support::{Place, SHELL, student, without_timings};

/// Runs each function whose name starts with `test_`, or only the one that is named.
const RUNNER: &str = r#"file=$1 report=$2 only=$3
. "./$file"
{ echo '<testsuite>'
  for name in $(sed -n 's/^\(test_[a-z]*\)().*/\1/p' "$file"); do
    [ -z "$only" ] || [ "$only" = $name ] || continue
    $name && echo "<testcase name='$name'/>" || echo "<testcase name='$name'><failure message='$name is false'/></testcase>"
  done
  echo '</testsuite>'; } >"$report"
"#;
const FRAMEWORK: &str =
    "[frameworks.shunit]\nlanguage = 'sh'\nrun = ['sh', 'runner.sh', '{file}', '{report}']\nselect = ['{name}']\n";
const FILES: &str = "visible = ['t/shown.sh'], hidden = ['t/secret.sh'], support = ['runner.sh']";
const RIGHT: &str = "twice() { echo $(($1 * 2)); }\n";

fn configure(place: &Place, test_keys: &str) {
    let keys = format!("reference = {{ source = 'solution' }}\ntests = {{ framework = 'shunit', {test_keys} }}");
    place.write("grader.toml", format!("{SHELL}{FRAMEWORK}[assignments.double]\n{keys}\n"));
}

fn course() -> Place {
    let place = Place::new();
    configure(&place, FILES);
    place.write("runner.sh", RUNNER);
    place.write("t/shown.sh", ". ./maths.sh\ntest_one() { [ $(twice 1) = 2 ]; }\ntest_two() { [ $(twice 2) = 4 ]; }\n");
    place.write("t/secret.sh", ". ./maths.sh\ntest_big() { [ $(twice 4321) = 8642 ]; }\n");
    place.write("solution/maths.sh", RIGHT);
    place.write("class/right/maths.sh", RIGHT);
    place.write("class/wrong/maths.sh", "twice() { echo 2; }\n");
    place
}

#[test]
fn a_course_adds_a_framework_and_an_assignment_has_both_kinds_of_case() {
    let place = course();
    place.case("sample/three", "3\n", "6\n");
    for folder in ["solution", "class/right"] {
        place.write(&format!("{folder}/main.sh"), "read n; echo $((n * 2))\n");
    }
    place.write("class/vanishing/maths.sh", "sed() { :; }\n");
    let results = place.grade(&[]);
    assert_eq!(student(&results, "right")["score"], 100.0);
    assert_eq!(
        outcomes(&results, "wrong"),
        [
            "sample/three: wrong_output",
            "shown/test_one: passed",
            "shown/test_two: wrong_output",
            "secret/test_big: wrong_output"
        ]
    );
    assert_eq!(student(&results, "vanishing")["score"], 0.0);
    let told = feedback(&place, "wrong");
    assert!(told.contains("test_two is false") && !told.contains("test_big is false"), "{told}");
    place.grader(&["check", "double", "class/wrong", "--case", "shown/test_one"]).exits(0);

    place.write("t/secret.sh", ". ./maths.sh\ntest_big() { [ $(twice 1) = 2 ]; }\n");
    assert_eq!(student(&place.grade(&[]), "wrong")["score"], 50.0);
}

#[test]
fn the_reference_must_pass_each_test() {
    let place = course();
    place.write("t/shown.sh", "test_one() { ready=yes; }\ntest_two() { [ -z $ready ]; }\n");
    let refusal = place.grader(&["grade", "double", "class"]).exits(2);
    refusal.tells("shown/test_two").tells("test_two is false").tells("leave_out");

    configure(&place, &format!("{FILES}, leave_out = ['shown/test_two']"));
    assert_eq!(outcomes(&place.grade(&[]), "right"), ["shown/test_one: passed", "secret/test_big: passed"]);
}

#[test]
fn a_mistake_in_the_keys_is_named() {
    let place = course();
    place.write("t/empty.sh", "true\n");
    place.write("other/shown.sh", "true\n");
    place.write("starter/maths.sh", "true\n");
    for (keys, told) in [
        ("visible = ['t/absent.sh']", "cannot read t/absent.sh"),
        ("visible = []", "at least one test file"),
        ("visible = ['t/shown.sh'], hidden = ['other/shown.sh']", "both be the group shown"),
        ("visible = ['t/empty.sh'], support = ['runner.sh']", "t/empty.sh holds no test"),
        ("visible = ['t/shown.sh'], support = ['runner.sh', 'solution']", "holds the reference"),
        ("visible = ['t/shown.sh'], support = ['runner.sh', 'starter']", "starter/maths.sh"),
        (&format!("{FILES}, leave_out = ['shown/test_on']"), "shown/test_on, which is no test"),
    ] {
        configure(&place, keys);
        place.grader(&["grade", "double", "class"]).exits(2).tells(told);
    }
    place.configure("tests = { framework = 'nose', visible = ['t/shown.sh'] }");
    place.grader(&["grade", "double", "class"]).exits(2).tells("pytest, junit, gtest, catch2, doctest");
    place.configure("tests = { framework = 'pytest', visible = ['t/shown.sh'] }");
    place.grader(&["grade", "double", "class"]).exits(2).tells("`reference");
}

#[test]
fn a_framework_that_does_not_work_here_grades_no_one() {
    let place = course();
    place.write(
        "grader.toml",
        place.read("grader.toml").replace("select", "packages = ['shunit9']\nprepare = ['false']\nselect"),
    );
    place.grader(&["grade", "double", "class"]).exits(3).tells("apt install shunit9");
    assert!(!place.path("results/double/results.json").exists());

    // The failure is not remembered, so mending its cause is enough.
    let prepare = format!("['test', '-e', {:?}]", place.path("mended"));
    place.write("grader.toml", place.read("grader.toml").replace("['false']", &prepare));
    place.grader(&["grade", "double", "class", "--no-sandbox"]).exits(3);
    place.write("mended", "");
    assert_eq!(student(&place.grade(&["--no-sandbox"]), "right")["score"], 100);
}

#[test]
fn shards_merge_into_the_same_results_and_a_hunt_is_refused() {
    let place = course();
    let whole = without_timings(place.grade(&["--no-cache"]));
    for (shard, out) in [("1/2", "../one"), ("2/2", "../two")] {
        place.grader(&["grade", "double", "class", "--shard", shard, "--out", out]).exits(0);
    }
    place.grader(&["merge", "../one", "../two", "--out", "../merged"]).exits(0);
    assert_eq!(without_timings(place.json("../merged/results.json")), whole);
    place.grader(&["hunt", "double", "class/wrong"]).exits(2).tells("has only unit tests");
}

#[test]
fn a_kit_has_the_visible_tests_and_their_list_and_an_autograder_has_all() {
    let place = course();
    place.write("t/answers.txt", "8642\n");
    // A folder of support files brings along neither an editor's backup nor an old version of what is hidden.
    place.write("t/.answers.txt.swp", "8642\n");
    place.write("t/secret.sh~", "test_big() { :; }\n");
    place.write("t/old.sh", place.read("t/secret.sh"));
    let files = FILES.replace("'runner.sh'", "'runner.sh', 't'");
    configure(&place, &format!("{files}, hidden_support = ['t/answers.txt']"));
    place.grader(&["export", "double", "--for", "students", "--out", "../kit"]).exits(0);
    let search = Command::new("grep")
        .args(["-rlE", r"8642|secret|test_big|answers\.txt|\* 2"])
        .arg(place.path("../kit"))
        .output()
        .unwrap();
    assert_eq!((search.status.code(), String::from_utf8_lossy(&search.stdout)), (Some(1), "".into()));

    let check =
        |kit: &str| crate::support::Ran::of(place.command(&["check", "double", "."]).current_dir(place.path(kit)));
    place.write("../kit/maths.sh", RIGHT);
    check("../kit").exits(0).prints("shown/test_two");
    place.write("../kit/maths.sh", "twice() { echo 2; }\n");
    check("../kit").exits(1).prints("test_two is false");

    place.grader(&["export", "double", "--for", "gradescope", "--out", "../auto.zip"]).exits(0);
    let mut zip = zip::ZipArchive::new(std::fs::File::open(place.path("../auto.zip")).unwrap()).unwrap();
    let names: Vec<String> =
        (0..zip.len()).map(|index| zip.by_index(index).unwrap().name().unwrap().into_owned()).collect();
    for name in names.iter().filter(|name| !name.starts_with("bin/")) {
        place.write(&format!("../auto/{name}"), std::io::read_to_string(zip.by_name(name).unwrap()).unwrap());
    }
    place.grader(&["--config", "../auto", "grade", "double", "class", "--out", "../graded"]).exits(0);
    assert_eq!(outcomes(&place.json("../graded/results.json"), "wrong"), outcomes(&place.grade(&[]), "wrong"));
}

#[test]
fn a_later_attempt_with_one_corrected_file_joins_the_others() {
    let place = course();
    let hand_in = |student: &str, day: u8, name: &str, text: &str| {
        place.write(&format!("attempts/HW_{student}_attempt_2026-10-0{day}-12-00-00_{name}"), text);
    };
    for student in ["mended", "rewritten"] {
        hand_in(student, 1, "maths.sh", ". ./factor.sh\ntwice() { echo $(($1 * factor)); }\n");
        hand_in(student, 1, "factor.sh", "factor=3\n");
    }
    hand_in("mended", 2, "factor.sh", "factor=2\n");
    hand_in("rewritten", 2, "maths.sh", RIGHT);
    hand_in("only-notes", 1, "notes.txt", "Sorry.\n");
    place.grader(&["grade", "double", "attempts"]).exits(0);
    let results = place.json("results/double/results.json");
    assert_eq!(["mended", "rewritten", "only-notes"].map(|id| &student(&results, id)["score"]), [100, 100, 0]);
    assert!(feedback(&place, "only-notes").contains("no code for the tests"), "{}", feedback(&place, "only-notes"));
}

#[test]
fn tests_of_one_name_are_told_apart_and_only_those_that_a_crash_left_open_are_run_alone() {
    let place = course();
    let report = "{ echo '<testsuite>'; for n in 1 2; do [ $(twice $n) = $((n * 2)) ] && echo '<testcase name=\"a+\"/>' || \
                  echo '<testcase name=\"a+\"><failure/></testcase>'; done; echo '<testcase name=\"b\"/></testsuite>'; } >$2";
    let alone = "[ \"$3\" = '^b$' ] && echo '<testcase name=\"b\"/>' >$2 && exit; [ -z \"$3\" ] || [ \"$3\" = '^a\\+$' ] || exit 9";
    place.write("runner.sh", format!("{alone}\n. ./maths.sh\n{report}\n"));
    configure(&place, "visible = ['t/shown.sh'], support = ['runner.sh']");
    place.write("grader.toml", place.read("grader.toml").replace("'{name}'", "'^{name}$'"));
    place.write("class/exits/maths.sh", "exit 7\n");
    let results = place.grade(&[]);
    assert_eq!(outcomes(&results, "wrong"), ["shown/a+: passed", "shown/a+#2: wrong_output", "shown/b: passed"]);
    assert_eq!(outcomes(&results, "exits"), ["shown/a+: crashed", "shown/a+#2: crashed", "shown/b: passed"]);
    assert!(feedback(&place, "exits").contains("exited with code 7"));
}
