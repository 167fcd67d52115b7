//! Pairs submissions with rows, but only where neither has a rival and nothing in the row contradicts the pair.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, bail};

use super::grade::Grade;
use super::table::{Platform, Table};
use crate::intake::worksheet::{group_key, participant};
use crate::text::escape::one_line;
use crate::text::names::{self, Likeness};
use crate::text::sheet::Row;

/// Rows and submissions go by their place in their lists.
#[derive(Debug, Default)]
pub struct Matching {
    /// The submission of each row that has one. A group's submission has several rows.
    pub pairs: BTreeMap<usize, usize>,
    /// The rows of each submission that fits several, or that shares its row with another.
    pub contested: BTreeMap<usize, BTreeSet<usize>>,
    /// For a submission, a row that has its id but is someone else's.
    pub contradicted: BTreeMap<usize, usize>,
    /// How many submissions were paired by the student's name.
    pub by_name: usize,
    /// How many rows were paired by their Moodle group.
    pub by_group: usize,
}

/// A row's ids, without the wrapping that its platform gives them.
pub fn row_ids<'a>(table: &Table, row: &'a Row, columns: &[usize]) -> Vec<&'a str> {
    let participants = table.worksheet().map(|worksheet| worksheet.participant);
    let id = |&column: &usize| match row.get(column) {
        cell if participants == Some(column) => participant(cell).map_or(cell, |(_, number)| number),
        cell => cell.trim_start_matches(['#', '\'']),
    };
    columns.iter().map(id).filter(|id| !id.is_empty()).collect()
}

/// An id without what spreadsheets and people change: letter case, leading zeros and a `.0`.
pub fn loosely(id: &str) -> String {
    let number = id.strip_suffix(".0").or(id.strip_suffix(",0")).unwrap_or(id);
    number.parse::<u64>().map_or_else(|_| id.to_lowercase(), |number| number.to_string())
}

/// A login is often the first part of an address.
fn with_login(id: &str) -> Vec<String> {
    std::iter::once(loosely(id)).chain(id.split_once('@').map(|(login, _)| login.to_lowercase())).collect()
}

/// For a roster whose headings tell nothing: the column that holds the most of the submissions' ids.
/// A few scores could look like ids by chance, so half of the ids must be there.
fn likeliest_id_column(table: &Table, grades: &[Grade], target: usize) -> Option<usize> {
    let ids: BTreeSet<String> = grades.iter().flat_map(Grade::ids).map(loosely).collect();
    let hits = |column: usize| {
        let values: BTreeSet<String> = table.rows.iter().map(|row| loosely(row.get(column))).collect();
        values.intersection(&ids).count()
    };
    let is_enough = |column: usize| hits(column) * 2 >= grades.len().min(table.rows.len()).max(1);
    let columns = (0..table.headings.width()).rev().filter(|&column| table.is_free_form() && column != target);
    columns.filter(|&column| is_enough(column)).max_by_key(|&column| hits(column))
}

/// The columns that identify students, and whose row each submission belongs in.
pub fn find_students(
    table: &Table,
    grades: &[Grade],
    trust_ids: bool,
    target: usize,
) -> Result<(Vec<usize>, Matching)> {
    let id_columns = table.id_columns();
    let matching = Matching::new(table, &id_columns, grades, trust_ids);
    let Some(example) = grades.first().filter(|_| matching.is_empty()) else { return Ok((id_columns, matching)) };
    match likeliest_id_column(table, grades, target) {
        Some(column) => Ok((vec![column], Matching::new(table, &[column], grades, trust_ids))),
        None if !matching.contradicted.is_empty() => Ok((id_columns, matching)),
        None => bail!(
            "no row has the id of any submission, such as {}. Export the gradebook of this course with its students' \
             ids: for Moodle the assignment's grading worksheet, for Brightspace with first and last names",
            one_line(&example.id)
        ),
    }
}

/// Whether a row that has one of a submission's ids is someone else's all the same. Numbers of different kinds, such as
/// a group's and a participant's, are often equal by chance.
fn contradicts(table: &Table, row: &Row, ids: &[&str], grade: &Grade, has_groups: bool) -> bool {
    // Under blind marking, Moodle's download has its word for a participant in place of each name.
    let word = table.worksheet().and_then(|worksheet| participant(row.get(worksheet.participant)));
    let is_blind = word.is_some_and(|(word, _)| group_key(word) == group_key(grade.name()));
    // Canvas's download has a group's name in place of the name of the member whose id it gives.
    let is_canvas_group =
        matches!(table.platform, Platform::Canvas { id } if row.get(id) == grade.id) && is_group_name(grade.name());
    !is_blind && !is_canvas_group && is_someone_else(&table.name(row), ids, grade, has_groups)
}

/// For the names in Canvas's download.
pub fn is_group_name(name: &str) -> bool {
    ["team", "group", "grup", "groep"].iter().any(|word| name.contains(word))
}

fn is_someone_else(name: &str, ids: &[&str], grade: &Grade, has_groups: bool) -> bool {
    match names::compare(name, grade.name()) {
        _ if grade.ids().any(|id| id.eq_ignore_ascii_case(name)) => false,
        Likeness::Alike => false,
        Likeness::Different => true,
        Likeness::Unknown => {
            let (ours, theirs) = (addresses(grade.ids()), addresses(ids.iter().copied()));
            has_groups && grade.name.is_some() || !ours.is_empty() && !theirs.is_empty() && ours.is_disjoint(&theirs)
        }
    }
}

fn addresses<'a>(ids: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    ids.filter(|id| id.contains('@')).map(str::to_lowercase).collect()
}

impl Matching {
    pub fn new(table: &Table, id_columns: &[usize], grades: &[Grade], trust_ids: bool) -> Self {
        let mut matching = Self::default();
        let ids = |row| row_ids(table, row, id_columns);
        let groups =
            table.worksheet().and_then(|worksheet| worksheet.group(table.rows, grades.iter().map(Grade::name)));
        let row_groups: Vec<String> =
            groups.iter().flat_map(|&column| table.rows.iter().map(move |row| group_key(row.get(column)))).collect();
        let grade_groups: Vec<Option<String>> = grades
            .iter()
            .map(|grade| Some(group_key(grade.name())).filter(|key| !key.is_empty() && row_groups.contains(key)))
            .collect();
        // A group's number is no participant's.
        let own_ids = |index: usize| grades[index].ids().filter(|_| grade_groups[index].is_none()).collect::<Vec<_>>();
        // A group's number, and the number in Brightspace's download, are known not to be the row's id.
        let trust_ids = trust_ids && groups.is_none() && !matches!(table.platform, Platform::Brightspace);
        let is_contradicted = |row: usize, grade: usize| {
            !trust_ids && contradicts(table, &table.rows[row], &ids(&table.rows[row]), &grades[grade], groups.is_some())
        };
        matching.pair(
            table.rows.iter().map(|row| ids(row).into_iter().map(String::from).collect()),
            (0..grades.len()).map(|index| own_ids(index).into_iter().map(String::from).collect()),
            &is_contradicted,
        );
        matching.pair(
            table.rows.iter().map(|row| ids(row).into_iter().flat_map(with_login).collect()),
            (0..grades.len()).map(|index| own_ids(index).into_iter().map(loosely).collect()),
            &is_contradicted,
        );
        matching.pair_groups(&row_groups, &grade_groups);
        // Brightspace's download and its gradebook have no id in common.
        if matches!(table.platform, Platform::Brightspace) {
            matching.by_name = matching.pair(
                table.rows.iter().map(|row| name_keys(&table.name(row))),
                grades.iter().map(|grade| name_keys(grade.name())),
                &|_, _| false,
            );
        }
        matching
    }

    /// Pairs what is still free by the same rules, with students who are known already in the place of rows.
    pub fn pair_with_known(&mut self, known: &[Grade], grades: &[Grade], trust_ids: bool) {
        type Spelling = fn(&str) -> Vec<String>;
        let (exact, loose): (Spelling, Spelling) = (|id| vec![id.into()], |id| vec![loosely(id)]);
        let is_contradicted = |row: usize, grade: usize| {
            !trust_ids && is_someone_else(known[row].name(), &Vec::from_iter(known[row].ids()), &grades[grade], false)
        };
        for (theirs, ours) in [(exact, exact), (with_login, loose), (loose, with_login)] {
            self.pair(
                known.iter().map(|student| student.ids().flat_map(theirs).collect()),
                grades.iter().map(|grade| grade.ids().flat_map(ours).collect()),
                &is_contradicted,
            );
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty() && self.contested.is_empty()
    }

    /// Pairs what is still free by its keys, and returns how many submissions found their row.
    fn pair(
        &mut self,
        row_keys: impl Iterator<Item = Vec<String>>,
        grade_keys: impl Iterator<Item = Vec<String>>,
        is_contradicted: &dyn Fn(usize, usize) -> bool,
    ) -> usize {
        let taken_rows: BTreeSet<usize> = self.pairs.keys().chain(self.contested.values().flatten()).copied().collect();
        let taken_grades: BTreeSet<usize> = self.pairs.values().chain(self.contested.keys()).copied().collect();
        let mut rows_by_key: HashMap<String, Vec<usize>> = HashMap::new();
        for (row, keys) in row_keys.enumerate().filter(|(row, _)| !taken_rows.contains(row)) {
            keys.into_iter().for_each(|key| rows_by_key.entry(key).or_default().push(row));
        }
        let mut fits = Vec::new();
        for (grade, keys) in grade_keys.enumerate().filter(|(grade, _)| !taken_grades.contains(grade)) {
            let rows = keys.iter().filter_map(|key| rows_by_key.get(key)).flatten().copied();
            let (others, rows): (BTreeSet<usize>, BTreeSet<usize>) = rows.partition(|&row| is_contradicted(row, grade));
            self.contradicted.extend(others.first().map(|&row| (grade, row)));
            fits.push((grade, rows));
        }
        let mut claims: BTreeMap<usize, usize> = BTreeMap::new();
        fits.iter().flat_map(|(_, rows)| rows).for_each(|&row| *claims.entry(row).or_default() += 1);
        let before = self.pairs.len();
        for (grade, rows) in fits {
            let Some(&row) = rows.first() else { continue };
            if rows.len() == 1 && claims.get(&row) == Some(&1) {
                self.pairs.insert(row, grade);
            } else {
                self.contested.insert(grade, rows);
            }
        }
        self.pairs.len() - before
    }

    /// Gives a group's submission to each member who has none of their own.
    fn pair_groups(&mut self, row_groups: &[String], grade_groups: &[Option<String>]) {
        for (row, group) in row_groups.iter().enumerate() {
            let fitting = (0..grade_groups.len()).filter(|&grade| grade_groups[grade].as_ref() == Some(group));
            match fitting.collect::<Vec<_>>()[..] {
                _ if self.pairs.contains_key(&row) => {}
                [grade] => {
                    self.pairs.insert(row, grade);
                    self.by_group += 1;
                }
                ref rivals => self.contested.extend(rivals.iter().map(|&grade| (grade, BTreeSet::from([row])))),
            }
        }
    }
}

/// A name in whatever order its parts are written.
fn name_keys(name: &str) -> Vec<String> {
    let mut parts = names::parts(name);
    parts.sort();
    if parts.is_empty() { Vec::new() } else { vec![parts.join(" ")] }
}
