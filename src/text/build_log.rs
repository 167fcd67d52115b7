//! Finds what matters in a compiler's log.

use super::pattern::pattern;

const MOST_LINES: usize = 20;

/// Whether a line of a build log states an error. A file's name may hold the word too.
pub fn is_error(line: &str) -> bool {
    let marks = ["error: ", "error[", "Error: ", "undefined reference", "multiple definition"];
    marks.iter().any(|mark| line.contains(mark)) && !line.contains(" | ")
}

/// A build log from its first error on, since later ones mostly follow from it.
pub fn from_first_error(log: &str) -> String {
    let lines: Vec<&str> = log.lines().collect();
    let first = lines.iter().position(|line| is_error(line)).unwrap_or(0);
    // The line before says which function it is in.
    let has_context = first > 0 && lines[first - 1].to_lowercase().contains(": in ");
    let shown = &lines[if lines.len() <= MOST_LINES { 0 } else { first - usize::from(has_context) }..];
    shown[..shown.len().min(MOST_LINES)].join("\n") + if shown.len() > MOST_LINES { "\n…" } else { "" }
}

/// The first error in each of `files` that the log has one for, as the file, the line and the message.
pub fn errors_in<'a>(log: &'a str, files: &'a [String]) -> impl Iterator<Item = (&'a str, usize, &'a str)> {
    let mut seen = std::collections::HashSet::new();
    let errors = pattern!(r"(?m)^(?:\./)?([^:\n]+):(\d+):(?:\d+:)? ((?:fatal )?error: .*)$").captures_iter(log);
    let errors = errors
        .map(|found| found.extract().1)
        .filter_map(|[file, line, message]| Some((file, line.parse().ok()?, message)));
    errors.filter(move |(file, ..)| files.iter().any(|own| own == file) && seen.insert(*file))
}
