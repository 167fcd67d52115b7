//! Disturbs a grading of right programs in seeded ways. Only the test's own grader and its descendants are touched.
//!
//! `GRADER_DISTURBANCES` says how many must land, and `GRADER_SEED` picks another sequence of them.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use chacha20::ChaCha8Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{GRADER, Place, Ran, Started, can_run, students};

const WALL: Duration = Duration::from_millis(1000);
const VICTIMS: [&str; 8] = ["cc1", "as", "ld", "collect2", "gcc", "program", "program", "grader"];
const SIGNALS: [Signal; 5] = [Signal::KILL, Signal::TERM, Signal::INT, Signal::HUP, Signal::SEGV];
const KINDS: [&str; 6] = ["signal", "pause", "signal", "disk", "signal", "load"];

/// Each program rests a little, so that there is time to hit it.
fn class() -> Place {
    let place = Place::with_doubling(&format!(
        "args = ['{{input}}', '{{output}}']\nlimits = {{ wall = '{}ms' }}",
        WALL.as_millis()
    ));
    let start = "#include <stdio.h>\n#include <unistd.h>\nint twice(int n);\nint main(int count, char **files) { int n = 0;\n\
        fscanf(fopen(files[1], \"r\"), \"%d\", &n); usleep(60000); fprintf(fopen(files[2], \"w\"), \"%d\\n\", twice(n)); }\n";
    place.write("class/plain.c", format!("{start}int twice(int n) {{ return n * 2; }}\n"));
    place.write("class/apart/main.c", format!("#ifdef NEVER\n#include \"twice.c\"\n#endif\n{start}"));
    place.write("class/apart/twice.c", "int twice(int n) { return n + n; }\n");
    let turns = "#include <pthread.h>\nstatic _Atomic int turn;\n\
        static void *play(void *side) { for (int i = 0; i < 6; i++) { while (turn % 2 != !!side) {} turn++; } return 0; }\n\
        int twice(int n) { pthread_t other; if (pthread_create(&other, 0, play, &n)) return 0; play(0); return n * 2; }\n";
    place.write("class/threads.c", format!("{start}{turns}"));
    fs::create_dir(place.root().join("small")).unwrap();
    place
}

/// With `has_small_disk`, TMPDIR is a disk of the test's own, in a namespace that nothing else sees.
fn grading(place: &Place, has_small_disk: bool) -> Command {
    let grade = ["grade", "double", "class", "--jobs", "3"];
    if !has_small_disk {
        return place.command(&grade);
    }
    let mut command = place.program("unshare");
    let script = "mount -t tmpfs -o size=400m tmpfs \"$TMPDIR\" && exec \"$@\" --sandbox landlock";
    command.args(["-Urm", "sh", "-c", script, "sh", GRADER]).args(grade).env("TMPDIR", place.root().join("small"));
    command
}

fn descendants(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists: Vec<String> =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    let children = lists.iter().flat_map(|list| list.split_whitespace()).map(|child| child.parse().unwrap());
    children.flat_map(|child| [child].into_iter().chain(descendants(child))).collect()
}

fn send(pid: u32, signal: Signal) -> bool {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).is_ok()
}

/// Waits for a descendant of this name. It is `None` when the grader ends first.
fn wait_for(grader: &mut Started, name: &str) -> Option<u32> {
    let is_named = |pid: &u32| fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|own| own.trim() == name);
    while grader.0.try_wait().unwrap().is_none() {
        if let Some(pid) = descendants(grader.0.id()).into_iter().find(is_named) {
            return Some(pid);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    None
}

/// Says whether it landed while the grader was at work.
fn disturb(kind: &str, grader: &mut Started, place: &Place, dice: &mut ChaCha8Rng) -> bool {
    let mut pick = |length: usize| dice.next_u32() as usize % length;
    let (victim, signal, own) = (VICTIMS[pick(VICTIMS.len())], SIGNALS[pick(SIGNALS.len())], grader.0.id());
    let Some(pid) = wait_for(grader, victim) else { return false };
    match kind {
        "signal" => return send(pid, signal),
        "pause" => {
            let all = [vec![own], descendants(own)].concat();
            all.iter().for_each(|pid| _ = send(*pid, Signal::STOP));
            std::thread::sleep(WALL * 5 / 4);
            all.iter().rev().for_each(|pid| _ = send(*pid, Signal::CONT));
        }
        "disk" => {
            let path = format!("/proc/{own}/root{}/small/filler", place.root().display());
            let Ok(mut filler) = fs::File::create(&path) else { return false };
            let free = rustix::fs::fstatvfs(&filler).map_or(0, |disk| disk.f_bavail * disk.f_bsize);
            let _ =
                rustix::fs::fallocate(&filler, rustix::fs::FallocateFlags::empty(), 0, free.saturating_sub(1 << 20));
            while filler.write_all(&[0; 4096]).is_ok() && filler.metadata().is_ok_and(|file| file.len() < 400 << 20) {
                let _ = std::io::Seek::seek(&mut filler, std::io::SeekFrom::End(0));
            }
            std::thread::sleep(Duration::from_millis(50 + pick(250) as u64));
            let _ = fs::remove_file(path);
        }
        _ => std::thread::scope(|scope| {
            let until = Instant::now() + WALL * 5 / 4;
            (0..6).for_each(|_| _ = scope.spawn(move || while Instant::now() < until {}));
        }),
    }
    true
}

#[test]
fn no_disturbance_costs_a_right_program_a_point() {
    let number = |name: &str, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (wanted, seed) = (number("GRADER_DISTURBANCES", 10), number("GRADER_SEED", 1));
    let has_disks = can_run(Ran::of(&mut grading(&class(), true)).code == Some(0), "user namespaces and Landlock");
    let (mut dice, mut landed, mut ungraded) = (ChaCha8Rng::seed_from_u64(seed), BTreeMap::<&str, u64>::new(), 0);
    let mut gradings = 0;
    for kind in KINDS.into_iter().cycle().filter(|kind| has_disks || *kind != "disk") {
        if landed.values().sum::<u64>() >= wanted && gradings >= KINDS.len() {
            break;
        }
        gradings += 1;
        assert!(gradings as u64 <= 20 * wanted, "too few disturbances land: {landed:?}");
        let place = class();
        let mut grader =
            Started(grading(&place, kind == "disk").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        for _ in 0..2 {
            *landed.entry(kind).or_default() += u64::from(disturb(kind, &mut grader, &place, &mut dice));
        }
        let code = grader.0.wait().unwrap().code();
        let path = "results/double/results.json";
        if place.path(path).exists() {
            for student in students(&place.json(path)) {
                ungraded += usize::from(student["status"] == "ungraded");
                let is_fair = student["score"] == 100 || (student["status"] == "ungraded" && code == Some(3));
                assert!(is_fair, "grading {gradings} of seed {seed}, by {kind}: {student}");
            }
        } else {
            assert_ne!(code, Some(0));
            ungraded += 3;
        }
        Ran::of(&mut grading(&place, kind == "disk")).exits(0);
        for student in students(&place.json(path)) {
            assert_eq!(student["score"], 100, "the regrade of grading {gradings} of seed {seed}, by {kind}: {student}");
        }
    }
    println!(
        "{landed:?} in {gradings} gradings of 3 students: {ungraded} ungraded until the regrade, and no point lost"
    );
}
