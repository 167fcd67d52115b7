//! Runs one program on one case, and has the run judged.

use std::sync::Arc;

use anyhow::Result;

use super::data_files::{self, HandedIn};
use super::outcome::{End, Outcome, Timeout};
use super::tool::Tool;
use crate::build::{self, Builder, Program, Recipe};
use crate::course::Assignment;
use crate::intake::{HandIn, Opened, Refusal, library};
use crate::judge::Evidence;
use crate::judge::checker::{FEEDBACK_FOLDER, Ruling, STAFF_MESSAGE};
use crate::model::case::{Case, DEFAULT_PROGRAM, RunSpec, Stream, UnitTest};
use crate::model::fault;
use crate::model::language::Syntax;
use crate::sandbox::{Ceiling, Collect, Ending, Execution, Limits, PROGRAM_FOLDER, Request};
use crate::store::digest::{Digest, Digester};
use crate::store::files::has_room_for;
use crate::unit_tests::judge::judge;
use crate::unit_tests::recipes::Prepared;
use crate::unit_tests::seal::Seal;

pub struct Runner<'a> {
    pub assignment: &'a Assignment,
    pub builder: &'a Builder,
    /// It is empty until a session has listed the unit tests.
    pub prepared: Arc<Prepared>,
    checker: Option<Tool>,
}

/// Whether a run may go on past its CPU limit, so that a close call can be told from a hopeless run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Margin {
    Given,
    None,
}

impl<'a> Runner<'a> {
    pub fn new(assignment: &'a Assignment, builder: &'a Builder) -> Result<Self> {
        let checker = Tool::build_if_named("checker", assignment.checker.as_ref(), assignment, builder)?;
        Ok(Self { assignment, builder, prepared: Arc::default(), checker })
    }

    pub fn checker_digest(&self) -> Option<Digest> {
        self.checker.as_ref().map(|checker| checker.source_digest)
    }

    /// All that an outcome depends on, apart from the program.
    pub fn case_key(&self, case: &Case) -> Digest {
        let machine = (Ceiling::under(&case.run.limits), self.checker.as_ref().map(Tool::key));
        Digester::new().value(&(&case.name, &case.input, &case.run, &case.expect, machine)).finish()
    }

    /// Reads a hand-in for its main program, or for the unit tests.
    pub fn open(&self, hand_in: &HandIn, for_tests: bool) -> Result<Opened> {
        let Some(tests) = self.assignment.tests.as_ref().filter(|_| for_tests) else {
            return hand_in.open(&self.assignment.rules);
        };
        let mut opened = hand_in.open(&tests.rules)?;
        tests.list.iter().for_each(|list| library::arrange(&mut opened, &list.expected_files, &tests.rules));
        Ok(opened)
    }

    /// How to build the program that runs `test`, or with none the main one.
    pub fn recipe(&self, hand_in: &HandIn, test: Option<&UnitTest>) -> Result<Result<Recipe, Refusal>> {
        self.recipe_from(self.open(hand_in, test.is_some())?, test)
    }

    pub fn recipe_from(&self, opened: Opened, test: Option<&UnitTest>) -> Result<Result<Recipe, Refusal>> {
        let Assignment { rules, tests, build_limits, .. } = self.assignment;
        match test.zip(tests.as_ref()) {
            Some((test, tests)) => self.prepared.recipe(&opened, tests, &test.file, self.builder, *build_limits),
            None => self.builder.recipe(opened, rules, *build_limits),
        }
    }

    pub fn execute(&self, program: &Program, spec: &RunSpec, margin: Margin) -> Result<Execution> {
        self.execute_with(program, spec, margin, HandedIn::Given)
    }

    fn execute_with(
        &self,
        program: &Program,
        spec: &RunSpec,
        margin: Margin,
        handed_in: HandedIn,
    ) -> Result<Execution> {
        let files = data_files::for_run(&program.data, spec, handed_in);
        let test = spec.test.as_ref().map(|test| (test, Seal::new(program, test)));
        let mut request = Request {
            files: files.iter().map(|(name, bytes)| (name.as_str(), *bytes)).collect(),
            stdin: &spec.stdin,
            collect: Collect::Named(spec.collect.iter().filter_map(Stream::file_name).map(String::from).collect()),
            judges_stdout: spec.collect.contains(&Stream::Stdout),
            judges_stderr: spec.collect.contains(&Stream::Stderr),
            is_sanitized: is_sanitized(program, spec),
            has_margin: margin == Margin::Given,
            ..program.request(spec.args.clone(), spec.limits)
        };
        request.environment.extend(spec.env.iter().map(|(name, value)| format!("{name}={value}")));
        if let Some((test, seal)) = &test {
            seal.set_up(&mut request, program, test);
        }
        if let Some(line) = &spec.command {
            let start = std::mem::replace(&mut request.command, ["/bin/sh", "-c", line].map(String::from).into());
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
        run.left_files.retain(|name| spec.files.contains_key(name) || !files.contains_key(name));
        Ok(run)
    }

    /// A handed-in file may be one that the program needs, or an old input or saved state that misleads it. Only a run
    /// can tell, so a failure with such files is tried without them.
    pub fn run(&self, program: &Program, case: &Case, margin: Margin) -> Result<Outcome> {
        let outcome = self.run_with(program, case, margin, HandedIn::Given)?;
        if outcome.judgement.has_full_credit() || !data_files::has_handed_in(&program.data, &case.run) {
            return Ok(outcome);
        }
        let without = self.run_with(program, case, margin, HandedIn::Withheld)?;
        // A run that the machine may have spoiled is passed on, so that it is made again.
        let is_doubtful = |run: &Outcome| matches!(run.end, End::Disturbed(_) | End::Timeout(Timeout::Close));
        let is_better = without.judgement.credit > outcome.judgement.credit;
        Ok(if is_better || is_doubtful(&without) && !is_doubtful(&outcome) { without } else { outcome })
    }

    fn run_with(&self, program: &Program, case: &Case, margin: Margin, handed_in: HandedIn) -> Result<Outcome> {
        let run = self.execute_with(program, &case.run, margin, handed_in)?;
        let evidence = Evidence {
            case,
            run: &run,
            ruling: None,
            sanitized: is_sanitized(program, &case.run),
            syntax: program.language.entry,
            program: program.bundle.files(),
            named_files: &program.named_files,
        };
        let ruling = evidence.output_to_check().map(|actual| self.ask_checker(case, actual)).transpose()?.flatten();
        let mut judgement = match &case.run.test {
            Some(test) => judge(&evidence, test, &Seal::new(program, test).text),
            None => Evidence { ruling: ruling.as_ref(), ..evidence }.judge(),
        };
        if let (Some(failure), Some(absence)) = (&mut judgement.failure, program.absence())
            && case.run.command.as_ref().is_none_or(|line| line.contains(&format!("./{}", case.run.program)))
        {
            Arc::make_mut(failure).hints.push(absence);
        }
        if !judgement.has_full_credit() && run.ending != Ending::Exited(0) {
            self.builder.prove(&program.language, &self.assignment.rules, Limits::TOOL, case.run.limits)?;
        }
        let frames = evidence.trace().map(|trace| trace.frames).unwrap_or_default();
        Ok(Outcome { frames, ..Outcome::new(judgement, case, &run, margin == Margin::Given) })
    }

    /// It is `None` when the assignment has no checker. The checker's own failure is an error.
    pub fn ask_checker(&self, case: &Case, actual: &[u8]) -> Result<Option<Ruling>> {
        let Some(checker) = &self.checker else { return Ok(None) };
        let request = Request {
            files: vec![("input", &case.input), ("answer", case.expected_output()), (STAFF_MESSAGE, &[])],
            stdin: actual,
            collect: Collect::Everything,
            ..checker.request(["input", "answer", FEEDBACK_FOLDER].map(String::from))
        };
        let run = self.builder.sandbox.run(&request)?;
        Ruling::read(&run).map(Some).map_err(|rule| fault::ours(checker.failed(&run, &request.limits).context(rule)))
    }
}

fn is_sanitized(program: &Program, spec: &RunSpec) -> bool {
    spec.sanitize && program.language.entry == Syntax::C
}
