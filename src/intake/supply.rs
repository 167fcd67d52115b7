//! Checks that the required files were handed in, and adds the course's own.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;

use super::blob::Blob;
use super::gather::Gathered;
use super::item::Content;
use super::limits::Stop;
use super::rules::{BrokenRule, Rules};
use super::{kinds, paths};

/// Where the course's files went.
#[derive(Debug, Default)]
pub struct Supplied {
    /// Where the student had no copy.
    pub added: BTreeSet<String>,
    pub enforced: BTreeSet<String>,
}

impl Supplied {
    pub fn contains(&self, path: &str) -> bool {
        self.added.contains(path) || self.enforced.contains(path)
    }
}

/// The required files that are neither in `home` nor directly in a folder above it.
pub fn missing(rules: &Rules, gathered: &Gathered, home: &str) -> Vec<BrokenRule> {
    let near = |path: &&String| paths::inside(home, path).or(paths::inside(paths::parent(path), home)).is_some();
    let present: Vec<&String> = gathered.paths().filter(near).collect();
    let composed = |name: &str| name.nfc().collect::<String>();
    let is_present = |name: &str| {
        let ends_path = |rest: &str| rest.is_empty() || rest.ends_with('/');
        present.iter().any(|path| composed(path).strip_suffix(&composed(name)).is_some_and(ends_path))
    };
    rules.required.iter().filter(|name| !is_present(name)).cloned().map(BrokenRule::MissingFile).collect()
}

/// Puts the course's files beside the student's sources, or over their copies.
pub fn provide(rules: &Rules, gathered: &mut Gathered) -> Result<Supplied, Stop> {
    let by_depth = |path: &&String| (!rules.is_marker(path), !rules.compiles(path), path.matches('/').count());
    let beside = gathered.files.keys().min_by_key(by_depth).map_or("", |path| paths::parent(path)).to_owned();
    let mut supplied = Supplied::default();
    for file in &rules.provided {
        let is_copy = |path: &&String| paths::fold(paths::name(path)) == paths::fold(paths::name(&file.name));
        let mut copies: Vec<String> = gathered.files.keys().filter(is_copy).cloned().collect();
        let place = paths::join(&beside, &file.name);
        // An include can still reach a copy that was set aside.
        for (_, item) in gathered.spare.iter_mut().filter(|(path, _)| file.replace && is_copy(path)) {
            item.content = Content::Bytes(Blob::from_bytes(file.bytes.clone()));
        }
        let is_code = rules.is_for_build(&file.name) || kinds::named_like_source(&file.name);
        let take = if is_code { Gathered::take } else { Gathered::take_as_it_is };
        let is_starter = rules.is_library && rules.tests.reference.starters.contains(&file.name);
        if copies.is_empty() && !file.replace && (take(gathered, &place)? || is_starter) {
            continue;
        } else if copies.is_empty() {
            // Data, and files that the course always supplies, are not the student's to miss.
            if !file.replace && (is_code || rules.required.contains(&file.name)) {
                gathered.notes.add(format!("{} was missing, so the course's copy was supplied.", file.name));
            }
            gathered.spare.remove(&place);
            supplied.added.insert(place.clone());
            copies.push(place);
        } else if !file.replace {
            continue;
        }
        for path in copies {
            if gathered.files.insert(path.clone(), file.bytes.clone()).is_some_and(|old| old != file.bytes) {
                gathered.notes.add(format!("{path} was replaced by the course's copy."));
            }
            supplied.enforced.extend(file.replace.then_some(path));
        }
    }
    Ok(supplied)
}
