use proptest::prelude::*;

use super::*;

const CANVAS: &str = "Student,ID,SIS User ID,SIS Login ID,Section,HW 3 (77),HW 30 (78),HW 3 Current Score\n\
    ,,,,,Manual Posting,,\n    Points Possible,,,,,100.00,10,(read only)\n\
    \"Doe, Zoë\",11,0021,jdoe,A,<1>,1.5,\n\"Roe, R\",12,0022,rroe,A,<2>,,\n";

pub fn grade(id: &str, score: Option<f64>) -> Grade {
    let score = score.map(|score| score.try_into().unwrap());
    Grade { id: id.into(), score, max_score: Points::from_hundredths(10_000), ..Grade::default() }
}

fn fill(file: &[u8], assignment: &str, column: Option<&str>, grades: &[Grade]) -> Result<Filled> {
    super::fill(file, Request { assignment, column, grades, ..Request::default() })
}

fn canvas(first: &str, second: &str) -> String {
    CANVAS.replace("<1>", first).replace("<2>", second)
}

pub fn filled(file: &str, grades: &[Grade]) -> (String, String) {
    let filled = fill(file.as_bytes(), "hw3", None, grades).unwrap();
    (String::from_utf8(filled.bytes).unwrap(), filled.remarks.join("\n"))
}

fn error(file: &str, assignment: &str, column: Option<&str>) -> String {
    fill(file.as_bytes(), assignment, column, &[grade("11", Some(1.0))]).unwrap_err().to_string()
}

#[test]
fn only_the_cells_change_however_the_file_was_saved() {
    let savers: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.into(),
        |text| format!("\u{FEFF}{}", text.trim_end().replace('\n', "\r\n")).into(),
        |text| text.replace(',', ";").replace('.', ",").into(),
        |text| format!("sep=;\r{}", text.replace(',', ";").replace('\n', "\r")).into(),
        |text| format!("Grades\n\n{text},,,\n").into(),
        |text| encoding_rs::WINDOWS_1252.encode(text).0.into(),
        |text| format!("\u{FEFF}{}", text.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for (index, save) in savers.into_iter().enumerate() {
        let filled =
            fill(&save(&canvas("", "\"\"")), "hw3", None, &[grade("11", Some(87.5)), grade("rroe", Some(0.0))])
                .unwrap();
        assert_eq!(filled.bytes, save(&canvas("87.5", "\"0\"")));
        assert_eq!((filled.filled, &*filled.column), (2, "HW 3 (77)"));
        let is_about_encoding: Vec<bool> =
            filled.remarks.iter().map(|remark| remark.contains("Windows-1252")).collect();
        assert_eq!(is_about_encoding, if index == 5 { vec![true] } else { vec![] });
    }
}

#[test]
fn nothing_is_blanked_or_unexcused_and_changes_are_listed() {
    let (text, remarks) =
        filled(&canvas("EX", "70"), &[grade("11", Some(5.0)), grade("12", None), grade("13", Some(9.0))]);
    assert_eq!(text, canvas("EX", "70"));
    assert!(["EX is kept", "70 is kept", "No row: 13 scored 9"].iter().all(|part| remarks.contains(part)), "{remarks}");
    let (text, remarks) = filled(&canvas("60", ""), &[grade("21", Some(5.0))]);
    assert_eq!(text, canvas("5", ""));
    assert_eq!(remarks, "Changed: 11 (Doe, Zoë) from 60 to 5.\nNo submission: 12 (Roe, R).");
}

#[test]
fn rivals_are_never_guessed_between() {
    let rival = Grade { aliases: vec!["11".into()], ..grade("11.zip", Some(2.0)) };
    for (file, grades) in [
        (canvas("", ""), vec![grade("11", Some(1.0)), rival]),
        (canvas("", "").replace("0022", "11"), vec![grade("11", Some(1.0))]),
    ] {
        let (text, remarks) = filled(&file, &grades);
        assert_eq!(text, file);
        assert!(remarks.contains("Ambiguous"));
    }
}

#[test]
fn a_moodle_worksheet_is_filled_in_any_language() {
    for (headings, word) in [
        ("Identifier,Full name,Email address,Status,Grade", "Participant "),
        ("ID,Name,E-Mail,Status,Bewertung", "Teilnehmer/in"),
    ] {
        let file = |cell: &str| {
            format!("{headings},Max,Open,Changed\n{word}551,=A,a@example.edu,\"x\ny\",{cell},\"50,00\",Yes,-\n")
        };
        let (text, remarks) = filled(&file(""), &[grade("551", Some(7.25))]);
        assert_eq!(text, file("\"7,25\""));
        assert!(remarks.contains("50 points possible"));
    }
}

#[test]
fn brightspace_falls_back_on_names_that_only_one_student_has() {
    let file = |cell: &str| {
        format!(
            "OrgDefinedId,Last Name,First Name,HW3 Points Grade <Numeric MaxPoints:100>,End-of-Line Indicator\n\
             #1,Doe,Jane,{cell},#\n#2,Roe,R,,#\n#3,Roe,R,,#\n#4,Poe,Ed,{cell},#\n"
        )
    };
    let named = |id, name: &str| Grade { name: Some(name.into()), ..grade(id, Some(3.0)) };
    assert_eq!(filled(&file(""), &[named("2", "Jane Doe"), named("92", "R Roe"), grade("4", Some(3.0))]).0, file("3"));
}

#[test]
fn a_roster_may_be_ragged_or_lack_the_column() {
    let grades = [grade("s01", Some(1.0)), grade("s02", Some(2.0))];
    assert_eq!(filled("who,x,hw3\ns01\ns02,a,b,c\n", &grades).0, "who,x,hw3\ns01,,1\ns02,a,b,c\n");
    assert_eq!(
        filled("email\nS01@example.edu\ns03@example.edu", &grades).0,
        "email,hw3\nS01@example.edu,1\ns03@example.edu,"
    );
    let added = fill(b"id\ns01\n", "=hw", None, &grades).unwrap();
    assert_eq!(added.bytes, b"id,'=hw\ns01,1\n");
}

#[test]
fn mistakes_are_named() {
    let file = canvas("", "");
    assert!(error(&file, "hw4", None).contains("\"HW 30 (78)\""));
    assert!(error(&file, "hw", None).contains("several columns"));
    assert!(error(&file, "hw3", Some("ID")).contains("identifies students"));
    assert!(error("id,hw3\n12,\n", "hw3", None).contains("no row has the id"));
    assert!(error("id,hw3\n\"11,\n", "hw3", None).contains("line 2"));
    assert!(
        error(&canvas("", "").replace(",11,", ",13,").replace("1.5", "11"), "hw3", None).contains("no row has the id")
    );
    assert!(error("PK\x03\x04", "hw3", None).contains("save it as CSV"));
    assert!(error("", "hw3", None).contains("no row of headings"));
}

#[test]
fn a_moodle_worksheet_may_have_been_rearranged() {
    let file = |cell: &str| format!("Status,Grade,Identifier\nSubmitted,{cell},Participant 551\nTotal,,\n");
    assert_eq!(filled(&file(""), &[grade("551", Some(7.0))]), (file("7"), String::new()));
}

proptest! {
    #![proptest_config(crate::intake::tests::seeded())]

    #[test]
    fn the_result_is_what_the_csv_crate_writes_with_the_score_in_it(
        names in prop::collection::vec("[a-zé\",;\t\r\n =]{0,8}", 1..5),
        delimiter in prop::sample::select(b",;\t".to_vec()),
    ) {
        let write = |score: &str| {
            let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
            writer.write_record(["name", "id", "hw3"]).unwrap();
            for (index, name) in names.iter().enumerate() {
                writer.write_record([name.as_str(), &format!("s{index}"), if index == 0 { score } else { "" }]).unwrap();
            }
            writer.into_inner().unwrap()
        };
        prop_assert_eq!(fill(&write(""), "hw3", None, &[grade("s0", Some(9.0))]).unwrap().bytes, write("9"));
    }
}
