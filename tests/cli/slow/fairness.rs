//! Limits catch what they should, and only that.

use std::fs;

use serde_json::Value;

use crate::slow::levels::{Setting, at_every_level, marker, processes_with};
use crate::support::{GRADER, Place, Ran, can_run, repository, student, tally, verdicts, without_timings};

/// Each habit of `unruly.c`, and its verdict on the one case where it shows.
const HABITS: [(&str, &str); 20] = [
    ("none", "passed"),
    ("floods", "output_limit"),
    ("prints-0xff", "wrong_output"),
    ("prints-nul", "wrong_output"),
    ("debugs", "passed"),
    ("leaves-a-child", "passed"),
    ("forks", "passed"),
    ("works-hard", "passed"),
    ("a-little-slow", "time_limit"),
    ("loops", "time_limit"),
    ("loops-in-children", "time_limit"),
    ("sleeps", "time_limit"),
    ("hoards", "memory_limit"),
    ("hoards-in-children", "memory_limit"),
    ("shares-memory", "passed"),
    ("declares-much", "passed"),
    ("recurses", "passed"),
    ("aborts", "crashed"),
    ("fills-the-disk", "output_limit"),
    ("nests-folders", "output_limit"),
];

fn unruly_class() -> Place {
    let place = Place::with_doubling("");
    place.configure(&format!(
        "args = ['{}']\nflags = {{ c = [] }}\nbuild_limits = {{ memory = '128MiB' }}\n\
         limits = {{ cpu = '500ms', wall = '1500ms', memory = '64MiB', output = '1MiB', disk = '8MiB' }}",
        marker(&place)
    ));
    let source = fs::read_to_string(repository("tests/fixtures/students/unruly.c")).unwrap();
    for habit in HABITS.iter().map(|(habit, _)| *habit).chain(["locks-its-folder"]) {
        place.write(&format!("class/{habit}.c"), format!("#define HABIT \"{habit}\"\n{source}"));
    }
    place.write("class/includes-a-device.c", "#include \"/dev/zero\"\nint main(void) { return 0; }\n");
    place
}

fn failure<'a>(results: &'a Value, id: &str) -> &'a Value {
    &student(results, id)["cases"][1]["failure"]
}

at_every_level!(an_unruly_class_is_graded_to_the_end);
fn an_unruly_class_is_graded_to_the_end(setting: Setting) {
    let place = unruly_class();
    Ran::of(&mut setting.command(&place, &["grade", "double", "class", "--jobs", "4"])).exits(0);
    let results = place.json("results/double/results.json");
    for (habit, verdict) in HABITS.into_iter().chain([("locks-its-folder", "passed")]) {
        // Where the kernel cannot refuse one run's forks alone, the run is ended for them.
        let verdict =
            if habit == "forks" && ["landlock", "limits"].contains(&setting.name()) { "crashed" } else { verdict };
        assert_eq!(
            verdicts(student(&results, habit)),
            ["passed", verdict, "passed"],
            "{habit}: {}",
            failure(&results, habit)
        );
    }
    assert_eq!(student(&results, "none")["score"], 100);
    assert_eq!(student(&results, "includes-a-device")["status"], "build_failed");
    assert!(failure(&results, "aborts")["summary"].as_str().unwrap().contains("SIGABRT"));
    assert_eq!(failure(&results, "prints-0xff")["diff"]["rows"][0]["got"]["parts"][1], "\\xff");
    assert!(place.read("results/double/results.json").len() < 100_000);
    assert_eq!(processes_with(&marker(&place)), Vec::<std::path::PathBuf>::new());
    assert_eq!(fs::read_dir(place.root().join("tmp")).unwrap().count(), 0);
}

#[test]
fn the_number_of_jobs_changes_no_verdict() {
    let place = unruly_class();
    let [one, eight] = ["1", "8"].map(|jobs| without_timings(place.grade(&["--jobs", jobs, "--no-cache"])));
    assert_eq!(one, eight);
    assert_eq!(student(&eight, "works-hard")["score"], 100);
}

#[test]
fn the_cap_on_processes_holds() {
    let place = Place::with_doubling("limits = { processes = 10 }");
    let source = "#include <stdio.h>\n#include <unistd.h>\nint main(void) { int made = 0, n; scanf(\"%d\", &n);\n\
        for (int i = 0; i < 200; i++) { int child = fork(); if (!child) sleep(30), _exit(0); made += child > 0; }\n\
        printf(\"%d\\n\", made == 9 ? n * 2 : -made); }";
    place.write("class/forks.c", source);
    let results = place.grade(&[]);
    let is_exact = results["setup"]["sandbox"] == "namespaces";
    assert_eq!(tally(student(&results, "forks")), if is_exact { "3 passed" } else { "3 crashed" });
}

#[test]
fn a_close_call_is_run_again_alone_and_the_better_run_counts() {
    let place = Place::with_doubling("limits = { cpu = '500ms', wall = '1s' }");
    // Unconfined, a program can keep count of its own runs.
    let [stalls, hangs] = ["stalls", "hangs"].map(|name| place.root().join(name));
    place.write("class/stalls-once.sh", format!("read n; mkdir {}$n && sleep 30; echo $((n * 2))", stalls.display()));
    place.write("class/hangs.sh", format!("echo run >>{}; sleep 30", hangs.display()));
    let results = place.grade(&["--no-sandbox", "--jobs", "6"]);
    assert_eq!(tally(student(&results, "stalls-once")), "3 passed");
    assert_eq!(tally(student(&results, "hangs")), "3 time_limit");
    assert_eq!(
        fs::read_to_string(hangs).unwrap().lines().count(),
        3 + 1,
        "one timeout that is far from its limit and comes again vouches for the others"
    );
}

#[test]
fn a_regrade_gives_a_close_call_the_second_run_that_it_has_become_owed() {
    let place = Place::with_doubling("limits = { cpu = '400ms', wall = '60s' }");
    let count = format!("fputc('.', fopen({:?}, \"a\")); fflush(0);", place.path("runs"));
    let spin = "while (clock() < CLOCKS_PER_SEC * 0.42) {}";
    place.write("class/slow.c", format!("#include <stdio.h>\n#include <time.h>\nint main(void) {{ {count} {spin} }}"));
    let runs = || {
        // A diagnosis would run the program once more.
        place.grade(&["--no-sandbox", "--diagnose", "none"]);
        place.read("runs").len()
    };
    assert_eq!([runs(), runs()], [3 + 2, 3 + 2]);
    fs::remove_dir_all(place.path("cases/double/more/three")).unwrap();
    assert_eq!(runs(), 3 + 2 + 1);
}

#[test]
fn timeouts_can_stop_a_student_in_the_order_of_case_names() {
    let place = Place::with_doubling("limits = { cpu = '100ms' }\nstop_after_timeouts = 2");
    place.case("a-first", "5\n", "10\n");
    place.case("z-last", "6\n", "12\n");
    place.write("class/slow.sh", "read n; while [ $n = 5 ] || [ $n = 2 ]; do :; done; echo $((n * 2))");
    for options in [&["--jobs", "8"][..], &["--jobs", "1", "--no-cache"], &[]] {
        let results = place.grade(options);
        assert_eq!(verdicts(student(&results, "slow")), ["time_limit", "passed", "time_limit", "skipped", "skipped"]);
        assert_eq!(student(&results, "slow")["score"], 20);
    }
}

#[test]
fn a_time_factor_multiplies_the_limit() {
    let place = Place::with_doubling("limits = { cpu = '100ms' }");
    place.write("cases/double/more/two/case.toml", "time_factor = 10");
    place.write("class/slow.c", "#include <stdio.h>\n#include <time.h>\nint main(void) { int n; scanf(\"%d\", &n); while (clock() < CLOCKS_PER_SEC * 3 / 10) {} printf(\"%d\\n\", n * 2); }");
    assert_eq!(verdicts(student(&place.grade(&[]), "slow")), ["time_limit", "passed", "time_limit"]);
}

#[test]
fn every_run_has_the_same_addresses_locale_and_stack_whatever_the_caller_has() {
    let place = Place::with_doubling("");
    let is_free =
        Ran::of(place.program("sh").args(["-c", "setarch -R true && [ $(ulimit -Hs) = unlimited ]"])).code == Some(0);
    if !can_run(is_free, "fixed addresses and no hard limit on the stack") {
        return;
    }
    let source = "#include <locale.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <sys/resource.h>\n\
        int main(void) { struct rlimit stack; getrlimit(RLIMIT_STACK, &stack); setlocale(LC_ALL, \"\");\n\
        fprintf(stderr, \"%p %p %p %s %lu\", (void *)&stack, malloc(1), (void *)main, getenv(\"LC_ALL\"), stack.rlim_cur); }";
    place.write("main.c", source);
    let mut seen = Vec::new();
    for caller in
        ["ulimit -Ss 1024; export LC_ALL=de_DE.UTF-8 PADDING=xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx", "true"]
    {
        let script = format!("{caller}; exec \"$0\" check double main.c --json --no-cache");
        let results = Ran::of(place.program("sh").args(["-c", &script, GRADER])).exits(1).json();
        seen.extend(
            results["students"][0]["cases"].as_array().unwrap().iter().map(|case| case["failure"]["stderr"].clone()),
        );
    }
    assert!(seen[0].as_str().unwrap().ends_with(&format!("C.UTF-8 {}", 256 << 20)), "{seen:?}");
    assert!(seen.len() == 6 && seen.iter().all(|one| *one == seen[0]), "{seen:?}");
}

#[test]
fn a_stack_that_the_caller_cut_short_is_our_fault() {
    let place = Place::with_doubling("flags = { c = [] }");
    let source = fs::read_to_string(repository("tests/fixtures/students/unruly.c")).unwrap();
    place.write("main.c", format!("#define HABIT \"recurses\"\n{source}"));
    let ran = Ran::of(place.program("sh").args(["-c", "ulimit -s 8192; exec \"$0\" check double main.c", GRADER]));
    // Root may be able to lift a hard limit, and then nothing is wrong.
    if ran.code != Some(0) {
        ran.exits(3).tells("ulimit -Hs");
    }
}

at_every_level!(a_sanitizer_names_the_file_and_line);
fn a_sanitizer_names_the_file_and_line(setting: Setting) {
    let place = Place::with_doubling("sanitize = true\nexit = 'ignore'\nlimits = { cpu = '5s' }");
    let source = "#include <stdio.h>\n#include <stdlib.h>\nint main(void) {\n  int n; volatile int *room = malloc(12);\n  scanf(\"%d\", &n);\n  \
        printf(\"%d\\n\", n * 2); fflush(stdout);\n  room[n] = 1;\n}\n";
    place.write("class/s01/my list.c", source);
    // The build is then another helper's than the runs are.
    Ran::of(&mut setting.command(&place, &["check", "double", "class/s01", "--case", "sample"])).exits(0);
    Ran::of(&mut setting.command(&place, &["grade", "double", "class"])).exits(0);
    let results = place.json("results/double/results.json");
    assert_eq!(verdicts(student(&results, "s01")), ["crashed", "passed", "passed"]);
    assert_eq!(
        student(&results, "s01")["cases"][0]["failure"]["summary"],
        "memory error: heap-buffer-overflow at my list.c:7"
    );
}

#[test]
fn chatter_beside_the_output_file_costs_nothing_unless_it_never_ends() {
    let place = Place::with_doubling("args = ['{input}', '{output}']\nlimits = { output = '100KiB' }");
    let right = "echo $(($(cat $1) * 2)) >$2";
    place.write("class/chats.sh", format!("head -c 1000000 /dev/zero; {right}"));
    place.write("class/floods.sh", format!("{right}; [ $(cat $1) != 2 ] || yes"));
    let results = place.grade(&[]);
    assert_eq!(tally(student(&results, "chats")), "3 passed");
    assert_eq!(tally(student(&results, "floods")), "1 output_limit, 2 passed");
}
