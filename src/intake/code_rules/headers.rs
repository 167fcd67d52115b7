//! Finds the uses of forbidden headers in C and C++: their includes, and the names that they declare.

use std::collections::HashSet;

use super::keys::header_name;
use super::names::{Meaning, Program};
use super::standard_names::{cpp_name, declared_by};
use crate::intake::paths;
use crate::store::files::Files;
use crate::syntax::Truth;

pub fn uses(program: &Program, file: usize, forbidden: &[String], files: &Files) -> Vec<(usize, String, Truth)> {
    let (code, mut found) = (&program.files[file], Vec::new());
    for header in forbidden.iter().map(|entry| header_name(entry)) {
        let is_own_file =
            |name: &str| paths::resolve(paths::parent(code.path), name).is_some_and(|path| files.contains_key(&path));
        let includes = code.source.directives.includes.iter();
        found.extend(
            includes
                .filter(|include| cpp_name(&include.name) == cpp_name(header))
                .filter(|include| !(include.is_quoted && is_own_file(&include.name)))
                .map(|include| (include.span.start, format!("<{}>", include.name), Truth::Yes)),
        );
        let (types, functions) = declared_by(header);
        let [types, functions] =
            [types, functions].map(|names| names.split(' ').map(str::as_bytes).collect::<HashSet<_>>());
        for (index, token) in code.tokens.iter().enumerate() {
            let is_type = types.contains(token.text);
            if is_type || functions.contains(token.text) {
                let truth = is_standard(program, file, index, is_type);
                found.push((token.start, format!("{} from <{header}>", token.spelling()), truth));
            }
        }
    }
    found
}

/// Whether the name at `index` means the standard library's type or function.
fn is_standard(program: &Program, file: usize, index: usize, is_type: bool) -> Truth {
    let code = &program.files[file];
    let [name, after] = [0, 1].map(|distance| code.near(index, distance));
    if let Some(qualifier) = code.qualifier(index).map(|at| code.tokens[at].text) {
        let scope = program.namespaces.get(qualifier).copied().unwrap_or(qualifier);
        let is_standard = code.near(index, -1) == b":" && matches!(scope, b"std" | b"pmr" | b"ranges");
        return if is_standard { Truth::Yes } else { Truth::No };
    }
    let is_used = match is_type {
        true => code.is_word_near(index, 1) || matches!(after, b"<" | b"&" | b"*"),
        false => after == b"(",
    };
    match program.meaning(file, index) {
        Meaning::Foreign if is_used && !program.types.contains(name) => Truth::sure_if(!program.unsure.contains(name)),
        _ => Truth::No,
    }
}
