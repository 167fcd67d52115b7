//! Drains a program's standard output and standard error, and passes on what the grader wants of them.

use std::collections::VecDeque;
use std::io::Write;

use anyhow::Result;
use bstr::ByteSlice;

use super::spawn::{Running, read_some};
use super::wire::{self, Order, Tag};

const STDERR_HEAD: usize = 8 << 10;
const STDERR_TAIL: usize = 2 << 10;
const LONGEST_MARKED_LINE: usize = 16 << 10;

#[derive(Default)]
pub struct Streams {
    pub stdout_size: u64,
    pub stderr_size: u64,
    /// The lines that ended laps since this was last emptied, each with the standard error of its lap.
    pub marked: Vec<(Vec<u8>, Vec<u8>)>,
    ends: Ends,
    /// The end of standard error, as far as it may be the start of a marked line.
    undecided: Vec<u8>,
}

/// The start and the end of a stream. A compiler's first errors are at the start, and a crash's reason is at the end.
#[derive(Default)]
struct Ends {
    size: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
}

impl Streams {
    /// Reads once from each pipe, and returns how much there was.
    pub fn drain(&mut self, running: &Running, order: &Order, buffer: &mut [u8], to: &mut impl Write) -> Result<usize> {
        let limit = order.limits.output.as_u64();
        let output = read_some(&running.stdout, buffer)?;
        let output_size = output.len();
        if output_size > 0 && self.stdout_size <= limit && order.laps.is_none() {
            wire::send(to, Tag::Stdout, output)?;
        }
        self.stdout_size += output_size as u64;
        let errors = read_some(&running.stderr, buffer)?;
        if order.judges_stderr && order.laps.is_none() && !errors.is_empty() && self.stderr_size <= limit {
            wire::send(to, Tag::Stderr, errors)?;
        }
        self.stderr_size += errors.len() as u64;
        match &order.laps {
            Some(laps) => self.take_marked_lines(errors, laps.mark.as_bytes()),
            None => self.ends.add(errors),
        }
        Ok(output_size + errors.len())
    }

    /// For a run in the background, whose output is all on one pipe and is not judged.
    pub fn drain_background(&mut self, running: &Running, buffer: &mut [u8]) -> Result<usize> {
        let errors = read_some(&running.stderr, buffer)?;
        self.ends.add(errors);
        Ok(errors.len())
    }

    /// The size of the longest stream that is judged.
    pub fn judged_size(&self, order: &Order) -> u64 {
        let stdout = if order.judges_stdout { self.stdout_size } else { 0 };
        stdout.max(if order.judges_stderr { self.stderr_size } else { 0 })
    }

    /// No mark is left in what is kept, since a student may be shown that.
    fn take_marked_lines(&mut self, bytes: &[u8], mark: &[u8]) {
        self.undecided.extend_from_slice(bytes);
        let mut rest = self.undecided.as_slice();
        while let Some(at) = rest.find(mark) {
            self.ends.add(&rest[..at]);
            rest = &rest[at..];
            let Some(end) = rest.find_byte(b'\n').or((rest.len() > LONGEST_MARKED_LINE).then(|| rest.len() - 1)) else {
                break;
            };
            self.marked.push((
                rest.get(mark.len()..end).unwrap_or_default().to_vec(),
                std::mem::take(&mut self.ends).into_bytes(),
            ));
            rest = &rest[end + 1..];
        }
        let may_start_mark = |at: &usize| rest[*at..].starts_with(mark) || mark.starts_with(&rest[*at..]);
        let decided = (0..rest.len()).find(may_start_mark).unwrap_or(rest.len());
        self.ends.add(&rest[..decided]);
        self.undecided = rest[decided..].to_vec();
    }

    pub fn into_ends_of_stderr(self) -> Vec<u8> {
        self.ends.into_bytes()
    }
}

impl Ends {
    fn add(&mut self, bytes: &[u8]) {
        self.size += bytes.len();
        let (head, rest) = bytes.split_at(bytes.len().min(STDERR_HEAD - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(&rest[rest.len().saturating_sub(STDERR_TAIL)..]);
        self.tail.drain(..self.tail.len().saturating_sub(STDERR_TAIL));
    }

    fn into_bytes(self) -> Vec<u8> {
        let mut kept = self.head;
        let left_out = self.size - kept.len() - self.tail.len();
        if left_out > 0 {
            let _ = write!(kept, "\n[{left_out} bytes left out]\n");
        }
        kept.extend(self.tail);
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marked_lines_are_found_however_the_stream_is_cut() {
        let stream = b"one <m<mark>start a\ntwo\n<mark>end a\nthree<mark>unfinished";
        for size in 1..stream.len() {
            let mut streams = Streams::default();
            stream.chunks(size).for_each(|chunk| streams.take_marked_lines(chunk, b"<mark>"));
            assert_eq!(streams.marked, [("start a".into(), "one <m".into()), ("end a".into(), "two\n".into())]);
            assert_eq!(streams.into_ends_of_stderr(), b"three");
        }
    }
}
