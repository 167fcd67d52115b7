//! Reads text however an editor or a spreadsheet saved it.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The encoding of `bytes` and the length of its byte order mark, which is 0 when it has none.
pub fn sniff(bytes: &[u8]) -> (&'static Encoding, usize) {
    if let Some(marked) = Encoding::for_bom(bytes) {
        return marked;
    }
    // Mostly ASCII text in UTF-16 has a zero in every other byte, and in none of the rest.
    let pairs = bytes.len() / 2;
    let zeros = |first: usize| bytes.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    let wide = |high: usize, low: usize| {
        pairs >= 2 && bytes.len().is_multiple_of(2) && zeros(high) * 4 >= pairs * 3 && zeros(low) == 0
    };
    let encoding = if wide(1, 0) {
        UTF_16LE
    } else if wide(0, 1) {
        UTF_16BE
    } else if std::str::from_utf8(bytes).is_ok() {
        UTF_8
    } else {
        WINDOWS_1252
    };
    (encoding, 0)
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    [UTF_16LE, UTF_16BE].contains(&sniff(bytes).0)
}

/// The text of `bytes`, without a byte order mark. Line ends stay as they are.
pub fn decode(bytes: &[u8]) -> String {
    let (encoding, mark) = sniff(bytes);
    encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let text = "name = \"Núñez\"\r\n";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for saved in [
            text.as_bytes().to_vec(),
            [b"\xEF\xBB\xBF", text.as_bytes()].concat(),
            [b"\xFF\xFE", &little[..]].concat(),
            [b"\xFE\xFF", &big[..]].concat(),
            little,
            big,
            WINDOWS_1252.encode(text).0.into_owned(),
        ] {
            assert_eq!(decode(&saved), text);
        }
    }
}
