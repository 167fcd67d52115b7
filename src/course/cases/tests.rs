use std::path::Path;

use super::Suite;
use crate::course::Course;
use crate::model::notice::Notice;

/// Reads a course whose files, named between spaces, are all empty.
fn read(files: &str) -> Result<Suite, String> {
    let root = tempfile::tempdir().unwrap();
    std::fs::write(root.path().join("grader.toml"), "[assignments.a]\ncases = 'c'").unwrap();
    for file in files.split(' ') {
        crate::store::files::write_bytes(&root.path().join("c").join(file), "").unwrap();
    }
    let assignment = Course::find(Some(root.path()), None).unwrap().assignment("a").unwrap();
    let within = |text: String| text.replace(&format!("{}/c/", root.path().display()), "");
    let mut suite = Suite::read(&assignment, None).map_err(|error| within(error.to_string()))?;
    for stored in &mut suite.cases {
        stored.home.output = stored.home.output.take().map(|path| within(path.display().to_string()).into());
    }
    suite.notices.iter_mut().for_each(|(Notice::Note(text) | Notice::Warning(text))| *text = within(text.clone()));
    Ok(suite)
}

fn pairs(files: &str) -> Vec<String> {
    let cases = read(files).unwrap().cases;
    cases
        .iter()
        .map(|stored| {
            format!("{}={}", stored.case.name, stored.home.output.as_deref().unwrap_or(Path::new("")).display())
        })
        .collect()
}

fn listed(message: &str) -> Vec<String> {
    message.lines().filter_map(|line| Some(line.strip_prefix("  ")?.into())).collect()
}

fn strays(files: &str) -> Vec<String> {
    listed(&read(files).err().unwrap())
}

#[test]
fn each_layout_pairs_inputs_with_answers() {
    let files = "a/b/input.txt input1.txt ans1.txt output1.txt input31.txt x.in x.out y.in y.ans y.out";
    assert_eq!(pairs(files), ["a/b=a/b/expected.txt", "input1=ans1.txt", "input31=ans31.txt", "x=x.out", "y=y.ans"]);
    assert_eq!(read(files).unwrap().notices, []);
}

#[test]
fn a_kattis_package_gives_its_scored_groups_only() {
    for prefix in ["data/", ""] {
        let files =
            "@sample/1.in @sample/1.ans @secret/g/2.in @secret/g/2.ans @invalid_input/3.in".replace('@', prefix);
        assert_eq!(
            pairs(&files),
            [format!("sample/1={prefix}sample/1.ans"), format!("secret/g/2={prefix}secret/g/2.ans")]
        );
        assert!(matches!(&read(&files).unwrap().notices[..], [Notice::Note(note)] if note.contains("Kattis")));
    }
}

#[test]
fn a_kattis_layout_drops_no_group_of_the_courses_own() {
    assert_eq!(
        pairs("secret/1.in secret/1.ans extra/2.in extra/2.ans"),
        ["extra/2=extra/2.ans", "secret/1=secret/1.ans"]
    );
    assert_eq!(
        pairs("data/secret/1.in data/secret/1.ans generated/001/input.txt attachments/3.in"),
        ["generated/001=generated/001/expected.txt", "secret/1=data/secret/1.ans"]
    );
}

#[test]
fn an_out_file_without_its_input_is_a_stray() {
    assert_eq!(strays("1.in 1.out 2.IN 2.out 3.in 3.ans 3.out a.out"), ["2.out"]);
}

#[test]
fn a_file_by_another_usual_name_is_a_stray_unless_its_case_is_whole() {
    let files = "a/in.txt a/out.txt b/input.txt b/output.txt c/input.txt c/expected.txt c/output.txt";
    assert_eq!(strays(files), ["a/in.txt", "a/out.txt", "b/output.txt"]);
}

#[test]
fn a_misnamed_file_is_a_stray() {
    let files = "a/Input.txt a/expected.txt b/input.txt b/expected.txt.txt ans2.txt notes.txt";
    assert_eq!(strays(files), ["a/Input.txt", "a/expected.txt", "ans2.txt", "b/expected.txt.txt"]);
}

#[test]
fn a_cases_data_files_are_no_cases_and_no_strays() {
    let files = "a/input.txt a/files/input.txt a/files/deep/1.in a/files/.rc a/expected-files/2.ans a/files/.DS_Store";
    let suite = read(files).unwrap();
    assert_eq!(suite.cases.len(), 1);
    assert_eq!(Vec::from_iter(suite.cases[0].step.run.files.keys()), [".rc", "deep/1.in", "input.txt"]);
}

#[test]
fn a_file_that_nothing_uses_is_named() {
    let suite =
        read("input1.txt ans1.txt command1.txt output1.txt a/input.txt a/data.txt a/README.md a/file/x").unwrap();
    let [Notice::Warning(warning)] = &suite.notices[..] else { panic!("{:?}", suite.notices) };
    assert_eq!(listed(warning), ["a/data.txt", "a/file/x", "command1.txt"]);
}
