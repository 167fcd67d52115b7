//! Runs one job of one program, and has its runs judged.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use bstr::ByteSlice;

use super::data_files;
use super::outcome::Outcome;
use super::tool::Tool;
use crate::build::{Builder, Program, Recipe};
use crate::intake::{Opened, ProvidedFile, Refusal, library};
use crate::judge::Evidence;
use crate::judge::checker::Ruling;
use crate::model::fault;
use crate::model::language::Syntax;
use crate::model::step::{Step, shell_words};
use crate::model::talk::CourseProgram;
use crate::plan::Target;
use crate::sandbox::{Ceiling, Ending, Execution, Limits, Request};
use crate::store::digest::{Digest, Digester};
use crate::text::pattern::pattern;

pub struct Runner<'a> {
    pub builder: &'a Builder,
    pub checker: Option<Tool>,
    pub interactors: BTreeMap<CourseProgram, Tool>,
    /// The course's files, which even an empty program is built with.
    pub provided: &'a [ProvidedFile],
    pub stop_after_timeouts: Option<NonZeroUsize>,
    /// At this time its runs end with an error, where the course has no say in how many there are.
    pub deadline: Option<Instant>,
}

/// How a run is watched. The default is a plain run that is stopped at its limits.
#[derive(Clone, Copy, Default)]
pub struct Care {
    /// It may go on past its CPU limit, so that a close call can be told from a hopeless run.
    pub has_margin: bool,
    pub proves_loops: bool,
    /// It is traced, to tell whether a signal came from outside.
    pub is_traced: bool,
    /// The data files that the student handed in stay out of its folder.
    pub withholds_data: bool,
}

impl Runner<'_> {
    /// All that a job's outcomes depend on, apart from the program.
    pub fn key_of(&self, steps: &(impl AsRef<[Step]> + ?Sized)) -> Digest {
        let mut key = Digester::new();
        for step in steps.as_ref() {
            let machine = (Ceiling::under(&step.run.limits), self.judge_of(step).map(Tool::key));
            key.value(&(step, machine, step.reported().and(self.stop_after_timeouts)));
        }
        key.finish()
    }

    /// The course's program that may rule on the step.
    pub fn judge_of(&self, step: &Step) -> Option<&Tool> {
        step.run.input.interactor().map_or(self.checker.as_ref(), |named| self.interactors.get(named))
    }

    /// How to build the target from work that was opened with its rules, or why that cannot be done.
    pub fn recipe(&self, target: &Target, opened: Opened) -> Result<Result<Recipe, Refusal>> {
        let Some(driver) = &target.driver else {
            return self.builder.recipe_of(opened, &target.rules, target.build_limits);
        };
        let language = target.rules.languages.first().context("the tests have no language")?;
        let (mut files, sources) = match library::with_tests(opened, &driver.code, &target.rules, language) {
            Ok(both) => both,
            Err(refusal) => return Ok(Err(refusal)),
        };
        files.extend(driver.built.clone());
        let recipe = self.builder.recipe(language, &driver.commands, files, sources, target.build_limits)?;
        Ok(Ok(recipe.with_prepared(driver.prepared.clone())))
    }

    /// Runs the job once. Of its outcomes it gives at least those that are `wanted`.
    pub fn run(&self, program: &Program, steps: &[Step], care: Care, wanted: &[bool]) -> Result<Vec<Option<Outcome>>> {
        let first = steps.first().context("the job has no step")?;
        if let Some(reported) = first.reported() {
            return self.run_tests(program, first, reported, care, wanted);
        }
        let steps = &steps[..wanted.iter().rposition(|is_wanted| *is_wanted).map_or(0, |last| last + 1)];
        let handed_in = data_files::handed_in(&program.data, &first.run, care.withholds_data);
        let (mut outcomes, mut doubt) = (Vec::new(), None);
        for (step, run) in steps.iter().zip(self.execute_all(program, steps, care)?) {
            let mut outcome = Outcome { handed_in, ..self.outcome(program, step, &run)? };
            // What disturbed one step may be why a later one failed.
            if !outcome.judgement.has_full_credit() {
                doubt = doubt.or(outcome.doubt.clone().filter(|_| !outcome.is_sound()));
                outcome.doubt = doubt.clone().or(outcome.doubt);
            }
            outcomes.push(Some(outcome));
        }
        Ok(outcomes)
    }

    fn outcome(&self, program: &Program, step: &Step, run: &Execution) -> Result<Outcome> {
        let evidence = evidence(program, step, run);
        evidence.try_patterns().map_err(fault::ours)?;
        let ruling = self.ruling(&evidence)?;
        let mut judgement = Evidence { ruling: ruling.as_ref(), ..evidence }.judge();
        if let (Some(failure), Some(absence)) = (&mut judgement.failure, program.absence())
            && (step.run.command.is_none()
                || step.run.shell_lines().any(|line| line.contains(&format!("./{}", step.run.program))))
        {
            Arc::make_mut(failure).hints.push(absence);
        }
        if !judgement.has_full_credit() && run.ending != Ending::Exited(0) && !program.is_in_project() {
            self.builder.prove(&program.language, self.provided, Limits::TOOL, step.run.limits)?;
        }
        if !judgement.has_full_credit() && !program.is_in_project() {
            self.require_tools(program, step, run)?;
        }
        let frames = evidence.trace().map(|trace| trace.frames).unwrap_or_default();
        Ok(Outcome { frames, ..Outcome::new(judgement, step, run) })
    }

    /// Fails if the shell of one of the course's lines did not find a tool that the line starts. Any program can print
    /// the shell's complaint, so the tool is looked for as well.
    fn require_tools(&self, program: &Program, step: &Step, run: &Execution) -> Result<()> {
        let (complaint, errors) = (
            pattern!(r"(?m)^/bin/(?:ba)?sh: (?:line )?\d+: ([\w.+-]+): (?:command )?not found$"),
            run.stderr.to_str_lossy(),
        );
        let started =
            step.run.shell_lines().flat_map(|line| pattern!(r"(?m)(?:^|[;&|(])\s*([\w.+-]+)").captures_iter(line));
        let is_own = |name: &str| name == step.run.program || program.executables().any(|(own, _)| own == name);
        let is_missed = |tool: &&str| complaint.captures_iter(&errors).any(|found| found[1] == **tool) && !is_own(tool);
        let Some(tool) = started.filter_map(|found| Some(found.get(1)?.as_str())).find(is_missed) else {
            return Ok(());
        };
        let request =
            Request { command: shell_words(&format!("command -v {tool}")), ..program.request([], Limits::TOOL) };
        let advice = "Install it in /usr/bin or /usr/local/bin, or add it to a language's `tools`";
        ensure!(
            self.builder.sandbox.run(&request)?.ending == Ending::Exited(0),
            fault::ours(anyhow!("a case's command starts `{tool}`, which programs cannot find. {advice}"))
        );
        Ok(())
    }

    /// The last outcome of one run of a job, for a search that no score depends on.
    pub fn sample(&self, program: &Program, steps: &(impl AsRef<[Step]> + ?Sized)) -> Result<Outcome> {
        let (steps, care) = (steps.as_ref(), Care { proves_loops: true, ..Care::default() });
        let outcomes = self.run(program, steps, care, &vec![true; steps.len()])?;
        outcomes.into_iter().flatten().next_back().context("the step had no outcome")
    }

    /// What the checker or the interactor says, if there is one and the run got that far.
    pub fn ruling(&self, evidence: &Evidence<'_>) -> Result<Option<Ruling>> {
        match (evidence.output_to_check(), evidence.run.judge.as_ref().zip(self.judge_of(evidence.step))) {
            (None, _) => Ok(None),
            (Some(_), Some((run, interactor))) => read_ruling(interactor, evidence.step, run).map(Some),
            (Some(actual), None) => self.ask_checker(evidence.step, actual),
        }
    }

    /// It is `None` when the assignment has no checker.
    pub fn ask_checker(&self, step: &Step, actual: &[u8]) -> Result<Option<Ruling>> {
        let Some(checker) = &self.checker else { return Ok(None) };
        let run = self.builder.sandbox.run(&Request { stdin: actual, ..checker.judging(step) })?;
        read_ruling(checker, step, &run).map(Some)
    }
}

/// The tool's own failure is an error.
fn read_ruling(tool: &Tool, step: &Step, run: &Execution) -> Result<Ruling> {
    Ruling::read(run, step.out_of).map_err(|rule| fault::ours(tool.failed(run, &Limits::TOOL).context(rule)))
}

pub fn evidence<'a>(program: &'a Program, step: &'a Step, run: &'a Execution) -> Evidence<'a> {
    Evidence {
        step,
        run,
        ruling: None,
        sanitized: is_sanitized(program, step),
        syntax: program.language.entry,
        is_in_project: program.is_in_project(),
        program: program.bundle.files(),
        named_files: &program.named_files,
    }
}

pub(super) fn is_sanitized(program: &Program, step: &Step) -> bool {
    step.run.sanitize && program.language.entry == Syntax::C
}
