//! JUnit XML, for staff: a suite for each student, and a test for each case.

use std::fmt::Display;
use std::io::Write;

use anyhow::Result;
use askama::filters::{Html, escape};

use super::case;
use super::style::plain;
use crate::judge::Verdict;
use crate::results::{Results, Status, Student};
use crate::text::escape::{one_line, printable};

/// XML has no way to write most control characters, so they are spelled out first.
fn xml(text: &str) -> impl Display {
    let Ok(escaped) = escape(printable(text), Html);
    escaped
}

pub fn write(results: &Results, to: &mut dyn Write) -> Result<()> {
    writeln!(to, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(to, r#"<testsuites name="{}">"#, xml(&results.assignment))?;
    results.students.iter().try_for_each(|student| suite(student, to))?;
    Ok(writeln!(to, "</testsuites>")?)
}

struct Test<'a> {
    name: &'a str,
    cpu_ms: u32,
    /// The element that says what went wrong, its message and its text.
    problem: Option<(&'static str, String, String)>,
}

fn tests(student: &Student) -> Vec<Test<'_>> {
    let element = match student.status {
        Status::Graded => None,
        Status::BuildFailed => Some("failure"),
        Status::NoSubmission => Some("skipped"),
        Status::Ungraded => Some("error"),
    };
    if let Some(element) = element {
        let text = format!("{}\n{}", student.notes.join("\n"), student.build_log);
        return vec![Test { name: "build", cpu_ms: 0, problem: Some((element, student.status.to_string(), text)) }];
    }
    let tests = student.cases.iter().map(|result| {
        let problem = match (result.verdict, &result.failure) {
            (Verdict::Passed, _) => None,
            (Verdict::Skipped, _) => Some(("skipped", result.verdict.to_string(), String::new())),
            (_, Some(failure)) => Some(("failure", failure.summary.clone(), plain(&case::explanation(failure)))),
            (verdict, None) => Some(("failure", verdict.to_string(), String::new())),
        };
        Test { name: &result.name, cpu_ms: result.cpu_ms, problem }
    });
    tests.collect()
}

fn suite(student: &Student, to: &mut dyn Write) -> Result<()> {
    let (id, tests) = (xml(&one_line(&student.id)).to_string(), tests(student));
    let [failures, errors, skipped] = ["failure", "error", "skipped"]
        .map(|wanted| tests.iter().flat_map(|test| &test.problem).filter(|problem| problem.0 == wanted).count());
    let total = tests.len();
    writeln!(
        to,
        r#"<testsuite name="{id}" tests="{total}" failures="{failures}" errors="{errors}" skipped="{skipped}">"#
    )?;
    write!(to, "<properties>")?;
    for (name, points) in [("score", student.score), ("max_score", Some(student.max_score))] {
        points.map_or(Ok(()), |points| write!(to, r#"<property name="{name}" value="{points}"/>"#))?;
    }
    writeln!(to, "</properties>")?;
    for Test { name, cpu_ms, problem } in tests {
        let (name, seconds) = (one_line(name), f64::from(cpu_ms) / 1000.0);
        write!(to, r#"<testcase classname="{id}" name="{}" time="{seconds}">"#, xml(&name))?;
        if let Some((element, message, text)) = problem {
            write!(to, r#"<{element} message="{}">{}</{element}>"#, xml(&message), xml(&text))?;
        }
        writeln!(to, "</testcase>")?;
    }
    Ok(writeln!(to, "</testsuite>")?)
}
