//! The course's knowledge of an assignment: which inputs are valid, and what their answers are.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};

use super::runner::{Margin, Runner};
use super::tool::Tool;
use crate::course::Reference;
use crate::judge::{ending_of, written};
use crate::model::case::{Case, Data, ExitRule, RunSpec, Stream};
use crate::reference::{Builtin, Validity};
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
    pub runner: &'a Runner<'a>,
    solver: Option<Solver>,
    validator: Option<Tool>,
}

impl<'a> Oracle<'a> {
    pub fn new(runner: &'a Runner<'a>) -> Result<Self> {
        let (assignment, builder) = (runner.assignment, runner.builder);
        let solver = match &assignment.reference {
            None => None,
            Some(Reference::Builtin(builtin)) => Some(Solver::Builtin(*builtin)),
            Some(Reference::Source(source)) => Some(Solver::Program(Box::new(Tool::build(
                "reference",
                source,
                &assignment.reference_rules,
                assignment,
                builder,
            )?))),
        };
        let validator = Tool::build_if_named("validator", assignment.validator.as_ref(), assignment, builder)?;
        Ok(Self { runner, solver, validator })
    }

    pub fn has_reference(&self) -> bool {
        self.solver.is_some()
    }

    /// Whether the reference could give another answer on another run.
    pub fn can_vary(&self) -> bool {
        matches!(self.solver, Some(Solver::Program(_)))
    }

    /// A built-in reference knows only the output for an input, so it leaves out the streams that it cannot know.
    pub fn answers(&self, case: &Case) -> Result<Written> {
        let advice = || format!("{} has no `reference`; name one in grader.toml", self.runner.assignment.name);
        let reference = match self.solver.as_ref().with_context(advice)? {
            Solver::Builtin(builtin) => {
                let known = case.run.collect.iter().filter(|stream| stream.is_output() && case.run.command.is_none());
                return known.map(|stream| Ok((stream.clone(), builtin.solve(&case.input)?))).collect();
            }
            Solver::Program(reference) => reference,
        };
        // A reference may be written for clarity, in a slower language than the students'.
        let (own, tool) = (case.run.limits, Limits::TOOL);
        let limits = Limits {
            cpu: tool.cpu.max(own.cpu * 10),
            wall: tool.wall.max(own.wall * 10),
            memory: tool.memory.max(own.memory),
            output: tool.output.max(own.output),
            disk: tool.disk.max(own.disk),
            processes: tool.processes.max(own.processes),
        };
        let run = self.runner.execute(&reference.program, &RunSpec { limits, ..case.run.clone() }, Margin::None)?;
        // A careless exit code is forgiven as the students' is, but not one that comes with the signs of a failure.
        let has_written = |stream: &Stream| written(&run, stream).is_some_and(|bytes| !bytes.is_empty());
        let looks_whole = (run.stderr.is_empty() || case.run.collect.contains(&Stream::Stderr))
            && case.run.collect.iter().any(has_written);
        match (ending_of(&run), case.exit_rule()) {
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
        case.run.collect.iter().map(answer).collect()
    }

    /// The case, expecting what the reference gives.
    pub fn answered(&self, mut case: Case) -> Result<Case> {
        self.answers(&case)?.into_iter().for_each(|(stream, answer)| case.set_expected(&stream, Data::from(answer)));
        Ok(case)
    }

    /// All that its answers and objections depend on.
    pub fn key(&self) -> Digest {
        let reference = match &self.solver {
            Some(Solver::Program(reference)) => Some(reference.key()),
            _ => None,
        };
        let validator = self.validator.as_ref().map(Tool::key);
        cache::key_for("oracle").value(&self.runner.assignment.builtin()).value(&reference).value(&validator).finish()
    }

    /// Where an answer of this reference is remembered. A built-in one is quicker than the cache.
    pub fn answer_key(&self, case: &Case) -> Option<Digest> {
        let Some(Solver::Program(reference)) = &self.solver else { return None };
        Some(cache::key_for("answer").digest(reference.key()).value(&(&case.run, case.exit_rule())).finish())
    }

    /// Why `input` may not be a scored case, if it may not.
    pub fn objection(&self, input: &[u8]) -> Result<Option<String>> {
        let builtin = self.runner.assignment.builtin().map(|builtin| builtin.validate(input));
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
        let (cache, builtin) = (&self.runner.builder.cache, self.runner.assignment.builtin());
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
