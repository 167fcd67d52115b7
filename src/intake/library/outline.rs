//! Where the reference has its files, which is where the tests look for a student's.

use std::collections::HashSet;

use crate::intake::opened::Opened;
use crate::intake::rules::{Outline, Rules};
use crate::intake::{kinds, names, paths};
use crate::model::language::Syntax;
use crate::store::digest::Digest;
use crate::store::files::has_room_for;
use crate::text::phrases::list;
use crate::text::words;

/// `is_tested` says whether any test mentions a word.
pub fn outline(reference: &Opened, rules: &Rules, is_tested: impl Fn(&str) -> bool) -> Outline {
    let has_source = |header: &str| {
        reference.files.keys().any(|path| rules.compiles(path) && paths::stem(path) == paths::stem(header))
    };
    let starters = rules.provided.iter().filter(|given| {
        let is_completed = |(path, bytes): (&String, &Vec<u8>)| {
            paths::name(path) == given.name && !words::split(bytes).eq(words::split(&given.bytes))
        };
        // A header may have gained only what the reference's own source needs.
        let holds_the_work = rules.compiles(&given.name) || rules.is_for_build(&given.name) && !has_source(&given.name);
        holds_the_work && is_tested(paths::stem(&given.name)) && reference.files.iter().any(is_completed)
    });
    Outline {
        expected_files: reference.files.keys().cloned().collect(),
        root: reference.root.clone(),
        starters: starters.map(|given| given.name.clone()).collect(),
    }
}

/// Puts the student's files where the reference has them.
pub fn arrange(work: &mut Opened, rules: &Rules) {
    let Outline { expected_files: reference, starters, .. } = &rules.tests.reference;
    let is_own = |path: &&String| {
        rules.provided.iter().all(|file| file.name != paths::name(path) || starters.contains(&file.name))
    };
    let own: Vec<String> = work.files.keys().filter(is_own).cloned().collect();
    let wanted: Vec<&String> = reference.iter().filter(is_own).collect();
    let syntax = rules.languages.first().map(|language| language.entry);
    if syntax == Some(Syntax::Java) {
        return leave_out_clashing_classes(work, &own, &wanted);
    }
    // A platform may have named a lone file after its student.
    if let ([own], [wanted]) = (&own[..], &wanted[..])
        && paths::name(own) != paths::name(wanted)
        && paths::extension(own) == paths::extension(wanted)
        && let Some(bytes) = work.files.remove(own)
    {
        work.notes.push(format!("{own} was read as {}, which the tests ask for.", paths::name(wanted)));
        work.files.insert(wanted.to_string(), bytes);
    }
    // An include is made to reach its file wherever that lies.
    for wanted in wanted.into_iter().filter(|_| syntax != Some(Syntax::C)) {
        if work.files.contains_key(wanted) {
            note_untested_copies(work, &own, reference, wanted);
            continue;
        }
        let namesakes: Vec<&String> = own.iter().filter(|path| are_namesakes(path, wanted)).collect();
        let [found] = &namesakes[..] else { continue };
        // The files beside it come along, since it may import them.
        for path in &own {
            let Some(rest) = paths::inside(paths::parent(found), path) else { continue };
            let place = if path == *found { wanted.clone() } else { paths::join(paths::parent(wanted), rest) };
            if let Some(bytes) = work.files.get(path).filter(|_| has_room_for(&work.files, &place)).cloned() {
                work.files.insert(place, bytes);
            }
        }
        work.notes.push(format!("{found} was read as {wanted}, which the tests ask for."));
    }
}

fn are_namesakes(path: &str, other: &str) -> bool {
    paths::name(path).eq_ignore_ascii_case(paths::name(other))
}

/// A student who handed in two versions of a module should learn which one counted.
fn note_untested_copies(work: &mut Opened, own: &[String], reference: &[String], wanted: &str) {
    let is_copy = |path: &str| are_namesakes(names::without_suffix(path, true).as_deref().unwrap_or(path), wanted);
    let differs = |path: &str| work.files.get(path) != work.files.get(wanted);
    let others: Vec<&String> =
        own.iter().filter(|path| is_copy(path) && !reference.contains(path) && differs(path)).collect();
    if !others.is_empty() && paths::name(wanted) != "__init__.py" {
        work.notes.push(format!("The tests ask for {wanted}, so that was tested and not {}.", list(others)));
    }
}

/// A second copy of a class stops the compiler, and a scratch class named `Test` hides JUnit's own.
fn leave_out_clashing_classes(work: &mut Opened, own: &[String], wanted: &[&String]) {
    const JUNIT_NAMES: &str = "Test Assert Assertions Before BeforeEach After AfterEach Timeout";
    let hides_junit = |path: &str| {
        kinds::among(JUNIT_NAMES, paths::stem(path)) && wanted.iter().all(|file| paths::name(file) != paths::name(path))
    };
    let mut seen = HashSet::new();
    let mut is_copy = |path: &str| work.files.get(path).is_some_and(|bytes| !seen.insert(Digest::of(bytes)));
    let clashing: Vec<&String> =
        own.iter().filter(|path| paths::extension(path) == "java" && (hides_junit(path) || is_copy(path))).collect();
    if !clashing.is_empty() {
        work.notes.push(format!("Not built, being an exact copy or named like a class of JUnit: {}.", list(&clashing)));
        work.files.retain(|path, _| !clashing.contains(&path));
    }
}
