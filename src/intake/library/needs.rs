//! What the reference defines must come from the student, and not from a library that has the same name.

use std::collections::BTreeSet;

use crate::intake::opened::Refusal;
use crate::intake::paths;
use crate::model::language::Syntax;
use crate::store::files::Files;
use crate::text::escape::one_line;
use crate::text::source::java::{JavaFile, scan_java};
use crate::text::source::tokens::{Token, tokens};

/// Java's types with their packages, and Python's functions and classes with their modules. C's come from its build.
pub fn defined_by(files: &Files) -> Vec<String> {
    let defined = |(path, bytes): (&String, &Vec<u8>)| match Syntax::of_file(path) {
        Syntax::Java => full_names(&scan_java(bytes)),
        Syntax::Python => {
            let (all, module): (Vec<Token>, _) = (tokens(bytes, Syntax::Python).collect(), paths::stem(path));
            let is_at_top = |token: &Token| token.start == 0 || bytes[token.start - 1] == b'\n';
            let definitions =
                all.windows(2).filter(|pair| (pair[0].is("def") || pair[0].is("class")) && is_at_top(&pair[0]));
            definitions.map(|pair| format!("{module}.{}", pair[1].spelling())).collect()
        }
        _ => Vec::new(),
    };
    files.iter().flat_map(defined).collect()
}

fn full_names(file: &JavaFile) -> Vec<String> {
    file.types.iter().map(|name| [&file.package[..], std::slice::from_ref(name)].concat().join(".")).collect()
}

/// The student's files that hold the types which the tests take from the reference.
pub(super) fn java_files_needed(own: &Files, tests: &Files, needs: &[String]) -> Result<BTreeSet<String>, Refusal> {
    let scanned = |files: &Files| -> Vec<(String, JavaFile)> {
        let sources = files.iter().filter(|(path, _)| Syntax::of_file(path) == Syntax::Java);
        sources.map(|(path, bytes)| (path.clone(), scan_java(bytes))).collect()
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
fn uses(file: &JavaFile, bytes: &[u8], package: &str, name: &str) -> bool {
    let all: Vec<Token> = tokens(bytes, Syntax::Java).collect();
    let before = || all.windows(2).filter(|pair| pair[1].is(name)).map(|pair| pair[0]);
    let is_declared = before().any(|word| ["class", "interface", "enum", "record"].iter().any(|kind| word.is(kind)));
    let is_visible = match file
        .imports
        .iter()
        .find(|import| !import.is_star && import.path.last().is_some_and(|last| last == name))
    {
        Some(import) => import.path.join(".") == format!("{package}.{name}"),
        None => file.package.join(".") == package || file.imports.iter().any(|import| import.path.join(".") == package),
    };
    is_visible && !is_declared && before().any(|token| !token.is("."))
}
