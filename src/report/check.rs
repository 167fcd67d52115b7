//! What `check` prints under its list of cases.

use std::collections::HashSet;

use super::case;
use super::feedback;
use super::style::{BAD, GOOD};
use crate::model::judgement::Failure;
use crate::results::{Results, Status, Student};
use crate::text::escape::printable;
use crate::text::phrases::count;

/// More would push the first failures, and the score, off the screen.
const MOST_EXPLAINED: usize = 3;

/// Explains the failures with the shortest inputs, and of those first the ones that fail in different ways.
/// `repeat` gives the command that runs one case again.
pub fn explanations(
    results: &Results,
    student: &Student,
    is_for_staff: bool,
    repeat: impl Fn(&str) -> String,
) -> String {
    let told = |failure: &Failure| if is_for_staff { failure.clone() } else { failure.for_students() };
    let failed =
        results.cases_of(student).filter_map(|(case, result)| Some((case, result, told(result.failure.as_deref()?))));
    let mut failed: Vec<_> = failed.collect();
    failed.sort_by_key(|(case, ..)| (!case.input_is_whole, case.input.len()));
    let mut kinds = HashSet::new();
    let (mut shown, repeats): (Vec<_>, Vec<_>) = failed
        .iter()
        .partition(|(_, result, failure)| kinds.insert((result.verdict, failure.stream(), &failure.hints)));
    shown.extend(repeats.into_iter().take(MOST_EXPLAINED.saturating_sub(shown.len())));
    shown.truncate(2 * MOST_EXPLAINED);

    let mut text = String::new();
    for (case, result, failure) in &shown {
        text += &format!("\n{}\n", case::headline(&case.name, 0, result.verdict, Some(failure), result.cpu_ms));
        text += &(case::labelled("tests", &case.description) + &case::how_it_is_run(case));
        text += &(case::short_input(case) + &case::explanation(failure));
        text += &case::sentence(&format!("Run it again: {}", repeat(&case.name)));
    }
    if failed.len() > shown.len() {
        let more = count(failed.len() - shown.len(), "more failure");
        text += &format!("\n{more} not shown; --case NAME explains any of them.\n");
    }
    text
}

pub fn conclusion(results: &Results, student: &Student) -> String {
    let cases = results.cases.len();
    let mut text = match student.status {
        Status::Graded => "\n".into(),
        Status::BuildFailed => format!("{BAD}The build failed.{BAD:#}\n{}", case::first_errors(&student.build_log)),
        Status::NoSubmission | Status::Ungraded => format!("{BAD}There is nothing to check.{BAD:#}\n"),
    };
    text += feedback::instability(student);
    if !results.groups.is_empty() {
        text += &feedback::groups(student);
    }
    text += &feedback::line_findings(student);
    let adjustments = student.adjustments.iter().map(|step| format!("{:+} points: {}", step.points, step.reason));
    for line in student.notes.iter().map(|note| format!("Note: {note}")).chain(adjustments) {
        text += &(printable(line) + "\n");
    }
    if let Some(score) = student.score {
        let style = if results.is_passed_by(student) { GOOD } else { BAD };
        let tally = format!(", with {} of {} passed", student.passed(), count(cases, "case"));
        text += &format!(
            "{style}Score: {score} of {}{style:#}{}\n",
            student.max_score,
            if cases > 0 { &tally } else { "" }
        );
    }
    text
}
