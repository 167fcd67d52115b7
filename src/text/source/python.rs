//! Reads from a Python file what it imports, and the encoding that it declares.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::text::decode::decode;

/// Every name on the lines that import something, in Python, Java or Rust.
pub fn imports(bytes: &[u8]) -> BTreeSet<String> {
    let text = decode(bytes).text;
    let lines = text.lines().filter_map(|line| line.split('#').next()).map(str::trim_start);
    let imports = lines.filter(|line| {
        ["import ", "mod ", "pub mod "].iter().any(|word| line.starts_with(word))
            || line.starts_with("from ") && line.contains(" import")
    });
    let words = imports.flat_map(|line| line.split(|character: char| !character.is_alphanumeric() && character != '_'));
    words.map(String::from).collect()
}

/// The name in a comment such as `# -*- coding: latin-1 -*-`, where Python itself would heed it (PEP 263).
pub fn declared_encoding(bytes: &[u8]) -> Option<&[u8]> {
    let lines = bytes.lines().take(2).map(<[u8]>::trim_ascii_start);
    lines.take_while(|line| matches!(line, [] | [b'#', ..])).find_map(|line| {
        let after = line.split_str("coding").skip(1).find(|after| matches!(after, [b':' | b'=', ..]))?;
        let mut words =
            after[1..].trim_ascii_start().split(|byte| !byte.is_ascii_alphanumeric() && !b"-_.".contains(byte));
        words.next().filter(|name| !name.is_empty())
    })
}
