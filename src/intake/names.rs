//! The names that files had before an editor, a browser or a platform changed them.

use super::rules::Rules;
use super::{kinds, paths};

const UUID_LENGTH: usize = 36;

/// `main.cpp` for `main.cpp.txt`, which Notepad makes.
pub fn hidden_extension<'a>(path: &'a str, rules: &Rules) -> Option<&'a str> {
    path.rsplit_once('.')
        .filter(|(rest, last)| last.eq_ignore_ascii_case("txt") && rules.is_for_build(rest))
        .map(|cut| cut.0)
}

/// The folder that unpacking an archive of this name makes.
pub fn archive_name(name: &str) -> String {
    let name = without_suffix(name, true).unwrap_or_else(|| name.into());
    let bare = kinds::bare_name(&name);
    without_suffix(bare, true).unwrap_or_else(|| bare.into())
}

/// The name without a browser's ` (1)`, or Canvas's `-1` to `-7` or `-UUID`.
pub fn without_suffix(path: &str, is_canvas: bool) -> Option<String> {
    let stem = paths::stem(path);
    let browser = || {
        let (rest, count) = stem.strip_suffix(')')?.rsplit_once('(')?;
        count.parse::<u8>().ok().map(|_| rest.trim_end())
    };
    let count = || stem.strip_suffix(|digit| ('1'..='7').contains(&digit))?.strip_suffix('-');
    let uuid = || {
        let (rest, uuid) = stem.split_at_checked(stem.len().checked_sub(UUID_LENGTH)?)?;
        let is_hex = uuid.chars().all(|character| character == '-' || character.is_ascii_hexdigit());
        rest.strip_suffix('-').filter(|_| is_hex && uuid.split('-').map(str::len).eq([8, 4, 4, 4, 12]))
    };
    let rest = if is_canvas { uuid().or_else(count).or_else(browser) } else { browser() }?;
    let extension = paths::name(path).strip_prefix(stem)?;
    (!rest.is_empty()).then(|| paths::join(paths::parent(path), &format!("{rest}{extension}")))
}
