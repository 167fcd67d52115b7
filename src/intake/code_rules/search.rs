//! Finds every place in a program where something that a rule names is used.

use std::cell::OnceCell;

use super::calls::{Calls, Functions};
use super::keys::{CodeRule, Construct, path_parts};
use super::names::{FunctionId, Meaning, Program};
use super::{headers, imports};
use crate::model::language::Syntax;
use crate::store::files::Files;
use crate::syntax::{self, Truth};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: usize,
    pub offset: usize,
    /// The rule's entry, or a phrase for its construct.
    pub what: String,
    pub truth: Truth,
}

pub struct Search<'a> {
    pub program: Program<'a>,
    files: &'a Files,
    calls: OnceCell<Calls>,
}

impl<'a> Search<'a> {
    pub fn new(program: Program<'a>, files: &'a Files) -> Self {
        Self { program, files, calls: OnceCell::new() }
    }

    pub fn calls(&self) -> &Calls {
        self.calls.get_or_init(|| Calls::of(&self.program))
    }

    /// The student's functions that an entry of `within` names.
    pub fn named(&self, entry: &str) -> Vec<FunctionId> {
        let (program, path) = (&self.program, path_parts(entry));
        let [outer @ .., name] = &path[..] else { return Vec::new() };
        let lies_in = |id: FunctionId, outer: &[u8]| match program.scope(id).class {
            Some(class) => class == outer,
            None => program.namespaces.contains_key(outer),
        };
        let is_meant = |id: &FunctionId| {
            program.function(*id).is_some_and(|function| !function.is_prototype)
                && outer.last().is_none_or(|outer| lies_in(*id, outer.as_bytes()))
        };
        program.functions.get(name.as_bytes()).into_iter().flatten().copied().filter(is_meant).collect()
    }

    /// In the order of the text. Where the rule forbids, the name of one of the student's own functions is no use.
    pub fn places(&self, rule: &CodeRule, is_forbidden: bool) -> Vec<Place> {
        let (program, mut places) = (&self.program, Vec::new());
        for (file, code) in program.files.iter().enumerate().filter(|(_, code)| !code.is_given) {
            let mut found = match code.syntax {
                Syntax::C => headers::uses(program, file, &rule.includes, self.files),
                _ => imports::uses(program, file, rule, self.files),
            };
            found.extend(rule.words.iter().flat_map(|entry| self.words(file, entry, is_forbidden)));
            for construct in &rule.constructs {
                let offsets = match construct {
                    Construct::Loop => code.loops(),
                    Construct::Global => self.globals(file, !rule.within.is_empty()),
                    Construct::Recursion => continue,
                };
                found.extend(offsets.into_iter().map(|(offset, truth)| (offset, construct.phrase().into(), truth)));
            }
            places.extend(found.into_iter().map(|(offset, what, truth)| Place { file, offset, what, truth }));
        }
        if rule.constructs.contains(&Construct::Recursion) {
            let place =
                |(file, offset, truth)| Place { file, offset, what: Construct::Recursion.phrase().into(), truth };
            places.extend(self.calls().recursive().into_iter().map(place));
        }
        places.retain(|place| place.truth != Truth::No);
        places.sort();
        places
    }

    /// The places that lie in these functions, or in one that is written inside them.
    pub fn within(&self, places: &[Place], functions: &Functions) -> Vec<Place> {
        let inside = |place: &Place| {
            let scopes = self.program.files[place.file].defined.scopes_at(place.offset);
            let truth = scopes.filter_map(|scope| functions.get(&(place.file, scope))).max()?;
            Some(Place { truth: place.truth.min(*truth), ..place.clone() })
        };
        places.iter().filter_map(inside).collect()
    }

    /// An entry of several tokens, such as `Arrays.sort`, is found however it is spaced.
    fn words(&self, file: usize, entry: &str, spares_own: bool) -> Vec<(usize, String, Truth)> {
        let (program, code) = (&self.program, &self.program.files[file]);
        let wanted: Vec<_> = syntax::split(entry.as_bytes(), code.syntax).collect();
        let last_word = wanted.iter().rposition(|token| token.is_word()).filter(|_| spares_own);
        let is_foreign = |index: usize| match program.meaning(file, index) {
            _ if !program.functions.contains_key(code.tokens[index].text) => Truth::Yes,
            Meaning::Functions(_, Truth::Maybe) if code.qualifier(index).is_some() => Truth::Maybe,
            Meaning::Functions(..) | Meaning::Declaration => Truth::No,
            Meaning::Variable(_) | Meaning::Foreign => Truth::Yes,
        };
        let places = code.tokens.windows(wanted.len().max(1)).enumerate();
        let hits =
            places.filter(|(_, place)| place.iter().map(|token| token.text).eq(wanted.iter().map(|token| token.text)));
        hits.map(|(at, place)| {
            (place[0].start, entry.into(), last_word.map_or(Truth::Yes, |last| is_foreign(at + last)))
        })
        .collect()
    }

    /// Where global variables are declared, or else where functions use them. Every Python script has variables at its
    /// top level, so there only a use counts, and a name in capitals is a constant.
    fn globals(&self, file: usize, wants_uses: bool) -> Vec<(usize, Truth)> {
        let code = &self.program.files[file];
        let mut offsets = code.defined.globals.clone();
        if wants_uses || code.syntax == Syntax::Python {
            let is_use = |index: &usize| {
                let token = code.tokens[*index];
                token.is_word()
                    && !(code.syntax == Syntax::Python
                        && token.text.iter().find(|byte| **byte != b'_').is_some_and(u8::is_ascii_uppercase))
                    && code.function_at(token.start).is_some()
                    && matches!(self.program.meaning(file, *index), Meaning::Variable(variable) if variable.is_global)
            };
            offsets.extend((0..code.tokens.len()).filter(is_use).map(|index| code.tokens[index].start));
        } else {
            offsets.extend(
                code.defined.variables.values().filter(|variable| variable.is_global).map(|variable| variable.start),
            );
        }
        let truth = Truth::sure_if(!code.has_unsure_shape());
        offsets.into_iter().map(|offset| (offset, truth)).collect()
    }
}
