//! `grade --slurm`, against the private cluster that the script beside this file starts. Run them one at a time.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::slow::shards::class;
use crate::support::{Place, RIGHT, Ran, SHELL, without_timings};

/// Holds what a shell or Slurm's file patterns would misread.
const OUT: &str = r"out 100%j 'it\s' $HOME";

fn slurm(program: &str, arguments: &[&str]) -> String {
    Ran::of(Command::new(program).args(arguments)).exits(0).stdout
}

fn live_tasks() -> Vec<String> {
    slurm("squeue", &["--noheader", "--array", "--format=%i"]).lines().map(String::from).collect()
}

#[track_caller]
fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(100), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn command(place: &Place, shards: &str, options: &[&str]) -> Command {
    assert!(std::env::var_os("GRADER_TEST_SLURM").is_some(), "run this under tests/slurm/cluster");
    let mut command = place.command(&["grade", "double", "class", "--out", OUT, "--slurm", shards]);
    command.args(options);
    command
}

fn grade(place: &Place, shards: &str, options: &[&str]) -> Ran {
    Background::start(place, &mut command(place, shards, options)).finish()
}

#[track_caller]
fn assert_as_on_one_machine(place: &Place, options: &[&str]) {
    assert_eq!(without_timings(place.json(&format!("{OUT}/results.json"))), without_timings(place.grade(options)));
    assert_eq!(place.read(&format!("{OUT}/grades.csv")), place.read("results/double/grades.csv"));
}

/// A class in which every program waits for [`open_gate`], so that a task is surely halfway when a test acts.
fn gated_class() -> Place {
    let (place, keys) = (class(""), "limits = { cpu = '60s', wall = '120s' }");
    let gate = place.root().join("gate");
    fs::create_dir(&gate).unwrap();
    place
        .write("grader.toml", format!("{SHELL}paths = [{gate:?}]\n[assignments.double]\nlanguages = ['sh']\n{keys}\n"));
    for number in 1..=8 {
        let path = format!("class/s0{number}/main.sh");
        place.write(&path, format!("until [ -e {gate:?}/open ]; do sleep 0.2; done\n{}", place.read(&path)));
    }
    place
}

fn open_gate(place: &Place) {
    fs::write(place.root().join("gate/open"), "").unwrap();
}

fn starts(place: &Place, number: usize) -> usize {
    let log = fs::read_to_string(place.path(&format!("{OUT}/shard-{number}-of-2/slurm.log")));
    log.unwrap_or_default().matches("Found 8 students").count()
}

struct Background {
    child: Child,
    stderr: tempfile::NamedTempFile,
}

impl Background {
    fn start(place: &Place, command: &mut Command) -> Self {
        let stderr = tempfile::NamedTempFile::new_in(place.root()).unwrap();
        let child =
            command.stdout(File::create("/dev/null").unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        Self { child, stderr }
    }

    /// Returns when both of two shards have begun for the `round`th time.
    fn halfway(place: &Place, round: usize) -> Self {
        let running = Self::start(place, &mut command(place, "2", &[]));
        wait_until("both tasks start", || starts(place, 1) == round && starts(place, 2) == round);
        running
    }

    fn said(&self) -> String {
        fs::read_to_string(self.stderr.path()).unwrap()
    }

    fn finish(mut self) -> Ran {
        wait_until("grader ends", || self.child.try_wait().unwrap().is_some());
        Ran { code: self.child.wait().unwrap().code(), bytes: Vec::new(), stdout: String::new(), stderr: self.said() }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

#[test]
#[ignore = "needs tests/slurm/cluster"]
fn a_class_is_graded_as_on_one_machine_and_only_stale_shards_are_graded_again() {
    let place = class("");
    let mut first = command(&place, "5", &["--sbatch=--partition=main", "--sbatch", "-t5"]);
    first.envs([("SBATCH_EXPORT", "NONE"), ("SBATCH_JOB_NAME", "other"), ("SQUEUE_PARTITION", "other")]);
    // The cluster's MaxArraySize is 4.
    Background::start(&place, &mut first).finish().exits(0).tells("Submitted 4 shards").tells("Submitted 1 shard ");
    assert!(!place.root().join("cache").exists());
    assert_as_on_one_machine(&place, &[]);
    let folders = (1..=5).map(|number| format!("{OUT}/shard-{number}-of-5"));
    Ran::of(place.command(&["merge", "--out", "merged"]).args(folders)).exits(0);

    assert!(!grade(&place, "5", &[]).exits(0).tells("Already done: 5 of 5").stderr.contains("Submitted"));
    place.write("class/s01/main.sh", RIGHT);
    grade(&place, "5", &["--sbatch=--export=NONE"]).exits(0).tells("Already done: 4 of 5");
    assert_as_on_one_machine(&place, &[]);
}

#[test]
#[ignore = "needs tests/slurm/cluster"]
fn a_task_that_is_cancelled_halfway_is_submitted_again() {
    let place = gated_class();
    let running = Background::halfway(&place, 1);
    let task = live_tasks().remove(0);
    slurm("scancel", &[&task]);
    wait_until("the task ends", || !live_tasks().contains(&task));
    open_gate(&place);
    running.finish().exits(0).tells("(CANCELLED").tells("Submitted 1 shard ");
    assert_as_on_one_machine(&place, &[]);
}

#[test]
#[ignore = "needs tests/slurm/cluster"]
fn ctrl_c_cancels_the_jobs_and_those_of_a_killed_run_are_taken_over() {
    let place = gated_class();
    let running = Background::halfway(&place, 1);
    grade(&place, "2", &[]).exits(2).tells("another `grade --slurm`");
    kill_process(Pid::from_child(&running.child), Signal::INT).unwrap();
    running.finish().exits(3).tells("cancelled the jobs");
    wait_until("the queue is empty", || live_tasks().is_empty());

    drop(Background::halfway(&place, 2));
    place.write("class/s01/main.sh", format!("{}# changed\n", place.read("class/s01/main.sh")));
    let replacing = Background::halfway(&place, 3);
    assert!(replacing.said().contains("out of date"), "{}", replacing.said());
    drop(replacing);

    let running = Background::start(&place, &mut command(&place, "2", &[]));
    wait_until("the jobs are found", || running.said().contains("Waiting for the jobs of an earlier run"));
    open_gate(&place);
    assert!(!running.finish().exits(0).stderr.contains("Submitted"));
    assert_as_on_one_machine(&place, &[]);
}

#[test]
#[ignore = "needs tests/slurm/cluster"]
fn a_node_without_a_sandbox_fails_its_shard_and_is_avoided() {
    let place = class("");
    let level = ["--sandbox", "landlock"];
    let run = |options: &[&str]| {
        // The sandbox of this level cannot make its folder there.
        Background::start(&place, command(&place, "1", options).args(level).env("ON_NODE_TWO", "TMPDIR=/proc")).finish()
    };
    run(&["--sbatch=--nodelist=two"])
        .exits(3)
        .tells("failed 3 times")
        .tells("shard-1-of-1/slurm.log")
        .tells("the sandbox cannot start");
    assert!(!place.path(&format!("{OUT}/results.json")).exists());

    slurm("scontrol", &["update", "NodeName=one", "Weight=100"]);
    let ran = run(&[]);
    slurm("scontrol", &["update", "NodeName=one", "Weight=1"]);
    ran.exits(0).tells("FAILED on two");
    assert_as_on_one_machine(&place, &level);
}

#[test]
#[ignore = "needs tests/slurm/cluster"]
fn shards_with_ungraded_students_or_a_weaker_sandbox_are_not_done() {
    let place = class("");
    grade(&place, "3", &[]).exits(0);
    let spoil = |number: usize, pointer: &str, value: &str| {
        let file = format!("{OUT}/shard-{number}-of-3/results.json");
        let mut results = place.json(&file);
        *results.pointer_mut(pointer).unwrap() = value.into();
        place.write(&file, results.to_string());
    };
    let is_weakest = place.json(&format!("{OUT}/results.json"))["setup"]["sandbox"] == "users";
    spoil(1, "/setup/sandbox", if is_weakest { "limits" } else { "users" });
    spoil(2, "/students/0/status", "ungraded");
    grade(&place, "3", &[]).exits(0).tells("Already done: 1 of 3");
    assert_as_on_one_machine(&place, &[]);
}

#[test]
#[ignore = "needs tests/slurm/cluster"]
fn a_refusal_is_passed_on_and_a_queue_that_fails_or_forgets_and_a_late_file_are_borne() {
    let place = class("");
    grade(&place, "2", &["--sbatch=--partition=absent"]).exits(2).tells("invalid partition");

    // The real squeue, except that its second call fails, it lists no job that has ended, and a result comes late.
    let wrapper = r#"#!/bin/sh
        echo >>calls
        [ "$(wc -l <calls)" != 2 ] || { echo timed out >&2; exit 1; }
        live=$(PATH=${PATH#*:} squeue "$@" | grep -E 'PENDING|CONFIGURING|RUNNING|COMPLETING')
        [ -n "$live" ] || mv out*/shard-1-of-2/results.json late.json 2>/dev/null
        echo "$live"
    "#;
    place.write("bin/squeue", wrapper);
    fs::set_permissions(place.path("bin/squeue"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", place.path("bin").display(), std::env::var("PATH").unwrap());
    let running = Background::start(&place, command(&place, "2", &[]).env("PATH", path));
    wait_until("the result is missed", || running.said().contains("for the results of 1 shard to appear"));
    fs::rename(place.path("late.json"), place.path(&format!("{OUT}/shard-1-of-2/results.json"))).unwrap();
    assert_eq!(running.finish().exits(0).tells("timed out").stderr.matches("Submitted").count(), 1);
    assert_as_on_one_machine(&place, &[]);
}

#[test]
#[ignore = "needs tests/slurm/cluster"]
fn a_shard_whose_node_fails_is_submitted_again() {
    let place = gated_class();
    let running = Background::halfway(&place, 1);
    slurm("scontrol", &["update", "NodeName=two", "State=DOWN", "Reason=test"]);
    slurm("scontrol", &["update", "NodeName=two", "State=RESUME"]);
    open_gate(&place);
    running.finish().exits(0).tells("(NODE_FAIL").tells("Submitted 1 shard ");
    assert_as_on_one_machine(&place, &[]);
    let idle_nodes = || slurm("sinfo", &["--noheader", "--states=idle", "--responding", "--format=%D"]);
    wait_until("the node is back", || idle_nodes().trim() == "2");
}
