//! Which platform a gradebook is from, and what its rows and columns are for.

use anyhow::{Context, Result, bail};

use crate::intake::worksheet::Worksheet;
use crate::model::points::Points;
use crate::text::escape::one_line;
use crate::text::sheet::{Row, Sheet, words};
use crate::text::words::is_in;

/// How far down the headings may stand, under titles.
const MOST_TITLE_ROWS: usize = 20;
const ID_HEADINGS: &str = "student user studentid userid studentnumber studentno username orgdefinedid emailaddress \
                           matrikelnummer matricule";
const ID_WORDS: &str = "id sid uid netid login username email mail identifier";
const NOT_A_STUDENT: &str = "section course group team class assignment submission ta instructor";
const NAME_HEADINGS: &str = "name fullname studentname firstname lastname surname givenname familyname vorname nachname \
                             nom prénom nombre apellido apellidos nome sobrenome cognome naam voornaam achternaam";
/// What Blackboard calls a column that is shown, and read back, as a percentage.
const PERCENTAGE: &str = "percentage percent prozentsatz prozent pourcentage porcentaje porcentagem percentagem \
                          percentual percentuale procent procentandel prosent yüzde процент";
/// Blackboard's export starts with the last name, the first name and the user name, in every language.
const BLACKBOARD_USER: usize = 2;

#[derive(Clone, Copy, Debug)]
pub enum Platform {
    /// `id` is the column `ID`, before which Canvas puts the names.
    Canvas {
        id: usize,
    },
    Moodle(Worksheet),
    Blackboard,
    Brightspace,
    Roster,
}

pub struct Table<'a> {
    pub platform: Platform,
    pub headings: &'a Row,
    pub rows: &'a [Row],
    name_columns: Vec<usize>,
}

fn is_id_heading(heading: &str) -> bool {
    let words = words(heading);
    let has = |known: &str| words.iter().any(|word| is_in(known, word));
    is_in(ID_HEADINGS, &words.concat()) || has(ID_WORDS) && !has(NOT_A_STUDENT) && title(heading) == heading
}

/// The title and the brackets of `Homework 3 [Total Pts: 10 Score] |664617`, whose words are translated.
fn blackboard_heading(heading: &str) -> Option<(&str, &str)> {
    let (rest, _) = heading.rsplit_once('|').filter(|(_, number)| number.trim().parse::<u64>().is_ok())?;
    let bracketed = rest.trim_end().strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    Some(bracketed.map_or((rest.trim_end(), ""), |(title, inner)| (title.trim_end(), inner)))
}

/// A heading without what a platform adds to an assignment's name.
fn title(heading: &str) -> &str {
    let is_addition = |(_, inner): &(&str, &str)| *inner == "Real" || inner.parse::<u64>().is_ok();
    let bracketed = heading.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")).filter(is_addition);
    let parts = blackboard_heading(heading).or(bracketed).or(heading.split_once(" Points Grade"));
    let title = parts.map_or(heading, |(title, _)| title);
    title.strip_prefix("Assignment: ").unwrap_or(title)
}

/// The first number in words such as `Total Pts: up to 10.5 Score`.
fn first_number(text: &str) -> Option<Points> {
    let start = text.find(|character: char| character.is_ascii_digit())?;
    let is_in_number = |character: char| character.is_ascii_digit() || ".,".contains(character);
    Points::from_cell(text[start..].split(|character| !is_in_number(character)).next()?)
}

impl Platform {
    fn of(headings: &Row, rows: &[Row]) -> Self {
        let find = |wanted: &str| headings.values().position(|heading| words(heading).concat() == wanted);
        let has = |wanted: &str| find(wanted).is_some();
        let is_canvas = |&id: &usize| {
            let has_names = has("student") || has("lastname") && has("firstname");
            // In any language, assignments are numbered, and the row of their points has no id.
            let is_numbered =
                |heading: &str| heading.ends_with(')') && !heading.ends_with("(Real)") && title(heading) != heading;
            let has_its_shape = matches!(id, 1 | 2)
                && headings.values().any(is_numbered)
                && rows.first().is_some_and(|row| row.get(id).is_empty());
            has_names && (has("sisloginid") || has("section") && has("student")) || has_its_shape
        };
        if let Some(id) = find("id").filter(is_canvas) {
            Self::Canvas { id }
        } else if has("endoflineindicator") {
            Self::Brightspace
        } else if headings.values().any(|heading| blackboard_heading(heading).is_some()) {
            Self::Blackboard
        } else {
            Worksheet::of(headings, rows).map_or(Self::Roster, Self::Moodle)
        }
    }
}

impl<'a> Table<'a> {
    pub fn of(sheet: &'a Sheet) -> Result<Self> {
        let top = || sheet.rows.iter().take(MOST_TITLE_ROWS);
        let filled = |row: &Row| row.values().filter(|value| !value.is_empty()).count();
        let is_wide = |row: &Row| filled(row) > 1 || sheet.rows.iter().all(|row| filled(row) == 1);
        let is_heading =
            |value: &str| is_id_heading(value) && !value.contains('@') || blackboard_heading(value).is_some();
        let first =
            top().position(|row| is_wide(row) && row.values().any(is_heading)).or_else(|| top().position(is_wide));
        let (headings, rows) = first
            .and_then(|first| sheet.rows.get(first..)?.split_first())
            .filter(|(_, rows)| !rows.is_empty())
            .context("the gradebook has no row of headings with students under it; export it again")?;
        let mut table = Self { platform: Platform::of(headings, rows), headings, rows, name_columns: Vec::new() };
        table.name_columns = table.find_name_columns();
        Ok(table)
    }

    fn columns(&self, fits: impl Fn(&str) -> bool) -> Vec<usize> {
        self.headings.values().enumerate().filter(|(_, heading)| fits(heading)).map(|(column, _)| column).collect()
    }

    fn find_name_columns(&self) -> Vec<usize> {
        let holds_names = |&column: &usize| self.rows.iter().any(|row| row.get(column).contains(' '));
        let mut headed = self.columns(|heading| is_in(NAME_HEADINGS, &words(heading).concat()));
        // A column headed Student holds names in one roster and ids in another.
        headed.extend(self.columns(|heading| words(heading) == ["student"]).into_iter().filter(holds_names));
        match self.platform {
            Platform::Canvas { id } if headed.is_empty() => (0..id).collect(),
            Platform::Moodle(worksheet) if worksheet.name.is_some() => worksheet.name.into_iter().collect(),
            Platform::Blackboard if headed.is_empty() && !self.has_user_heading() => (0..BLACKBOARD_USER).collect(),
            _ => headed,
        }
    }

    fn has_user_heading(&self) -> bool {
        self.headings.values().any(|heading| words(heading).concat() == "username")
    }

    /// The columns whose headings say that they identify a student.
    pub fn id_columns(&self) -> Vec<usize> {
        let mut columns = self.columns(is_id_heading);
        let first = match self.platform {
            Platform::Canvas { .. } => {
                columns.retain(|&column| words(self.headings.get(column)) != ["student"]);
                None
            }
            Platform::Moodle(worksheet) => Some(worksheet.participant),
            Platform::Blackboard if !self.has_user_heading() => {
                Some(BLACKBOARD_USER).filter(|&column| blackboard_heading(self.headings.get(column)).is_none())
            }
            _ => None,
        };
        columns.retain(|&column| Some(column) != first);
        first.into_iter().chain(columns).collect()
    }

    /// Whether the file may gain a column, and may be searched for a column of ids that has no telling heading.
    pub fn is_free_form(&self) -> bool {
        matches!(self.platform, Platform::Roster | Platform::Blackboard)
    }

    pub fn worksheet(&self) -> Option<Worksheet> {
        if let Platform::Moodle(worksheet) = self.platform { Some(worksheet) } else { None }
    }

    /// The column to fill, or `None` where a new one is to be added.
    pub fn target(&self, assignment: &str, chosen: Option<&str>) -> Result<Option<usize>> {
        let wanted = chosen.unwrap_or(assignment).trim();
        let wanted_words = words(wanted);
        let holds_name = |heading: &str| {
            let is_assignment = self.is_free_form() || title(heading) != heading;
            let words = words(title(heading));
            is_assignment && words.windows(wanted_words.len().max(1)).any(|part| part == wanted_words)
        };
        let searches = [
            self.columns(|heading| heading == wanted),
            self.columns(|heading| !heading.is_empty() && words(title(heading)).concat() == wanted_words.concat()),
            self.worksheet().and_then(|worksheet| worksheet.grade).filter(|_| chosen.is_none()).into_iter().collect(),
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
            [] if chosen.is_none() && self.is_free_form() => Ok(None),
            [] => bail!(
                "no column is named like \"{wanted}\"; give one's whole heading with `gradebook_column` or --column. The columns are {}",
                spell(&self.columns(|heading| !heading.is_empty()))
            ),
            several => bail!(
                "several columns are named like \"{wanted}\": {}; give one's whole heading with `gradebook_column` or --column",
                spell(several)
            ),
        }
    }

    pub fn holds_percentages(&self, column: usize) -> bool {
        let brackets = blackboard_heading(self.headings.get(column)).map_or("", |(_, brackets)| brackets);
        words(brackets).iter().any(|word| is_in(PERCENTAGE, word))
    }

    /// What the gradebook says that the assignment is worth.
    pub fn points_possible(&self, column: usize) -> Option<Points> {
        let heading = self.headings.get(column);
        match self.platform {
            Platform::Canvas { id } => {
                let is_labelled = |row: &&Row| row.values().any(|cell| words(cell) == ["points", "possible"]);
                let above_students = self.rows.iter().take_while(|row| row.get(id).is_empty());
                self.rows
                    .iter()
                    .find(is_labelled)
                    .into_iter()
                    .chain(above_students)
                    .find_map(|row| Points::from_cell(row.get(column)))
            }
            Platform::Moodle(_) => {
                let maximum = self.columns(|heading| words(heading) == ["maximum", "grade"]).pop();
                self.rows.iter().find_map(|row| Points::from_cell(row.get(maximum.unwrap_or(column + 1))))
            }
            Platform::Blackboard => first_number(blackboard_heading(heading)?.1),
            Platform::Brightspace => first_number(heading.split_once("MaxPoints:")?.1),
            Platform::Roster => None,
        }
    }

    /// The first and last name, or the one column that has both.
    pub fn name(&self, row: &Row) -> String {
        self.name_columns.iter().map(|&column| row.get(column)).collect::<Vec<_>>().join(" ").trim().into()
    }
}
