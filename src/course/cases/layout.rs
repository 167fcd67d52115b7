//! Finds the cases among a folder's files, in any of the layouts that courses have.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub const INPUT: &str = "input.txt";
pub const EXPECTED: &str = "expected.txt";
pub const SETTINGS: &str = "case.toml";
/// What people call a case's files by mistake.
const NEAR_MISSES: [&str; 8] =
    ["in.txt", "out.txt", "output.txt", "answer.txt", "ans.txt", "input", "output", "expected"];
/// Groups that test a Kattis package's validators, and no submission.
const KATTIS_UNSCORED: [&str; 7] = [
    "invalid_input",
    "invalid_inputs",
    "invalid_answer",
    "invalid_answers",
    "invalid_output",
    "invalid_outputs",
    "valid_output",
];

/// Where one case's files are, from the cases folder. The answer need not exist yet.
#[derive(Debug, PartialEq, Eq)]
pub struct Place {
    pub name: String,
    pub input: PathBuf,
    pub answer: PathBuf,
    pub has_answer: bool,
    pub settings: Option<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Layout {
    /// Sorted by name.
    pub places: Vec<Place>,
    /// Answers and settings whose input is missing or misnamed. Passing over them would drop a case unseen.
    pub strays: Vec<PathBuf>,
    pub is_kattis: bool,
}

pub fn recognise(files: &[PathBuf]) -> Layout {
    let has_extension = |path: &Path, extension: &str| path.extension().is_some_and(|own| own == extension);
    let holds_answers = |folder: &Path| files.iter().any(|path| path.starts_with(folder) && has_extension(path, "ans"));
    let is_package = holds_answers(Path::new("data/secret")) || holds_answers(Path::new("data/sample"));
    let is_kattis = is_package || holds_answers(Path::new("secret"));
    let root = Path::new(if is_package { "data" } else { "" });
    let is_scored = |path: &&PathBuf| match path.strip_prefix(root) {
        Ok(inside) => !is_kattis || !KATTIS_UNSCORED.iter().any(|group| inside.starts_with(group)),
        // Beside `data` lie a package's statement, attachments and solutions.
        Err(_) => [INPUT, EXPECTED, SETTINGS].iter().any(|name| path.ends_with(name)),
    };
    let files: BTreeSet<&Path> = files.iter().filter(is_scored).map(PathBuf::as_path).collect();

    let place = |input: &Path| -> Option<Place> {
        let (file_name, folder) = (input.file_name()?.to_string_lossy(), input.parent()?);
        let (name, answer, settings) = if file_name == INPUT {
            (
                folder.to_owned(),
                folder.join(EXPECTED),
                Some(folder.join(SETTINGS)).filter(|path| files.contains(&**path)),
            )
        } else if files.contains(&*folder.join(INPUT)) && folder != Path::new("") {
            return None;
        } else if let Some(number) = numbered(&file_name, "input") {
            (input.with_extension(""), folder.join(format!("ans{number}.txt")), None)
        } else if has_extension(input, "in") {
            let [answer, output] = ["ans", "out"].map(|extension| input.with_extension(extension));
            let only_output = !files.contains(&*answer) && files.contains(&*output);
            (input.with_extension(""), if only_output { output } else { answer }, None)
        } else {
            return None;
        };
        let name = name.strip_prefix(root).unwrap_or(&name).to_string_lossy().into_owned();
        Some(Place {
            name: if name.is_empty() { "input".into() } else { name },
            input: input.to_owned(),
            has_answer: files.contains(&*answer),
            answer,
            settings,
        })
    };
    let mut places: Vec<Place> = files.iter().filter_map(|path| place(path)).collect();
    places.sort_by(|one, other| one.name.cmp(&other.name));

    let used: BTreeSet<&Path> = places
        .iter()
        .flat_map(|place| [&place.input, &place.answer].into_iter().chain(&place.settings))
        .map(PathBuf::as_path)
        .collect();
    let answers_end_in_out = places.iter().any(|place| has_extension(&place.answer, "out"));
    let is_stray = |path: &&&Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let name =
            name.strip_suffix(".txt").filter(|rest| rest.ends_with(".txt") || rest.ends_with(".toml")).unwrap_or(&name);
        let folder = path.parent().unwrap_or(Path::new(""));
        let is_near_miss =
            folder != Path::new("") && NEAR_MISSES.contains(&name) && !files.contains(&*folder.join(EXPECTED));
        let is_ours = is_near_miss
            || [INPUT, EXPECTED, SETTINGS].contains(&name)
            || numbered(name, "ans").is_some()
            || has_extension(path, "ans")
            || (answers_end_in_out
                && has_extension(path, "out")
                && name != "a.out"
                && !used.contains(&*path.with_extension("in")));
        is_ours && !used.contains(**path)
    };
    let strays = files.iter().filter(is_stray).map(|path| path.to_path_buf()).collect();
    Layout { places, strays, is_kattis }
}

/// The `31` of `input31.txt`.
fn numbered<'a>(file_name: &'a str, prefix: &str) -> Option<&'a str> {
    let number = file_name.strip_prefix(prefix)?.strip_suffix(".txt")?;
    number.trim_start_matches(['_', '-']).starts_with(|first: char| first.is_ascii_digit()).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(files: &str) -> Layout {
        recognise(&files.split(' ').map(PathBuf::from).collect::<Vec<_>>())
    }

    fn pairs(layout: &Layout) -> Vec<String> {
        layout.places.iter().map(|place| format!("{}={}", place.name, place.answer.display())).collect()
    }

    #[test]
    fn each_layout_pairs_inputs_with_answers() {
        let found = layout("a/b/input.txt input1.txt ans1.txt output1.txt input31.txt x.in x.out y.in y.ans y.out");
        assert_eq!(
            pairs(&found),
            ["a/b=a/b/expected.txt", "input1=ans1.txt", "input31=ans31.txt", "x=x.out", "y=y.ans"]
        );
        assert!(found.strays.is_empty() && !found.is_kattis);
    }

    #[test]
    fn a_kattis_package_gives_its_scored_groups_only() {
        for prefix in ["data/", ""] {
            let found = layout(
                &"@sample/1.in @sample/1.ans @secret/g/2.in @secret/g/2.ans @invalid_input/3.in".replace('@', prefix),
            );
            assert_eq!(
                pairs(&found),
                [format!("sample/1={prefix}sample/1.ans"), format!("secret/g/2={prefix}secret/g/2.ans")]
            );
            assert!(found.is_kattis);
        }
    }

    #[test]
    fn a_kattis_layout_drops_no_group_of_the_courses_own() {
        let found = layout("secret/1.in secret/1.ans extra/2.in extra/2.ans");
        assert_eq!(pairs(&found), ["extra/2=extra/2.ans", "secret/1=secret/1.ans"]);
        let found = layout("data/secret/1.in data/secret/1.ans generated/001/input.txt attachments/3.in");
        assert_eq!(pairs(&found), ["generated/001=generated/001/expected.txt", "secret/1=data/secret/1.ans"]);
    }

    #[test]
    fn an_out_file_without_its_input_is_a_stray() {
        assert_eq!(layout("1.in 1.out 2.IN 2.out 3.in 3.ans 3.out a.out").strays, [PathBuf::from("2.out")]);
    }

    #[test]
    fn a_file_by_another_usual_name_is_a_stray_unless_its_case_is_whole() {
        let found = layout("a/in.txt a/out.txt b/input.txt b/output.txt c/input.txt c/expected.txt c/output.txt");
        assert_eq!(found.strays, ["a/in.txt", "a/out.txt", "b/output.txt"].map(PathBuf::from));
    }

    #[test]
    fn a_misnamed_file_is_a_stray() {
        let found = layout("a/Input.txt a/expected.txt b/input.txt b/expected.txt.txt ans2.txt notes.txt");
        assert_eq!(
            found.strays,
            ["a/Input.txt", "a/expected.txt", "ans2.txt", "b/expected.txt.txt"].map(PathBuf::from)
        );
    }
}
