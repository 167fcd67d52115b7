//! The marks file and `details/`, without the page.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::support::{Place, RIGHT, WRONG_ON_TWO, student, without_timings};

const HEADINGS: &str = "student,points,comment,item,file,line\n";

fn class(keys: &str) -> Place {
    let place = Place::with_doubling(keys);
    place.write("class/ann.sh", format!("# Mine.\n{RIGHT}"));
    place.write("class/bo.sh", WRONG_ON_TWO);
    place
}

/// Each file's inode by its name.
fn details(place: &Place, folder: &str) -> BTreeMap<String, u64> {
    let entries = std::fs::read_dir(place.path(folder).join("details")).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), entry.metadata().unwrap().ino())).collect()
}

fn all_details(place: &Place) -> String {
    details(place, "results/double").keys().map(|name| place.read(&format!("results/double/details/{name}"))).collect()
}

#[test]
fn marks_come_after_rules_and_before_lateness_and_an_override_wins() {
    let keys =
        "marks = 'm.csv'\nadjustments = 'a.csv'\nlate = { flat = 10 }\nhand_in = { required = ['x.txt'], penalty = 5 }";
    let place = Place::with_doubling(keys);
    for name in ["ann_11_1", "bo_LATE_22_2", "cy_33_3", "di_44_4"] {
        place.write(&format!("class/{name}_main.sh"), RIGHT);
    }
    place.write("class/ed_55_5_notes.txt", "No program.");
    let ids: Vec<String> = {
        place.write("a.csv", "student,score,reason\n");
        place.grader(&["grade", "double", "class"]).exits(0).tells("there are no marks in m.csv yet");
        let results = place.json("results/double/results.json");
        results["students"].as_array().unwrap().iter().map(|one| one["id"].as_str().unwrap().into()).collect()
    };
    let [ann, bo, cy, di, ed] = &ids[..] else { panic!("{ids:?}") };
    place.write("a.csv", format!("student,score,reason\n{cy},50,Appeal\n"));
    let rows = format!(
        "{ann},20,Bonus\n{bo},-90,Copied\n{cy},9,Tidy\n{di},-200,Much\n{di},+3,Little\n{ed},5,Sorry\nzed,1,Who\n"
    );
    place.write("m.csv", format!("{HEADINGS}{rows}"));
    let regrade = place.grader(&["grade", "double", "class"]).exits(0);
    regrade
        .prints("adjustment +20 (Bonus)")
        .tells("m.csv names students who are not in this class, so check their ids: zed");

    let results = place.json("results/double/results.json");
    assert_eq!(
        json!(ids.iter().map(|id| &student(&results, id)["score"]).collect::<Vec<_>>()),
        json!([115, 0, 50, 0, 5])
    );
    let steps =
        student(&results, bo)["adjustments"].as_array().unwrap().iter().map(|step| (&step["kind"], &step["points"]));
    assert_eq!(json!(steps.collect::<Vec<_>>()), json!([["hand_in", -5], ["mark", -90], ["late", -5]]));
    assert_eq!(student(&results, ann)["raw_score"], 100);
}

#[test]
fn feedback_quotes_the_marked_line_and_shards_give_the_same() {
    let place = class("marks = 'm.csv'");
    place.write("m.csv", format!("{HEADINGS},-1.5,\"Two\nlines\",style,,\nann,,,style,,2\nann,,Good,,,\n"));
    let whole = place.grade(&[]);
    let expected = "  On the whole:\n           Good\n\n  On ann.sh, line 2:\n       2 | read n; echo $((n * 2))\n    -1.5   Two\n           lines\n";
    let feedback = place.read("results/double/feedback/ann.txt");
    assert!(feedback.contains(expected) && feedback.contains("Score: 98.5 of 100"), "{feedback}");

    for (shard, out) in [("1/2", "one"), ("2/2", "two")] {
        place.grader(&["grade", "double", "class", "--shard", shard, "--out", out]).exits(0);
    }
    place.grader(&["merge", "one", "two", "--out", "joined"]).exits(0);
    assert_eq!(without_timings(place.json("joined/results.json")), without_timings(whole));
    assert!(details(&place, "joined").keys().eq(details(&place, "results/double").keys()));
}

#[test]
fn only_the_named_file_or_the_reviews_own_counts_and_its_loss_keeps_a_copy() {
    let place = class("");
    for path in ["marks.csv", "marks/double.csv", "results/double/marks.csv"] {
        place.write(path, format!("{HEADINGS}ann,-50,Old\n"));
    }
    assert_eq!(student(&place.grade(&[]), "ann")["score"], 100);
    place.write("grader-marks/double.csv", format!("{HEADINGS}ann,-2,Style\n"));
    place
        .grader(&["grade", "double", "class"])
        .exits(0)
        .tells("Using the marks in grader-marks/double.csv")
        .prints("98.00");

    place.write("grader-marks/double.csv", format!("{HEADINGS}ann,lots,Style\n"));
    place.grader(&["grade", "double", "class"]).exits(2).tells("grader-marks/double.csv: line 2: \"lots\"");
    std::fs::remove_file(place.path("grader-marks/double.csv")).unwrap();
    place.grader(&["grade", "double", "class"]).exits(0).prints("adjustment removed (Style)");
    assert!(place.read("results/double/replaced-1/results.json").contains("Style"));
}

#[test]
fn details_hold_code_and_whole_outputs_and_change_only_with_them() {
    let place = class("limits = { output = '100KiB' }");
    place.write("class/cy.sh", "seq 1 30000; seq 1 30000\n");
    place.write("class/di.sh", "echo 'so far '; kill -SEGV $$\n");
    let results = place.grade(&[]);
    let texts = all_details(&place);
    for line in ["# Mine.", "so far ", "12000"] {
        assert!(texts.contains(&format!("\n\"{line}\",\n")), "no line {line:?}");
    }
    assert!(texts.contains("\"isWhole\": false") && !texts.contains("\"13000\""));
    assert!(!results.to_string().contains("12000"));

    let before = details(&place, "results/double");
    place.write("results/double/details/mine.js", "Not the grader's.");
    place.write("class/ann.sh", RIGHT);
    place.grade(&[]);
    let after = details(&place, "results/double");
    assert_eq!(
        (before.iter().filter(|(name, file)| after.get(*name) != Some(file)).count(), after.len()),
        (1, before.len() + 1)
    );
    assert!(!all_details(&place).contains("# Mine."));

    std::fs::remove_dir_all(place.path("results")).unwrap();
    place.grader(&["grade", "double", "class"]).exits(0).tells("0 runs");
    assert!(all_details(&place).contains("\"so far \""));
}

#[test]
fn a_change_to_the_courses_files_is_no_new_version() {
    let place = Place::with_doubling("enforced = ['lib.sh']");
    place.write("class/ann/main.sh", RIGHT);
    let versions = [": one\n", ": two\n"].map(|text| {
        place.write("lib.sh", text);
        let results = place.grade(&[]);
        ["version", "digest"].map(|key| student(&results, "ann")[key].as_str().unwrap().to_owned())
    });
    assert!(versions[0][0] == versions[1][0] && versions[0][1] != versions[1][1]);
}
