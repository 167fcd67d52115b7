//! Fits an assignment into the container that Gradescope runs it in.

use std::time::Duration;

use anyhow::{Result, ensure};
use bytesize::ByteSize;

use crate::course::cases::StoredCase;
use crate::model::language::Language;
use crate::model::limits::Limits;
use crate::model::reported::Reporter;
use crate::plan::{Origin, Plan};
use crate::session::Grader;

/// For the grader and its helpers, beside the cases that it holds.
const OWN_MEMORY: ByteSize = ByteSize::mib(128);
const LEAST_ROOM: ByteSize = ByteSize::mib(64);
/// The default container has half a CPU, so a second of CPU time takes two.
const SLOWDOWN: u32 = 2;

#[derive(Clone, Copy)]
pub struct Container {
    pub memory: ByteSize,
    pub timeout: Duration,
}

impl Container {
    pub const DEFAULT: Self = Self { memory: ByteSize::mib(768), timeout: Duration::from_secs(600) };

    /// The rest is for starting, and for writing the results.
    pub fn grading_time(self) -> Duration {
        self.timeout * 9 / 10
    }

    /// The tables of limits whose `memory` must be lowered, each with its new value. A program that breaks our limit
    /// gets a verdict, where one that fills the container is killed, and perhaps the grader with it.
    pub fn memory_limits(
        self,
        grader: &Grader<'_>,
        languages: &[&Language],
        warnings: &mut Vec<String>,
    ) -> Result<Vec<(&'static str, ByteSize)>> {
        let assignment = &grader.session.assignment;
        let size = |StoredCase { step, .. }: &StoredCase| {
            let files = step.run.files.values().chain(step.contents().map(|(_, expected, _)| expected));
            step.input.len() + files.map(|data| data.len()).sum::<usize>()
        };
        let held = OWN_MEMORY.as_u64() + grader.stored.iter().map(size).sum::<usize>() as u64;
        let runtime = languages.iter().map(|language| language.runtime_bytes).max().unwrap_or(0);
        let mut lowered = Vec::new();
        for (key, limits, beside) in
            [("limits", assignment.limits, runtime), ("build_limits", assignment.build_limits, 0)]
        {
            let room = ByteSize::mib(self.memory.as_u64().saturating_sub(held + beside) >> 20);
            if limits.memory <= room {
                continue;
            }
            ensure!(
                room >= LEAST_ROOM,
                "the grader and the cases leave programs only {room} of the container's {}. Choose a larger container \
                 on Gradescope, and give its size with --container-memory",
                self.memory
            );
            lowered.push((key, room));
            // The default for builds is a generous bound, and no choice of the teacher's.
            if key == "limits" || limits.memory != Limits::TOOL.memory {
                warnings.push(format!(
                    "`{key}.memory` is {room} in the zip, since {} does not fit in a container of {}. To keep it, choose \
                     a larger container on Gradescope, and give its size with --container-memory",
                    limits.memory, self.memory
                ));
            }
        }
        Ok(lowered)
    }

    pub fn time_warning(self, plan: &Plan) -> Option<String> {
        let is_timed = |origin: &Origin<'_>| {
            origin.place == 0 || origin.step.reported().is_none_or(|all| !matches!(all.by, Reporter::Suite(_)))
        };
        let needed = plan
            .origins()
            .into_iter()
            .filter(is_timed)
            .map(|origin| origin.step.run.limits.cpu * SLOWDOWN)
            .sum::<Duration>();
        let shown = |time: Duration| humantime::format_duration(Duration::from_secs(time.as_secs()));
        (needed > self.grading_time()).then(|| {
            format!(
                "a program that keeps within its time limits could need {} on half a CPU, and grading stops after {}. \
                 Cases that are left then earn nothing. Lower `limits.cpu`, or raise the timeout on Gradescope and give \
                 it with --container-timeout",
                shown(needed),
                shown(self.grading_time())
            )
        })
    }
}
