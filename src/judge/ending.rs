//! Explains a run that crashed or broke a limit.

use bstr::ByteSlice;

use super::evidence::{Evidence, ending_of, fitting, written};
use super::explain;
use super::own_sources::OwnSources;
use crate::model::cause::{Cause, CauseKind};
use crate::model::comparison::Compare;
use crate::model::judgement::{Failure, Verdict};
use crate::sandbox::{Ending, Limit};
use crate::text::pattern::pattern;

impl Evidence<'_> {
    pub(super) fn explain_ending(&self, verdict: Verdict) -> Failure {
        let ending = ending_of(self.run);
        let was_refused_memory = verdict == Verdict::MemoryLimit && ending != Ending::OverLimit(Limit::Memory);
        let mut summary = match ending {
            _ if was_refused_memory => "memory limit: asked for more memory than it could be given".into(),
            _ if self.run.is_endless => "time limit: it would never have ended, and was stopped early".into(),
            _ => self.memory_error().unwrap_or_else(|| explain::summary(verdict, ending, &self.step.run.limits)),
        };
        if self.memory_error().is_none() && self.is_output_right() {
            summary += ", although the output was right";
        }
        let endless = self.run.is_endless.then(|| Cause::new(CauseKind::EndlessLoop, "endless loop"));
        let cause = endless.or_else(|| self.trace().map(|trace| trace.cause)).or_else(|| self.own_error_message());
        let hint = match &cause {
            _ if was_refused_memory => Some("A size that is negative or was never read can do that.".into()),
            Some(Cause { kind: CauseKind::ErrorExit, text, .. }) => Some(format!("The program stopped itself: {text}")),
            Some(cause) => Some(format!("Cause: {}", cause.text)),
            None => explain::likely_cause(ending).map(String::from),
        };
        Failure { hints: Vec::from_iter(hint), cause, ..Failure::new(verdict, summary) }
    }

    /// A search may find its text in a wrong output, and a checker was not asked, so neither counts.
    fn is_output_right(&self) -> bool {
        let mut contents = self.step.contents().peekable();
        self.run.background_fault.is_none()
            && contents.peek().is_some_and(|(_, expected, _)| !expected.is_empty())
            && contents.all(|(of, expected, by)| {
                let is_compared = by.mode.is_whole() && by.mode != Compare::Checker;
                written(self.run, of)
                    .is_some_and(|actual| is_compared && fitting(by, of, expected).accepts(expected, actual))
            })
    }

    /// The last line that a program wrote to standard error before it exited with a code of its choice. Indented lines
    /// belong to the one above them. On a terminal, errors cannot be told from other output.
    fn own_error_message(&self) -> Option<Cause> {
        let mut lines = self.run.stderr.trim_ascii().lines().filter(|_| !self.step.run.input.is_terminal());
        let line = lines.rfind(|line| line.first().is_some_and(|first| !first.is_ascii_whitespace()))?;
        matches!(ending_of(self.run), Ending::Exited(_)).then(|| Cause::new(CauseKind::ErrorExit, line.to_str_lossy()))
    }

    /// AddressSanitizer's own name for what it found, with the innermost place that is in the program's files.
    fn memory_error(&self) -> Option<String> {
        let stderr = self.was_ended_by_sanitizer().then(|| self.run.stderr.to_str_lossy())?;
        // The summary has a name of one word, where the first line may have a sentence.
        let name = pattern!(r"SUMMARY: AddressSanitizer: ([\w-]+)").captures(&stderr);
        let name = name.or_else(|| pattern!(r"ERROR: AddressSanitizer: (?:attempting )?([\w-]+)").captures(&stderr))?;
        let files = OwnSources::of(self.program.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())));
        let place = self.trace().and_then(|trace| files.innermost(&trace.frames));
        Some(format!("memory error: {}{}", &name[1], place.map(|place| format!(" at {place}")).unwrap_or_default()))
    }
}
