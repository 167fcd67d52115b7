//! Each platform's own forms, and rows that must not be filled.

use super::tests::{filled, grade};
use super::*;

fn named(id: &str, name: &str, score: f64) -> Grade {
    Grade { name: Some(name.into()), ..grade(id, Some(score)) }
}

/// `file` has a `<score>` wherever a cell is to be filled. Returns the remarks.
#[track_caller]
fn assert_fills(file: &str, grades: &[Grade]) -> String {
    let blank: String = file.split(['<', '>']).step_by(2).collect();
    let (text, remarks) = filled(&blank, grades);
    assert_eq!(text, file.replace(['<', '>'], ""), "{remarks}");
    remarks
}

#[test]
fn a_moodle_group_scores_its_members_and_not_the_participant_with_its_number() {
    let grades =
        [named("12", "Team A", 100.0), named("13", "Team B C", 0.0), named("Default group", "Default group", 7.0)];
    for (headings, word) in [
        (
            "Identifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (submission),Last modified (grade)",
            "Participant ",
        ),
        (
            "ID,Vollständiger Name,Status,Gruppe,Bewertung,Bestwertung,Geändert (Abgabe),Geändert (Bewertung)",
            "Teilnehmer/in",
        ),
        ("Azonosító,Teljes név,Állapot,Csoport,Pont,Maximum,Módosítás (leadás),Módosítás (pont)", "Résztvevő "),
    ] {
        let rows = [
            "11,Jane Doe,x,Team A,<100>",
            "12,Ed Poe,x,Team B_C,<0>",
            "13,Al Roe,x,Team A,<100>",
            "14,Bo Moe,x,Team D,",
            "15,Cy Loe,x,Default group,<7>",
        ];
        let rows: String = rows.iter().map(|row| format!("{word}{row},100,-,-\n")).collect();
        let remarks = assert_fills(&format!("{headings}\n{rows}"), &grades);
        assert!(remarks.starts_with("No submission: 14 (Bo Moe).\nMatched by group: 4."), "{remarks}");
    }
}

#[test]
fn a_group_that_the_worksheet_lacks_scores_nobody_and_a_members_own_score_wins() {
    let grades = [named("12", "Team Z", 5.0), named("3", "Team A", 9.0), grade("13", Some(4.0))];
    let blind = "Identifier,Status,Group,Grade\nParticipant 11,x,Team A,<9>\nParticipant 12,x,Team B,\nParticipant 13,x,Team A,<4>\n";
    assert!(assert_fills(blind, &grades).contains("12 (Team Z) scored 5, but line 3"));
    let without_groups = "Identifier,Full name,Status,Grade\nParticipant 12,Ed Poe,x,\n";
    assert!(assert_fills(without_groups, &grades[..1]).contains("line 2 is for 12 (Ed Poe)"));
}

#[test]
fn another_name_or_address_keeps_a_score_out_of_a_row() {
    let canvas = "Student,ID,SIS User ID,Section,hw3 (7)\n\"Doe, John\",11,12,A,\n\"Roe, Richard\",12,99,A,<2>\n";
    let remarks = assert_fills(canvas, &[named("11", "doejane", 1.0), named("12", "roerichard", 2.0)]);
    assert!(remarks.contains("Someone else's row, so not filled: 11 (doejane) scored 1"), "{remarks}");
    assert_fills(
        "Student,Matrikelnummer,hw3\nEd Poe,5,\nJane Doe,6,<2>\n",
        &[named("5", "Al Roe", 1.0), named("6", "J. Doe", 2.0)],
    );
    let addressed = |id, address: &str| Grade { aliases: vec![address.into()], ..grade(id, Some(3.0)) };
    let grades = [addressed("5", "b@example.edu"), addressed("6", "C@example.edu")];
    assert_fills("SID,Email,hw3\n5,a@example.edu,\n6,c@example.edu,<3>\n", &grades);
}

#[test]
fn a_canvas_group_is_filled_under_its_members_id() {
    let file = "Student,ID,Section,hw3 (7)\n\"Doe, Jane\",11,A,<1>\n\"Poe, Ed\",12,A,\n";
    let grades = [named("11", "projectgroup3", 1.0), named("12", "theowls", 2.0)];
    assert!(assert_fills(file, &grades).contains("--trust-ids"));
    let request = Request { assignment: "hw3", trust_ids: true, grades: &grades, ..Request::default() };
    assert_eq!(fill(file.as_bytes(), request).unwrap().filled, 2);
}

#[test]
fn blind_marking_in_another_language_is_no_contradiction() {
    let file = "ID,Name,Status,Bewertung,Bestwertung,a,b,c\nTeilnehmer/in11,Jane Doe,x,<5>,100,,,\n";
    assert_fills(file, &[named("11", "Teilnehmerin", 5.0)]);
}

#[test]
fn blackboards_column_and_its_points_are_found_in_every_form() {
    for (people, heading) in [
        ("Last Name\tFirst Name\tUsername", "HW 3 [Total Pts: 10 Score] |664617"),
        ("Last Name\tFirst Name\tUsername", "HW 3 [Total Pts: 10] |664617"),
        ("Last Name\tFirst Name\tUsername", "HW3 [v2] [Total Pts: up to 10.0 Score]|664617"),
        ("Achternaam\tVoornaam\tGebruikersnaam", "HW3 [Totaal aantal punten: 10,00 Score] |664617"),
    ] {
        let file = format!("{people}\tStudent ID\t{heading}\tQuiz [Total Pts: 3] |5\nDoe\tJane\tjdoe\t1\t<5>\t\n");
        let remarks = assert_fills(&file, &[named("jdoe", "Jane Doe", 5.0)]);
        assert!(remarks.starts_with("The gradebook has 10 points possible"), "{remarks}");
    }
    let waiting = "Username,hw3 [Total Pts: 100 Score] |6\njdoe,Needs Grading\n";
    assert_eq!(filled(waiting, &[grade("jdoe", Some(5.0))]), (waiting.replace("Needs Grading", "5"), String::new()));
}

#[test]
fn a_blackboard_column_of_percentages_gets_percentages() {
    let grades = [Grade { max_score: Points::from_hundredths(3000), ..grade("jdoe", Some(20.0)) }];
    for heading in ["hw3 [Total Pts: 30 Percentage] |6", "hw3 [Gesamtpunktzahl: 10 Prozentsatz] |6"] {
        for (old, new) in [("", "66.67"), ("66.67%", "66.67%")] {
            let (file, remarks) = filled(&format!("Username,{heading}\njdoe,{old}\n"), &grades);
            assert_eq!(file, format!("Username,{heading}\njdoe,{new}\n"));
            assert!(remarks.starts_with("The column holds percentages") && remarks.lines().count() == 1, "{remarks}");
        }
    }
}

#[test]
fn a_score_above_brightspaces_cap_gets_a_remark() {
    let file = "OrgDefinedId,hw3 Points Grade <Numeric MaxPoints:100>,End-of-Line Indicator\n#1,,#\n#2,,#\n";
    let (_, remarks) = filled(file, &[grade("1", Some(100.0)), grade("2", Some(104.0))]);
    assert!(
        remarks.starts_with("Above the maximum of 100, so Brightspace") && remarks.ends_with("2 has 104."),
        "{remarks}"
    );
}

#[test]
fn canvas_is_known_with_split_names_and_in_other_languages() {
    for top in [
        "LastName,FirstName,ID,SIS Login ID,Section,hw3 (771)\n    Points Possible,,,,,10.00",
        "Nachname,Vorname,ID,SIS-Anmelde-ID,Abschnitt,hw3 (771)\n,,,,,Manuell\n    Mögliche Punkte,,,,,10.00",
    ] {
        let file = format!("{top}\nDoe,Jane,101,jdoe,A,<5>\nPoe,Ed,103,epoe,A,N/A\n");
        let remarks = assert_fills(&file, &[named("101", "doejane", 5.0), named("103", "poeed", 6.0)]);
        assert!(remarks.contains("N/A is kept") && remarks.contains("has 10 points possible"), "{remarks}");
    }
}

#[test]
fn canvas_columns_may_have_been_rearranged() {
    let file =
        "hw3 (771),SIS Login ID,Section,ID,FirstName,LastName\n10,,,,,Points Possible\n<5>,jdoe,A,101,Jane,Doe\n";
    assert!(assert_fills(file, &[named("101", "doejane", 5.0)]).contains("has 10 points possible"));
}

#[test]
fn scaling_needs_the_columns_points_and_rounds_once() {
    let grades = [grade("11", Some(66.67)), grade("12", Some(105.0))];
    let scaled = |file: &str| {
        fill(file.as_bytes(), Request { assignment: "hw3", scale: true, grades: &grades, ..Request::default() })
    };
    let worksheet = |first: &str, second: &str| {
        format!(
            "Identifier,Status,Grade,Maximum Grade\nParticipant 11,x,{first},12.5\nParticipant 12,x,{second},12.5\n"
        )
    };
    let filled = scaled(&worksheet("", "")).unwrap();
    assert_eq!(String::from_utf8(filled.bytes).unwrap(), worksheet("8.33", "13.13"));
    assert!(filled.remarks[0].contains("Moodle will skip it: 12"), "{:?}", filled.remarks);
    assert!(scaled("id,hw3\n11,\n").unwrap_err().to_string().contains("leave out --scale"));
}

#[test]
fn feedback_is_escaped_and_never_replaces_a_comment() {
    let comment = Some("=a<b & \"é\"\n  c\n".to_owned());
    let grades = ["11", "12"].map(|id| Grade { comment: comment.clone(), ..grade(id, Some(1.0)) });
    let worksheet = |score: &str, cell: &str| {
        format!(
            "Identifier,Status,Grade,Feedback comments\nParticipant 11,x,{score},{cell}\nParticipant 12,x,{score},Well done\n"
        )
    };
    let expected = worksheet("1", "<pre>=a&#60;b &#38; &#34;&#233;&#34;<br>  c</pre>");
    for file in [worksheet("", ""), expected.clone()] {
        let (text, remarks) = filled(&file, &grades);
        assert_eq!(text, expected);
        assert!(remarks.starts_with("Comment kept: 12") && remarks.lines().count() == 1, "{remarks}");
    }
    let request = Request { assignment: "hw3", grades: &grades, ..Request::default() };
    assert!(fill(b"id,hw3\n11,\n", request).unwrap_err().to_string().contains("Feedback comments"));
}
