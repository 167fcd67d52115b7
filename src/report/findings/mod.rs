//! What staff should know of a class before they send out its grades.

mod agreement;
mod finding;
mod setup;

pub use agreement::Ways;
pub use finding::{Finding, Kind};

use super::style::{CAUTION, STRONG};
use crate::model::comparison::Compare;
use crate::model::judgement::Verdict;
use crate::model::points::Points;
use crate::results::{CaseResult, Results, Status, Student};
use crate::score::Scheme;
use crate::text::escape::{one_line, shell_word};
use crate::text::phrases::{count, list};

/// Of each kind. The page has them all.
const MOST_PRINTED: usize = 3;

/// What casts doubt on the grades comes first.
pub fn find(results: &Results) -> Vec<Finding> {
    let mut findings = Vec::from_iter(provisional(results).chain(nobody_passes(results)));
    findings.extend(agreement::suspect_cases(results));
    findings.extend(setup::low_limits(results));
    findings.extend(setup::missing_modules(results));
    findings.extend(missed_faults(results));
    findings.extend(unstable(results));
    findings.extend(agreement::same_mistakes(results));
    findings.extend(strictness(results));
    findings.extend(not_run(results));
    findings
}

fn students_who(results: &Results, test: impl Fn(&Student) -> bool) -> Option<Vec<usize>> {
    let places = results.students.iter().enumerate().filter(|(_, student)| test(student)).map(|(index, _)| index);
    Some(places.collect::<Vec<_>>()).filter(|places| !places.is_empty())
}

fn provisional(results: &Results) -> impl Iterator<Item = Finding> {
    results.provisional().into_iter().map(|(reason, students)| {
        let detail = format!("No gradebook is filled with such a score, since {reason}.");
        Finding::new(Kind::Unsettled, count(students.len(), "provisional score"), detail, students)
    })
}

/// Outputs cannot agree where there are none, so a wrong command or limit shows only in this.
fn nobody_passes(results: &Results) -> Option<Finding> {
    let students = students_who(results, |student| student.language.is_some() && student.raw_score.is_some())?;
    let is_hopeless = students.len() >= 3 && results.students.iter().all(|student| student.passed() == 0);
    let detail = "Check the assignment's `args`, limits and language commands with a program that you know is right.";
    (is_hopeless && !results.cases.is_empty())
        .then(|| Finding::new(Kind::SuspectCase, "No program passed any case".into(), detail.into(), students))
}

fn missed_faults(results: &Results) -> Option<Finding> {
    let is_missed = |student: &Student| student.has_full_marks() && student.counterexample().is_some();
    let students = students_who(results, is_missed)?;
    let title = format!("{} with full marks failed on a generated input", count(students.len(), "submission"));
    let detail = format!(
        "The cases miss a fault. Add one from counterexamples/ in the results folder, or with `grader hunt {} PATH --save DIR`.",
        shell_word(&results.assignment)
    );
    Some(Finding::new(Kind::MissedFault, title, detail, students))
}

fn strictness(results: &Results) -> Vec<Finding> {
    let looser: &[Compare] = match results.setup.compare {
        Compare::Exact => &[Compare::Trim, Compare::Tokens],
        Compare::Trim => &[Compare::Tokens],
        _ => &[],
    };
    let scheme = results.scheme();
    let mut by_gains: Vec<(String, Vec<(usize, Points)>)> = Vec::new();
    for &mode in looser {
        let gain = |(index, student)| Some((index, gain_under(mode, &scheme, student)?));
        let mut gains: Vec<(usize, Points)> = results.students.iter().enumerate().filter_map(gain).collect();
        gains.sort_by_key(|(_, gain)| std::cmp::Reverse(*gain));
        match by_gains.last_mut() {
            Some((modes, same)) if *same == gains => *modes += &format!(" or {mode}"),
            _ => by_gains.push((mode.to_string(), gains)),
        }
    }
    let finding = |(modes, gains): (String, Vec<(usize, Points)>)| {
        let (students, gains): (Vec<usize>, Vec<Points>) = gains.into_iter().unzip();
        let (who, most) = (count(students.len(), "student"), gains.first()?);
        let up_to = if gains.last() == Some(most) { "" } else { "up to " };
        let title = format!("With --compare {modes}, {who} would gain {up_to}{most} points");
        Some(Finding { gains, ..Finding::new(Kind::Strictness, title, String::new(), students) })
    };
    by_gains.into_iter().filter_map(finding).collect()
}

/// A score that staff have set would not move.
fn gain_under(mode: Compare, scheme: &Scheme, student: &Student) -> Option<Points> {
    let credit = |result: &CaseResult| {
        let verdicts =
            result.failure.as_ref().filter(|_| result.verdict != Verdict::Passed).map(|failure| failure.verdicts);
        let loosened = verdicts.map(|under| if mode == Compare::Trim { under.trim } else { under.tokens });
        if loosened == Some(Verdict::Passed) { 1.0 } else { result.credit() }
    };
    let credits: Vec<f64> = student.cases.iter().map(credit).collect();
    let raw: Points = scheme.shares(&credits).iter().map(|share| share.earned).sum();
    Some(raw - student.raw_score?).filter(|gain| *gain > Points::ZERO && !student.is_overridden())
}

fn unstable(results: &Results) -> Option<Finding> {
    let students = students_who(results, |student| student.unstable)?;
    let title = format!("{} gave different results on two runs of one case", count(students.len(), "program"));
    let detail =
        "A third run decided. Their scores stay until they, a case or the setup change, or --no-cache is given.";
    Some(Finding::new(Kind::Unstable, title, detail.into(), students))
}

fn not_run(results: &Results) -> impl Iterator<Item = Finding> {
    let kinds = [
        (Status::Ungraded, "student", "could not be graded"),
        (Status::BuildFailed, "submission", "did not build"),
        (Status::NoSubmission, "student", "handed in no program"),
    ];
    kinds.into_iter().filter_map(|(status, noun, what)| {
        let students = students_who(results, |student| student.status == status)?;
        Some(Finding::new(Kind::NotRun, format!("{} {what}", count(students.len(), noun)), String::new(), students))
    })
}

/// For the terminal.
pub fn text(results: &Results, findings: &[Finding]) -> String {
    if findings.is_empty() {
        return String::new();
    }
    let mut text = format!("\n{STRONG}Findings{STRONG:#}\n");
    for alike in findings.chunk_by(|one, other| one.kind == other.kind) {
        for finding in alike.iter().take(MOST_PRINTED) {
            let is_doubt = !matches!(finding.kind, Kind::SameMistake | Kind::Strictness | Kind::NotRun);
            let style = if is_doubt { CAUTION } else { anstyle::Style::new() };
            let name = |(place, index): (usize, &usize)| {
                let gain = finding.gains.get(place).map(|gain| format!(" (+{gain})")).unwrap_or_default();
                Some(one_line(&results.students.get(*index)?.id) + &gain)
            };
            let names: Vec<String> = finding.students.iter().enumerate().filter_map(name).collect();
            text += &format!("  {style}{}{style:#}: {}\n", finding.title, list(&names));
            if !finding.detail.is_empty() {
                text += &format!("    {}\n", finding.detail);
            }
        }
        if alike.len() > MOST_PRINTED {
            text += &format!("  … and {} more like these, in {}\n", alike.len() - MOST_PRINTED, super::PAGE);
        }
    }
    text
}
