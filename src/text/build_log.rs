//! Finds what matters in a compiler's log.

const MOST_LINES: usize = 20;

/// Whether a line of a build log states an error. A file's name may hold the word too.
pub fn is_error(line: &str) -> bool {
    let marks = ["error: ", "error[", "Error: ", "undefined reference", "multiple definition"];
    line.starts_with("The build ") || (marks.iter().any(|mark| line.contains(mark)) && !line.contains(" | "))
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
