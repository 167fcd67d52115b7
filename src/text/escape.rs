//! Makes untrusted names and bytes harmless for each destination.

use std::borrow::Cow;

/// Characters that move a terminal's cursor, or hide or reorder the text round them.
#[inline]
pub fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

/// Appends the spelling of an invisible character, such as `\x1b` or `\u{feff}`.
pub fn push_spelled(text: &mut String, character: char) {
    if character.is_ascii() {
        text.push_str(&format!("\\x{:02x}", u32::from(character)));
    } else {
        text.extend(character.escape_unicode());
    }
}

fn spell(bytes: &[u8], kept: &[char]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if is_invisible(character) && !kept.contains(&character) {
                push_spelled(&mut text, character);
            } else {
                text.push(character);
            }
        }
        for byte in chunk.invalid() {
            text.push_str(&format!("\\x{byte:02x}"));
        }
    }
    text
}

/// Text that is safe on a terminal and in XML: all but line feeds and tabs is printable.
pub fn printable(bytes: impl AsRef<[u8]>) -> String {
    spell(bytes.as_ref(), &['\n', '\t'])
}

/// Like [`printable`], for a name that must stay on one line.
pub fn one_line(bytes: impl AsRef<[u8]>) -> String {
    spell(bytes.as_ref(), &[])
}

/// Like [`printable`], with the middle left out of what is longer than about `most` bytes.
pub fn excerpt(bytes: &[u8], most: usize) -> String {
    let bytes = bytes.trim_ascii_end();
    if bytes.len() <= most {
        return printable(bytes);
    }
    let (head, tail) = (&bytes[..most / 2], &bytes[bytes.len() - most / 2..]);
    let head = head.iter().rposition(|&byte| byte == b'\n').map_or(head, |end| &head[..end]);
    let tail = tail.iter().position(|&byte| byte == b'\n').map_or(tail, |end| &tail[end + 1..]);
    format!("{}\n…\n{}", printable(head), printable(tail))
}

/// A CSV cell that no spreadsheet runs as a formula.
pub fn spreadsheet_cell(text: &str) -> String {
    let cell = one_line(text);
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}

/// One word of a POSIX shell command.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    // No command can hold a zero byte, which is all that quoting refuses.
    shlex::try_quote(word).unwrap_or_else(|_| shell_word(&word.replace('\0', "")).into_owned().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_bytes_and_broken_utf8_are_spelled_out() {
        assert_eq!(printable(b"\x1b[2J\0\xff\r\n\t\xC3\xA9"), "\\x1b[2J\\x00\\xff\\x0d\n\té");
        assert_eq!(one_line("a\nb\u{202E}"), "a\\x0ab\\u{202e}");
    }

    #[test]
    fn a_formula_becomes_text() {
        assert_eq!(spreadsheet_cell("=1+1"), "'=1+1");
        assert_eq!(spreadsheet_cell(" @SUM(A1)"), "' @SUM(A1)");
        assert_eq!(spreadsheet_cell("o-1"), "o-1");
    }

    #[test]
    fn a_shell_word_is_quoted_only_when_it_must_be() {
        assert_eq!(shell_word("clover/left-edge"), "clover/left-edge");
        assert_eq!(shell_word("it's $x"), r#""it's "'$x'"#);
    }
}
