//! Picks out of a framework's or a compiler's words what a student needs.

use regex::Regex;

use crate::text::escape::one_line;
use crate::text::pattern::Pattern;

/// The name that a test file needs and the student's code lacks, if that is the build's first error.
///
/// Students are told this of a hidden test file too, so it must be a word of that file. Later errors are passed over,
/// since they follow from the first and name the test's own variables.
pub fn missing_name(log: &str, patterns: &[String], test_source: &str) -> Option<String> {
    let first_error = log.match_indices("error: ").nth(1).map_or(log, |(second, _)| &log[..second]);
    let matches = patterns
        .iter()
        .filter_map(|pattern| Pattern::new(pattern).ok()?.search(first_error.as_bytes()).ok()??.into_iter().nth(1)?);
    let name = first_error.get(matches.min_by_key(|name| name.start)?)?;
    let is_word = |(start, _): (usize, &str)| {
        let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
        !test_source[..start].ends_with(is_letter) && !test_source[start + name.len()..].starts_with(is_letter)
    };
    test_source.match_indices(name).any(is_word).then(|| one_line(name))
}

/// The first line of the test file that a message names, as `name:12` or `name(12)`.
pub fn line_in(message: &str, test_file: &str) -> Option<usize> {
    let name = test_file.rsplit('/').next().filter(|name| !name.is_empty())?;
    let place = Regex::new(&format!(r#"(?:^|[^\w.-]){}(?::|\(|", line )(\d+)"#, regex::escape(name))).ok()?;
    place.captures(message)?.get(1)?.as_str().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::unit_tests::builtin;

    fn missing(framework: &str, log: &str) -> Option<String> {
        let framework = builtin::frameworks().into_iter().find(|known| known.name == framework).unwrap();
        missing_name(log, &framework.missing, "#include \"queue.h\"\nlists::Queue<int> line; line.peek(); sizes")
    }

    #[test]
    fn the_first_error_names_what_is_missing() {
        for (framework, log, name) in [
            ("gtest", "t.cpp:4:7: error: ‘class Queue’ has no member named ‘peek’", Some("peek")),
            ("gtest", "error: ‘Queue’ is not a member of ‘lists’\nerror: ‘line’ was not declared", Some("Queue")),
            ("gtest", "t.cpp:(.text+0x1): undefined reference to `lists::Queue<int>::peek() const'", Some("peek")),
            ("gtest", "t.cpp:1:10: fatal error: queue.h: No such file or directory", Some("queue.h")),
            ("gtest", "t.cpp:4:7: error: no member named 'peek' in 'Queue'", Some("peek")),
            ("gtest", "queue.h:9: error: expected ‘;’\nt.cpp:4: error: ‘line’ was not declared", None),
            ("gtest", "queue.h:9: error: ‘size’ was not declared in this scope", None),
            ("junit4", "T.java:5: error: cannot find symbol\n  symbol:   method peek()", Some("peek")),
            ("pytest", "E   ImportError: cannot import name 'Queue' from 'lists'", Some("Queue")),
            ("pytest", "E   ImportError: cannot import name 'the_whole_file_in_hex'", None),
        ] {
            assert_eq!(missing(framework, log).as_deref(), name, "{log}");
        }
    }

    #[test]
    fn the_line_is_that_of_the_test_file() {
        assert_eq!(line_in("at my_t.cpp:3\nat tests/t.cpp:12\nt.cpp:40", "tests/t.cpp"), Some(12));
        assert_eq!(line_in("  at Queue.pop(Queue.java:8)\n  at T.pops(T.java:21)", "a/T.java"), Some(21));
        assert_eq!(line_in("queue.h:9", "t.cpp"), None);
    }
}
