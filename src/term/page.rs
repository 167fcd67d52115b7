//! The term's `index.html`. It is whole without its script, which only sorts and narrows the table.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use askama::Template;

use super::table::{Cell, Graded, Row, Term};
use crate::model::points::Points;
use crate::report::PAGE;
use crate::results::Student;
use crate::text::escape::one_line;
use crate::text::phrases::count;

/// A student is falling behind with less than `BEHIND` of the class's median on the `RECENT` latest assignments.
const BEHIND: f64 = 2.0 / 3.0;
const RECENT: usize = 2;

#[derive(Template)]
#[template(path = "term/page.html")]
struct Page<'a> {
    columns: Vec<Column>,
    lines: Vec<Line>,
    full: Points,
    budget: Option<u16>,
    warnings: &'a [String],
}

struct Column {
    name: String,
    page: String,
    full: Points,
    median: String,
}

struct Line {
    id: String,
    name: String,
    entries: Vec<Entry>,
    total: Option<Points>,
    days_left: u16,
    missing: usize,
    is_behind: bool,
}

struct Entry {
    text: String,
    /// What it sorts by.
    score: Option<Points>,
    class: &'static str,
    link: Option<String>,
    remark: String,
}

impl Page<'_> {
    fn count(&self, test: fn(&Line) -> bool) -> usize {
        self.lines.iter().filter(|line| test(line)).count()
    }

    /// The key, the title and the size of each set of students that the table can be narrowed to.
    fn views(&self) -> Vec<(&'static str, &'static str, usize)> {
        let all = [
            ("", "Students", self.lines.len()),
            ("lacking", "Missing work", self.count(|line| line.missing > 0)),
            ("behind", "Falling behind", self.count(|line| line.is_behind)),
        ];
        let spent = self.budget.map(|_| ("spent", "No late days left", self.count(|line| line.days_left == 0)));
        all.into_iter().chain(spent).collect()
    }
}

/// Text for an address, in which only `/` keeps its meaning.
fn encoded(bytes: &[u8]) -> String {
    let spell = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"/-._".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    bytes.iter().map(spell).collect()
}

fn median(scores: impl Iterator<Item = Option<Points>>) -> Option<f64> {
    let mut scores: Vec<Points> = scores.flatten().collect();
    scores.sort();
    Some((*scores.get(scores.len() / 2)? + scores[(scores.len() - 1) / 2]).as_f64() / 2.0)
}

fn entry(cell: Cell<'_>, column: &Column) -> Entry {
    let link = |student: &Student| format!("{}#student={}", column.page, encoded(one_line(&student.id).as_bytes()));
    let mut remarks = Vec::new();
    let (text, class) = match cell {
        Cell::Missing(_) => ("missing".into(), "missing"),
        Cell::Ungraded(_) => ("ungraded".into(), "open"),
        Cell::Unmatched => ("unmatched".into(), "open"),
        Cell::Set(score) => {
            remarks.push("set by staff".into());
            (score.to_string(), "")
        }
        Cell::Scored(student, score) => {
            let timing = &student.timing;
            let used = timing.late_days.map_or(0, |days| days.used);
            remarks.extend(match timing.days_late {
                None => Some("late".into()),
                Some(0) => None,
                Some(days) if used == 0 => Some(format!("{} late", count(days as usize, "day"))),
                Some(days) => Some(format!("{} late, {used}\u{a0}free", count(days as usize, "day"))),
            });
            remarks.extend(student.is_overridden().then(|| "set by staff".into()));
            remarks.extend(timing.provisional.as_ref().map(|_| "provisional".into()));
            (score.to_string(), if timing.provisional.is_some() { "open" } else { "" })
        }
    };
    Entry { text, score: cell.score(), class, link: cell.student().map(link), remark: remarks.join(", ") }
}

/// `folder` is where the page will lie, which its links start from.
pub fn write(term: &Term, folder: &Path, to: &mut dyn Write) -> Result<()> {
    let (rows, here) = (term.rows(), folder.canonicalize()?);
    let column = |(index, Graded { folder, results }): (usize, &Graded)| -> Result<Column> {
        let there = folder.canonicalize()?.join(PAGE);
        let page = pathdiff::diff_paths(&there, &here).unwrap_or(there);
        let median = median(rows.iter().map(|row| row.cells[index].score()));
        Ok(Column {
            name: one_line(&results.assignment),
            page: encoded(page.as_os_str().as_encoded_bytes()),
            full: results.max_score,
            median: median.map(|median| ((median * 100.0).round() / 100.0).to_string()).unwrap_or_default(),
        })
    };
    let columns = term.assignments.iter().enumerate().map(column).collect::<Result<Vec<_>>>()?;
    let recent = |row: &Row<'_>| row.cells.iter().rev().take(RECENT).map(|cell| cell.score()).sum::<Option<Points>>();
    let bar = median(rows.iter().map(recent)).unwrap_or_default() * BEHIND;
    let line = |row: &Row<'_>| Line {
        id: one_line(&row.who.id),
        name: one_line(row.who.name()),
        entries: row.cells.iter().zip(&columns).map(|(cell, column)| entry(*cell, column)).collect(),
        total: row.total(),
        days_left: row.days_left,
        missing: row.cells.iter().filter(|cell| matches!(cell, Cell::Missing(_))).count(),
        is_behind: recent(row).is_some_and(|recent| recent.as_f64() < bar),
    };
    let (lines, full) = (rows.iter().map(line).collect(), columns.iter().map(|column| column.full).sum());
    Ok(Page { columns, lines, full, budget: term.budget, warnings: &term.warnings }.write_into(to)?)
}
