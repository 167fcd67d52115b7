//! From a platform's download to its gradebook, filled.

use std::io::{Cursor, Write};

use crate::support::{Place, RIGHT, WRONG_ON_TWO};

pub fn zipped(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A program under wrapping folders, among litter.
fn messy_archive(program: &str) -> Vec<u8> {
    zipped(&[
        ("My Work/hw/main.sh", program.as_bytes()),
        ("My Work/hw/old/main.sh", b"echo 0\n"),
        ("My Work/hw/output.txt", b"2\n"),
        ("__MACOSX/My Work/hw/._main.sh", b"\0\x05\x16\x07"),
    ])
}

pub fn canvas_gradebook(cells: [&str; 6]) -> String {
    let rows = [
        "\"Doe, Jane\",101,9001,jdoe,A",
        "\"Roe, Richard\",102,9002,rroe,A",
        "\"Núñez, Ana\",103,9003,anunez,A",
        "\"Poe, Ed\",104,9004,epoe,B",
        "\"Moe, Kim\",105,9005,kmoe,B",
        "\"Loe, Sam\",106,9006,sloe,B",
    ];
    let rows: String = rows.iter().zip(cells).map(|(row, cell)| format!("{row},{cell},7.5\r\n")).collect();
    format!(
        "\u{feff}Student,ID,SIS User ID,SIS Login ID,Section,Double (771),Quiz (772)\r\n    Points Possible,,,,,100,10\r\n{rows}"
    )
}

#[test]
fn a_canvas_download_fills_its_gradebook() {
    let place = Place::with_doubling("languages = ['sh']\nlate = { flat = 15 }\nadjustments = 'changes.csv'");
    place.write("changes.csv", "student,extension,score,reason\n106,2,,Illness\n");
    let download = |third: &str| {
        let entries: [(&str, &[u8]); 5] = [
            ("doejane_101_5001_main-2.sh", RIGHT.as_bytes()),
            ("roerichard_LATE_102_5002_hw.zip", &messy_archive(RIGHT)),
            ("núñezana_103_5003_my main.sh.txt", third.as_bytes()),
            ("poeed_104_text.html", b"<p>Sorry</p>"),
            ("loesam_LATE_106_5006_main.sh", WRONG_ON_TWO.as_bytes()),
        ];
        place.write("submissions.zip", zipped(&entries));
        place.grader(&["grade", "double", "submissions.zip"]).exits(0)
    };
    let fill = || place.grader(&["report", "results/double", "--gradebook", "export.csv"]).exits(0);
    place.write("export.csv", canvas_gradebook([""; 6]));

    download(WRONG_ON_TWO);
    let filled = fill().tells("Moe, Kim").tells("Poe, Ed").tells("Filled 4 scores in the column \"Double (771)\"");
    assert_eq!(filled.stdout, canvas_gradebook(["100", "85", "66.67", "", "", "66.67"]));
    assert!(place.read("results/double/feedback/102.txt").contains("100.00  from the cases\n    -15.00  "));
    assert!(place.read("results/double/feedback/106.txt").contains("+15.00  extension: Illness"));

    place.write("export.csv", filled.bytes);
    download(RIGHT).prints("1 score moved").prints("103   66.67 → 100.00  changed submission");
    assert_eq!(fill().tells("Changed").stdout, canvas_gradebook(["100", "85", "100", "", "", "66.67"]));
}

pub fn moodle_worksheet(cells: [&str; 4]) -> String {
    let people = [(201, "Jane Doe"), (202, "Richard Roe"), (203, "Ed Poe"), (204, "Kim Moe")];
    let row = |((id, name), cell)| {
        format!("\"Participant {id}\",\"{name}\",p{id}@example.edu,Submitted,{cell},100.00,Yes,-,-,\n")
    };
    "Identifier,\"Full name\",\"Email address\",Status,Grade,\"Maximum Grade\",\"Grade can be changed\",\
     \"Last modified (submission)\",\"Last modified (grade)\",\"Feedback comments\"\n"
        .to_owned()
        + &people.into_iter().zip(cells).map(row).collect::<String>()
}

#[test]
fn a_moodle_download_fills_its_worksheet() {
    let place = Place::with_doubling("languages = ['sh']\nadjustments = 'changes.csv'");
    place.write("changes.csv", "student,score,reason\n203,40,Marked on paper\n");
    let entries: [(&str, &[u8]); 3] = [
        ("Jane Doe_201_assignsubmission_file/hw.zip", &messy_archive(WRONG_ON_TWO)),
        ("Richard Roe_202_assignsubmission_file_/MAIN.SH", RIGHT.as_bytes()),
        ("Ed Poe_203_assignsubmission_file_main.sh", b"{\\rtf1\\ansi echo 2}"),
    ];
    place.write("download.zip", zipped(&entries));
    place.write("sheet.csv", moodle_worksheet([""; 4]));
    for options in [&[][..], &["--no-cache"]] {
        place.grader(&[&["grade", "double", "download.zip"], options].concat()).exits(0);
        let filled = place.grader(&["report", "results/double", "--gradebook", "sheet.csv"]).exits(0).tells("Kim Moe");
        assert_eq!(filled.stdout, moodle_worksheet(["66.67", "100", "40", ""]));
    }
}

#[test]
fn a_gradebook_keeps_its_encoding_and_its_errors_name_it() {
    let place = Place::with_doubling("");
    place.write("class/s01.sh", WRONG_ON_TWO);
    place.grade(&[]);
    let fill = |options: &[&str]| place.grader(&[&["report", "results/double", "--gradebook"], options].concat());
    place.write("roster.csv", b"id;name;Week 3\r\ns01;N\xfa\xf1ez;\r\n");
    assert_eq!(
        fill(&["roster.csv", "--column", "Week 3"]).exits(0).bytes,
        b"id;name;Week 3\r\ns01;N\xfa\xf1ez;66,67\r\n"
    );
    assert!(fill(&["absent.csv"]).exits(2).tells("absent.csv").bytes.is_empty());
    place.write("empty.csv", "");
    assert!(fill(&["empty.csv"]).exits(2).tells("cannot fill the gradebook empty.csv").bytes.is_empty());
}

#[test]
fn what_a_download_lacks_or_flags_is_never_lost() {
    let place = Place::with_doubling("adjustments = 'changes.csv'");
    place.write("changes.csv", "student,score,reason\n102,70,Handed in on paper\n103,120,Bonus\n");
    let names = ["doejane_LATE_101_5001_main.sh", "nunezana_103_5003_main.sh", "poeed_104_5004_main.sh"];
    place.write("submissions.zip", zipped(&names.map(|name| (name, RIGHT.as_bytes()))));
    let graded = place.grader(&["grade", "double", "submissions.zip"]).exits(0);
    graded
        .tells("for 101: the platform marks them late")
        .tells("the full 100 points to 103")
        .tells("not in this class");
    place.write("export.csv", canvas_gradebook([""; 6]));
    let filled = place.grader(&["report", "results/double", "--gradebook", "export.csv"]).exits(0);
    assert_eq!(filled.stdout, canvas_gradebook(["100", "70", "120", "100", "", ""]));
    place.grader(&["check", "double", "submissions.zip"]).exits(2).tells("is a Canvas download of 3 students");
}

#[test]
fn an_empty_folder_replaces_no_results() {
    let place = Place::with_doubling("");
    place.write("class/s01.sh", RIGHT);
    let results = place.grade(&[]);
    place.write("empty/.DS_Store", "");
    place.grader(&["grade", "double", "empty"]).exits(2).tells("empty holds no submission");
    assert_eq!(place.json("results/double/results.json"), results);
}

#[test]
fn a_reason_in_another_encoding_is_never_misread_in_silence() {
    let place = Place::with_doubling("adjustments = 'changes.csv'");
    place.write("class/s01.sh", RIGHT);
    place.write("changes.csv", b"student,score,reason\ns01,70,\xC1\xEE\xEB\xE5\xE7\xED\xFC\n");
    let graded = place.grader(&["grade", "double", "class"]).exits(0);
    graded.tells("changes.csv is not UTF-8").tells("line 2 has \"Áîëåçíü\"").tells("save the file as CSV UTF-8");
    place.write("changes.csv", "student,score,reason\ns01,70,Болезнь\n");
    assert!(!place.grader(&["grade", "double", "class"]).exits(0).stderr.contains("UTF-8"));
    assert!(place.read("results/double/feedback/s01.txt").contains("Болезнь"));
}
