//! Gives a unit test its judgement, from what its framework reported.

use std::sync::Arc;

use bstr::ByteSlice;

use super::entries::Entry;
use super::evidence::Evidence;
use super::failure::STDERR_KEPT;
use super::test_messages::{line_in, missing_name};
use crate::model::judgement::{Detail, Failure, Judgement, Location, Verdict};
use crate::model::reported::Reported;
use crate::model::reported::TestResult;
use crate::sandbox::Ending;
use crate::store::digest::Digest;
use crate::text::escape::{excerpt, one_line};

const MESSAGE_KEPT: usize = 1500;
const LONGEST_QUOTE: usize = 200;

impl Evidence<'_> {
    /// The evidence is that of the entry's own part of the run.
    pub fn judge_test(&self, reported: &Reported, entry: &Entry) -> Judgement {
        let mut judgement = self.judge_result(reported, entry);
        if let Some(failure) = judgement.failure.as_mut().map(Arc::make_mut) {
            failure.hints.extend(entry.output.clone());
            failure.staff_hint.clone_from(&entry.staff_output);
        }
        judgement
    }

    fn judge_result(&self, reported: &Reported, entry: &Entry) -> Judgement {
        let wrong = |summary: String, text: &str| Failure {
            hints: message(text),
            ..Failure::new(Verdict::WrongOutput, summary)
        };
        let (mut failure, credit) = match (&entry.result, self.run.ending) {
            (TestResult::Passed, _) => return Judgement::PASSED,
            (TestResult::Scored(score, text), _) => {
                let weight = entry.test.weight.unwrap_or(0.0);
                if *score >= weight && (weight > 0.0 || text.is_empty()) {
                    return Judgement::PASSED;
                }
                (
                    wrong(format!("the test gave {score} of {weight} points"), text),
                    if *score > 0.0 { score / weight } else { 0.0 },
                )
            }
            (TestResult::Failed(text), _) => (failed(reported, text), 0.0),
            (TestResult::Skipped(text), _) => (wrong("the test was skipped, which is not a pass".into(), text), 0.0),
            (TestResult::Unreported(text), _) => {
                let summary = "no output: the suite ended without a result for this test".into();
                (Failure { hints: message(text), ..Failure::new(Verdict::NoOutput, summary) }, 0.0)
            }
            (TestResult::NotLoaded(text), _) if reported.file.is_empty() => (failed(reported, text), 0.0),
            (TestResult::NotLoaded(text), _) => {
                (Failure { hints: message(text), ..not_built(reported, text, None) }, 0.0)
            }
            (TestResult::CutShort, Ending::Exited(code)) if !self.was_ended_by_sanitizer() => {
                let summary = format!("crashed: exited with code {code} before the test had ended");
                let hints = vec!["Code that is being tested must return, and never end the program.".into()];
                (Failure { hints, ..Failure::new(Verdict::Crashed, summary) }, 0.0)
            }
            (TestResult::CutShort, _) => return self.judge(),
        };
        failure.stderr = excerpt(&self.run.stderr, STDERR_KEPT);
        let verdict = if credit > 0.0 { Verdict::Passed } else { failure.verdicts.exact };
        Judgement { verdict, credit: credit.min(1.0), failure: Some(Arc::new(failure)) }
    }
}

fn message(text: &str) -> Vec<String> {
    Vec::from_iter(Some(excerpt(text.as_bytes(), MESSAGE_KEPT)).filter(|message| !message.is_empty()))
}

fn failed(reported: &Reported, text: &str) -> Failure {
    let (line, file) = (line_in(text, &reported.file), one_line(&reported.file));
    let summary = line.map_or("the test failed".into(), |line| format!("the test failed at {file}:{line}"));
    let quote = line.and_then(|line| reported.source.lines().nth(line.checked_sub(1)?)).map(<[u8]>::trim_ascii);
    // Most frameworks quote the assertion themselves, though some put spaces into it.
    let squeezed = |text: &[u8]| text.replace(" ", "").replace(";", "");
    let quote =
        quote.filter(|quote| quote.len() <= LONGEST_QUOTE && !squeezed(text.as_bytes()).contains_str(squeezed(quote)));
    Failure {
        hints: quote.map(one_line).into_iter().chain(message(text)).collect(),
        location: line.map(|line| Location { file, line }),
        detail: Detail::Wrong { stream: None, diff: None, output_digest: Digest::of(text.as_bytes()) },
        ..Failure::new(Verdict::WrongOutput, summary)
    }
}

/// The failure of a test whose file could not be built or loaded. Unless the missing name is known, the log may give it.
pub fn not_built(reported: &Reported, log: &str, known: Option<String>) -> Failure {
    let new = |cause: String| Failure::new(Verdict::BuildFailed, format!("build failed: {cause}"));
    match known.or_else(|| missing_name(log, &reported.missing, &reported.source.to_str_lossy())) {
        Some(name) => Failure {
            detail: Detail::Unbuilt { missing_name: name.clone() },
            ..new(format!("the name {name} is missing"))
        },
        None => new(format!("{} does not build with this code", one_line(&reported.file))),
    }
}
