//! Turns bytes that a person saved into text.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

pub const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

pub struct Decoded {
    /// Without a byte order mark. Line ends stay as they are.
    pub text: String,
    pub encoding: &'static Encoding,
    /// The bytes have no byte order mark and are not UTF-8. Letters outside ASCII may then have been misread, so
    /// whoever shows or stores the text tells the user.
    pub assumed_windows_1252: bool,
}

/// A byte order mark decides the encoding. Without one, what is not UTF-8 is Windows-1252.
pub fn decode(bytes: &[u8]) -> Decoded {
    let unmarked = if std::str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let (text, encoding, _) = unmarked.decode(bytes);
    Decoded { text: text.into_owned(), encoding, assumed_windows_1252: encoding == WINDOWS_1252 }
}

pub fn has_utf16_bom(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// The offset of each line. Compilers end a line at LF, CRLF or a lone CR.
pub fn line_starts(bytes: &[u8]) -> Vec<usize> {
    let ends_line = |at: &usize| bytes[*at] == b'\n' || bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
    std::iter::once(0).chain((0..bytes.len()).filter(ends_line).map(|at| at + 1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text_and_only_windows_1252_is_an_assumption() {
        let text = "name = \"Núñez £5\"\r\n";
        let wide = |order: fn(u16) -> [u8; 2]| format!("\u{FEFF}{text}").encode_utf16().flat_map(order).collect();
        for (saved, is_assumed) in [
            (text.as_bytes().to_vec(), false),
            ([UTF8_BOM, text.as_bytes()].concat(), false),
            (wide(u16::to_le_bytes), false),
            (wide(u16::to_be_bytes), false),
            (WINDOWS_1252.encode(text).0.into_owned(), true),
        ] {
            let decoded = decode(&saved);
            assert_eq!((decoded.text.as_str(), decoded.assumed_windows_1252), (text, is_assumed));
        }
    }

    #[test]
    fn zeros_are_not_taken_for_utf16() {
        assert_eq!(decode(&[1, 0, 2, 0, 3, 0]).text, "\u{1}\0\u{2}\0\u{3}\0");
    }
}
