//! Runs one program on one case, and judges the run.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::tool::Tool;
use crate::build::{self, Builder, Program};
use crate::course::Assignment;
use crate::course::cases::Case;
use crate::judge::{Compare, Comparison, Evidence, Failure, Verdict, Verdicts};
use crate::model::fault;
use crate::model::language::Syntax;
use crate::sandbox::{Ceiling, Collect, Ending, Execution, Limits, Request};
use crate::store::digest::{Digest, Digester};
use crate::text::escape::excerpt;

/// The exit codes of a Kattis checker. Any other, 0 too, is its own failure.
const ACCEPTED: i32 = 42;
const REJECTED: i32 = 43;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    pub cpu_ms: u32,
    pub memory_kib: u32,
    pub failure: Option<Arc<Failure>>,
    /// Whether it should be run again alone before it counts.
    pub is_close_call: bool,
    /// Whether it was, and failed again.
    pub is_confirmed: bool,
    #[serde(skip)]
    pub is_untrustworthy: bool,
}

/// The files that a run's arguments name.
pub struct FileNames {
    pub input: Option<String>,
    pub output: Option<String>,
}

pub struct Runner<'a> {
    pub assignment: &'a Assignment,
    pub builder: &'a Builder,
    pub comparison: Comparison,
    checker: Option<Tool>,
}

impl Outcome {
    pub fn skipped() -> Self {
        Self {
            verdict: Verdict::Skipped,
            cpu_ms: 0,
            memory_kib: 0,
            failure: None,
            is_close_call: false,
            is_confirmed: false,
            is_untrustworthy: false,
        }
    }
}

impl<'a> Runner<'a> {
    pub fn new(assignment: &'a Assignment, builder: &'a Builder, mode: Compare) -> Result<Self> {
        let checker = Tool::build_if_named("checker", assignment.checker.as_ref(), assignment, builder)?;
        Ok(Self { assignment, builder, comparison: Comparison { mode, tolerance: assignment.tolerance }, checker })
    }

    pub fn minds_every_byte(&self) -> bool {
        self.comparison.mode == Compare::Exact && self.checker.is_none()
    }

    pub fn checker_digest(&self) -> Option<Digest> {
        self.checker.as_ref().map(|checker| checker.source_digest)
    }

    /// All that an outcome depends on, apart from the program.
    pub fn case_key(&self, case: &Case) -> Digest {
        let assignment = self.assignment;
        let mut key = Digester::new();
        key.bytes(&*case.name)
            .digest(case.digest())
            .value(&self.limits(case))
            .value(&Ceiling::under(&self.limits(case)))
            .value(&assignment.args)
            .value(&assignment.exit);
        key.value(&assignment.sanitize).value(&self.comparison).value(&self.checker.as_ref().map(Tool::key)).finish()
    }

    pub fn limits(&self, case: &Case) -> Limits {
        self.assignment.limits.with_time_factor(case.time_factor)
    }

    /// Gives `program` the input in the assignment's way: on standard input, or in a file that its arguments name.
    pub fn execute(
        &self,
        program: &Program,
        case_name: &str,
        input: &[u8],
        limits: Limits,
    ) -> Result<(Execution, FileNames)> {
        // Of one length, so that a program's memory is laid out alike in every case.
        let tag = Digester::new().bytes(case_name).bytes(input).finish().number() as u32;
        let [input_name, output_name] = ["in", "out"].map(|kind| format!("{kind}-{tag:08x}.txt"));
        let args = &self.assignment.args;
        let if_named =
            |placeholder: &str, name: &String| args.iter().any(|word| word.contains(placeholder)).then(|| name.clone());
        let names = FileNames { input: if_named("{input}", &input_name), output: if_named("{output}", &output_name) };
        let arguments = args.iter().map(|word| word.replace("{input}", &input_name).replace("{output}", &output_name));
        let request = Request {
            files: names.input.iter().map(|name| (name.as_str(), input)).collect(),
            stdin: if names.input.is_some() { &[] } else { input },
            collect: Collect::Named(names.output.iter().cloned().collect()),
            judges_stdout: names.output.is_none(),
            ..program.request(arguments, limits)
        };
        Ok((build::start(&request, &self.builder.sandbox)?, names))
    }

    pub fn run(&self, program: &Program, case: &Case) -> Result<Outcome> {
        self.run_within(program, case, self.limits(case))
    }

    pub fn run_within(&self, program: &Program, case: &Case, limits: Limits) -> Result<Outcome> {
        let (run, names) = self.execute(program, &case.name, &case.input, limits)?;
        let evidence = Evidence {
            run: &run,
            expected: &case.expected,
            output_file: names.output.as_deref(),
            input_file: names.input.as_deref(),
            limits: &limits,
            exit: self.assignment.exit,
            sanitized: self.assignment.sanitize && program.language.entry == Syntax::C,
            comparison: self.comparison,
            program: program.bundle.files(),
            named_files: &program.named_files,
        };
        let (verdict, failure) = match (&self.checker, evidence.output()) {
            (Some(checker), Ok(actual)) => match self.ask(checker, &case.input, &case.expected, actual)? {
                None => (Verdict::Passed, None),
                Some(objection) => (Verdict::WrongOutput, Some(rejection(evidence.failure(), objection))),
            },
            _ => {
                let verdict = evidence.verdict(self.comparison);
                (verdict, (verdict != Verdict::Passed).then(|| evidence.failure()))
            }
        };
        if failure.is_some() && run.ending != Ending::Exited(0) {
            self.builder.prove(&program.language, &self.assignment.rules, Limits::TOOL, limits)?;
        }
        Ok(Outcome {
            verdict,
            cpu_ms: u32::try_from(run.cpu.as_millis()).unwrap_or(u32::MAX),
            memory_kib: u32::try_from(run.memory_kib).unwrap_or(u32::MAX),
            is_close_call: failure.is_some() && run.is_close_call(&limits),
            is_confirmed: false,
            is_untrustworthy: run.is_untrustworthy(),
            failure: failure.map(Arc::new),
        })
    }

    /// Whether `actual` would pass a case that expects `expected`.
    pub fn accepts(&self, input: &[u8], expected: &[u8], actual: &[u8]) -> Result<bool> {
        match &self.checker {
            Some(checker) => Ok(self.ask(checker, input, expected, actual)?.is_none()),
            None => Ok(self.comparison.accepts(expected, actual)),
        }
    }

    /// What the checker has against an output, if anything. Its own failure is never a pass, nor the student's.
    fn ask(&self, checker: &Tool, input: &[u8], expected: &[u8], actual: &[u8]) -> Result<Option<String>> {
        let request = Request {
            files: vec![("input", input), ("answer", expected), ("feedback/judgemessage.txt", &[])],
            stdin: actual,
            collect: Collect::Everything,
            ..checker.request(["input", "answer", "feedback/"].map(String::from))
        };
        let run = self.builder.sandbox.run(&request)?;
        let messages = ["feedback/teammessage.txt", "feedback/judgemessage.txt"].map(|name| run.collected.get(name));
        match run.ending {
            Ending::Exited(ACCEPTED) => Ok(None),
            Ending::Exited(REJECTED) => {
                let said = messages.into_iter().flatten().chain([&run.stderr]).find(|message| !message.is_empty());
                Ok(Some(said.map_or_else(String::new, |message| excerpt(message, 400))))
            }
            _ => {
                let rule = format!("a checker must exit with {ACCEPTED} to accept and {REJECTED} to reject");
                Err(fault::ours(checker.failed(&run, &request.limits).context(rule)))
            }
        }
    }
}

/// A checker decides alone, so no compare mode would forgive the output, and a near miss would mislead.
fn rejection(failure: Failure, objection: String) -> Failure {
    let wrong = Verdict::WrongOutput;
    Failure {
        summary: "wrong output: the checker rejected it".into(),
        hints: Some(objection).into_iter().filter(|said| !said.is_empty()).collect(),
        verdicts: Verdicts { exact: wrong, trim: wrong, tokens: wrong },
        ..failure
    }
}
