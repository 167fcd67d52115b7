//! The `results.json` that a Gradescope autograder leaves. Students read it, so it says no more than their feedback.

use std::io::Write;

use anyhow::{Result, anyhow};
use serde::Serializer;
use serde_json::{Value, json};

use super::feedback;
use crate::judge::Verdict;
use crate::model::fault;
use crate::model::points::Points;
use crate::results::{Results, Status, Student};
use crate::score;
use crate::text::escape::one_line;
use crate::text::phrases::count;

/// Gradescope has no way to say "no score", but it reports a missing document as the autograder's failure.
pub fn require_score(results: &Results) -> Result<()> {
    match &results.students[..] {
        [student] if student.status == Status::Ungraded && student.score.is_none() => {
            let cause = student.notes.first().map_or("", String::as_str);
            Err(fault::ours(anyhow!("there is no score to give to Gradescope. {cause}")))
        }
        _ => Ok(()),
    }
}

/// One student's document, or for a class an object of them by id, with `null` where there is no score.
pub fn write(results: &Results, to: &mut dyn Write) -> Result<()> {
    let share = |index| {
        score::worth(results.max_score, results.cases.iter().enumerate().map(|(at, case)| (case.weight, at == index)))
    };
    let shares: Vec<Points> = (0..results.cases.len()).map(share).collect();
    match &results.students[..] {
        [student] => serde_json::to_writer(&mut *to, &document(results, &shares, student))?,
        class => serde_json::Serializer::new(&mut *to).collect_map(
            class.iter().map(|student| (&student.id, student.score.map(|_| document(results, &shares, student)))),
        )?,
    }
    Ok(writeln!(to)?)
}

fn document(results: &Results, shares: &[Points], student: &Student) -> Value {
    let tests = results.cases_of(student).zip(shares).map(|((case, result), share)| {
        let has_passed = result.verdict == Verdict::Passed;
        json!({
            "name": one_line(&*case.name),
            "name_format": "text",
            "score": if has_passed { *share } else { Points::ZERO },
            "max_score": share,
            "status": if has_passed { "passed" } else { "failed" },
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
    if !student.adjustments.is_empty() {
        text += &format!("Changes to the score from the cases:\n{}", feedback::adjustments(student));
    }
    text + &feedback::counterexample(student)
}
