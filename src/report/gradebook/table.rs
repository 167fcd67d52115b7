//! Which platform a gradebook is from, and what its rows and columns are for.

use anyhow::{Context, Result, bail};

use crate::model::points::Points;
use crate::text::escape::one_line;
use crate::text::sheet::{Row, Sheet, points, words};
use crate::text::words::is_in;

/// How far down the headings may stand, under titles.
const MOST_TITLE_ROWS: usize = 20;
const ID_HEADINGS: &str = "student user studentid userid studentnumber studentno username orgdefinedid emailaddress \
                           matrikelnummer matricule";
const ID_WORDS: &str = "id sid uid netid login username email mail identifier";
const NOT_A_STUDENT: &str = "section course group team class assignment submission ta instructor";
/// The heading of the Moodle worksheet's column to fill, in some of its languages.
const MOODLE_GRADE: &str = "grade bewertung note calificación qualificació nota valutazione cijfer ocena";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Canvas,
    MoodleWorksheet,
    Brightspace,
    Roster,
}

pub struct Table<'a> {
    pub platform: Platform,
    pub headings: &'a Row,
    pub rows: &'a [Row],
    /// A Moodle worksheet's column of participant numbers.
    pub participants: Option<usize>,
}

fn is_id_heading(heading: &str) -> bool {
    let words = words(heading);
    let has = |known: &str| words.iter().any(|word| is_in(known, word));
    is_in(ID_HEADINGS, &words.concat()) || has(ID_WORDS) && !has(NOT_A_STUDENT) && title(heading) == heading
}

/// The number in `Participant 551203`, whose word is translated.
pub fn participant(cell: &str) -> Option<&str> {
    let word = cell.trim_end_matches(|character: char| character.is_ascii_digit());
    cell.strip_prefix(word).filter(|number| !number.is_empty() && !word.is_empty())
}

/// A heading without what a platform adds to an assignment's name.
fn title(heading: &str) -> &str {
    let is_addition = |(_, inner): &(&str, &str)| *inner == "Real" || inner.parse::<u64>().is_ok();
    let bracketed = heading.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")).filter(is_addition);
    let title = bracketed.or(heading.split_once(" Points Grade")).map_or(heading, |(title, _)| title);
    title.strip_prefix("Assignment: ").unwrap_or(title)
}

impl<'a> Table<'a> {
    pub fn of(sheet: &'a Sheet) -> Result<Self> {
        let top = || sheet.rows.iter().take(MOST_TITLE_ROWS);
        let filled = |row: &Row| row.values().filter(|value| !value.is_empty()).count();
        let is_wide = |row: &Row| filled(row) > 1 || sheet.rows.iter().all(|row| filled(row) == 1);
        let has_id_heading = |row: &Row| row.values().any(|value| is_id_heading(value) && !value.contains('@'));
        let first = top().position(|row| is_wide(row) && has_id_heading(row)).or_else(|| top().position(is_wide));
        let (headings, rows) = first
            .and_then(|first| sheet.rows.get(first..)?.split_first())
            .filter(|(_, rows)| !rows.is_empty())
            .context("the gradebook has no row of headings with students under it; export it again")?;

        let has = |wanted: &str| headings.values().any(|heading| words(heading).concat() == wanted);
        let identifier = headings.values().position(|heading| words(heading) == ["identifier"]);
        let word = |row: &'a Row| row.get(0).strip_suffix(participant(row.get(0))?);
        // In another language a worksheet shows only by its width, and one word before every number.
        let shared = rows.first().and_then(word).filter(|word| word.len() > 5 && !word.starts_with(char::is_lowercase));
        let is_translated = headings.width() >= 8 && shared.is_some() && rows.iter().all(|row| word(row) == shared);
        let participants = identifier.filter(|_| has("grade") && has("status")).or(is_translated.then_some(0));
        let platform = if has("student") && has("id") && (has("section") || has("sisloginid")) {
            Platform::Canvas
        } else if has("endoflineindicator") {
            Platform::Brightspace
        } else if participants.is_some() {
            Platform::MoodleWorksheet
        } else {
            Platform::Roster
        };
        Ok(Self { platform, headings, rows, participants })
    }

    pub fn columns(&self, fits: impl Fn(&str) -> bool) -> Vec<usize> {
        self.headings.values().enumerate().filter(|(_, heading)| fits(heading)).map(|(column, _)| column).collect()
    }

    /// The columns whose headings say that they identify a student.
    pub fn id_columns(&self) -> Vec<usize> {
        let mut columns = self.columns(is_id_heading);
        columns.retain(|&column| self.platform != Platform::Canvas || words(self.headings.get(column)) != ["student"]);
        columns.extend(self.participants.filter(|column| !columns.contains(column)));
        columns
    }

    /// The column to fill, or none where a plain roster needs a new one.
    pub fn target(&self, assignment: &str, chosen: Option<&str>) -> Result<Option<usize>> {
        let wanted = chosen.unwrap_or(assignment).trim();
        let wanted_words = words(wanted);
        let holds_name = |heading: &str| {
            let is_assignment = self.platform == Platform::Roster || title(heading) != heading;
            let words = words(title(heading));
            is_assignment && words.windows(wanted_words.len().max(1)).any(|part| part == wanted_words)
        };
        let is_worksheet = self.platform == Platform::MoodleWorksheet;
        let searches = [
            self.columns(|heading| heading == wanted),
            self.columns(|heading| !heading.is_empty() && words(title(heading)).concat() == wanted_words.concat()),
            self.columns(|heading| chosen.is_none() && is_worksheet && is_in(MOODLE_GRADE, &heading.to_lowercase())),
            self.columns(|heading| chosen.is_none() && holds_name(heading)),
        ];
        let spell = |columns: &[usize]| {
            let quoted = columns.iter().map(|&column| format!("\"{}\"", one_line(self.headings.get(column))));
            quoted.collect::<Vec<_>>().join(", ")
        };
        match searches.iter().find(|found| !found.is_empty()).map_or(&[][..], Vec::as_slice) {
            [column] if self.id_columns().contains(column) => {
                bail!("the column {} identifies students; name the column for grades with --column", spell(&[*column]))
            }
            [column] => Ok(Some(*column)),
            [] if chosen.is_none() && self.platform == Platform::Roster => Ok(None),
            [] => bail!(
                "no column is named like \"{wanted}\"; give one's whole heading with --column. The columns are {}",
                spell(&self.columns(|heading| !heading.is_empty()))
            ),
            several => bail!(
                "several columns are named like \"{wanted}\": {}; give one's whole heading with --column",
                spell(several)
            ),
        }
    }

    /// What the gradebook says that the assignment is worth.
    pub fn points_possible(&self, column: usize) -> Option<Points> {
        points(match self.platform {
            Platform::Canvas => self.rows.iter().find(|row| words(row.get(0)) == ["points", "possible"])?.get(column),
            Platform::MoodleWorksheet => {
                let maximum = self.columns(|heading| words(heading) == ["maximum", "grade"]).pop();
                self.rows.first()?.get(maximum.unwrap_or(column + 1))
            }
            Platform::Brightspace => self.headings.get(column).split_once("MaxPoints:")?.1.split([' ', '>']).next()?,
            Platform::Roster => return None,
        })
    }

    /// The first and last name, or the one column that has both.
    pub fn name(&self, row: &Row) -> String {
        let is_name = |heading: &str| {
            let heading = words(heading).concat();
            is_in("name fullname studentname firstname lastname surname", &heading)
                || heading == "student" && self.platform == Platform::Canvas
        };
        self.columns(is_name).into_iter().map(|column| row.get(column)).collect::<Vec<_>>().join(" ")
    }
}
