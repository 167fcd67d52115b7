//! Reads from a Java file its classes and the names that it uses.

use std::collections::{BTreeSet, HashSet};

use super::import::Import;
use super::syntax::Syntax;
use super::tokens::{Token, tokens};

/// In how many Java classes a `main` is still looked for.
const DEEPEST_MAIN: usize = 8;

#[derive(Debug, Default)]
pub struct JavaFile {
    /// With its package.
    pub main_class: Option<String>,
    pub public_class: Option<String>,
    pub package: Vec<String>,
    pub imports: Vec<Import>,
    /// The classes, interfaces, enums and records at the top level.
    pub types: Vec<String>,
    pub words: BTreeSet<String>,
    /// Each two words with a dot between them, such as `System.out`.
    pub qualified: HashSet<(String, String)>,
}

pub fn scan_java(bytes: &[u8]) -> JavaFile {
    let mut file = JavaFile::default();
    // The name of the type that each open brace belongs to, if it belongs to one.
    let mut scopes: Vec<Option<String>> = Vec::new();
    let mut head: Vec<Token> = Vec::new();
    for token in tokens(bytes, Syntax::Java) {
        match token.text {
            b"{" => {
                let is_type = |word: &Token| ["class", "interface", "enum", "record"].iter().any(|kind| word.is(kind));
                let name = head.windows(2).find(|pair| is_type(&pair[0]) && pair[1].is_word());
                let name = name.map(|pair| pair[1].spelling().into_owned());
                if scopes.is_empty() && head.iter().any(|word| word.is("public")) && file.public_class.is_none() {
                    file.public_class.clone_from(&name);
                }
                file.types.extend(name.clone().filter(|_| scopes.is_empty()));
                let is_main = |words: &[Token]| words[0].is("void") && words[1].is("main") && words[2].is("(");
                if scopes.len() <= DEEPEST_MAIN && head.windows(3).any(is_main) {
                    let class = scopes.iter().cloned().collect::<Option<Vec<_>>>().map(|names| names.join("$"));
                    if file.main_class.is_none() || class.is_some() && class == file.public_class {
                        file.main_class = class.map(|class| [&file.package[..], &[class]].concat().join("."));
                    }
                }
                scopes.push(name);
            }
            b"}" => drop(scopes.pop()),
            b";" if head.first().is_some_and(|word| word.is("package")) => {
                let words = head.iter().skip(1).filter(|token| token.is_word());
                file.package = words.map(|word| word.spelling().into_owned()).collect();
            }
            b";" if head.first().is_some_and(|word| word.is("import")) => {
                let words = head.iter().skip(1).filter(|token| token.is_word() && !token.is("static"));
                let path = words.map(|word| word.spelling().into_owned()).collect();
                file.imports.push(Import::new(path, None, head.last().is_some_and(|last| last.is("*")), head[0].start));
            }
            b";" => {}
            _ => {
                file.words.extend(token.is_word().then(|| token.spelling().into_owned()));
                if let [.., first, dot] = &head[..]
                    && dot.is(".")
                    && first.is_word()
                {
                    file.qualified.insert((first.spelling().into_owned(), token.spelling().into_owned()));
                }
                head.push(token);
                continue;
            }
        }
        head.clear();
    }
    file
}
