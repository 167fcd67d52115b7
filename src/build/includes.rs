//! Reads the standard headers that a C++ file includes before it does anything else.
//!
//! Whatever is not plainly such an include ends the list, since a shorter list costs time and a wrong one costs a grade.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::sandbox::Files;
use crate::text::words::is_in;

const STREAMS: &str = "iostream fstream sstream iomanip istream ostream string bitset complex iterator locale";
const HEAVY: &str = "chrono functional memory random regex thread unordered_map unordered_set cmath math.h";
const CONTAINERS: &str =
    "algorithm array deque forward_list list map numeric optional queue set stack stdexcept tuple utility vector";
const LIGHT: &str = "cassert cctype cerrno cfloat cinttypes climits clocale cstdarg cstddef cstdint cstdio cstdlib cstring \
                     ctime exception initializer_list ios iosfwd limits new string_view type_traits typeinfo assert.h \
                     ctype.h float.h limits.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h";
const EVERYTHING: &str = "bits/stdc++.h";

/// Roughly what compiling these takes, in tenths of what `<iostream>` alone does.
pub fn cost(headers: &BTreeSet<&str>) -> i64 {
    let count = |list| headers.iter().filter(|header| is_in(list, header)).count() as i64;
    let streams = if count(STREAMS) > 0 { 8 + 2 * count(STREAMS) } else { 0 };
    (50 * count(EVERYTHING) + streams + 5 * count(HEAVY) + 2 * count(CONTAINERS)).min(50)
}

fn standard_header(name: &str) -> Option<&'static str> {
    [STREAMS, HEAVY, CONTAINERS, LIGHT, EVERYTHING]
        .into_iter()
        .flat_map(str::split_whitespace)
        .find(|known| *known == name)
}

pub fn leading_headers(files: &Files, source: &str) -> BTreeSet<&'static str> {
    let mut headers = BTreeSet::new();
    let mut lines = Lines::of(files.get(source));
    let mut inside_local_header = false;
    while let Some(line) = lines.next() {
        let target = directive(line, "include").unwrap_or_default();
        let between = |open: char, close: char| target.strip_prefix(open)?.strip_suffix(close);
        if let Some(header) = between('<', '>').and_then(standard_header) {
            headers.insert(header);
        } else if let Some(local) = between('"', '"').filter(|_| !inside_local_header) {
            let folder = source.rsplit_once('/').map_or(String::new(), |(folder, _)| format!("{folder}/"));
            lines = Lines::of(files.get(&format!("{folder}{local}")));
            lines.skip_guard();
            inside_local_header = true;
        } else {
            break;
        }
    }
    headers
}

/// What follows `#name` on a line.
fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    Some(line.strip_prefix('#')?.trim_ascii_start().strip_prefix(name)?.trim_ascii())
}

/// The lines of a source that hold more than comments.
#[derive(Clone, Copy)]
struct Lines<'a>(&'a [u8]);

impl<'a> Lines<'a> {
    fn of(text: Option<&'a Vec<u8>>) -> Self {
        let text = text.map_or(&[][..], Vec::as_slice);
        Self(text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text))
    }

    /// Passes `#pragma once`, or a guard whose name no standard header can be reading.
    fn skip_guard(&mut self) {
        let mut rest = *self;
        let first = rest.next().unwrap_or_default();
        let is_own_name = |name: &&str| {
            name.starts_with(|first: char| first.is_ascii_uppercase())
                && !name.starts_with("HAVE_")
                && !name.contains("__")
                && name.ends_with("_H")
        };
        let guard = directive(first, "ifndef").filter(is_own_name);
        if directive(first, "pragma") == Some("once")
            || (guard.is_some() && guard == rest.next().and_then(|line| directive(line, "define")))
        {
            *self = rest;
        }
    }

    fn next(&mut self) -> Option<&'a str> {
        loop {
            let text = self.0.trim_ascii_start();
            let end = match text.strip_prefix(b"/*") {
                Some(comment) => comment.find("*/")? + 4,
                None => text.find_byteset("\r\n")?,
            };
            let (piece, rest) = text.split_at(end);
            // A spliced line can end a comment early, or carry one on.
            if piece.lines().any(|line| line.trim_ascii_end().ends_with(b"\\") || line.contains_str("??/")) {
                return None;
            }
            self.0 = rest;
            if !piece.starts_with(b"/*") && !piece.starts_with(b"//") {
                return piece[..piece.find("//").unwrap_or(end)].trim_ascii_end().to_str().ok();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(main: &str, local: &str) -> String {
        let files = Files::from([("main.cpp".into(), main.into()), ("own.h".into(), local.into())]);
        Vec::from_iter(leading_headers(&files, "main.cpp")).join(" ")
    }

    #[test]
    fn the_list_ends_at_the_first_thing_that_is_no_standard_include() {
        for (main, expected) in [
            (
                "\u{FEFF}// x\r\n/* y\n */ #include<iostream> // z\r\n\n#  include <vector>\nint x;\n#include <map>\n",
                "iostream vector",
            ),
            ("#define _GLIBCXX_DEBUG\n#include <vector>\n", ""),
            ("#include <iostream>\n#define int long\n#include <vector>\n", "iostream"),
            ("#pragma GCC optimize(\"O3\")\n#include <vector>\n", ""),
            ("#if 0\n#include <vector>\n#endif\n", ""),
            ("// carried on \\\n#include <vector>\n", ""),
            ("/* ends early *\\\n/ #define X\n/* */\n#include <vector>\n", ""),
            ("/*\n#include <map>\n*/\n#include <set>\n#include <windows.h>\n#include <vector>\n", "set"),
            ("#include_next <vector>\n", ""),
        ] {
            assert_eq!(headers(main, ""), expected, "{main:?}");
        }
    }

    #[test]
    fn a_local_header_is_followed_through_a_harmless_guard_and_not_back_out() {
        let main = "#include <set>\n#include \"own.h\"\n#include <vector>\n";
        assert_eq!(headers(main, "#pragma once\n#include <map>\n"), "map set");
        assert_eq!(headers(main, "#ifndef OWN_H\n#define OWN_H\n#include <map>\n#endif\n"), "map set");
        assert_eq!(headers(main, "#ifndef _STDIO_H\n#define _STDIO_H\n#include <cstdio>\n#endif\n"), "set");
        assert_eq!(headers(main, "#ifndef NDEBUG\n#define NDEBUG\n#include <cassert>\n#endif\n"), "set");
    }
}
