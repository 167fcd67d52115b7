//! Leaves out the folders that hold something other than the program: old versions, tests and other homework.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::gather::Gathered;
use super::rules::Rules;
use super::{kinds, paths, program};
use crate::model::language::Syntax;
use crate::store::files::Files;
use crate::syntax::{self, Summary};

/// Sets aside what lies outside the required folder, or in a folder such as `old`, if a program is left.
/// Returns the required folder when that holds the program.
pub fn leave_out(gathered: &mut Gathered, rules: &Rules, has_driver: bool) -> String {
    let may_start = |(path, bytes): &(&String, &Vec<u8>)| has_driver || program::may_start(path, bytes, rules);
    let mut starts: Vec<String> = gathered.files.iter().filter(may_start).map(|(path, _)| path.clone()).collect();
    let root = paths::common_folder(gathered.files.keys().map(String::as_str)).to_owned();
    let packages = package_names(&gathered.files, rules);
    let is_side = |path: &str| {
        let mut names = paths::folders(path).filter(|folder| folder.len() > root.len()).map(paths::name);
        names.any(|name| kinds::is_side_folder(name) && !packages.contains(&paths::fold(name)))
    };
    // A build file says for itself which folders it needs.
    if starts.iter().any(|path| !is_side(path)) && !starts.iter().any(|path| rules.is_marker(path)) {
        starts.retain(|path| !is_side(path));
        gathered.leave_out("Not built, because of the folder that it lies in", rules, is_side);
    }
    let mut homes: Vec<&str> = starts.iter().filter_map(|path| rules.home_of(path)).collect();
    homes.dedup();
    let [home] = homes[..] else { return String::new() };
    let is_outside = |path: &str| paths::inside(home, path).is_none() && !rules.is_marker(path);
    gathered.leave_out(&format!("Not built, because it lies outside {home}/"), rules, is_outside);
    home.into()
}

/// Folded. A folder of such a name is a package or a module, whatever else its name suggests.
fn package_names(files: &Files, rules: &Rules) -> BTreeSet<String> {
    let (mut names, mut java) = (Vec::new(), Vec::new());
    for (path, bytes) in files {
        match rules.syntax_of(path) {
            Some(Syntax::Python | Syntax::Other) => {
                names.extend(syntax::python(bytes).imports.iter().flat_map(|import| import.path.clone()))
            }
            Some(Syntax::Rust) => names.extend(syntax::rust(bytes).modules.clone()),
            Some(Syntax::Java) => java.push(syntax::java(bytes)),
            _ => {}
        }
    }
    names.extend(java_packages(&java).map(String::from));
    names.iter().map(|name| paths::fold(name)).collect()
}

/// The parts of the packages that are imported, that are used by a full name, or that every start lies in.
fn java_packages(files: &[Arc<Summary>]) -> impl Iterator<Item = &str> {
    let imported = files.iter().flat_map(|file| &file.imports).flat_map(|import| &import.path).map(String::as_str);
    let qualified: HashSet<&(String, String)> = files.iter().flat_map(|file| &file.qualified).collect();
    let is_used_in_full = move |file: &&Arc<Summary>| {
        let is_used = |last: &String| file.types.iter().any(|name| qualified.contains(&(last.clone(), name.clone())));
        file.package.last().is_some_and(is_used)
    };
    let starts = || files.iter().filter(|file| file.main_class.is_some());
    let first_package = starts().take(1).flat_map(|file| &file.package);
    let shared = first_package.filter(move |part| starts().all(|file| file.package.contains(part)));
    imported
        .chain(files.iter().filter(is_used_in_full).flat_map(|file| &file.package).chain(shared).map(String::as_str))
}
