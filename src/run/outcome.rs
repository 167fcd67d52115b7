//! One judged run, with what decides whether it must be run again.

use serde::{Deserialize, Serialize};

use crate::judge::{ending_of, written};
use crate::model::case::Case;
use crate::model::judgement::{Failure, Judgement, Verdict};
use crate::sandbox::{Ending, Execution, Limit};
use crate::store::digest::{Digest, Digester};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub judgement: Judgement,
    pub cpu_ms: u32,
    pub memory_kib: u32,
    pub end: End,
    /// The calls in the trace that the runtime printed, innermost first.
    pub frames: Vec<String>,
}

/// How a run ended, as far as that bears on whether it can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum End {
    /// The program exited, after writing what has this digest to the judged streams.
    ByItself(Digest),
    /// A signal ended it, or a limit other than time.
    Stopped,
    Timeout(Timeout),
    /// The machine may be why it failed, for this cause.
    Disturbed(String),
    /// The time for the whole grading ran out first.
    NotRun,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Timeout {
    /// It finished, but only just too late.
    Close,
    /// It was still waiting at the limit of wall-clock time.
    Waiting,
    /// It was stopped while it was still computing.
    Computing,
    /// It was proved to loop for ever.
    Endless,
}

impl Outcome {
    pub const SKIPPED: Self =
        Self { judgement: Judgement::SKIPPED, cpu_ms: 0, memory_kib: 0, end: End::Stopped, frames: Vec::new() };

    pub(super) fn not_run() -> Self {
        let failure = Failure::new(Verdict::Skipped, "not run, since the time for the whole grading ran out".into());
        Self { judgement: Judgement::failed(Verdict::Skipped, failure), end: End::NotRun, ..Self::SKIPPED }
    }

    pub(super) fn new(judgement: Judgement, case: &Case, run: &Execution, had_margin: bool) -> Self {
        let end = match (ending_of(run), run.disturbed) {
            _ if run.is_endless => End::Timeout(Timeout::Endless),
            (_, Some(cause)) if !judgement.has_full_credit() => End::Disturbed(cause.to_string()),
            (Ending::OverLimit(Limit::Wall), _) => End::Timeout(Timeout::Waiting),
            (Ending::OverLimit(Limit::Cpu), _) if had_margin && run.cpu < case.run.limits.fatal_cpu() => {
                End::Timeout(Timeout::Close)
            }
            (Ending::OverLimit(Limit::Cpu), _) => End::Timeout(Timeout::Computing),
            (Ending::Exited(_), _) => {
                // A crashed program's standard error often holds addresses, so only what is judged counts.
                let mut output = Digester::new();
                case.run.collect.iter().for_each(|stream| _ = output.value(&written(run, stream).map(Digest::of)));
                End::ByItself(output.finish())
            }
            _ => End::Stopped,
        };
        let cpu_ms = u32::try_from(run.cpu.as_millis()).unwrap_or(u32::MAX);
        Self {
            judgement,
            cpu_ms,
            memory_kib: u32::try_from(run.memory_kib).unwrap_or(u32::MAX),
            end,
            frames: Vec::new(),
        }
    }
}
