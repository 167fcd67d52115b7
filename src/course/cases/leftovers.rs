//! The files that no case has taken.

use std::path::{Path, PathBuf};

use super::folder::CasesFolder;
use super::pairs::{has_extension, numbered};
use super::stored::{EXPECTED, EXPECTED_FILES, EXPECTED_STDERR, FILES, INPUT, LIST, SETTINGS};

/// What people call a case's files by mistake.
const NEAR_MISSES: [&str; 8] =
    ["in.txt", "out.txt", "output.txt", "answer.txt", "ans.txt", "input", "output", "expected"];

fn leftovers<'a>(folder: &'a CasesFolder<'_>) -> impl Iterator<Item = (&'a PathBuf, &'a Path, String)> {
    folder.paths.iter().filter(|path| !folder.is_taken(path)).map(|path| {
        (
            path,
            path.parent().unwrap_or(Path::new("")),
            path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        )
    })
}

/// Answers and settings whose input is missing or misnamed. Passing over them would drop a case unseen.
pub fn strays(folder: &CasesFolder<'_>) -> Vec<String> {
    let answers_end_in_out = folder
        .paths
        .iter()
        .any(|path| has_extension(path, "out") && folder.is_taken(path) && folder.is_taken(&path.with_extension("in")));
    let is_stray = |(path, group, name): &(&PathBuf, &Path, String)| {
        let name = name.to_lowercase();
        let name =
            name.strip_suffix(".txt").filter(|rest| rest.ends_with(".txt") || rest.ends_with(".toml")).unwrap_or(&name);
        let is_near_miss =
            *group != Path::new("") && NEAR_MISSES.contains(&name) && !folder.paths.contains(&group.join(EXPECTED));
        is_near_miss
            || [INPUT, EXPECTED, SETTINGS].contains(&name)
            || numbered(name, "ans").is_some()
            || has_extension(path, "ans")
            || (answers_end_in_out
                && has_extension(path, "out")
                && name != "a.out"
                && !folder.is_taken(&path.with_extension("in")))
    };
    leftovers(folder).filter(is_stray).map(|(path, ..)| folder.shown(path)).collect()
}

/// Files that look like part of a case, and that nothing uses. A stale output or a note is no surprise.
pub fn unused(folder: &CasesFolder<'_>) -> Vec<String> {
    let is_case =
        |own: &Path| own != Path::new("") && [INPUT, SETTINGS].iter().any(|name| folder.is_taken(&own.join(name)));
    let is_unused = |(path, group, name): &(&PathBuf, &Path, String)| {
        let lower = name.to_lowercase();
        let is_expected =
            ["readme", "note", "output"].iter().any(|start| lower.starts_with(start)) || lower.ends_with(".md");
        let prefix = name.trim_end_matches(".txt").trim_end_matches(|letter: char| !letter.is_alphabetic());
        let is_beside_input =
            numbered(name, prefix).is_some_and(|number| folder.is_taken(&group.join(format!("input{number}.txt"))));
        let is_beside_in = ["err", "rc", "args", "cmd"].iter().any(|extension| has_extension(path, extension))
            && folder.is_taken(&path.with_extension("in"));
        let has_our_name = name == EXPECTED_STDERR
            || lower.starts_with(LIST) && !lower.ends_with('~')
            || group.iter().any(|above| above == FILES || above == EXPECTED_FILES);
        has_our_name || (!is_expected && (is_beside_input || is_beside_in || path.ancestors().any(is_case)))
    };
    leftovers(folder).filter(is_unused).map(|(path, ..)| folder.shown(path)).collect()
}
