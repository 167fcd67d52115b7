//! Lays the files of a later attempt over those of an earlier one.

use std::collections::BTreeMap;

use crate::intake::hand_in::{HandIn, Provenance};
use crate::intake::item::Item;
use crate::intake::paths;
use crate::intake::rules::Rules;

/// The whole has the later time. It is `None` if either attempt cannot be unpacked.
pub fn join(earlier: &HandIn, later: &HandIn, rules: &Rules) -> Option<HandIn> {
    let (old, new) = (earlier.unpacked(rules).ok()?, later.unpacked(rules).ok()?);
    let (old_home, new_home) = (home_of(&old, rules), home_of(&new, rules));
    let mut items: BTreeMap<String, Item> = old.iter().map(|item| (item.path.clone(), item.clone())).collect();
    for item in &new {
        let beside = paths::join(old_home, paths::inside(new_home, &item.path).unwrap_or(&item.path));
        let is_namesake = |old: &&Item| paths::fold(paths::name(&old.path)) == paths::fold(paths::name(&item.path));
        // A corrected file takes the place of the only one of its name, wherever that lies.
        let path = match old.iter().filter(is_namesake).collect::<Vec<_>>()[..] {
            [only] => only.path.clone(),
            _ => beside,
        };
        items.insert(path.clone(), Item { path, ..item.clone() });
    }
    Some(HandIn { items: items.into_values().collect(), provenance: Provenance::Class, ..later.clone() })
}

/// The folder that holds all the sources, or with none all the files.
fn home_of<'a>(items: &'a [Item], rules: &Rules) -> &'a str {
    let paths = || items.iter().filter(|item| item.is_file()).map(|item| item.path.as_str());
    let has_sources = paths().any(|path| rules.is_for_build(path));
    paths::common_folder(paths().filter(|path| !has_sources || rules.is_for_build(path)))
}
