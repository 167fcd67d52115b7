//! One file of `details/`. A page on disk may not fetch a file but may load a script, so the file is one call whose
//! argument is JSON: users' text is only ever a string in it, with each line on a line of its own.

use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::judge::is_binary;
use crate::store::files::write_atomically;
use crate::text::escape::{one_line, printable};

const OPENING: &str = "graderDetails(";
const CLOSING: &str = ");\n";

/// `templates/report/details.js` reads it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Text {
    pub name: String,
    pub role: Role,
    /// The index of the case that an input or an expected text belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<usize>,
    /// What an output was written to, or which output an expected text is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stream: Option<String>,
    pub is_whole: bool,
    pub lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Own,
    Provided,
    Input,
    Expected,
    /// A text or a pattern that the output must hold somewhere.
    Sought,
    Output,
}

impl Text {
    /// Keeps at most `most` bytes, up to the end of a line where there is one.
    pub fn new(name: &str, role: Role, bytes: &[u8], most: usize) -> Self {
        let start = &bytes[..bytes.len().min(most)];
        // An output is shown whatever it holds, since a stray byte may be the very fault.
        let start = if role != Role::Output && is_binary(start) { &[] } else { start };
        let is_whole = start.len() == bytes.len();
        let kept = start.rfind_byte(b'\n').filter(|_| !is_whole).map_or(start, |end| &start[..=end]);
        let is_compared = matches!(role, Role::Expected | Role::Output);
        let line = |line: &[u8]| printable(line.strip_suffix(b"\r").filter(|_| !is_compared).unwrap_or(line));
        Self {
            name: one_line(name),
            role,
            case: None,
            stream: None,
            is_whole,
            lines: kept.split_str("\n").map(line).collect(),
        }
    }
}

pub fn write(path: &Path, texts: &[Text]) -> Result<()> {
    write_atomically(path, |file| {
        file.write_all(OPENING.as_bytes())?;
        texts.serialize(&mut serde_json::Serializer::with_formatter(
            &mut *file,
            serde_json::ser::PrettyFormatter::with_indent(b""),
        ))?;
        Ok(file.write_all(CLOSING.as_bytes())?)
    })
}

pub fn read(path: &Path) -> Option<Vec<Text>> {
    serde_json::from_str(std::fs::read_to_string(path).ok()?.strip_prefix(OPENING)?.strip_suffix(CLOSING)?).ok()
}
