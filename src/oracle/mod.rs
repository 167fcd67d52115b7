//! The course's knowledge of an assignment: which inputs are valid, and what their answers are.

pub mod answers;
pub mod case_warnings;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

use crate::build::Builder;
use crate::course::cases::StoredCase;
use crate::course::{Assignment, CourseProgram, Reference};
use crate::intake::Rules;
use crate::judge::{Evidence, ending_of, written};
use crate::model::data::Data;
use crate::model::fault;
use crate::model::step::{ExitRule, Step, Stream};
use crate::model::talk::Input;
use crate::reference::{Builtin, Validity};
use crate::run::{self, Care, Runner, Tool};
use crate::sandbox::{Ending, Execution, Limits, Request};
use crate::store::cache;
use crate::store::digest::Digest;
use crate::text::escape::excerpt;

/// What the reference wrote to each judged stream.
pub type Written = BTreeMap<Stream, Vec<u8>>;

enum Solver {
    Builtin(Builtin),
    /// The reference is built for each `main`.
    Programs(BTreeMap<Option<String>, Tool>),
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
    /// It can answer these cases, and those that have the assignment's defaults where there are none.
    pub fn new(assignment: &'a Assignment, runner: &'a Runner<'a>, cases: &[StoredCase]) -> Result<Self> {
        let Assignment { tree, reference_rules, build_limits, .. } = assignment;
        let mut mains: BTreeSet<&Option<String>> = cases.iter().map(|stored| &stored.step.run.main).collect();
        mains.extend(cases.is_empty().then_some(&reference_rules.main));
        let build = |source: &Path, main: &Option<String>| {
            let rules = Rules {
                main: main.clone(),
                all_mains: mains.iter().copied().flatten().cloned().collect(),
                ..reference_rules.clone()
            };
            Ok((
                main.clone(),
                Tool::build("reference", &tree.locate(source), &[], &rules, *build_limits, runner.builder)?,
            ))
        };
        let solver = match &assignment.reference {
            None => None,
            Some(Reference::Builtin(builtin)) => Some(Solver::Builtin(*builtin)),
            Some(Reference::Source(source)) => {
                Some(Solver::Programs(mains.iter().map(|main| build(source, main)).collect::<Result<_>>()?))
            }
        };
        let validator = tool("validator", assignment.validator.as_ref(), assignment, runner.builder)?;
        Ok(Self { assignment, runner, solver, validator })
    }

    pub fn has_reference(&self) -> bool {
        self.solver.is_some()
    }

    /// Whether the reference could give another answer on another run.
    pub fn can_vary(&self) -> bool {
        matches!(self.solver, Some(Solver::Programs(_)))
    }

    fn program_for(&self, steps: &[Step]) -> Option<&Tool> {
        let Some(Solver::Programs(programs)) = &self.solver else { return None };
        programs.get(&steps.first()?.run.main)
    }

    /// One for each step of a job. A built-in reference knows only the output for an input, so it leaves out the
    /// streams that it cannot know.
    pub fn answers(&self, steps: &[Step]) -> Result<Vec<Result<Written>>> {
        if let Some(Solver::Builtin(builtin)) = &self.solver {
            let solve = |Step { run, input, .. }: &Step| {
                let is_plain = run.command.is_none() && run.input == Input::Bytes;
                let known = run.collect.iter().filter(|stream| stream.is_output() && is_plain);
                known.map(|stream| Ok((stream.clone(), builtin.solve(input)?))).collect()
            };
            return Ok(steps.iter().map(solve).collect());
        }
        let advice = || format!("{} has no `reference`; name one in grader.toml", self.assignment.name);
        let reference = self.program_for(steps).with_context(advice)?;
        // A reference may be written for clarity, in a slower language than the students'.
        let ample = |step: &Step| step.with_limits(step.run.limits.with_time_factor(10.0).at_least(Limits::TOOL));
        let steps: Vec<Step> = steps.iter().map(ample).collect();
        let runs = self.runner.execute_all(&reference.program, &steps, Care::default())?;
        Ok(steps.iter().zip(&runs).map(|(step, run)| self.answers_in(reference, step, run)).collect())
    }

    fn answers_in(&self, reference: &Tool, step: &Step, run: &Execution) -> Result<Written> {
        let (limits, evidence) = (step.run.limits, run::evidence(&reference.program, step, run));
        if let Some(denial) = &run.denial {
            return Err(fault::ours(anyhow!("{} cannot be trusted here, since {denial}", reference.title)));
        }
        let ruling = if run.judge.is_some() { self.runner.ruling(&evidence)? } else { None };
        if run.stall.is_some()
            || run.background_fault.is_some()
            || ruling.as_ref().is_some_and(|one| one.credit.is_none())
        {
            let failure = Evidence { ruling: ruling.as_ref(), ..evidence }.judge().failure.context("no failure")?;
            let screen: String = failure.screen.iter().map(|piece| &*piece.text).collect();
            let details = failure.all_hints().chain([&screen, &failure.stderr]).filter(|text| !text.is_empty());
            let details: String = details.map(|text| format!("\n{}", text.trim_end())).collect();
            bail!("{} fails the case, with {}{details}", reference.title, failure.summary);
        }
        if let Some(trace) = evidence.unwanted_exception() {
            bail!(
                "{} ends with an uncaught exception, which counts as a crash: {}\nIf that is meant, have the case judge \
                 standard error too",
                reference.title,
                trace.cause.text
            );
        }
        // A careless exit code is forgiven as the students' is, but not one that comes with the signs of a failure.
        let has_written = |stream: &Stream| written(run, stream).is_some_and(|bytes| !bytes.is_empty());
        let looks_whole = step.run.input.is_terminal()
            || (run.stderr.is_empty() || step.run.collect.contains(&Stream::Stderr))
                && step.run.collect.iter().any(has_written);
        match (ending_of(run), step.exit_rule()) {
            (Ending::Exited(code), ExitRule::Ignore) if code == 0 || looks_whole => {}
            (Ending::Exited(code), rule) if rule != ExitRule::Ignore && rule.accepts(code) => {}
            (Ending::Exited(_), ExitRule::NonZero | ExitRule::Code(_)) => {
                bail!(reference.failed(run, &limits).context("the case's `exit` wants another code"))
            }
            (Ending::Exited(_), ExitRule::Zero) => {
                bail!("{}\nIf that code is meant, set `exit` for the case", reference.failed(run, &limits))
            }
            _ => bail!(reference.failed(run, &limits)),
        }
        let answer = |stream: &Stream| match (written(run, stream), stream) {
            (Some(bytes), _) => Ok((stream.clone(), bytes.to_vec())),
            (None, Stream::OutputFile(_)) => Err(anyhow!("{} did not write the file named in `args`", reference.title)),
            (None, _) => Err(anyhow!("{} did not write the {stream}", reference.title)),
        };
        step.run.collect.iter().filter(|stream| !stream.is_output() || run.judge.is_none()).map(answer).collect()
    }

    /// The step, expecting what the reference gives.
    pub fn answered(&self, mut step: Step) -> Result<Step> {
        let answers = self.answers(step.as_ref())?.pop().context("the step has no answers")??;
        answers.into_iter().for_each(|(stream, answer)| step.set_expected(&stream, Data::from(answer)));
        Ok(step)
    }

    /// All that its answers and objections depend on.
    pub fn key(&self) -> Digest {
        let reference: Vec<Digest> = match &self.solver {
            Some(Solver::Programs(programs)) => programs.values().map(Tool::key).collect(),
            _ => Vec::new(),
        };
        let validator = self.validator.as_ref().map(Tool::key);
        cache::key_for("oracle").value(&self.assignment.builtin()).value(&reference).value(&validator).finish()
    }

    /// Where an answer of this reference is remembered. A built-in one is quicker than the cache.
    pub fn answer_key(&self, steps: &[Step]) -> Option<Digest> {
        let mut key = cache::key_for("answer");
        key.digest(self.program_for(steps)?.key());
        for step in steps {
            // An interactor is given the input and the stored answer.
            key.value(&(&step.run, step.exit_rule(), step.run.input.interactor().map(|_| self.runner.key_of(step))));
        }
        Some(key.finish())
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
