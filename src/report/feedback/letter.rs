//! The text of one student's feedback.

use super::comments::comments;
use crate::model::score_line::{LineFinding, Source};
use crate::report::case;
use crate::report::style::plain;
use crate::results::{CaseInfo, CaseResult, Results, Status, Student};
use crate::score::policy::Spending;
use crate::text::escape::one_line;
use crate::text::phrases::count;

/// How every file starts.
pub const OPENING: &str = "Feedback on ";

pub fn is_disclosed(results: &Results, case: &CaseInfo) -> bool {
    !case.hidden || results.release_hidden
}

pub fn text(results: &Results, student: &Student) -> String {
    let name = student.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
    let title = one_line(format!("{OPENING}{} for {}{name}", results.assignment, student.id));
    let parts = [
        format!("{title}\n"),
        score(student),
        late_days(student),
        circumstances(student),
        comments(student),
        groups(student),
        disclosed_failures(results, student),
        hidden_failures(results, student),
        counterexample(student),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The raw score, each adjustment with its reason, and the final score.
fn score(student: &Student) -> String {
    let Some(score) = student.score else { return String::new() };
    let mut text = format!("Score: {score} of {}\n", student.max_score);
    if !student.adjustments.is_empty() {
        let has_cases = student.lines.iter().any(|line| line.group.is_some());
        let origin = if has_cases { "from the cases" } else { "to start from" };
        text.extend(student.raw_score.map(|raw| format!("  {raw:>8.2}  {origin}\n")));
        text += &adjustments(student);
        text += &format!("  {score:>8.2}  final score\n");
    }
    text
}

fn late_days(student: &Student) -> String {
    let Some(Spending { used, left }) = student.timing.late_days else { return String::new() };
    let mut text = format!(
        "This assignment used {}. You have {} left.\n",
        count(used.into(), "late day"),
        count(left.into(), "late day")
    );
    text.extend(
        student.timing.provisional.iter().map(|reason| format!("This is provisional: {}.\n", one_line(reason))),
    );
    text
}

pub fn adjustments(student: &Student) -> String {
    let lines = student.lines.iter().filter(|line| line.source != Source::Group);
    lines.map(|line| format!("  {:>+8.2}  {}\n", line.earned, one_line(line.label()))).collect()
}

/// Why there are no verdicts, if there are none, and what was repaired.
pub fn circumstances(student: &Student) -> String {
    let mut text = match student.status {
        Status::Graded => instability(student).into(),
        Status::BuildFailed => {
            format!("Your work could not be built, so no case was run.\n{}", case::first_errors(&student.build_log))
        }
        Status::NoSubmission => "No program was found in what you handed in.\n".into(),
        // The notes are for staff: they can hold the course's paths, or what a checker said of a hidden case.
        Status::Ungraded => {
            return "Your work could not be run, through no fault of yours. Ask the course staff.\n".into();
        }
    };
    text.extend(student.notes.iter().map(|note| format!("Note: {}\n", one_line(note))));
    text + &line_findings(student)
}

/// Each rule that has findings, with one line for each. Those of `forbid` and `require` are among the notes.
pub fn line_findings(student: &Student) -> String {
    let mut text = String::new();
    for rule in student
        .broken_rules
        .iter()
        .filter(|rule| !rule.findings.is_empty() && !matches!(rule.kind, Source::Forbid | Source::Require))
    {
        text += &format!("Findings ({}):\n", one_line(&rule.reason));
        for LineFinding { file, line, message } in &rule.findings {
            text += &format!("  {}:{line}: {}\n", one_line(file), one_line(message));
        }
    }
    text
}

pub fn instability(student: &Student) -> &'static str {
    if !student.unstable {
        return "";
    }
    "Your program is unstable: two runs of the same case gave different results, so a third run decided. Look for a \
     variable that is read before it is set, or for use of random numbers, the clock or threads.\n"
}

pub fn groups(student: &Student) -> String {
    let lines = student.lines.iter().filter(|_| student.status == Status::Graded);
    let rows: Vec<_> = lines.filter_map(|line| Some((one_line(line.label()), line, line.group?))).collect();
    let Some(width) = rows.iter().map(|(label, ..)| label.chars().count().max(5)).max() else { return String::new() };
    let mut text = format!("{:width$}  {:>9}  {:>16}\n", "Group", "Passed", "Points");
    for (label, line, tally) in rows {
        let passed = format!("{} of {}", tally.passed, tally.cases);
        text +=
            &format!("{label:width$}  {passed:>9}  {:>16}\n", format!("{:.2} of {:5.2}", line.earned, line.possible));
    }
    text
}

/// All that a student may know of one run. A summary, a hint, a description or a time could each give a hidden input away.
pub fn account(results: &Results, case: &CaseInfo, result: &CaseResult) -> String {
    let Some(failure) = result.failure.as_deref().filter(|_| is_disclosed(results, case)) else {
        return format!("{}\n", hidden_account(result));
    };
    let failure = &failure.for_students();
    let mut text = format!("{}\n", one_line(&failure.summary));
    text += &case::labelled("tests", &case.description);
    text += &case::how_it_is_run(case);
    text += &case::labelled("input", &case.input);
    if !case.input_is_whole {
        text += &case::sentence("The middle of this long input is left out.");
    }
    text += &case::explanation(failure);
    // A released case is in no kit, so the command would not find it.
    if !case.hidden {
        text +=
            &case::sentence(&format!("Run it again: {}", case::repeat_command(&results.assignment, ".", &case.name)));
    }
    plain(&text)
}

/// The kind is one of our own phrases and the location is a line of the student's, so neither can quote the input.
fn hidden_account(result: &CaseResult) -> String {
    let failure = result.failure.as_deref();
    match failure.and_then(|failure| failure.cause.as_ref().zip(failure.location.as_ref())) {
        Some((cause, location)) => format!("{}: {} at {location}", result.verdict_text(), cause.kind),
        None => result.verdict_text(),
    }
}

fn disclosed_failures(results: &Results, student: &Student) -> String {
    let failed = results.failures_of(student).filter(|(case, _)| is_disclosed(results, case));
    let accounts: Vec<String> = failed
        .map(|(case, result)| format!("FAIL  {}  {}", one_line(&*case.name), account(results, case, result)))
        .collect();
    let key = if accounts.iter().any(|text| text.contains('│')) {
        "In the outputs below, · is a space, → a tab and ↵ the end of a line.\n\n"
    } else {
        ""
    };
    key.to_owned() + &accounts.join("\n")
}

fn hidden_failures(results: &Results, student: &Student) -> String {
    let failed = results.failures_of(student).filter(|(case, _)| !is_disclosed(results, case));
    let failed: Vec<(String, String)> =
        failed.map(|(case, result)| (one_line(&*case.name), hidden_account(result))).collect();
    let Some(width) = failed.iter().map(|(name, _)| name.chars().count()).max() else { return String::new() };
    let mut text = format!("{} did not pass. Only the verdict is given.\n", count(failed.len(), "hidden case"));
    text.extend(failed.iter().map(|(name, verdict)| format!("  {name:width$}  {verdict}\n")));
    text
}

pub fn counterexample(student: &Student) -> String {
    let Some(found) = student.counterexample() else { return String::new() };
    let is_whole_in_diff = found.failure.diff().is_some() && found.expected.lines().count() <= 1;
    plain(&format!(
        "Your program fails on this generated input. It is not one of the cases, and costs no points.\n{}{}{}{}",
        case::sentence(&found.failure.summary),
        case::labelled("input", &found.input),
        if is_whole_in_diff { String::new() } else { case::labelled("answer", &found.expected) },
        case::explanation(&found.failure.for_students())
    ))
}
