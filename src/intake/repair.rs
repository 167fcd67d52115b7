//! Renames files whose names have only one meaning.

use std::collections::BTreeMap;

use super::gather::Gathered;
use super::names::{hidden_extension, without_suffix};
use super::paths;
use super::rules::Rules;
use crate::model::language::Syntax;
use crate::text::source::java::scan_java;

/// `uploads` are the files whose names Canvas may have changed.
pub fn names(gathered: &mut Gathered, rules: &Rules, uploads: &[&str]) {
    let has_source = gathered.files.keys().any(|path| rules.compiles(path));
    rename(gathered, "without the ending .txt", |path, _| {
        hidden_extension(path, rules).filter(|name| !has_source || !rules.compiles(name)).map(String::from)
    });
    let unused: Vec<String> = gathered.files.keys().filter(|path| !rules.takes(path)).cloned().collect();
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
        let class = (rules.entry_of(path) == Some(Syntax::Java)).then(|| scan_java(bytes).public_class)??;
        paths::resolve(paths::parent(path), &format!("{class}.java"))
    });
}

/// Renames only where no other file has or wants the new name.
fn rename(gathered: &mut Gathered, how: &str, new_name: impl Fn(&str, &[u8]) -> Option<String>) {
    let mut wishes: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let spare = gathered.spare.keys().map(|path| (path, &[][..])).filter(|(path, _)| !path.contains('/'));
    for (path, bytes) in gathered.files.iter().map(|(path, bytes)| (path, &bytes[..])).chain(spare) {
        if let Some(new) = new_name(path, bytes).filter(|new| new != path) {
            wishes.entry(new).or_default().push(path.clone());
        }
    }
    for (new, olds) in wishes {
        let [old] = &olds[..] else { continue };
        if gathered.files.contains_key(&new) || gathered.spare.contains_key(&new) {
            continue;
        }
        if let Some(bytes) = gathered.files.remove(old) {
            gathered.notes.add(format!("{old} was read as {}, {how}.", paths::name(&new)));
            gathered.files.insert(new, bytes);
        } else if let Some(item) = gathered.spare.remove(old) {
            // It may be a required file, or one that a source includes.
            gathered.spare.insert(new, item);
        }
    }
}
