//! Scores and feedback on their way back to the platform.

use std::collections::BTreeMap;
use std::io::Read;

use crate::platforms::{canvas_gradebook, moodle_worksheet, zipped};
use crate::support::{Place, RIGHT, WRONG_ON_TWO};

/// Each file's text, by whom `recipient` gives it to.
fn delivered(place: &Place, recipient: fn(&str) -> String) -> BTreeMap<String, String> {
    let mut zip = zip::ZipArchive::new(std::fs::File::open(place.path("back.zip")).unwrap()).unwrap();
    let indices = 0..zip.len();
    let read = |index| {
        let (mut file, mut text) = (zip.by_index(index).unwrap(), String::new());
        file.read_to_string(&mut text).unwrap();
        (recipient(std::str::from_utf8(file.name_raw()).unwrap()), text)
    };
    indices.map(read).collect()
}

/// Canvas's rule: the user and the attachment are the first two numbers, or the two parts after `anon`.
fn canvas_recipient(name: &str) -> String {
    let parts: Vec<&str> = name.rsplit('/').next().unwrap().split('_').filter(|part| *part != "LATE").collect();
    let numbers: Vec<&str> = parts.iter().copied().filter(|part| part.parse::<u64>().is_ok()).collect();
    parts
        .iter()
        .position(|part| *part == "anon")
        .map_or_else(|| &numbers[..2], |anon| &parts[anon + 1..anon + 3])
        .join("/")
}

/// Moodle's rule: a name, the participant, the kind of plugin, the plugin and the file, between underscores.
fn moodle_recipient(name: &str) -> String {
    let parts: Vec<&str> = name.splitn(5, '_').collect();
    assert_eq!(parts[2..], ["assignsubmission", "file", "/feedback.txt"]);
    parts[..2].join("/")
}

#[test]
fn a_canvas_download_gives_a_gradebook_and_a_zip_that_canvas_matches() {
    let place = Place::with_doubling("languages = ['sh']\npoints = 30\nlate = { flat = '15%' }");
    let entries: [(&str, &[u8]); 6] = [
        ("doejane_101_5000_report.pdf", b"%PDF-1.4"),
        ("doejane_101_5001_main.sh", RIGHT.as_bytes()),
        ("roerichard_LATE_102_5002_hw.zip", &zipped(&[("main.sh", RIGHT.as_bytes())])),
        ("núñez_ana_103_5003_main.sh", WRONG_ON_TWO.as_bytes()),
        ("poeed_104_text.html", b"<p>Sorry</p>"),
        ("LATE_anon_Pq7m2_5005_main.sh", RIGHT.as_bytes()),
    ];
    place.write("submissions.zip", zipped(&entries));
    place.write("export.csv", canvas_gradebook([""; 6]));
    place.grader(&["grade", "double", "submissions.zip"]).exits(0);
    let report = |zip| {
        place.grader(&["report", "results/double", "--gradebook", "export.csv", "--scale", "--feedback-zip", zip])
    };
    report("back.zip").exits(0);
    let filled = report("back.zip").exits(0).tells("Not reached: 104").tells("as hw.zip").tells("4 of 5 students");
    assert_eq!(filled.stdout, canvas_gradebook(["100", "85", "66.67", "", "", ""]));
    let expected = ["101/5001", "102/5002", "103/5003", "Pq7m2/5005"].map(|ids| {
        (ids.to_owned(), place.read(&format!("results/double/feedback/{}.txt", ids.split('/').next().unwrap())))
    });
    assert_eq!(delivered(&place, canvas_recipient), expected.into());

    assert!(report("submissions.zip").exits(2).tells("is no zip of feedback").bytes.is_empty());
    assert_eq!(std::fs::read(place.path("submissions.zip")).unwrap(), zipped(&entries));
}

#[test]
fn a_moodle_download_gives_a_worksheet_and_a_zip_that_moodle_matches() {
    let late = "late = { due = '2026-10-04 20:00', zone = 'Europe/Berlin', per_day = '10%' }";
    let place = Place::with_doubling(&format!("arrivals = 'sheet.csv'\n{late}"));
    let entries: [(&str, &[u8]); 2] = [
        ("Jane Doe_201_assignsubmission_file/main.sh", WRONG_ON_TWO.as_bytes()),
        ("Richard_Roe_202_assignsubmission_file_main.sh", RIGHT.as_bytes()),
    ];
    place.write("download.zip", zipped(&entries));
    let dated = |cells| {
        let time = |sheet: String, time| sheet.replacen("Yes,-", &format!("Yes,\"{time}\""), 1);
        ["Sunday, 4 October 2026, 8:00 PM", "Monday, 5 October 2026, 8:01 PM"]
            .iter()
            .fold(moodle_worksheet(cells), time)
    };
    place.write("sheet.csv", dated([""; 4]));
    place.grader(&["grade", "double", "download.zip"]).exits(0);
    let report =
        |more: &[&str]| place.grader(&[&["report", "results/double", "--gradebook", "sheet.csv"], more].concat());
    assert_eq!(report(&["--feedback-zip", "back.zip"]).exits(0).stdout, dated(["66.67", "80", "", ""]));
    let feedback = |id| place.read(&format!("results/double/feedback/{id}.txt"));
    let expected = [("Jane Doe/201".into(), feedback(201)), ("Richard Roe/202".into(), feedback(202))];
    assert_eq!(delivered(&place, moodle_recipient), expected.into());
    report(&["--comments"]).exits(0).tells("and 2 comments").prints("for 202 (Richard_Roe)<br>");
}

#[test]
fn several_assignments_fill_one_gradebook() {
    let place = Place::with_doubling("[assignments.quiz]\ncases = 'cases/double'");
    place.write("class/101.sh", WRONG_ON_TWO);
    place.grade(&[]);
    place.grader(&["grade", "quiz", "class"]).exits(0);
    place.write("export.csv", canvas_gradebook([""; 6]));
    let report = |more: &[&str]| place.grader(&[&["report", "results/double"], more].concat());
    let filled = report(&["results/quiz", "--gradebook", "export.csv", "--scale"]).exits(0).tells("quiz: Changed: 101");
    assert_eq!(filled.stdout, canvas_gradebook(["66.67", "", "", "", "", ""]).replacen("7.5", "6.67", 1));
    assert!(report(&["results/double", "--gradebook", "export.csv"]).exits(2).tells("both fill").bytes.is_empty());
    report(&["results/quiz", "--gradebook", "export.csv", "--column", "Quiz"]).exits(2).tells("once for each");
    report(&["results/quiz"]).exits(2).tells("only fill a gradebook");
    report(&["--feedback-zip", "back.zip"]).exits(2).tells("Only Canvas and Moodle");
    assert!(!place.path("back.zip").exists());
}
