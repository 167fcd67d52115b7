//! Finds the student's own line in what a compiler, a runtime or a debugger prints.

use bstr::ByteSlice;

use crate::model::judgement::Location;
use crate::text::decode::decode;
use crate::text::decode::line_starts;
use crate::text::pattern::pattern;

/// Files, by name, in which a place may be named.
pub struct OwnSources<'a>(Vec<(&'a str, &'a [u8])>);

impl<'a> OwnSources<'a> {
    pub fn of(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Self {
        Self(files.into_iter().collect())
    }

    /// The first of `frames` that is in one of the files.
    pub fn innermost(&self, frames: &[impl AsRef<str>]) -> Option<Location> {
        frames.iter().find_map(|frame| self.locate(frame.as_ref()))
    }

    /// Reads the first `PATH:LINE` of `text`. The path may be longer than ours, or shorter as a Java package's is.
    pub fn locate(&self, text: &str) -> Option<Location> {
        let place = pattern!(r"^(.*?):([0-9]+)").captures(text)?;
        let (path, line) = (place.get(1)?.as_str(), place[2].parse().ok()?);
        if pattern!(r"/usr/|/include/c\+\+/|/lib/python|/libsanitizer/|/rustc/").is_match(path) {
            return None;
        }
        let ends_in = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|start| start.is_empty() || start.ends_with(['/', ' ', '(']))
        };
        let names = self.0.iter().map(|(name, _)| *name);
        let file = names.clone().filter(|name| ends_in(path, name)).max_by_key(|name| name.len());
        let file = file.or_else(|| names.clone().find(|name| ends_in(name, path)));
        // A Java file need not lie in its package's folder.
        let file =
            file.or_else(|| names.clone().find(|name| name.ends_with(".java") && ends_in(path, base_name(name))))?;
        Some(Location { file: file.into(), line }).filter(|location| self.line(location).is_some())
    }

    pub fn file(&self, name: &str) -> Option<&'a [u8]> {
        self.0.iter().find(|(own, _)| *own == name).map(|(_, bytes)| *bytes)
    }

    pub fn line(&self, location: &Location) -> Option<String> {
        let bytes = self.file(&location.file)?;
        let start = *line_starts(bytes).get(location.line.checked_sub(1)?)?;
        let rest = &bytes[start..];
        Some(decode(&rest[..rest.find_byteset("\r\n").unwrap_or(rest.len())]).text)
    }
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_exists_in_an_own_file_is_found() {
        let text: &[u8] = b"one\r\ntwo\rthree";
        let own = OwnSources::of(["my list.h", "a.c", "sub/a.c", "src/hw/Main.java"].map(|name| (name, text)));
        for (frame, expected) in [
            ("    #1 0x55 /work/sub/a.c:3 (discriminator 2)", Some("sub/a.c:3")),
            ("a.c:2:7: warning: see sub/a.c:1", Some("a.c:2")),
            ("by 0x10: push (/work/my list.h:1)", Some("my list.h:1")),
            ("hw/Main.java:2", Some("src/hw/Main.java:2")),
            ("/usr/include/a.c:1", None),
            ("/work/data.c:1", None),
            ("/work/a.c:4", None),
            ("/work/a.c:0", None),
        ] {
            assert_eq!(own.locate(frame).map(|place| place.to_string()).as_deref(), expected, "{frame}");
        }
        assert_eq!(own.line(&Location { file: "a.c".into(), line: 2 }).as_deref(), Some("two"));
    }
}
