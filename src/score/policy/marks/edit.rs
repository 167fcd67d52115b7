//! Changes rows of the marks file, and keeps its other rows, its own columns, its titles and its delimiter.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Marks;
use super::row::{COLUMNS, Row, headings, read_rows};
use crate::text::decode::{UTF8_BOM, decode};
use crate::text::sheet::Sheet;

/// Rows are named by their content, so a change means the same after others have changed other rows.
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
    is_removed: bool,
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
                records.push(Record { row, cells: source.values().map(String::from).collect(), is_removed: false });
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

        for row in &self.remove {
            let record = records.iter_mut().find(|record| record.holds(row));
            record.context("It was changed meanwhile, in another tab or in the file. Look at it again")?.is_removed =
                true;
        }
        // A row that is there already stays one row, so that two tabs that give the same mark charge it once.
        let new_rows: Vec<&Row> =
            self.add.iter().filter(|row| !records.iter().any(|record| record.holds(row))).collect();
        for row in new_rows {
            let record = place_for(row, &mut records);
            record.cells.resize(width, String::new());
            // Spreadsheets that save semicolons do so because their decimal mark is the comma.
            for (column, cell) in columns.iter().zip(row.cells(sheet.delimiter == ';')) {
                record.cells[*column] = cell;
            }
            (record.row, record.is_removed) = (Some(row.clone()), false);
        }
        records.retain(|record| !record.is_removed);
        records[heading_index..].iter_mut().for_each(|record| record.cells.resize(width, String::new()));

        let after = write_like(before, sheet.delimiter, &records)?;
        Marks::parse(&after).context("It does not fit the file as it is now")?;
        Ok(after)
    }
}

impl Record {
    fn holds(&self, row: &Row) -> bool {
        !self.is_removed && self.row.as_ref() == Some(row)
    }
}

/// A changed row keeps its place and the teacher's own cells. A new one goes in by its student, so that reviewers of
/// different students change different parts of the file, which git can merge.
fn place_for<'a>(row: &Row, records: &'a mut Vec<Record>) -> &'a mut Record {
    let is_replaced = |record: &Record| {
        record.is_removed && record.row.as_ref().is_some_and(|old| old.student == row.student && old.item == row.item)
    };
    let index = records.iter().position(is_replaced).unwrap_or_else(|| {
        let comes_before = |record: &Record| record.row.as_ref().is_none_or(|other| other.student <= row.student);
        let index = records.iter().rposition(comes_before).map_or(0, |last| last + 1);
        records.insert(index, Record { row: None, cells: Vec::new(), is_removed: false });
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
