//! Whatever a run depends on reaches the cache, the shards, the kits and the reasons for moved scores.

use crate::support::{Place, RIGHT, SHELL, student};

/// A value for each key that an assignment and a case share, under which a right program is still right.
const VALUES: [(&str, &str); 17] = [
    ("args", "['-x']"),
    ("command", "'./program | cat'"),
    ("env", "{ MODE = 'x' }"),
    ("exit", "'ignore'"),
    ("compare", "'trim'"),
    ("tolerance", "0.01"),
    ("ignore_case", "true"),
    ("strip", "true"),
    ("kattis_flags", "'case_sensitive'"),
    ("out_of", "10"),
    ("outputs", "['log']"),
    ("terminal", "true"),
    ("dialogue", "[{ send = '1' }]"),
    ("interactor", "{ source = 'judge.sh' }"),
    ("network", "'loopback'"),
    ("background", "'true'"),
    ("main", "'a.sh'"),
];

/// The keys that the grader offers in place of an unknown one.
fn offered(place: &Place) -> Vec<String> {
    let error = place.grader(&["expect", "double"]).exits(2).stderr;
    error.split_once("expected one of").unwrap().1.split('`').skip(1).step_by(2).map(String::from).collect()
}

#[test]
fn every_shared_key_is_tried_below() {
    let place = Place::with_doubling("unknown = 1");
    let of_assignment = offered(&place);
    place.configure("");
    place.write("cases/double/more/two/case.toml", "unknown = 1");
    let shared: Vec<String> = offered(&place).into_iter().filter(|key| of_assignment.contains(key)).collect();
    assert_eq!(shared, VALUES.map(|(key, _)| key));
}

#[test]
fn each_setting_reaches_the_cache_the_shards_the_kit_and_the_reasons() {
    const REFERENCE: &str = "reference = { source = 'class/a.sh' }";
    let place = Place::with_doubling(REFERENCE);
    place.write("class/a.sh", format!("echo >log; {RIGHT}"));
    place.write("judge.sh", "echo 1; read n; exit 42");
    // The reference gives the answers, which differ on a terminal, and a dialogue takes no input.
    std::fs::remove_dir_all(place.path("cases")).unwrap();
    for name in ["sample/one", "more/two", "more/three"] {
        place.write(&format!("cases/double/{name}/input.txt"), "");
        place.write(&format!("cases/double/{name}/files/name"), name);
    }
    let grade = |options: &[&str]| place.grader(&[&["grade", "double", "class"], options].concat()).exits(0);
    grade(&["--shard", "1/2", "--out", "first"]);
    let mut failed_before = place.grade(&[]);
    failed_before["students"][0]["score"] = 0.into();
    failed_before["students"][0]["cases"][0]["verdict"] = "wrong_output".into();

    for (key, value) in VALUES {
        place.configure(&format!("{REFERENCE}\n{key} = {value}"));
        place.write("results/double/results.json", failed_before.to_string());
        let regrade = grade(&[]).tells("and 3 runs").stdout;
        let reason = regrade.split_once("changed setup: ").unwrap_or_else(|| panic!("{key}: {regrade}")).1;
        assert!(reason.contains(key), "{key}: {reason}");

        grade(&["--shard", "2/2", "--out", "second"]);
        place.grader(&["merge", "first", "second", "--out", "merged"]).exits(2).tells("different configurations");

        place.grader(&["export", "double", "--for", "students", "--out", key]).exits(0);
        let in_kit = place.grader(&["check", "double", "class/a.sh", "--json", "--config", key]).exits(0).json();
        assert_eq!(
            in_kit["setup"]["settings"],
            place.json("results/double/results.json")["setup"]["settings"],
            "{key}"
        );
    }
}

#[test]
fn a_change_to_a_languages_commands_is_named() {
    let place = Place::with_doubling("");
    place.write("class/a.sh", "read n; echo $((n * ${1:-2}))");
    assert_eq!(student(&place.grade(&[]), "a")["score"], 100);
    let regrade = |language: String| {
        place.write("grader.toml", format!("{language}[assignments.double]\n"));
        place.grader(&["grade", "double", "class"]).exits(0)
    };
    regrade(SHELL.replace("{main}'", "{main}', '3'")).prints("100.00 →   0.00  changed setup: languages.sh.run\n");
    regrade(SHELL.into());
    regrade(format!("{SHELL}build = ['/bin/sh', '-c', 'echo exit >$0', '{{main}}']\n"))
        .prints("100.00 →   0.00  changed setup: languages.sh.build\n");
}

#[test]
fn a_kit_whose_cases_weigh_nothing_gives_a_right_program_full_marks() {
    let place = Place::with_doubling("");
    place.write("cases/double/sample/one/case.toml", "weight = 0");
    place.write("right.sh", RIGHT);
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    let check = place.grader(&["check", "double", "right.sh", "--config", "kit"]);
    check.exits(0).prints("Score: 100 of 100, with 1 of 1 case passed");
}

#[test]
fn a_configuration_that_is_not_utf8_is_read_with_a_warning() {
    let place = Place::with_doubling("");
    place.write("cases/double/sample/one/case.toml", b"description = 'Caf\xe9'");
    place.write("right.sh", RIGHT);
    let ran = place.grader(&["check", "double", "right.sh", "--json"]).exits(0).tells("case.toml is not UTF-8");
    assert_eq!(ran.json()["cases"][2]["description"], "Café");
}
