//! Decides which of the things that an instrumented build reports is the cause of a failure. It runs nothing.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::warnings::Warning;
use crate::judge::{OwnSources, first_stack, sanitizer_reports};
use crate::model::cause::{Cause, CauseKind};
use crate::model::judgement::{Judgement, Location, Verdict};
use crate::model::language::Syntax;
use crate::run::Outcome;
use crate::syntax;

const MOST_WARNINGS: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagnosis {
    /// It is `None` where there are only remarks.
    fault: Option<(Location, Cause)>,
    /// Warnings and other faults that bear on the failure.
    remarks: Vec<String>,
}

impl Diagnosis {
    pub fn at(location: Location, cause: Cause, own: &OwnSources<'_>) -> Self {
        let cause = cause.with_source(&own.line(&location).unwrap_or_default());
        Self { fault: Some((location, cause)), remarks: Vec::new() }
    }

    /// `reports` is the standard error of an instrumented run of the case that `graded` failed.
    pub fn from_reports(reports: &str, warnings: &[Warning], graded: &Outcome, own: &OwnSources<'_>) -> Option<Self> {
        let (verdict, stopped) = (graded.judgement.verdict, where_stopped(reports, graded, own));
        let placed = sanitizer_reports(reports).into_iter();
        let mut faults: Vec<_> =
            placed.filter_map(|trace| Some((own.innermost(&trace.frames)?, trace.cause))).collect();
        // Later faults mostly follow from the first. An overflow alone crashes nothing, so it comes last.
        faults.sort_by_key(|(_, cause)| cause.kind == CauseKind::Overflow);
        let (fault, also) = match (stopped, faults.into_iter().next()) {
            (Some(stopped), first) => (Some(stopped), first),
            (None, first) => (first.filter(|(_, cause)| can_cause(cause.kind, graded)), None),
        };
        let bears = |warning: &&Warning| match &fault {
            Some((location, cause)) => {
                warning.location == *location || [cause.kind, CauseKind::Uninitialised].contains(&warning.cause.kind)
            }
            None => can_cause(warning.cause.kind, graded),
        };
        let warnings: Vec<&Warning> = warnings.iter().filter(bears).take(MOST_WARNINGS).collect();
        let also = also.map(|(location, cause)| format!("Before that, {location}: {}", cause.text));
        let warned = warnings.iter().map(|Warning { location, cause }| format!("{location}: warning: {}", cause.text));
        let remarks: Vec<String> = also.into_iter().chain(warned).collect();
        let fault = fault.or_else(|| Some(as_cause(warnings.first().filter(|_| verdict == Verdict::Crashed)?)));
        match fault {
            Some((location, cause)) => Some(Self { remarks, ..Self::at(location, cause, own) }),
            None => (!remarks.is_empty()).then_some(Self { fault: None, remarks }),
        }
    }

    pub fn write_into(self, judgement: &mut Judgement) {
        let Some(failure) = judgement.failure.as_mut().map(Arc::make_mut) else { return };
        if let Some((location, cause)) = self.fault {
            // What is said of an ending without a diagnosis is a guess, while the hints on an output are facts.
            if judgement.verdict == Verdict::Crashed || judgement.verdict.is_broken_limit() {
                failure.hints.clear();
            }
            let sentence = match cause.kind {
                CauseKind::EndlessLoop | CauseKind::StillRunning => format!("{} at {location}", cause.text),
                _ => format!("{location}: {}", cause.text),
            };
            failure.hints.push(format!("{sentence}\n{:5} | {}", location.line, cause.source));
            (failure.location, failure.cause) = (Some(location), Some(cause));
        }
        failure.hints.extend(self.remarks);
    }
}

/// Keeps a fault that the program also has from being given as the cause of a failure that it cannot explain.
fn can_cause(kind: CauseKind, graded: &Outcome) -> bool {
    let is_exit_code = graded.judgement.verdict == Verdict::Crashed && graded.has_exited();
    match kind {
        CauseKind::VoidMain => is_exit_code,
        CauseKind::Overflow => graded.judgement.verdict != Verdict::Crashed,
        CauseKind::MissingReturn => true,
        _ => !is_exit_code,
    }
}

fn as_cause(Warning { location, cause }: &Warning) -> (Location, Cause) {
    let text = match cause.kind {
        CauseKind::VoidMain => "`void main` leaves the exit code to chance; write `int main`, and end with `return 0`",
        _ => "the likely cause, going by the compiler's warning",
    };
    (location.clone(), Cause::new(cause.kind, text))
}

/// Reads the probe's report, which is there if the program did not end by itself.
fn where_stopped(reports: &str, graded: &Outcome, own: &OwnSources<'_>) -> Option<(Location, Cause)> {
    let (_, report) = reports.rsplit_once("\nERROR: Probe: ")?;
    let stack: Vec<Location> = first_stack(report).filter_map(|frame| own.locate(frame)).collect();
    if report.starts_with("stack") {
        // The innermost frame may be anywhere in the function, and the call is the line that is there most often.
        let call =
            stack.iter().min_by_key(|call| (usize::MAX - stack.iter().filter(|other| other == call).count(), *call));
        return Some((
            call?.clone(),
            Cause::new(CauseKind::DeepRecursion, "this recursion never stops, or goes too deep"),
        ));
    }
    let repeating: Vec<Location> =
        report.lines().filter_map(|line| own.locate(line.strip_prefix("repeats ")?)).collect();
    let in_loop = repeating.first().and_then(|Location { file, .. }| {
        let lines = repeating.iter().filter(|place| place.file == *file).map(|place| place.line);
        let line =
            syntax::read(Syntax::C, file, own.file(file)?).enclosing_loop(lines.clone().min()?..=lines.max()?)?;
        Some(Location { file: file.clone(), line })
    });
    let place = if in_loop.is_some() { " in the loop" } else { "" };
    let cause = match graded.judgement.verdict {
        _ if graded.is_endless() => Cause::new(CauseKind::EndlessLoop, "endless loop"),
        Verdict::TimeLimit => Cause::new(CauseKind::StillRunning, format!("endless or too slow: still running{place}")),
        Verdict::OutputLimit => Cause::new(CauseKind::StillRunning, format!("still printing{place}")),
        Verdict::MemoryLimit => Cause::new(CauseKind::StillRunning, format!("still taking memory{place}")),
        _ => return None,
    };
    Some((in_loop.or(repeating.into_iter().min()).or(stack.into_iter().next())?, cause))
}
