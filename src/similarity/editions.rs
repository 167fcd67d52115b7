//! Recognises another edition of a provided header, such as last year's, which students hand in without writing it.

use std::collections::BTreeMap;
use std::slice;

use super::fingerprint::{Base, Fingerprint};
use super::{File, Specimen};

/// A file that is more times as long as the provided one holds more than its job.
const MAX_GROWTH: usize = 3;

/// A header with a provided one's name, little of its code and about its size, which several works have alike.
/// A header that was given out to be filled in keeps its code or outgrows it, and so is no edition.
///
/// Gives one copy of each edition, and how many have it.
pub fn other_editions<'a>(works: &'a [Specimen], base: &[File]) -> Vec<(&'a File, usize)> {
    let keys = |file: &File| Fingerprint::new(slice::from_ref(file), &Base::default()).keys;
    let mut editions: BTreeMap<Vec<u64>, (&File, usize)> = BTreeMap::new();
    let headers: BTreeMap<_, _> =
        base.iter().rev().filter(|file| is_header(file)).map(|file| (file.name(), file)).collect();
    for given in headers.into_values() {
        let mut given_keys = keys(given);
        given_keys.sort_unstable();
        let is_namesake = |file: &&File| file.name().eq_ignore_ascii_case(given.name());
        for file in works.iter().filter_map(|work| work.files.iter().find(is_namesake)) {
            let found = keys(file);
            let kept = found.iter().filter(|key| given_keys.binary_search(key).is_ok()).count();
            if kept * 2 < given_keys.len() && found.len() <= MAX_GROWTH * given_keys.len() {
                editions.entry(found).or_insert((file, 0)).1 += 1;
            }
        }
    }
    // With the edition itself among the base files, there is nothing left to recognise.
    for given in base.iter().filter(|file| is_header(file)) {
        editions.remove(&keys(given));
    }
    editions.into_values().filter(|&(_, holders)| holders > 1).collect()
}

fn is_header(file: &File) -> bool {
    [".h", ".hpp", ".hh", ".hxx"].iter().any(|ending| file.path.ends_with(ending))
}
