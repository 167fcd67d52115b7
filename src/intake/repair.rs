//! Renames files whose names have only one meaning.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::gather::Gathered;
use super::item::Item;
use super::names::{hidden_extension, without_suffix};
use super::notes::Notes;
use super::rules::Rules;
use super::{kinds, paths};
use crate::model::language::Syntax;
use crate::syntax;

const LONGEST_COMPARED: u64 = 1 << 20;

/// Canvas gives a second `main.py` the name `main-1.py`. Of such versions only the last upload is kept. `uploads` are in
/// the order in which they were made.
pub fn latest_uploads(uploads: &[Item], rules: &Rules, notes: &mut Notes) -> Vec<Item> {
    let text = |item: &Item| item.read(LONGEST_COMPARED).unwrap_or_default();
    let is_version_of = |copy: &Item, first: &Item| {
        // Two C sources may be parts of one program, unless they define the same function.
        let is_part =
            || rules.syntax_of(&first.path) == Some(Syntax::C) && !share_a_function(&text(copy), &text(first));
        let is_named = || rules.names(&copy.path) || uploads.iter().any(|item| text(item).contains_str(&copy.path));
        without_suffix(&copy.path, true).as_ref() == Some(&first.path)
            && (rules.is_for_build(&first.path) && !is_part() && !is_named() || kinds::named_like_archive(&first.path))
    };
    let mut older = BTreeSet::new();
    for first in uploads {
        let versions = uploads.iter().filter(|item| std::ptr::eq(*item, first) || is_version_of(item, first));
        older.extend(versions.rev().skip(1).map(|item| &item.path));
    }
    notes.add_list("Not used, because a file of the same name was uploaded later", &older);
    uploads.iter().filter(|item| !older.contains(&item.path)).cloned().collect()
}

fn share_a_function(one: &[u8], other: &[u8]) -> bool {
    let heads = |text: &[u8]| -> BTreeSet<Vec<u8>> {
        let at_margin = text.lines().filter(|line| line.first().is_some_and(u8::is_ascii_alphabetic));
        let defining = at_margin.filter(|line| !line.starts_with(b"static") && !line.trim_ascii_end().ends_with(b";"));
        defining.filter_map(|line| Some(line.split_once_str("(")?.0.into())).collect()
    };
    !heads(one).is_disjoint(&heads(other))
}

/// `uploads` are the files whose names Canvas may have changed.
pub fn names(gathered: &mut Gathered, rules: &Rules, uploads: &[&str]) {
    let has_source = gathered.files.keys().any(|path| rules.compiles(path));
    rename(gathered, "without the ending .txt", |path, _| {
        hidden_extension(path, rules).filter(|name| !has_source || !rules.compiles(name)).map(String::from)
    });
    let unused: Vec<String> = gathered.files.keys().filter(|path| !rules.is_for_build(path)).cloned().collect();
    unused.iter().for_each(|path| gathered.set_aside(path));

    let text: String = match gathered.files.keys().any(|path| without_suffix(path, true).is_some()) {
        true => gathered.files.values().map(|bytes| String::from_utf8_lossy(bytes)).collect(),
        false => String::new(),
    };
    let is_real =
        |path: &str| rules.names(paths::name(path)) || text.contains(&format!("#include \"{}\"", paths::name(path)));
    rename(gathered, "without the suffix that an upload or download adds", |path, _| {
        without_suffix(path, uploads.contains(&path)).filter(|_| !is_real(path))
    });
    rename(gathered, "with its extension in lower case", |path, _| {
        let extension = paths::extension(path);
        let stem = path.strip_suffix(extension).filter(|_| !rules.lists(extension) && !rules.is_marker(path))?;
        Some(format!("{stem}{}", extension.to_lowercase()))
    });
    rename(gathered, "after its public class", |path, bytes| {
        let class =
            (rules.syntax_of(path) == Some(Syntax::Java)).then(|| syntax::java(bytes).public_class.clone())??;
        paths::resolve(paths::parent(path), &format!("{class}.java"))
    });
}

fn rename(gathered: &mut Gathered, how: &str, new_name: impl Fn(&str, &[u8]) -> Option<String>) {
    let spare = gathered.spare.keys().map(|path| (path, &[][..])).filter(|(path, _)| !path.contains('/'));
    let files = gathered.files.iter().map(|(path, bytes)| (path, &bytes[..])).chain(spare);
    gathered.rename(files.filter_map(|(path, bytes)| Some((path.clone(), new_name(path, bytes)?))).collect(), how);
}
