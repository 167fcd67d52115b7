//! Names from archives that were made before UTF-8, which do not say what their encoding is.

use encoding_rs::{BIG5, EUC_KR, GBK, IBM866, SHIFT_JIS};

use crate::text::decode::decode;

/// The upper half of code page 437, in which the zip format reads such names.
const CP437: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀\
                     αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{A0}";

/// Looks like a backslash, and separates nothing.
const FULLWIDTH_BACKSLASH: char = '\u{FF3C}';

/// In Big5, Shift-JIS and GBK, the byte of a backslash can be the second half of a character.
pub fn is_second_half(name: &[u8], index: usize) -> bool {
    name.get(index) == Some(&b'\\') && index.checked_sub(1).and_then(|before| name.get(before)) >= Some(&0x80)
}

/// `text` has one character for each byte of `name`. Those backslashes that are no separators are replaced.
fn keep_whole(name: &[u8], text: impl Iterator<Item = char>) -> String {
    text.enumerate().map(|(index, read)| if is_second_half(name, index) { FULLWIDTH_BACKSLASH } else { read }).collect()
}

/// The name of a zip file's entry. macOS writes UTF-8 without saying so.
pub fn zip_name(name: &[u8]) -> String {
    let character = |&byte: &u8| {
        let upper = byte.checked_sub(0x80).and_then(|index| CP437.chars().nth(index.into()));
        upper.unwrap_or(byte.into())
    };
    std::str::from_utf8(name).map_or_else(|_| keep_whole(name, name.iter().map(character)), String::from)
}

/// How a name that a source spells as `bytes` is read from the zip files that Windows makes around the world.
pub fn zip_spellings(bytes: &[u8]) -> Vec<String> {
    let Ok(name) = std::str::from_utf8(bytes) else { return vec![zip_name(bytes)] };
    let encoded = [SHIFT_JIS, GBK, BIG5, EUC_KR, IBM866].map(|encoding| encoding.encode(name));
    encoded.iter().filter(|(.., is_lossy)| !is_lossy).map(|(bytes, ..)| zip_name(bytes)).collect()
}

/// A name from a tar file or a source.
pub fn windows_name(bytes: &[u8]) -> String {
    let name = decode(bytes);
    if name.assumed_windows_1252 { keep_whole(bytes, name.text.chars()) } else { name.text }
}
