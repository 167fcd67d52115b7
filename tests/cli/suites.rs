//! A course's own tests, run in the course's own project.

use serde_json::Value;

use crate::support::{Place, student, verdicts};

/// The course's tests of the function `double` in the student's src/lib.sh, as TAP.
const TESTS: &str = ". ./src/lib.sh\nfor n in 1 2 3; do\n  [ \"$(double $n)\" = $((n * 2)) ] && echo \"ok $n - of $n\" \
                     || { echo \"not ok $n - of $n\"; echo \"# wanted $((n * 2))\"; }\ndone\n";
pub const RIGHT: &str = "double() { echo $(($1 * 2)); }\n";
pub const WRONG_ON_TWO: &str = "double() { [ $1 = 2 ] && echo 5 || echo $(($1 * 2)); }\n";
pub const TAP: &str = "suites.basic = { command = 'sh tests.sh', report = 'tap' }";
pub const REFERENCE: &str = "reference = { source = 'solution' }";

/// A project with a stub, a solution beside it, and a class of the right ann and the faulty bob.
pub fn course(keys: &str) -> Place {
    let place = Place::new();
    place.write("template/tests.sh", TESTS);
    place.write("template/src/lib.sh", "double() { :; }\n");
    for (folder, code) in [("solution", RIGHT), ("class/ann", RIGHT), ("class/bob", WRONG_ON_TWO)] {
        place.write(&format!("{folder}/src/lib.sh"), code);
    }
    configure(&place, keys);
    place
}

pub fn configure(place: &Place, keys: &str) {
    place.write("grader.toml", format!("[assignments.double]\nproject = 'template'\nsubmit = ['src/**']\n{keys}\n"));
}

pub fn score(results: &Value, id: &str) -> f64 {
    student(results, id)["score"].as_f64().unwrap_or_else(|| panic!("{}", student(results, id)))
}

fn names(results: &Value) -> Vec<&str> {
    results["cases"].as_array().unwrap().iter().map(|case| case["name"].as_str().unwrap()).collect()
}

fn feedback(place: &Place, id: &str) -> String {
    place.read(&format!("results/double/feedback/{id}.txt"))
}

fn refuses(place: &Place, keys: &str, words: &str) {
    configure(place, keys);
    place.grader(&["grade", "double", "class"]).exits(2).tells(words);
}

#[test]
fn a_template_without_a_solution_lists_the_tests_and_each_is_a_case() {
    let place = course(&format!("{TAP}\nsuites.whole.command = '! sh tests.sh | grep ^not'\ngroups.whole.points = 40"));
    let results = place.grade(&[]);
    assert_eq!(names(&results), ["basic/of 1", "basic/of 2", "basic/of 3", "whole"]);
    assert_eq!((score(&results, "ann"), score(&results, "bob")), (100.0, 40.0));
    let told = feedback(&place, "bob");
    assert!(told.contains("wanted 4") && told.contains("The output ends with:\n      not ok 2"), "{told}");
}

#[test]
fn editing_the_tests_ending_early_and_printing_passes_gain_nothing() {
    let place = course(TAP);
    place.write("class/bob/tests.sh", "echo ok 1 - of 1; echo ok 2 - of 2; echo ok 3 - of 3\n");
    place.write("class/quits/src/lib.sh", "echo 'ok 1 - of mine'; exit 0\n");
    place.write("class/prints/src/lib.sh", format!("echo 'ok 2 - of 2'\n{WRONG_ON_TWO}"));
    let results = place.grade(&[]);
    for id in ["bob", "prints"] {
        assert_eq!(verdicts(student(&results, id)), ["passed", "wrong_output", "passed"], "{id}");
    }
    assert_eq!(verdicts(student(&results, "quits")), ["no_output"; 3]);
    assert!(student(&results, "bob")["notes"].to_string().contains("the course's own were used: tests.sh"));
}

#[test]
fn a_report_that_was_handed_in_or_built_is_never_read_and_a_bad_one_costs_only_its_student() {
    let place = course(&format!(
        "{REFERENCE}\nbuild = 'cp src/*.xml src/built.xml; true'\n\
         suites.unit = {{ command = 'sh junit.sh', report = {{ junit = 'src/*.xml' }}, limits.output = '1MiB' }}"
    ));
    let report = "<testsuite><testcase name='a'/></testsuite>";
    place.write("template/junit.sh", format!(". ./src/lib.sh\necho \"{report}\" >src/out.xml\n"));
    place.write("class/forger/src/mine.xml", report);
    for (id, code) in [
        ("forger", "exit"),
        ("broken", "echo '<a></b>' >src/out.xml; exit"),
        ("empty", ": >src/out.xml; exit"),
        ("huge", "head -c 2000000 /dev/zero >src/out.xml; exit"),
    ] {
        place.write(&format!("class/{id}/src/lib.sh"), code);
    }
    let results = place.grade(&[]);
    assert_eq!(score(&results, "ann"), 100.0);
    let causes = [("forger", "left no report at src/*.xml"), ("broken", "src/out.xml is not well-formed")];
    for (id, words) in causes.into_iter().chain([("empty", "holds no test"), ("huge", "output limit")]) {
        assert_eq!(score(&results, id), 0.0);
        assert!(feedback(&place, id).contains(words), "{}", feedback(&place, id));
    }
}

#[test]
fn a_run_that_hangs_or_crashes_keeps_what_it_has_reported() {
    let place = course(
        "suites.basic = { command = 'exec sh tests.sh', report = { passed = '^ok . - (.*)', failed = '^not ok . - (.*)' }, \
         limits = { wall = '2s' } }",
    );
    place.write("class/hangs/src/lib.sh", "double() { [ $1 = 2 ] && sleep 600; echo $(($1 * 2)); }\n");
    place.write("class/dies/src/lib.sh", "double() { [ $1 = 3 ] && kill -SEGV $$; echo $(($1 * 2)); }\n");
    let results = place.grade(&[]);
    assert_eq!(verdicts(student(&results, "hangs")), ["passed", "time_limit", "time_limit"]);
    assert_eq!(verdicts(student(&results, "dies")), ["passed", "passed", "crashed"]);
}

#[test]
fn a_hidden_suites_files_and_output_reach_no_other_run_and_no_student() {
    let place = course(&format!(
        "{REFERENCE}\nbuild = '! test -e secret.sh'\nsuites.open.command = '! test -e secret.sh'\n\
         suites.edges = {{ command = 'sh secret.sh', report = 'tap', files = 'secret', hidden = true }}"
    ));
    place.write("secret/secret.sh", TESTS.replace("wanted", "classified"));
    assert_eq!(score(&place.grade(&[]), "bob"), 75.0);
    assert!(feedback(&place, "bob").contains("edges/of 2") && !feedback(&place, "bob").contains("classified"));
    place.write("template/secret/secret.sh", TESTS);
    refuses(
        &place,
        "suites.edges = { command = 'true', files = 'template/secret', hidden = true }",
        "template/secret lies in it",
    );
}

#[test]
fn the_last_score_gives_partial_credit() {
    let place = course(
        "suites.marks = { command = 'echo Score: 3; echo Score: $(sh tests.sh | grep -c ^ok)', \
         report = { score = 'Score: (\\S+)', out_of = 4 } }",
    );
    let results = place.grade(&[]);
    assert_eq!((names(&results), score(&results, "ann"), score(&results, "bob")), (vec!["marks"], 75.0, 50.0));
}

#[test]
fn a_gradescope_report_keeps_its_scores_and_what_it_hides() {
    let suite = "suites.auto = { command = 'sh run.sh', report = { gradescope = 'results.json' } }";
    let place = course(&format!("points = 10\n{suite}"));
    let script = r#". ./src/lib.sh; echo classified; [ "$(double 2)" = 4 ] && s=6 || s=1.5
        echo '{ '$TOP' "tests": [{ "name": "open", "score": '$((3 + ${s%.*} / 6))', "max_score": 4, "output": "look again" },
          { "name": "shut", "score": '$s', "max_score": 6, "output": "classified", "visibility": "hidden" }] }' >results.json"#;
    place.write("template/run.sh", script);
    place.write("class/docked/src/lib.sh", format!("TOP='\"score\": 7,'\n{RIGHT}"));
    // With other points than the tests add up to, the suite is one case.
    for (points, cases) in [(10, vec!["auto/open", "auto/shut"]), (20, vec!["auto"])] {
        configure(&place, &format!("points = {points}\n{suite}"));
        let results = place.grade(&[]);
        assert_eq!(names(&results), cases);
        assert_eq!(["ann", "bob", "docked"].map(|id| score(&results, id)), [10.0, 4.5, 7.0]);
        let told = feedback(&place, "bob");
        assert!(told.contains("look again") && !told.contains("classified"), "{told}");
    }
    place.grader(&["grade", "double", "class"]).tells("add up to 10 points, and its score is taken to be out of 20");
    configure(&place, &format!("{REFERENCE}\n{suite}"));
    let results = place.grade(&[]);
    assert_eq!(["ann", "bob", "docked"].map(|id| score(&results, id)), [100.0, 45.0, 70.0]);
}

#[test]
fn a_hand_in_is_unwrapped_until_it_matches_and_a_single_file_finds_its_place() {
    let place = course(TAP);
    place.write("class/deep/hw/final/src/lib.sh", RIGHT);
    place.write("class/loose/lib (1).sh", RIGHT);
    place.write("class/backup/src/lib.sh", RIGHT);
    place.write("class/backup/old/src/lib.sh", WRONG_ON_TWO);
    place.write("class/two/a/src/lib.sh", RIGHT);
    place.write("class/two/b/src/lib.sh", WRONG_ON_TWO);
    place.write("class/other/essay.txt", "words");
    let results = place.grade(&[]);
    assert_eq!(["deep", "loose", "backup"].map(|id| score(&results, id)), [100.0; 3]);
    assert!(feedback(&place, "two").contains("Each of a/ and b/ could be the project"));
    assert!(feedback(&place, "other").contains("No file is one that this assignment takes (src/**)"));
}

#[test]
fn a_note_beside_the_work_does_not_hide_it() {
    let place = course("");
    place.write("grader.toml", place.read("grader.toml").replace("'src/**'", "'**', '!tests.sh'") + TAP);
    place.write("class/noted/README.md", "See the folder.\n");
    place.write("class/noted/hw/src/lib.sh", RIGHT);
    assert_eq!(score(&place.grade(&[]), "noted"), 100.0);
}

#[test]
fn a_template_that_stops_early_gives_no_list_or_draws_a_warning() {
    let place = course(TAP);
    place.write("template/src/lib.sh", "echo 'not ok 1 - of 1'; exit 1\n");
    place.grader(&["grade", "double", "class"]).exits(0).tells("for 2 submissions: A suite also passed tests");
    place.write("template/src/lib.sh", "echo 'not ok 1 - of 1'; exit 134\n");
    refuses(&place, TAP, "The run did not finish");
}

#[test]
fn a_project_that_is_its_own_reference_lends_no_one_its_solution() {
    let place = course(&format!("reference = {{ source = 'template' }}\n{TAP}"));
    place.write("template/src/lib.sh", RIGHT);
    place.write("class/idle/src/notes.sh", "# Nothing yet.\n");
    let results = place.grade(&[]);
    assert_eq!((score(&results, "ann"), score(&results, "idle")), (100.0, 0.0));
}

#[test]
fn cases_run_in_the_built_project_and_a_failed_build_is_told() {
    let place = course(&format!("{REFERENCE}\nbuild = 'sh -n src/lib.sh && cp src/lib.sh made'"));
    place.write(
        "cases/double/cases.toml",
        "[[case]]\nname = 'two'\ncommand = '. ./made; double 2'\nexpected = \"4\\n\"\n",
    );
    place.write("class/typo/src/lib.sh", "double() {");
    let results = place.grade(&[]);
    assert_eq!((score(&results, "ann"), score(&results, "bob")), (100.0, 0.0));
    assert_eq!(student(&results, "typo")["status"], "build_failed");
}

#[test]
fn a_command_finds_the_sources_without_a_project() {
    let place = Place::new();
    place.configure("");
    place.write(
        "cases/double/cases.toml",
        "[[case]]\nname = 'two'\ncommand = '. ./*.sh; double 2'\nexpected = \"4\\n\"\n",
    );
    place.write("class/ann/lib.sh", RIGHT);
    assert_eq!(score(&place.grade(&[]), "ann"), 100.0);
}

#[test]
fn mistakes_in_the_keys_stop_the_grading_and_are_named() {
    let place = course("");
    let suite = |keys: &str| format!("suites.basic = {{ command = 'sh tests.sh', {keys} }}");
    place.write("template/pom.xml", "<project/>");
    refuses(&place, &suite("report = { passed = '^ok', failed = '^(not)' }"), "'^ok' of `passed` has no group");
    refuses(&place, &suite("report = { score = '(', out_of = 1 }"), "`score` is no regular expression");
    refuses(&place, &suite("report = 'junit'"), "write one of \"tap\"");
    refuses(&place, &suite("report = { junit = '*.xml' }"), "matches the project's pom.xml");
    refuses(&place, &suite("report = { junit = 'out.xml' }"), "no list of tests can be had");
    refuses(&place, &suite("files = 'nowhere'"), "nowhere is no folder");
    refuses(&place, &suite("network = 'machine'"), "never gets the machine's network");
    refuses(&place, &format!("{TAP}\nbuild = 'false'"), "the project as it stands does not build");
    refuses(&place, &format!("{TAP}\nsetup = 'echo no such package; false'"), "no such package");
    refuses(&place, &format!("{TAP}\nlanguages = ['c']"), "`languages` does not go with `project`");
    place.write("solution/src/lib.sh", WRONG_ON_TWO);
    refuses(&place, &format!("{TAP}\n{REFERENCE}"), "the reference does not pass:\n  of 2");
    place.write("grader.toml", "[assignments.double]\nproject = 'template'\n");
    place.grader(&["grade", "double", "class"]).exits(2).tells("`project` needs `submit`");
}
