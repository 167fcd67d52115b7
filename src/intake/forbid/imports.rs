//! Finds the uses of forbidden modules, packages and their members in Python, Java and Rust.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::code::Code;
use crate::intake::paths;
use crate::model::language::Syntax;
use crate::store::files::Files;
use crate::text::source::import::Import;
use crate::text::source::tokens::Token;
use crate::text::source::{java, python, rust};

/// The parts of `java.util.*` or `std::collections`.
pub fn split(entry: &str) -> Vec<&str> {
    let path = entry.trim().trim_start_matches("import ").trim_start_matches("use ").trim_end_matches(';');
    path.split(['.', ':']).filter(|part| !["", "*"].contains(part)).collect()
}

/// The names that the program defines itself, which outrank those that a `*` imports.
pub fn own_types<'a>(program: &[Code<'a>]) -> HashSet<&'a [u8]> {
    let defines = |word: &[u8]| {
        matches!(word, b"class" | b"interface" | b"enum" | b"record" | b"struct" | b"trait" | b"type" | b"def" | b"fn")
    };
    let pairs = program.iter().flat_map(|code| code.tokens.windows(2));
    pairs.filter(|pair| defines(pair[0].text)).map(|pair| pair[1].text).collect()
}

pub fn uses(code: &Code, forbidden: &[String], own_types: &HashSet<&[u8]>, files: &Files) -> Vec<(usize, String)> {
    let mut imports = match code.syntax {
        _ if forbidden.is_empty() => return Vec::new(),
        Syntax::Python => [python::imports(code.bytes), imports_by_call(code)].concat(),
        Syntax::Java => java::scan_java(code.bytes).imports,
        Syntax::Rust => rust::imports(code.bytes),
        Syntax::C | Syntax::Other => return Vec::new(),
    };
    // Python finds the student's own queue.py before the standard one.
    let own_modules: BTreeSet<&str> = files.keys().flat_map(|path| path.split('/')).map(paths::stem).collect();
    let is_own = |import: &Import| match code.syntax {
        Syntax::Python => import.dots > 0 || import.path.first().is_some_and(|first| own_modules.contains(&**first)),
        _ => false,
    };
    imports.retain(|import| !is_own(import));
    let implied = ["java", "lang"].map(String::from);
    let mut starred: HashSet<&[String]> =
        imports.iter().filter(|import| import.is_star).map(|all| &*all.path).collect();
    starred.extend((code.syntax == Syntax::Java).then_some(&implied[..]));
    let bound: HashMap<&str, &[String]> = imports.iter().filter_map(Import::binding).collect();

    let mut found = Vec::new();
    for entry in forbidden {
        let wanted = split(entry);
        // A class's bare name means that class in any package but the student's own.
        let is_bare_class =
            code.syntax != Syntax::Python && matches!(wanted[..], [one] if one.starts_with(char::is_uppercase));
        let is_forbidden = |path: &[String]| match wanted[..] {
            [class] if is_bare_class => {
                let is_standard =
                    path.first().is_some_and(|first| ["java", "javax", "std", "alloc"].contains(&&**first));
                is_standard && path.iter().any(|part| part == class)
            }
            _ => path.len() >= wanted.len() && path.iter().zip(&wanted).all(|(part, wanted)| part == wanted),
        };
        let written = imports.iter().filter(|import| is_forbidden(&import.path)).map(|import| import.start);
        let used = chains(code).filter(|(_, chain)| match bound.get(&*chain[0]) {
            Some(path) => chain.len() > 1 && is_forbidden(&[path, &chain[1..]].concat()),
            // In Python a name that nothing imports is a variable.
            None if code.syntax != Syntax::Python && chain.len() > 1 && is_forbidden(chain) => true,
            None => {
                let names_it = |path: &&[String]| !is_forbidden(path) && is_forbidden(&[path, &chain[..]].concat());
                wanted.contains(&&*chain[0]) && !own_types.contains(chain[0].as_bytes()) && starred.iter().any(names_it)
            }
        });
        found.extend(written.chain(used.map(|(start, _)| start)).map(|start| (start, entry.clone())));
    }
    found
}

/// Each run of names with dots between them, or `::` in Rust, and where it starts.
fn chains<'a>(code: &'a Code) -> impl Iterator<Item = (usize, Vec<String>)> + 'a {
    let separator: &[u8] = if code.syntax == Syntax::Rust { b"::" } else { b"." };
    let step = separator.len() + 1;
    let continues = move |index: usize| {
        let marks = (1..step).all(|back| code.near(index, -(back as isize)) == &separator[..1]);
        marks && (code.syntax != Syntax::Rust || code.is_word_near(index, -(step as isize)))
    };
    let starts = (0..code.tokens.len()).filter(move |&index| code.tokens[index].is_word() && !continues(index));
    starts.map(move |first| {
        let later = (first + step..).step_by(step).take_while(|&index| code.is_word_near(index, 0) && continues(index));
        let names = [first].into_iter().chain(later).map(|index| code.tokens[index].spelling().into_owned());
        (code.tokens[first].start, names.collect())
    })
}

/// Such as `__import__("heapq")`.
fn imports_by_call(code: &Code) -> Vec<Import> {
    let calls = code
        .tokens
        .windows(3)
        .filter(|call| (call[0].is("__import__") || call[0].is("import_module")) && call[1].is("("));
    let import = |call: &[Token]| Import {
        path: call[2].spelling().trim_matches(['"', '\'']).split('.').map(String::from).collect(),
        start: call[0].start,
        ..Import::default()
    };
    calls.filter(|call| !call[2].is_word()).map(import).collect()
}
