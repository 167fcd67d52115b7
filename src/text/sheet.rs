//! A CSV file as a spreadsheet saves it. Each cell knows its place in the text, so that some cells can change while
//! every other byte stays.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use csv_core::{ReadFieldResult, ReaderBuilder};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use crate::text::decode::{Decoded, decode};
use crate::text::escape::{excerpt, one_line};

/// Where two delimiters fit equally well the later one wins, since it is less likely to be there by chance.
const DELIMITERS: [char; 4] = ['|', ',', ';', '\t'];
/// Every file that staff keep has this heading. The delimiter that sets it apart is the file's, whatever the cells below
/// it hold.
const TELLING_HEADING: &str = "student";
const NOT_TEXT: &str =
    "it is not text, or is UTF-16 without a byte order mark; save it as CSV in UTF-8 from your spreadsheet";

#[derive(Debug)]
pub struct Sheet {
    /// Empty rows are left out.
    pub rows: Vec<Row>,
    pub delimiter: char,
    text: String,
    encoding: &'static Encoding,
    assumed_windows_1252: bool,
    byte_order_mark: Vec<u8>,
}

#[derive(Debug)]
pub struct Row {
    pub line: usize,
    cells: Vec<Cell>,
}

#[derive(Debug)]
struct Cell {
    value: String,
    span: Range<usize>,
    is_quoted: bool,
}

/// A new value for one cell.
pub struct Edit<'a> {
    pub row: &'a Row,
    pub column: usize,
    pub value: String,
}

impl Row {
    /// The cell without the spaces round it. It is empty where the row is too short.
    pub fn get(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.value.trim())
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.value.trim())
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// Whether the row goes on past its headings, as when a cell's own delimiter was not quoted.
    pub fn overflows(&self, headings: &Self) -> bool {
        self.values().skip(headings.width()).any(|value| !value.is_empty())
    }
}

impl Sheet {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0") {
            bail!("it is a workbook or an archive, not CSV; save it as CSV from your spreadsheet");
        }
        let byte_order_mark = bytes[..Encoding::for_bom(bytes).map_or(0, |(_, length)| length)].to_vec();
        let Decoded { text, encoding, assumed_windows_1252 } = decode(bytes);
        ensure!(!text.contains('\0'), NOT_TEXT);
        let first_line = text.split(['\r', '\n']).next().unwrap_or_default();
        let declared = first_line.trim_matches('"').strip_prefix("sep=").and_then(|rest| rest.chars().next());
        ensure!(
            declared.is_none_or(|delimiter| delimiter.is_ascii()),
            "line 1 names a delimiter that cannot be read; save it with commas, semicolons or tabs"
        );
        let start = if declared.is_some() { first_line.len() } else { 0 };
        let reading = |delimiter| (delimiter, read_rows(&text, start, delimiter));
        let candidates = DELIMITERS.into_iter().filter(|delimiter| declared.is_none() && text.contains(*delimiter));
        let best = candidates.map(reading).max_by_key(|(_, (rows, open_quote))| {
            let (count, width) = regularity(rows);
            let is_telling = |row: &&Row| row.values().any(|value| value.eq_ignore_ascii_case(TELLING_HEADING));
            let headings = rows.iter().filter(|row| row.width() > 1).find(is_telling).map(|row| Reverse(row.line));
            (headings, open_quote.is_none() && count * 2 >= rows.len(), count, width)
        });
        let (delimiter, (rows, open_quote)) = best.unwrap_or_else(|| reading(declared.unwrap_or(',')));
        if let Some(line) = open_quote {
            bail!("line {line} opens a quotation mark that is not closed at the end of its cell; mend that cell");
        }
        let sheet = Self { rows, delimiter, text, encoding, assumed_windows_1252, byte_order_mark };
        ensure!(sheet.encode(&sheet.text) == bytes, NOT_TEXT);
        Ok(sheet)
    }

    /// For a file that was taken to be Windows-1252, the rest of a sentence that starts with the file's name.
    pub fn encoding_warning(&self) -> Option<String> {
        let mut cells = self.rows.iter().flat_map(|row| row.values().map(move |value| (row.line, value)));
        let (line, value) = cells.find(|(_, value)| !value.is_ascii()).filter(|_| self.assumed_windows_1252)?;
        Some(format!(
            "is not UTF-8, so it was read as Windows-1252, in which line {line} has \"{}\". If that is wrong, save \
             the file as CSV UTF-8",
            one_line(excerpt(value.as_bytes(), 80))
        ))
    }

    /// The line and the cells of each row, in a file that staff keep under these headings. The first heading must be
    /// there, and the cells of any other that is missing are empty. Titles may stand above the headings.
    pub fn records<const N: usize>(&self, names: [&str; N]) -> Result<Vec<(usize, [&str; N])>> {
        let column = |row: &Row, name: &str| row.values().position(|heading| words(heading) == [name]);
        let mut rows = self.rows.iter().skip_while(|row| column(row, names[0]).is_none());
        let headings =
            rows.next().with_context(|| format!("it has no headings; make its first line {}", names.join(",")))?;
        let columns = names.map(|name| column(headings, name));
        for name in names {
            let count = headings.values().filter(|heading| words(heading) == [name]).count();
            ensure!(count <= 1, "line {} has the heading {name} twice; remove one", headings.line);
        }
        // Other columns are the teacher's own, unless one looks like a misspelling that would lose its values.
        let is_misspelt = |heading: &&str| {
            let start = |name: &str| name.chars().take(3).collect::<String>().to_lowercase();
            names.iter().zip(columns).any(|(name, column)| column.is_none() && start(name) == start(heading))
        };
        if let Some(heading) = headings.values().find(is_misspelt) {
            bail!("line {}: rename the column \"{}\" to one of {}", headings.line, one_line(heading), names.join(", "));
        }
        rows.map(|row| {
            ensure!(
                !row.overflows(headings),
                "line {} has more cells than there are headings; put quotation marks round a cell that holds {:?}",
                row.line,
                self.delimiter
            );
            Ok((row.line, columns.map(|column| column.map_or("", |column| row.get(column)))))
        })
        .collect()
    }

    /// The file with these cells changed. A row that is too short gains the cells that it lacks.
    pub fn edited(&self, mut edits: Vec<Edit<'_>>) -> Vec<u8> {
        edits.sort_by_key(|edit| (edit.row.line, edit.column));
        let (mut text, mut copied, mut previous) = (String::new(), 0, None);
        for Edit { row, column, value } in edits {
            let Some(cell) = row.cells.get(column).or(row.cells.last()) else { continue };
            let written = previous.filter(|&(line, _)| line == row.line).map_or(0, |(_, width)| width);
            let missing = (column + 1).saturating_sub(row.width().max(written));
            text.push_str(&self.text[copied..if missing > 0 { cell.span.end } else { cell.span.start }]);
            text.extend(std::iter::repeat_n(self.delimiter, missing));
            if cell.is_quoted && missing == 0 || value.contains([self.delimiter, '"', '\r', '\n']) {
                text.push_str(&format!("\"{}\"", value.replace('"', "\"\"")));
            } else {
                text.push_str(&value);
            }
            (copied, previous) = (cell.span.end, Some((row.line, column + 1)));
        }
        text.push_str(&self.text[copied..]);
        self.encode(&text)
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let mut bytes = self.byte_order_mark.clone();
        // encoding_rs reads UTF-16 but does not write it.
        if self.encoding == UTF_16LE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
        } else if self.encoding == UTF_16BE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
        } else {
            bytes.extend(self.encoding.encode(text).0.iter());
        }
        bytes
    }
}

/// How many rows share the commonest width above one, and that width.
fn regularity(rows: &[Row]) -> (usize, usize) {
    let mut counts: HashMap<usize, usize> = HashMap::new();
    rows.iter().filter(|row| row.width() > 1).for_each(|row| *counts.entry(row.width()).or_default() += 1);
    counts.into_iter().map(|(width, count)| (count, width)).max().unwrap_or_default()
}

/// The rows, and the first line on which a quoted cell does not end as it should, which csv-core lets pass.
fn read_rows(text: &str, mut position: usize, delimiter: char) -> (Vec<Row>, Option<usize>) {
    let mut reader = ReaderBuilder::new().delimiter(delimiter as u8).build();
    let mut buffer = vec![0; text.len() + 1];
    let (mut rows, mut open_quote, mut line, mut counted) = (Vec::new(), None, 1, 0);
    while position < text.len() {
        position = text.len() - text[position..].trim_start_matches(['\r', '\n']).len();
        line += text[counted..position].replace("\r\n", "\n").matches(['\r', '\n']).count();
        counted = position;
        let (mut row, mut goes_on) = (Row { line, cells: Vec::new() }, true);
        while goes_on {
            // People type a space after a comma, which would hide an opening quotation mark from the reader.
            let unpadded = text[position..].trim_start_matches(' ');
            let is_quoted = unpadded.starts_with('"');
            let start = if is_quoted { text.len() - unpadded.len() } else { position };
            let (result, read, written) = reader.read_field(&text.as_bytes()[start..], &mut buffer);
            let has_ending = read > 0 && matches!(result, ReadFieldResult::Field { .. });
            let end = start + read - usize::from(has_ending);
            if is_quoted && !is_closed(&text[start..end]) {
                open_quote = open_quote.or(Some(line));
            }
            let value = String::from_utf8_lossy(&buffer[..written]).into_owned();
            row.cells.push(Cell { value, span: position..end, is_quoted });
            (position, goes_on) = (start + read, result == ReadFieldResult::Field { record_end: false });
        }
        if row.values().any(|value| !value.is_empty()) {
            rows.push(row);
        }
    }
    (rows, open_quote)
}

fn is_closed(quoted: &str) -> bool {
    let inner = quoted.trim_end_matches(' ').strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.is_some_and(|inner| !inner.replace("\"\"", "").contains('"'))
}

/// A heading's words in lower case, without what stands between them.
pub fn words(heading: &str) -> Vec<String> {
    let words = heading.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(bytes: &[u8]) -> Vec<(usize, Vec<String>)> {
        let rows = Sheet::parse(bytes).unwrap().rows;
        rows.iter().map(|row| (row.line, row.values().map(String::from).collect())).collect()
    }

    #[test]
    fn cells_are_read_as_people_type_them() {
        let typed = "a, \"b, \"\"c\"\"\" ,5\" disk\r\n\r\n,,\r\n\"x\ny\",,\rz,é,";
        let expected = [(1, ["a", "b, \"c\"", "5\" disk"]), (4, ["x\ny", "", ""]), (6, ["z", "é", ""])];
        let expected = expected.map(|(line, values)| (line, values.map(String::from).to_vec()));
        assert_eq!(cells(typed.as_bytes()), expected);
        let wide: Vec<u8> = format!("\u{FEFF}{typed}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(cells(&wide), expected);
        assert!(Sheet::parse(&wide[2..]).unwrap_err().to_string().contains("without a byte order mark"));
        assert!(Sheet::parse(b"id,name\n1,a\0b\n").unwrap_err().to_string().contains("not text"));
        for broken in ["a,b\n\"c,d\ne,f\n", "a,b\nc,\"d\"e\n"] {
            assert!(Sheet::parse(broken.as_bytes()).unwrap_err().to_string().contains("line 2 opens"));
        }
    }

    #[test]
    fn a_short_row_gains_the_cells_of_several_edits() {
        let sheet = Sheet::parse(b"a,b,c,d\n1\n").unwrap();
        let edit = |column, value: &str| Edit { row: &sheet.rows[1], column, value: value.into() };
        assert_eq!(sheet.edited(vec![edit(3, "x\ny"), edit(1, "2")]), b"a,b,c,d\n1,2,,\"x\ny\"\n");
    }

    #[test]
    fn only_an_assumed_encoding_is_warned_of() {
        let text = "student,reason\ns01,Болезнь\n";
        assert_eq!(Sheet::parse(text.as_bytes()).unwrap().encoding_warning(), None);
        let warning = Sheet::parse(&encoding_rs::WINDOWS_1251.encode(text).0).unwrap().encoding_warning().unwrap();
        assert!(warning.contains("Windows-1252, in which line 2 has \"Áîëåçíü\""), "{warning}");
    }
}
