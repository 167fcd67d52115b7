//! Where a program starts in the languages that allow several files to look like a start.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use crate::intake::rules::{Rules, sources_of};
use crate::intake::supply::Supplied;
use crate::intake::{kinds, paths};
use crate::model::language::{Language, Syntax};
use crate::store::files::Files;
use crate::text::source::c::{Truth, scan_c};
use crate::text::source::java::scan_java;
use crate::text::source::python::imports;
use crate::text::source::rust::has_rust_main;

/// Whether a program can start in this file, whatever the others hold.
pub fn starts_in(path: &str, bytes: &[u8], rules: &Rules) -> Truth {
    match rules.entry_of(path) {
        _ if rules.is_marker(path) => Truth::Maybe,
        Some(Syntax::C) => scan_c(bytes).defines_main,
        Some(Syntax::Java) if scan_java(bytes).main_class.is_some() => Truth::Yes,
        Some(Syntax::Rust) if has_rust_main(bytes) => Truth::Yes,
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
        Syntax::Python => imports(bytes),
        Syntax::Java => scan_java(bytes).words,
        _ => BTreeSet::new(),
    };
    let users = sources_of(language, files).filter(|(path, _)| !is_accessory(path));
    let names: Vec<(&String, BTreeSet<String>)> = users.map(|(path, bytes)| (path, names_in(bytes))).collect();
    let is_used = |path: &str| names.iter().any(|(user, names)| *user != path && names.contains(paths::stem(path)));
    let has_guard = |path: &str| files.get(path).is_some_and(|bytes| bytes.contains_str("__main__"));
    let uses_student = |path: &str| {
        let is_named = |name: &String| files.keys().any(|own| !supplied.contains(own) && paths::stem(own) == name);
        names.iter().any(|(user, names)| *user == path && names.iter().any(is_named))
    };

    prefer(&mut starts, |path, _| supplied.enforced.contains(path) && uses_student(path));
    prefer(&mut starts, |path, _| kinds::among("main __main__", paths::stem(path)));
    prefer(&mut starts, |path, _| !is_used(path));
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
fn is_accessory(path: &str) -> bool {
    let stem = paths::stem(path);
    kinds::among("__init__ setup conftest build test tests", stem)
        || stem.starts_with("test_")
        || stem.ends_with("_test")
        || stem.ends_with("Test")
}

/// A Python script and the modules that it needs, so that a mistake in a scratch file beside it costs nothing.
pub fn imported_by(main: &str, language: &Language, files: &Files) -> Vec<String> {
    let mut unreached: BTreeMap<&String, &Vec<u8>> = sources_of(language, files).collect();
    let mut waiting: Vec<_> = unreached.extract_if(.., |path, _| *path == main).collect();
    let mut reached = Vec::new();
    while let Some((path, bytes)) = waiting.pop() {
        let names = imports(bytes);
        waiting.extend(unreached.extract_if(.., |path, _| names.contains(paths::stem(path))));
        reached.push(path.clone());
    }
    reached
}
