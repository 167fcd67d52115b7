//! One row of the marks file, to and from its cells.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::model::points::Points;
use crate::store::digest::Digester;
use crate::text::sheet::{self, Sheet, words};

/// The last two have names that no column of a teacher's own is likely to have.
pub const COLUMNS: [&str; 10] = [
    "student",
    "points",
    "comment",
    "item",
    "file",
    "line",
    "version",
    "reviewed",
    "grader_mark_id",
    "grader_line_text",
];
pub const ID_COLUMN: usize = 8;
/// A spreadsheet runs a cell that starts with one of these.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// A mark, a tick that says that a student was reviewed, or with no student the definition of a rubric item.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Row {
    pub student: String,
    pub points: Option<Points>,
    pub comment: String,
    pub item: String,
    pub file: String,
    pub line: Option<usize>,
    /// The version of the submission that the row was made on. Empty stands for any.
    pub version: String,
    pub reviewed: bool,
    /// It stays the same when the row is edited. The rows of a mark that was given to a group share one.
    pub id: String,
    /// The code that ends with the marked line, by which the page finds that line in a later version.
    pub line_text: String,
}

impl Row {
    /// The student is part of it, so that a row which is copied for another student is a mark of its own.
    pub fn identity(&self) -> (&str, &str) {
        (&self.student, &self.id)
    }

    pub(super) fn with_identity(&self) -> ((&str, &str), &Self) {
        (self.identity(), self)
    }

    /// Whether both define one item, or give it as it is to one student at one place.
    pub(super) fn gives_item_like(&self, other: &Self) -> bool {
        let is_plain = |row: &Self| !row.item.is_empty() && (row.student.is_empty() || !row.is_worded());
        is_plain(self)
            && is_plain(other)
            && (&self.student, &self.item, &self.file, self.line)
                == (&other.student, &other.item, &other.file, other.line)
    }

    /// The row as it would be read back from the file.
    pub(super) fn as_stored(&self) -> Result<Self> {
        ensure!(!self.id.trim().is_empty(), "A row has no id");
        Self::from_cells(self.cells(false).each_ref().map(String::as_str))
    }

    pub fn is_mark(&self) -> bool {
        self.is_worded() || !self.item.is_empty()
    }

    pub fn is_worded(&self) -> bool {
        self.points.is_some() || !self.comment.is_empty()
    }

    fn from_cells(
        [student, points, comment, item, file, line, version, reviewed, id, line_text]: [&str; 10],
    ) -> Result<Self> {
        let given = |cell| Some(cell).filter(|cell: &&str| !cell.is_empty());
        let read_points = |cell: &str| {
            Points::from_cell(&cell.replace(['−', '–'], "-")).with_context(|| {
                format!("\"{cell}\" is not a number of points; write one such as -2 or 1.5, with at most two decimals")
            })
        };
        let read_line = |cell: &str| {
            let whole =
                Points::from_cell(cell).map(Points::hundredths).filter(|number| *number > 0 && number % 100 == 0);
            let number = whole.and_then(|number| usize::try_from(number / 100).ok());
            number.with_context(|| format!("\"{cell}\" is not a line number; write one such as 12, or leave it empty"))
        };
        let row = Self {
            student: text_of(student),
            points: given(points).map(read_points).transpose()?,
            comment: text_of(comment),
            item: text_of(item).nfc().collect(),
            file: text_of(file),
            line: given(line).map(read_line).transpose()?,
            version: text_of(version),
            id: text_of(id),
            line_text: text_of(line_text),
            reviewed: match reviewed.to_lowercase().as_str() {
                "" | "no" | "n" | "false" | "0" => false,
                "yes" | "y" | "true" | "1" | "x" => true,
                _ => {
                    bail!("\"{reviewed}\" does not say whether the student was reviewed; write yes, or leave it empty")
                }
            },
        };
        ensure!(
            !row.student.is_empty() || !row.item.is_empty() || !row.is_worded(),
            "the student is missing; write the id that the results show"
        );
        ensure!(
            !row.student.is_empty() || (row.file.is_empty() && row.line.is_none()),
            "it names a place in the code but no student; write the id that the results show"
        );
        Ok(row)
    }

    /// In the order of [`COLUMNS`].
    pub fn cells(&self, has_decimal_comma: bool) -> [String; 10] {
        let points = self.points.map(|points| points.to_string()).unwrap_or_default();
        [
            cell_of(&self.student),
            if has_decimal_comma { points.replace('.', ",") } else { points },
            cell_of(&self.comment),
            cell_of(&self.item),
            cell_of(&self.file),
            self.line.map(|line| line.to_string()).unwrap_or_default(),
            cell_of(&self.version),
            if self.reviewed { "yes".into() } else { String::new() },
            cell_of(&self.id),
            cell_of(&self.line_text),
        ]
    }
}

fn looks_like_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(FORMULA_STARTS)
}

/// An apostrophe keeps a spreadsheet from running the text, and [`text_of`] takes it off again.
fn cell_of(text: &str) -> String {
    let text = text.trim();
    if looks_like_formula(text) { format!("'{text}") } else { text.into() }
}

fn text_of(cell: &str) -> String {
    cell.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(cell).replace("\r\n", "\n")
}

/// The row of headings, and where each of [`COLUMNS`] stands in it.
pub fn headings(sheet: &Sheet) -> Result<(&sheet::Row, [Option<usize>; 10])> {
    let find = |row: &sheet::Row| COLUMNS.map(|name| row.values().position(|heading| words(heading) == words(name)));
    let found = sheet.rows.iter().map(|row| (row, find(row))).find(|(_, columns)| columns[0].is_some());
    found.context("it has no headings; make its first line student,points,comment")
}

/// Each row with the line that it starts on. Every row has an identity of its own.
pub fn read_rows(sheet: &Sheet) -> Result<Vec<(usize, Row)>> {
    if sheet.rows.is_empty() {
        return Ok(Vec::new());
    }
    // Both sides of a conflict would otherwise count.
    if let Some(marker) = sheet.rows.iter().find(|row| row.get(0).starts_with("<<<<<<<")) {
        bail!(
            "line {}: git left a conflict here; keep the rows that should count, and remove its markers",
            marker.line
        );
    }
    let (heading_row, [_, points, comment, .., version, reviewed, id, line_text]) = headings(sheet)?;
    // The last four columns are found by their exact names, so that a teacher's own `reviewer` is not a misspelling.
    let [first_six @ .., _, _, _, _] = COLUMNS;
    let records = sheet.records(first_six)?;
    ensure!(
        points.is_some() && comment.is_some(),
        "line {} needs the headings student, points and comment; add or rename the one that it lacks",
        heading_row.line
    );
    let below = sheet.rows.iter().skip_while(|row| row.line <= heading_row.line);
    // Joining two reviewers' files repeats the headings.
    let rows = records.into_iter().zip(below).filter(|(_, row)| !row.values().eq(heading_row.values()));
    let rows = rows.map(|((line, cells), row)| {
        let ours = [version, reviewed, id, line_text].map(|column| column.map_or("", |column| row.get(column)));
        let all =
            std::array::from_fn(|index| if index < cells.len() { cells[index] } else { ours[index - cells.len()] });
        Ok((line, Row::from_cells(all).with_context(|| format!("line {line}"))?))
    });
    identify(rows.collect::<Result<_>>()?)
}

/// Keeps one of the rows that a merge has repeated, and gives an id to each row that was typed without one. That id
/// follows from the row's content, so that every reader of the file finds the same.
fn identify(mut rows: Vec<(usize, Row)>) -> Result<Vec<(usize, Row)>> {
    let (mut firsts, mut repeats) = (HashMap::new(), HashSet::new());
    for (line, row) in rows.iter().filter(|(_, row)| !row.id.is_empty()) {
        let (first_line, first) = *firsts.entry(row.identity()).or_insert((*line, row));
        ensure!(
            first == row,
            "lines {first_line} and {line} are two versions of one mark; keep one, or if both should count, empty the \
             {} of one",
            COLUMNS[ID_COLUMN]
        );
        repeats.extend((first_line != *line).then_some(*line));
    }
    rows.retain(|(line, _)| !repeats.contains(line));
    let mut taken: HashSet<String> = rows.iter().map(|(_, row)| row.id.clone()).collect();
    for (_, row) in rows.iter_mut().filter(|(_, row)| row.id.is_empty()) {
        // The letter keeps a spreadsheet from taking it for a number.
        let id = |twin: usize| format!("m{:012x}", Digester::new().value(&(&*row, twin)).finish().number() >> 80);
        let free = (0..).map(id).find(|id| taken.insert(id.clone()));
        row.id = free.unwrap_or_default();
    }
    Ok(rows)
}
