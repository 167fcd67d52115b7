//! Finds the uses of forbidden modules, packages and their members in Python, Java and Rust.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::code::Code;
use super::keys::{CodeRule, path_parts};
use super::names::Program;
use crate::intake::paths;
use crate::model::language::Syntax;
use crate::store::files::Files;
use crate::syntax::{Import, Truth};

pub fn uses(program: &Program, file: usize, rule: &CodeRule, files: &Files) -> Vec<(usize, String, Truth)> {
    let code = &program.files[file];
    if rule.imports.is_empty() || code.syntax == Syntax::Other {
        return Vec::new();
    }
    let mut imports = code.source.summary().imports.clone();
    // What the program defines itself outranks what a `*` imports.
    let is_defined = |name: &[u8]| program.types.contains(name) || program.functions.contains_key(name);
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
    for entry in &rule.imports {
        let wanted = path_parts(entry);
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
            // The import stands for the uses of its name, unless the rule is only for some functions.
            Some(path) => (chain.len() > 1 || !rule.within.is_empty()) && is_forbidden(&[path, &chain[1..]].concat()),
            // In Python a name that nothing imports is a variable.
            None if code.syntax != Syntax::Python && chain.len() > 1 && is_forbidden(chain) => true,
            None => {
                let names_it = |path: &&[String]| !is_forbidden(path) && is_forbidden(&[path, &chain[..]].concat());
                wanted.contains(&&*chain[0]) && !is_defined(chain[0].as_bytes()) && starred.iter().any(names_it)
            }
        });
        found.extend(written.map(|start| (start, entry.clone(), Truth::Yes)));
        let is_sure = |name: &str| bound.contains_key(name) || !program.unsure.contains(name.as_bytes());
        found.extend(
            used.map(|(start, chain)| (start, entry.clone(), Truth::sure_if(chain.len() > 1 || is_sure(&chain[0])))),
        );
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
