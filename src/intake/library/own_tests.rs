//! Finds the tests that a student wrote, where the assignment asks for some.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use globset::{GlobBuilder, GlobSet};

use crate::intake::gather::Gathered;
use crate::intake::limits::Stop;
use crate::intake::rules::Rules;
use crate::intake::{kinds, paths};
use crate::model::language::Syntax;
use crate::store::files::Files;
use crate::text::words::fits;

/// Each file is built once for every fault, so their number is bounded.
const MOST_FILES: usize = 20;

/// The patterns match the end of a path, since a hand-in may be wrapped in any folders.
pub fn test_patterns(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let glob = |pattern: &String| GlobBuilder::new(&format!("**/{pattern}")).literal_separator(true).build();
    GlobSet::new(patterns.iter().map(glob).collect::<Result<Vec<_>, _>>()?)
}

/// Takes the student's test files out of their program. Each comes back by its path, with all the files that it needs.
pub fn take_own_tests(gathered: &mut Gathered, rules: &Rules) -> Result<BTreeMap<String, Files>, Stop> {
    let Some(asked) = &rules.tests.own else { return Ok(BTreeMap::new()) };
    let patterns = test_patterns(&asked.patterns).map_err(|error| Stop::Ours(error.into()))?;
    let is_named = |names: &[String], path: &str| names.iter().any(|name| fits(name, paths::name(path)));
    let is_companion = |path: &str| is_named(&asked.companions, path);
    let mut tests = Vec::from_iter(gathered.paths().filter(|path| patterns.is_match(path)).cloned());
    tests.sort();
    for path in &tests {
        gathered.take(path)?;
    }
    tests.retain(|path| gathered.files.contains_key(path));
    let root = paths::common_folder(gathered.files.keys().map(String::as_str)).to_owned();
    let shorten = |path: &str| paths::inside(&root, path).unwrap_or(path).to_owned();

    // The student's own solution must not come along, or it would be tested in place of the course's.
    let may_help = |path: &&String| match is_named(&rules.tests.reserved, path) {
        true => is_companion(path) || tests.contains(path),
        false => !asked.solution_stems.contains(&paths::fold(paths::stem(path))),
    };
    let helpers: BTreeSet<String> = gathered.paths().filter(may_help).cloned().collect();
    let is_run =
        |path: &&String| asked.extensions.iter().any(|own| own == paths::extension(path)) && !is_companion(path);
    let runnable: Vec<&String> = tests.iter().filter(is_run).collect();
    let too_many = runnable.iter().skip(MOST_FILES).map(|path| shorten(path));
    gathered.notes.add_list(&format!("Not run, because at most {MOST_FILES} files of tests count"), too_many);

    let (mut found, mut data) = (BTreeMap::new(), Files::new());
    let mut unused = tests.clone();
    for test in runnable.into_iter().take(MOST_FILES) {
        let is_above = |path: &&String| is_companion(path) && paths::inside(paths::parent(path), test).is_some();
        let mut needed: Vec<&String> = helpers.iter().filter(is_above).chain([test]).collect();
        let mut files = Files::new();
        while let Some(path) = needed.pop() {
            if files.contains_key(&shorten(path)) {
                continue;
            }
            // Any other helper may serve the student's program too.
            let is_among_tests =
                paths::parent(&shorten(path)).split('/').any(|folder| kinds::among("test tests", folder));
            unused.extend((is_among_tests || is_named(&rules.tests.reserved, path)).then(|| path.clone()));
            if let Some(text) = gathered.files.get(path) {
                let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
                let words: BTreeSet<&[u8]> = text.fields_with(|letter| !is_in_word(letter)).collect();
                let is_code = |other: &str| gathered.files.contains_key(other);
                needed.extend(helpers.iter().filter(|other| names(text, &words, other, is_code(other))));
            } else if !data.contains_key(path) {
                data.extend(gathered.read_data(path)?.map(|bytes| (path.clone(), bytes)));
            }
            files.extend(gathered.files.get(path).or(data.get(path)).map(|bytes| (shorten(path), bytes.clone())));
        }
        found.insert(shorten(test), files);
    }
    unused.iter().for_each(|path| gathered.set_aside(path));
    Ok(found)
}

/// Whether a source names this file, as an import, an include or a string would. A C source goes with its header.
fn names(source: &[u8], words: &BTreeSet<&[u8]>, path: &str, is_code: bool) -> bool {
    let (name, stem) = (paths::name(path), paths::stem(path));
    let has_name = || source.contains_str(name) && name != stem;
    match Syntax::of_file(path) {
        Syntax::C => has_name() || words.contains(stem.as_bytes()) && source.contains_str(format!("{stem}.h")),
        _ if is_code => words.contains(stem.as_bytes()),
        _ => has_name(),
    }
}
