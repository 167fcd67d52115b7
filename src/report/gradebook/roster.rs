//! A gradebook's export, read only for who is in it.

use std::collections::HashSet;

use anyhow::Result;

use super::grade::Grade;
use super::matching::{Matching, find_students, loosely, row_ids};
use super::table::Table;
use crate::text::sheet::{Row, Sheet};

pub struct Roster(pub Sheet);

impl Roster {
    pub fn is_moodle_worksheet(&self) -> bool {
        Table::of(&self.0).is_ok_and(|table| table.worksheet().is_some())
    }

    /// Whose row each submission belongs in, and who stands in each row. A row that is no student's has an empty id.
    ///
    /// A student goes by the kind of id that most submissions have. Moodle's participant numbers hold for one
    /// assignment only, so they are never among the ids.
    pub fn find(&self, grades: &[Grade], trust_ids: bool) -> Result<(Matching, Vec<Grade>)> {
        let table = Table::of(&self.0)?;
        let (mut columns, matching) = find_students(&table, grades, trust_ids, table.headings.width())?;
        columns.retain(|&column| table.worksheet().is_none_or(|worksheet| worksheet.participant != column));
        let ids: HashSet<String> = grades.iter().map(|grade| loosely(&grade.id)).collect();
        columns.sort_by_cached_key(|&column| {
            let is_used = |row: &&Row| row_ids(&table, row, &[column]).iter().any(|id| ids.contains(&loosely(id)));
            std::cmp::Reverse(table.rows.iter().filter(is_used).count())
        });
        let student = |row: &Row| {
            let mut ids = row_ids(&table, row, &columns).into_iter().map(String::from);
            let name = Some(table.name(row)).filter(|name| !name.is_empty());
            Grade { id: ids.next().unwrap_or_default(), aliases: ids.collect(), name, ..Grade::default() }
        };
        Ok((matching, table.rows.iter().map(student).collect()))
    }
}
