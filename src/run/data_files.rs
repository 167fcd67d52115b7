//! Which of a program's data files go into a run's folder, beside the case's own.

use std::collections::BTreeMap;

use crate::build::Program;
use crate::intake::{DataFiles, fold_name, named_like_source};
use crate::model::step::{RunSpec, Stream};
use crate::store::files::has_room_for;

/// Every case has files of these names, so a student's copy is an old one from their own testing.
const CASE_FILES: [&str; 2] = ["input.txt", "expected.txt"];

/// Whether the data files that the student handed in were in a run's folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum HandedIn {
    None,
    Given,
    Withheld,
}

/// All that a run is given. The case outranks the student, who outranks the course's data.
pub fn for_run<'a>(data: Option<&'a DataFiles>, spec: &'a RunSpec, withholds: bool) -> BTreeMap<String, &'a [u8]> {
    let mut files: BTreeMap<String, &[u8]> = spec.files.iter().map(|(name, data)| (name.clone(), &**data)).collect();
    let Some(data) = data else { return files };
    let own = data.handed_in.iter().filter(|(name, _)| !withholds && !concerns(spec, name));
    for (name, bytes) in own.chain(&data.provided) {
        if has_room_for(&files, name) {
            files.insert(name.clone(), bytes);
        }
    }
    files
}

/// A command gets the student's sources if it has a use for them. One that only starts programs may list its folder,
/// and its expected output would not have them.
pub fn add_sources<'a>(files: &mut BTreeMap<String, &'a [u8]>, program: &'a Program, spec: &RunSpec) {
    if spec.shell_lines().next().is_none() || program.is_in_project() {
        return;
    }
    let built = program.bundle.files();
    let is_named = |name: &String| {
        named_like_source(name) && !spec.files.contains_key(name) && spec.shell_lines().any(|line| line.contains(name))
    };
    if built.keys().any(is_named) || !spec.starts_program() && program.language.markers.is_empty() {
        let is_judged = |name: &str| spec.collect.iter().any(|stream| stream.file_name() == Some(name));
        for (name, bytes) in built.iter().filter(|(name, _)| **name != spec.program && !is_judged(name)) {
            if has_room_for(files, name) {
                files.insert(name.clone(), bytes);
            }
        }
    }
}

pub fn handed_in(data: &DataFiles, spec: &RunSpec, withholds: bool) -> HandedIn {
    match data.handed_in.keys().any(|name| !concerns(spec, name)) {
        false => HandedIn::None,
        true if withholds => HandedIn::Withheld,
        true => HandedIn::Given,
    }
}

/// Whether the case supplies, judges or names a file of this name, in whichever folder and letter case. An empty
/// folder can mislead no case.
fn concerns(spec: &RunSpec, path: &str) -> bool {
    if path.ends_with('/') {
        return false;
    }
    let name_of = |path: &str| fold_name(path.rsplit(['/', '\\']).next().unwrap_or(path));
    let name = name_of(path);
    let mut files = spec.files.keys().map(String::as_str).chain(spec.collect.iter().filter_map(Stream::file_name));
    let is_in_name =
        |letter: Option<char>| letter.is_some_and(|letter| letter.is_alphanumeric() || "_.".contains(letter));
    let names_it = |text: &String| {
        let text = fold_name(text);
        let mut places = text.match_indices(&name).map(|(at, _)| (&text[..at], &text[at + name.len()..]));
        places.any(|(before, after)| !is_in_name(before.chars().next_back()) && !is_in_name(after.chars().next()))
    };
    CASE_FILES.contains(&name.as_str())
        || files.any(|file| name_of(file) == name)
        || spec.args.iter().chain(spec.shell_lines()).chain(spec.env.values()).any(names_it)
}
