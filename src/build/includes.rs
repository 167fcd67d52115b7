//! Reads the standard headers that a C++ file includes before it does anything else.
//!
//! Whatever is not plainly such an include ends the list, since a shorter list costs time and a wrong one costs a grade.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::model::language::Syntax;
use crate::sandbox::Files;
use crate::syntax::{Token, split};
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

/// A header of the student's own is followed, but not back out, since its code comes before the rest.
pub fn leading_headers(files: &Files, source: &str) -> BTreeSet<&'static str> {
    let directives_of = |name: &str| leading_directives(files.get(name).map_or(&[], Vec::as_slice));
    let directives = directives_of(source);
    let mut headers: Vec<&'static str> = directives.iter().map_while(standard_include).collect();
    if let Some(("include", target)) = directives.get(headers.len()).copied()
        && let Some(local) = target.strip_prefix('"').and_then(|target| target.strip_suffix('"'))
    {
        let folder = source.rsplit_once('/').map_or(String::new(), |(folder, _)| format!("{folder}/"));
        headers.extend(after_guard(&directives_of(&format!("{folder}{local}"))).iter().map_while(standard_include));
    }
    headers.into_iter().collect()
}

/// The name of a directive, and what follows it without comments round it.
type Directive<'a> = (&'a str, &'a str);

fn standard_include((directive, target): &Directive<'_>) -> Option<&'static str> {
    let name = target.strip_prefix('<')?.strip_suffix('>').filter(|_| *directive == "include")?;
    let mut known = [STREAMS, HEAVY, CONTAINERS, LIGHT, EVERYTHING].into_iter().flat_map(str::split_whitespace);
    known.find(|known| *known == name)
}

/// The directives that come before the first line of code.
fn leading_directives(source: &[u8]) -> Vec<Directive<'_>> {
    // Compilers differ on a line that ends in a backslash, so nothing from there on is trusted.
    let is_plain = |line: &&[u8]| !line.trim_ascii_end().ends_with(b"\\") && !line.contains_str("??/");
    let trusted: usize =
        source.split_inclusive(|byte| b"\r\n".contains(byte)).take_while(is_plain).map(<[u8]>::len).sum();
    let mut tokens = split(source, Syntax::C).peekable();
    let next_directive = || {
        tokens.next_if(|token| token.is("#"))?;
        let line: Vec<Token> = std::iter::from_fn(|| tokens.next_if(|token| !token.starts_line)).collect();
        let [name, first, ..] = line[..] else { return None };
        let rest = source[..trusted].get(first.start..line.last()?.span().end)?;
        Some((name.text.to_str().ok()?, rest.to_str().ok()?))
    };
    std::iter::from_fn(next_directive).collect()
}

/// Passes `#pragma once`, or a guard whose name no standard header can be reading.
fn after_guard<'a>(directives: &'a [Directive<'a>]) -> &'a [Directive<'a>] {
    let is_own_name = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_uppercase())
            && !name.starts_with("HAVE_")
            && !name.contains("__")
            && name.ends_with("_H")
    };
    match directives {
        [("pragma", "once"), rest @ ..] => rest,
        [("ifndef", guard), ("define", defined), rest @ ..] if guard == defined && is_own_name(guard) => rest,
        _ => directives,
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
