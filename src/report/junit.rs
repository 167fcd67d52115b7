//! JUnit XML, for staff: a suite for each student, and a test for each case.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Property, Report, TestCase, TestCaseStatus, TestSuite};

use super::case;
use super::style::plain;
use crate::model::judgement::Verdict;
use crate::results::{Results, Status, Student};
use crate::text::escape::{one_line, printable};

pub fn write(results: &Results, to: &mut dyn Write) -> Result<()> {
    let mut report = Report::new(xml_text(&results.assignment));
    report.add_test_suites(results.students.iter().map(suite));
    // Writing it ourselves keeps the system's error, by which a closed pipe is told from a full disk.
    Ok(to.write_all(report.to_string()?.as_bytes())?)
}

/// quick-junit drops control characters, tabs too, so they are spelled out or turned into spaces first.
fn xml_text(text: &str) -> String {
    printable(text).replace('\t', "    ")
}

fn explained(mut status: TestCaseStatus, message: &str, description: &str) -> TestCaseStatus {
    status.set_message(xml_text(message)).set_description(xml_text(description));
    status
}

fn suite(student: &Student) -> TestSuite {
    let id = one_line(&student.id);
    let mut suite = TestSuite::new(&id);
    for (name, points) in [("score", student.score), ("max_score", Some(student.max_score))] {
        suite.add_properties(points.map(|points| Property::new(name, points.to_string())));
    }
    let mut add = |name: &str, cpu_ms: u32, status| {
        let mut test = TestCase::new(one_line(name), status);
        test.set_classname(&id).set_time(Duration::from_millis(cpu_ms.into()));
        suite.add_test_case(test);
    };
    let failed = || TestCaseStatus::non_success(NonSuccessKind::Failure);
    let not_run = match student.status {
        Status::Graded => None,
        Status::BuildFailed => Some(failed()),
        Status::NoSubmission => Some(TestCaseStatus::skipped()),
        Status::Ungraded => Some(TestCaseStatus::non_success(NonSuccessKind::Error)),
    };
    if let Some(status) = not_run {
        let description = format!("{}\n{}", student.notes.join("\n"), student.build_log);
        add("build", 0, explained(status, &student.status.to_string(), &description));
    }
    for result in &student.cases {
        let status = match (result.verdict, &result.failure) {
            (Verdict::Passed, _) => TestCaseStatus::success(),
            (Verdict::Skipped, _) => explained(TestCaseStatus::skipped(), &result.verdict.to_string(), ""),
            (_, Some(failure)) => explained(failed(), &failure.summary, &plain(&case::explanation(failure))),
            (verdict, None) => explained(failed(), &verdict.to_string(), ""),
        };
        add(&result.name, result.cpu_ms, status);
    }
    suite
}
