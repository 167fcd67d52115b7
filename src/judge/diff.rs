//! A short, bounded excerpt round the first difference, with every byte visible. It explains, and never decides.

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::{DiffOp, DiffTag};

use super::compare::{Mismatch, common_prefix, is_space, lower_case};
use crate::model::comparison::{Compare, Comparison};
use crate::model::judgement::{Diff, Line, Row};
use crate::text::escape::{is_invisible, push_spelled};

/// Lines of each output that are compared. It bounds the time, whatever the size of the outputs.
const LINES_READ: usize = 40;
const MOST_ROWS: usize = 5;
/// Bytes shown of a line, and how many of them come before the difference.
const WIDTH: usize = 64;
const LEAD: usize = 40;

/// The lines of one output from that of the difference on, and the line before them.
struct Window<'a> {
    first_number: usize,
    before: Option<&'a [u8]>,
    lines: Vec<&'a [u8]>,
    offset_in_line: usize,
}

impl<'a> Window<'a> {
    fn new(text: &'a [u8], offset: usize) -> Self {
        let line_start = |end: usize| text[..end].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let start = line_start(offset);
        Self {
            first_number: 1 + text[..start].iter().filter(|&&byte| byte == b'\n').count(),
            before: (start > 0).then(|| &text[line_start(start - 1)..start]),
            lines: text[start..].split_inclusive(|&byte| byte == b'\n').take(LINES_READ).collect(),
            offset_in_line: offset - start,
        }
    }

    /// Each line as the comparison sees it, so that what it forgives is not shown as a difference.
    fn keys(&self, comparison: Comparison) -> Vec<Vec<u8>> {
        let key = |line: &&[u8]| match comparison.mode {
            Compare::Trim => line.trim_ascii_end().to_vec(),
            Compare::Tokens if !comparison.keep_spaces => {
                line.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(&b' ')
            }
            _ => line.to_vec(),
        };
        self.lines.iter().map(key).map(|key| if comparison.ignore_case { lower_case(&key) } else { key }).collect()
    }
}

impl Diff {
    pub fn new(expected: &[u8], actual: &[u8], at: Mismatch, comparison: Comparison) -> Self {
        let (old, new) = (Window::new(expected, at.expected), Window::new(actual, at.actual));
        let mut rows = Vec::new();
        if let (Some(one), Some(other)) = (old.before, new.before) {
            let whole = |text: &[u8], number| Some(excerpt(text, number, 0, 0));
            rows.push(Row {
                same: true,
                expected: whole(one, old.first_number - 1),
                got: whole(other, new.first_number - 1),
            });
        }

        let pairs = pair_lines(&old.keys(comparison), &new.keys(comparison));
        let shown = pairs.len().min(MOST_ROWS - rows.len());
        for &(same, one, other) in &pairs[..shown] {
            let [one_text, other_text] =
                [(&old, one), (&new, other)].map(|(side, index)| index.map_or(&[][..], |index| side.lines[index]));
            // These lines hold the difference, even when they look alike because words have moved between lines.
            let is_first = one == Some(0) && other == Some(0);
            let is_forgiven = one.is_some() && other.is_some() && comparison.accepts(one_text, other_text);
            let same = !is_first && (same || is_forgiven);
            let shared = common_prefix(one_text, other_text);
            let starts = if is_first { [old.offset_in_line, new.offset_in_line] } else { [shared; 2] };
            let tails = one_text[starts[0]..].iter().rev().zip(other_text[starts[1]..].iter().rev());
            let shared_end = tails.take_while(|(one, other)| one == other).count();
            let line = |text: &[u8], number, start| match same {
                true => excerpt(text, number, 0, 0),
                false => excerpt(text, number, start, text.len() - shared_end),
            };
            rows.push(Row {
                same,
                expected: one.map(|index| line(one_text, old.first_number + index, starts[0])),
                got: other.map(|index| line(other_text, new.first_number + index, starts[1])),
            });
        }
        let mut more = shown < pairs.len();
        while rows.len() > 2 && rows[rows.len() - 2..].iter().all(|row| row.same) {
            rows.pop();
            more = true;
        }
        let before_difference = &actual[at.actual - new.offset_in_line..at.actual];
        let column = 1 + before_difference.iter().filter(|byte| !is_continuation(**byte)).count();
        Self { line: new.first_number, column, rows, more }
    }
}

/// For each row, whether its lines are the same, and their indexes. A diff often finds a line of a grid again further
/// down and reports lines as extra that are only wrong, so lines pair by number unless the diff leaves fewer differences.
fn pair_lines(old: &[Vec<u8>], new: &[Vec<u8>]) -> Vec<(bool, Option<usize>, Option<usize>)> {
    let mut by_diff = Vec::new();
    for change in changes(old, new) {
        let (tag, mut ones, mut others) = change.as_tag_tuple();
        let length = ones.len().max(others.len());
        by_diff.extend((0..length).map(|_| (tag == DiffTag::Equal, ones.next(), others.next())));
    }
    let row = |at: usize| (old.get(at) == new.get(at), old.get(at).map(|_| at), new.get(at).map(|_| at));
    let by_number: Vec<_> = (0..old.len().max(new.len())).map(row).collect();
    let differences = |rows: &[(bool, _, _)]| rows.iter().filter(|(is_same, ..)| !is_same).count();
    if differences(&by_diff) < differences(&by_number) { by_diff } else { by_number }
}

/// Calls the one algorithm, since `similar`'s shortcuts would have all of its others compiled too.
fn changes(old: &[Vec<u8>], new: &[Vec<u8>]) -> Vec<DiffOp> {
    let mut found = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut found, old, 0..old.len(), new, 0..new.len());
    found.into_inner().into_inner().into_ops()
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

/// The part of `text` round `start`, with `start..end` marked.
fn excerpt(text: &[u8], number: usize, start: usize, end: usize) -> Line {
    // A cut inside a character would show both halves as broken bytes.
    let inside = |at: &usize| text.get(*at).is_some_and(|byte| is_continuation(*byte));
    let down = |at: usize| (at.saturating_sub(3)..=at).rev().find(|at| !inside(at)).unwrap_or(at);
    let up = |at: usize| (at..=at + 3).find(|at| !inside(at)).unwrap_or(at);
    let start = down(start);
    let from = if text.len() <= WIDTH { 0 } else { down(start.saturating_sub(LEAD)) };
    let to = up((from + WIDTH).min(text.len()));
    let end = up(end).clamp(start, to);
    let mut parts = [from..start, start..end, end..to].map(|range| visible(&text[range]));
    if from > 0 {
        parts[0].insert(0, '…');
    }
    if to < text.len() {
        parts[2].push('…');
    }
    Line { number, parts }
}

/// Marks white space, and spells out whatever could not be seen or could be taken for a mark.
pub fn visible(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                ' ' => text.push('·'),
                '\n' => text.push('↵'),
                '\t' => text.push('→'),
                '\r' => text.push_str("\\r"),
                _ if is_invisible(character) || character.is_whitespace() || "·↵→".contains(character) => {
                    push_spelled(&mut text, character);
                }
                _ => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    text
}
