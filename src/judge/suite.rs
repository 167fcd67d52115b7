//! Holds a suite's report against its list of tests, and makes an entry of each.

use super::entries::Entry;
use super::suite_report::{self, Told, plain};
use crate::model::report::Report;
use crate::model::reported::{Test, TestResult};
use crate::sandbox::{Ending, Execution};
use crate::text::escape::excerpt;
use crate::text::pattern::pattern;

const OUTPUT_KEPT: usize = 2000;

/// An entry for each of the `listed` tests that the report has, and one that stands for the others.
pub fn entries(report: &Report, listed: &[Test], run: &Execution) -> (Vec<Entry>, Entry) {
    let mut told = suite_report::read(report, run);
    let output = plain(&[&run.stdout[..], &run.stderr].concat());
    let start = output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_KEPT));
    let end =
        if start == 0 { &output } else { output[start..].split_once('\n').map_or(&output[start..], |(_, rest)| rest) };
    let end =
        (!end.trim().is_empty()).then(|| format!("The output ends with:\n{}", excerpt(end.as_bytes(), OUTPUT_KEPT)));
    let is_secret = matches!(report, Report::Gradescope { .. });
    let mut misfit = None;
    if let Report::Gradescope { out_of, .. } = report {
        let most: f64 = told.tests.iter().filter_map(|(test, ..)| test.weight).sum();
        misfit = (most > 0.0 && (most - out_of).abs() > 1e-6)
            .then(|| format!("A suite's tests add up to {most} points, and its score is taken to be out of {out_of}."));
        keep_score(&mut told, listed, *out_of);
    }
    let unlisted = told.tests.iter().filter(|(test, ..)| !listed.iter().any(|own| own.is(test)));
    if !is_secret && unlisted.clone().any(|(_, result, _)| *result == TestResult::Passed) {
        misfit = Some("A suite also passed tests that are not on its list. They count for nothing.".into());
    }
    // A line that passes a test may be the student's own, with the real failure after it.
    let failures: Vec<_> = unlisted.filter(|(_, result, _)| matches!(result, TestResult::Failed(_))).collect();
    let bare = Execution { stdout: Vec::new(), stderr: Vec::new(), collected: Default::default(), ..run.clone() };
    let entry = |test: &Test, result: &TestResult, ending: Ending| {
        let message = match result {
            TestResult::Failed(text) | TestResult::Scored(_, text) if !test.name.is_empty() => text.trim(),
            _ => "",
        };
        // A test's own timer may have gone off because the machine was busy.
        let may_be_late =
            pattern!(r"(?i)timed? ?out|deadline|elapsed").is_match(if message.is_empty() { &output } else { message });
        let is_lost = *result == TestResult::CutShort;
        Entry {
            test: test.clone(),
            is_group: false,
            result: result.clone(),
            run: Execution {
                ending,
                is_endless: is_lost && bare.is_endless,
                is_close_call: is_lost && bare.is_close_call,
                ..bare.clone()
            },
            output: end.clone().filter(|_| message.is_empty() && !is_secret),
            staff_output: end.clone().filter(|_| message.is_empty() && is_secret),
            is_final: !is_lost && !may_be_late,
            misfit: misfit.clone(),
            is_loading: false,
        }
    };
    let reported = told.tests.iter().map(|(test, result, _)| {
        let is_namesake = |other: &Test| (&other.class, &other.name) == (&test.class, &test.name);
        let failure = failures.iter().find(|(other, ..)| *result == TestResult::Passed && is_namesake(other));
        entry(test, failure.map_or(result, |(_, failure, _)| failure), Ending::Exited(0))
    });
    let lacking = match (run.ending, told.fault.clone()) {
        (Ending::Exited(_), fault) => TestResult::Unreported(fault.unwrap_or(told.message.clone())),
        _ => TestResult::CutShort,
    };
    (reported.collect(), Entry { is_group: true, ..entry(&Test::default(), &lacking, run.ending) })
}

/// Gradescope goes by the score of the whole. Where the listed tests do not add up to that, each gets its share of it.
fn keep_score(told: &mut Told, listed: &[Test], out_of: f64) {
    let Some(score) = told.score else { return };
    let (mut sum, mut lines) = (0.0, vec![told.message.clone()]);
    for (test, result, is_hidden) in &mut told.tests {
        let weight = listed.iter().find(|own| own.is(test)).and_then(|own| own.weight);
        let (earned, text) = match result {
            TestResult::Scored(earned, text) => (earned.max(0.0), Some(text)),
            TestResult::Failed(text) => (0.0, Some(text)),
            _ => (test.weight.unwrap_or(0.0), None),
        };
        match text {
            Some(text) if *is_hidden => text.clear(),
            Some(text) => {
                lines.push(format!("{}: {earned} of {}\n{text}", test.name, test.weight.unwrap_or(0.0)).trim().into())
            }
            None => {}
        }
        sum += if weight == test.weight {
            earned
        } else if weight.is_some() {
            f64::NAN
        } else {
            0.0
        };
    }
    if (sum - score).abs() <= 1e-6 && listed.iter().all(|test| test.weight.is_some()) {
        return;
    }
    let message = format!("The whole suite scored {score} of {out_of}.\n{}", lines.join("\n").trim());
    let share = |(place, test): (usize, &Test)| {
        let weight = test.weight.unwrap_or(out_of);
        let result = match score >= out_of {
            true => TestResult::Passed,
            false => TestResult::Scored(
                weight * score / out_of,
                message.lines().take(if place == 0 { usize::MAX } else { 1 }).collect::<Vec<_>>().join("\n"),
            ),
        };
        (Test { weight: Some(weight), ..test.clone() }, result, false)
    };
    told.tests = listed.iter().enumerate().map(share).collect();
}
