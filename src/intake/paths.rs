//! Paths inside a submission: relative, with `/` between parts that are never empty, `.` or `..`.

use std::ffi::OsStr;

use unicode_normalization::UnicodeNormalization;

use super::legacy::is_second_half;
use crate::text::escape::one_line;

const LONGEST_NAME: usize = 255;
const LONGEST_PATH: usize = 1024;

/// The path that an archive's entry names, unless it is absolute, climbs or could not be written to a disk.
pub fn safe(raw: &str) -> Option<String> {
    if raw.split(['/', '\\']).any(|part| part == "..") { None } else { resolve("", raw) }
}

/// Where `relative` leads from `folder`, unless that is outside the submission.
pub fn resolve(folder: &str, relative: &str) -> Option<String> {
    let has_drive = matches!(relative.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    if has_drive || relative.starts_with(['/', '\\']) || relative.contains('\0') {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ if part.len() > LONGEST_NAME => return None,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/")).filter(|path| !path.is_empty() && path.len() <= LONGEST_PATH)
}

/// A name from the disk as text. Bytes that are not UTF-8 are spelled out, so that different names stay different.
pub fn text_of(name: &OsStr) -> String {
    let bytes = name.as_encoded_bytes();
    let spell = |(index, &byte): (usize, &u8)| if is_second_half(bytes, index) { b"%5c".to_vec() } else { vec![byte] };
    let spelled = || one_line(bytes.iter().enumerate().flat_map(spell).collect::<Vec<u8>>()).replace("\\x", "%");
    name.to_str().map_or_else(spelled, String::from)
}

/// The same for two names that differ only in letter case or Unicode form, which Windows or macOS take for one.
pub fn fold(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.to_lowercase().nfc().collect() }
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub fn extension(path: &str) -> &str {
    name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub fn stem(path: &str) -> &str {
    let name = name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() || path.is_empty() { format!("{folder}{path}") } else { format!("{folder}/{path}") }
}

/// `path` as seen from `folder`, if it lies in there.
pub fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// The folders that `path` lies in, from the outermost on.
pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').filter_map(|(end, _)| path.get(..end))
}

/// The deepest folder that holds all of `paths`.
pub fn common_folder<'a>(paths: impl IntoIterator<Item = &'a str>) -> &'a str {
    let mut paths = paths.into_iter();
    let mut common = paths.next().map_or("", parent);
    for path in paths {
        while inside(common, path).is_none() {
            common = parent(common);
        }
    }
    common
}

/// The way from `folder` to `path`.
pub fn route(folder: &str, path: &str) -> String {
    let mut base = folder;
    let mut up = String::new();
    loop {
        if let Some(rest) = inside(base, path) {
            return up + rest;
        }
        up.push_str("../");
        base = parent(base);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::intake::tests::seeded;

    #[test]
    fn paths_that_leave_are_refused_and_windows_paths_are_read() {
        for raw in ["../a.c", "a/../../b.c", "/etc/a", r"..\a.c", r"C:\a.c", r"\\host\a", "a\0b", "", "./"] {
            assert_eq!(safe(raw), None, "{raw}");
        }
        assert_eq!(safe(r".\hw3\\main.cpp").unwrap(), "hw3/main.cpp");
        assert_eq!(safe("a..b/c: d.c").unwrap(), "a..b/c: d.c");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_safe_path_stays_inside(raw in r"(\.\.|\.|/|\\|C:|a|é| |\x00){0,10}") {
            if let Some(path) = safe(&raw) {
                let normal = |part| matches!(part, std::path::Component::Normal(_));
                prop_assert!(std::path::Path::new(&path).components().all(normal));
                prop_assert!(path.split('/').all(|part| !["", ".", ".."].contains(&part)));
                prop_assert!(!path.contains(['\\', '\0']));
            }
        }

        #[test]
        fn a_route_leads_to_its_file(folder in "([ab]{1,2}(/[ab]{1,2}){0,3})?", path in "([ab]{1,2}/){0,3}f") {
            prop_assert_eq!(resolve(&folder, &route(&folder, &path)), Some(path));
        }
    }
}
