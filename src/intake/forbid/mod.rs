//! Finds where a student's own code uses the includes, imports and words that an assignment forbids.
//!
//! A penalty for nothing is a wrong grade, so a name that may be the student's own is given the benefit of the doubt.

mod code;
mod headers;
mod imports;
mod standard_names;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::fmt;

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use self::code::Code;
use super::paths;
use crate::model::language::Syntax;
use crate::model::points::Points;
use crate::store::files::Files;
use crate::text::source::tokens::{Token, TokenKind, tokens};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Forbid {
    includes: Vec<String>,
    imports: Vec<String>,
    words: Vec<String>,
    pub penalty: Points,
}

/// The first place in a file where one forbidden thing is used.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ForbiddenUse {
    file: String,
    line: usize,
    what: String,
}

impl fmt::Display for ForbiddenUse {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} at {}:{}", self.what, self.file, self.line)
    }
}

impl Forbid {
    /// Refuses an entry that could never be found, since the rule would then pass everyone in silence.
    pub fn validate(&self) -> Result<()> {
        ensure!(self.penalty >= Points::ZERO, "`forbid.penalty` is what a broken rule costs, so it cannot be negative");
        ensure!(
            self.penalty == Points::ZERO || !self.is_empty(),
            "`forbid` has a penalty and forbids nothing; add `includes`, `imports` or `words`"
        );
        let is_name = |name: &str, marks: &str| {
            !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || marks.contains(letter))
        };
        for entry in &self.includes {
            let is_header = is_name(headers::bare(entry), "_-+./");
            ensure!(
                is_header,
                "`forbid.includes` holds {entry:?}; give one header's name in each entry, such as \"stack\""
            );
        }
        for entry in &self.imports {
            let path = imports::split(entry);
            let is_path = !path.is_empty() && path.iter().all(|part| is_name(part, "_$"));
            ensure!(
                is_path,
                "`forbid.imports` holds {entry:?}; give one name in each entry, such as \"java.util.Stack\""
            );
        }
        for entry in &self.words {
            let parts: Vec<Token> = tokens(entry.as_bytes(), Syntax::Java).collect();
            let is_code = parts.iter().all(|token| token.kind != TokenKind::Quoted) && !entry.trim().is_empty();
            ensure!(is_code, "`forbid.words` holds {entry:?}; give a word or a piece of code, such as \"goto\"");
        }
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.includes.is_empty() && self.imports.is_empty() && self.words.is_empty()
    }

    /// Looks into the `checked` ones of `files`. A line that stands in the course's file of the same name is the course's.
    pub(super) fn uses(&self, files: &Files, checked: &BTreeSet<&str>, course_files: &Files) -> Vec<ForbiddenUse> {
        if self.is_empty() {
            return Vec::new();
        }
        let read = |path| Some(Code::read(path, files.get(path)?));
        let program: Vec<Code> = checked.iter().copied().filter_map(read).collect();
        let (own_c_names, own_types) = (headers::OwnNames::of(&program), imports::own_types(&program));
        let mut uses = Vec::new();
        for code in &program {
            let mut found = self.words_in(code);
            found.extend(match code.syntax {
                Syntax::C => headers::uses(code, &self.includes, &own_c_names, files),
                _ => imports::uses(code, &self.imports, &own_types, files),
            });
            found.sort();
            let is_copy = |(name, _): &(&String, &Vec<u8>)| paths::fold(name) == paths::fold(paths::name(code.path));
            let copies = course_files.iter().filter(is_copy);
            let given: HashSet<&[u8]> = copies.flat_map(|(_, bytes)| bytes.lines()).map(<[u8]>::trim_ascii).collect();
            let mut seen = BTreeSet::new();
            for (offset, what) in found {
                let (line, text) = code.line_at(offset);
                if !given.contains(text.trim_ascii()) && seen.insert(what.clone()) {
                    uses.push(ForbiddenUse { file: code.path.into(), line, what });
                }
            }
        }
        uses
    }

    /// An entry of several tokens, such as `Arrays.sort`, is found however it is spaced.
    fn words_in(&self, code: &Code) -> Vec<(usize, String)> {
        let mut found = Vec::new();
        for entry in &self.words {
            let wanted: Vec<&[u8]> = tokens(entry.as_bytes(), code.syntax).map(|token| token.text).collect();
            let places = code.tokens.windows(wanted.len().max(1));
            let hits = places.filter(|place| place.iter().map(|token| token.text).eq(wanted.iter().copied()));
            found.extend(hits.map(|place| (place[0].start, entry.clone())));
        }
        found
    }
}
