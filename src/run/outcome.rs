//! What one run means for one case, with what decides whether it must be run again.

use serde::{Deserialize, Serialize};

use super::data_files::HandedIn;
use crate::judge::{ending_of, written};
use crate::model::cause::CauseKind;
use crate::model::judgement::{Failure, Judgement, Verdict};
use crate::model::step::Step;
use crate::sandbox::{Disturbance, Ending, Execution, Limit};
use crate::store::digest::{Digest, Digester};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub judgement: Judgement,
    pub cpu_ms: u32,
    pub memory_kib: u32,
    pub ending: Ending,
    /// The digest of the judged streams, where the program exited and did not pass.
    pub written: Option<Digest>,
    pub doubt: Option<Doubt>,
    pub(super) handed_in: HandedIn,
    /// The calls in the trace that the runtime printed, innermost first.
    pub frames: Vec<String>,
    /// Words of ours that the student may read even where the case is hidden.
    pub advice: Option<String>,
    /// The course's own command gave it in the ordinary way, so it counts without a second run.
    pub is_final: bool,
}

/// Why a failure may not be the program's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Doubt {
    /// It finished, but only just too late.
    CloseCall,
    /// The quick way of running it left open what had happened.
    Unclear,
    /// The machine or the grader was at fault, for this cause.
    Disturbed(String),
}

impl Outcome {
    pub const SKIPPED: Self = Self::without_run(Judgement::SKIPPED);

    pub const fn without_run(judgement: Judgement) -> Self {
        Self {
            judgement,
            cpu_ms: 0,
            memory_kib: 0,
            ending: Ending::NotStarted(0),
            written: None,
            doubt: None,
            handed_in: HandedIn::None,
            frames: Vec::new(),
            advice: None,
            is_final: false,
        }
    }

    pub fn out_of_time() -> Self {
        let failure = Failure::new(Verdict::Skipped, "not run, since the time for the whole grading ran out".into());
        Self::without_run(Judgement::failed(Verdict::Skipped, failure))
    }

    pub(super) fn of_error(error: &anyhow::Error, withheld_data: bool) -> Self {
        let handed_in = if withheld_data { HandedIn::Withheld } else { HandedIn::None };
        Self { handed_in, doubt: Some(Doubt::Disturbed(format!("{error:#}"))), ..Self::SKIPPED }
    }

    pub(super) fn new(judgement: Judgement, step: &Step, run: &Execution) -> Self {
        let (ending, has_failed) = (ending_of(run), !judgement.has_full_credit());
        let denied = run.denial.as_ref().map(|denial| Doubt::Disturbed(format!("its run failed after {denial}")));
        let doubt = match run.disturbed {
            _ if !has_failed => None,
            _ if denied.is_some() => denied,
            _ if run.is_endless => None,
            Some(Disturbance::LoopSearch | Disturbance::UntracedSignal) => Some(Doubt::Unclear),
            Some(cause) => Some(Doubt::Disturbed(format!("its run failed each time, the last while {cause}"))),
            None => run.is_close_call.then_some(Doubt::CloseCall),
        };
        // A crashed program's standard error often holds addresses, so only what is judged counts. One that talks with an
        // interactor is cut off at no fixed point.
        let written = (has_failed && matches!(ending, Ending::Exited(_)) && run.judge.is_none()).then(|| {
            let streams: Vec<_> = step.run.collect.iter().map(|stream| written(run, stream).map(Digest::of)).collect();
            Digester::new().value(&streams).finish()
        });
        Self {
            cpu_ms: u32::try_from(run.cpu.as_millis()).unwrap_or(u32::MAX),
            memory_kib: u32::try_from(run.memory_kib).unwrap_or(u32::MAX),
            ending,
            written,
            doubt,
            ..Self::without_run(judgement)
        }
    }

    /// Whether it says something about the program.
    pub fn is_sound(&self) -> bool {
        matches!(self.doubt, None | Some(Doubt::CloseCall))
    }

    pub fn has_exited(&self) -> bool {
        matches!(self.ending, Ending::Exited(_))
    }

    /// Whether it was proved to loop for ever.
    pub fn is_endless(&self) -> bool {
        let cause = self.judgement.failure.as_ref().and_then(|failure| failure.cause.as_ref());
        cause.is_some_and(|cause| cause.kind == CauseKind::EndlessLoop)
    }

    /// Whether it used up its CPU time, and might have ended with more.
    pub fn is_slow(&self) -> bool {
        self.ending == Ending::OverLimit(Limit::Cpu) && !self.is_endless()
    }

    pub fn is_waiting(&self) -> bool {
        self.ending == Ending::OverLimit(Limit::Wall)
    }
}
