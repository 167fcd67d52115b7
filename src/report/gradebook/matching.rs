//! Pairs submissions with rows, and only where neither has a rival.

use std::collections::{BTreeMap, BTreeSet};

use super::Grade;
use super::table::{Platform, Table, participant};
use crate::text::sheet::{Row, words};

/// Rows and submissions go by their place in their lists.
#[derive(Debug, Default)]
pub struct Matching {
    /// The submission of each row that has one.
    pub pairs: BTreeMap<usize, usize>,
    /// The rows of each submission that fits several, or that shares its row with another.
    pub contested: BTreeMap<usize, BTreeSet<usize>>,
    /// The submissions that were paired by the student's name.
    pub by_name: Vec<usize>,
}

/// A row's ids, without the wrapping that its platform gives them.
pub fn row_ids<'a>(table: &Table, row: &'a Row, columns: &[usize]) -> Vec<&'a str> {
    let id = |&column: &usize| match row.get(column) {
        cell if table.participants == Some(column) => participant(cell).unwrap_or(cell),
        cell => cell.trim_start_matches(['#', '\'']),
    };
    columns.iter().map(id).filter(|id| !id.is_empty()).collect()
}

fn grade_ids(grade: &Grade) -> impl Iterator<Item = &str> {
    std::iter::once(&grade.id).chain(&grade.aliases).map(String::as_str)
}

/// An id without what spreadsheets and people change: letter case, leading zeros and a `.0`.
fn loosely(id: &str) -> String {
    let number = id.strip_suffix(".0").or(id.strip_suffix(",0")).unwrap_or(id);
    number.parse::<u64>().map_or_else(|_| id.to_lowercase(), |number| number.to_string())
}

/// For a roster whose headings tell nothing: the column that holds the most of the submissions' ids.
/// A few could be scores that look like ids by chance, so it takes half.
pub fn likeliest_id_column(table: &Table, grades: &[Grade], target: usize) -> Option<usize> {
    let ids: BTreeSet<String> = grades.iter().flat_map(grade_ids).map(loosely).collect();
    let hits = |column: usize| {
        let values: BTreeSet<String> = table.rows.iter().map(|row| loosely(row.get(column))).collect();
        values.intersection(&ids).count()
    };
    (0..table.headings.width())
        .rev()
        .filter(|&column| {
            table.platform == Platform::Roster
                && column != target
                && hits(column) * 2 >= grades.len().min(table.rows.len()).max(1)
        })
        .max_by_key(|&column| hits(column))
}

impl Matching {
    pub fn new(table: &Table, id_columns: &[usize], grades: &[Grade]) -> Self {
        let mut matching = Self::default();
        let ids = |row| row_ids(table, row, id_columns).into_iter();
        matching.pair(
            table.rows.iter().map(|row| ids(row).map(String::from).collect()),
            grades.iter().map(|grade| grade_ids(grade).map(String::from).collect()),
        );
        // A login is often the first part of an address.
        let with_login = |id: &str| [Some(loosely(id)), id.split_once('@').map(|(login, _)| login.to_lowercase())];
        matching.pair(
            table.rows.iter().map(|row| ids(row).flat_map(with_login).flatten().collect()),
            grades.iter().map(|grade| grade_ids(grade).map(loosely).collect()),
        );
        // Brightspace's download and its gradebook have no id in common.
        if table.platform == Platform::Brightspace {
            // So two of their numbers may be equal by chance, which the names give away.
            matching.pairs.retain(|&row, &mut grade| {
                let theirs = table.rows.get(row).map(|row| words(&table.name(row))).unwrap_or_default();
                let ours = grades.get(grade).and_then(|grade| grade.name.as_deref()).map(words).unwrap_or_default();
                theirs.is_empty() || ours.is_empty() || ours.iter().any(|word| theirs.contains(word))
            });
            matching.by_name = matching.pair(
                table.rows.iter().map(|row| name_keys(&table.name(row))),
                grades.iter().map(|grade| name_keys(grade.name.as_deref().unwrap_or_default())),
            );
        }
        matching
    }

    /// Pairs what is still free by its keys, and returns the submissions that found their row.
    fn pair(
        &mut self,
        row_keys: impl Iterator<Item = Vec<String>>,
        grade_keys: impl Iterator<Item = Vec<String>>,
    ) -> Vec<usize> {
        let taken_rows: BTreeSet<usize> = self.pairs.keys().chain(self.contested.values().flatten()).copied().collect();
        let taken_grades: BTreeSet<usize> = self.pairs.values().chain(self.contested.keys()).copied().collect();
        let mut rows_by_key: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (row, keys) in row_keys.enumerate().filter(|(row, _)| !taken_rows.contains(row)) {
            keys.into_iter().for_each(|key| rows_by_key.entry(key).or_default().push(row));
        }
        let fits: Vec<(usize, BTreeSet<usize>)> = grade_keys
            .map(|keys| keys.iter().filter_map(|key| rows_by_key.get(key)).flatten().copied().collect())
            .enumerate()
            .filter(|(grade, _)| !taken_grades.contains(grade))
            .collect();
        let mut claims: BTreeMap<usize, usize> = BTreeMap::new();
        fits.iter().flat_map(|(_, rows)| rows).for_each(|&row| *claims.entry(row).or_default() += 1);
        let mut paired = Vec::new();
        for (grade, rows) in fits {
            let Some(&row) = rows.first() else { continue };
            if rows.len() == 1 && claims.get(&row) == Some(&1) {
                self.pairs.insert(row, grade);
                paired.push(grade);
            } else {
                self.contested.insert(grade, rows);
            }
        }
        paired
    }
}

/// A name in whatever order its parts are written.
fn name_keys(name: &str) -> Vec<String> {
    let mut parts = words(name);
    parts.sort();
    if parts.is_empty() { Vec::new() } else { vec![parts.join(" ")] }
}
