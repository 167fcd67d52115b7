//! A CSV file as a spreadsheet saves it. Each cell knows its place in the text, which the csv crate does not tell,
//! so that one column can change while every other byte stays.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Result, bail};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use crate::model::points::Points;
use crate::text::decode::{Decoded, decode};

/// Of two that fit equally well, the later is the less likely to be there by chance.
const DELIMITERS: [char; 4] = ['|', ',', ';', '\t'];

#[derive(Debug)]
pub struct Sheet {
    /// Without those that have nothing in them.
    pub rows: Vec<Row>,
    pub delimiter: char,
    text: String,
    encoding: &'static Encoding,
    mark: Vec<u8>,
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

impl Row {
    /// Without the spaces round it, and empty where the row is too short.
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
        let Decoded { text, encoding, .. } = decode(bytes);
        let mark = Encoding::for_bom(bytes).map_or(0, |(_, length)| length);
        let first_line = text.split(['\r', '\n']).next().unwrap_or_default();
        let declared = first_line.trim_matches('"').strip_prefix("sep=").and_then(|rest| rest.chars().next());
        let start = if declared.is_some() { first_line.len() } else { 0 };
        let reading = |delimiter| (delimiter, split(&text, start, delimiter));
        let candidates = DELIMITERS.into_iter().filter(|delimiter| declared.is_none() && text.contains(*delimiter));
        let best = candidates.map(reading).max_by_key(|(_, (rows, _))| regularity(rows));
        let (delimiter, (rows, open_quote)) = best.unwrap_or_else(|| reading(declared.unwrap_or(',')));
        if let Some(line) = open_quote {
            bail!("line {line} opens a quotation mark that is not closed at the end of its cell; mend that cell");
        }
        let sheet = Self { rows, delimiter, text, encoding, mark: bytes.iter().take(mark).copied().collect() };
        if sheet.text.contains('\0') || sheet.encode(&sheet.text) != bytes {
            bail!(
                "it is not text in UTF-8, Windows-1252, or UTF-16 with a byte order mark; save it as CSV from your spreadsheet"
            );
        }
        Ok(sheet)
    }

    /// The file with these values in one column. The rows must come in the file's order.
    pub fn with_column(&self, column: usize, values: &[(&Row, String)]) -> Vec<u8> {
        let (mut text, mut copied) = (String::new(), 0);
        for (row, value) in values {
            let Some(cell) = row.cells.get(column).or(row.cells.last()) else { continue };
            let missing = (column + 1).saturating_sub(row.width());
            text.push_str(&self.text[copied..if missing > 0 { cell.span.end } else { cell.span.start }]);
            text.extend(std::iter::repeat_n(self.delimiter, missing));
            if cell.is_quoted && missing == 0 || value.contains([self.delimiter, '"']) {
                text.push_str(&format!("\"{}\"", value.replace('"', "\"\"")));
            } else {
                text.push_str(value);
            }
            copied = cell.span.end;
        }
        text.push_str(&self.text[copied..]);
        self.encode(&text)
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let mut bytes = self.mark.clone();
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
    let mut counts: BTreeMap<usize, usize> = BTreeMap::new();
    rows.iter().filter(|row| row.width() > 1).for_each(|row| *counts.entry(row.width()).or_default() += 1);
    counts.into_iter().map(|(width, count)| (count, width)).max().unwrap_or_default()
}

/// The rows, and the first line on which a quoted cell does not end as it should.
fn split(text: &str, mut position: usize, delimiter: char) -> (Vec<Row>, Option<usize>) {
    let (mut rows, mut open_quote, mut line) = (Vec::new(), None, 1);
    let mut row = Row { line, cells: Vec::new() };
    let ends = [delimiter, '\r', '\n'];
    loop {
        let rest = &text[position..];
        let opened = rest.trim_start_matches(' ').strip_prefix('"');
        let closed = opened.and_then(unquote).map(|(value, after)| (value, after.trim_start_matches(' ')));
        let (value, after, is_quoted) = match closed.filter(|(_, after)| after.is_empty() || after.starts_with(ends)) {
            Some((value, after)) => (value, after, true),
            None => {
                open_quote = open_quote.or(opened.map(|_| line));
                let (value, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
                (value.to_owned(), after, false)
            }
        };
        line += value.matches('\n').count();
        let end = text.len() - after.len();
        row.cells.push(Cell { value, span: position..end, is_quoted });
        if after.starts_with(delimiter) {
            position = end + delimiter.len_utf8();
            continue;
        }
        line += 1;
        let finished = std::mem::replace(&mut row, Row { line, cells: Vec::new() });
        if finished.values().any(|value| !value.is_empty()) {
            rows.push(finished);
        }
        if after.is_empty() {
            return (rows, open_quote);
        }
        position = end + if after.starts_with("\r\n") { 2 } else { 1 };
    }
}

/// A quoted value, given what follows its opening mark, and what follows its closing one.
fn unquote(mut rest: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    loop {
        let (part, after) = rest.split_once('"')?;
        value.push_str(part);
        let Some(after_doubled) = after.strip_prefix('"') else { return Some((value, after)) };
        value.push('"');
        rest = after_doubled;
    }
}

/// A number with a decimal point or comma. `1,234` is none, for it could be read in two ways.
pub fn points(cell: &str) -> Option<Points> {
    let text = cell.replace(',', ".");
    let is_plain = text.chars().all(|character| character.is_ascii_digit() || "+-.E".contains(character));
    let may_be_thousands =
        text.split_once('.').is_some_and(|(whole, decimals)| whole.len() == 1 && decimals.len() == 3);
    text.parse::<f64>().ok().filter(|_| is_plain && !may_be_thousands).and_then(|number| number.try_into().ok())
}

/// A heading's words in lower case, without what stands between them.
pub fn words(heading: &str) -> Vec<String> {
    let words = heading.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
