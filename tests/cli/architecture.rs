//! Imports go one way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::support::repository;

type Graph = BTreeMap<String, BTreeSet<String>>;

/// Each source file's path from `src`, without its extension, and its code without its tests.
fn sources() -> Vec<(String, String)> {
    let root = repository("src");
    let files = walkdir::WalkDir::new(&root).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let source = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(&root).unwrap().with_extension("").display().to_string();
        let text = std::fs::read_to_string(entry.path()).unwrap();
        (name, text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned())
    };
    files.map(source).filter(|(name, _)| name.split('/').all(|part| part != "tests")).collect()
}

fn names_after<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let rests = lines.flat_map(|line| line.split(prefix).skip(1).collect::<Vec<_>>());
    let names = |rest: &'a str| rest.split(|letter| !is_name(letter)).take(if rest.starts_with('{') { 99 } else { 1 });
    rests.flat_map(names).filter(|name| !name.is_empty()).collect()
}

/// What is left when everything that imports nothing, or that nothing imports, is taken away again and again.
fn in_circles(mut graph: Graph) -> Vec<String> {
    loop {
        let before = graph.clone();
        graph.retain(|name, imports| {
            imports.iter().any(|other| other != name && before.contains_key(other))
                && before.iter().any(|(other, imports)| other != name && imports.contains(name))
        });
        if graph.len() == before.len() {
            return graph.into_keys().collect();
        }
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle_and_the_model_imports_no_stage() {
    let mut graph = Graph::new();
    for (name, code) in sources() {
        let imports = graph.entry(name.split('/').next().unwrap().into()).or_default();
        imports.extend(names_after(&code, "crate::").into_iter().map(String::from));
    }
    assert!(
        graph["model"].iter().all(|name| ["model", "store", "text"].contains(&name.as_str())),
        "{:?}",
        graph["model"]
    );
    assert!(graph["run"].contains("judge"));
    assert_eq!(in_circles(graph), Vec::<String>::new());
}

#[test]
fn no_files_of_a_folder_import_each_other_in_a_circle() {
    let mut graph = Graph::new();
    for (name, code) in sources() {
        // A folder's `mod.rs` is a sibling of the files beside that folder.
        let name = name.strip_suffix("/mod").unwrap_or(&name);
        let sibling = |other: &str| Path::new(name).with_file_name(other).display().to_string();
        graph.insert(name.into(), names_after(&code, "super::").into_iter().map(sibling).collect());
    }
    assert!(graph["run/class"].contains("run/trial"));
    assert_eq!(in_circles(graph), Vec::<String>::new());
}

#[test]
fn building_and_running_know_no_course_framework_platform_or_format() {
    let names = "crate::course crate::unit_tests pytest junit gtest googletest catch2 doctest kattis ostep canvas moodle \
                 blackboard brightspace gradescope classroom";
    let is_core = |name: &str| ["build/", "run/", "sandbox/"].iter().any(|folder| name.starts_with(folder));
    let core: Vec<_> = sources().into_iter().filter(|(name, _)| is_core(name)).collect();
    assert!(core.len() > 30);
    for (file, code) in core {
        let named: Vec<&str> = names.split(' ').filter(|name| code.to_lowercase().contains(name)).collect();
        assert!(named.is_empty(), "{file} names {named:?}");
    }
}
