//! Gives files the names by which a Makefile or a source asks for them, where the student's machine saw no difference.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::gather::Gathered;
use super::rules::Rules;
use super::{kinds, legacy, paths};
use crate::model::language::Syntax;
use crate::syntax;

/// Each name outside ASCII is encoded in several ways, so their number is bounded.
const MOST_FOREIGN_NAMES: usize = 2_000;

#[derive(Default)]
struct Spellings {
    /// A file that is mentioned just as it is named keeps its name.
    exact: BTreeSet<String>,
    /// The names that are asked for, by the folded form of the name that their file may have.
    wanted: BTreeMap<String, BTreeSet<String>>,
}

impl Spellings {
    fn want(&mut self, name: &str, also_as: Vec<String>) {
        self.exact.insert(name.into());
        for form in also_as.iter().map(String::as_str).chain([name]) {
            self.wanted.entry(paths::fold(form)).or_default().insert(name.into());
        }
    }

    fn read_build_file(&mut self, text: &str) {
        for word in text.split(|character: char| !character.is_alphanumeric() && !"_-+./".contains(character)) {
            for part in word.split('/') {
                self.exact.extend([part.into(), paths::stem(part).into()]);
                // A bare word is more often a variable or a target than a file.
                if word.contains(['.', '/']) {
                    self.want(part, Vec::new());
                }
                if paths::extension(part) == "o" {
                    self.want(paths::stem(part), Vec::new());
                }
            }
        }
    }

    fn read_foreign_names(&mut self, path: &str, bytes: &[u8]) {
        let source = syntax::read(Syntax::of_file(path), path, bytes);
        let included = source.directives.includes.iter().map(|include| &bytes[include.span.clone()]);
        for text in source.tokens().iter().map(|token| token.text).chain(included) {
            for name in text.split(|byte| b"\"'/<>".contains(byte)) {
                if !name.is_ascii() && name.len() < 256 && self.exact.len() < MOST_FOREIGN_NAMES {
                    let spelling = legacy::windows_name(name);
                    if !self.exact.contains(&spelling) {
                        self.want(&spelling, legacy::zip_spellings(name));
                    }
                }
            }
        }
    }

    fn only(&self, name: &str) -> Option<&String> {
        let wanted = self.wanted.get(&paths::fold(name)).filter(|_| !self.exact.contains(name))?;
        wanted.first().filter(|_| wanted.len() == 1)
    }

    /// An import or an object file names a source without its extension.
    fn respell(&self, name: &str) -> String {
        let by_stem = || Some(format!("{}.{}", self.only(paths::stem(name))?, paths::extension(name)));
        let is_source = kinds::named_like_source(name) && !self.exact.contains(name);
        self.only(name).cloned().or_else(|| by_stem().filter(|_| is_source)).unwrap_or_else(|| name.into())
    }
}

pub fn respell(gathered: &mut Gathered, rules: &Rules) {
    let has_foreign_names = gathered.paths().any(|path| !path.is_ascii());
    let mut spellings = Spellings::default();
    for (path, bytes) in &gathered.files {
        if rules.is_marker(path) {
            spellings.exact.insert(paths::name(path).into());
            spellings.read_build_file(&bytes.to_str_lossy());
            continue;
        } else if rules.syntax_of(path) == Some(Syntax::Rust) {
            spellings.exact.insert("main".into());
            syntax::rust(bytes).modules.iter().for_each(|module| spellings.want(module, Vec::new()));
        }
        if has_foreign_names {
            spellings.read_foreign_names(path, bytes);
        }
    }
    if spellings.wanted.is_empty() {
        return;
    }
    let respelled = |path: &String| {
        let parts: Vec<String> = path.split('/').map(|name| spellings.respell(name)).collect();
        Some((path.clone(), paths::safe(&parts.join("/"))?))
    };
    gathered.rename(gathered.paths().filter_map(respelled).collect(), "as the other files spell it");
}
