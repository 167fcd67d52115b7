//! The file in which staff keep extensions and overridden scores, each with its reason.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::late::{Due, Extension};
use crate::intake::{Arrival, HandIn, id_key};
use crate::model::points::Points;
use crate::text::escape::one_line;
use crate::text::sheet::Sheet;

const COLUMNS: [&str; 4] = ["student", "extension", "score", "reason"];
const LONGEST_EXTENSION: u16 = 366;

#[derive(Clone, Debug)]
pub(super) struct Granted<T> {
    pub value: T,
    pub reason: String,
    line: usize,
}

/// By the student's id, as [`id_key`] spells it.
#[derive(Clone, Debug, Default)]
pub struct Adjustments {
    extensions: BTreeMap<String, Granted<Extension>>,
    scores: BTreeMap<String, Granted<Points>>,
    pub(super) encoding_warning: Option<String>,
}

impl Adjustments {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Self::parse(&std::fs::read(path)?);
        let mut adjustments = read().with_context(|| format!("cannot use the adjustments in {}", path.display()))?;
        adjustments.encoding_warning = adjustments.encoding_warning.map(|rest| format!("{} {rest}", path.display()));
        Ok(adjustments)
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let sheet = Sheet::parse(bytes)?;
        let mut adjustments = Self { encoding_warning: sheet.encoding_warning(), ..Self::default() };
        for (line, cells) in sheet.records(COLUMNS)? {
            let cells = cells.map(|cell| one_line(cell.replace(['\r', '\n'], " ")));
            adjustments.add(line, cells).with_context(|| format!("line {line}"))?;
        }
        Ok(adjustments)
    }

    fn add(&mut self, line: usize, [student, extension, score, reason]: [String; 4]) -> Result<()> {
        ensure!(!student.is_empty(), "the student is missing; write the id that the results show");
        ensure!(
            !(extension.is_empty() && score.is_empty()),
            "{student} has no extension and no score; give one, or remove the row"
        );
        ensure!(!reason.is_empty(), "{student} has no reason; give one in the column reason");
        if !extension.is_empty() {
            let granted = Granted { value: parse_extension(&extension)?, reason: reason.clone(), line };
            if let Some(earlier) = self.extensions.insert(id_key(&student), granted) {
                bail!("{student} has an extension on line {} too; keep one", earlier.line);
            }
        }
        if !score.is_empty() {
            let value = Points::from_cell(&score).filter(|value| *value >= Points::ZERO && !score.starts_with('+'));
            let value =
                value.with_context(|| format!("\"{score}\" is not a score; write the final score, such as 87.5"))?;
            if let Some(earlier) = self.scores.insert(id_key(&student), Granted { value, reason, line }) {
                bail!("{student} has a score on line {} too; keep one", earlier.line);
            }
        }
        Ok(())
    }

    /// The ids in the file that are nobody's in the class, most likely because they were mistyped.
    pub fn unknown_students(&self, class: &[HandIn]) -> Vec<String> {
        let known: BTreeSet<String> = class.iter().flat_map(HandIn::id_keys).collect();
        let named: BTreeSet<&String> = self.extensions.keys().chain(self.scores.keys()).collect();
        named.into_iter().filter(|id| !known.contains(*id)).cloned().collect()
    }

    /// Adds the students who have a score but no entry, since a platform's download leaves out whoever handed in nothing.
    pub fn add_absent(&self, class: &mut Vec<HandIn>) {
        let absent = self.unknown_students(class).into_iter().filter(|id| self.scores.contains_key(id));
        class.extend(absent.map(|id| HandIn::without_files(&id, Arrival::OnTime)));
        class.sort_by(|one, other| one.id.cmp(&other.id));
    }

    /// The students whose score is above `most`, which is either a bonus or a typing mistake.
    pub fn scored_above(&self, most: Points) -> Vec<&str> {
        self.scores.iter().filter(|(_, score)| score.value > most).map(|(id, _)| id.as_str()).collect()
    }

    pub(super) fn extension(&self, who: &HandIn) -> Option<&Granted<Extension>> {
        who.id_keys().find_map(|id| self.extensions.get(&id))
    }

    pub(super) fn score(&self, who: &HandIn) -> Option<&Granted<Points>> {
        who.id_keys().find_map(|id| self.scores.get(&id))
    }
}

fn parse_extension(text: &str) -> Result<Extension> {
    let lower = text.to_lowercase();
    let count = ["days", "day", "d"].iter().find_map(|unit| lower.strip_suffix(unit)).unwrap_or(&lower);
    let whole = Points::from_cell(count.trim()).map(Points::hundredths).filter(|hundredths| hundredths % 100 == 0);
    match whole.and_then(|hundredths| u16::try_from(hundredths / 100).ok()) {
        Some(days @ 1..=LONGEST_EXTENSION) => Ok(Extension::Days(days)),
        _ => Due::parse(text).map(Extension::Until).map_err(|why| {
            anyhow!("the extension \"{text}\" {why}; write 1 to {LONGEST_EXTENSION} whole days, or a date like 2026-11-02 20:00")
        }),
    }
}
