//! Judges the run of one unit test by the framework's report. Nothing here runs a program.

use bstr::ByteSlice;

use super::explain::{line_in, missing_name};
use super::junit::{self, Problem, ProblemKind};
use crate::judge::{Evidence, SANITIZER_EXIT};
use crate::model::case::UnitTest;
use crate::model::judgement::{Failure, Judgement, Location, Verdict};
use crate::sandbox::Ending;
use crate::store::digest::Digest;
use crate::text::escape::{excerpt, one_line};

const MESSAGE_KEPT: usize = 1500;
const STDERR_KEPT: usize = 800;
const LONGEST_QUOTE: usize = 200;

/// `evidence` holds the report as its one collected file. `seal` is what a harness adds to the report of a pass.
pub fn judge(evidence: &Evidence<'_>, test: &UnitTest, seal: &str) -> Judgement {
    let run = evidence.run;
    let code = match run.ending {
        Ending::Exited(code) if !(evidence.sanitized && code == SANITIZER_EXIT) => code,
        _ => return evidence.judge(),
    };
    let report = run.collected.values().next().map_or(&[][..], Vec::as_slice);
    let mut entries = junit::read(report).unwrap_or_default();
    // A harness runs only the one test, under whatever names its framework gives to the parts of that.
    let is_this_test = |entry: &junit::ReportedTest| entry.class == test.class && entry.name == test.name;
    let is_reported = if test.sealed { report.contains_str(seal) } else { entries.iter().any(is_this_test) };
    if is_reported {
        entries.retain(|entry| !test.sealed && is_this_test(entry));
    }
    let problems: Vec<Problem> = entries.into_iter().flat_map(|entry| entry.problems).collect();
    // Where the whole file is run, the exit code also speaks of the other tests.
    if is_reported && problems.is_empty() && (code == 0 || test.select.is_empty()) {
        return Judgement::PASSED;
    }
    let (verdict, mut failure) = match problems.first().map(|problem| problem.kind) {
        Some(kind) => explain(kind, &problems, test),
        None if is_reported => return evidence.judge(),
        None => {
            let summary = format!("crashed: exited with code {code} before the test had ended");
            let hints = vec!["Code that is being tested must return, and never end the program.".into()];
            (Verdict::Crashed, Failure { hints, ..Failure::new(Verdict::Crashed, summary) })
        }
    };
    failure.stderr = excerpt(&run.stderr, STDERR_KEPT);
    Judgement::failed(verdict, failure)
}

fn explain(kind: ProblemKind, problems: &[Problem], test: &UnitTest) -> (Verdict, Failure) {
    let text = problems.iter().map(|problem| problem.text.as_str()).collect::<Vec<_>>().join("\n");
    let message = Some(excerpt(text.as_bytes(), MESSAGE_KEPT)).filter(|message| !message.is_empty());
    let (verdict, file) = (Verdict::WrongOutput, one_line(&test.file));
    match kind {
        ProblemKind::NotLoaded => {
            (Verdict::BuildFailed, Failure { hints: Vec::from_iter(message), ..not_built(test, &text) })
        }
        ProblemKind::Skipped => {
            let summary = "the test was skipped, which is not a pass".into();
            (verdict, Failure { hints: Vec::from_iter(message), ..Failure::new(verdict, summary) })
        }
        ProblemKind::Failed => {
            let line = line_in(&text, &test.file);
            let summary = line.map_or("the test failed".into(), |line| format!("the test failed at {file}:{line}"));
            let quote = line.and_then(|line| test.source.lines().nth(line.checked_sub(1)?)).map(<[u8]>::trim_ascii);
            // Most frameworks quote the assertion themselves, though some put spaces into it.
            let squeezed = |text: &[u8]| text.replace(" ", "").replace(";", "");
            let quote = quote.filter(|quote| {
                quote.len() <= LONGEST_QUOTE && !squeezed(text.as_bytes()).contains_str(squeezed(quote))
            });
            let failure = Failure {
                hints: quote.map(one_line).into_iter().chain(message).collect(),
                location: line.map(|line| Location { file, line }),
                output_digest: Some(Digest::of(text.as_bytes())),
                ..Failure::new(verdict, summary)
            };
            (verdict, failure)
        }
    }
}

/// The failure of a test whose file could not be built or loaded, with this log.
pub fn not_built(test: &UnitTest, log: &str) -> Failure {
    let missing_name = missing_name(log, &test.missing, &test.source.to_str_lossy());
    let summary = match &missing_name {
        Some(name) => format!("build failed: the name {name} is missing"),
        None => format!("build failed: {} does not build with this code", one_line(&test.file)),
    };
    Failure { missing_name, ..Failure::new(Verdict::BuildFailed, summary) }
}
