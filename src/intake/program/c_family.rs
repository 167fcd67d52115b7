//! Which C and C++ files are compiled, given that any of them may include another.

use std::collections::{BTreeSet, HashMap};

use crate::intake::gather::Gathered;
use crate::intake::includes::Graph;
use crate::intake::opened::{SecondChoice, Sources};
use crate::intake::rules::{Rules, is_source, sources_of};
use crate::intake::supply::Supplied;
use crate::intake::{kinds, paths};
use crate::model::language::{Language, Syntax};
use crate::store::files::Files;
use crate::syntax::{self, C_LINKAGE_START, Include, Truth};
use crate::text::decode::UTF8_BOM;
use crate::text::phrases::list;

/// The sources that no other includes. Of some that include each other, the first stays.
pub fn outermost<'a>(sources: &[&'a str], graph: &'a Graph) -> Vec<&'a str> {
    let reach: HashMap<&str, BTreeSet<&str>> = sources.iter().map(|&path| (path, graph.reach(path))).collect();
    let includes = |outer: &str, inner: &str| reach.get(outer).is_some_and(|reached| reached.contains(inner));
    let is_covered = |rank: usize, path: &str| {
        let covers = |(other_rank, other): (usize, &&str)| {
            other_rank != rank && includes(other, path) && (other_rank < rank || !includes(path, other))
        };
        sources.iter().enumerate().any(covers)
    };
    sources.iter().enumerate().filter(|(rank, path)| !is_covered(*rank, path)).map(|(_, path)| *path).collect()
}

/// Each file that is compiled, and whether it or a file that it includes defines `main`.
pub fn starts(language: &Language, files: &Files, graph: &Graph) -> Vec<(String, Truth)> {
    let mains: HashMap<&str, Truth> =
        files.iter().map(|(path, bytes)| (path.as_str(), syntax::c(path, bytes).defines_main)).collect();
    let mut sources: Vec<&str> = sources_of(language, files).map(|(path, _)| path.as_str()).collect();
    sources.sort_by_key(|path| std::cmp::Reverse(mains.get(path).copied()));
    let truth = |path: &str| graph.reach(path).iter().filter_map(|path| mains.get(path).copied()).max();
    outermost(&sources, graph).into_iter().map(|path| (path.into(), truth(path).unwrap_or_default())).collect()
}

/// Test frameworks bring a `main` or a library of their own, so a test file beside a program stops its build.
fn is_test_framework(include: &Include) -> bool {
    const HEADERS: &str =
        "gtest gmock catch catch2 catch_amalgamated doctest cppunit CppUnitTest criterion CUnit cmocka";
    kinds::among(HEADERS, include.name.split(['/', '.']).next().unwrap_or_default())
        || include.name.starts_with("boost/test")
}

/// Fills in what is compiled.
pub fn arrange(
    sources: &mut Sources,
    language: &Language,
    gathered: &mut Gathered,
    rules: &Rules,
    supplied: &Supplied,
    graph: &Graph,
) {
    let needed = graph.reach(&sources.main);
    let own =
        sources_of(language, &gathered.files).filter(|(path, _)| *path != &sources.main && !supplied.contains(path));
    // A source that the program needs may hold its own tests, under an `#ifdef` or switched off.
    let is_unit_test = |path: &str, bytes: &[u8]| {
        !needed.iter().any(|header| paths::stem(header) == paths::stem(path))
            && syntax::includes(path, bytes).iter().any(|include| is_test_framework(include) && !include.is_conditional)
    };
    let tests: Vec<String> =
        own.filter(|(path, bytes)| is_unit_test(path, bytes)).map(|(path, _)| path.clone()).collect();
    let start = || needed.iter().filter_map(|path| gathered.files.get_key_value(*path));
    if !tests.is_empty()
        && start().any(|(path, bytes)| syntax::c(path, bytes).defines_main == Truth::Yes)
        && !start().any(|(path, bytes)| syntax::includes(path, bytes).iter().any(is_test_framework))
    {
        let is_test = |path: &str| !needed.contains(path) && tests.iter().any(|test| test == path);
        gathered.leave_out("Not built, being a test", rules, is_test);
    }
    sources.compile = units(language, &sources.main, gathered, rules, graph);
    let all = sources_of(language, &gathered.files).map(|(path, _)| path);
    let included: Vec<String> = all.filter(|path| !sources.compile.contains(path)).cloned().collect();
    let is_used = |path: &&String| needed.iter().any(|header| paths::stem(header) == paths::stem(path));
    let (used, unused): (Vec<&String>, Vec<&String>) = sources.compile.iter().partition(is_used);
    if rules.main.is_some() && !unused.is_empty() {
        // A file that only another question uses must not cost this one its cases.
        let note = format!("{} was built without {}, since it failed with that.", sources.main, list(unused));
        sources.second_choice = Some(SecondChoice { compile: used.into_iter().cloned().collect(), note });
        return;
    }
    // Only the compiler knows whether an include is in force. Where leaving its file out leaves a gap, all are compiled.
    sources.second_choice = (!included.is_empty()).then(|| SecondChoice {
        note: format!("Also compiled apart, since the build needed that: {}", list(&included)),
        compile: [sources.compile.clone(), included].concat(),
    });
}

fn units(language: &Language, main: &str, gathered: &mut Gathered, rules: &Rules, graph: &Graph) -> Vec<String> {
    let Gathered { files, notes, .. } = gathered;
    let mut sources = vec![main];
    sources.extend(sources_of(language, files).map(|(path, _)| path.as_str()).filter(|path| *path != main));
    let reached: BTreeSet<&str> = sources.iter().flat_map(|path| graph.reach(path)).collect();
    let wants_c_names = reached
        .iter()
        .any(|path| files.get(*path).is_some_and(|bytes| syntax::read(Syntax::C, path, bytes).directives.has_extern_c));

    // A C++ compiler takes C files too, and the program shows that it needs one by including its header.
    let is_helper = |path: &str| {
        let is_namesake = |other: &&str| paths::stem(other) == paths::stem(path);
        path.ends_with(".c") && !sources.iter().any(is_namesake) && (wants_c_names || reached.iter().any(is_namesake))
    };
    let (mut helpers, mut strangers) = (Vec::new(), Vec::new());
    for (path, bytes) in files.iter().filter(|(path, _)| !is_source(language, path) && !reached.contains(path.as_str()))
    {
        if is_helper(path) && syntax::c(path, bytes).defines_main != Truth::Yes {
            helpers.push(path.clone());
        } else if path.ends_with(".c") || rules.syntax_of(path) == Some(Syntax::C) {
            strangers.push(path);
        }
    }
    notes.add_list(&format!("Not built, because {main} is in another language"), strangers);
    notes.add_list("Built as C++, like the rest of the program", &helpers);
    sources.extend(helpers.iter().map(String::as_str));
    let units = outermost(&sources, graph).into_iter().map(String::from).collect::<Vec<_>>();
    let included = sources.iter().filter(|path| !units.iter().any(|unit| unit == *path));
    notes.add_list("Taken as a part of the file that includes it", included);

    for (_, bytes) in files.iter_mut().filter(|(path, _)| wants_c_names && helpers.contains(path)) {
        *bytes = [C_LINKAGE_START, bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes), b"\n}\n"].concat();
    }
    units
}
