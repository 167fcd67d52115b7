//! Runs each C and C++ program under valgrind on the cases that it passed, and finds memory that it lost.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytesize::ByteSize;

use super::ran::{Ran, own_sources};
use crate::build::{Builder, Headers, Program, Recipe};
use crate::intake::{self, HandIn};
use crate::judge::{OwnSources, explain};
use crate::model::case::{Case, RunSpec, Stream};
use crate::model::language::{Language, Syntax};
use crate::model::points::Points;
use crate::model::score_line::{Deduction, Source};
use crate::parallel;
use crate::run::class::{Fate, Work};
use crate::run::{Margin, Outcome, Runner};
use crate::sandbox::{Ending, Limits};
use crate::store::digest::{Digest, Digester};
use crate::text::escape::{excerpt, one_line};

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
    pub cases: &'a [Case],
    pub penalty: Points,
}

/// Fails if valgrind is missing.
pub fn valgrind_version(builder: &Builder) -> Result<String> {
    let language = Language { name: "leak-checked".into(), tools: vec!["valgrind".into()], ..Language::default() };
    Ok(builder.toolchain(&language)?.version.clone())
}

impl LeakCheck<'_> {
    /// A student whose program cannot be checked is ungraded, since either answer could be a wrong grade. Only
    /// under a deadline does the score of the cases stand, as all that was finished.
    pub fn run(&self, hand_ins: &[HandIn], works: &mut [Work]) {
        let programs = Ran::distinct(hand_ins, works, self.cases);
        let found: HashMap<Digest, Result<Option<String>>> =
            parallel::map(programs, |ran| (ran.key, self.check(&ran))).into_iter().collect();
        for work in works {
            let checks = || work.programs.iter().flatten().filter_map(|key| found.get(key));
            if let Some(reason) = checks().flatten().flatten().next() {
                work.leak = Some(Deduction { kind: Source::Leak, penalty: self.penalty, reason: reason.clone() });
            } else if checks().any(Result::is_err) && self.runner.builder.sandbox.is_out_of_time() {
                work.notes
                    .push("The time for the whole grading ran out, so the check for leaks was not finished.".into());
            } else if let Some(error) = checks().find_map(|check| check.as_ref().err()) {
                let advice = "Mend that, or take `leaks` out of grader.toml";
                work.fate = Arc::new(Fate::Ungraded(format!("leaks could not be checked: {error:#}. {advice}")));
            }
        }
    }

    /// What the student is told of the first leak, if there is one.
    fn check(&self, ran: &Ran<'_>) -> Result<Option<String>> {
        // A failed run may have been cut short before it could free its memory.
        let passed: Vec<(&Case, &Outcome)> =
            ran.cases.iter().zip(ran.outcomes).filter(|(_, outcome)| outcome.judgement.has_full_credit()).collect();
        let graded = ran.recipe(self.runner)?;
        if passed.is_empty() || !may_be_c(&graded) {
            return Ok(None);
        }
        let leak_on = self.checker(&graded)?;
        let own_leak = |(case, outcome): &(&Case, &Outcome)| match leak_on(case, outcome)? {
            Some(_) if self.leaks_with_reference(case, outcome)? => Ok(None),
            leak => Ok(leak),
        };
        // The cases go in order, since the first leak makes the rest needless.
        passed.iter().find_map(|passed| own_leak(passed).transpose()).transpose()
    }

    /// A unit test may take memory from the student's code and never give it back, and then does so with the reference's.
    fn leaks_with_reference(&self, case: &Case, outcome: &Outcome) -> Result<bool> {
        let assignment = self.runner.assignment;
        let Some((test, source)) = case.run.test.as_ref().zip(assignment.reference_source()) else { return Ok(false) };
        let reference = intake::read_one(&assignment.tree.locate(source))?;
        let Ok(recipe) = self.runner.recipe(&reference, Some(test))? else { bail!("the reference was refused") };
        Ok(self.checker(&recipe)?(case, outcome)?.is_some())
    }

    /// Gives a function that checks one case. It builds the program when the cache first lacks an answer.
    fn checker(&self, graded: &Recipe) -> Result<impl Fn(&Case, &Outcome) -> Result<Option<String>>> {
        let (recipe, own) = (self.with_valgrind(graded)?, own_sources(graded, self.runner));
        let key = Digester::new().digest(graded.key).digest(recipe.toolchain.identity).bytes("leaks").finish();
        let (journal, program) = (self.runner.builder.cache.journal(key), OnceCell::new());
        let known = journal.read::<Option<String>>();
        Ok(move |case: &Case, outcome: &Outcome| {
            let case_key = self.runner.case_key(case);
            if let Some(leak) = known.get(&case_key) {
                return Ok(leak.clone());
            }
            let program = program.get_or_init(|| self.build(&recipe)).as_ref().map_err(|error| anyhow!("{error:#}"))?;
            let log = self.log_of(program, case, outcome).or_else(|_| self.log_of(program, case, outcome))?;
            let leak = describe_leak(&log, &own, graded.has_variants());
            journal.add(case_key, &leak);
            Ok(leak)
        })
    }

    fn with_valgrind(&self, graded: &Recipe) -> Result<Recipe> {
        let mut recipe = graded.variant(&FLAGS, &self.runner.builder.sandbox);
        let mut language =
            Language { name: format!("leak-checked {}", graded.language.name), ..graded.language.clone() };
        language.tools.push("valgrind".into());
        recipe.toolchain = self.runner.builder.toolchain(&language)?;
        Ok(recipe)
    }

    fn build(&self, recipe: &Recipe) -> Result<Program> {
        let (sandbox, headers) = (&self.runner.builder.sandbox, Headers::plan(&[]));
        let (report, program) = match recipe.build_once(&headers, sandbox)? {
            // An `inline` function or a class's constant that is never defined links only once it is optimised away.
            (_, None) => recipe.variant(&OPTIMISED_FLAGS, sandbox).build_once(&headers, sandbox)?,
            built => built,
        };
        let program = program.with_context(|| format!("it does not build with debug information:\n{}", report.log))?;
        Ok(program.started_by(["/bin/sh", "-c", START, "sh"]))
    }

    fn log_of(&self, program: &Program, case: &Case, graded: &Outcome) -> Result<String> {
        let cpu = Limits::TOOL.cpu + Duration::from_millis(graded.cpu_ms.into()) * SLOWDOWN;
        let memory = ByteSize(case.run.limits.memory.as_u64().saturating_mul(4)).max(Limits::TOOL.memory);
        let limits = Limits { cpu, wall: cpu + case.run.limits.wall, memory, ..Limits::TOOL };
        // The line may change its folder before it starts the program.
        let command = case.run.command.as_ref().map(|line| format!("export GRADER_LEAKS=\"$PWD/{LOG}\"\n{line}"));
        let spec =
            RunSpec { command, limits, collect: vec![Stream::File(LOG.into())], sanitize: true, ..case.run.clone() };
        let run = self.runner.execute(program, &spec, Margin::None)?;
        let log = run.collected.get(LOG).map(|log| String::from_utf8_lossy(log).into_owned());
        let on_case = format!("on the case {}, valgrind", one_line(&*case.name));
        ensure!(!matches!(run.ending, Ending::OverLimit(_)), "{on_case} {}", explain::ending(run.ending, &limits));
        match log {
            Some(log) if log.contains("== ERROR SUMMARY: ") => Ok(log),
            // The command did not start the program.
            None if case.run.command.is_some() => Ok(String::new()),
            log => bail!(
                "{on_case} gave no report:\n{}",
                excerpt(&[log.unwrap_or_default().into_bytes(), run.stderr].concat(), 600)
            ),
        }
    }
}

/// What `make` builds counts too.
fn may_be_c(recipe: &Recipe) -> bool {
    let has_c_source = recipe.files.keys().any(|name| Syntax::of_file(name) == Syntax::C);
    recipe.language.entry == Syntax::C || (has_c_source && !recipe.language.markers.is_empty())
}

/// With line numbers, a leak is the student's only if their own code allocated it. The text holds no size, since a
/// program could make that tell a hidden input.
fn describe_leak(log: &str, own: &OwnSources<'_>, has_lines: bool) -> Option<String> {
    let stack_of = |record: &'_ str| -> Vec<String> {
        record.lines().skip(1).take_while(|line| line.contains(" 0x")).map(String::from).collect()
    };
    let stacks: Vec<Vec<String>> = log.split(" are definitely lost in loss record ").skip(1).map(stack_of).collect();
    match stacks.iter().filter_map(|stack| own.innermost(stack)).min() {
        Some(location) => Some(format!("memory leak: what is allocated at {location} is never freed")),
        None => (!has_lines && !stacks.is_empty()).then(|| "memory leak: some memory is never freed".into()),
    }
}
