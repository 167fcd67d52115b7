//! Mends names and encodings that have only one meaning.

use std::collections::BTreeMap;

use super::gather::Gathered;
use super::notes::Notes;
use super::{Rules, kinds, paths, program};
use crate::model::language::Entry;
use crate::text::decode::{decode, is_utf16};

pub const BOM: &[u8] = b"\xEF\xBB\xBF";
const UUID_LENGTH: usize = 36;

/// Turns UTF-16, which no compiler reads, into UTF-8.
pub fn narrow(path: &str, bytes: Vec<u8>, notes: &mut Notes) -> Vec<u8> {
    if !is_utf16(&bytes) {
        return bytes;
    }
    notes.add(format!("{path} was saved as UTF-16, and was converted to UTF-8."));
    decode(&bytes).into_bytes()
}

/// `main.cpp` for `main.cpp.txt`, which Notepad makes.
pub fn hidden_extension<'a>(path: &'a str, rules: &Rules) -> Option<&'a str> {
    path.rsplit_once('.').filter(|(rest, last)| last.eq_ignore_ascii_case("txt") && rules.takes(rest)).map(|cut| cut.0)
}

/// The folder that unpacking an archive of this name makes.
pub fn archive_name(name: &str) -> String {
    let name = without_suffix(name, true).unwrap_or_else(|| name.into());
    let bare = kinds::bare_name(&name);
    without_suffix(bare, true).unwrap_or_else(|| bare.into())
}

/// The name without a browser's ` (1)`, or Canvas's `-1` to `-7` or `-UUID`.
fn without_suffix(path: &str, is_canvas: bool) -> Option<String> {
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

/// `uploads` are the files whose names Canvas may have changed.
pub fn names(gathered: &mut Gathered, rules: &Rules, uploads: &[&str]) {
    let has_source = gathered.files.keys().any(|path| rules.compiles(path));
    rename(gathered, "without the ending .txt", |path, _| {
        hidden_extension(path, rules).filter(|name| !has_source || !rules.compiles(name)).map(String::from)
    });
    let unused: Vec<String> = gathered.files.keys().filter(|path| !rules.takes(path)).cloned().collect();
    unused.iter().for_each(|path| gathered.set_aside(path));

    let text: String = match gathered.files.keys().any(|path| without_suffix(path, true).is_some()) {
        true => gathered.files.values().map(|bytes| String::from_utf8_lossy(bytes)).collect(),
        false => String::new(),
    };
    let is_real =
        |path: &str| rules.names(paths::name(path)) || text.contains(&format!("#include \"{}\"", paths::name(path)));
    rename(gathered, "without the suffix that an upload or download adds", |path, _| {
        without_suffix(path, uploads.contains(&path)).filter(|_| !is_real(path))
    });
    rename(gathered, "with its extension in lower case", |path, _| {
        let extension = paths::extension(path);
        let stem = path.strip_suffix(extension).filter(|_| !rules.lists(extension) && !rules.is_marker(path))?;
        Some(format!("{stem}{}", extension.to_lowercase()))
    });
    rename(gathered, "after its public class", |path, bytes| {
        let class = (rules.entry_of(path) == Some(Entry::Java)).then(|| program::public_class(bytes))??;
        paths::resolve(paths::parent(path), &format!("{class}.java"))
    });
}

/// Renames only where no other file has or wants the new name.
fn rename(gathered: &mut Gathered, how: &str, new_name: impl Fn(&str, &[u8]) -> Option<String>) {
    let mut wishes: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let spare = gathered.spare.keys().map(|path| (path, &[][..])).filter(|(path, _)| !path.contains('/'));
    for (path, bytes) in gathered.files.iter().map(|(path, bytes)| (path, &bytes[..])).chain(spare) {
        if let Some(new) = new_name(path, bytes).filter(|new| new != path) {
            wishes.entry(new).or_default().push(path.clone());
        }
    }
    for (new, olds) in wishes {
        let [old] = &olds[..] else { continue };
        if gathered.files.contains_key(&new) || gathered.spare.contains_key(&new) {
            continue;
        }
        if let Some(bytes) = gathered.files.remove(old) {
            gathered.notes.add(format!("{old} was read as {}, {how}.", paths::name(&new)));
            gathered.files.insert(new, bytes);
        } else if let Some(item) = gathered.spare.remove(old) {
            // It may be a required file, or one that a source includes.
            gathered.spare.insert(new, item);
        }
    }
}

/// C and C++ compilers pass other bytes through; the other built-in languages insist on UTF-8.
pub fn encodings(gathered: &mut Gathered, rules: &Rules) {
    for (path, bytes) in &mut gathered.files {
        let Some(entry @ (Entry::Java | Entry::Python | Entry::Rust)) = rules.entry_of(path) else { continue };
        let declares_coding = || bytes.split(|&byte| byte == b'\n').take(2).any(|line| decode(line).contains("coding"));
        if entry == Entry::Java && bytes.starts_with(BOM) {
            gathered.notes.add(format!("{path} began with a byte order mark, which was removed."));
        } else if std::str::from_utf8(bytes).is_err() && !(entry == Entry::Python && declares_coding()) {
            gathered.notes.add(format!("{path} is not UTF-8, and was read as Windows-1252."));
        } else {
            continue;
        }
        *bytes = decode(bytes).into_bytes();
    }
}
