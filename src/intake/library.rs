//! A submission as unit tests see it: code with no start of its own, to which one test file at a time is added.

use std::collections::HashSet;

use regex::bytes::Regex;

use super::gather::Gathered;
use super::limits::Stop;
use super::opened::{DataFiles, Opened, Refusal, SecondChoice, Sources};
use super::program::c_family::outermost;
use super::program::java::used_by;
use super::rules::{Rules, is_source};
use super::supply::Supplied;
use super::{encoding, includes, kinds, names, paths};
use crate::model::language::{Language, Syntax};
use crate::store::digest::Digest;
use crate::store::files::{Files, has_room_for};
use crate::text::phrases::list;
use crate::text::source::c::{Truth, scan_c};
use crate::text::source::java::scan_java;
use crate::text::words::fits;

/// Leaves out the student's own tests, their copies of the course's, and what would change how tests run.
pub(super) fn set_tests_aside(gathered: &mut Gathered, rules: &Rules) {
    let tests = &rules.tests;
    if tests.copies.is_empty() {
        return;
    }
    let pattern = tests.pattern.as_ref().and_then(|pattern| Regex::new(pattern).ok());
    let (mut copies, mut others) = (Vec::new(), Vec::new());
    for (path, bytes) in &gathered.files {
        let name = paths::name(path);
        if tests.copies.contains(&(name.to_owned(), Digest::of(bytes))) {
            copies.push(path.clone());
        } else if rules.is_library && tests.reserved.iter().any(|reserved| fits(reserved, name))
            || pattern.as_ref().is_some_and(|pattern| pattern.is_match(bytes))
                && !tests.own_names.iter().any(|own| own == name)
        {
            others.push(path.clone());
        }
    }
    gathered.notes.add_list("Not used, because the course brings its own tests", &others);
    copies.iter().chain(&others).for_each(|path| gathered.set_aside(path));
}

/// The tests may use any of the student's files, so all count as compiled.
pub(super) fn sources(files: &Files, language: &Language) -> Sources {
    Sources { language: language.name.clone(), compile: files.keys().cloned().collect(), ..Sources::default() }
}

/// The end of `outer`, the path of the folder `root` that holds all the files, that the tests import as a package.
pub(super) fn package_to_keep(files: &Files, root: &str, outer: &str, rules: &Rules) -> String {
    let inner = || files.keys().filter_map(|path| paths::inside(root, path));
    let is_inside = |name: &str| inner().any(|path| path.split('/').next().map(paths::stem) == Some(name));
    // The name of a student's or a reference's own folder may be that of a module by chance.
    let folders: Vec<&str> = if inner().any(|path| path == "__init__.py") { outer } else { root }.split('/').collect();
    let start = folders.iter().rposition(|folder| rules.tests.imports.contains(*folder) && !is_inside(folder));
    start.map_or_else(String::new, |start| folders[start..].join("/"))
}

/// Puts the student's files where the reference has them, since the tests find them by name.
pub fn arrange(work: &mut Opened, reference: &[String], rules: &Rules) {
    let is_own = |path: &&String| rules.provided.iter().all(|file| file.name != paths::name(path));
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

/// A second copy of a class stops the compiler, and a scratch class named `Test` hides JUnit's from `import org.junit.*`.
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

/// The student's `work` and `data` with the course's `added` files over them, and what to compile beside the test file.
pub fn with_test_file(
    work: Files,
    data: &DataFiles,
    added: Files,
    test_file: &str,
    language: &Language,
) -> Result<(Files, Sources), Refusal> {
    let rules = Rules { languages: vec![language.clone()], ..Rules::default() };
    let mut gathered = Gathered::new();
    let (code, added_data): (Files, Files) = added.into_iter().partition(|(path, _)| rules.is_for_build(path));
    // Java has one class of a name, in whichever folder its file lies.
    let is_replaced =
        |path: &str| language.entry == Syntax::Java && code.keys().any(|added| paths::name(added) == paths::name(path));
    let work: Files = work.into_iter().filter(|(path, _)| !is_replaced(path)).collect();
    gathered.files = code;
    encoding::convert_to_utf8(&mut gathered.files, &rules, &mut gathered.notes);
    let data = [&data.handed_in, &data.provided, &data.resources].into_iter().flatten();
    for (path, bytes) in
        added_data.into_iter().chain(work).chain(data.map(|(path, bytes)| (path.clone(), bytes.clone())))
    {
        if has_room_for(&gathered.files, &path) && !path.starts_with(".grader") && path != ".seal" {
            gathered.files.insert(path, bytes);
        }
    }

    let graph = includes::resolve(&mut gathered, &rules, &Supplied::default()).map_err(|stop| match stop {
        Stop::Refused(cause) => Refusal::Unusable(cause),
        Stop::Ours(error) => Refusal::Unusable(format!("{error:#}")),
    })?;
    let is_compiled = |path: &&str| is_source(language, path) || language.entry == Syntax::C && path.ends_with(".c");
    let others = gathered.files.keys().map(String::as_str).filter(is_compiled).filter(|path| *path != test_file);
    let sources: Vec<&str> = [test_file].into_iter().chain(others).collect();
    let compile = outermost(&sources, &graph).into_iter().filter(|path| *path != test_file);
    let mut compile: Vec<String> = compile.map(String::from).collect();
    if language.entry == Syntax::C {
        // Where two sources define one name, the linker is given the first. That should be no driver and no old copy.
        let included = graph.reach(test_file);
        let has_header = |path: &str| included.iter().any(|header| paths::stem(header) == paths::stem(path));
        let has_main =
            |path: &str| gathered.files.get(path).is_some_and(|bytes| scan_c(bytes).defines_main != Truth::No);
        let mut ranked: Vec<_> =
            compile.into_iter().map(|path| (!has_header(&path), has_main(&path), path.len(), path)).collect();
        ranked.sort();
        compile = ranked.into_iter().map(|(.., path)| path).collect();
    }
    let is_java = language.entry == Syntax::Java;
    let sources = Sources {
        language: language.name.clone(),
        second_choice: is_java.then(|| only_used_classes(&gathered.files, test_file, &compile)).flatten(),
        compile,
        main: test_file.into(),
        main_class: paths::stem(test_file).into(),
        ..Sources::default()
    };
    Ok((gathered.files, sources))
}

/// A mistake in a class that the test file never reaches should not cost its tests.
fn only_used_classes(files: &Files, test_file: &str, all: &[String]) -> Option<SecondChoice> {
    let sources = files.iter().filter(|(path, _)| *path == test_file || all.contains(path));
    let scanned = sources.map(|(path, bytes)| (path.clone(), scan_java(bytes))).collect();
    let used = used_by(test_file, &scanned);
    let compile: Vec<String> = all.iter().filter(|path| used.contains(path.as_str())).cloned().collect();
    (compile.len() < all.len()).then(|| SecondChoice { compile, note: String::new() })
}
