//! Moodle's grading worksheet, which knows what its download does not: who is in which group, and when work came.

use unicode_normalization::UnicodeNormalization;

use crate::text::sheet::{Row, words};
use crate::text::words::is_in;

const GRADE: &str = "grade bewertung note calificación qualificació nota valutazione cijfer ocena betyg karakter \
                     arviointi arvosana známka оценка 評点 成绩 성적";
const GROUP: &str = "group gruppe groupe grupo grup gruppo groep grupp grupa ryhmä skupina группа グループ 小组 그룹";

/// The worksheet's columns. Headings are translated, so each is also known by its shape or its place.
#[derive(Clone, Copy, Debug)]
pub struct Worksheet {
    pub participant: usize,
    /// Blind marking leaves the names out.
    pub name: Option<usize>,
    pub grade: Option<usize>,
    pub handed_in: Option<usize>,
    pub comments: Option<usize>,
    group: Option<usize>,
}

/// The word and the number in `Participant 551203`.
pub fn participant(cell: &str) -> Option<(&str, &str)> {
    let (word, number) = cell.split_at(cell.trim_end_matches(|character: char| character.is_ascii_digit()).len());
    (!word.is_empty() && !number.is_empty()).then_some((word, number))
}

/// A group's name as far as it survives in the name of a file.
pub fn group_key(name: &str) -> String {
    let is_kept = |character: &char| !character.is_whitespace() && !"_&<>\"`|':\\/*?".contains(*character);
    name.nfc().filter(is_kept).flat_map(char::to_lowercase).collect()
}

/// What stands before the brackets of a heading such as `Last modified (grade)`, and what stands in them.
fn bracketed(heading: &str) -> Option<(&str, &str)> {
    heading.strip_suffix([')', '）'])?.rsplit_once(['(', '（'])
}

impl Worksheet {
    pub fn of(headings: &Row, rows: &[Row]) -> Option<Self> {
        let find = |known: &str| headings.values().position(|heading| is_in(known, &words(heading).concat()));
        // The last two such headings are the times of the submission and of the grade.
        let brackets =
            headings.values().enumerate().filter_map(|(column, heading)| Some((column, bracketed(heading)?)));
        let modified = match brackets.collect::<Vec<_>>()[..] {
            [.., (first, (start, _)), (second, (same, grade))] if start == same => Some((first, second, grade)),
            _ => None,
        };
        let word = |row: &Row| participant(row.get(0)).map(|(word, _)| word.to_owned());
        let looks_translated = |word: &String| word.len() > 5 && !word.starts_with(char::is_lowercase);
        let shared = rows.first().and_then(word).filter(looks_translated);
        let is_translated = headings.width() >= 8 && shared.is_some() && rows.iter().all(|row| word(row) == shared);
        let english = find("identifier").filter(|_| find("grade").and(find("status")).is_some());
        let participant = english.or(is_translated.then_some(0))?;

        let group = find(GROUP);
        let has_names = |&column: &usize| {
            english.is_none()
                && group != Some(column)
                && rows.iter().all(|row| row.get(column).contains(char::is_alphabetic))
        };
        let after_times = modified.map(|(_, second, _)| second + 1).filter(|&column| column + 1 == headings.width());
        Some(Self {
            participant,
            name: find("fullname").or(Some(1).filter(has_names)),
            grade: find(GRADE).or_else(|| find(&words(modified?.2).concat())),
            handed_in: find("lastmodifiedsubmission")
                .or(modified.map(|(first, ..)| first).filter(|_| english.is_none())),
            comments: find("feedbackcomments").or(after_times.filter(|_| english.is_none())),
            group,
        })
    }

    /// The column of a group assignment. In an unknown language it is the one that holds the download's names.
    pub fn group<'a>(&self, rows: &[Row], downloaded: impl Iterator<Item = &'a str>) -> Option<usize> {
        let keys: Vec<String> = downloaded.map(group_key).filter(|key| !key.is_empty()).collect();
        let holds_names = |&column: &usize| rows.iter().any(|row| keys.contains(&group_key(row.get(column))));
        self.group.or_else(|| (1..self.grade?).find(holds_names).filter(|&column| Some(column) != self.name))
    }
}
