//! The file in which staff keep the points and comments that they give by hand, and the rubric.

mod edit;
mod row;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

pub use edit::Change;
pub use row::Row;

use crate::intake::id_key;
use crate::model::mark::Mark;
use crate::model::points::Points;
use crate::text::escape::{one_line, printable};
use crate::text::phrases::list;
use crate::text::sheet::Sheet;

#[derive(Clone, Debug, Default)]
pub struct Marks {
    pub path: PathBuf,
    /// The file is there, and has at least its headings.
    pub is_on_disk: bool,
    pub rows: Vec<Row>,
    /// By name, in the order of the file.
    pub items: IndexMap<String, Item>,
    /// What may be a slip, each as the rest of a sentence that starts with the file's name.
    doubts: Vec<String>,
    /// Indexes of `rows`, by the student's id as [`key`] spells it.
    by_student: BTreeMap<String, Vec<usize>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Item {
    pub name: String,
    pub points: Option<Points>,
    pub comment: String,
    /// It has a row of its own, with no student.
    #[serde(skip)]
    is_defined: bool,
}

/// The page writes an id as it shows it, and a download from a Mac spells accents in another way than a keyboard.
fn key(id: &str) -> String {
    id_key(&one_line(id.trim()).nfc().collect::<String>())
}

/// The bytes of the file, of which there are none before the first mark.
fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        read => read.with_context(|| format!("cannot read the marks in {}", path.display())),
    }
}

impl Marks {
    pub fn read(path: &Path) -> Result<Self> {
        let marks =
            Self::parse(&read_bytes(path)?).with_context(|| format!("cannot use the marks in {}", path.display()))?;
        Ok(Self { path: path.into(), ..marks })
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let sheet = Sheet::parse(bytes)?;
        let rows = row::read_rows(&sheet)?;
        let mut marks = Self {
            is_on_disk: !sheet.rows.is_empty(),
            doubts: Vec::from_iter(sheet.encoding_warning()),
            ..Self::default()
        };
        let mut uses: IndexMap<&str, Vec<&(usize, Row)>> = IndexMap::new();
        let mut first_lines = HashMap::new();
        for (index, numbered @ (line, row)) in rows.iter().enumerate() {
            if !row.item.is_empty() {
                uses.entry(&row.item).or_default().push(numbered);
            }
            if row.student.is_empty() {
                continue;
            }
            marks.by_student.entry(key(&row.student)).or_default().push(index);
            // Points tell two marks apart only where no words do, since a merge may keep a mark with its old points too.
            let points = row.points.filter(|_| row.comment.is_empty() && row.item.is_empty());
            let gist = (&row.student, &row.comment, &row.item, &row.file, row.line, points);
            let first = *first_lines.entry(gist).or_insert(*line);
            if first != *line && row.is_mark() {
                let student = one_line(&row.student);
                marks.doubts.push(format!("gives {student} the same mark on lines {first} and {line}, and both count"));
            }
        }
        for (name, rows) in uses {
            marks.items.insert(name.into(), Item::of(name, &rows)?);
        }
        marks.rows = rows.into_iter().map(|(_, row)| row).collect();
        Ok(marks)
    }

    /// The indexes of the rows that name a student by any of these ids, in the order of the file.
    pub fn rows_of<'a>(&self, ids: impl IntoIterator<Item = &'a String>) -> Vec<usize> {
        let found = ids.into_iter().filter_map(|id| self.by_student.get(&key(id)));
        found.flatten().copied().collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// A student's marks, and whether this `version` of their submission was reviewed.
    pub fn of<'a>(&self, ids: impl IntoIterator<Item = &'a String>, version: &str) -> (Vec<Mark>, bool) {
        let rows: Vec<&Row> = self.rows_of(ids).into_iter().map(|index| &self.rows[index]).collect();
        let is_current = |row: &Row| row.version.is_empty() || row.version == version;
        let named = |text: &str| (!text.is_empty()).then(|| one_line(text));
        let mark = |row: &&Row| {
            let item = self.items.get(&row.item).filter(|item| item.is_defined || !row.is_worded());
            let comment = item.filter(|_| row.comment.is_empty()).map_or(&row.comment, |item| &item.comment);
            Mark {
                points: row.points.or(item.and_then(|item| item.points)),
                comment: printable(comment),
                item: named(&row.item),
                file: named(&row.file),
                line: row.line,
                code: None,
                outdated: !is_current(row),
            }
        };
        (
            rows.iter().filter(|row| row.is_mark()).map(mark).collect(),
            rows.iter().any(|row| row.reviewed && is_current(row)),
        )
    }

    /// For staff, given every id that the class has.
    pub fn warnings<'a>(&self, class: impl IntoIterator<Item = &'a String>) -> Vec<String> {
        let known: BTreeSet<String> = class.into_iter().map(|id| key(id)).collect();
        let unknown: Vec<&String> = self.by_student.keys().filter(|id| !known.contains(*id)).collect();
        let unknown = (!unknown.is_empty())
            .then(|| format!("names students who are not in this class, so check their ids: {}", list(unknown)));
        unknown.iter().chain(&self.doubts).map(|doubt| format!("{} {doubt}", self.path.display())).collect()
    }
}

impl Item {
    /// What a row that leaves its points and comment empty takes. That must not be a guess.
    fn of(name: &str, rows: &[&(usize, Row)]) -> Result<Self> {
        let is_defined = rows.iter().any(|(_, row)| row.student.is_empty());
        let mut sources =
            rows.iter().filter(|(_, row)| if is_defined { row.student.is_empty() } else { row.is_worded() });
        let (first_line, first) = sources.next().with_context(|| {
            let line = rows.first().map_or(0, |(line, _)| *line);
            format!("line {line}: the item {name} has no points and no comment; mend its name, or give them in a row with no student")
        })?;
        let is_relied_on = is_defined || rows.iter().any(|(_, row)| !row.is_worded());
        for (line, other) in sources.filter(|_| is_relied_on) {
            ensure!(
                (other.points, &other.comment) == (first.points, &first.comment),
                "lines {first_line} and {line} say different things of the item {name}; give it one row with no student"
            );
        }
        Ok(Self { name: name.into(), points: first.points, comment: first.comment.clone(), is_defined })
    }
}
