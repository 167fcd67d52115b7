//! Turns sources into the bytes that their compilers read.

use bstr::ByteSlice;

use super::notes::Notes;
use super::rules::{Rules, belongs};
use crate::model::language::Syntax;
use crate::store::files::Files;
use crate::text::decode::{UTF8_BOM, decode, has_utf16_bom};

/// No compiler reads UTF-16.
pub fn from_utf16(path: &str, bytes: Vec<u8>, notes: &mut Notes) -> Vec<u8> {
    if !has_utf16_bom(&bytes) {
        return bytes;
    }
    notes.add(format!("{path} was saved as UTF-16, and was converted to UTF-8."));
    decode(&bytes).text.into_bytes()
}

/// Null bytes mean nothing in the built-in languages, and they stop a compiler or split its words.
pub fn remove_nulls(path: &str, bytes: &mut Vec<u8>, rules: &Rules, notes: &mut Notes) {
    let is_code = || rules.languages.iter().any(|language| language.entry != Syntax::Other && belongs(language, path));
    if bytes.contains(&0) && is_code() {
        notes.add(format!("{path} held null bytes, which were removed. Save it as UTF-8."));
        bytes.retain(|&byte| byte != 0);
    }
}

/// C and C++ compilers pass other bytes through. The other built-in languages insist on UTF-8.
pub fn convert_to_utf8(files: &mut Files, rules: &Rules, notes: &mut Notes) {
    for (path, bytes) in files {
        let Some(syntax @ (Syntax::Java | Syntax::Python | Syntax::Rust)) = rules.syntax_of(path) else { continue };
        let is_other_than_utf8 = |name: &[u8]| !name.to_ascii_lowercase().starts_with(b"utf");
        let python_reads_it = syntax == Syntax::Python && declared_encoding(bytes).is_some_and(is_other_than_utf8);
        let decoded = decode(bytes);
        if decoded.assumed_windows_1252 && !python_reads_it {
            notes.add(format!("{path} is not UTF-8, and was read as Windows-1252."));
        } else if bytes.starts_with(UTF8_BOM) && (syntax == Syntax::Java || std::str::from_utf8(bytes).is_err()) {
            notes.add(format!("{path} began with a byte order mark, which was removed."));
        } else {
            continue;
        }
        *bytes = decoded.text.into_bytes();
    }
}

/// The name in a comment such as `# -*- coding: latin-1 -*-`, where Python itself would heed it (PEP 263).
fn declared_encoding(bytes: &[u8]) -> Option<&[u8]> {
    let lines = bytes.lines().take(2).map(<[u8]>::trim_ascii_start);
    lines.take_while(|line| matches!(line, [] | [b'#', ..])).find_map(|line| {
        let after = line.split_str("coding").skip(1).find(|after| matches!(after, [b':' | b'=', ..]))?;
        let mut words =
            after[1..].trim_ascii_start().split(|byte| !byte.is_ascii_alphanumeric() && !b"-_.".contains(byte));
        words.next().filter(|name| !name.is_empty())
    })
}
