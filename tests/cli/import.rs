//! Classroom templates and Gradescope autograders are imported, and get the points that they would get there.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Place, Ran, can_run, students};

const LIST: &str = "hw/.github/classroom/autograding.json";
const WORKFLOW: &str = "hw/.github/workflows/classroom.yml";

fn with_tests(tests: Value) -> Place {
    let place = Place::new();
    place.write(LIST, json!({ "tests": tests }).to_string());
    place
}

fn import(place: &Place) -> Ran {
    place.grader(&["import", "hw"])
}

fn keys(place: &Place) -> toml::Value {
    place.read("grader.toml").parse::<toml::Table>().unwrap()["assignments"]["hw"].clone()
}

/// Each student has a clone of the template, with these files changed.
fn grade(place: &Place, class: &[(&str, &[(&str, &str)])]) -> Value {
    for (id, files) in class {
        place.write(&format!("class/{id}/.git/HEAD"), "ref: refs/heads/main\n");
        Ran::of(place.program("cp").args(["-R", "hw/.", &format!("class/{id}")])).exits(0);
        files.iter().for_each(|(path, text)| place.write(&format!("class/{id}/{path}"), text));
    }
    place.grader(&["grade", "hw", "class"]).exits(0);
    place.json("results/hw/results.json")
}

fn scores(results: &Value) -> Vec<f64> {
    students(results).iter().map(|student| student["score"].as_f64().unwrap()).collect()
}

#[test]
fn outputs_are_compared_as_classroom_compares_them() {
    let test = |comparison: &str, output: &str, points: u32| json!({ "name": comparison, "run": "sh say.sh", "input": "x", "output": output, "comparison": comparison, "points": points });
    let place = with_tests(json!([
        test("exact", "one\r\ntwo 2\r\n", 1),
        test("included", " one\ntwo ", 2),
        test("regex", r"^one\s+\w+ \d$", 4),
        test("included", "", 8),
    ]));
    place.write("hw/say.sh", "");
    import(&place).exits(0).prints("4 cases in cases/hw/cases.toml").prints("points = 15");
    let results = grade(
        &place,
        &[
            ("a-padded", &[("say.sh", r"printf '\n  one\r\ntwo 2 \n\n'")]),
            ("b-space-in-a-line", &[("say.sh", r"printf 'one \ntwo 2'")]),
            ("c-more-lines", &[("say.sh", r"printf 'zero\none\ntwo 2\nthree'")]),
            ("d-bad-exit", &[("say.sh", r"printf 'one\ntwo 2'; exit 1")]),
        ],
    );
    assert_eq!(scores(&results), [15.0, 12.0, 10.0, 0.0]);
}

#[test]
fn a_test_finds_what_earlier_tests_built_and_its_setup_leaves_its_streams_alone() {
    let run = |name: &str| json!({ "name": name, "run": "./made", "input": "in", "output": name, "comparison": "exact", "points": 1 });
    let mut with_setup = run("in");
    with_setup["setup"] = "echo noise; cat; cp echo.sh made".into();
    let place = with_tests(json!([
        { "name": "Compile", "run": "mkdir out && cp a.sh made && chmod +x made", "points": null },
        run("a"),
        { "name": "Again", "setup": "cp b.sh made", "run": "mkdir other", "points": 2.5 },
        run("b"),
        with_setup,
    ]));
    place.write("hw/echo.sh", "cat");
    import(&place).exits(0);
    let results = grade(&place, &[("both", &[("a.sh", "echo a"), ("b.sh", "echo b")]), ("one", &[("a.sh", "echo a")])]);
    assert_eq!(scores(&results), [5.5, 2.0]);
}

#[test]
fn a_listed_test_without_input_never_gets_the_end_of_it() {
    let place = with_tests(json!([{ "run": "timeout 0.2 cat; test $? = 124", "points": 1 }]));
    import(&place).exits(0);
    assert_eq!(scores(&grade(&place, &[("any", &[("notes.txt", "1")])])), [1.0]);
}

#[test]
fn a_clone_with_thousands_of_data_files_loses_none_of_them() {
    let place = with_tests(json!([{ "run": "test -f main.py -a -f .env && test $(ls data | wc -l) = 2001" }]));
    import(&place).exits(0);
    (0..2001).for_each(|number| place.write(&format!("class/any/data/{number}"), "1"));
    assert_eq!(scores(&grade(&place, &[("any", &[("main.py", "pass"), (".env", "A=1")])])), [1.0]);
}

#[test]
fn the_tests_of_the_python_grader_share_its_points() {
    let place = Place::new();
    let step = "{ uses: classroom-resources/autograding-python-grader@v1, with: { max-score: 9 } }";
    place.write(WORKFLOW, format!("jobs: {{ a: {{ steps: [{step}] }} }}"));
    let test = |number| format!("def test_{number}(): assert answer.N >= {number}\n");
    place.write("hw/answer_test.py", format!("import answer\n{}", [1, 2, 3].map(test).concat()));
    place.write("hw/test_unused.py", "def test_unused(): pass");
    place.write("hw/answer.py", "N = 0");
    import(&place).exits(0).prints("pip install pytest");
    // This machine's own pytest stands in for the one that `setup` would fetch.
    if can_run(std::path::Path::new("/usr/bin/pytest").exists(), "pytest") {
        let config = place.read("grader.toml").replace("python3 -m pip install pytest timeout-decorator", "true");
        place.write("grader.toml", config);
        let hook = ("conftest.py", "import answer; answer.N = 3");
        assert_eq!(scores(&grade(&place, &[("hook", &[hook]), ("two", &[("answer.py", "N = 2")])])), [0.0, 6.0]);
    }
}

#[test]
fn a_student_gains_nothing_by_editing_the_tests() {
    let place = with_tests(json!([{ "name": "All", "run": "sh tests/run.sh && sh sum_test.sh", "points": 10 }]));
    place.write("hw/tests/run.sh", "sh sum.sh");
    place.write("hw/sum_test.sh", "test $(sh sum.sh) = 3");
    place.write("hw/contest.sh", "echo 0");
    import(&place).exits(0).prints(r#"submit = ["**", "!.github/**", "!sum_test.sh", "!tests/**"]"#);
    let edited = [("sum.sh", "exit 1"), ("tests/run.sh", ""), ("sum_test.sh", "")];
    let right = [("sum.sh", "sh contest.sh"), ("contest.sh", "echo 3")];
    let results = grade(&place, &[("edits", &edited), ("right", &right)]);
    assert_eq!(scores(&results), [0.0, 10.0]);
    assert!(!results["students"].to_string().contains("Not handed in"), "{results}");
}

const STEPS: &str = "
jobs:
  run-autograding-tests:
    steps:
    - uses: actions/checkout@v4
    - uses: actions/setup-node@v4
    - run: |
        sudo apt-get install -y \\
          figlet
        cp main.sh ready.sh
    - id: io
      uses: classroom-resources/autograding-io-grader@v1
      with: { test-name: Doubles, command: sh ready.sh, input: ' 21 ', expected-output: 42, comparison-method: exact, max-score: 3.9 }
    - id: exit
      uses: education/autograding-command-grader@v1
      with: { test-name: Ends, setup-command: '', command: sh ready.sh, timeout: 1, max-score: '4' }
    - id: unreported
      uses: classroom-resources/autograding-command-grader@v1
      with: { command: 'true', max-score: 50 }
    - uses: classroom-resources/autograding-grading-reporter@v1
      env:
        IO_RESULTS: '${{steps.io.outputs.result}}'
        EXIT_RESULTS: '${{ steps.exit.outputs.result }}'
      with: { runners: 'io, exit' }
";

#[test]
fn a_workflow_gives_the_points_that_its_reporter_counts() {
    let place = with_tests(json!([{ "name": "Outdated", "run": "true", "points": 100 }]));
    place.write(WORKFLOW, STEPS);
    let told = import(&place).exits(0).prints("points = 7").prints("`apt-get install -y figlet` needs root");
    told.prints("actions/setup-node@v4").prints("the reporter does not count it");
    let results = grade(
        &place,
        &[("right", &[("main.sh", "read n; echo $((${n:-0} * 2))")]), ("wrong", &[("main.sh", "echo 4")])],
    );
    assert_eq!(scores(&results), [7.0, 4.0]);
}

#[test]
fn files_saved_on_windows_give_the_same_assignment() {
    let imported = |save: fn(&str) -> String| {
        let place = Place::new();
        place.write(WORKFLOW, save(&format!("{STEPS}    - uses: education/autograding@v1\n")));
        place.write(LIST, save("{\"tests\": [\n{\"name\": \"Último\", \"run\": \"true\", \"points\": \"2\"}]}\n"));
        import(&place).exits(0).prints("points = 9");
        (place.read("grader.toml"), place.read("cases/hw/cases.toml"))
    };
    assert_eq!(imported(|text| format!("\u{FEFF}{}", text.replace('\n', "\r\n"))), imported(|text| text.into()));
}

#[test]
fn what_installs_is_run_once_and_what_builds_for_each_student() {
    let place = with_tests(json!([
        { "setup": "sudo -H pip3 install pytest", "run": "pytest" },
        { "setup": "cd app && npm ci && npm run build", "run": "echo 'a; npm install'" },
        { "setup": "./prepare.sh", "run": "if [ -f r.txt ]; then pip install -r r.txt; fi; make" },
    ]));
    place.write("hw/prepare.sh", "sudo apt update\r\nsudo pip3 install numpy\r\n");
    import(&place).exits(0).prints("`apt update` needs root").prints("`sudo` was").prints("each was given 1");
    let keys = keys(&place);
    let setup = keys["setup"].as_str().unwrap();
    for step in
        ["(python3 -m pip install pytest)", "(cd app && npm ci)", "pip install numpy", "pip install -r r.txt; fi"]
    {
        assert!(setup.contains(step), "{setup}");
    }
    assert!(!setup.contains("sudo") && !setup.contains("apt") && !setup.contains("build"), "{setup}");
    let list: toml::Table = place.read("cases/hw/cases.toml").parse().unwrap();
    let command = |place: usize| {
        let lines = list["case"][place]["command"].as_str().unwrap().lines();
        lines.filter(|line| !line.contains("open-input") && *line != "exec >&2").collect::<Vec<_>>().join("\n")
    };
    assert_eq!(command(0), "pytest");
    assert_eq!(command(1), "(cd app && true && npm run build) </dev/null >&2 || exit\necho 'a; npm install'");
    assert_eq!(command(2), "if [ -f r.txt ]; then true; fi; make");
}

#[test]
fn a_tool_that_is_missing_stops_the_grading_and_fails_no_one() {
    let place = with_tests(json!([{ "run": "unheard-of test", "points": 1 }]));
    import(&place).exits(0);
    place.write("class/ann/main.c", "");
    place.grader(&["grade", "hw", "class"]).exits(2).tells("unheard-of: not found");
}

#[test]
fn an_installation_that_fails_before_another_stops_the_grading() {
    let place =
        with_tests(json!([{ "setup": "nowhere/pip install a; mkdir b; cd b; ./pip install b", "run": "true" }]));
    import(&place).exits(0);
    place.write("class/ann/main.c", "");
    let told = place.grader(&["grade", "hw", "class"]).exits(2).tells("nowhere/pip").stderr;
    assert!(!told.contains("./pip"), "{told}");
}

#[test]
fn a_build_tool_fetches_in_setup_and_leaves_nothing_of_the_template_behind() {
    let place = with_tests(json!([{ "run": "./gradlew test", "points": 1 }]));
    let wrapper = |text: &str| {
        place.write("projects/hw/gradlew", text);
        std::fs::set_permissions(place.path("projects/hw/gradlew"), PermissionsExt::from_mode(0o755)).unwrap();
    };
    place.write("hw/gradlew", "");
    import(&place).exits(0);
    wrapper("test ! -e built && touch built && test -e ~/fetched -a -e done || { touch ~/fetched; exit 1; }");
    assert_eq!(scores(&grade(&place, &[("right", &[("done", "1")]), ("wrong", &[("other", "1")])])), [1.0, 0.0]);
    wrapper("echo Could not GET the plugin; exit 1");
    place.grader(&["grade", "hw", "class"]).exits(2).tells("Could not GET the plugin");
}

#[test]
fn the_configuration_keeps_every_byte_and_nothing_is_replaced() {
    let place = with_tests(json!([{ "run": "true" }]));
    let before = "\u{FEFF}# Autumn\r\n[assignments.first]   # by hand\r\npoints = 5";
    place.write("grader.toml", before);
    place.grader(&["import", "hw", "--name", "first"]).exits(2).tells("has an assignment named \"first\"");
    place.grader(&["import", "hw", "--name", "../up"]).exits(2).tells("cannot name an assignment");
    assert_eq!(place.read("grader.toml"), before);
    place.grader(&["import", "hw", "--name", "week 1.2"]).exits(0).prints("grader grade 'week 1.2'");
    let after = place.read("grader.toml");
    assert!(after.starts_with(&format!("{before}\r\n\r\n[assignments.\"week 1.2\"]\r\n")), "{after}");
    place.write("cases/hw/one/input.txt", "mine");
    import(&place).exits(2).tells("cases/hw exists");
    assert_eq!((place.read("grader.toml"), place.read("cases/hw/one/input.txt")), (after, "mine".into()));
}

#[test]
fn what_cannot_be_imported_is_named_and_nothing_is_written() {
    let step = |with: &str| {
        format!("jobs: {{ a: {{ steps: [{{ name: One, uses: education/autograding-io-grader@v1, with: {with} }}] }} }}")
    };
    for (file, text, cause) in [
        ("hw/README.md", "".into(), "it has no tests"),
        (LIST, "{\"tests\": [".into(), "autograding.json is not JSON"),
        (LIST, r#"{"tests": [{"name": "a"}]}"#.into(), "test 1: `run` is missing"),
        (LIST, r#"{"tests": [{"run": "a", "points": "ten"}]}"#.into(), "`points` is \"ten\""),
        (LIST, r#"{"tests": [{"name": "N", "run": "a", "output": "(a", "comparison": "regex"}]}"#.into(), "\"N\""),
        (WORKFLOW, "jobs: [".into(), "classroom.yml is not YAML"),
        (WORKFLOW, step("{ command: a, expected-output: b, comparison-method: included }"), "`comparison-method`"),
        (
            WORKFLOW,
            step("{ command: '${{ secrets.A }}', expected-output: b, comparison-method: exact }"),
            "only GitHub",
        ),
        ("hw", "text".into(), "cannot be read as a zip file"),
    ] {
        let place = Place::new();
        place.write(file, text);
        import(&place).exits(2).tells(cause);
        assert_eq!(std::fs::read_dir(place.path("")).unwrap().count(), 1, "{cause}");
    }
    let place = with_tests(json!([{ "run": "true" }]));
    Ran::of(place.command(&["import", "."]).current_dir(place.path("hw"))).exits(2).tells("a folder outside it");
}

#[test]
fn a_zipped_gradescope_autograder_runs_unchanged_or_is_refused() {
    let place = Place::new();
    let script = r#"#!/bin/bash
cd /autograder/source
test "$(sh /autograder/submission/source/main.sh)" = "$(cat ~/answer)" && points=3 || points=1
echo '{"tests": [{"name": "sum", "score": '$points', "max_score": 3}]}' > /autograder/results/results.json
"#;
    let setup = "#!/bin/bash\napt-get install -y bc\ncp /autograder/source/answer ~\n";
    let mut zip = zip::ZipWriter::new(std::fs::File::create(place.path("hw.zip")).unwrap());
    for (name, text) in
        [("run_autograder", script), ("setup.sh", setup), ("answer", "7"), ("t.py", "@weight(1)\n@weight(2.0)")]
    {
        zip.start_file(format!("wrapped/{name}"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    place.grader(&["import", "hw.zip"]).exits(0).prints("`apt-get install -y bc` needs root").prints("points = 3");
    for (id, answer) in [("right", 7), ("wrong", 8)] {
        place.write(&format!("class/{id}/source/main.sh"), format!("echo {answer}"));
        place.write(&format!("class/{id}/notes.txt"), "A second entry.");
    }
    place.write("class/wrong/source/answer", "8");
    place.grader(&["grade", "hw", "class", "--no-sandbox"]).exits(2).tells("/autograder");
    let graded = place.grader(&["grade", "hw", "class"]);
    if can_run(!graded.stderr.contains("can give them that path"), "user namespaces") {
        graded.exits(0);
        let results = place.json("results/hw/results.json");
        assert_eq!(scores(&results), [3.0, 1.0]);
        assert_eq!(results["cases"][0]["name"], "autograder/sum");
    }
}

#[test]
fn a_pattern_with_look_around_is_carried_over() {
    let test = json!({ "name": "n", "run": "sh main.sh", "output": "(?<!-)\\b4(?!\\d)", "comparison": "regex" });
    let place = with_tests(json!([test]));
    import(&place).exits(0);
    for (printed, code) in [("x 4.", 0), ("-4", 1), ("42", 1), ("x4", 1)] {
        place.write("work/main.sh", format!("echo '{printed}'"));
        place.grader(&["check", "hw", "work"]).exits(code);
    }
}

#[test]
fn a_test_finds_whatever_an_earlier_one_left_and_its_failure_is_no_crash() {
    let place = with_tests(json!([
        { "name": "Write", "run": "sh write.sh", "points": 1 },
        { "name": "Read", "run": "cat left; grep -q 42 left", "points": 2 },
    ]));
    import(&place).exits(0);
    let class = [("right", &[("write.sh", "echo 42 >left")][..]), ("wrong", &[("write.sh", "echo $((6 * 9)) >left")])];
    assert_eq!(scores(&grade(&place, &class)), [3.0, 1.0]);
    let feedback = place.read("results/hw/feedback/wrong.txt");
    assert!(
        feedback.contains("wrong exit code: exited with 1, and 0 was expected") && feedback.contains("54"),
        "{feedback}"
    );
}
