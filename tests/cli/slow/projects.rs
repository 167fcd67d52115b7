//! A course's own project at every level of the sandbox, and in kits.

use std::io::Write;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use super::levels::{Setting, User, at_every_level};
use crate::suites::{REFERENCE, RIGHT, TAP, WRONG_ON_TWO, configure, course, score};
use crate::support::{Place, Ran, has_tool};

fn grade(setting: Setting, place: &Place) -> Value {
    Ran::of(&mut setting.command(place, &["grade", "double", "class"])).exits(0);
    place.json("results/double/results.json")
}

at_every_level!(setup_runs_once_and_alone_has_the_network);
fn setup_runs_once_and_alone_has_the_network(setting: Setting) {
    let (listener, visits) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)));
    let (port, counter) = (listener.local_addr().unwrap().port(), visits.clone());
    std::thread::spawn(move || {
        for mut visitor in listener.incoming().flatten() {
            counter.fetch_add(1, Ordering::SeqCst);
            let _ = visitor.write_all(b"fetched\n");
        }
    });
    let place = course("setup = 'sh setup.sh'\nbuild = 'sh build.sh'\nsuites.own.command = 'sh own.sh'");
    let fetch = format!("bash -c 'cat </dev/tcp/127.0.0.1/{port}'");
    let offline = if setting.confines() { format!("if {fetch}; then exit 1; fi") } else { String::new() };
    let setup = "ln -s ~/library link; echo \"cat $PWD/link\" >tool; chmod +x tool; rm tests.sh";
    place.write("template/setup.sh", format!("set -e; {fetch} >~/library; {setup}"));
    place.write("template/build.sh", format!("set -e; {offline}\necho $PWD/src/lib.sh >built"));
    let own = "test $(./tool) = fetched; test ! -e tests.sh; test src/lib.sh -nt own.sh; . $(cat built); test $(double 2) = 4";
    place.write("template/own.sh", format!("set -e; {offline}\n{own}"));
    for newcomer in ["cat", "dan"] {
        place.write(&format!("class/{newcomer}/src/lib.sh"), format!("# {newcomer}\n{RIGHT}"));
        let results = grade(setting, &place);
        assert_eq!(["ann", "bob", newcomer].map(|id| score(&results, id)), [100.0, 0.0, 100.0], "{results}");
        assert_eq!(visits.load(Ordering::SeqCst), 1);
    }
}

at_every_level!(no_run_changes_a_large_project_for_another);
fn no_run_changes_a_large_project_for_another(setting: Setting) {
    let place = course("build = 'rm -r data/0 && mkdir data/0 && ln -s ../../../program out'");
    for file in 0..1200 {
        place.write(&format!("template/data/{}/{file}", file % 3), "fresh");
    }
    let command =
        "test $(cat data/1/1) = fresh -a ! -e data/0/0 -a -d data/0 -a ! -L out -a -f out/laid && echo used >>data/1/1";
    place.write("laid/out/laid", "");
    let suites: String =
        (0..3).map(|name| format!("suites.s{name} = {{ command = '{command}', files = 'laid' }}\n")).collect();
    place.write("grader.toml", place.read("grader.toml") + &suites);
    let results = grade(setting, &place);
    assert_eq!((score(&results, "ann"), score(&results, "bob")), (100.0, 100.0), "{results}");
    assert_eq!(place.read("template/data/1/1"), "fresh");
}

#[test]
fn level_1_gives_a_gradescope_script_its_path_and_a_suite_its_loopback_and_level_2_refuses() {
    let [first, second] = ["namespaces", "landlock"].map(|level| Setting { level, user: User::Ordinary });
    if !(first.is_possible() && second.is_possible() && has_tool("python3")) {
        return;
    }
    let place = course("");
    let script = ". /autograder/submission/src/lib.sh; echo \"{\\\"score\\\": $(double 2)}\" >/autograder/out.json";
    place.write("template/run.sh", script);
    let server = "import socket\nserver = socket.create_server(('127.0.0.1', 8080))\nsocket.create_connection(('localhost', 8080))";
    place.write("template/serve.py", server);
    for (keys, wanted, refusal) in [
        (
            "submit_to = 'submission'\nsuites.a = { command = 'sh run.sh', report.gradescope = 'out.json' }",
            4.0,
            "/autograder",
        ),
        ("suites.a = { command = 'python3 serve.py', network = 'loopback' }", 100.0, "a loopback of its own"),
    ] {
        configure(&place, keys);
        assert_eq!(score(&grade(first, &place), "ann"), wanted);
        Ran::of(&mut second.command(&place, &["grade", "double", "class"])).exits(2).tells(refusal);
    }
}

#[test]
fn a_students_kit_has_the_visible_suites_alone_and_shards_agree_with_a_whole_grading() {
    let hidden = "suites.edges = { command = 'sh secret.sh', report = 'tap', files = 'secret', hidden = true }";
    let place = course(&format!("{REFERENCE}\n{TAP}\n{hidden}"));
    place.write("secret/secret.sh", "echo ok 1 - classified\n");
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    for entry in walkdir::WalkDir::new(place.path("kit")).into_iter().flatten() {
        let text = std::fs::read_to_string(entry.path()).unwrap_or_default();
        assert!(["classified", "secret", RIGHT].iter().all(|secret| !text.contains(secret)), "{entry:?}");
    }
    place.write("kit/src/lib.sh", WRONG_ON_TWO);
    let mut check = place.command(&["check", "double"]);
    Ran::of(check.current_dir(place.path("kit"))).exits(1).prints("FAIL  basic/of 2").prints("2 of 3 cases");

    for shard in ["1/2", "2/2"] {
        place
            .grader(&["grade", "double", "class", "--shard", shard, "--out", &format!("part{}", &shard[..1])])
            .exits(0);
    }
    place.grader(&["merge", "part1", "part2", "--out", "merged"]).exits(0);
    assert_eq!(score(&place.json("merged/results.json"), "bob"), 75.0);
    assert_eq!(score(&place.grade(&[]), "bob"), 75.0);
}
