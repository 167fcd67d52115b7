//! When the machine or the grader fails, nobody gets a zero for it and nothing is left behind.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::slow::levels::{Setting, User, at_every_level, is_root, marker, processes_with, set_mode};
use crate::support::{GRADER, Place, RIGHT, Ran, Started, can_run, eventually, student, tally};

const GRADE: [&str; 3] = ["grade", "double", "class"];
const C_PROGRAM: &str = "#include <stdio.h>\nint main(void) { int n; scanf(\"%d\", &n); printf(\"%d\\n\", n * 2); }\n";

/// Runs `test` as on a machine that refuses these calls. A filter binds one thread and what it starts.
fn refusing(calls: &[i64], test: impl FnOnce() + Send) {
    let rules = calls.iter().map(|call| (*call, Vec::new())).collect();
    let (refuse, machine) = (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH.try_into().unwrap());
    let filter: BpfProgram =
        SeccompFilter::new(rules, SeccompAction::Allow, refuse, machine).unwrap().try_into().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            seccompiler::apply_filter(&filter).unwrap();
            test();
        });
    });
}

#[test]
fn namespaces_that_are_refused_late_fall_back_openly() {
    if !(Setting { level: "landlock", user: User::Ordinary }).is_possible() {
        return;
    }
    // As on Ubuntu 24.04, where the namespace is made but nothing may be done in it.
    refusing(&[libc::SYS_mount], || {
        let place = Place::with_doubling("");
        place.write("class/right.sh", RIGHT);
        place.grader(&GRADE).exits(0).tells("level 2 (landlock)");
        assert_eq!(place.json("results/double/results.json")["setup"]["sandbox"], "landlock");
        place.grader(&["doctor"]).exits(0).prints("AppArmor").prints("will run at level 2");
        place
            .grader(&["check", "double", "class/right.sh", "--sandbox", "1"])
            .exits(2)
            .tells("cannot start at level 1");
    });
}

#[test]
fn where_tracing_is_refused_builds_lines_and_loops_are_still_judged() {
    assert!(!Place::new().grader(&["doctor"]).exits(0).stdout.contains("cannot be traced"));
    refusing(&[libc::SYS_ptrace], || {
        let place = Place::with_doubling("limits = { cpu = '200ms' }");
        place.write("cases/double/sample/one/case.toml", "command = 'cat | ./program'");
        place.write("class/right.c", C_PROGRAM);
        place.write("class/loops.c", "int main(void) { for (;;) {} }");
        let results = place.grade(&[]);
        assert_eq!(["right", "loops"].map(|id| tally(student(&results, id))), ["3 passed", "3 time_limit"]);
        place.grader(&["doctor"]).exits(0).prints("cannot be traced");
    });
}

#[test]
fn without_any_sandbox_only_ones_own_code_runs_unasked() {
    refusing(&[libc::SYS_unshare, libc::SYS_landlock_create_ruleset, libc::SYS_setgroups], || {
        let place = Place::with_doubling("");
        place.write("class/right.sh", RIGHT);
        place.grader(&GRADE).exits(2).tells("--no-sandbox");
        place
            .grader(&["hunt", "gold-miner", "class/right.sh", "--config", &crate::support::repository("grader.toml")])
            .exits(2)
            .tells("--no-sandbox");
        place.grader(&["check", "double", "class/right.sh"]).exits(0).tells("limits only");
        assert_eq!(place.grade(&["--no-sandbox"])["setup"]["sandbox"], "limits");
    });
}

#[test]
fn root_with_neither_refuses_to_start_until_the_secrets_are_closed() {
    if !can_run(is_root(), "root") {
        return;
    }
    refusing(&[libc::SYS_unshare, libc::SYS_landlock_create_ruleset], || {
        let place = Place::with_doubling("");
        place.write("class/right.sh", RIGHT);
        // Only for the layout that it makes: the level is left for the grader to choose.
        drop(Setting { level: "users", user: User::Root }.command(&place, &[]));
        let executable = place.root().join("grader");
        fs::create_dir_all(place.path("results/double")).unwrap();
        set_mode(place.path(""), 0o755);
        set_mode(&executable, 0o711);
        let grade = || Ran::of(place.program(&executable).args(GRADE));
        let refusal = grade().exits(2).stderr;
        let advice = refusal.lines().find_map(|line| line.split_once("Run: ")).unwrap().1;
        for secret in ["cases/double", "class", "results/double", "/grader"] {
            assert!(advice.split(' ').any(|word| word.ends_with(secret)), "{secret} in {advice}");
        }
        Ran::of(place.program("sh").args(["-c", advice])).exits(0);
        grade().exits(0).tells("level 3 (users)");
    });
}

at_every_level!(an_interrupt_or_a_kill_leaves_nothing);
fn an_interrupt_or_a_kill_leaves_nothing(setting: Setting) {
    for signal in [Signal::INT, Signal::KILL] {
        let place = Place::with_doubling("");
        let marker = marker(&place);
        place.configure(&format!("args = ['{marker}']\nlimits = {{ wall = '100s' }}"));
        place.write("class/lingers.sh", "setsid sh -c 'sleep 90; :' child-$1 &\nsleep 90; :");
        place.write("results/double/results.json", "earlier");
        let mut grader =
            Started(setting.command(&place, &GRADE).process_group(0).stderr(Stdio::null()).spawn().unwrap());
        eventually("the child runs", || !processes_with(&format!("child-{marker}")).is_empty());
        kill_process_group(Pid::from_child(&grader.0), signal).unwrap();
        assert!(!grader.0.wait().unwrap().success());
        let start = std::time::Instant::now();
        eventually("every process is gone", || processes_with(&marker).is_empty());
        assert!(start.elapsed().as_secs() < 80, "the programs ended by themselves");
        eventually("every folder is gone", || fs::read_dir(place.root().join("tmp")).unwrap().count() == 0);
        assert_eq!(place.read("results/double/results.json"), "earlier");
    }
}

/// Grades with a small disk of the test's own mounted on `folder`, in a namespace that nothing else sees.
fn grade_with_small_disk(place: &Place, folder: &str, size: &str, before: &str) -> Option<Ran> {
    let unshare = |script: &str| Ran::of(place.program("unshare").args(["-Urm", "sh", "-c", script, GRADER]));
    fs::create_dir_all(place.path(folder)).unwrap();
    let mount = format!("mount -t tmpfs -o size={size} tmpfs {folder}");
    can_run(unshare(&mount).code == Some(0), "user namespaces")
        .then(|| unshare(&format!("{mount} && {before} && exec \"$0\" grade double class --no-sandbox --jobs 1")))
}

#[test]
fn a_full_disk_makes_the_student_ungraded_and_is_not_remembered() {
    let place = Place::with_doubling("");
    place.write("class/needs-room.sh", format!("head -c 50000000 /dev/zero >scratch || exit 1\n{RIGHT}"));
    place.write("class/right.sh", RIGHT);
    let Some(ran) = grade_with_small_disk(&place, "small", "40m", "export TMPDIR=$PWD/small") else { return };
    ran.exits(3).tells("free some space");
    let results = place.json("results/double/results.json");
    assert_eq!(tally(student(&results, "needs-room")), "ungraded");
    assert!(student(&results, "needs-room")["score"].is_null());
    assert_eq!(student(&results, "right")["score"], 100);
    assert!(place.read("results/double/grades.csv").contains("\nneeds-room,,100,ungraded,"));
    assert_eq!(student(&place.grade(&["--no-sandbox"]), "needs-room")["score"], 100);
}

#[test]
fn results_that_cannot_be_written_are_our_fault() {
    let place = Place::with_doubling("");
    place.write("class/right.sh", RIGHT);
    if let Some(ran) = grade_with_small_disk(&place, "results", "4k", "head -c 4096 /dev/zero >results/filler") {
        ran.exits(3).tells("cannot write results/double/details/").tells("No space left");
    }
}

#[test]
fn a_missing_compiler_is_no_zero() {
    let place = Place::with_doubling("");
    place.write("class/in-c.c", C_PROGRAM);
    place.write("class/right.sh", RIGHT);
    Ran::of(place.command(&GRADE).env("PATH", "/nowhere")).exits(3).tells("gcc is not installed");
    let results = place.json("results/double/results.json");
    assert_eq!(student(&results, "in-c")["status"], "ungraded");
    assert!(student(&results, "in-c")["score"].is_null());
    assert_eq!(student(&results, "right")["score"], 100);
    Ran::of(place.command(&["check", "double", "class/in-c.c"]).env("PATH", "/nowhere")).exits(3);
    Ran::of(place.command(&["doctor"]).env("PATH", "/nowhere")).exits(0).prints("apt install gcc");
}

#[test]
fn flags_that_build_nothing_are_no_zero() {
    let place = Place::with_doubling("flags = { c = ['-std=c99x'] }");
    place.write("class/in-c.c", C_PROGRAM);
    place.grader(&GRADE).exits(3).tells("not even an empty c program builds").tells("-std=c99x");
    assert_eq!(student(&place.json("results/double/results.json"), "in-c")["status"], "ungraded");
}

#[test]
fn limits_that_no_program_can_keep_are_no_zero() {
    for (keys, cause) in [
        ("limits = { memory = '200KiB' }", "even an empty c program"),
        ("build_limits = { memory = '2MiB' }", "builds here"),
        ("build_limits = { disk = '4KiB' }", "builds here"),
    ] {
        let place = Place::with_doubling(keys);
        place.write("class/in-c.c", C_PROGRAM);
        place.grader(&GRADE).exits(3).tells(cause).tells("or limits");
    }
}

#[test]
fn a_compiler_that_is_killed_is_no_zero() {
    let place = Place::with_doubling(
        "[languages.killed]\nextensions = ['k']\nbuild = ['sh', '-c', 'kill -9 $$']\nrun = ['sh']",
    );
    place.write("class/s01.k", RIGHT);
    place.grader(&GRADE).exits(3).tells("killed each time");
}

#[test]
fn a_command_that_fails_everyone_is_pointed_out() {
    let place = Place::with_doubling("[languages.typo]\nextensions = ['t']\nrun = ['sh', '{main}']");
    (1..=3).for_each(|number| place.write(&format!("class/s{number}.t"), RIGHT));
    place.grader(&GRADE).exits(0).prints("No program passed any case");
    place.write("class/s4.sh", RIGHT);
    assert!(!place.grader(&GRADE).exits(0).stdout.contains("No program"));
}

#[test]
fn a_hard_limit_of_the_callers_is_no_zero_and_is_not_remembered() {
    for (limit, before) in [
        ("v 1500000", "static volatile char room[2000000000]; room[0] = 1;"),
        ("d 1500000", "static volatile char room[2000000000]; room[0] = 1;"),
        ("t 1", "while (n == 2 && clock() < CLOCKS_PER_SEC * 1.3) {}"),
        ("f 40000", "FILE *own = fopen(\"own\", \"w\"); fseek(own, 50000000, SEEK_SET); fputc(0, own); fclose(own);"),
    ] {
        let place = Place::with_doubling("limits = { cpu = '5s' }");
        let main = format!("int main(void) {{ int n; scanf(\"%d\", &n); {before} printf(\"%d\\n\", n * 2); }}");
        place.write("class/s01.c", format!("#include <stdio.h>\n#include <time.h>\n{main}"));
        let script = format!("ulimit -{limit}; exec \"$0\" grade double class --jobs 1");
        let ran = Ran::of(place.program("sh").args(["-c", &script, GRADER]));
        ran.exits(3).tells("may have failed because").tells(&format!("ulimit -H{}", &limit[..1]));
        assert_eq!(student(&place.grade(&[]), "s01")["score"], 100, "{limit}");
    }
}

#[test]
fn a_table_that_cannot_be_printed_is_our_fault() {
    let place = Place::with_doubling("");
    place.write("class/right.sh", RIGHT);
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    Ran::of(place.command(&GRADE).stdout(full)).exits(3).tells("cannot write to standard output");
    assert_eq!(student(&place.json("results/double/results.json"), "right")["score"], 100);
}
