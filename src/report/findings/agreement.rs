//! Students who are wrong in the same way: either they share a mistake, or the mistake is the course's.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::finding::{Finding, Kind};
use crate::model::cause::CauseKind;
use crate::model::judgement::{Failure, Verdict};
use crate::results::{CaseResult, Results, Status, Student};
use crate::store::digest::{Digest, Digester};
use crate::text::phrases::count;

type Placed<'a> = (usize, &'a Student);

fn graded(results: &Results) -> Vec<Placed<'_>> {
    results.students.iter().enumerate().filter(|(_, student)| student.status == Status::Graded).collect()
}

fn failed(student: &Student) -> impl Iterator<Item = (usize, &CaseResult)> {
    student.cases.iter().enumerate().filter(|(_, result)| result.verdict != Verdict::Passed)
}

/// What a failure has in common with those that have the same cause.
fn cause_of(failure: &Failure) -> Option<String> {
    let cause = failure.cause.as_ref()?;
    match cause.kind {
        // These say little more than the verdict, so the line must be the same too.
        CauseKind::EndlessLoop | CauseKind::StillRunning | CauseKind::CompilerWarning => {
            (!cause.source.is_empty()).then(|| cause.source.replace(' ', ""))
        }
        _ => Some(cause.text.clone()),
    }
}

fn ends_badly(result: &CaseResult) -> bool {
    result.verdict == Verdict::Crashed || result.verdict.is_broken_limit()
}

/// Equal for runs that look alike.
fn symptoms(result: &CaseResult) -> Digest {
    let mut symptoms = Digester::new();
    symptoms.value(&result.verdict);
    if let Some(failure) = &result.failure {
        symptoms.value(&(&failure.summary, failure.output_digest()));
        // Where there is no output to compare, the hints tell one cause from another.
        if !ends_badly(result) && failure.output_digest().is_none_or(|output| output == Digest::of(b"")) {
            symptoms.value(&failure.hints);
        }
    }
    symptoms.finish()
}

/// Equal for students who fail the same cases, with the same outputs or for the same causes.
fn signature(student: &Student) -> Digest {
    let runs: Vec<_> = failed(student).map(|(case, result)| (case, symptoms(result))).collect();
    let bad_endings = || student.cases.iter().filter(|result| ends_badly(result)).flat_map(|result| &result.failure);
    let causes: BTreeSet<String> = bad_endings().filter_map(|failure| cause_of(failure)).collect();
    // With no cause known, only the same program is sure to have the same mistake.
    let program = student.digest.filter(|_| bad_endings().next().is_some() && causes.is_empty());
    Digester::new().value(&(runs, causes, program)).finish()
}

/// Numbers the ways in which cases were failed, so that students with one number on a case share their mistake there.
#[derive(Default)]
pub struct Ways(HashMap<Digest, usize>);

impl Ways {
    /// One for each of the student's cases. A case with full credit has none.
    pub fn of(&mut self, student: &Student) -> Vec<Option<usize>> {
        let whole = LazyCell::new(|| signature(student));
        let number = |result: &CaseResult| {
            let result = Some(result).filter(|result| !result.has_full_credit())?;
            let cause = result.failure.as_deref().and_then(cause_of);
            // Not every bad ending is traced, and one that is not is like another only if all the student's failures are.
            let others = (ends_badly(result) && cause.is_none()).then(|| *whole);
            let (way, next) = (Digester::new().value(&(symptoms(result), cause, others)).finish(), self.0.len());
            Some(*self.0.entry(way).or_insert(next))
        };
        student.cases.iter().map(number).collect()
    }
}

/// Largest group first.
pub fn same_mistakes(results: &Results) -> Vec<Finding> {
    let mut groups: HashMap<Digest, Vec<usize>> = HashMap::new();
    for (index, student) in graded(results) {
        groups.entry(signature(student)).or_default().push(index);
    }
    // Teammates share their mistakes by design.
    let team = |index: usize| results.students[index].team.as_ref();
    let has_strangers =
        |group: &Vec<usize>| group[1..].iter().any(|&other| team(other).is_none() || team(other) != team(group[0]));
    let mut groups: Vec<Vec<usize>> = groups.into_values().filter(has_strangers).collect();
    groups.sort_by_key(|group| (Reverse(group.len()), group.first().copied()));
    let finding = |students: Vec<usize>| {
        let first = results.students.get(*students.first()?)?;
        let explained =
            failed(first).filter_map(|(at, result)| Some((at, results.cases.get(at)?, result.failure.as_ref()?)));
        let (example, case, failure) = explained
            .min_by_key(|(_, case, failure)| (failure.cause.is_none(), failure.location.is_none(), case.input.len()))?;
        let cases = match failed(first).count() {
            1 => "case".into(),
            several => count(several, "case"),
        };
        let title = format!("{} students fail the same {cases} in the same way", students.len());
        // The first student's hint would name a file and line that the others do not share.
        let cause = failure.cause.as_ref().map(|cause| format!("Cause: {}", cause.text));
        let hint = cause.or(failure.hints.first().cloned()).unwrap_or_default();
        let detail = format!("On {}: {}. {hint}", case.name, failure.summary).trim_end().into();
        Some(Finding { example: Some(example), ..Finding::new(Kind::SameMistake, title, detail, students) })
    };
    groups.into_iter().filter_map(finding).collect()
}

/// How some students did on one case.
struct Vote {
    /// The most who give one wrong output.
    agreeing: Vec<usize>,
    passing: usize,
    voters: usize,
}

impl Vote {
    fn on(case: usize, students: &[Placed<'_>]) -> Self {
        // Unfinished programs all print nothing, which is no opinion on the answer.
        let nothing = Digest::of(b"");
        let (mut outputs, mut passing) = (BTreeMap::<Digest, Vec<usize>>::new(), 0);
        for (index, result) in students.iter().filter_map(|(index, student)| Some((index, student.cases.get(case)?))) {
            passing += usize::from(result.verdict == Verdict::Passed);
            let output = result.failure.as_ref().and_then(|failure| failure.output_digest());
            if let Some(output) = output.filter(|output| *output != nothing) {
                outputs.entry(output).or_default().push(*index);
            }
        }
        Self {
            agreeing: outputs.into_values().max_by_key(Vec::len).unwrap_or_default(),
            passing,
            voters: students.len(),
        }
    }

    /// Two students are evidence only when nobody passes.
    fn is_against(&self) -> bool {
        self.agreeing.len() * 2 > self.voters && self.agreeing.len() >= if self.passing == 0 { 2 } else { 3 }
    }
}

pub fn suspect_cases(results: &Results) -> Vec<Finding> {
    let (mut class, mut teams) = (graded(results), BTreeSet::new());
    // A team's work is one opinion, however many members it has.
    class.retain(|(_, student)| student.team.as_ref().is_none_or(|team| teams.insert(team)));
    let votes: Vec<Vote> = (0..results.cases.len()).map(|case| Vote::on(case, &class)).collect();
    // A faulty reference spoils several cases at once, so failing another disputed case leaves a student perfect.
    let is_disputed = |case: &usize| votes.get(*case).is_some_and(|vote| vote.agreeing.len() > vote.passing.max(1));
    let plain_failures =
        |student| failed(student).map(|(case, _)| case).filter(|case| !is_disputed(case)).take(2).collect();
    let failures: Vec<Vec<usize>> = class.iter().map(|(_, student)| plain_failures(student)).collect();

    let mut findings = Vec::new();
    for (index, (case, of_all)) in results.cases.iter().zip(&votes).enumerate() {
        let strong = class.iter().zip(&failures).filter(|(_, failures)| failures.iter().all(|case| *case == index));
        let of_strong = Vote::on(index, &strong.map(|(student, _)| *student).collect::<Vec<_>>());
        let polls = [(of_all, "graded"), (&of_strong, "otherwise perfect")];
        let Some((vote, who)) = polls.into_iter().find(|(vote, _)| vote.is_against()) else { continue };
        let title = format!(
            "{} is suspect, since {} of {} {who} students agree on another output",
            case.name,
            vote.agreeing.len(),
            vote.voters
        );
        let detail = "Check the case, the reference and the statement before you send out grades.".into();
        findings.push(Finding {
            example: Some(index),
            ..Finding::new(Kind::SuspectCase, title, detail, vote.agreeing.clone())
        });
    }
    findings.sort_by_key(|finding| Reverse(finding.students.len()));
    findings
}
