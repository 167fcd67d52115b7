//! Fills one column of a course's own gradebook export, and leaves every other byte as it is.

mod matching;
mod table;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use self::matching::{Matching, likeliest_id_column, row_ids};
use self::table::Table;
use crate::model::points::Points;
use crate::text::escape::{one_line, spreadsheet_cell};
use crate::text::sheet::{Edit, Row, Sheet, points};

#[derive(Clone, Debug)]
pub struct Grade {
    pub id: String,
    pub name: Option<String>,
    pub aliases: Vec<String>,
    pub score: Option<Points>,
    pub max_score: Points,
}

#[derive(Debug)]
pub struct Filled {
    pub bytes: Vec<u8>,
    /// The heading of the column that was filled.
    pub column: String,
    /// How many rows now hold their student's score.
    pub filled: usize,
    /// What to look at before importing the file, one printable line each.
    pub remarks: Vec<String>,
}

/// Errors do not name the file, which only the caller knows.
pub fn fill(file: &[u8], assignment: &str, column: Option<&str>, grades: &[Grade]) -> Result<Filled> {
    let sheet = Sheet::parse(file)?;
    let table = Table::of(&sheet)?;
    let found = table.target(assignment, column)?;
    let target = found.unwrap_or(table.headings.width());
    let heading = found.map_or_else(|| spreadsheet_cell(assignment), |column| table.headings.get(column).into());
    let mut id_columns = table.id_columns();
    let mut matching = Matching::new(&table, &id_columns, grades);
    if matching.pairs.is_empty() && matching.contested.is_empty() {
        id_columns = likeliest_id_column(&table, grades, target).into_iter().collect();
        matching = Matching::new(&table, &id_columns, grades);
    }
    if let (true, Some(grade)) = (id_columns.is_empty(), grades.first()) {
        bail!(
            "no row has the id of any submission, such as {}. Export the gradebook of this course with its students' \
             ids: for Moodle the assignment's grading worksheet, for Brightspace with first and last names",
            one_line(&grade.id)
        );
    }

    let has_decimal_comma = has_decimal_comma(&sheet, &table, &id_columns);
    let mut filling = Filling { table: &table, target, id_columns, has_decimal_comma, remarks: Vec::new() };
    let (mut values, filled) = filling.values(grades, &matching, found.is_none());
    filling.tell_of_submissions(grades, &matching);
    let mut remarks = filling.remarks;
    if found.is_none() {
        values.insert(0, (table.headings, heading.clone()));
        remarks.push(format!("No column is named like {assignment}, so one was added. --column picks another."));
    }
    if let (Some(possible), Some(grade)) = (table.points_possible(target), grades.first())
        && possible != grade.max_score
    {
        let ours = grade.max_score;
        remarks.push(format!(
            "The gradebook has {possible} points possible, but the scores are out of {ours}. None was scaled."
        ));
    }
    remarks.extend(sheet.encoding_warning().map(|rest| format!("The gradebook {rest}.")));
    let edits = values.into_iter().map(|(row, value)| Edit { row, column: target, value }).collect();
    let remarks = remarks.iter().map(one_line).collect();
    Ok(Filled { bytes: sheet.edited(edits), column: one_line(heading), filled, remarks })
}

/// By the numbers that the file already has, or else by its delimiter.
fn has_decimal_comma(sheet: &Sheet, table: &Table, id_columns: &[usize]) -> bool {
    let cells = table.rows.iter().flat_map(|row| row.values().enumerate());
    let numbers = cells.filter(|(column, cell)| !id_columns.contains(column) && points(cell).is_some());
    let lead: isize = numbers.map(|(_, cell)| isize::from(cell.contains(',')) - isize::from(cell.contains('.'))).sum();
    lead > 0 || lead == 0 && sheet.delimiter == ';'
}

struct Filling<'a> {
    table: &'a Table<'a>,
    target: usize,
    id_columns: Vec<usize>,
    has_decimal_comma: bool,
    remarks: Vec<String>,
}

impl<'a> Filling<'a> {
    /// The cells to write, and how many rows then hold their score.
    fn values(&mut self, grades: &[Grade], matching: &Matching, is_new: bool) -> (Vec<(&'a Row, String)>, usize) {
        let contested: BTreeSet<&usize> = matching.contested.values().flatten().collect();
        let (mut values, mut filled) = (Vec::new(), 0);
        for (index, row) in self.table.rows.iter().enumerate() {
            let grade = matching.pairs.get(&index).and_then(|&grade| grades.get(grade));
            let score = if contested.contains(&index) { None } else { self.score_for(row, grade) };
            filled += usize::from(score.is_some());
            match score.filter(|&score| points(row.get(self.target)) != Some(score)) {
                Some(score) if self.has_decimal_comma => values.push((row, score.to_string().replace('.', ","))),
                Some(score) => values.push((row, score.to_string())),
                None if is_new && row.width() <= self.target => values.push((row, String::new())),
                None => {}
            }
        }
        (values, filled)
    }

    /// The score that belongs in a row, if its cell may be written.
    fn score_for(&mut self, row: &Row, grade: Option<&Grade>) -> Option<Points> {
        let id = *row_ids(self.table, row, &self.id_columns).first()?;
        let who = label(id, &self.table.name(row));
        let old = row.get(self.target);
        let is_blank = ["", "-"].contains(&old);
        let kept = if is_blank { String::new() } else { format!("; {old} is kept") };
        let (score, remark) = match grade.map(|grade| grade.score) {
            None => (None, format!("No submission: {who}{kept}.")),
            Some(None) => (None, format!("No score, for no submission or an ungraded one: {who}{kept}.")),
            Some(Some(score)) if row.overflows(self.table.headings) => {
                (None, format!("Not filled: line {} has more cells than headings. {who} scored {score}.", row.line))
            }
            Some(Some(score))
                if ["ex", "excused", "exempt"].contains(&&*old.to_lowercase()) || old.starts_with('=') =>
            {
                (None, format!("Not filled: {who} scored {score}{kept}."))
            }
            Some(Some(score)) if is_blank || points(old) == Some(score) => return Some(score),
            Some(Some(score)) => (Some(score), format!("Changed: {who} from {old} to {score}.")),
        };
        self.remarks.push(remark);
        score
    }

    fn tell_of_submissions(&mut self, grades: &[Grade], matching: &Matching) {
        let paired: BTreeSet<&usize> = matching.pairs.values().collect();
        for (index, grade) in grades.iter().enumerate() {
            let who = label(&grade.id, grade.name.as_deref().unwrap_or_default());
            let score = grade.score.map_or("has no score".into(), |score| format!("scored {score}"));
            if let Some(rows) = matching.contested.get(&index) {
                let lines = rows.iter().filter_map(|&row| self.table.rows.get(row)).map(|row| row.line.to_string());
                let lines = lines.collect::<Vec<_>>().join(" and ");
                let why = match rows.len() {
                    1 => format!("another submission fits line {lines} too"),
                    _ => format!("lines {lines} fit alike"),
                };
                self.remarks.push(format!("Ambiguous, so not filled: {who} {score}, but {why}."));
            } else if !paired.contains(&index) {
                self.remarks.push(format!("No row: {who} {score}."));
            }
        }
        if !matching.by_name.is_empty() {
            let count = matching.by_name.len();
            self.remarks.push(format!(
                "Matched by name, since Brightspace's download has no id that its gradebook has: {count}."
            ));
        }
    }
}

fn label(id: &str, name: &str) -> String {
    if name.trim().is_empty() { id.into() } else { format!("{id} ({name})") }
}
