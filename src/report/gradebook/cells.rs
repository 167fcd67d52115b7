//! Decides for each row whether its cells may be written, and says why where they may not.

use std::collections::HashSet;

use super::grade::{Certainty, Grade};
use super::matching::{Matching, row_ids};
use super::table::{Platform, Table};
use crate::model::points::Points;
use crate::text::names::label;
use crate::text::sheet::{Edit, Row};

/// What platforms write in a cell that has no grade yet.
const BLANKS: [&str; 4] = ["", "-", "needs grading", "in progress"];
const EXCUSED: [&str; 3] = ["ex", "excused", "exempt"];
/// A spreadsheet cuts a cell at 32,767 characters.
const LONGEST_COMMENT: usize = 30_000;

pub struct Filling<'a> {
    pub table: &'a Table<'a>,
    pub target: usize,
    pub id_columns: Vec<usize>,
    pub has_decimal_comma: bool,
    /// The points of the column, where scores are fitted to them.
    pub scale_to: Option<Points>,
    /// The column for feedback, where that was asked for.
    pub comments: Option<usize>,
    pub edits: Vec<Edit<'a>>,
    pub remarks: Vec<String>,
}

impl<'a> Filling<'a> {
    /// Returns how many rows then hold their score, and how many their feedback.
    pub fn fill_rows(&mut self, grades: &[Grade], matching: &Matching, is_new: bool) -> (usize, usize) {
        let contested: HashSet<&usize> = matching.contested.values().flatten().collect();
        let (mut filled, mut commented) = (0, 0);
        for (index, row) in self.table.rows.iter().enumerate() {
            let grade = matching.pairs.get(&index).and_then(|&grade| grades.get(grade));
            let score = if contested.contains(&index) { None } else { self.score_for(row, grade) };
            let value = match score.filter(|&score| self.stored(row) != Some(score)) {
                Some(score) if self.has_decimal_comma => Some(score.to_string().replace('.', ",")),
                Some(score) => Some(score.to_string()),
                None => (is_new && row.width() <= self.target).then(String::new),
            };
            self.edits.extend(value.map(|value| Edit { row, column: self.target, value }));
            filled += usize::from(score.is_some());
            if let (Some(_), Some(comment)) = (score, grade.and_then(|grade| grade.comment.as_deref())) {
                commented += usize::from(self.fill_comment(row, comment));
            }
        }
        (filled, commented)
    }

    fn score(&self, grade: &Grade) -> Option<Points> {
        let (score, full) = (grade.score?, grade.max_score.hundredths().into());
        Some(self.scale_to.map_or(score, |possible| possible.share(score.hundredths().into(), full)))
    }

    /// The number that the row's cell holds already.
    fn stored(&self, row: &Row) -> Option<Points> {
        let cell = row.get(self.target);
        let bare = cell.strip_suffix('%').filter(|_| self.table.holds_percentages(self.target));
        Points::from_cell(bare.map_or(cell, str::trim_end))
    }

    fn whose(&self, row: &Row) -> Option<String> {
        Some(label(row_ids(self.table, row, &self.id_columns).first()?, &self.table.name(row)))
    }

    /// The score that belongs in a row, if its cell may be written.
    fn score_for(&mut self, row: &Row, grade: Option<&Grade>) -> Option<Points> {
        let who = self.whose(row)?;
        let old = row.get(self.target);
        let is_blank = BLANKS.contains(&&*old.to_lowercase());
        // Canvas marks a student who was not assigned the work, and discards a grade there.
        let is_unassigned = matches!(self.table.platform, Platform::Canvas { .. }) && old.eq_ignore_ascii_case("n/a");
        let is_fixed = is_unassigned || EXCUSED.contains(&&*old.to_lowercase()) || old.starts_with('=');
        let kept = if is_blank { String::new() } else { format!("; {old} is kept") };
        let certainty = grade.map(|grade| grade.certainty).unwrap_or_default();
        let (score, remark) = match grade.map(|grade| self.score(grade)) {
            None => (None, Some(format!("No submission: {who}{kept}."))),
            Some(None) => (None, Some(format!("No score, for no submission or an ungraded one: {who}{kept}."))),
            Some(Some(_)) if certainty == Certainty::Provisional => {
                (None, Some(format!("Not filled, since the score is provisional: {who}{kept}.")))
            }
            Some(Some(score)) if certainty == Certainty::Missing && !["", "-"].contains(&old) => {
                let remark = format!("No submission: {who}; {old} is kept.");
                if self.stored(row) == Some(score) { (Some(score), None) } else { (None, Some(remark)) }
            }
            Some(Some(score)) if row.overflows(self.table.headings) => {
                let line = row.line;
                (None, Some(format!("Not filled: line {line} has more cells than headings. {who} scored {score}.")))
            }
            Some(Some(score)) if is_fixed => (None, Some(format!("Not filled: {who} scored {score}{kept}."))),
            Some(Some(score)) if is_blank || self.stored(row) == Some(score) => (Some(score), None),
            Some(Some(score)) => (Some(score), Some(format!("Changed: {who} from {old} to {score}."))),
        };
        self.remarks.extend(remark);
        let fate = match self.table.platform {
            Platform::Moodle(_) => "Moodle will skip it",
            Platform::Brightspace => "Brightspace will cap it unless the item has \"Can Exceed\"",
            _ => return score,
        };
        if let Some((score, most)) =
            score.zip(self.table.points_possible(self.target)).filter(|(score, most)| score > most)
        {
            self.remarks.push(format!("Above the maximum of {most}, so {fate}: {who} has {score}."));
        }
        score
    }

    /// Whether the row then holds this feedback. Moodle replaces its stored comment with the cell, so one that is there stays.
    fn fill_comment(&mut self, row: &'a Row, feedback: &str) -> bool {
        let Some(column) = self.comments else { return false };
        let (old, value) = (row.get(column), html(feedback));
        let is_ours = old.is_empty() || old == value;
        if old.is_empty() {
            self.edits.push(Edit { row, column, value });
        } else if !is_ours {
            let who = self.whose(row).unwrap_or_default();
            self.remarks.push(format!("Comment kept: {who} has one already. Empty its cell to have it replaced."));
        }
        is_ours
    }

    pub fn tell_of_submissions(&mut self, grades: &[Grade], matching: &Matching) {
        let paired: HashSet<&usize> = matching.pairs.values().collect();
        for (index, grade) in grades.iter().enumerate().filter(|(index, _)| !paired.contains(index)) {
            let who = label(&grade.id, grade.name());
            let score = self.score(grade).map_or("has no score".into(), |score| format!("scored {score}"));
            let contradicting = matching.contradicted.get(&index).and_then(|&row| self.table.rows.get(row));
            self.remarks.push(if let Some(rows) = matching.contested.get(&index) {
                let lines = rows.iter().filter_map(|&row| self.table.rows.get(row)).map(|row| row.line.to_string());
                let lines = lines.collect::<Vec<_>>().join(" and ");
                let why = match rows.len() {
                    1 => format!("another submission fits line {lines} too"),
                    _ => format!("lines {lines} fit alike"),
                };
                format!("Ambiguous, so not filled: {who} {score}, but {why}.")
            } else if let Some(row) = contradicting {
                format!(
                    "Someone else's row, so not filled: {who} {score}, but line {} is for {}. If it is the right \
                     row, add --trust-ids.",
                    row.line,
                    label(&row_ids(self.table, row, &self.id_columns).join(", "), &self.table.name(row))
                )
            } else {
                format!("No row: {who} {score}.")
            });
        }
        if matching.by_group > 0 {
            let count = matching.by_group;
            self.remarks.push(format!(
                "Matched by group: {count}. An adjustment or a mark under a group's number counts for all its members, \
                 and not for the participant with that number."
            ));
        }
        if matching.by_name > 0 {
            let count = matching.by_name;
            self.remarks.push(format!(
                "Matched by name, since Brightspace's download has no id that its gradebook has: {count}."
            ));
        }
    }
}

/// Feedback as one line of HTML. It is all ASCII, so that it reads the same whatever the file's encoding is.
fn html(feedback: &str) -> String {
    let mut html = String::new();
    for character in feedback.trim_end().chars() {
        if html.len() > LONGEST_COMMENT {
            html += "<br>(The rest is left out.)";
            break;
        }
        match character {
            '\n' => html += "<br>",
            ' '..='~' if !"&<>\"'".contains(character) => html.push(character),
            _ => html += &format!("&#{};", u32::from(character)),
        }
    }
    format!("<pre>{html}</pre>")
}
