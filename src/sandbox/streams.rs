//! Drains a program's standard output and standard error, and passes on what the grader wants of them.

use std::collections::VecDeque;
use std::io::Write;

use anyhow::Result;

use super::spawn::{Running, read_some};
use super::wire::{self, Job, Tag};

const STDERR_HEAD: usize = 8 << 10;
const STDERR_TAIL: usize = 2 << 10;

#[derive(Default)]
pub struct Streams {
    pub stdout_size: u64,
    pub stderr_size: u64,
    stderr_head: Vec<u8>,
    stderr_tail: VecDeque<u8>,
}

impl Streams {
    /// Reads once from each pipe, and returns how much there was.
    pub fn drain(&mut self, running: &Running<'_>, job: &Job, buffer: &mut [u8], to: &mut impl Write) -> Result<usize> {
        let limit = job.limits.output.as_u64();
        let output = read_some(&running.stdout, buffer)?;
        let output_size = output.len();
        if output_size > 0 && self.stdout_size <= limit {
            wire::send(to, Tag::Stdout, output)?;
        }
        self.stdout_size += output_size as u64;
        let errors = read_some(&running.stderr, buffer)?;
        if job.judges_stderr && !errors.is_empty() && self.stderr_size <= limit {
            wire::send(to, Tag::Stderr, errors)?;
        }
        self.keep_ends_of_stderr(errors);
        Ok(output_size + errors.len())
    }

    /// The size of the longest stream that is judged.
    pub fn judged_size(&self, job: &Job) -> u64 {
        let stdout = if job.judges_stdout { self.stdout_size } else { 0 };
        stdout.max(if job.judges_stderr { self.stderr_size } else { 0 })
    }

    /// A compiler's first errors are at the start, and a crash's reason is at the end.
    fn keep_ends_of_stderr(&mut self, bytes: &[u8]) {
        self.stderr_size += bytes.len() as u64;
        let (head, rest) = bytes.split_at(bytes.len().min(STDERR_HEAD - self.stderr_head.len()));
        self.stderr_head.extend_from_slice(head);
        self.stderr_tail.extend(&rest[rest.len().saturating_sub(STDERR_TAIL)..]);
        self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(STDERR_TAIL));
    }

    pub fn into_ends_of_stderr(self) -> Vec<u8> {
        let mut kept = self.stderr_head;
        let left_out = self.stderr_size - (kept.len() + self.stderr_tail.len()) as u64;
        if left_out > 0 {
            let _ = write!(kept, "\n[{left_out} bytes left out]\n");
        }
        kept.extend(self.stderr_tail);
        kept
    }
}
