//! Holds a student's own code against what an assignment forbids and requires.
//!
//! A penalty for nothing is a wrong grade. Where the source leaves a question open, no point is taken and a note says so.

mod calls;
mod code;
mod headers;
mod imports;
mod keys;
mod names;
mod search;
mod standard_names;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};

use bstr::ByteSlice;

use self::code::Code;
use self::keys::CodeRule;
pub use self::keys::CodeRules;
use self::names::Program;
use self::search::{Place, Search};
use super::notes::Notes;
use super::{kinds, paths};
use crate::model::language::Syntax;
use crate::model::score_line::{Deduction, LineFinding, Source};
use crate::store::files::Files;
use crate::syntax::{self, C_LINKAGE_START, Truth};
use crate::text::escape::one_line;
use crate::text::phrases::list;

/// Of one rule.
const MOST_FINDINGS: usize = 100;

/// Looks into the `checked` ones of `files`, and gives a deduction for each table that they break. A line that stands
/// in the course's file of the same name is the course's.
pub(super) fn check(
    [forbid, require]: [&CodeRules; 2],
    files: &Files,
    checked: &BTreeSet<&str>,
    course_files: &Files,
    notes: &mut Notes,
) -> Vec<Deduction> {
    if forbid.is_empty() && require.is_empty() {
        return Vec::new();
    }
    let read = |path: &&str| {
        let bytes = files.get(*path)?;
        let source = syntax::read(Syntax::of_file(path), path, bytes.strip_prefix(C_LINKAGE_START).unwrap_or(bytes));
        let is_copy =
            |(name, _): &(&String, &Vec<u8>)| paths::fold(paths::name(name)) == paths::fold(paths::name(path));
        let copies: Vec<&Vec<u8>> = course_files.iter().filter(is_copy).map(|(_, bytes)| bytes).collect();
        Some((path.to_string(), source, copies))
    };
    let sources: Vec<_> = checked.iter().filter_map(read).collect();
    let code: Vec<Code> = sources
        .iter()
        .map(|(path, source, copies)| Code::read(path, source, copies.contains(&&source.bytes)))
        .collect();
    let given_lines = sources
        .iter()
        .map(|(.., copies)| copies.iter().flat_map(|bytes| bytes.lines()).map(<[u8]>::trim_ascii).collect());
    let mut check =
        Check { search: Search::new(Program::new(&code), files), given_lines: given_lines.collect(), notes };
    let needs_shape = forbid.0.iter().chain(&require.0).any(CodeRule::needs_shape);
    for code in
        check.own_code().into_iter().filter(|code| code.is_cut() && (needs_shape || code.syntax != Syntax::Other))
    {
        let (path, line) = (code.path, code.line_at(code.source.parsed().length).0);
        let cause =
            if code.syntax == Syntax::Other { "in a language that is not parsed" } else { "too long or too tangled" };
        check.notes.add(format!("{path} is {cause}, so rules may be broken unseen from line {line} on."));
    }
    let mut broken: Vec<Deduction> = forbid.0.iter().filter_map(|rule| check.forbidden(rule)).collect();
    broken.extend(require.0.iter().filter_map(|rule| check.required(rule)));
    broken
}

struct Check<'a> {
    search: Search<'a>,
    /// For each file, the lines of the course's file of its name.
    given_lines: Vec<HashSet<&'a [u8]>>,
    notes: &'a mut Notes,
}

impl<'a> Check<'a> {
    /// The student's files, without the data and the build files that lie among their sources.
    fn own_code(&self) -> Vec<&'a Code<'a>> {
        let own = || self.search.program.files.iter().filter(|code| !code.is_given);
        let is_source = |code: &Code| code.syntax != Syntax::Other || kinds::named_like_source(code.path);
        let has_source = own().any(is_source);
        own().filter(|code| is_source(code) || !has_source).collect()
    }

    fn finding(&self, file: usize, offset: usize, message: String) -> LineFinding {
        let code = &self.search.program.files[file];
        LineFinding { file: code.path.into(), line: code.line_at(offset).0, message }
    }

    fn forbidden(&mut self, rule: &CodeRule) -> Option<Deduction> {
        let mut places = self.search.places(rule, true);
        let mut scope = String::new();
        if !rule.within.is_empty() {
            let lacking = rule.within.iter().filter(|name| self.search.named(name).is_empty());
            self.notes.add_list("A rule names a function that was not found in the code", lacking);
            let functions = self.search.calls().reach(rule.within.iter().flat_map(|name| self.search.named(name)));
            (places, scope) =
                (self.search.within(&places, &functions), format!(" within {}", rule.within.join(" or ")));
        }
        let (mut told, mut findings, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let line = |place: &Place| self.search.program.files[place.file].line_at(place.offset).1.trim_ascii();
        places.retain(|place| !self.given_lines[place.file].contains(line(place)));
        let is_broken = places.iter().any(|place| place.truth == Truth::Yes);
        places.retain(|place| place.truth == Truth::Yes || !is_broken);
        for Place { file, offset, what, .. } in places {
            let found = self.finding(file, offset, format!("The assignment forbids {what}{scope}."));
            // Notes and the line of the score name only the first use in each file.
            let (place, is_first) =
                (format!("{what}{scope} at {}:{}", found.file, found.line), seen.insert((file, what)));
            if is_first && is_broken {
                self.notes.add(format!("The assignment forbids {place}."));
                told.push(place);
            } else if is_first {
                self.notes.add(format!("The source leaves open whether there is {place}, so no points were taken."));
            }
            if findings.len() < MOST_FINDINGS && !findings.contains(&found) {
                findings.push(found);
            }
        }
        let reason = format!("the code uses what is forbidden: {}", one_line(list(&told)));
        (!told.is_empty()).then_some(Deduction { kind: Source::Forbid, penalty: rule.penalty, reason, findings })
    }

    /// Each function of `within` must have each thing that the rule names.
    fn required(&mut self, rule: &CodeRule) -> Option<Deduction> {
        let (program, everywhere) = (&self.search.program, self.search.places(rule, false));
        // Words are read without the parser in C and in the languages that have none.
        let lacks_words = |code: &Code| code.is_cut() && !matches!(code.syntax, Syntax::C | Syntax::Other);
        let unsure =
            self.own_code().into_iter().find(|code| rule.needs_shape() && code.has_unsure_shape() || lacks_words(code));
        let (mut told, mut findings) = (Vec::new(), Vec::new());
        for name in rule.within.iter().map(Some).chain(rule.within.is_empty().then_some(None)) {
            let functions = name.map(|name| self.search.named(name));
            let places = match &functions {
                Some(functions) => self.search.within(&everywhere, &self.search.calls().reach(functions.clone())),
                None => everywhere.clone(),
            };
            let start = functions.iter().flatten().find_map(|id| Some((id.0, program.function(*id)?.start)));
            let scope = name.map_or(String::new(), |name| format!(" within {name}"));
            for what in
                rule.constructs.iter().map(|construct| construct.phrase()).chain(rule.words.iter().map(|word| &**word))
            {
                let truth = places.iter().filter(|place| place.what == what).map(|place| place.truth).max();
                if truth == Some(Truth::Yes) {
                    continue;
                } else if truth.is_some() || unsure.is_some() {
                    let cause = unsure
                        .filter(|_| truth.is_none())
                        .map(|code| format!(" Part of {} could not be parsed.", code.path));
                    self.notes.add(format!(
                        "The source leaves open whether there is {what}{scope}, so no points were taken.{}",
                        cause.unwrap_or_default()
                    ));
                    continue;
                }
                let found = start.map(|(file, offset)| {
                    self.finding(file, offset, format!("The assignment requires {what}{scope}."))
                });
                let lack = match (&found, name) {
                    (Some(found), _) => format!("{what}{scope} at {}:{}", found.file, found.line),
                    (None, Some(_)) => format!("{what}{scope} (there is no function of that name)"),
                    (None, None) => what.into(),
                };
                self.notes.add(format!("The assignment requires {lack}."));
                told.push(lack);
                findings.extend(found);
            }
        }
        let reason = format!("the code lacks what is required: {}", one_line(list(&told)));
        (!told.is_empty()).then_some(Deduction { kind: Source::Require, penalty: rule.penalty, reason, findings })
    }
}
