//! Gives a project with a Makefile all that its build may need, and nothing that an earlier build made.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::gather::Gathered;
use super::item::Item;
use super::limits::{SOURCE_BYTES, Stop};
use super::supply::Supplied;
use super::{kinds, paths};
use crate::store::files::has_room_for;

const BUILT_EXTENSIONS: &str = "o obj a lib so dll dylib exe gch pch class pyc pdb ilk";
/// Each may cost a search of the whole build file.
const MOST_TARGETS: usize = 200;
/// Only files reach a build, so this one holds a folder open. No wildcard matches it.
const PLACEHOLDER: &str = ".keep";

pub fn complete(gathered: &mut Gathered, build_file: &str, supplied: &Supplied) -> Result<(), Stop> {
    let text = gathered.files.get(build_file).map(|bytes| bytes.to_str_lossy().into_owned()).unwrap_or_default();
    let home = paths::parent(build_file);
    let project = if text.contains("../") { "" } else { home };
    // What lies outside would keep the build file from being at the top, where the build starts.
    let outside: Vec<String> =
        gathered.files.keys().filter(|path| paths::inside(project, path).is_none()).cloned().collect();
    if !gathered.files.iter().any(|(path, bytes)| paths::inside(home, path).is_some() && bytes.contains_str("../")) {
        outside.iter().for_each(|path| gathered.set_aside(path));
    }
    let root = paths::common_folder(gathered.files.keys().map(String::as_str)).to_owned();
    let words: BTreeSet<&str> = text.split(|letter: char| letter.is_whitespace() || "=:/()".contains(letter)).collect();
    let is_in_project =
        |path: &str| paths::inside(&root, path).is_some() || project.is_empty() && words.contains(paths::name(path));

    // A stale list of a source's headers, which the compiler wrote, names folders of the student's machine.
    let is_stale_list = |(path, bytes): &(&String, &Vec<u8>)| {
        let is_rule = bytes.lines().next().is_some_and(|line| line.contains_str(".o:") || line.contains_str(".d:"));
        paths::extension(path) == "d" && is_rule && !supplied.contains(path)
    };
    let stale: Vec<String> = gathered.files.iter().filter(is_stale_list).map(|(path, _)| path.clone()).collect();
    stale.iter().for_each(|path| drop(gathered.files.remove(path)));

    let dotfiles = std::mem::take(&mut gathered.dotfiles);
    gathered.spare.extend(
        dotfiles.into_iter().filter(|(path, item)| words.contains(paths::name(path)) && !is_machine_bound(item)),
    );

    let targets = targets(&text, home);
    let is_built = |path: &str| {
        paths::folders(path).chain([path]).any(|part| targets.contains(part))
            || kinds::among(BUILT_EXTENSIONS, paths::extension(path))
    };
    let is_needed = |path: &str| {
        let is_paper = kinds::named_like_document(path) || kinds::named_like_archive(path);
        is_in_project(path) && !is_built(path) && (!is_paper || words.contains(paths::name(path)))
    };
    let mut folders = std::mem::take(&mut gathered.folders);
    folders.extend(gathered.spare.keys().chain(&stale).map(|path| paths::parent(path).to_owned()));
    let mut needed: Vec<(bool, u64, String)> = (gathered.spare.iter().filter(|(path, _)| is_needed(path)))
        .map(|(path, item)| (!words.contains(paths::name(path)), item.size(), path.clone()))
        .collect();
    // If not all fit, those that the build file names come first, and then the small ones.
    needed.sort();
    for (.., path) in needed {
        if has_room_for(&gathered.files, &path) {
            gathered.take_as_it_is(&path)?;
        }
    }
    for folder in folders.iter().rev().filter(|folder| is_in_project(folder) && is_named(folder, &words)) {
        if has_room_for(&gathered.files, folder) && !targets.contains(folder) && !makes_folder(&text, folder) {
            gathered.files.insert(paths::join(folder, PLACEHOLDER), Vec::new());
        }
    }
    Ok(())
}

/// A list of dependencies that names folders of the student's machine would stop the build here.
fn is_machine_bound(item: &Item) -> bool {
    item.read(SOURCE_BYTES).is_ok_and(|bytes| bytes.contains_str(".o:") && bytes.contains_str(" /"))
}

fn is_named(folder: &str, words: &BTreeSet<&str>) -> bool {
    !folder.is_empty() && folder.split('/').any(|name| words.contains(name))
}

/// A plain `mkdir` fails where its folder is there already.
fn makes_folder(text: &str, folder: &str) -> bool {
    let makes_it = |line: &str| line.contains('$') || line.contains(paths::name(folder));
    text.lines().any(|line| line.contains("mkdir") && !line.contains("mkdir -p") && makes_it(line))
}

/// The files that a rule makes. A copy that was handed in would look up to date.
fn targets(text: &str, home: &str) -> BTreeSet<String> {
    let value_of = |word: &str| {
        let name = word.strip_prefix('$')?.trim_matches(['(', ')', '{', '}']);
        let assigned = |line: &str| {
            let (variable, value) = line.split_once('=')?;
            (variable.trim_end_matches([':', '?', ' ', '\t']) == name).then(|| value.to_owned())
        };
        text.lines().find_map(assigned)
    };
    let lines: Vec<&str> = text.lines().collect();
    let rules = lines.windows(2).filter(|pair| !pair[0].starts_with(['\t', '#']) && pair[1].starts_with('\t'));
    let heads = rules
        .filter_map(|pair| pair[0].split_once(':'))
        .filter(|(head, rest)| !head.contains('=') && !rest.starts_with('='));
    let words = heads.flat_map(|(head, _)| head.split_whitespace()).take(MOST_TARGETS);
    let expanded: Vec<String> = words.map(|word| value_of(word).unwrap_or_else(|| word.into())).collect();
    expanded.iter().flat_map(|names| names.split_whitespace()).filter_map(|name| paths::resolve(home, name)).collect()
}
