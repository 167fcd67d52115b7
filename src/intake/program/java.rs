//! Which Java files are compiled, given that editors keep tests and leftovers among the sources.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::intake::gather::Gathered;
use crate::intake::opened::{SecondChoice, Sources};
use crate::intake::paths;
use crate::intake::rules::{Rules, sources_of};
use crate::intake::supply::Supplied;
use crate::model::language::Language;
use crate::syntax::{self, Summary};
use crate::text::phrases::list;

const TEST_PACKAGES: [&str; 6] = ["org.junit", "junit.", "org.testng", "org.mockito", "org.hamcrest", "org.assertj"];

/// Fills in the main class and what is compiled.
pub fn arrange(
    sources: &mut Sources,
    language: &Language,
    gathered: &mut Gathered,
    rules: &Rules,
    supplied: &Supplied,
) {
    let scanned: BTreeMap<String, Arc<Summary>> =
        sources_of(language, &gathered.files).map(|(path, bytes)| (path.clone(), syntax::java(bytes))).collect();
    let main_class = scanned.get(&sources.main).and_then(|file| file.main_class.clone());
    let used = used_by(&sources.main, &scanned);
    let is_unused = |path: &str| !used.contains(path) && !supplied.contains(path);

    // A course that gives its own libraries may mean the student's tests to be built.
    let has_libraries = !language.paths.is_empty() || language.flags.iter().any(|flag| flag.contains(".jar"));
    let is_test = |path: &str| {
        let mut imports = scanned.get(path).into_iter().flat_map(|file| &file.imports);
        imports.any(|import| TEST_PACKAGES.iter().any(|package| import.path.join(".").starts_with(package)))
    };
    gathered.leave_out("Not built, being a test", rules, |path| !has_libraries && is_unused(path) && is_test(path));
    // The program runs from the class path, where a module's description can only stop the build.
    for path in scanned.keys().filter(|path| paths::name(path) == "module-info.java" && !has_libraries) {
        if scanned.len() > 1 && !supplied.contains(path) {
            gathered.set_aside(path);
        }
    }

    sources.compile = sources_of(language, &gathered.files).map(|(path, _)| path.clone()).collect();
    let (unused, needed): (Vec<String>, Vec<String>) =
        sources.compile.iter().cloned().partition(|path| is_unused(path));
    // Reflection can reach a class that no source names, so all are tried first.
    sources.second_choice = (main_class.is_some() && !unused.is_empty()).then(|| SecondChoice {
        compile: needed,
        note: format!(
            "Built without the files that the program does not use, since that failed with them: {}",
            list(unused)
        ),
    });
    sources.main_class =
        main_class.filter(|class| !class.is_empty()).unwrap_or_else(|| paths::stem(&sources.main).into());
}

/// `main`, and the files whose types it names, however indirectly. A file that is named after a type outranks a copy.
pub fn used_by<'a>(main: &'a str, scanned: &'a BTreeMap<String, Arc<Summary>>) -> BTreeSet<&'a str> {
    let mut homes: HashMap<&String, Vec<&str>> = HashMap::new();
    for (path, file) in scanned {
        file.types.iter().for_each(|name| homes.entry(name).or_default().push(path));
    }
    for (name, files) in &mut homes {
        if files.iter().any(|path| paths::stem(path) == *name) {
            files.retain(|path| paths::stem(path) == *name);
        }
    }
    let (mut used, mut waiting) = (BTreeSet::from([main]), vec![main]);
    while let Some(file) = waiting.pop().and_then(|path| scanned.get(path)) {
        let named = file.words.iter().filter(|word| !file.types.contains(word)).filter_map(|word| homes.get(word));
        waiting.extend(named.flatten().filter(|path| used.insert(path)));
    }
    used
}
