//! Renames files whose names have only one meaning.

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
        let class = (rules.syntax_of(path) == Some(Syntax::Java)).then(|| scan_java(bytes).public_class)??;
        paths::resolve(paths::parent(path), &format!("{class}.java"))
    });
}

fn rename(gathered: &mut Gathered, how: &str, new_name: impl Fn(&str, &[u8]) -> Option<String>) {
    let spare = gathered.spare.keys().map(|path| (path, &[][..])).filter(|(path, _)| !path.contains('/'));
    let files = gathered.files.iter().map(|(path, bytes)| (path, &bytes[..])).chain(spare);
    gathered.rename(files.filter_map(|(path, bytes)| Some((path.clone(), new_name(path, bytes)?))).collect(), how);
}
