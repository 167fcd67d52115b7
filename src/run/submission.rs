//! What became of one hand-in, put together from what became of its program for each target.

use super::outcome::Outcome;
use crate::build::BuildReport;
use crate::intake::{BrokenRule, Refusal};
use crate::judge::not_built;
use crate::model::case::Case;
use crate::model::judgement::{Detail, Failure, Judgement, Verdict};
use crate::model::score_line::Deduction;
use crate::model::status::Status;
use crate::plan::{Plan, Target};
use crate::store::digest::Digest;
use crate::text::build_log::{errors_in, from_first_error};
use crate::text::phrases::count;

#[derive(Default)]
pub struct Submission {
    pub status: Status,
    /// Why it is ungraded, why it was refused, or what ended its build.
    pub cause: Option<String>,
    pub notes: Vec<String>,
    pub broken_rules: Vec<BrokenRule>,
    /// What the checks after the cases take away: for a leak, and for style.
    pub deductions: Vec<Deduction>,
    /// The digest of the student's own files.
    pub version: Option<Digest>,
    /// The digest of the files that were built.
    pub digest: Option<Digest>,
    pub language: Option<String>,
    pub build_log: String,
    /// The key of the recipe for each of the plan's targets, where the hand-in has such a program.
    pub programs: Vec<Option<Digest>>,
    /// The run that counts for each of the plan's cases. It is empty unless the status is `Graded`.
    pub outcomes: Vec<Outcome>,
    pub is_unstable: bool,
    /// It holds tests of the student's own, which can earn points even where the program does not build.
    pub has_tests: bool,
}

#[derive(Clone)]
pub(super) enum ProgramResult {
    /// `outcomes` are those of all the target's steps.
    Ran {
        log: String,
        outcomes: Vec<Outcome>,
        is_unstable: bool,
    },
    BuildFailed(BuildReport),
    Refused(Refusal),
    /// The fault is ours or the course's, and this is its cause.
    Ungraded(String),
}

impl Submission {
    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn leave_ungraded(&mut self, cause: String) {
        (self.status, self.cause, self.is_unstable) = (Status::Ungraded, Some(cause), false);
        (self.outcomes, self.build_log) = Default::default();
    }

    pub fn refuse(&mut self, refusal: &Refusal) {
        self.status = if matches!(refusal, Refusal::Empty(_)) { Status::NoSubmission } else { Status::BuildFailed };
        self.cause = Some(refusal.to_string());
    }

    /// `programs` has the result for each target, with the paths of the student's own files in its build.
    pub(super) fn conclude(&mut self, plan: &Plan, programs: Vec<(ProgramResult, Vec<String>)>) {
        let results = || programs.iter().map(|(result, _)| result);
        let is_refused =
            results().all(|result| matches!(result, ProgramResult::Refused(Refusal::Empty(_) | Refusal::Unusable(_))));
        let is_one_program = matches!(&plan.targets[..], [only] if only.driver.is_none());
        let is_all_lost = !self.has_tests || plan.cases.len() == plan.origins().len();
        match results().find(|result| matches!(result, ProgramResult::Ungraded(_))).or(results().next()) {
            None => {}
            Some(ProgramResult::Ungraded(cause)) => self.leave_ungraded(cause.clone()),
            Some(ProgramResult::Refused(refusal)) if is_refused && is_all_lost => self.refuse(refusal),
            Some(ProgramResult::BuildFailed(report)) if is_one_program && is_all_lost => {
                (self.status, self.cause, self.build_log) =
                    (Status::BuildFailed, report.remark.clone(), report.log.clone());
            }
            Some(_) => {
                plan.targets
                    .iter()
                    .zip(programs)
                    .for_each(|(target, (result, own))| self.add(plan, target, result, &own));
                self.explain_deadline(&plan.cases);
            }
        }
    }

    /// A program that does not build fails only its own cases. Where those are hidden, a note says what may be told.
    fn add(&mut self, plan: &Plan, target: &Target, result: ProgramResult, own: &[String]) {
        let (log, lacking) = match result {
            ProgramResult::Ran { log, outcomes, is_unstable } => {
                let cases = target.jobs.iter().flat_map(|job| &job.cases);
                for (_, outcome) in cases.zip(outcomes).filter(|(case, _)| case.is_some()) {
                    outcome.advice.clone().into_iter().for_each(|advice| self.note(advice));
                    self.outcomes.push(outcome);
                }
                self.is_unstable |= is_unstable;
                for (file, line, message) in errors_in(&log, own).filter(|_| target.driver.is_some()) {
                    // An error can quote any file that its source includes.
                    let has_secrets = target.driver.as_ref().is_some_and(|driver| !driver.code.secrets.is_empty());
                    let message = if has_secrets { String::new() } else { format!(": {message}") };
                    self.note(format!(
                        "{file} does not compile, and was left out. Its first error is at line {line}{message}"
                    ));
                }
                (log, None)
            }
            ProgramResult::BuildFailed(report) => {
                let shown =
                    report.remark.iter().cloned().chain([from_first_error(&report.log)]).collect::<Vec<_>>().join("\n");
                self.fail_all(target, &report.log, shown.trim_end(), None);
                (report.text(), None)
            }
            ProgramResult::Refused(refusal) => {
                let name = if let Refusal::Lacking { name, .. } = &refusal { Some(name.clone()) } else { None };
                self.fail_all(target, "", &refusal.to_string(), name.clone());
                (String::new(), name.map(|_| refusal.to_string()))
            }
            ProgramResult::Ungraded(_) => return,
        };
        let Some(first) = target.cases().next() else { return };
        let judgement = self.outcomes[first].judgement.clone();
        if let Some(failure) =
            judgement.failure.filter(|_| judgement.verdict == Verdict::BuildFailed && plan.cases[first].hidden)
        {
            let group = plan.cases[first].name.rsplit_once('/').map_or("", |(group, _)| group);
            let opening = format!("The hidden tests in {group} did not build");
            match (&target.driver, &failure.detail, errors_in(&log, own).next()) {
                (None, ..) => {
                    let start: Vec<&str> = failure.hints.iter().flat_map(|hint| hint.lines()).take(2).collect();
                    let program = target.rules.main.as_deref().unwrap_or("The program");
                    self.note(format!("{program} did not build: {}", start.join(" ")));
                }
                (_, Detail::Unbuilt { missing_name }, _) => {
                    self.note(format!("{opening}: the name {missing_name} is missing."))
                }
                (_, _, Some((file, line, _))) => self.note(format!("{opening}: there is an error at {file}:{line}.")),
                _ => {}
            }
            lacking.into_iter().for_each(|cause| self.note(cause));
        }
        if target.driver.is_none() {
            self.build_log += &log;
        }
    }

    /// Only the first case quotes the log, which would otherwise bury the rest of the feedback.
    fn fail_all(&mut self, target: &Target, log: &str, shown: &str, missing_name: Option<String>) {
        let failure = match target.jobs.first().and_then(|job| job.steps.first()?.reported()) {
            Some(reported) => not_built(reported, log, missing_name),
            None => {
                let program =
                    target.rules.main.as_ref().map_or("the program".into(), |main| format!("{main} is missing or"));
                Failure::new(Verdict::BuildFailed, format!("build failed: {program} does not build"))
            }
        };
        for index in 0..target.cases().count() {
            let hints = Vec::from_iter((index == 0).then(|| shown.to_owned()));
            self.outcomes.push(Outcome::without_run(Judgement::failed(
                Verdict::BuildFailed,
                Failure { hints, ..failure.clone() },
            )));
        }
    }

    /// Says which cases `--finish-within` left no time for. With none run, nothing is known, so there is no score.
    pub fn explain_deadline(&mut self, cases: &[Case]) {
        let is_not_run =
            |Outcome { judgement, .. }: &Outcome| judgement.verdict == Verdict::Skipped && judgement.failure.is_some();
        let not_run: Vec<&Case> =
            cases.iter().zip(&self.outcomes).filter(|(_, outcome)| is_not_run(outcome)).map(|(case, _)| case).collect();
        if not_run.is_empty() || self.outcomes.len() < cases.len() {
            return;
        } else if not_run.len() == cases.len() {
            return self.leave_ungraded(
                "the time of --finish-within ran out before any case had been run. Allow more time".into(),
            );
        }
        let mut names: Vec<String> =
            not_run.iter().filter(|case| !case.hidden).map(|case| case.name.to_string()).collect();
        let hidden = not_run.len() - names.len();
        names.extend((hidden > 0).then(|| count(hidden, "hidden case")));
        let advice = if self.outcomes.iter().any(|outcome| outcome.judgement.verdict == Verdict::TimeLimit) {
            "Your program went over its time limit on other cases, which used up time. Mend that, and hand in again."
        } else {
            "No finished run went over its time limit, so this may be no fault of yours. Tell the course staff."
        };
        let note =
            format!("The time for the whole grading ran out. Not run, and so without points: {}.", names.join(", "));
        self.notes.insert(0, format!("{note} {advice}"));
    }
}
