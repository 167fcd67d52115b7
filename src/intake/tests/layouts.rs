use jiff::civil::date;

use super::*;

/// Checks `files` as a folder, a zip, a compressed tar file and a zip of the folder.
fn in_every_form(files: &FileList, check: impl Fn(&Class)) {
    let wrapped: Vec<_> = files.iter().map(|(name, bytes)| (format!("class/{name}"), *bytes)).collect();
    let wrapped: Vec<_> = wrapped.iter().map(|(name, bytes)| (name.as_str(), *bytes)).collect();
    let folder =
        on_disk(&[&wrapped[..], &[("a.zip", &zip(files)), ("b", &tar_gz(files)), ("c.zip", &zip(&wrapped))]].concat());
    for form in ["class", "a.zip", "b", "c.zip"] {
        check(&read_class(&folder.path().join(form)).unwrap());
    }
}

fn ids(class: &Class) -> Vec<&str> {
    class.entries.iter().map(|entry| entry.id.as_str()).collect()
}

fn work(class: &Class, index: usize) -> Opened {
    class.entries[index].open(&any_language()).unwrap()
}

#[test]
fn every_entry_of_a_plain_class_is_accounted_for() {
    let packed = tar_gz(&[("a.c", MAIN)]);
    let files: &FileList = &[
        ("s.01/main.cpp", MAIN),
        ("s.01/.git/hooks/a.cpp", OTHER_MAIN),
        ("s02.CPP", MAIN),
        ("s03.tar.gz", &packed),
        ("s04.pdf", b"%PDF-1.7"),
        ("build/main.cpp", MAIN),
        ("README.md", b"x"),
        (".DS_Store", b"x"),
        ("results/hw3/results.json", b"{}"),
    ];
    in_every_form(files, |class| {
        assert_eq!((class.layout, ids(class)), (DownloadKind::Plain, vec!["build", "s.01", "s02", "s03", "s04.pdf"]));
        assert_eq!(class.ignored.len(), 3);
        assert_eq!(
            [0, 1, 2, 3].map(|index| work(class, index).sources().main.clone()),
            ["main.cpp", "main.cpp", "s02.cpp", "a.c"]
        );
        work(class, 4).assert_refused("s04.pdf (a PDF document)");
    });
}

#[test]
fn entries_with_one_id_stay_apart() {
    in_every_form(
        &[("s01/a.c", MAIN), ("s01.zip", &zip(&[("b.c", MAIN)])), ("s01.c", MAIN), ("s01.c.c", MAIN)],
        |class| {
            assert_eq!(ids(class), ["s01", "s01.c", "s01.c (2)", "s01.zip"]);
            assert_eq!(
                [0, 1, 2, 3].map(|index| work(class, index).names().concat()),
                ["a.c", "s01.c.c", "s01.c", "b.c"]
            );
            assert_eq!(class.entries[3].aliases, ["s01"]);
            work(class, 0).assert_noted("Several entries");
        },
    );
}

#[test]
fn of_two_uploads_to_canvas_under_one_name_the_later_counts() {
    let files: &FileList = &[
        ("a_1_901_main.py", b"print('old')"),
        ("a_1_902_main-1.py", b"print('new')"),
        ("b_2_903_main-2.py", b"print('old')"),
        ("b_2_904_main.py", b"print('new')"),
        ("c_3_905_hw.zip", &zip(&[("main.py", b"print('old')")])),
        ("c_3_906_hw-1.zip", &zip(&[("main.py", b"print('new')")])),
        ("d_4_907_a.c", MAIN),
        ("d_4_908_a-1.c", OTHER_MAIN),
        ("d_4_909_part.c", b"int one(void) {\n}"),
        ("d_4_910_part-1.c", b"int two(void) {\n}"),
    ];
    in_every_form(files, |class| {
        for student in 0..3 {
            let work = work(class, student);
            assert_eq!((work.names(), work.text("main.py")), (vec!["main.py"], "print('new')"));
            work.assert_noted("uploaded later");
        }
        assert_eq!(work(class, 3).names(), ["a.c", "part-1.c", "part.c"]);
        assert_eq!(work(class, 3).files["a.c"], OTHER_MAIN);
    });
}

#[test]
fn canvas() {
    let files: &FileList = &[
        ("doe_11_901_main-2.cpp", b"#include \"Stack.h\"\n#include \"part-1.h\"\nint main() {}"),
        ("doe_11_902_Stack-1.h", b"//"),
        ("doe_11_903_part-1.h", b"//"),
        ("de_la_núñez_LATE_12_904_hw3.tar-1.gz", &tar_gz(&[("hw3/a.c", MAIN)])),
        ("poe_13_text.html", b"<p>"),
        ("roe_14_905_a-0b9c1d2e-aaaa-4bbb-8ccc-0123456789ab.c", MAIN),
        ("roe_14_906_part-1.c", b"//"),
        ("roe_14_907_part-2.c", b"//"),
        ("notes.txt", b"x"),
    ];
    in_every_form(files, |class| {
        assert_eq!((class.layout, ids(class)), (DownloadKind::Canvas, vec!["11", "12", "13", "14"]));
        assert_eq!([class.entries[0].arrival, class.entries[1].arrival], [Arrival::OnTime, Arrival::Late]);
        assert_eq!(work(class, 0).names(), ["Stack.h", "main.cpp", "part-1.h"]);
        assert_eq!(work(class, 1).names(), ["a.c"]);
        assert!(matches!(work(class, 2).program, Err(Refusal::Empty(_))));
        work(class, 2).assert_noted("Typed text");
        assert_eq!(work(class, 3).names(), ["a.c", "part-1.c", "part-2.c"]);
        assert!(class.ignored[0].starts_with("notes.txt: "));
    });
}

#[test]
fn dated_names_are_not_taken_for_canvas() {
    in_every_form(&[("doe_2026_10_04.c", MAIN), ("roe_2026_10_05.c", MAIN)], |class| {
        assert_eq!(ids(class), ["doe_2026_10_04", "roe_2026_10_05"]);
    });
}

#[test]
fn moodle() {
    let files: &FileList = &[
        ("Zoë: Doe_21_assignsubmission_file/a.c", MAIN),
        ("Roe_22_assignsubmission_file_/b.c", MAIN),
        ("Poe_23_assignsubmission_file_my_c.c", MAIN),
        ("Poe_23_assignsubmission_onlinetext_/onlinetext.html", b"<p>"),
        ("Participant_24_assignsubmission_file/d.c", MAIN),
        ("Default group_assignsubmission_file/e.c", MAIN),
    ];
    in_every_form(files, |class| {
        assert_eq!((class.layout, ids(class)), (DownloadKind::Moodle, vec!["21", "22", "23", "24", "Default group"]));
        assert_eq!([0, 1, 2, 3].map(|index| work(class, index).names().concat()), ["a.c", "b.c", "my_c.c", "d.c"]);
        assert_eq!([class.entries[0].name.as_deref(), class.entries[3].name.as_deref()], [Some("Zoë: Doe"), None]);
    });
}

#[test]
fn blackboard() {
    let receipt = "Nom: Jane Doe (j_doe)\nFichiers:\n\tOrigine: my list.c\n\tNom: HW_3_j_doe_attempt_2026-10-05-01-00-00_my20list.c\n";
    let files: &FileList = &[
        ("HW_3_j_doe_attempt_2026-10-04-23-41-07_old.c", OTHER_MAIN),
        ("HW_3_j_doe_attempt_2026-10-05-01-00-00_my20list.c", MAIN),
        ("HW_3_j_doe_attempt_2026-10-05-01-00-00.txt", receipt.as_bytes()),
        ("HW_3_j_roe_attempt_2026-10-03-10-00-00.txt", b""),
    ];
    in_every_form(files, |class| {
        assert_eq!((class.layout, ids(class)), (DownloadKind::Blackboard, vec!["j_doe", "j_roe"]));
        assert_eq!(class.entries[0].arrival, Arrival::AtLocal(date(2026, 10, 5).at(1, 0, 0, 0)));
        assert_eq!(work(class, 0).names(), ["my list.c"]);
        assert_eq!(class.entries[0].attempts().count(), 2);
        assert!(matches!(work(class, 1).program, Err(Refusal::Empty(_))));
    });
}

#[test]
fn blackboard_in_any_language() {
    for (word, receipt) in [("poging", "Naam: s_1\n"), ("尝试", "名称：王伟（s_1）\n")] {
        let names = [("s_1", ".txt"), ("s_1", "_a.c"), ("s_2", "_a.c")];
        let names = names.map(|(user, end)| format!("HW3_{user}_{word}_2026-10-04-23-41-07{end}"));
        in_every_form(&[(&names[0], receipt.as_bytes()), (&names[1], MAIN), (&names[2], MAIN)], |class| {
            assert_eq!((class.layout, ids(class)), (DownloadKind::Blackboard, vec!["s_1", "s_2"]));
            assert_eq!(class.entries[1].arrival, Arrival::AtLocal(date(2026, 10, 4).at(23, 41, 7, 0)));
        });
    }
    let dated: &FileList = &[("jo_doe_2026-10-04-23-41-07_a.c", MAIN), ("jo_roe_2026-10-04-23-41-07_a.c", MAIN)];
    in_every_form(dated, |class| assert_eq!((class.layout, class.entries.len()), (DownloadKind::Plain, 2)));
}

#[test]
fn brightspace() {
    let files: &FileList = &[
        ("31-88 - Jane Doe - Oct 9, 2026 1141 PM - old.c", OTHER_MAIN),
        ("31-88 - Jane Doe - Oct 10, 2026 1203 AM - new - 2.c", MAIN),
        ("32-88 - R O'Roe - Oct 5, 2026 903 AM/b.c", MAIN),
        ("33-88 - Poe - 5 août 2026 09h03/b.c", MAIN),
        ("33-88 - Poe - 6 août 2026 09h03/b.c", MAIN),
        ("index.html", b"<p>"),
    ];
    in_every_form(files, |class| {
        assert_eq!(
            (class.layout, ids(class), class.ignored.len()),
            (DownloadKind::Brightspace, vec!["31", "32", "33"], 1)
        );
        assert_eq!(class.entries[0].arrival, Arrival::AtLocal(date(2026, 10, 10).at(0, 3, 0, 0)));
        assert_eq!([0, 1].map(|index| work(class, index).names().concat()), ["new - 2.c", "b.c"]);
        assert_eq!(class.entries[2].arrival, Arrival::AtLocal(date(2026, 8, 6).at(9, 3, 0, 0)));
    });
}

#[test]
fn gradescope() {
    let metadata = "---\nsubmission_1:\n  :submitters:\n  - :name: Jane Doe\n    :sid: '0041'\n    :email: j@example.edu\n  \
        - :email: r@example.edu\n  :created_at: 2026-10-05 03:41:07.120000000 Z\n\
        submission_2:\n  :submitters:\n  - :email: r@example.edu\n  :created_at: 2026-10-05 01:00:00.000000000 -07:00\n";
    let files: &FileList = &[
        ("assignment_7_export/submission_metadata.yml", metadata.as_bytes()),
        ("assignment_7_export/submission_1/a.c", MAIN),
        ("assignment_7_export/submission_2/b.c", MAIN),
        ("assignment_7_export/submission_3/c.c", MAIN),
    ];
    in_every_form(files, |class| {
        assert_eq!(
            (class.layout, ids(class)),
            (DownloadKind::Gradescope, vec!["0041", "r@example.edu", "submission_3"])
        );
        assert_eq!(class.entries[0].aliases, ["j@example.edu"]);
        assert_eq!(class.entries[0].arrival, Arrival::At("2026-10-05T03:41:07.12Z".parse().unwrap()));
        assert_eq!([0, 1, 2].map(|index| work(class, index).names().concat()), ["a.c", "b.c", "c.c"]);
    });
}

#[test]
fn damage_to_the_download_is_not_the_students_fault() {
    let mut bytes = zip(&[("s01.c", MAIN), ("s02.c", MAIN)]);
    bytes[38] ^= 0xFF;
    let folder = on_disk(&[("class.zip", &bytes), ("one.c", MAIN)]);
    let class = read_class(&folder.path().join("class.zip")).unwrap();
    assert!(class.entries[0].open(&any_language()).unwrap_err().to_string().contains("download it again"));
    assert_eq!(work(&class, 1).names(), ["s02.c"]);
    assert!(read_class(&folder.path().join("one.c")).unwrap_err().to_string().contains("grader check"));
}

#[test]
fn a_zipped_class_of_one_keeps_its_id() {
    in_every_form(&[("s01/game.c", MAIN)], |class| assert_eq!(ids(class), ["s01"]));
}
