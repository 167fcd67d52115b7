//! Where a program starts in the languages that allow several files to look like a start.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::python::{imported_by, imported_names};
use crate::intake::gather::Gathered;
use crate::intake::rules::{Rules, sources_of};
use crate::intake::supply::Supplied;
use crate::intake::{kinds, paths};
use crate::model::language::{Language, Syntax};
use crate::store::files::Files;
use crate::syntax::{self, Truth};
use crate::text::decode::decode;

/// Whether a program can start in this file, whatever the others hold.
pub fn starts_in(path: &str, bytes: &[u8], rules: &Rules) -> Truth {
    match rules.syntax_of(path) {
        _ if rules.is_marker(path) => Truth::Maybe,
        Some(syntax @ (Syntax::C | Syntax::Java | Syntax::Rust)) => {
            syntax::read(syntax, path, bytes).summary().defines_main
        }
        Some(Syntax::Python | Syntax::Other) if paths::stem(path).eq_ignore_ascii_case("main") => Truth::Yes,
        Some(Syntax::Python | Syntax::Other) => Truth::Maybe,
        _ => Truth::No,
    }
}

/// The likeliest starts. More than one is left only where nothing tells them apart.
pub fn of(language: &Language, files: &Files, rules: &Rules, supplied: &Supplied) -> Vec<(String, Truth)> {
    let mut starts: Vec<(String, Truth)> =
        sources_of(language, files).map(|(path, bytes)| (path.clone(), starts_in(path, bytes, rules))).collect();
    prefer(&mut starts, |_, truth| truth != Truth::No);
    prefer(&mut starts, |path, _| !is_accessory(path));

    let names_in = |bytes: &[u8]| match language.entry {
        Syntax::Python => imported_names(bytes),
        Syntax::Java => syntax::java(bytes).words.clone(),
        _ => BTreeSet::new(),
    };
    let users = sources_of(language, files).filter(|(path, _)| !is_accessory(path));
    let names: Vec<(&String, BTreeSet<String>)> = users.map(|(path, bytes)| (path, names_in(bytes))).collect();
    let module = |path: &str| match language.entry {
        Syntax::Python => paths::fold(paths::stem(path)),
        _ => paths::stem(path).into(),
    };
    let users_of = |path: &str| -> Vec<&String> {
        let module = module(path);
        names.iter().filter(|(user, names)| *user != path && names.contains(&module)).map(|(user, _)| *user).collect()
    };
    let has_guard = |path: &str| files.get(path).is_some_and(|bytes| bytes.contains_str("__main__"));
    let uses_student = |path: &str| {
        let is_named = |name: &String| files.keys().any(|own| !supplied.contains(own) && module(own) == *name);
        names.iter().any(|(user, names)| *user == path && names.iter().any(is_named))
    };

    prefer(&mut starts, |path, _| supplied.enforced.contains(path) && uses_student(path));
    // A package's main.py is only a module when a script outside the package imports it and it starts nothing itself.
    let is_in_package = |path: &str| {
        let is_outside =
            |user: &&String| paths::inside(paths::parent(path), user).is_none() && !supplied.contains(user);
        language.entry == Syntax::Python && !has_guard(path) && users_of(path).iter().any(is_outside)
    };
    prefer(&mut starts, |path, _| kinds::among("main __main__", paths::stem(path)) && !is_in_package(path));
    prefer(&mut starts, |path, _| users_of(path).is_empty());
    prefer(&mut starts, |path, _| !supplied.contains(path));
    prefer(&mut starts, |path, _| language.entry == Syntax::Python && has_guard(path));
    starts
}

/// Keeps the starts that pass, if any does.
fn prefer(starts: &mut Vec<(String, Truth)>, passes: impl Fn(&str, Truth) -> bool) {
    if starts.len() > 1 && starts.iter().any(|(path, truth)| passes(path, *truth)) {
        starts.retain(|(path, truth)| passes(path, *truth));
    }
}

/// Tests, and the files of build tools.
pub fn is_accessory(path: &str) -> bool {
    let stem = paths::stem(path);
    kinds::among("__init__ setup conftest build test tests", stem)
        || stem.starts_with("test_")
        || ["_test", "_tests", "Test", "Tests"].iter().any(|ending| stem.ends_with(ending))
}

/// The other files of the student's that are programs of their own, where `main` was chosen among several.
pub fn passed_over(main: &str, language: &Language, files: &Files, rules: &Rules, supplied: &Supplied) -> Vec<String> {
    let modules = if language.entry == Syntax::Python { imported_by(main, language, files) } else { Vec::new() };
    let is_program = |path: &String, bytes: &[u8]| match language.entry {
        Syntax::C => false,
        Syntax::Python => !modules.contains(path) && !bytes.trim_ascii().is_empty(),
        _ => starts_in(path, bytes, rules) == Truth::Yes,
    };
    let others = sources_of(language, files).filter(|(path, _)| *path != main && !supplied.contains(path));
    others
        .filter(|(path, bytes)| !is_accessory(path) && is_program(path, bytes))
        .map(|(path, _)| path.clone())
        .collect()
}

/// A project file of an editor or a build tool that names just one of the `candidates`, and that one.
pub fn named_by_project(candidates: &[&str], gathered: &Gathered) -> Option<(String, String)> {
    const LONGEST: u64 = 1 << 20;
    const MOST_READ: usize = 10;
    let is_project = |path: &str| {
        kinds::among("CMakeLists.txt Makefile pom.xml build.gradle build.gradle.kts", paths::name(path))
            || kinds::among("project.properties MANIFEST.MF", paths::name(path))
            || kinds::among("vcxproj cbp dev", paths::extension(path))
    };
    gathered.spare.iter().filter(|(path, _)| is_project(path)).take(MOST_READ).find_map(|(project, item)| {
        let text = decode(&item.read(LONGEST).ok()?).text;
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let is_separator = |character: char| !character.is_alphanumeric() && !"_-.".contains(character);
        let words: BTreeSet<&str> = lines.flat_map(|line| line.split(is_separator)).collect();
        let is_named = |path: &&&str| match Syntax::of_file(path) {
            Syntax::Java => words.iter().any(|word| word.rsplit('.').next() == Some(paths::stem(path))),
            _ => words.contains(paths::name(path)),
        };
        let [named] = candidates.iter().filter(is_named).collect::<Vec<_>>()[..] else { return None };
        Some((project.clone(), named.to_string()))
    })
}
