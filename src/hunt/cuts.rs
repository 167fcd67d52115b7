//! Simpler versions of an input whose format is unknown: fewer lines, fewer words, smaller numbers.
//!
//! Most are invalid, and the course's validator sorts them out.

use std::ops::Range;

use bstr::ByteSlice;

use crate::text::words;

type Lines = Vec<Vec<Vec<u8>>>;

/// The boldest first. Each is shorter than `input`, or as long and sorts before it, so shrinking ends.
pub fn simpler(input: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let lines: Lines = input.lines().map(|line| words::split(line).map(<[u8]>::to_vec).collect()).collect();
    let lengths: Vec<usize> = lines.iter().map(Vec::len).collect();
    let fewer_lines = spans(lines.len()).map(Edit::DropLines);
    let fewer_words = lengths
        .clone()
        .into_iter()
        .enumerate()
        .flat_map(|(line, length)| spans(length).map(move |span| Edit::DropWords(line, span)));
    let smaller =
        lengths.into_iter().enumerate().flat_map(|(line, length)| (0..length).map(move |word| Edit::Lower(line, word)));
    let ending = if input.ends_with(b"\n") { "\n" } else { "" };
    let text = move |lines: Lines| {
        [bstr::join("\n", lines.iter().map(|words| bstr::join(" ", words))), ending.into()].concat()
    };
    let candidates = fewer_lines.chain(fewer_words).chain(smaller).flat_map(move |edit| edit.apply(&lines)).map(text);
    candidates.filter(move |candidate| (candidate.len(), candidate.as_slice()) < (input.len(), input))
}

enum Edit {
    DropLines(Range<usize>),
    DropWords(usize, Range<usize>),
    Lower(usize, usize),
}

/// Halves, then quarters, and so on down to single items, each time from the end.
fn spans(length: usize) -> impl Iterator<Item = Range<usize>> {
    let widths = std::iter::successors((length > 1).then_some(length / 2), |width| (*width > 1).then(|| width / 2));
    widths
        .flat_map(move |width| (1..=length / width).map(move |step| length - step * width..length - (step - 1) * width))
}

fn number(word: &[u8]) -> Option<i64> {
    word.to_str().ok()?.parse().ok()
}

impl Edit {
    fn apply(self, lines: &Lines) -> Vec<Lines> {
        let mut cut = lines.clone();
        let (line, dropped) = match self {
            Self::DropLines(span) => (span.start, cut.drain(span).len()),
            Self::DropWords(line, span) => (line, cut[line].drain(span).len()),
            Self::Lower(line, word) => {
                let lower = number(&lines[line][word])
                    .into_iter()
                    .flat_map(|value| [0, 1, value.signum(), value / 2, value - value.signum()]);
                return lower.map(|value| with_number(&cut, line, word, value)).collect();
            }
        };
        // Most formats say how many items follow: in the first line, or just before the items.
        let mut places: Vec<(usize, usize)> = [0, line.saturating_sub(1), line]
            .into_iter()
            .flat_map(|line| (0..3).map(move |word| (line, word)))
            .collect();
        places.sort();
        places.dedup();
        let recounted = places.into_iter().filter_map(|(line, word)| {
            let left = number(cut.get(line)?.get(word)?)?.checked_sub(dropped as i64).filter(|left| *left >= 0)?;
            Some(with_number(&cut, line, word, left))
        });
        recounted.chain([cut.clone()]).collect()
    }
}

fn with_number(lines: &Lines, line: usize, word: usize, value: i64) -> Lines {
    let mut lines = lines.clone();
    lines[line][word] = value.to_string().into_bytes();
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropping_items_also_lowers_their_count() {
        let offered =
            |input: &str, wanted: &str| simpler(input.as_bytes()).any(|candidate| candidate == wanted.as_bytes());
        assert!(offered("3\n7 8 9\n", "2\n7 9\n"));
        assert!(offered("5 2\npush 1\npop\n", "5 1\npop\n"));
        assert!(offered("1\n-40\n", "1\n-20\n") && offered("1\n-40\n", "1\n-1\n"));
    }

    #[test]
    fn taking_one_candidate_after_another_ends_from_either_end() {
        let steps = |start: &[u8], pick: fn(&[u8]) -> Option<Vec<u8>>| {
            std::iter::successors(Some(start.to_vec()), |input| pick(input)).take(500).count()
        };
        assert!((2..500).contains(&steps(b"3 -9223372036854775808\n10 \xff 0\n\n1 x", |input| simpler(input).next())));
        assert!((2..500).contains(&steps(b"3 -90\n10 \xff 0\n\n1 x", |input| simpler(input).last())));
    }
}
