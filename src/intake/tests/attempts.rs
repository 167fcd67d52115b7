use jiff::civil::date;

use super::*;

const PDF: &[u8] = b"%PDF-1.4\n";

/// The class in `files` once its attempts are settled, and the warnings. Empty text stands for no file.
fn settled(files: &FileList, counting: Counting, teams: &str, arrivals: &str) -> anyhow::Result<(Vec<HandIn>, String)> {
    let folder = on_disk(&[("class.zip", &zip(files)), ("teams", teams.as_bytes()), ("times", arrivals.as_bytes())]);
    let path = |name: &str, text: &str| (!text.is_empty()).then(|| folder.path().join(name));
    let rules = AttemptRules { counting, teams: path("teams", teams), arrivals: path("times", arrivals) };
    let mut entries = read_class(&folder.path().join("class.zip"))?.entries;
    let warnings = rules.settle(&mut entries, &any_language())?;
    Ok((entries, warnings.join("\n")))
}

fn latest(files: &FileList) -> HandIn {
    settled(files, Counting::Latest, "", "").unwrap().0.remove(0)
}

/// Each student's id, and the files of each attempt that would be graded.
fn outline(entries: &[HandIn]) -> Vec<String> {
    let files = |attempt: &HandIn| attempt.open(&any_language()).unwrap().names().join("+");
    entries
        .iter()
        .map(|entry| format!("{}: {}", entry.id, entry.attempts().map(files).collect::<Vec<_>>().join(" ")))
        .collect()
}

#[test]
fn a_later_hand_in_without_a_program_replaces_none() {
    let zipped = zip(&[("report.pdf", PDF)]);
    for (name, bytes) in [("report.pdf", PDF), ("README.txt", b"hello"), ("docs.zip", &zipped), ("a.c", b"")] {
        for (first, second) in [
            ("201-7 - Jane Doe - Oct 30, 2026 900 PM/", "201-7 - Jane Doe - Oct 31, 2026 905 PM/"),
            ("201-7 - Jane Doe - 30 oct. 2026 21h00 - ", "201-7 - Jane Doe - 1 nov. 2026 09h05 - "),
            ("HW_jdoe_poging_2026-10-30-21-00-00_", "HW_jdoe_poging_2026-10-31-21-05-00_"),
        ] {
            let student = latest(&[(&format!("{first}a.c"), MAIN), (&format!("{second}{name}"), bytes)]);
            let opened = student.open(&any_language()).unwrap();
            assert_eq!((opened.text("a.c").as_bytes(), student.attempts().count()), (MAIN, 1));
            assert_eq!(student.arrival, Arrival::AtLocal(date(2026, 10, 30).at(21, 0, 0, 0)));
            opened.assert_noted("number 1, handed in 2026-10-30 21:00");
        }
    }
}

#[test]
fn a_forgotten_part_joins_the_program_and_a_new_program_replaces_it() {
    let pair = |first: (&str, &[u8]), second: (&str, &[u8])| {
        let at = |day: u8, name: &str| format!("201-7 - Jane Doe - Oct {day}, 2026 900 PM/{name}");
        let student = latest(&[(&at(1, first.0), first.1), (&at(2, second.0), second.1)]);
        assert_eq!(student.arrival.time().unwrap(), "2026-10-02 21:00");
        outline(&[student]).concat()
    };
    assert_eq!(pair(("a.c", b"#include \"b.h\"\nint main() {}"), ("b.h", b"int b;")), "201: a.c a.c+b.h");
    assert_eq!(
        pair(("main.py", b"import helper"), ("helper.py", b"x = 1")),
        "201: main.py helper.py helper.py+main.py"
    );
    assert_eq!(
        pair(("main.py", b"print(1)"), ("test_main.py", b"import main")),
        "201: main.py test_main.py main.py+test_main.py"
    );
    let project = zip(&[("hw/src/a.c", b"#include \"b.h\"\nint main() {}"), ("hw/src/b.h", b"old")]);
    assert_eq!(pair(("hw.zip", &project), ("b.h", b"int b;")), "201: a.c+b.h");
    assert_eq!(pair(("main.py", b"print(1)"), ("other.py", b"print(2)")), "201: other.py");
    assert_eq!(pair(("a.c", MAIN), ("b.c", OTHER_MAIN)), "201: b.c");
}

#[test]
fn attempts_whose_dates_cannot_be_read_are_never_guessed_between() {
    let names = ["33-8 - Poe - 5 listopada 2026 0903/a.c", "33-8 - Poe - 6 listopada 2026 0903/b.c"];
    let both = names.map(|name| (name, MAIN));
    assert!(latest(&both).open(&any_language()).unwrap_err().to_string().contains("dates"));
    assert_eq!(outline(&settled(&both, Counting::Best, "", "").unwrap().0), ["33: a.c b.c"]);
    assert_eq!(outline(&[latest(&[(names[0], MAIN), (&names[1].replace("b.c", "b.pdf"), PDF)])]), ["33: a.c"]);
}

#[test]
fn a_team_shares_its_latest_hand_in_or_without_times_all_of_them() {
    let files: &FileList = &[("s1/a.c", MAIN), ("s2/b.c", MAIN), ("blue/c.c", MAIN), ("s9/d.c", MAIN)];
    let teams = "team,student\nred,s1\nRed,s2\nred,s3\nBlue,s4\nidle,s5\n";
    let (entries, warnings) = settled(files, Counting::Latest, teams, "").unwrap();
    assert_eq!(outline(&entries), ["s1: a.c b.c", "s2: a.c b.c", "s3: a.c b.c", "s4: c.c", "s9: d.c"]);
    for part in ["graded alone: s9", "no hand-in: idle", "the best counts for the teams red."] {
        assert!(warnings.contains(part), "{warnings}");
    }
    let times = "student,time\ns1,2026-10-05 03:00:00 +0200\ns2,2026-10-05T00:30Z\ns7,2026-10-05 10:00\n";
    let (entries, warnings) = settled(files, Counting::Latest, teams, times).unwrap();
    assert_eq!(outline(&entries)[..3], ["s1: a.c", "s2: a.c", "s3: a.c"]);
    assert!(warnings.contains("no time for blue and s9") && warnings.contains("not in this class: s7"), "{warnings}");
    entries[2].open(&any_language()).unwrap().assert_noted("the team \"red\", handed in by s1");
}

#[test]
fn a_moodle_groups_number_is_taken_for_no_member() {
    let files: &FileList =
        &[("Team A_12_assignsubmission_file/a.c", MAIN), ("Team C_11_assignsubmission_file/c.c", MAIN)];
    let (entries, _) = settled(files, Counting::Latest, "team,student\nTeam A,11\nTeam B,12\n", "").unwrap();
    assert_eq!(outline(&entries), ["11: a.c", "Team C (11): c.c"]);

    let canvas: &FileList = &[("teama_11_901_a.c", MAIN), ("poeed_12_902_b.c", MAIN)];
    let (entries, _) = settled(canvas, Counting::Latest, "team,student\nTeam A,11\nTeam A,13\nB,12\n", "").unwrap();
    assert_eq!(outline(&entries), ["11: a.c", "12: b.c", "13: a.c"]);

    let worksheet = "ID,Name,Status,Gruppe,Bewertung,Bestwertung,Geändert (Abgabe),Geändert (Bewertung)\n\
        Teilnehmer/in11,Jane Doe,x,Team A,,100,\"Montag, 5. Oktober 2026, 03:41\",\"Freitag, 9. Oktober 2026, 10:00\"\n\
        Teilnehmer/in12,Ed Poe,x,Team B,,100,\"Dienstag, 6. Oktober 2026, 12:00\",-\n";
    let (entries, _) = settled(files, Counting::Latest, "", worksheet).unwrap();
    assert_eq!([entries[0].arrival.time(), entries[1].arrival.time()], [None, Some("2026-10-05 03:41".into())]);
}

#[test]
fn mistakes_in_teams_and_arrivals_are_named() {
    for (teams, arrivals, cause) in [
        ("team,student\na,s1\nb,s1", "", "line 3: s1 is in another team on line 2"),
        ("team,student\na,s1\n,s2", "", "line 3: s2 has no team"),
        ("team,member\na,s1", "", "the student is missing"),
        ("", "student,time\ns1,2026-10-05", "line 2: \"2026-10-05\" has no time of day"),
        ("", "student,time\ns1,10/5/2026 10:00", "which the month"),
        ("", "student,time\ns1,2026-10-05 10:00\ns1,2026-10-06 10:00", "on line 2 too"),
        ("", "student,date\ns1,2026-10-05 10:00", "gives no time"),
    ] {
        let error = format!("{:#}", settled(&[("s1.c", MAIN)], Counting::Latest, teams, arrivals).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}
