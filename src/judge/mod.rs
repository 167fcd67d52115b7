//! From what happened to what it means. Pure.

mod compare;
mod diff;
pub mod explain;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use compare::{Compare, Comparison};
pub use diff::{Diff, Line};

use crate::sandbox::{Ending, Execution, Files, Limit, Limits};
use crate::store::digest::Digest;
use crate::text::escape::{excerpt, one_line};

/// What a sanitizer build exits with when it has found an error.
pub const SANITIZER_EXIT: i32 = 86;
const STDERR_KEPT: usize = 800;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    WrongOutput,
    NoOutput,
    Crashed,
    TimeLimit,
    MemoryLimit,
    OutputLimit,
    Skipped,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Passed => "passed",
            Self::WrongOutput => "wrong output",
            Self::NoOutput => "no output",
            Self::Crashed => "crashed",
            Self::TimeLimit => "time limit",
            Self::MemoryLimit => "memory limit",
            Self::OutputLimit => "output limit",
            Self::Skipped => "skipped",
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ExitRule {
    #[default]
    Zero,
    /// Judge the output even after a bad exit or a signal.
    Ignore,
}

/// The verdict that a run would have under each compare mode.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdicts {
    pub exact: Verdict,
    pub trim: Verdict,
    pub tokens: Verdict,
}

/// Why a case was not passed. All its text is printable, and any of it may echo the case's input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub summary: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hints: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<Diff>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stderr: String,
    /// Of a whole output that was judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_digest: Option<Digest>,
    pub verdicts: Verdicts,
}

/// A run, and all that is needed to understand it.
pub struct Evidence<'a> {
    pub run: &'a Execution,
    pub expected: &'a [u8],
    /// `None` for standard output.
    pub output_file: Option<&'a str>,
    pub input_file: Option<&'a str>,
    pub limits: &'a Limits,
    pub exit: ExitRule,
    pub sanitized: bool,
    pub comparison: Comparison,
    /// The program's own files, to name a place in them.
    pub program: &'a Files,
    /// Data files that its source names.
    pub named_files: &'a [String],
}

impl Evidence<'_> {
    /// The output to judge, or the verdict that makes it irrelevant.
    ///
    /// A broken limit outranks a crash, because the kill that enforces a limit looks like one.
    pub fn output(&self) -> Result<&[u8], Verdict> {
        match self.run.ending {
            Ending::OverLimit(Limit::Cpu | Limit::Wall) => Err(Verdict::TimeLimit),
            Ending::OverLimit(Limit::Memory) => Err(Verdict::MemoryLimit),
            Ending::OverLimit(Limit::Output | Limit::Disk) => Err(Verdict::OutputLimit),
            Ending::OverLimit(Limit::Processes) | Ending::NotStarted(_) => Err(Verdict::Crashed),
            Ending::Exited(SANITIZER_EXIT) if self.sanitized => Err(Verdict::Crashed),
            ending if ending != Ending::Exited(0) && self.exit == ExitRule::Zero => {
                Err(if explain::was_refused_memory(&self.run.stderr) { Verdict::MemoryLimit } else { Verdict::Crashed })
            }
            _ => match self.output_file {
                Some(name) => self.run.collected.get(name).map(Vec::as_slice).ok_or(Verdict::NoOutput),
                None => Ok(&self.run.stdout),
            },
        }
    }

    pub fn verdict(&self, comparison: Comparison) -> Verdict {
        match self.output() {
            Ok(actual) if comparison.accepts(self.expected, actual) => Verdict::Passed,
            Ok(_) => Verdict::WrongOutput,
            Err(verdict) => verdict,
        }
    }

    /// Explains a run that did not pass.
    pub fn failure(&self) -> Failure {
        let ended = explain::ending(self.run.ending, self.limits);
        let (mut hints, mut diff) = (Vec::new(), None);
        let summary = match self.output() {
            Ok(actual) => {
                hints.extend(
                    explain::near_miss(self.expected, actual).filter(|_| actual != self.expected).map(String::from),
                );
                if self.output_file.is_some() {
                    hints.extend(self.printed_instead());
                }
                hints.extend(
                    self.comparison
                        .tolerance
                        .map(|most| format!("A decimal number may be off by {most}; all else must match.")),
                );
                let mismatch = self.comparison.mismatch(self.expected, actual);
                diff = mismatch.map(|at| Diff::new(self.expected, actual, at, self.comparison));
                let place = diff.as_ref().map(|diff| format!(", first at line {}, column {}", diff.line, diff.column));
                format!("wrong output{}", place.unwrap_or_default())
            }
            Err(Verdict::NoOutput) => {
                hints.extend(self.printed_instead().into_iter().chain(self.other_files()));
                "no output: the file named in the arguments was not written".into()
            }
            Err(Verdict::MemoryLimit) if self.run.ending != Ending::OverLimit(Limit::Memory) => {
                hints.push("A size that is negative or was never read can do that.".into());
                "memory limit: asked for more memory than it could be given".into()
            }
            Err(verdict) => self.memory_error().unwrap_or_else(|| {
                hints.extend(explain::likely_cause(self.run.ending).map(String::from));
                if ended.starts_with("crashed") { ended.clone() } else { format!("{verdict}: {ended}") }
            }),
        };
        if matches!(self.output(), Ok(_) | Err(Verdict::NoOutput)) && matches!(self.run.ending, Ending::Signalled(_)) {
            let cause = explain::likely_cause(self.run.ending).unwrap_or_default();
            hints.push(format!("The program {ended}. {cause}").trim_end().into());
        }
        let under = |mode| self.verdict(Comparison { mode, ..self.comparison });
        Failure {
            summary,
            hints,
            diff,
            stderr: excerpt(&self.run.stderr, STDERR_KEPT),
            output_digest: self.output().ok().map(Digest::of),
            verdicts: Verdicts {
                exact: under(Compare::Exact),
                trim: under(Compare::Trim),
                tokens: under(Compare::Tokens),
            },
        }
    }

    fn memory_error(&self) -> Option<String> {
        let is_reported = self.sanitized && self.run.ending == Ending::Exited(SANITIZER_EXIT);
        explain::memory_error(&self.run.stderr, self.program.keys().map(String::as_str))
            .filter(|_| is_reported)
            .map(one_line)
    }

    fn printed_instead(&self) -> Option<String> {
        let (printed, answer) = (self.run.stdout.trim_ascii(), self.expected.trim_ascii());
        let is_answer = !answer.is_empty()
            && printed.strip_suffix(answer).is_some_and(|before| before.last().is_none_or(u8::is_ascii_whitespace));
        is_answer
            .then(|| "The right answer was printed to standard output instead of written to the output file.".into())
    }

    fn other_files(&self) -> Option<String> {
        let advice = "File names differ from case to case: take them from the arguments.";
        let is_input = |name: &&String| Some(name.as_str()) == self.input_file;
        let written: Vec<String> =
            self.run.left_files.iter().filter(|name| !is_input(name)).take(3).map(one_line).collect();
        if !written.is_empty() {
            Some(format!("The program wrote {} instead. {advice}", written.join(", ")))
        } else if self.printed_instead().is_some() {
            None
        } else if !self.named_files.is_empty() {
            Some(format!("The source names {}. {advice}", one_line(self.named_files.join(", "))))
        } else {
            (!self.run.stdout.trim_ascii().is_empty())
                .then(|| "The program printed to standard output, which is not judged.".into())
        }
    }
}
