//! Reads what a course's own command said of its tests, in whichever form the suite names.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use indexmap::IndexMap;
use serde_json::Value;

use super::{explain, junit, tap};
use crate::model::report::Report;
use crate::model::reported::{Test, TestResult};
use crate::sandbox::{Ending, Execution, Limits};
use crate::text::escape::one_line;
use crate::text::pattern::{Pattern, pattern};

#[derive(Default)]
pub struct Told {
    /// Each comes with whether the report hides it. A suite that is one case has a test without a name.
    pub tests: Vec<(Test, TestResult, bool)>,
    /// The score of the whole, where the report has scores.
    pub score: Option<f64>,
    /// What the report tells students of the whole.
    pub message: String,
    /// Why the report, or a part of it, is of no use.
    pub fault: Option<String>,
}

pub fn read(report: &Report, run: &Execution) -> Told {
    let mut told = Told::default();
    if let Err(error) = told.fill(report, run) {
        told.fault = Some(one_line(format!("{error:#}.")));
    }
    let mut seen = HashMap::<_, usize>::new();
    for (test, ..) in &mut told.tests {
        test.namesakes =
            *seen.entry((test.class.clone(), test.name.clone())).and_modify(|count| *count += 1).or_default();
    }
    told
}

/// The output without the codes that colour it.
pub fn plain(output: &[u8]) -> String {
    pattern!(r"\x1b\[[0-9;?]*[A-Za-z]").replace_all(&output.to_str_lossy(), "").replace("\r\n", "\n")
}

impl Told {
    fn add(&mut self, tests: impl IntoIterator<Item = (Test, TestResult)>) {
        self.tests.extend(tests.into_iter().map(|(test, result)| (test, result, false)));
    }

    fn fill(&mut self, report: &Report, run: &Execution) -> Result<()> {
        let output = plain(&run.stdout);
        let group = |pattern: &Pattern, line: &str| -> Result<Option<String>> {
            Ok(pattern.first_group(line)?.map(|found| found.trim().to_owned()))
        };
        match report {
            Report::ExitCode if run.ending == Ending::Exited(0) => self.add([(Test::default(), TestResult::Passed)]),
            Report::ExitCode if matches!(run.ending, Ending::Exited(_)) => {
                let message = format!("The command {}.", explain::ending(run.ending, &Limits::TOOL));
                self.add([(Test::default(), TestResult::Failed(message))]);
            }
            Report::ExitCode => {}
            Report::Tap => {
                self.add(tap::read(&output));
                ensure!(!self.tests.is_empty(), "Standard output holds no TAP line that starts with `ok` or `not ok`");
            }
            Report::Lines { passed, failed } => {
                let (passed, failed) = (Pattern::new(passed)?, Pattern::new(failed)?);
                // Code that is being tested can print a line that passes a test, but cannot take a failure back.
                let mut results = IndexMap::new();
                for line in output.lines() {
                    if let Some(name) = group(&failed, line)? {
                        results.insert(name, TestResult::Failed(String::new()));
                    } else if let Some(name) = group(&passed, line)? {
                        results.entry(name).or_insert(TestResult::Passed);
                    }
                }
                self.add(results.into_iter().map(|(name, result)| (Test { name, ..Test::default() }, result)));
                ensure!(!self.tests.is_empty(), "No line of the output matches `passed` or `failed`");
            }
            Report::Score { pattern, out_of } => {
                let regex = Pattern::new(pattern)?;
                let text = output.lines().rev().find_map(|line| group(&regex, line).transpose()).transpose()?;
                let text = text.context("No line of the output matches `score`")?;
                let score = text.parse().ok().filter(|score: &f64| score.is_finite());
                let score = score.with_context(|| format!("The score {text:?} is no number"))?;
                self.add([(
                    Test { weight: Some(*out_of), ..Test::default() },
                    TestResult::Scored(score, String::new()),
                )]);
            }
            Report::Junit(pattern) => {
                ensure!(!run.collected.is_empty(), "The command left no report at {pattern}");
                let mut fault = Ok(());
                for (name, text) in &run.collected {
                    let tests = junit::read(text).with_context(|| format!("The report {name} is not well-formed XML"));
                    fault = fault.and(tests.map(|tests| self.add(tests)));
                }
                fault?;
                ensure!(!self.tests.is_empty(), "The report at {pattern} holds no test");
            }
            Report::Gradescope { file, is_hidden, .. } => {
                let text = run.collected.get(file).with_context(|| format!("The command left no report at {file}"))?;
                let text = text.to_str_lossy();
                // The parser's own message could quote a hidden test.
                let results = serde_json::from_str(text.trim_start_matches('\u{FEFF}')).ok();
                self.add_scores(&results.with_context(|| format!("The report {file} is not JSON"))?, *is_hidden);
                ensure!(self.score.is_some(), "The report {file} has no `score`, and no test with one");
            }
        }
        Ok(())
    }

    fn add_scores(&mut self, results: &Value, is_hidden: bool) {
        let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|n| n.is_finite());
        let text = |value: &Value| value.as_str().unwrap_or_default().trim().to_owned();
        let hides = |part: &Value, usual: bool| part["visibility"].as_str().map_or(usual, |word| word != "visible");
        let is_hidden = hides(results, is_hidden);
        let tests = results["tests"].as_array().map_or(&[][..], Vec::as_slice);
        for test in tests {
            let (score, weight) = (number(&test["score"]).unwrap_or(0.0), number(&test["max_score"]).unwrap_or(0.0));
            let result = match test["status"].as_str() {
                Some("failed") if weight <= 0.0 => TestResult::Failed(text(&test["output"])),
                _ if score >= weight => TestResult::Passed,
                _ => TestResult::Scored(score, text(&test["output"])),
            };
            let named = Test { name: text(&test["name"]), weight: Some(weight.max(0.0)), ..Test::default() };
            self.tests.push((named, result, hides(test, is_hidden)));
        }
        let sum = tests.iter().filter_map(|test| number(&test["score"])).reduce(|sum, score| sum + score);
        self.score = number(&results["score"]).or(sum);
        self.message = if is_hidden { String::new() } else { text(&results["output"]) };
    }
}
