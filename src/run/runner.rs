//! Runs one step of one program, and has the run judged.

use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::data_files;
use super::outcome::Outcome;
use super::seal::Seal;
use super::tool::Tool;
use crate::build::{self, Builder, Program, Recipe};
use crate::intake::{Opened, ProvidedFile, Refusal, library};
use crate::judge::Evidence;
use crate::judge::checker::{FEEDBACK_FOLDER, Ruling, STAFF_MESSAGE};
use crate::model::fault;
use crate::model::language::Syntax;
use crate::model::step::{DEFAULT_PROGRAM, Step, Stream, shell_words};
use crate::plan::Target;
use crate::sandbox::{Ceiling, Collect, Ending, Execution, Limits, PROGRAM_FOLDER, Request};
use crate::store::digest::{Digest, Digester};
use crate::store::files::has_room_for;

pub struct Runner<'a> {
    pub builder: &'a Builder,
    pub checker: Option<Tool>,
    /// The course's files, which even an empty program is built with.
    pub provided: &'a [ProvidedFile],
    pub stop_after_timeouts: Option<NonZeroUsize>,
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
    /// All that the step's outcomes depend on, apart from the program.
    pub fn key_of(&self, step: &Step) -> Digest {
        let machine = (Ceiling::under(&step.run.limits), self.checker.as_ref().map(Tool::key));
        Digester::new().value(&(step, machine, step.reported().and(self.stop_after_timeouts))).finish()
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

    /// Starts the program once.
    pub fn execute(&self, program: &Program, step: &Step, care: Care) -> Result<Execution> {
        let (spec, seal) = (&step.run, step.reported().map(|reported| Seal::new(program, reported)));
        let mut files = data_files::for_run(&program.data, spec, care.withholds_data);
        data_files::add_sources(&mut files, program, spec);
        let mut request = Request {
            files: files.iter().map(|(name, bytes)| (name.as_str(), *bytes)).collect(),
            stdin: &spec.stdin,
            collect: Collect::Named(spec.collect.iter().filter_map(Stream::file_name).map(String::from).collect()),
            judges_stdout: spec.collect.contains(&Stream::Stdout),
            judges_stderr: spec.collect.contains(&Stream::Stderr),
            is_sanitized: is_sanitized(program, step),
            has_margin: care.has_margin,
            proves_loops: care.proves_loops,
            traces_signals: care.is_traced,
            network: spec.network,
            ..program.request(spec.args.clone(), spec.limits)
        };
        request.environment.extend(spec.env.iter().map(|(name, value)| format!("{name}={value}")));
        if program.is_in_project() {
            let line =
                spec.command.as_ref().context("a run in a `project` needs a `command`; give the assignment one")?;
            request.command = shell_words(line);
        }
        if let Some(seal) = &seal {
            seal.set_up(&mut request, program);
        }
        if let Some(line) = spec.command.as_ref().filter(|_| !program.is_in_project()) {
            let start = std::mem::replace(&mut request.command, shell_words(line));
            // A student's executable takes the place of none of the case's files, and is never a judged one.
            let is_judged = |name: &str| spec.collect.iter().any(|stream| stream.file_name() == Some(name));
            let is_free = |name: &str| name != spec.program && has_room_for(&files, name) && !is_judged(name);
            request.launchers.extend(program.executables().filter(|(name, _)| is_free(name)));
            request.launchers.push((spec.program.clone(), start));
        } else if spec.program != DEFAULT_PROGRAM
            && request.command.first().is_some_and(|path| path.starts_with(PROGRAM_FOLDER))
        {
            // A usage message prints this name. Without the key, stored answers may hold the program's real path.
            request.own_name = Some(format!("./{}", spec.program));
        }
        let mut run = build::start(&request, &self.builder.sandbox)?;
        let is_given = |name: &String| program.is_in_project() || files.contains_key(name);
        run.left_files.retain(|name| spec.files.contains_key(name) || !is_given(name));
        Ok(run)
    }

    /// Runs the step once. Of its outcomes it gives at least those that are `wanted`.
    pub fn run(&self, program: &Program, step: &Step, care: Care, wanted: &[bool]) -> Result<Vec<Option<Outcome>>> {
        if let Some(reported) = step.reported() {
            return self.run_tests(program, step, reported, care, wanted);
        }
        let run = self.execute(program, step, care)?;
        let evidence = evidence(program, step, &run);
        let ruling = evidence.output_to_check().map(|actual| self.ask_checker(step, actual)).transpose()?.flatten();
        let mut judgement = Evidence { ruling: ruling.as_ref(), ..evidence }.judge();
        if let (Some(failure), Some(absence)) = (&mut judgement.failure, program.absence())
            && step.run.command.as_ref().is_none_or(|line| line.contains(&format!("./{}", step.run.program)))
        {
            Arc::make_mut(failure).hints.push(absence);
        }
        if !judgement.has_full_credit() && run.ending != Ending::Exited(0) && !program.is_in_project() {
            self.builder.prove(&program.language, self.provided, Limits::TOOL, step.run.limits)?;
        }
        let frames = evidence.trace().map(|trace| trace.frames).unwrap_or_default();
        let handed_in = data_files::handed_in(&program.data, &step.run, care.withholds_data);
        Ok(vec![Some(Outcome { frames, handed_in, ..Outcome::new(judgement, step, &run) })])
    }

    /// One run of a step that has one outcome, for a search that no score depends on.
    pub fn sample(&self, program: &Program, step: &Step) -> Result<Outcome> {
        let outcomes = self.run(program, step, Care { proves_loops: true, ..Care::default() }, &[true])?;
        outcomes.into_iter().flatten().next().context("the step had no outcome")
    }

    /// It is `None` when the assignment has no checker. The checker's own failure is an error.
    pub fn ask_checker(&self, step: &Step, actual: &[u8]) -> Result<Option<Ruling>> {
        let Some(checker) = &self.checker else { return Ok(None) };
        let request = Request {
            files: vec![("input", &step.input), ("answer", step.expected_output()), (STAFF_MESSAGE, &[])],
            stdin: actual,
            collect: Collect::Everything,
            ..checker.request(["input", "answer", FEEDBACK_FOLDER].map(String::from))
        };
        let run = self.builder.sandbox.run(&request)?;
        Ruling::read(&run, step.out_of)
            .map(Some)
            .map_err(|rule| fault::ours(checker.failed(&run, &request.limits).context(rule)))
    }
}

pub fn evidence<'a>(program: &'a Program, step: &'a Step, run: &'a Execution) -> Evidence<'a> {
    Evidence {
        step,
        run,
        ruling: None,
        sanitized: is_sanitized(program, step),
        syntax: program.language.entry,
        program: program.bundle.files(),
        named_files: &program.named_files,
    }
}

fn is_sanitized(program: &Program, step: &Step) -> bool {
    step.run.sanitize && program.language.entry == Syntax::C
}
