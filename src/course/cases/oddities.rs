//! What editors do to a case's files.

use bstr::ByteSlice;

use crate::text::decode::has_utf16_bom;

/// What an editor did to a file that no student's program expects.
pub fn odd_encoding(bytes: &[u8]) -> Option<&'static str> {
    if has_utf16_bom(bytes) {
        Some("is saved as UTF-16")
    } else {
        bytes.starts_with(b"\xEF\xBB\xBF").then_some("starts with a byte order mark (BOM)")
    }
}

pub fn odd_line_ends(bytes: &[u8]) -> Option<&'static str> {
    if bytes.contains(&0) {
        None
    } else if bytes.contains_str("\r\n") {
        Some("has Windows line ends (CRLF)")
    } else {
        (bytes.contains(&b'\r') && !bytes.contains(&b'\n')).then_some("has old Mac line ends (CR)")
    }
}
