//! Where a case's keys are written, for messages about them.

use std::fmt;

use crate::text::decode::decode;

#[derive(Clone, Default)]
pub struct KeysOrigin {
    pub file: String,
    /// Where their table starts, in a file that has several.
    pub line: Option<usize>,
}

impl KeysOrigin {
    pub fn file(file: String) -> Self {
        Self { file, line: None }
    }

    /// The first line of the table that holds `text`. It reads the file again, so it is for errors alone.
    pub fn at(&self, text: &str) -> Self {
        let bytes = std::fs::read(&self.file).unwrap_or_default();
        let written = decode(&bytes).text;
        let mut lines = (1..).zip(written.lines()).skip(self.line.unwrap_or(1) - 1);
        let found = lines.find(|(_, line)| line.contains(text) && !line.trim_start().starts_with('#'));
        Self { file: self.file.clone(), line: found.map(|(number, _)| number).or(self.line) }
    }
}

impl fmt::Display for KeysOrigin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(formatter, ", line {line}"))
    }
}
