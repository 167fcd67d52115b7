//! The `results.json` that a Gradescope autograder leaves. Students read it, so it says no more than their feedback.

use std::io::Write;

use anyhow::{Result, anyhow};
use serde::Serializer;
use serde_json::{Value, json};

use super::feedback;
use crate::model::fault;
use crate::results::{Results, Status, Student};
use crate::score::Scheme;
use crate::text::escape::one_line;
use crate::text::phrases::count;

/// Gradescope has no way to say "no score", but it reports a missing document as the autograder's failure.
pub fn require_score(results: &Results) -> Result<()> {
    match &results.students[..] {
        [student] if student.status == Status::Ungraded && student.score.is_none() => {
            Err(fault::ours(anyhow!("there is no score to give to Gradescope. {}", student.excuse())))
        }
        _ => Ok(()),
    }
}

/// One student's document, or for a class an object of them by id, with `null` where there is no score.
pub fn write(results: &Results, to: &mut dyn Write) -> Result<()> {
    let scheme = results.scheme();
    match &results.students[..] {
        [student] => serde_json::to_writer(&mut *to, &document(results, &scheme, student))?,
        class => serde_json::Serializer::new(&mut *to).collect_map(
            class.iter().map(|student| (&student.id, student.score.map(|_| document(results, &scheme, student)))),
        )?,
    }
    Ok(writeln!(to)?)
}

fn document(results: &Results, scheme: &Scheme, student: &Student) -> Value {
    let shares = scheme.shares(&student.credits().unwrap_or_default());
    let tests = results.cases_of(student).zip(shares).map(|((case, result), share)| {
        json!({
            "name": one_line(&*case.name),
            "name_format": "text",
            "score": share.earned,
            "max_score": share.possible,
            "status": if result.has_full_credit() { "passed" } else { "failed" },
            "output": feedback::account(results, case, result),
            "output_format": "text",
            // A student may hand in again and again, and so could spell out a hidden input in verdicts.
            "visibility": if feedback::is_disclosed(results, case) { "visible" } else { "after_published" },
        })
    });
    json!({
        "score": student.score.unwrap_or_default(),
        "output": overview(results, student),
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests.collect::<Vec<_>>(),
    })
}

fn overview(results: &Results, student: &Student) -> String {
    let mut text = feedback::circumstances(student);
    let withheld = results.cases_of(student).filter(|(case, _)| !feedback::is_disclosed(results, case)).count();
    if withheld > 0 {
        text += &format!(
            "The score also counts {}, to be listed when grades are published.\n",
            count(withheld, "hidden case")
        );
    }
    // The groups' lines would give away how hidden cases went before the grades are published.
    if !results.groups.is_empty() && withheld == 0 {
        text += &feedback::groups(student);
    }
    if !student.adjustments.is_empty() {
        text += &format!("Changes to the score from the cases:\n{}", feedback::adjustments(student));
    }
    text + &feedback::comments(student) + &feedback::counterexample(student)
}
