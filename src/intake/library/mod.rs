//! A submission as unit tests see it: code with no start of its own, to which one test file at a time is added.

mod needs;
mod outline;
mod own_tests;
mod with_tests;

use std::collections::HashSet;

pub use needs::defined_by;
pub(super) use outline::arrange;
pub use outline::outline;
pub(super) use own_tests::take_own_tests;
pub use own_tests::test_patterns;
pub use with_tests::{HEADER, TestCode, with_tests};

use super::gather::Gathered;
use super::opened::Sources;
use super::paths;
use super::rules::Rules;
use crate::model::language::{Language, Syntax};
use crate::store::digest::Digest;
use crate::store::files::Files;
use crate::syntax;
use crate::text::words::fits;

/// Leaves out the student's own tests, their copies of the course's, and what would change how tests run.
pub(super) fn set_tests_aside(gathered: &mut Gathered, rules: &Rules) {
    let tests = &rules.tests;
    if tests.copies.is_empty() {
        return;
    }
    let pattern = tests.pattern.as_ref().and_then(|pattern| crate::text::pattern::Pattern::new(pattern).ok());
    let scripts = gathered.files.iter().filter(|(path, _)| Syntax::of_file(path) == Syntax::Python);
    let imported: HashSet<String> =
        scripts.flat_map(|(_, bytes)| syntax::python(bytes).imports.clone()).flat_map(|import| import.path).collect();
    let (mut copies, mut others, mut namesakes) = (Vec::new(), Vec::new(), Vec::new());
    for (path, bytes) in &gathered.files {
        let (name, stem) = (paths::name(path), paths::stem(path));
        let is_work = tests.reference.has_file_named(name);
        // A name that only fits a pattern for tests may be that of a module which the code needs.
        let is_needed = is_work || imported.contains(stem) || tests.imports.contains(stem);
        let is_reserved = |reserved: &String| reserved == name || fits(reserved, name) && !is_needed;
        if tests.copies.contains(&(name.to_owned(), Digest::of(bytes))) {
            copies.push(path.clone());
        } else if rules.is_library && tests.reserved.iter().any(is_reserved)
            || !is_work
                && pattern.as_ref().is_some_and(|pattern| pattern.search(bytes).is_ok_and(|found| found.is_some()))
        {
            others.push(path.clone());
        } else if rules.is_library && tests.visible.iter().any(|given| takes_place_of(given, path)) {
            namesakes.push(path);
        }
    }
    gathered.notes.add_list("Replaced in the tests by the course's file of that name", &namesakes);
    gathered.notes.add_list("Not used, because the course brings its own tests", &others);
    copies.iter().chain(&others).for_each(|path| gathered.set_aside(path));
}

/// Java has one class of a name, in whichever folder its file lies.
fn takes_place_of(given: &str, own: &str) -> bool {
    given == own || Syntax::of_file(own) == Syntax::Java && paths::name(given) == paths::name(own)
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
