use super::*;

fn hw3() -> Rules {
    Rules { folder: Some("hw3".into()), required: vec!["Args.h".into()], ..providing("Args.h", b"// ours", false) }
}

#[test]
fn clean_work_has_no_notes() {
    let opened = open_with(&[("hw3/main.cpp", b"#include \"Args.h\"\nint main() {}"), ("hw3/Args.h", b"//")], &hw3());
    assert_eq!((opened.names(), opened.text("Args.h")), (vec!["Args.h", "main.cpp"], "//"));
    assert_eq!((opened.notes, opened.broken_rules), (vec![], vec![]));
}

#[test]
fn litter_outputs_binaries_and_kits_are_left_behind() {
    let opened = open(&[
        ("a/b/Gold Miner.cpp", MAIN),
        ("a/b/tempCodeRunnerFile.cpp", OTHER_MAIN),
        ("a/b/cmake-build-debug/id.cpp", OTHER_MAIN),
        ("a/b/.vscode/tasks.json", b"{}"),
        ("a/b/output1.txt", b"21"),
        ("a/b/a.out", b"\x7fELF"),
        ("a/b/grader.toml", b""),
        ("a/b/cases/one/expected.txt", b"21"),
    ]);
    assert_eq!(opened.names(), ["Gold Miner.cpp"]);
    opened.assert_noted("tempCodeRunnerFile.cpp");
    opened.assert_noted("a/b/");
}

#[test]
fn names_and_encodings_are_repaired() {
    let wide: Vec<u8> = "\u{FEFF}int main() {} // 金".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let opened = open(&[("Main.CPP", &wide), ("list (1).h", b"//"), ("b.h.txt", b"//"), ("notes.cpp.txt", OTHER_MAIN)]);
    assert_eq!(opened.names(), ["Main.cpp", "b.h", "list.h"]);
    assert_eq!(opened.text("Main.cpp"), "int main() {} // 金");
    assert_eq!(opened.notes.len(), 4);
    assert_eq!(open(&[("main.c.txt", MAIN)]).names(), ["main.c"]);
    assert_eq!(open(&[("a.py", b"print('\xE9')")]).text("a.py"), "print('é')");
    assert_eq!(open(&[("a.c", b"int main() {} // \xE9")]).files["a.c"], b"int main() {} // \xE9");
}

#[test]
fn python_keeps_its_bytes_only_under_a_real_declaration_of_another_encoding() {
    for start in ["# Huffman coding\n", "# coding: utf-8\n", "import os\n# coding: latin-1\n", "encoding = 1\n"] {
        let opened = open(&[("a.py", &[start.as_bytes(), b"print('\xE9')"].concat())]);
        assert_eq!(opened.text("a.py"), format!("{start}print('é')"));
        opened.assert_noted("read as Windows-1252");
    }
    let declared = b"#!/usr/bin/python\n# -*- coding: cp1251 -*-\nprint('\xC1')";
    assert_eq!(open(&[("a.py", declared)]).files["a.py"], declared);
}

#[test]
fn null_bytes_are_removed_from_code() {
    let wide: Vec<u8> = MAIN.iter().flat_map(|&byte| [byte, 0]).collect();
    assert_eq!(open(&[("a.c", &wide)]).files["a.c"], MAIN);
}

#[test]
fn includes_reach_the_file_that_they_mean() {
    let main = br#"#include "list.H"
#include "C:\work\deep.h" // mine
#include <deep.h>
#include "table.def"
#include <math.h>
#include "string.h"
#include "String.h"
int main() {}"#;
    let headers =
        ["src/List.h", "inc/deep.h", "src/table.def", "src/math.h", "src/String.h"].map(|name| (name, &b"//"[..]));
    let opened = open(&[&headers[..], &[("src/main.cpp", main)]].concat());
    let included: Vec<&str> = opened.text("src/main.cpp").lines().filter_map(|line| line.split(' ').nth(1)).collect();
    assert_eq!(
        included[..7].concat(),
        r#""List.h""../inc/deep.h""../inc/deep.h""table.def"<math.h>"string.h""String.h""#
    );
    assert!(opened.files.contains_key("src/table.def"));
    opened.assert_noted("list.H");
}

#[test]
fn an_include_that_could_mean_two_files_is_left_alone() {
    let opened = open(&[("main.c", b"#include \"x.h\"\nint main() {}"), ("a/x.h", b"1"), ("b/x.h", b"2")]);
    assert!(opened.text("main.c").starts_with("#include \"x.h\""));
}

#[test]
fn what_is_no_program_is_refused_with_its_cause() {
    open(&[("main.cpp", b"{\\rtf1 int main() {}}")]).assert_refused("main.cpp is an RTF document");
    open(&[("main.cpp", b"%PDF-1.4"), ("list.cpp", b"int x;")]).assert_refused("main.cpp is a PDF document");
    open(&[("main.cpp", b" \n")]).assert_refused("empty file: main.cpp");
    open_with(&[("main.py", b"print(1)")], &only("cpp")).assert_refused("(cpp). Found: main.py");
    open_with(&[("main.c", MAIN)], &only("cpp")).assert_refused("Found: main.c");
    assert!(matches!(open_with(&[(".DS_Store", b"x")], &providing("a.c", MAIN, true)).program, Err(Refusal::Empty(_))));
}

#[test]
fn broken_rules_are_listed_and_the_missing_file_is_supplied() {
    let opened = open_with(&[("HW3/src/main.cpp", b"#include \"Args.h\"\nint main() {}")], &hw3());
    assert_eq!(opened.broken_rules, [BrokenRule::Folder, BrokenRule::MissingFile("Args.h".into())]);
    assert_eq!((opened.names(), opened.text("Args.h")), (vec!["Args.h", "main.cpp"], "// ours"));
    opened.assert_noted("course's copy was supplied");
}

#[test]
fn the_required_folder_is_picked_out_of_a_whole_course() {
    let opened = open_with(&[("hw2/main.cpp", OTHER_MAIN), ("hw2/Args.h", b"//"), ("hw3/main.cpp", MAIN)], &hw3());
    assert_eq!((opened.files["main.cpp"].as_slice(), opened.text("Args.h")), (MAIN, "// ours"));
    assert_eq!(opened.broken_rules, [BrokenRule::MissingFile("Args.h".into())]);

    let main = b"#include \"../lib/a.h\"\nint main() {}";
    let opened = open_with(&[("hw3/main.cpp", main), ("lib/a.h", b"//"), ("lib/a.cpp", b"//")], &hw3());
    assert_eq!(opened.sources().compile, ["hw3/main.cpp", "lib/a.cpp"]);
}

#[test]
fn a_path_on_the_command_line_counts_by_its_real_name() {
    let folder = on_disk(&[("hw3/a/x.cpp", MAIN), ("x.cpp", MAIN), ("hw3-1.zip", &zip(&[("x.cpp", MAIN)]))]);
    let rules = Rules { required: Vec::new(), ..hw3() };
    assert_eq!(read_one(&folder.path().join("hw3/a/..")).unwrap().id, "hw3");
    for path in ["hw3/a/..", "x.cpp", "hw3-1.zip"] {
        assert_eq!(open_path(&folder.path().join(path), &rules).broken_rules, []);
    }
    open_path(&folder.path().join("x.cpp"), &rules).assert_noted("a folder named hw3");
}

#[test]
fn an_enforced_file_replaces_every_copy() {
    let opened = open_with(&[("main.c", MAIN), ("A.h", b"1"), ("inc/a.h", b"2")], &providing("a.h", b"ours", true));
    assert_eq!([opened.text("A.h"), opened.text("inc/a.h")], ["ours", "ours"]);
    opened.assert_noted("replaced");
}

#[test]
fn an_enforced_file_is_not_escaped_by_way_of_a_side_folder() {
    let files: &FileList = &[("main.c", b"#include \"old/a.h\"\nint main() {}"), ("old/a.h", b"mine")];
    assert_eq!(open_with(files, &providing("a.h", b"ours", true)).text("old/a.h"), "ours");
}

#[test]
fn an_archive_named_like_the_required_folder_outranks_loose_files_but_not_the_folder() {
    let archive = zip(&[("hw3/main.cpp", MAIN), ("hw3/Args.h", b"//")]);
    let opened = open_with(&[("hw3.zip", &archive), ("main.cpp", OTHER_MAIN)], &hw3());
    assert_eq!((&opened.files["main.cpp"][..], &opened.broken_rules[..]), (MAIN, &[][..]));
    opened.assert_noted("it lies outside");
    let opened = open_with(&[("hw3/hw3.zip", &archive), ("hw3/main.cpp", OTHER_MAIN)], &hw3());
    assert_eq!(opened.files["main.cpp"], OTHER_MAIN);
}

#[test]
fn one_file_that_is_checked_alone_breaks_no_rule() {
    let folder = on_disk(&[("main.cpp", MAIN)]);
    let opened = open_path(&folder.path().join("main.cpp"), &hw3());
    assert_eq!(opened.broken_rules, []);
    opened.assert_noted("must also hold Args.h");
}
