//! Which of a student's attempts are graded.

use serde::{Deserialize, Serialize};
use tiny_sort::stable::sort_by_key;

use crate::intake::hand_in::{Arrival, HandIn};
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

struct Attempt {
    /// From 1, in the order of arrival.
    number: usize,
    hand_in: HandIn,
    holds: Holds,
    sources: Files,
}

impl Attempt {
    fn read(number: usize, hand_in: HandIn, rules: &Rules) -> Self {
        // An attempt that we cannot read may be the program, so it must not be passed over.
        let Ok(opened) = hand_in.open(rules) else {
            return Self { number, hand_in, holds: Holds::Program, sources: Files::new() };
        };
        let mut sources = opened.files;
        sources.retain(|path, bytes| rules.is_for_build(path) && !bytes.trim_ascii().is_empty());
        let is_own = |bytes: &Vec<u8>| rules.provided.iter().all(|provided| provided.bytes != *bytes);
        let holds = if !sources.values().any(is_own) {
            Holds::Nothing
        } else if sources.iter().any(|(path, bytes)| program::may_start(path, bytes, rules)) {
            Holds::Program
        } else {
            Holds::Parts
        };
        Self { number, hand_in, holds, sources }
    }

    /// Whether this later attempt only adds to `earlier`, as a forgotten header or an imported module does.
    fn adds_to(&self, earlier: &Self, rules: &Rules) -> bool {
        let scripts = earlier.sources.iter().filter(|(path, _)| paths::extension(path) == "py");
        let imported: Vec<String> = scripts.flat_map(|(_, bytes)| program::python::imported_names(bytes)).collect();
        let is_module = |(path, bytes): (&String, &Vec<u8>)| {
            imported.iter().any(|name| name == paths::stem(path)) && !program::surely_starts(path, bytes, rules)
        };
        let has_only_modules = !self.sources.is_empty() && self.sources.iter().all(is_module);
        earlier.holds == Holds::Program && (self.holds == Holds::Parts || has_only_modules)
    }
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
    sort_by_key(&mut attempts, |attempt| attempt.arrival);
    let mut programs: Vec<Attempt> = Vec::new();
    let mut last_empty = None;
    for attempt in (1..).zip(attempts).map(|(number, hand_in)| Attempt::read(number, hand_in, rules)) {
        match programs.last() {
            _ if attempt.holds == Holds::Nothing => last_empty = Some(attempt),
            Some(earlier) if is_dated && attempt.adds_to(earlier, rules) => programs.push(join(earlier, attempt)),
            _ => programs.push(attempt),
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
    programs.into_iter().map(explained).collect()
}

/// The earlier attempt's files with the later one's laid over them, at the later time.
fn join(earlier: &Attempt, mut later: Attempt) -> Attempt {
    let hand_in = &mut later.hand_in;
    let mut items = earlier.hand_in.items.clone();
    items.retain(|item| !item.is_file() || hand_in.items.iter().all(|new| new.path != item.path));
    hand_in.items.splice(..0, items);
    hand_in
        .notes
        .push(format!("Attempt {} holds no whole program, so its files were added to the earlier ones.", later.number));
    let sources = earlier.sources.clone().into_iter().chain(later.sources).collect();
    Attempt { holds: Holds::Program, sources, ..later }
}
