//! The course's knowledge of an assignment: which inputs are valid, and what their answers are.

pub mod answers;
pub mod case_warnings;

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};

use crate::build::Builder;
use crate::course::{Assignment, CourseProgram, Reference};
use crate::judge::{ending_of, written};
use crate::model::data::Data;
use crate::model::fault;
use crate::model::step::{ExitRule, Step, Stream};
use crate::reference::{Builtin, Validity};
use crate::run::{self, Care, Runner, Tool};
use crate::sandbox::{Ending, Limits, Request};
use crate::store::cache;
use crate::store::digest::Digest;
use crate::text::escape::excerpt;

/// What the reference wrote to each judged stream.
pub type Written = BTreeMap<Stream, Vec<u8>>;

enum Solver {
    Builtin(Builtin),
    Program(Box<Tool>),
}

pub struct Oracle<'a> {
    pub assignment: &'a Assignment,
    pub runner: &'a Runner<'a>,
    solver: Option<Solver>,
    validator: Option<Tool>,
}

/// Builds the checker, generator or validator that the assignment names, if it names one.
pub fn tool(
    role: &str,
    named: Option<&CourseProgram>,
    assignment: &Assignment,
    builder: &Builder,
) -> Result<Option<Tool>> {
    let Assignment { tree, tool_rules, build_limits, .. } = assignment;
    named
        .map(|named| Tool::build(role, &tree.locate(&named.source), &named.args, tool_rules, *build_limits, builder))
        .transpose()
}

impl<'a> Oracle<'a> {
    pub fn new(assignment: &'a Assignment, runner: &'a Runner<'a>) -> Result<Self> {
        let Assignment { tree, reference_rules, build_limits, .. } = assignment;
        let build = |source| {
            Tool::build("reference", &tree.locate(source), &[], reference_rules, *build_limits, runner.builder)
        };
        let solver = match &assignment.reference {
            None => None,
            Some(Reference::Builtin(builtin)) => Some(Solver::Builtin(*builtin)),
            Some(Reference::Source(source)) => Some(Solver::Program(Box::new(build(source)?))),
        };
        let validator = tool("validator", assignment.validator.as_ref(), assignment, runner.builder)?;
        Ok(Self { assignment, runner, solver, validator })
    }

    pub fn has_reference(&self) -> bool {
        self.solver.is_some()
    }

    /// Whether the reference could give another answer on another run.
    pub fn can_vary(&self) -> bool {
        matches!(self.solver, Some(Solver::Program(_)))
    }

    /// A built-in reference knows only the output for an input, so it leaves out the streams that it cannot know.
    pub fn answers(&self, step: &Step) -> Result<Written> {
        let advice = || format!("{} has no `reference`; name one in grader.toml", self.assignment.name);
        let reference = match self.solver.as_ref().with_context(advice)? {
            Solver::Builtin(builtin) => {
                let known = step.run.collect.iter().filter(|stream| stream.is_output() && step.run.command.is_none());
                return known.map(|stream| Ok((stream.clone(), builtin.solve(&step.input)?))).collect();
            }
            Solver::Program(reference) => reference,
        };
        // A reference may be written for clarity, in a slower language than the students'.
        let limits = step.run.limits.with_time_factor(10.0).at_least(Limits::TOOL);
        let run = self.runner.execute(&reference.program, &step.with_limits(limits), Care::default())?;
        if let Some(denial) = &run.denial {
            return Err(fault::ours(anyhow!("{} cannot be trusted here, since {denial}", reference.title)));
        }
        if let Some(trace) = run::evidence(&reference.program, step, &run).unwanted_exception() {
            bail!(
                "{} ends with an uncaught exception, which counts as a crash: {}\nIf that is meant, have the case judge \
                 standard error too",
                reference.title,
                trace.cause.text
            );
        }
        // A careless exit code is forgiven as the students' is, but not one that comes with the signs of a failure.
        let has_written = |stream: &Stream| written(&run, stream).is_some_and(|bytes| !bytes.is_empty());
        let looks_whole = (run.stderr.is_empty() || step.run.collect.contains(&Stream::Stderr))
            && step.run.collect.iter().any(has_written);
        match (ending_of(&run), step.exit_rule()) {
            (Ending::Exited(code), ExitRule::Ignore) if code == 0 || looks_whole => {}
            (Ending::Exited(code), rule) if rule != ExitRule::Ignore && rule.accepts(code) => {}
            (Ending::Exited(_), ExitRule::NonZero | ExitRule::Code(_)) => {
                bail!(reference.failed(&run, &limits).context("the case's `exit` wants another code"))
            }
            (Ending::Exited(_), ExitRule::Zero) => {
                bail!("{}\nIf that code is meant, set `exit` for the case", reference.failed(&run, &limits))
            }
            _ => bail!(reference.failed(&run, &limits)),
        }
        let answer = |stream: &Stream| match (written(&run, stream), stream) {
            (Some(bytes), _) => Ok((stream.clone(), bytes.to_vec())),
            (None, Stream::OutputFile(_)) => Err(anyhow!("{} did not write the file named in `args`", reference.title)),
            (None, _) => Err(anyhow!("{} did not write the {stream}", reference.title)),
        };
        step.run.collect.iter().map(answer).collect()
    }

    /// The step, expecting what the reference gives.
    pub fn answered(&self, mut step: Step) -> Result<Step> {
        self.answers(&step)?.into_iter().for_each(|(stream, answer)| step.set_expected(&stream, Data::from(answer)));
        Ok(step)
    }

    /// All that its answers and objections depend on.
    pub fn key(&self) -> Digest {
        let reference = match &self.solver {
            Some(Solver::Program(reference)) => Some(reference.key()),
            _ => None,
        };
        let validator = self.validator.as_ref().map(Tool::key);
        cache::key_for("oracle").value(&self.assignment.builtin()).value(&reference).value(&validator).finish()
    }

    /// Where an answer of this reference is remembered. A built-in one is quicker than the cache.
    pub fn answer_key(&self, step: &Step) -> Option<Digest> {
        let Some(Solver::Program(reference)) = &self.solver else { return None };
        Some(cache::key_for("answer").digest(reference.key()).value(&(&step.run, step.exit_rule())).finish())
    }

    /// Why `input` may not be a scored case, if it may not.
    pub fn objection(&self, input: &[u8]) -> Result<Option<String>> {
        let builtin = self.assignment.builtin().map(|builtin| builtin.validate(input));
        match (builtin, &self.validator) {
            (Some(Validity::Invalid(cause)), _) => Ok(Some(format!("invalid: {cause}"))),
            (Some(Validity::Unsettled(cause)), _) => Ok(Some(format!("unsettled by the statement: {cause}"))),
            (_, None) => Ok(None),
            (_, Some(validator)) => {
                let request = Request { stdin: input, ..validator.request([]) };
                let run = self.runner.builder.sandbox.run(&request)?;
                match run.ending {
                    Ending::Exited(0 | 42) => Ok(None),
                    // A failed `assert` in C is a signal.
                    Ending::Exited(_) | Ending::Signalled(libc::SIGABRT) => {
                        let said = excerpt(&[run.stdout, run.stderr].concat(), 400);
                        Ok(Some(format!(
                            "invalid, says {}{}{said}",
                            validator.title,
                            if said.is_empty() { "" } else { ":\n" }
                        )))
                    }
                    _ => Err(validator.failed(&run, &request.limits)),
                }
            }
        }
    }

    /// Like [`Self::objection`], but a validator is not asked again about an input that it has accepted.
    pub fn remembered_objection(&self, input: &[u8]) -> Result<Option<String>> {
        let Some(validator) = &self.validator else { return self.objection(input) };
        let (cache, builtin) = (&self.runner.builder.cache, self.assignment.builtin());
        let key = cache::key_for("valid").digest(validator.key()).value(&builtin).bytes(input).finish();
        if cache.get(key).is_some() {
            return Ok(None);
        }
        let objection = self.objection(input)?;
        if objection.is_none() {
            cache.put(key, &[]);
        }
        Ok(objection)
    }
}
