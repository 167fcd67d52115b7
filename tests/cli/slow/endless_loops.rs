//! A loop is ended early only when it is proved to be endless.
#![cfg(target_arch = "x86_64")]

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use crate::slow::levels::{Setting, at_every_level};
use crate::support::{Place, Ran, repository, student, verdicts};

const GRADE: [&str; 3] = ["grade", "double", "class"];

/// One case for each way in which `spins.c` can spin.
fn spinning(ways: &[&str], cpu: &str) -> Place {
    let place = Place::new();
    place.configure(&format!("flags = {{ c = ['-O1', '-pthread'] }}\nlimits = {{ cpu = '{cpu}', wall = '60s' }}"));
    place.write("class/spins.c", fs::read(repository("tests/fixtures/students/spins.c")).unwrap());
    for way in ways {
        let padding = if *way == "long-input" { "x".repeat(400_000) } else { String::new() };
        place.case(way, format!("{way}\n{padding}"), "done\n");
    }
    place
}

/// Each way's verdict and CPU time in milliseconds.
fn outcomes(place: &Place, ways: &[&'static str], grade: &mut Command) -> BTreeMap<&'static str, (String, u64)> {
    Ran::of(grade).exits(0);
    let results = place.json("results/double/results.json");
    let (spins, mut ways) = (student(&results, "spins"), ways.to_vec());
    assert_eq!(verdicts(spins).len(), ways.len(), "{spins}");
    ways.sort_unstable();
    let times = spins["cases"].as_array().unwrap().iter().map(|case| case["cpu_ms"].as_u64().unwrap());
    ways.into_iter().zip(verdicts(spins).into_iter().map(String::from).zip(times)).collect()
}

at_every_level!(an_endless_loop_is_ended_long_before_its_limit);
fn an_endless_loop_is_ended_long_before_its_limit(setting: Setting) {
    let ways = ["empty", "getchar", "nested", "read", "scanf", "toggle"];
    let place = spinning(&ways, "5s");
    for (way, (verdict, cpu_ms)) in outcomes(&place, &ways, &mut setting.command(&place, &GRADE)) {
        assert!(verdict == "time_limit" && cpu_ms < 5000, "{way}: {verdict} after {cpu_ms} ms");
    }
}

#[test]
fn a_loop_that_something_can_end_runs_to_its_end() {
    let passing = [
        "time",
        "clock",
        "rdtsc",
        "rdrand",
        "alarm",
        "cpu-timer",
        "posix-timer",
        "thread",
        "shared-memory",
        "float-sum",
        "long-double-sum",
        "memory-counter",
        "long-input",
        "long-writes",
    ];
    let ways = [&passing[..], &["fatal-timer", "own-cpu-limit"]].concat();
    let place = spinning(&ways, "20s");
    for (way, (verdict, _)) in outcomes(&place, &ways, &mut place.command(&GRADE)) {
        assert_eq!(verdict, if passing.contains(&way) { "passed" } else { "crashed" }, "{way}");
    }
}

#[test]
fn the_proof_can_be_switched_off() {
    let place = spinning(&["empty"], "200ms");
    let found = outcomes(&place, &["empty"], place.command(&GRADE).env("GRADER_NO_LOOP_PROOF", "1"));
    assert!(matches!(&found["empty"], (verdict, 200..) if verdict == "time_limit"), "{found:?}");
}
