//! Load, pauses and signals from outside are told from what a program does itself.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::slow::levels::{Setting, at_every_level};
use crate::support::{GRADER, Place, Ran, Started, eventually, has_tool, student, tally};

const GRADE: [&str; 3] = ["grade", "double", "class"];

fn one_case(keys: &str) -> Place {
    let place = Place::new();
    place.configure(keys);
    place.case("only", "1\n", "2\n");
    place
}

/// `process` and all that it has started, parents first.
fn family(process: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists: String = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    let children = lists.split_whitespace().filter_map(|child| Pid::from_raw(child.parse().ok()?));
    [process].into_iter().chain(children.flat_map(family)).collect()
}

fn quietly(command: &mut Command) -> Started {
    Started(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
}

/// Sends `signal` to every process of the grader's that has this name, until the grader ends.
fn grade_while_signalling(grade: &mut Command, name: &str, signal: Signal) {
    let mut grader = quietly(grade);
    eventually("the grader ends", || {
        let is_named =
            |process: &Pid| fs::read_to_string(format!("/proc/{process}/comm")).is_ok_and(|own| own.trim() == name);
        for process in family(Pid::from_child(&grader.0)).into_iter().filter(is_named) {
            let _ = kill_process(process, signal);
        }
        grader.0.try_wait().unwrap().is_some()
    });
}

#[test]
fn a_pause_of_the_whole_grader_is_not_counted() {
    let place = one_case("limits = { cpu = '3s', wall = '3s' }");
    let [runs, go] = ["runs", "go"].map(|name| place.path(name));
    // Unconfined, a program can keep count of its own runs.
    let script = format!("echo run >>{runs:?}; until [ -e {go:?} ]; do sleep 0.1; done; sleep 0.1; echo 2");
    place.write("class/waits.sh", script);
    let mut grader = quietly(place.command(&GRADE).arg("--no-sandbox"));
    eventually("the program runs", || runs.exists());
    let processes = family(Pid::from_child(&grader.0));
    let send = |signal| processes.iter().for_each(|process| kill_process(*process, signal).unwrap_or_default());
    send(Signal::STOP);
    place.write("go", "");
    std::thread::sleep(Duration::from_millis(3200));
    send(Signal::CONT);
    assert!(grader.0.wait().unwrap().success());
    assert_eq!(tally(student(&place.json("results/double/results.json"), "waits")), "1 passed");
    assert_eq!(place.read("runs"), "run\n");
}

#[test]
fn short_lived_children_that_wait_for_a_core_are_not_counted() {
    if !has_tool("taskset") {
        return;
    }
    let place = one_case("limits = { cpu = '1s', wall = '1s' }");
    let work = "for i in $(seq 100); do /bin/true; done";
    place.write("class/busy.sh", format!("echo run >>{:?}; {work}; echo 2", place.path("runs")));
    let core = rustix::thread::sched_getcpu().to_string();
    let _load =
        Started(Command::new("taskset").args(["-c", &core, "sh", "-c", "while :; do :; done"]).spawn().unwrap());
    let arguments = ["-c", &core, "nice", "-n", "12", GRADER, "grade", "double", "class", "--no-sandbox"];
    Ran::of(place.program("taskset").args(arguments)).exits(0);
    assert_eq!(tally(student(&place.json("results/double/results.json"), "busy")), "1 passed");
    assert_eq!(place.read("runs"), "run\n");
}

at_every_level!(a_signal_from_outside_is_no_zero_and_ones_own_is);
fn a_signal_from_outside_is_no_zero_and_ones_own_is(setting: Setting) {
    let place = one_case("limits = { wall = '100s' }");
    place.write("class/victim.sh", "exec sleep 90");
    place.write("class/kills-itself.sh", "kill -9 $$");
    place.write("class/has-itself-ended.sh", "sh -c 'kill -TERM $PPID'; echo 2");
    place.write("class/pretends.sh", "exit 143");
    let signal = if setting.user == crate::slow::levels::User::Root { Signal::KILL } else { Signal::TERM };
    grade_while_signalling(&mut setting.command(&place, &GRADE), "sleep", signal);
    let results = place.json("results/double/results.json");
    let found = ["victim", "kills-itself", "has-itself-ended", "pretends"].map(|id| tally(student(&results, id)));
    assert_eq!(found, ["ungraded", "1 crashed", "1 crashed", "1 crashed"]);
}

#[test]
fn a_signal_to_a_part_of_a_build_is_no_zero_whatever_the_build_says() {
    let language =
        "[languages.slow]\nextensions = ['s']\nbuild = ['sh', '-c', 'sleep 50 2>&- || exit 1']\nrun = ['sh']";
    let place = one_case(language);
    place.write("class/victim.s", "echo 2");
    grade_while_signalling(&mut place.command(&GRADE), "sleep", Signal::TERM);
    assert_eq!(tally(student(&place.json("results/double/results.json"), "victim")), "ungraded");
}

#[test]
fn threads_start_under_a_memory_limit_above_the_machines() {
    let place = one_case("limits = { memory = '1TiB' }\nflags = { c = ['-pthread'] }");
    let source = "#include <pthread.h>\n#include <stdio.h>\nstatic void *say(void *it) { puts(\"2\"); return it; }\n\
        int main(void) { pthread_t t; return pthread_create(&t, 0, say, 0) || pthread_join(t, 0); }";
    place.write("class/threads.c", source);
    assert_eq!(tally(student(&place.grade(&[]), "threads")), "1 passed");
}
