//! Runs each C and C++ program under valgrind on the cases that it passed, and finds memory that it lost.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use super::program::{GradedProgram, own_sources};
use crate::build::{Builder, Program, Recipe};
use crate::intake::HandIn;
use crate::judge::{OwnSources, explain};
use crate::model::language::{Syntax, Tools};
use crate::model::points::Points;
use crate::model::score_line::{Deduction, Source};
use crate::model::step::{BASH, RunSpec, Step, Stream};
use crate::parallel;
use crate::plan::{Origin, Plan, Target};
use crate::run::{Care, Outcome, Runner, Submission};
use crate::sandbox::{Ending, Execution, Limits};
use crate::store::digest::{Digest, Digester};
use crate::text::escape::excerpt;

const LOG: &str = ".grader-leaks";
/// A case's `command` may start the program many times and redirect its streams, so each start adds to one file.
const START: &str = "exec valgrind --log-fd=9 --leak-check=full --show-leak-kinds=definite --undef-value-errors=no \
    --error-limit=no --read-inline-info=no --num-callers=50 --fullpath-after= --vgdb=no --main-stacksize=268435456 \
    \"$@\" 9>>\"${GRADER_LEAKS:-.grader-leaks}\"";
/// Optimising can remove an allocation, and with it the leak that the source has.
const FLAGS: [&str; 3] = ["-O0", "-gdwarf-4", "-w"];
const OPTIMISED_FLAGS: [&str; 3] = ["-O2", "-gdwarf-4", "-w"];
/// Unoptimised code under valgrind can be this many times slower.
const SLOWDOWN: u32 = 500;

pub struct LeakCheck<'a> {
    pub runner: &'a Runner<'a>,
    pub plan: &'a Plan,
    /// The reference of the unit tests.
    pub reference: Option<&'a HandIn>,
    pub penalty: Points,
}

/// What the student is told of the first leak, and of the first other error. Only a leak costs points.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Found {
    leak: Option<String>,
    error: Option<String>,
}

/// For each step of a job, its graded run if that passed.
type Passed<'a> = &'a [Option<&'a Outcome>];

/// Fails if valgrind is missing.
pub fn valgrind_version(builder: &Builder) -> Result<String> {
    Ok(builder.toolchain(&with_valgrind(Tools::default()))?.version.clone())
}

fn with_valgrind(tools: Tools) -> Tools {
    Tools { needed_by: "leak-checked".into(), programs: [tools.programs, vec!["valgrind".into()]].concat(), ..tools }
}

impl LeakCheck<'_> {
    /// A student whose program cannot be checked is ungraded, since either answer could be a wrong grade. Only
    /// under a deadline does the score of the cases stand, as all that was finished.
    pub fn run(&self, hand_ins: &[HandIn], submissions: &mut [Submission]) {
        let (programs, origins) = (GradedProgram::distinct(hand_ins, submissions, self.plan), self.plan.origins());
        let found: HashMap<Digest, Result<Found>> =
            parallel::map(programs, |program| (program.key, self.check(&program, &origins))).into_iter().collect();
        for submission in submissions {
            let checks: Vec<_> = submission.programs.iter().flatten().filter_map(|key| found.get(key)).collect();
            let error = checks.iter().find_map(|check| check.as_ref().err());
            let finished = || checks.iter().copied().flatten();
            finished().find_map(|found| found.error.clone()).into_iter().for_each(|note| submission.note(note));
            if let Some(reason) = finished().find_map(|found| found.leak.as_ref()) {
                let (kind, penalty) = (Source::Leak, self.penalty);
                submission.deductions.push(Deduction { kind, penalty, reason: reason.clone(), findings: Vec::new() });
            } else if error.is_some() && self.runner.builder.sandbox.is_out_of_time() {
                submission
                    .note("The time for the whole grading ran out, so the check for leaks was not finished.".into());
            } else if let Some(error) = error {
                let advice = "Mend that, or take `leaks` out of grader.toml";
                submission.leave_ungraded(format!("leaks could not be checked: {error:#}. {advice}"));
            }
        }
    }

    fn check(&self, program: &GradedProgram<'_>, origins: &[Origin<'_>]) -> Result<Found> {
        // A failed run may have been cut short before it could free its memory.
        let is_fit = |case: &usize| {
            program.outcomes[*case].judgement.has_full_credit() && origins[*case].step.run.background.is_none()
        };
        let passed: Vec<usize> = program.target.cases().filter(is_fit).collect();
        let graded = program.recipe(self.runner)?;
        if passed.is_empty() || !may_be_c(&graded) {
            return Ok(Found::default());
        }
        let (check, mut found) = (self.checker(&graded, program.target)?, Found::default());
        // The cases go in order, since the first leak makes the rest needless.
        let shares_folder = |one: &usize, later: &usize| {
            origins[*later].earlier.as_ptr_range().contains(&std::ptr::from_ref(origins[*one].step))
        };
        for job in passed.chunk_by(shares_folder) {
            let steps = origins[job[job.len() - 1]].alone();
            let mut outcomes = vec![None; steps.len()];
            job.iter().for_each(|case| outcomes[origins[*case].earlier.len()] = Some(&program.outcomes[*case]));
            let Found { leak, error } =
                check(&steps, &outcomes).with_context(|| format!("on the case {}", self.plan.cases[job[0]].name))?;
            found.error = found.error.or(error);
            if leak.is_some() && !self.leaks_with_reference(program.target, &steps, &outcomes)? {
                return Ok(Found { leak, ..found });
            }
        }
        Ok(found)
    }

    /// A unit test may take memory from the student's code and never give it back, and then does so with the reference's.
    fn leaks_with_reference(&self, target: &Target, steps: &[Step], passed: Passed<'_>) -> Result<bool> {
        let Some(reference) = self.reference.filter(|_| target.driver.is_some()) else { return Ok(false) };
        let recipe =
            self.runner.recipe(target, reference.open(&target.rules)?)?.context("the reference was refused")?;
        Ok(self.checker(&recipe, target)?(steps, passed)?.leak.is_some())
    }

    /// Gives a function that checks one job. It builds the program when the cache first lacks an answer.
    fn checker<'r>(
        &'r self,
        graded: &'r Recipe,
        target: &Target,
    ) -> Result<impl Fn(&[Step], Passed<'_>) -> Result<Found> + use<'r>> {
        let builder = self.runner.builder;
        let (mut recipe, own) = (graded.variant(&FLAGS, &builder.sandbox), own_sources(graded, target));
        recipe.toolchain = builder.toolchain(&with_valgrind(graded.commands.tools.clone()))?;
        let key = Digester::new().digest(graded.key).digest(recipe.toolchain.identity).bytes("leaks").finish();
        let (journal, program) = (builder.cache.journal(key), OnceCell::new());
        let known = journal.read::<Found>();
        Ok(move |steps: &[Step], passed: Passed<'_>| {
            let which: Vec<bool> = passed.iter().map(Option::is_some).collect();
            let step_key = Digester::new().digest(self.runner.key_of(steps)).value(&which).finish();
            if let Some(found) = known.get(&step_key) {
                return Ok(found.clone());
            }
            let program = program.get_or_init(|| self.build(&recipe)).as_ref().map_err(|error| anyhow!("{error:#}"))?;
            let (log, has_lines) = (self.log_of(program, steps, passed)?, graded.has_variants());
            let found =
                Found { leak: describe_leak(&log, &own, has_lines), error: describe_error(&log, &own, has_lines) };
            journal.add(step_key, &found);
            Ok(found)
        })
    }

    fn build(&self, recipe: &Recipe) -> Result<Program> {
        let builder = self.runner.builder;
        let (report, program) = match builder.build_variant(recipe, None)? {
            // An `inline` function or a class's constant that is never defined links only once it is optimised away.
            (_, None) => builder.build_variant(&recipe.variant(&OPTIMISED_FLAGS, &builder.sandbox), None)?,
            built => built,
        };
        let program =
            program.with_context(|| format!("it does not build with debug information:\n{}", report.text()))?;
        Ok(program.started_by(["/bin/sh", "-c", START, "sh"]))
    }

    /// The logs of the steps that passed.
    fn log_of(&self, program: &Program, steps: &[Step], passed: Passed<'_>) -> Result<String> {
        let steps: Vec<Step> =
            (0..).zip(steps).zip(passed).map(|((index, step), run)| logged(step, index, *run)).collect();
        let runs = self.runner.execute_all(program, &steps, Care::default())?;
        let log = |(step, run): (&Step, Execution)| {
            let log = run.collected.into_values().next().map(|log| String::from_utf8_lossy(&log).into_owned());
            ensure!(
                !matches!(run.ending, Ending::OverLimit(_)),
                "valgrind {}",
                explain::ending(run.ending, &step.run.limits)
            );
            match log {
                Some(log) if log.contains("== ERROR SUMMARY: ") => Ok(log),
                // The command did not start the program, or the dialogue was over before the program was.
                None if step.run.command.is_some() => Ok(String::new()),
                _ if run.was_dismissed => Ok(String::new()),
                log => bail!(
                    "valgrind gave no report:\n{}",
                    excerpt(&[log.unwrap_or_default().into_bytes(), run.stderr].concat(), 600)
                ),
            }
        };
        steps.iter().zip(runs).zip(passed).filter(|(_, run)| run.is_some()).map(|(run, _)| log(run)).collect()
    }
}

/// The step with room for valgrind, and with a log of its own.
fn logged(step: &Step, index: usize, graded: Option<&Outcome>) -> Step {
    let cpu = Limits::TOOL.cpu + Duration::from_millis(graded.map_or(0, |run| run.cpu_ms).into()) * SLOWDOWN;
    let memory = ByteSize(step.run.limits.memory.as_u64().saturating_mul(4)).max(Limits::TOOL.memory);
    let limits = Limits { cpu, wall: cpu + step.run.limits.wall, memory, ..Limits::TOOL };
    let (log, mut env) = (format!("{LOG}-{index}"), step.run.env.clone());
    env.insert("GRADER_LEAKS".into(), log.clone());
    // The line may change its folder before it starts the program.
    let command = step.run.command.as_ref().map(|command| {
        let (shell, line) = command.split_at(if command.starts_with(BASH) { BASH.len() } else { 0 });
        format!("{shell}\nexport GRADER_LEAKS=\"$PWD/{log}\"\n{line}")
    });
    let run = RunSpec { command, env, limits, collect: vec![Stream::File(log)], sanitize: true, ..step.run.clone() };
    Step { run, ..step.clone() }
}

/// What `make` builds counts too.
fn may_be_c(recipe: &Recipe) -> bool {
    let has_c_source = recipe.files.keys().any(|name| Syntax::of_file(name) == Syntax::C);
    recipe.language.entry == Syntax::C || (has_c_source && !recipe.language.markers.is_empty())
}

/// With line numbers, a leak is the student's only if their own code allocated it. The text holds no size, since a
/// program could make that tell a hidden input.
fn describe_leak(log: &str, own: &OwnSources<'_>, has_lines: bool) -> Option<String> {
    let stacks = stacks_after(log, " are definitely lost in loss record ");
    match stacks.iter().filter_map(|stack| own.innermost(stack)).min() {
        Some(location) => Some(format!("memory leak: what is allocated at {location} is never freed")),
        None => (!has_lines && !stacks.is_empty()).then(|| "memory leak: some memory is never freed".into()),
    }
}

/// The words are from a fixed list, for the same reason.
fn describe_error(log: &str, own: &OwnSources<'_>, has_lines: bool) -> Option<String> {
    const ERRORS: [(&str, &str); 6] = [
        ("== Invalid write of size ", "a write to memory that is not the program's"),
        ("== Invalid read of size ", "a read of memory that is not the program's"),
        ("== Invalid free() ", "memory is freed twice, or was never allocated"),
        ("== Mismatched free() ", "`free`, `delete` or `delete[]` does not match how the memory was allocated"),
        ("== Source and destination overlap ", "the source and the destination of a copy overlap"),
        (" points to unaddressable byte(s)", "a system call is given memory that is not the program's"),
    ];
    ERRORS.into_iter().find_map(|(heading, words)| {
        let stacks = stacks_after(log, heading);
        let place = stacks.iter().filter_map(|stack| own.innermost(stack)).min().map(|place| format!(" at {place}"));
        let place = place.or((!has_lines && !stacks.is_empty()).then(String::new))?;
        Some(format!("Valgrind found a memory error{place}: {words}. It costs no points here."))
    })
}

fn stacks_after(log: &str, heading: &str) -> Vec<Vec<String>> {
    let is_call = |line: &&str| line.contains(" at 0x") || line.contains(" by 0x");
    log.split(heading)
        .skip(1)
        .map(|record| record.lines().skip(1).take_while(is_call).map(String::from).collect())
        .collect()
}
