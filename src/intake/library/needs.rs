//! What the reference defines must come from the student, and not from a library that has the same name.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::intake::opened::Refusal;
use crate::intake::paths;
use crate::model::language::Syntax;
use crate::store::files::Files;
use crate::syntax::{self, Summary};
use crate::text::escape::one_line;

/// Java's types with their packages, and Python's functions and classes with their modules. C's come from its build.
pub fn defined_by(files: &Files) -> Vec<String> {
    let defined = |(path, bytes): (&String, &Vec<u8>)| match Syntax::of_file(path) {
        Syntax::Java => full_names(&syntax::java(bytes)),
        Syntax::Python => {
            syntax::python(bytes).types.iter().map(|name| format!("{}.{name}", paths::stem(path))).collect()
        }
        _ => Vec::new(),
    };
    files.iter().flat_map(defined).collect()
}

fn full_names(file: &Summary) -> Vec<String> {
    file.types.iter().map(|name| [&file.package[..], std::slice::from_ref(name)].concat().join(".")).collect()
}

/// The student's files that hold the types which the tests take from the reference.
pub(super) fn java_files_needed(own: &Files, tests: &Files, needs: &[String]) -> Result<BTreeSet<String>, Refusal> {
    let scanned = |files: &Files| -> Vec<(String, Arc<Summary>)> {
        let sources = files.iter().filter(|(path, _)| Syntax::of_file(path) == Syntax::Java);
        sources.map(|(path, bytes)| (path.clone(), syntax::java(bytes))).collect()
    };
    let (given, own, mut needed) = (scanned(tests), scanned(own), BTreeSet::new());
    for full_name in needs {
        let (package, name) = full_name.rsplit_once('.').unwrap_or(("", full_name));
        let is_given = given.iter().any(|(_, file)| full_names(file).contains(full_name));
        if is_given || !given.iter().any(|(path, file)| uses(file, &tests[path], package, name)) {
            continue;
        }
        let homes = || own.iter().filter(|(_, file)| file.types.iter().any(|own| own == name));
        if let Some((path, _)) = homes().find(|(_, file)| file.package.join(".") == package) {
            needed.insert(path.clone());
            continue;
        }
        let line = |package: &str| {
            if package.is_empty() { "no package line".into() } else { format!("the line `package {package};`") }
        };
        let cause = match homes().next() {
            Some((path, file)) => {
                format!("{path} has {}, and the tests expect {}.", line(&file.package.join(".")), line(package))
            }
            None => format!("The tests need your own {name}, and none of your files defines it."),
        };
        return Err(Refusal::Lacking { name: name.into(), cause: one_line(cause) });
    }
    Ok(needed)
}

/// Whether `name` in this file means the type of that name in `package`.
fn uses(file: &Summary, bytes: &[u8], package: &str, name: &str) -> bool {
    let source = syntax::read(Syntax::Java, "", bytes);
    let is_named = source.tokens().array_windows().any(|[before, word]| word.is(name) && !before.is("."));
    let is_declared = file.types.iter().chain(&file.inner_types).any(|own| own == name);
    let is_visible = match file
        .imports
        .iter()
        .find(|import| !import.is_star && import.path.last().is_some_and(|last| last == name))
    {
        Some(import) => import.path.join(".") == format!("{package}.{name}"),
        None => file.package.join(".") == package || file.imports.iter().any(|import| import.path.join(".") == package),
    };
    is_visible && !is_declared && is_named
}
