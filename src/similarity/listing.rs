//! One side of a pair's page: its files as numbered lines, cut to a size that a browser opens at once.

use std::collections::HashSet;

use super::File;
use super::regions::Marks;
use crate::text::escape::{one_line, printable};

const MAX_LINES: usize = 1_500;
const MAX_BYTES: usize = 100_000;
const MAX_LINE_CHARACTERS: usize = 1_000;
/// In a side that is too long, only lines this near to a match are shown.
const CONTEXT: usize = 3;

pub struct Listing {
    pub files: Vec<ShownFile>,
    pub code_lines: usize,
    pub matched_lines: usize,
    pub lines_left_out: usize,
    /// The matches that are shown, so that the other side can link to them.
    pub anchors: HashSet<usize>,
}

pub struct ShownFile {
    pub path: String,
    pub lines: Vec<Line>,
}

pub struct Line {
    pub number: usize,
    pub text: String,
    pub mark: Option<usize>,
    /// The first line of its match on this side.
    pub is_anchor: bool,
    /// The line before it is in another match, or in none.
    pub starts_stretch: bool,
    pub follows_gap: bool,
}

impl Listing {
    pub fn new(files: &[File], marks: &Marks) -> Self {
        let total: usize = files.iter().map(|file| file.text.lines().count()).sum();
        let matched_lines = marks.values().flatten().count();
        let too_long = total > MAX_LINES || files.iter().map(|file| file.text.len()).sum::<usize>() > MAX_BYTES;
        let only_matches = too_long && matched_lines > 0;
        let (mut shown, mut bytes) = (0, 0);
        let mut anchors = HashSet::new();
        let mut shown_files = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let place = |line: usize| (index, line as u32);
            let mut lines: Vec<Line> = Vec::new();
            for (at, text) in file.text.lines().enumerate() {
                if shown >= MAX_LINES || bytes >= MAX_BYTES {
                    break;
                }
                let near = place(at.saturating_sub(CONTEXT))..=place(at + CONTEXT);
                if only_matches && marks.range(near).all(|(_, mark)| mark.is_none()) {
                    continue;
                }
                let previous = lines.last().and_then(|line| line.mark);
                // A brace, a comment or a blank line inside a match is shown as part of it.
                let next_code = marks.range(place(at)..(index + 1, 0)).next();
                let mark =
                    next_code.and_then(|(&found, &mark)| mark.filter(|_| found == place(at) || mark == previous));
                let text = shortened(text);
                (shown, bytes) = (shown + 1, bytes + text.len());
                lines.push(Line {
                    number: at + 1,
                    text,
                    mark,
                    is_anchor: mark.is_some_and(|mark| anchors.insert(mark)),
                    starts_stretch: mark != previous,
                    follows_gap: lines.last().map_or(0, |line| line.number) != at,
                });
            }
            if !lines.is_empty() {
                shown_files.push(ShownFile { path: one_line(&file.path), lines });
            }
        }
        Self { files: shown_files, code_lines: marks.len(), matched_lines, lines_left_out: total - shown, anchors }
    }
}

fn shortened(line: &str) -> String {
    match line.char_indices().nth(MAX_LINE_CHARACTERS) {
        Some((end, _)) => printable(&line[..end]) + "…",
        None => printable(line),
    }
}
