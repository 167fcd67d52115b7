//! Holds a run against its step's expectations.

use anyhow::Result;
use bstr::ByteSlice;

use super::checker::Ruling;
use super::compare::is_binary;
use super::sanitizer::sanitizer_reports;
use super::traces::{Trace, is_printed_by_handler, read_trace};
use crate::model::cause::CauseKind;
use crate::model::comparison::{Compare, Comparison};
use crate::model::judgement::Verdict;
use crate::model::language::Syntax;
use crate::model::step::{ExitRule, Step, Stream};
use crate::sandbox::{Ending, Execution, Files, Limit, Stall};

/// What a sanitizer build exits with when it has found an error.
pub const SANITIZER_EXIT: i32 = 86;
/// What a shell exits with when it does not find a program.
const NOT_FOUND_EXIT: i32 = 127;

/// A run, and all that is needed to understand it.
pub struct Evidence<'a> {
    pub step: &'a Step,
    pub run: &'a Execution,
    /// What the checker said of [`Self::output_to_check`].
    pub ruling: Option<&'a Ruling>,
    pub sanitized: bool,
    pub syntax: Syntax,
    /// The run is a command of the course's project, and not the student's program itself.
    pub is_in_project: bool,
    /// The program's own files, to name a place in them.
    pub program: &'a Files,
    /// Data files that its source names.
    pub named_files: &'a [String],
}

/// One way in which a run falls short of its case.
pub enum Breach<'a> {
    /// A limit or a crash, which makes the outputs irrelevant.
    Ending(Verdict),
    /// Talking with the program came to nothing, which does so too.
    Stall(&'a Stall),
    ExitCode(i32),
    Missing(&'a Stream),
    Differs {
        of: &'a Stream,
        expected: &'a [u8],
        actual: &'a [u8],
        by: Comparison,
    },
}

impl Breach<'_> {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Ending(verdict) => *verdict,
            Self::Stall(stall) => stall.verdict(),
            Self::Missing(_) => Verdict::NoOutput,
            Self::ExitCode(_) | Self::Differs { .. } => Verdict::WrongOutput,
        }
    }
}

/// What `run` wrote there. It is `None` for a file that was not made.
pub fn written<'a>(run: &'a Execution, stream: &Stream) -> Option<&'a [u8]> {
    match stream {
        Stream::Stdout => Some(&run.stdout),
        Stream::Stderr => Some(&run.stderr),
        Stream::OutputFile(name) | Stream::File(name) => run.collected.get(name).map(Vec::as_slice),
    }
}

/// How the program ended. The shell of a `command` may go on, and exit with 0, after a signal has ended the program.
pub fn ending_of(run: &Execution) -> Ending {
    match (run.ending, run.launched_signal) {
        (Ending::Exited(_), Some(signal)) => Ending::Signalled(signal),
        (ending, _) => ending,
    }
}

/// White space and letter case mean nothing in a binary file, so there every byte counts.
pub fn fitting(by: Comparison, of: &Stream, expected: &[u8]) -> Comparison {
    if matches!(of, Stream::File(_)) && is_binary(expected) { Comparison::default() } else { by }
}

impl<'a> Evidence<'a> {
    /// What the language's runtime or the sanitizer said when it ended the program.
    pub fn trace(&self) -> Option<Trace> {
        let stderr = || String::from_utf8_lossy(&self.run.stderr);
        match ending_of(self.run) {
            _ if self.was_ended_by_sanitizer() => sanitizer_reports(&stderr()).pop(),
            Ending::Exited(0) => None,
            ending => read_trace(&stderr(), ending, self.syntax),
        }
    }

    /// An uncaught exception that has given the program the error code that the case wants. It is a crash, as the same
    /// omission is in C, unless the case itself says what standard error must hold.
    pub fn unwanted_exception(&self) -> Option<Trace> {
        let (rule, Ending::Exited(code @ 1..)) = (self.step.exit_rule(), ending_of(self.run)) else { return None };
        let is_open =
            rule != ExitRule::Ignore && rule.accepts(code) && !self.step.run.collect.contains(&Stream::Stderr);
        self.trace().filter(|_| is_open && !is_printed_by_handler(&self.run.stderr.to_str_lossy()))
    }

    fn ending_breach(&self) -> Option<Breach<'a>> {
        match (self.exit_breach(), &self.run.stall) {
            (None | Some(Breach::ExitCode(_)), Some(stall)) => Some(Breach::Stall(stall)),
            (None, None) if self.run.background_fault.is_some() => Some(Breach::Ending(Verdict::Crashed)),
            (breach, _) => breach,
        }
    }

    /// A broken limit outranks a crash, because the kill that enforces a limit looks like one.
    fn exit_breach(&self) -> Option<Breach<'a>> {
        let rule = if self.run.background_fault.is_some() { ExitRule::Zero } else { self.step.exit_rule() };
        let verdict = match ending_of(self.run) {
            Ending::OverLimit(Limit::Cpu | Limit::Wall) => Verdict::TimeLimit,
            Ending::OverLimit(Limit::Memory) => Verdict::MemoryLimit,
            Ending::OverLimit(Limit::Output | Limit::Disk) => Verdict::OutputLimit,
            Ending::OverLimit(Limit::Processes) | Ending::NotStarted(_) => Verdict::Crashed,
            _ if self.was_ended_by_sanitizer() && !self.ran_out_of_memory() => Verdict::Crashed,
            _ if self.was_ended_by_sanitizer() => Verdict::MemoryLimit,
            _ if rule == ExitRule::Ignore => return None,
            Ending::Exited(NOT_FOUND_EXIT) if self.shell_lacks_program() => Verdict::Crashed,
            Ending::Exited(code) if rule.accepts(code) && self.unwanted_exception().is_none() => return None,
            Ending::Exited(code) if !rule.accepts(0) && !rule.accepts(code) => return Some(Breach::ExitCode(code)),
            _ if self.ran_out_of_memory() => Verdict::MemoryLimit,
            // Such a command tells by its code that a test has failed.
            Ending::Exited(code @ 1..128)
                if self.is_in_project && self.step.run.collect.is_empty() && self.run.background_fault.is_none() =>
            {
                return Some(Breach::ExitCode(code));
            }
            _ => Verdict::Crashed,
        };
        Some(Breach::Ending(verdict))
    }

    /// A larger machine would have let that request run into the memory limit.
    fn ran_out_of_memory(&self) -> bool {
        self.trace().is_some_and(|trace| trace.cause.kind == CauseKind::OutOfMemory)
    }

    /// Inside a command line, the program's exit code need not be the shell's.
    pub(super) fn was_ended_by_sanitizer(&self) -> bool {
        self.sanitized
            && (self.run.ending == Ending::Exited(SANITIZER_EXIT)
                || self.run.launched_exit_codes.contains(&SANITIZER_EXIT))
    }

    /// The line names an executable that was never built. Its code is then the shell's, and must not pass for `nonzero`.
    fn shell_lacks_program(&self) -> bool {
        let is_complaint = |line: &[u8]| {
            ["/bin/sh: ", "/bin/bash: "].iter().any(|shell| line.starts_with_str(shell)) && line.contains_str(": ./")
        };
        self.step.run.command.is_some() && self.run.stderr.lines().any(is_complaint)
    }

    /// The output that a checker must rule on, if the case has one and the run got that far.
    pub fn output_to_check(&self) -> Option<&'a [u8]> {
        let (stream, ..) = self.step.contents().find(|(.., by)| by.mode == Compare::Checker)?;
        written(self.run, stream).filter(|_| self.ending_breach().is_none())
    }

    /// Fails if the search for one of the step's patterns is given up, since neither verdict would then be known.
    pub fn try_patterns(&self) -> Result<()> {
        let mut searches =
            self.step.contents().filter(|(.., by)| by.mode == Compare::Regex && self.ending_breach().is_none());
        searches.try_for_each(|(of, pattern, by)| {
            by.finds(pattern, &by.prepared(written(self.run, of).unwrap_or_default())).map(drop)
        })
    }

    /// In the order of the expectations. `mode` stands in for every mode that compares whole outputs.
    pub fn breaches(&self, mode: Option<Compare>) -> impl Iterator<Item = Breach<'a>> {
        let ending = self.ending_breach();
        let are_outputs_judged = !matches!(ending, Some(Breach::Ending(_) | Breach::Stall(_)));
        let contents =
            self.step.contents().filter(move |_| are_outputs_judged).filter_map(move |(of, expected, by)| {
                let Some(actual) = written(self.run, of) else { return Some(Breach::Missing(of)) };
                let mode = mode.filter(|_| by.mode.is_in_order()).unwrap_or(by.mode);
                let by = fitting(Comparison { mode, ..by }, of, expected);
                let is_met = match mode {
                    // The checker is not asked about a run whose ending already fails it.
                    Compare::Checker => {
                        self.ruling.map_or(self.ending_breach().is_some(), |ruling| ruling.credit.is_some())
                    }
                    _ => by.accepts(expected, actual),
                };
                (!is_met).then_some(Breach::Differs { of, expected, actual, by })
            });
        ending.into_iter().chain(contents)
    }

    pub fn verdict_under(&self, mode: Compare) -> Verdict {
        self.breaches(Some(mode)).next().map_or(Verdict::Passed, |breach| breach.verdict())
    }
}
