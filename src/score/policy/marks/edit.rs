//! Changes rows of the marks file, and keeps its other rows, its own columns, its titles and its delimiter.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::Marks;
use super::row::{COLUMNS, ID_COLUMN, Row, headings, read_rows};
use crate::text::decode::{UTF8_BOM, decode};
use crate::text::escape::one_line;
use crate::text::sheet::Sheet;

/// Rows as the reviewer saw them, and rows as they should be. One that is in both lists, by its identity, is edited.
///
/// A row that is already as it should be is left alone, so making a change twice is the same as making it once.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Change {
    pub remove: Vec<Row>,
    pub add: Vec<Row>,
}

struct Record {
    /// None for a title or for headings.
    row: Option<Row>,
    cells: Vec<String>,
}

impl Change {
    /// The file with this change, which is sure to be readable.
    pub fn apply(&self, before: &[u8]) -> Result<Vec<u8>> {
        let mut sheet = Sheet::parse(before)?;
        if sheet.rows.is_empty() {
            sheet = Sheet::parse(COLUMNS.join(",").as_bytes())?;
        }
        let (heading_row, columns) = headings(&sheet)?;
        let mut rows = read_rows(&sheet)?.into_iter().peekable();
        let mut records: Vec<Record> = Vec::new();
        for source in &sheet.rows {
            let row = rows.next_if(|(line, _)| *line == source.line).map(|(_, row)| row);
            if row.is_some() || source.line <= heading_row.line {
                records.push(Record { row, cells: source.values().map(String::from).collect() });
            }
        }

        let heading_index = records.iter().take_while(|record| record.row.is_none()).count() - 1;
        let heading_cells = &mut records[heading_index].cells;
        let columns: Vec<usize> = std::iter::zip(columns, COLUMNS)
            .map(|(column, name)| {
                column.unwrap_or_else(|| {
                    heading_cells.push(name.into());
                    heading_cells.len() - 1
                })
            })
            .collect();
        let width = heading_cells.len();

        // Spreadsheets that save semicolons do so because their decimal mark is the comma.
        let has_decimal_comma = sheet.delimiter == ';';
        for (old, new) in self.steps(&records)? {
            let Some(new) = new else {
                records.retain(|record| record.row != old);
                continue;
            };
            let record = place_for(&new, &mut records);
            record.cells.resize(width, String::new());
            for (column, cell) in columns.iter().zip(new.cells(has_decimal_comma)) {
                record.cells[*column] = cell;
            }
            record.row = Some(new);
        }
        for Record { row, cells } in &mut records[heading_index..] {
            cells.resize(width, String::new());
            // A row that was typed by hand gets its id in writing, so that it keeps it whatever becomes of the others.
            if let Some(row) = row.as_ref().filter(|_| cells[columns[ID_COLUMN]].is_empty()) {
                cells[columns[ID_COLUMN]].clone_from(&row.id);
            }
        }

        let after = write_like(before, sheet.delimiter, &records)?;
        Marks::parse(&after).context("It does not fit the file as it is now")?;
        Ok(after)
    }

    /// Each row that has yet to change, as it is and as it should be.
    fn steps(&self, records: &[Record]) -> Result<Vec<(Option<Row>, Option<Row>)>> {
        let as_stored = |rows: &[Row]| rows.iter().map(Row::as_stored).collect::<Result<Vec<Row>>>();
        let (remove, add) = (as_stored(&self.remove)?, as_stored(&self.add)?);
        let [seen, wanted] = [&remove, &add].map(|rows| BTreeMap::from_iter(rows.iter().map(Row::with_identity)));
        let now = BTreeMap::from_iter(records.iter().flat_map(|record| &record.row).map(Row::with_identity));
        let mut steps = Vec::new();
        for row in remove.iter().filter(|row| !wanted.contains_key(&row.identity())).chain(&add) {
            let [seen_row, wanted_row, row_now] = [&seen, &wanted, &now].map(|rows| rows.get(&row.identity()).copied());
            if row_now == wanted_row {
                continue;
            }
            ensure!(row_now == seen_row, "It was changed meanwhile, in another tab or in the file. Look at it again");
            // Two tabs that give one item at the same moment must charge it once.
            let is_twin = |other: &&Row| other.gives_item_like(row) && !seen.contains_key(&other.identity());
            ensure!(
                row_now.is_some() || !now.values().any(is_twin),
                "The item {} was given meanwhile, in another tab or in the file. Look at it again",
                one_line(&row.item)
            );
            steps.push((row_now.cloned(), wanted_row.cloned()));
        }
        Ok(steps)
    }
}

/// A changed row keeps its place and the teacher's own cells. A new one goes in by its student, so that reviewers of
/// different students change different parts of the file, which git can merge.
fn place_for<'a>(row: &Row, records: &'a mut Vec<Record>) -> &'a mut Record {
    let is_same = |record: &Record| record.row.as_ref().is_some_and(|old| old.identity() == row.identity());
    let index = records.iter().position(is_same).unwrap_or_else(|| {
        let comes_before = |record: &Record| record.row.as_ref().is_none_or(|other| other.student <= row.student);
        let index = records.iter().rposition(comes_before).map_or(0, |last| last + 1);
        records.insert(index, Record { row: None, cells: Vec::new() });
        index
    });
    &mut records[index]
}

/// Always UTF-8, since a comment may hold any letter. A byte order mark tells that to a spreadsheet that saved another
/// encoding.
fn write_like(before: &[u8], delimiter: char, records: &[Record]) -> Result<Vec<u8>> {
    let text = decode(before).text;
    let mut after = if text.as_bytes() == before { Vec::new() } else { UTF8_BOM.to_vec() };
    let first_line = text.split_inclusive('\n').next().unwrap_or_default();
    if first_line.trim_start_matches('"').starts_with("sep=") {
        after.extend(first_line.as_bytes());
    }
    let line_end = if first_line.ends_with("\r\n") { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
    let mut writer =
        csv::WriterBuilder::new().delimiter(delimiter as u8).terminator(line_end).flexible(true).from_writer(after);
    records.iter().try_for_each(|record| writer.write_record(&record.cells))?;
    Ok(writer.into_inner()?)
}
