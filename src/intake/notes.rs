//! What a student is told about the handling of their files.

use crate::text::escape::one_line;
use crate::text::phrases::list;

const MOST_NOTES: usize = 40;

/// Each note once, printable, and not so many that they bury the result.
#[derive(Debug, Default)]
pub struct Notes {
    kept: Vec<String>,
    overflowed: bool,
}

impl Notes {
    pub fn add(&mut self, note: impl AsRef<str>) {
        let note = one_line(note.as_ref());
        if self.kept.len() == MOST_NOTES {
            self.overflowed = true;
        } else if !self.kept.contains(&note) {
            self.kept.push(note);
        }
    }

    /// Adds `lead: a, b and c.`, unless there are no names.
    pub fn add_list<T: AsRef<str>>(&mut self, lead: &str, names: impl IntoIterator<Item = T>) {
        let names = list(names);
        if !names.is_empty() {
            self.add(format!("{lead}: {names}."));
        }
    }

    pub fn finish(mut self) -> Vec<String> {
        self.kept.extend(self.overflowed.then(|| "More notes like these are left out.".into()));
        self.kept
    }
}
