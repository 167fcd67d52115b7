//! `grade --shard` and `merge`.

use std::os::unix::fs::PermissionsExt;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::support::{Place, RIGHT, Ran, SHELL, WRONG_ON_TWO, student, students, without_timings};

const KEYS: &str = "languages = ['sh']\nadjustments = 'adjustments.csv'";

/// Of two shards, each has some of these students.
pub fn class(keys: &str) -> Place {
    let place = Place::with_doubling(&format!("{KEYS}\n{keys}"));
    place.write("adjustments.csv", "student,score,reason\ns02,50,appeal\n");
    for number in 1..=8 {
        place.write(&format!("class/s0{number}/main.sh"), [RIGHT, WRONG_ON_TWO, "exit 1\n"][number % 3]);
    }
    place
}

fn shard(place: &Place, part: &str, options: &[&str]) -> Ran {
    place.grader(&[&["grade", "double", "class", "--shard", part], options].concat())
}

fn folder(number: usize, count: usize) -> String {
    format!("results/double/shard-{number}-of-{count}")
}

fn merge(place: &Place, folders: &[String]) -> Ran {
    Ran::of(place.command(&["merge", "--out", "merged"]).args(folders))
}

fn ids(place: &Place, number: usize) -> Vec<String> {
    let results = place.json(&format!("{}/results.json", folder(number, 2)));
    students(&results).iter().map(|student| student["id"].as_str().unwrap().into()).collect()
}

/// Grades the first of two shards, makes a change, grades the second, and merges.
fn merge_across(place: &Place, change: impl FnOnce(&Place), options: &[&str]) -> Ran {
    shard(place, "1/2", &[]).exits(0);
    change(place);
    shard(place, "2/2", options).exits(0);
    merge(place, &[folder(1, 2), folder(2, 2)])
}

#[track_caller]
fn refuses(change: impl FnOnce(&Place), options: &[&str], what: &str) {
    let place = class("");
    merge_across(&place, change, options)
        .exits(2)
        .tells(&format!("different {what}"))
        .tells("shard 1/2 (")
        .tells("shard 2/2 (");
    assert!(!place.path("merged").exists());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12, max_shrink_iters: 20, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_number_of_shards_merges_to_the_single_result(
        class in prop::collection::btree_map("[a-zA-Zé0-9]{1,4}", 0..5usize, 1..12),
        order in (1..10usize).prop_flat_map(|count| Just((1..=count).collect::<Vec<_>>()).prop_shuffle()),
    ) {
        let place = Place::with_doubling(KEYS);
        place.write("adjustments.csv", format!("student,score,reason\n{},12.5,appeal\n", class.keys().next().unwrap()));
        for (id, kind) in &class {
            std::fs::create_dir_all(place.path(&format!("class/{id}"))).unwrap();
            if let Some(program) = [RIGHT, WRONG_ON_TWO, "exit 1\n", ""].get(*kind) {
                place.write(&format!("class/{id}/main.sh"), program);
            }
        }
        for number in &order {
            shard(&place, &format!("{number}/{}", order.len()), &["--no-cache"]).exits(0);
        }
        merge(&place, &order.iter().map(|number| folder(*number, order.len())).collect::<Vec<_>>()).exits(0);
        prop_assert_eq!(without_timings(place.json("merged/results.json")), without_timings(place.grade(&[])));
        prop_assert_eq!(place.read("merged/grades.csv"), place.read("results/double/grades.csv"));
    }
}

#[test]
fn a_shard_writes_only_its_results_in_a_private_folder_and_may_run_twice() {
    let place = class("");
    let file = format!("{}/results.json", folder(1, 2));
    shard(&place, "1/2", &[]).exits(0);
    let first = without_timings(place.json(&file));
    shard(&place, "1/2", &[]).exits(0);
    assert_eq!(without_timings(place.json(&file)), first);
    let entries = place.path(&folder(1, 2)).read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(entries.filter(|name| name != "details").collect::<Vec<_>>(), ["results.json"]);
    assert_eq!(place.path(&folder(1, 2)).metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn missing_repeated_and_foreign_shards_are_named() {
    let place = class("");
    for part in ["1/3", "3/3", "1/2"] {
        shard(&place, part, &[]).exits(0);
    }
    merge(&place, &[folder(1, 3), folder(3, 3), folder(3, 3)])
        .exits(2)
        .tells("  shard 2/3")
        .tells("Shard 3/3 is repeated");
    merge(&place, &[folder(1, 3), folder(1, 2)]).exits(2).tells("different numbers of shards");
    merge(&place, &[folder(2, 3)]).exits(2).tells("shard-2-of-3");
    place.grade(&[]);
    merge(&place, &["results/double".into()]).exits(2).tells("a whole class's results");
}

#[test]
fn a_change_to_any_student_is_refused_whichever_shard_has_them() {
    let resubmit = |place: &Place| place.write(&format!("class/{}/main.sh", ids(place, 1)[0]), "echo 2\n");
    refuses(resubmit, &[], "submissions");
    refuses(|place| place.write("class/s09/main.sh", RIGHT), &[], "submissions");
    refuses(|place| place.write("adjustments.csv", "student,score,reason\ns02,51,appeal\n"), &[], "adjustments");
}

#[test]
fn a_change_to_a_time_of_arrival_is_refused() {
    let place = Place::with_doubling("");
    place.write("class/one_101_9001_main.sh", RIGHT);
    place.write("class/two_102_9002_main.sh", RIGHT);
    let make_late = |place: &Place| {
        std::fs::rename(place.path("class/two_102_9002_main.sh"), place.path("class/two_LATE_102_9002_main.sh"))
            .unwrap();
    };
    merge_across(&place, make_late, &[]).exits(2).tells("different submissions");
}

#[test]
fn a_change_to_the_course_is_refused() {
    refuses(|place| place.case("more/two", "2\n", "5\n"), &[], "cases (more/two)");
    refuses(|place| place.write("cases/double/more/three/case.toml", "weight = 2"), &[], "cases (more/three)");
    for key in ["points = 10", "limits = { cpu = '2s' }", "hand_in = { penalty = 5 }", "flags = { c = ['-O0'] }"] {
        refuses(|place| place.configure(&format!("{KEYS}\n{key}")), &[], "configurations");
    }
    refuses(|_| (), &["--compare", "trim"], "configurations");
    refuses(|_| (), &["--no-sandbox"], "sandbox levels");
}

#[test]
fn a_copy_of_the_course_elsewhere_is_the_same_course() {
    let (here, there) = (class(""), class(""));
    shard(&here, "1/2", &[]).exits(0);
    let config = there.path("grader.toml").display().to_string();
    shard(&there, "2/2", &["--config", &config, "--out", "second"]).exits(0);
    merge(&here, &[folder(1, 2), there.path("second").display().to_string()]).exits(0);
}

#[test]
fn compilers_must_agree_even_where_only_one_shard_uses_them() {
    let place = class("");
    let tool = place.root().join("tools/bin/other");
    let install = |version: &str| {
        std::fs::create_dir_all(tool.parent().unwrap()).unwrap();
        std::fs::write(&tool, format!("#!/bin/sh\n[ $1 = --version ] && echo other {version} || . $1\n")).unwrap();
        std::fs::set_permissions(&tool, PermissionsExt::from_mode(0o755)).unwrap();
    };
    let other = format!("[languages.other]\nextensions = ['other']\nrun = [{tool:?}, '{{dir}}/{{main}}']");
    place.write("grader.toml", format!("{SHELL}{other}\n[assignments.double]\nlanguages = ['sh', 'other']"));
    install("1");
    merge_across(&place, |_| install("2"), &[]).exits(0);

    let id = &ids(&place, 1)[0];
    std::fs::rename(place.path(&format!("class/{id}/main.sh")), place.path(&format!("class/{id}/main.other"))).unwrap();
    merge_across(&place, |_| install("3"), &[])
        .exits(2)
        .tells("compilers for other")
        .tells("other 2: shard 1/2")
        .tells("other 3: shard 2/2");
    merge_across(&place, |_| (), &[]).exits(0);
    assert_eq!(without_timings(place.json("merged/results.json")), without_timings(place.grade(&[])));
}

#[test]
fn an_ungraded_student_stays_ungraded_through_a_merge() {
    let place = class("");
    let lost = "[languages.lost]\nextensions = ['lost']\nrun = ['no-such-tool', '{main}']";
    place.write("grader.toml", format!("{SHELL}{lost}\n[assignments.double]\n"));
    place.write("class/s09/main.lost", "1");
    shard(&place, "1/1", &[]).exits(3).tells("s09");
    merge(&place, &[folder(1, 1)]).exits(3).tells("s09");
    assert_eq!(student(&place.json("merged/results.json"), "s09")["score"], Value::Null);
}

#[test]
fn a_shard_that_lost_a_student_is_refused() {
    let lose_one = |place: &Place| {
        let file = format!("{}/results.json", folder(1, 2));
        let mut results = place.json(&file);
        results["students"].as_array_mut().unwrap().pop();
        place.write(&file, results.to_string());
    };
    merge_across(&class(""), lose_one, &[]).exits(2).tells("7 results for a class of 8");
}

#[test]
fn no_results_are_written_over_others() {
    let place = class("");
    place.grade(&[]);
    shard(&place, "1/2", &["--out", "results/double"]).exits(2).tells("would be lost");
    shard(&place, "1/2", &["--out", "one"]).exits(0);
    shard(&place, "2/2", &["--out", "one"]).exits(2).tells("would be lost");
    shard(&place, "1/1", &["--out", "merged"]).exits(0);
    merge(&place, &["merged".into()]).exits(2).tells("would be lost");
}

#[test]
fn mistakes_in_the_call_are_explained() {
    let place = class("");
    shard(&place, "0/2", &[]).exits(2).tells("I is from 1 to N");
    shard(&place, "1/2", &["--slurm", "2"]).exits(2).tells("cannot be used with");
    let without_slurm = |options: &[&str]| {
        Ran::of(place.command(&["grade", "double", "class", "--slurm", "2"]).args(options).env("PATH", place.root()))
    };
    without_slurm(&[]).exits(2).tells("login nodes");
    without_slurm(&["--sbatch=--array=1-9"]).exits(2).tells("leave out --sbatch=--array=1-9");
    without_slurm(&["--sbatch", "-Mfar"]).exits(2).tells("SLURM_CLUSTERS");
    for option in ["--time 30", "-t 30", "short"] {
        without_slurm(&["--sbatch", option]).exits(2).tells("one option with its value");
    }
}

#[test]
fn hunts_and_the_cases_that_they_keep_are_merged() {
    let place = class("reference = { source = 'right.sh' }\ngenerator = { source = 'generate.sh' }");
    place.write("right.sh", RIGHT);
    place.write("generate.sh", "echo $(($1 % 2 + 7))\n");
    let hunt = ["--hunt", "2"];
    merge_across(&place, |_| (), &hunt).exits(2).tells("different configurations");

    for (number, unlucky) in [(1, 7), (2, 8)] {
        let program = format!("read n; [ $n = {unlucky} ] || echo $((n * 2))\n");
        place.write(&format!("class/{}/main.sh", ids(&place, number)[0]), program);
    }
    for part in ["1/2", "2/2"] {
        shard(&place, part, &hunt).exits(0);
    }
    merge(&place, &[folder(1, 2), folder(2, 2)]).exits(0).tells("Wrote 2 cases");
    assert_eq!(without_timings(place.json("merged/results.json")), without_timings(place.grade(&hunt)));
    for case in place.path("results/double/counterexamples").read_dir().unwrap() {
        let input = format!("counterexamples/{}/input.txt", case.unwrap().file_name().display());
        assert_eq!(place.read(&format!("merged/{input}")), place.read(&format!("results/double/{input}")));
    }
}
