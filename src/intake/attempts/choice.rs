//! Which of a student's attempts are graded.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::joining::join;
use crate::intake::hand_in::{Arrival, HandIn};
use crate::intake::opened::{DataFiles, Opened};
use crate::intake::rules::Rules;
use crate::intake::{paths, program};
use crate::store::files::Files;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Counting {
    #[default]
    Latest,
    Best,
}

/// How much of a program an attempt holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holds {
    Nothing,
    /// Source files in which no program starts.
    Parts,
    Program,
}

#[derive(Clone)]
struct Attempt {
    /// From 1, in the order of arrival.
    number: usize,
    hand_in: HandIn,
    holds: Holds,
    /// The student's own.
    sources: Files,
    data: Option<DataFiles>,
    /// What else the student may have meant by an attempt that was joined to an earlier one. These are graded too.
    other_readings: Vec<Attempt>,
}

impl Attempt {
    fn read(number: usize, hand_in: HandIn, rules: &Rules) -> Self {
        let unread = Self {
            number,
            hand_in,
            holds: Holds::Program,
            sources: Files::new(),
            data: None,
            other_readings: Vec::new(),
        };
        // An attempt that we cannot read may be the program, so it must not be passed over.
        let Ok(opened) = unread.hand_in.as_handed_in(rules).map(Opened::whole) else { return unread };
        let is_own = |bytes: &Vec<u8>| rules.provided.iter().all(|provided| provided.bytes != *bytes);
        let mut sources = opened.files;
        sources.retain(|path, bytes| {
            (rules.is_for_build(path) || rules.submit.is_some()) && !bytes.trim_ascii().is_empty() && is_own(bytes)
        });
        let holds = if sources.is_empty() {
            Holds::Nothing
        } else if needs_no_start(rules) || sources.iter().any(|(path, bytes)| program::may_start(path, bytes, rules)) {
            Holds::Program
        } else {
            Holds::Parts
        };
        Self { holds, sources, data: opened.program.ok().map(|program| program.data), ..unread }
    }

    /// Whether this later attempt may only add to `earlier`, as a forgotten header or an imported module does.
    fn may_add_to(&self, earlier: &Self, rules: &Rules) -> bool {
        let is_script = |path: &str| paths::extension(path) == "py" && !program::is_accessory(path);
        let scripts = earlier.sources.iter().filter(|(path, _)| is_script(path));
        let imported: Vec<String> = scripts.flat_map(|(_, bytes)| program::python::imported_names(bytes)).collect();
        let is_addition = |(path, bytes): (&String, &Vec<u8>)| {
            let is_module =
                imported.contains(&paths::fold(paths::stem(path))) && !program::surely_starts(path, bytes, rules);
            is_module || program::is_accessory(path) && !earlier.has_namesake_of(path)
        };
        let lacks_a_file = || earlier.sources.keys().any(|path| !self.has_namesake_of(path));
        earlier.holds == Holds::Program
            && match self.holds {
                Holds::Nothing | Holds::Parts => true,
                Holds::Program if self.sources.is_empty() => false,
                Holds::Program if needs_no_start(rules) => lacks_a_file(),
                Holds::Program => self.sources.iter().all(is_addition),
            }
    }

    fn has_namesake_of(&self, path: &str) -> bool {
        self.sources.keys().any(|own| paths::name(own) == paths::name(path))
    }

    /// Where something else starts the student's code, a file that nothing names is only a driver of their own.
    fn relies_on_namesake_of(&self, path: &str, rules: &Rules) -> bool {
        let stem = paths::stem(path);
        let others = self.sources.iter().filter(|(own, _)| paths::name(own) != paths::name(path));
        let mut users = others.map(|(_, bytes)| bytes).chain(rules.provided.iter().map(|file| &file.bytes));
        let is_tested = rules.tests.imports.contains(stem)
            || rules.tests.reference.has_file_named(paths::name(path))
            || rules.tests.reference.expected_files.is_empty() && rules.tests.imports.is_empty();
        self.has_namesake_of(path)
            && !program::is_accessory(path)
            && (!needs_no_start(rules) || is_tested || users.any(|bytes| bytes.contains_str(stem)))
    }

    /// This attempt laid over `earlier`, unless it is a program by itself or changes nothing that the program uses.
    fn joined_to(&self, earlier: &Self, rules: &Rules) -> Option<Self> {
        let hand_in = self.may_add_to(earlier, rules).then(|| join(&earlier.hand_in, &self.hand_in, rules))??;
        let mut joined = Self::read(self.number, hand_in, rules);
        if self.holds == Holds::Nothing && joined.data == earlier.data {
            return None;
        }
        joined.hand_in.notes.push(format!(
            "Attempt {} seems to hold no whole program, so its files were added to the earlier ones.",
            self.number
        ));
        // What corrects nothing may be of no use to the program, and then it must not make the program late.
        if !self.sources.keys().any(|path| earlier.relies_on_namesake_of(path, rules)) {
            joined.other_readings.extend(earlier.clone().readings());
        }
        // A script can be a module and a program, and a macro can hide a main.
        if needs_no_start(rules) && !self.sources.is_empty() || self.sources.keys().any(|path| rules.compiles(path)) {
            joined.other_readings.push(self.clone());
        }
        Some(joined)
    }

    /// The likeliest comes last, since the last of equal scores counts.
    fn readings(mut self) -> Vec<Self> {
        let mut readings = std::mem::take(&mut self.other_readings);
        readings.push(self);
        readings
    }
}

/// Unit tests or the course's own main start the student's code, so any of its files may be the whole of it.
fn needs_no_start(rules: &Rules) -> bool {
    !rules.tests.copies.is_empty() || rules.submit.is_some() || program::is_start_provided(rules)
}

/// Whether the times tell the order of these attempts.
pub fn are_dated(attempts: &[HandIn]) -> bool {
    attempts.iter().all(|attempt| matches!(attempt.arrival, Arrival::At(_)))
        || attempts.iter().all(|attempt| matches!(attempt.arrival, Arrival::AtLocal(_)))
}

/// The attempts to grade, oldest first, each with a note that says why it would count.
pub fn candidates(mut attempts: Vec<HandIn>, counting: Counting, rules: &Rules) -> Vec<HandIn> {
    let (count, is_dated) = (attempts.len(), are_dated(&attempts));
    if count == 1 {
        return attempts;
    }
    attempts.sort_by_key(|attempt| attempt.arrival);
    let mut programs: Vec<Attempt> = Vec::new();
    let mut last_empty = None;
    for attempt in (1..).zip(attempts).map(|(number, hand_in)| Attempt::read(number, hand_in, rules)) {
        match programs.last().filter(|_| is_dated).and_then(|earlier| attempt.joined_to(earlier, rules)) {
            Some(joined) => programs.push(joined),
            None if attempt.holds == Holds::Nothing => last_empty = Some(attempt),
            None => programs.push(attempt),
        }
    }
    let most = programs.iter().map(|attempt| attempt.holds).max();
    programs.retain(|attempt| Some(attempt.holds) == most);
    programs.extend(last_empty.filter(|_| programs.is_empty()));

    let is_order_needed = counting == Counting::Latest && programs.len() > 1;
    if counting == Counting::Latest {
        programs.drain(..programs.len().saturating_sub(1));
    }
    let explained = |Attempt { number, mut hand_in, .. }| {
        let time = hand_in.arrival.time();
        let which = time.map_or("this one".into(), |time| format!("number {number}, handed in {time}"));
        match counting {
            _ if most.is_none() => hand_in.notes.push(format!("None of the {count} attempts holds a program.")),
            Counting::Best => hand_in.notes.push(format!("Of {count} attempts the best counts, which is {which}.")),
            Counting::Latest if !is_dated && is_order_needed => {
                hand_in.doubt = Some(format!(
                    "the dates of the {count} attempts cannot be read; remove all but the latest from the download, \
                     or set attempts = \"best\""
                ));
            }
            Counting::Latest if is_dated && number == count => {
                hand_in.notes.push(format!("Of {count} attempts, the latest counts."));
            }
            Counting::Latest => hand_in.notes.push(format!(
                "Of {count} attempts, the latest that holds a program counts, which is {which}. Nothing later holds one."
            )),
        }
        HandIn { attempt: Some(number), ..hand_in }
    };
    programs.into_iter().flat_map(Attempt::readings).map(explained).collect()
}
