//! Gives a run its judgement, and explains one that falls short.

use std::sync::Arc;

use bstr::ByteSlice;

use super::checker::Ruling;
use super::compare::{common_prefix, is_binary};
use super::diff::visible;
use super::evidence::{Breach, Evidence, ending_of, written};
use super::explain;
use crate::model::comparison::{Compare, Comparison};
use crate::model::judgement::{Detail, Diff, EXIT_CODE, Failure, Judgement, Verdict, Verdicts};
use crate::model::kept_output::KeptOutput;
use crate::model::step::{ExitRule, Stream};
use crate::sandbox::Ending;
use crate::store::digest::Digest;
use crate::text::escape::{excerpt, one_line};
use crate::text::phrases::{count, list};

pub(super) const STDERR_KEPT: usize = 800;
/// How much of an output in which a search found nothing is quoted.
const SEARCHED_SHOWN: usize = 300;

impl Evidence<'_> {
    pub fn judge(&self) -> Judgement {
        let mut breaches = self.breaches(None);
        let Some(first) = breaches.next() else { return self.accepted() };
        let mut failure = self.explain(&first);
        let others: Vec<String> = breaches.filter_map(|breach| stream_of(&breach).map(one_line_name)).collect();
        if !others.is_empty() {
            failure.hints.push(format!("Also not as expected: {}.", list(others)));
        }
        let ending = ending_of(self.run);
        if !matches!(first, Breach::Ending(_)) && matches!(ending, Ending::Signalled(_)) {
            let (ended, cause) = (explain::ending(ending, &self.step.run.limits), explain::likely_cause(ending));
            failure.hints.push(format!("The program {ended}. {}", cause.unwrap_or_default()).trim_end().into());
        }
        let shown = stream_of(&first).or(self.step.run.collect.first()).unwrap_or(&Stream::Stdout);
        failure.output = KeptOutput::new(written(self.run, shown).unwrap_or_default(), &self.run.stdout);
        if !self.step.run.input.is_terminal() || self.run.background_fault.is_some() {
            failure.stderr = excerpt(&self.run.stderr, STDERR_KEPT);
        }
        failure.screen = self.screen();
        let [exact, trim, tokens] =
            [Compare::Exact, Compare::Trim, Compare::Tokens].map(|mode| self.verdict_under(mode));
        failure.verdicts = Verdicts { exact, trim, tokens };
        Judgement::failed(first.verdict(), failure)
    }

    fn judge_name(&self) -> &'static str {
        if self.run.judge.is_some() { "judge" } else { "checker" }
    }

    /// A checker may accept an output and still withhold part of the credit.
    fn accepted(&self) -> Judgement {
        let partial = self.ruling.and_then(|ruling| Some((ruling, ruling.credit.filter(|credit| *credit < 1.0)?)));
        let Some((ruling, credit)) = partial else { return Judgement::PASSED };
        let percent = (credit * 10_000.0).floor() / 100.0;
        let mut failure =
            ruled(Verdict::Passed, format!("partial credit: the {} gave {percent}%", self.judge_name()), ruling);
        let output = self.output_to_check().unwrap_or_default();
        failure.output = KeptOutput::new(output, &self.run.stdout);
        failure.detail = Detail::Wrong { stream: None, diff: None, output_digest: Digest::of(output) };
        Judgement { verdict: Verdict::Passed, credit, failure: Some(Arc::new(failure)) }
    }

    fn explain(&self, breach: &Breach<'_>) -> Failure {
        let new = |summary: String| Failure::new(breach.verdict(), summary);
        let lacking = |of: &Stream| Detail::Lacking { stream: one_line_name(of) };
        match *breach {
            Breach::Ending(verdict) => self.place_ending(self.explain_ending(verdict)),
            Breach::Stall(stall) => self.explain_stall(stall),
            Breach::ExitCode(code) => {
                let wanted = match self.step.exit_rule() {
                    ExitRule::Code(wanted) => wanted.to_string(),
                    ExitRule::NonZero => "any code but 0".into(),
                    _ => "0".into(),
                };
                let summary = format!("wrong exit code: exited with {code}, and {wanted} was expected");
                Failure { detail: Detail::Lacking { stream: EXIT_CODE.into() }, ..new(summary) }
            }
            Breach::Missing(of @ Stream::OutputFile(_)) => Failure {
                detail: lacking(of),
                hints: self.printed_instead().into_iter().chain(self.other_files()).collect(),
                ..new("no output: the file named in the arguments was not written".into())
            },
            Breach::Missing(of) => Failure {
                detail: lacking(of),
                hints: Vec::from_iter(self.files_written().map(|names| format!("The program wrote {names} instead."))),
                ..new(format!("no output: the {} was not written", one_line_name(of)))
            },
            Breach::Differs { of, expected, actual, by } => {
                let (expected, actual) = (&*by.prepared(expected), &*by.prepared(actual));
                let by = Comparison { strip: false, ..by };
                let is_text = !by.mode.is_search() && !is_binary(expected) && self.run.judge.is_none();
                let diff = is_text
                    .then(|| by.mismatch(expected, actual))
                    .flatten()
                    .map(|at| Diff::new(expected, actual, at, by));
                let failure = self.explain_difference(of, expected, actual, by, diff.as_ref());
                Failure {
                    detail: Detail::Wrong { stream: Some(one_line_name(of)), diff, output_digest: Digest::of(actual) },
                    ..failure
                }
            }
        }
    }

    fn explain_difference(
        &self,
        of: &Stream,
        expected: &[u8],
        actual: &[u8],
        by: Comparison,
        diff: Option<&Diff>,
    ) -> Failure {
        let (wrong, new) =
            (format!("wrong {}", one_line_name(of)), |summary| Failure::new(Verdict::WrongOutput, summary));
        if by.mode.is_search() {
            let what = if by.mode == Compare::Regex { "pattern" } else { "text" };
            // White space at the end is sought too, and may be all that is missing.
            let sought = excerpt(expected, 400) + &visible(&expected[expected.trim_ascii_end().len()..]);
            let found = match actual.trim_ascii().is_empty() {
                true => "Nothing was written there.".into(),
                false => format!("It was written as:\n{}", excerpt(actual, SEARCHED_SHOWN)),
            };
            let hints = vec![format!("The {what} to find: {sought}"), found];
            return Failure { hints, ..new(format!("{wrong}: the expected {what} was not found")) };
        }
        if let Some(ruling) = self.ruling.filter(|_| by.mode == Compare::Checker) {
            // A checker decides alone, so a near miss would mislead.
            return ruled(Verdict::WrongOutput, format!("{wrong}: the {} rejected it", self.judge_name()), ruling);
        }
        let Some(diff) = diff else { return new(format!("{wrong}: {}", binary_difference(expected, actual))) };
        if by.mode == Compare::Lines {
            let [wanted, got] = [expected, actual].map(|text| text.trim_ascii_end().lines().count());
            let sorted = "The lines may come in any order, so both outputs are shown sorted.";
            let how = if wanted == got {
                "the lines differ".into()
            } else {
                format!("{} in place of {wanted}", count(got, "line"))
            };
            return Failure {
                hints: Vec::from_iter((wanted.max(got) > 1).then(|| sorted.into())),
                ..new(format!("{wrong}: {how}"))
            };
        }
        let near_miss = match by.ignore_case {
            true => explain::near_miss(&expected.to_ascii_lowercase(), &actual.to_ascii_lowercase()),
            false => explain::near_miss(expected, actual),
        };
        let mut hints = Vec::from_iter(near_miss.map(String::from));
        hints.extend(self.printed_instead().filter(|_| matches!(of, Stream::OutputFile(_))));
        hints.extend(by.tolerance.map(|tolerance| {
            let most = tolerance.absolute.max(tolerance.relative);
            format!("A decimal number may be off by {most}; all else must match.")
        }));
        let summary = format!("{wrong}, first at line {}, column {}", diff.line, diff.column);
        Failure { hints, ..new(summary) }
    }

    fn printed_instead(&self) -> Option<String> {
        let (printed, answer) = (self.run.stdout.trim_ascii(), self.step.expected_output().trim_ascii());
        let is_answer = !answer.is_empty()
            && printed.strip_suffix(answer).is_some_and(|before| before.last().is_none_or(u8::is_ascii_whitespace));
        is_answer
            .then(|| "The right answer was printed to standard output instead of written to the output file.".into())
    }

    /// The first few files that the run made and that the case does not ask for.
    fn files_written(&self) -> Option<String> {
        let spec = &self.step.run;
        let is_unasked = |name: &&String| {
            !spec.files.contains_key(*name)
                && !self.program.contains_key(*name)
                && spec.collect.iter().all(|stream| stream.file_name() != Some(name))
        };
        let names: Vec<String> = self.run.left_files.iter().filter(is_unasked).take(3).map(one_line).collect();
        (!names.is_empty()).then(|| names.join(", "))
    }

    fn other_files(&self) -> Option<String> {
        let advice = "File names differ from case to case: take them from the arguments.";
        if let Some(names) = self.files_written() {
            Some(format!("The program wrote {names} instead. {advice}"))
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

fn stream_of<'a>(breach: &Breach<'a>) -> Option<&'a Stream> {
    match *breach {
        Breach::Missing(of) | Breach::Differs { of, .. } => Some(of),
        Breach::Ending(_) | Breach::Stall(_) | Breach::ExitCode(_) => None,
    }
}

fn one_line_name(stream: &Stream) -> String {
    one_line(stream.to_string())
}

fn ruled(verdict: Verdict, summary: String, ruling: &Ruling) -> Failure {
    let hints = Vec::from_iter(ruling.for_students.clone());
    Failure { hints, staff_hint: ruling.for_staff.clone(), ..Failure::new(verdict, summary) }
}

fn binary_difference(expected: &[u8], actual: &[u8]) -> String {
    let offset = common_prefix(expected, actual);
    let [wanted, got] =
        [expected, actual].map(|bytes| bytes.get(offset).map_or("the end".into(), |byte| format!("0x{byte:02x}")));
    format!(
        "{} expected and {} written; the first differing byte is at offset {offset} (expected {wanted}, got {got})",
        count(expected.len(), "byte"),
        actual.len()
    )
}
