//! What an operating-systems course assigns works in the sandbox, or costs the student nothing.

use std::fs;
use std::path::Path;

use crate::slow::levels::{Setting, User, at_every_level, marker};
use crate::support::{Place, Ran, has_tool, repository, student, tally};

const GRADE: [&str; 5] = ["grade", "double", "class", "--jobs", "2"];

/// A course whose one student does each of these exercises twice.
fn course(keys: &str, exercises: &[&str]) -> Place {
    let place = Place::new();
    place.configure(keys);
    place.write("class/right.c", fs::read(repository("tests/fixtures/students/systems.c")).unwrap());
    for (exercise, turn) in exercises.iter().flat_map(|exercise| [(exercise, 1), (exercise, 2)]) {
        place.case(&format!("{exercise}-{turn}"), format!("{exercise} {}", marker(&place)), "worked\n");
    }
    place
}

/// A second run that passed would have hidden a failure, so the runs are counted too.
#[track_caller]
fn assert_pass_at_once(place: &Place, setting: Setting, runs: usize) {
    let ran = Ran::of(&mut setting.command(place, &GRADE)).exits(0);
    let results = place.json("results/double/results.json");
    assert_eq!(tally(student(&results, "right")), format!("{runs} passed"), "{}", results["failures"]);
    ran.tells(&format!(" and {runs} run"));
}

at_every_level!(files_processes_and_signals_work_and_stay_private);
fn files_processes_and_signals_work_and_stay_private(setting: Setting) {
    // Unconfined, the exercises would use the machine's own folders.
    if !setting.confines() {
        return;
    }
    let files = ["tmpfile", "tmp-folder", "named-pipe", "script", "metadata", "threads"];
    let processes = ["posix-ipc", "session", "job-control", "job-control-in-tmp", "signals"];
    for keys in ["", "command = './program | cat'"] {
        let place = course(keys, &[&files[..], &processes].concat());
        assert_pass_at_once(&place, setting, 2 * (files.len() + processes.len()));
        assert!(["/tmp", "/dev/shm"].iter().all(|shared| !Path::new(shared).join(marker(&place)).exists()));
    }
}

#[test]
fn ipc_objects_work_at_level_1_and_count_as_memory() {
    let setting = Setting { level: "namespaces", user: User::Ordinary };
    if setting.is_possible() {
        assert_pass_at_once(&course("", &["shmget", "semget", "msgget", "mq_open"]), setting, 8);
        let place = course("limits = { memory = '64MiB' }", &["hoards-segments"]);
        Ran::of(&mut setting.command(&place, &GRADE)).exits(0);
        assert_eq!(tally(student(&place.json("results/double/results.json"), "right")), "2 memory_limit");
    }
}

#[test]
fn runtimes_have_their_temporary_files_at_level_2() {
    let setting = Setting { level: "old-landlock", user: User::Ordinary };
    if !setting.is_possible() || !["python3", "javac"].into_iter().all(has_tool) {
        return;
    }
    let pool = "from multiprocessing import Pool\nwith Pool(2) as pool: print(sum(pool.map(abs, [-3, 4])))";
    let temporary = "import java.nio.file.*; class Main { public static void main(String[] x) throws Exception { \
        System.out.println(Files.readString(Files.writeString(Files.createTempFile(null, null), \"7\"))); } }";
    for (file, source) in [("class/right.py", pool), ("class/right/Main.java", temporary)] {
        let place = Place::new();
        place.configure("limits = { cpu = '20s' }");
        place.case("one", "", "7\n");
        place.write(file, source);
        assert_pass_at_once(&place, setting, 1);
    }
}

#[test]
fn without_a_listener_level_2_still_has_its_own_folders_and_signals() {
    let setting = Setting { level: "old-landlock", user: User::Ordinary };
    if setting.is_possible() {
        let place = course("", &["named-pipe", "posix-ipc", "signals"]);
        Ran::of(setting.command(&place, &GRADE).env("GRADER_TEST_NO_LISTENER", "1")).exits(0);
        assert_eq!(tally(student(&place.json("results/double/results.json"), "right")), "6 passed");
    }
}

#[test]
fn a_unit_test_has_its_temporary_files_at_level_2_and_is_not_failed_for_a_refused_call() {
    let setting = Setting { level: "landlock", user: User::Ordinary };
    if !setting.is_possible() || !has_tool("python3") {
        return;
    }
    let place = Place::new();
    place.configure(
        "reference = { source = 'class/right' }\ntests = { framework = 'pytest', visible = ['test_it.py'] }",
    );
    place.write("test_it.py", "import work\ndef test_it(): assert work.run()");
    place.write("class/right/work.py", "import tempfile\ndef run(): return tempfile.mkstemp(dir='/tmp')");
    place.write("class/refused/work.py", "import os\ndef run(): return os.memfd_create('a')");
    place.write("class/wrong/work.py", "def run(): return False");
    Ran::of(&mut setting.command(&place, &GRADE)).exits(3).tells("`memfd_create`");
    let results = place.json("results/double/results.json");
    assert_eq!(
        ["right", "refused", "wrong"].map(|id| tally(student(&results, id))),
        ["1 passed", "ungraded", "1 wrong_output"]
    );
}

at_every_level!(a_failure_after_a_refused_call_is_no_zero);
fn a_failure_after_a_refused_call_is_no_zero(setting: Setting) {
    if !setting.confines() {
        return;
    }
    let at_level_1 = ["shmget", "mq_open"].map(|call| (call, 1)).into_iter().filter(|_| setting.level != "namespaces");
    for (call, level) in at_level_1.chain([("ptrace", 4), ("bind", 4)]) {
        let place = course("", &[call]);
        Ran::of(&mut setting.command(&place, &GRADE)).exits(3).tells(&format!("`{call}`, which level {level} "));
        assert_eq!(tally(student(&place.json("results/double/results.json"), "right")), "ungraded");
    }
    let place = course("", &["falls-back", "network"]);
    Ran::of(&mut setting.command(&place, &GRADE)).exits(0);
    assert_eq!(tally(student(&place.json("results/double/results.json"), "right")), "2 crashed, 2 passed");

    let place = course("reference = { source = 'class/right.c' }\nexit = 'ignore'", &["memfd_create"]);
    Ran::of(&mut setting.command(&place, &GRADE)).exits(3).tells("cannot be trusted here");
}
