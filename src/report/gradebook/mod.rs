//! Fills an assignment's column of a course's own gradebook export, and leaves every other byte as it is.

mod cells;
mod grade;
mod matching;
#[cfg(test)]
mod platform_tests;
mod roster;
mod table;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, Result, bail};

use self::cells::Filling;
pub use self::grade::{Certainty, Grade};
use self::matching::find_students;
pub use self::matching::{Matching, is_group_name};
pub use self::roster::Roster;
use self::table::Table;
use crate::model::points::Points;
use crate::text::escape::{one_line, spreadsheet_cell};
use crate::text::sheet::{Edit, Sheet};

#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    pub assignment: &'a str,
    /// The heading that the user chose.
    pub column: Option<&'a str>,
    /// Fit the scores to the points that the gradebook gives the column.
    pub scale: bool,
    /// Fill a row that has the right id, whatever name it has.
    pub trust_ids: bool,
    pub grades: &'a [Grade],
}

#[derive(Debug)]
pub struct Filled {
    pub bytes: Vec<u8>,
    /// The heading of the column that was filled.
    pub column: String,
    /// How many rows now hold their student's score.
    pub filled: usize,
    /// How many rows now hold their student's feedback.
    pub commented: usize,
    /// What to look at before importing the file, one printable line each.
    pub remarks: Vec<String>,
}

/// Fills one assignment after another in the file at `path`, so the last of what is returned holds them all.
pub fn fill_all<'a>(path: &Path, requests: impl IntoIterator<Item = Request<'a>>) -> Result<Vec<Filled>> {
    let file = std::fs::read(path).with_context(|| format!("cannot read the gradebook {}", path.display()))?;
    let (mut done, mut names): (Vec<Filled>, Vec<&str>) = (Vec::new(), Vec::new());
    for request in requests {
        let filled = fill(done.last().map_or(&file, |filled| &filled.bytes), request)
            .with_context(|| format!("cannot fill the gradebook {} with {}", path.display(), request.assignment))?;
        if let Some((_, earlier)) = done.iter().zip(&names).find(|(earlier, _)| earlier.column == filled.column) {
            bail!(
                "{earlier} and {} would both fill the column \"{}\" of {}; give each its own with `gradebook_column` or \
                 --column, or fill them one at a time",
                request.assignment,
                filled.column,
                path.display()
            );
        }
        names.push(request.assignment);
        done.push(filled);
    }
    Ok(done)
}

/// Whether both look like exports of one gradebook, by their first two headings. Later columns come and go.
pub fn have_same_start(one: &[u8], other: &[u8]) -> bool {
    let headings = |file| {
        let sheet = Sheet::parse(file).ok()?;
        Some(Vec::from_iter(Table::of(&sheet).ok()?.headings.values().take(2).map(String::from)))
    };
    headings(one).is_some_and(|one| Some(one) == headings(other))
}

/// Errors do not name the file, which only the caller knows.
fn fill(file: &[u8], request: Request<'_>) -> Result<Filled> {
    let Request { assignment, grades, .. } = request;
    let sheet = Sheet::parse(file)?;
    let table = Table::of(&sheet)?;
    let found = table.target(assignment, request.column)?;
    let target = found.unwrap_or(table.headings.width());
    let heading = found.map_or_else(|| spreadsheet_cell(assignment), |column| table.headings.get(column).into());
    let (id_columns, matching) = find_students(&table, grades, request.trust_ids, target)?;
    let hundred = table.holds_percentages(target).then_some(Points::HUNDRED);
    let possible = hundred.or(table.points_possible(target));
    let scale_to = (request.scale || hundred.is_some()).then(|| {
        possible.filter(|&possible| possible > Points::ZERO).with_context(|| {
            format!("it does not say how many points \"{}\" is worth; leave out --scale", one_line(&heading))
        })
    });
    let comments = grades.iter().any(|grade| grade.comment.is_some()).then(|| {
        table.worksheet().and_then(|worksheet| worksheet.comments).context(
            "it has no column \"Feedback comments\". Turn on that feedback type in the Moodle assignment's settings \
             and download its grading worksheet again, or leave out --comments",
        )
    });

    let mut filling = Filling {
        has_decimal_comma: has_decimal_comma(&sheet, &table, &id_columns),
        table: &table,
        target,
        id_columns,
        scale_to: scale_to.transpose()?,
        comments: comments.transpose()?,
        edits: Vec::new(),
        remarks: Vec::new(),
    };
    let (filled, commented) = filling.fill_rows(grades, &matching, found.is_none());
    filling.tell_of_submissions(grades, &matching);
    let Filling { mut edits, mut remarks, .. } = filling;
    if found.is_none() {
        edits.push(Edit { row: table.headings, column: target, value: heading.clone() });
        remarks.push(format!(
            "No column is named like {assignment}, so one was added. `gradebook_column` or --column picks another."
        ));
    }
    if hundred.is_some() {
        remarks
            .push("The column holds percentages, so each score was written as a percentage of the full points.".into());
    } else if let (Some(possible), Some(ours)) = (possible, grades.first().map(|grade| grade.max_score))
        && possible != ours
    {
        let outcome = if request.scale { "Each was scaled." } else { "None was scaled; --scale does that." };
        remarks
            .push(format!("The gradebook has {possible} points possible, but the scores are out of {ours}. {outcome}"));
    }
    remarks.extend(sheet.encoding_warning().map(|rest| format!("The gradebook {rest}.")));
    let remarks = remarks.iter().map(one_line).collect();
    Ok(Filled { bytes: sheet.edited(edits), column: one_line(heading), filled, commented, remarks })
}

/// Goes by the numbers that the file already has, or else by its delimiter.
fn has_decimal_comma(sheet: &Sheet, table: &Table, id_columns: &[usize]) -> bool {
    let cells = table.rows.iter().flat_map(|row| row.values().enumerate());
    let numbers = cells.filter(|(column, cell)| !id_columns.contains(column) && Points::from_cell(cell).is_some());
    let lead: isize = numbers.map(|(_, cell)| isize::from(cell.contains(',')) - isize::from(cell.contains('.'))).sum();
    lead > 0 || lead == 0 && sheet.delimiter == ';'
}
