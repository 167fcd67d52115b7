//! Makes valid cases from a seed and a size, with a built-in generator or the course's own.

use std::collections::HashSet;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::course::cases::{Answers, Defaults, Extras, StoredCase, Suite};
use crate::model::fault;
use crate::oracle::{self, Oracle};
use crate::parallel;
use crate::reference::Builtin;
use crate::run::Tool;
use crate::sandbox::Ending;
use crate::store::digest::{Digest, Digester};
use crate::text::phrases::count;
use crate::text::words;

const LARGEST: u32 = 100;
/// Rounds in which no new case is found before a generator is taken to have no more.
const MOST_BARREN_ROUNDS: u32 = 40;

enum Maker {
    Builtin(Builtin),
    Program(Box<Tool>),
}

pub struct Generator<'a> {
    pub oracle: &'a Oracle<'a>,
    maker: Maker,
    defaults: &'a Defaults,
    /// What the stored cases have beside their inputs, and so what a new one is given too.
    extras: Extras,
    answers: Answers,
}

/// A case, or why its input cannot be one.
pub type Made = Result<StoredCase, String>;

impl<'a> Generator<'a> {
    pub fn new(oracle: &'a Oracle<'a>, suite: &'a Suite) -> Result<Self> {
        let assignment = oracle.assignment;
        ensure!(
            oracle.has_reference(),
            "{} has no `reference` to judge new inputs by. A teacher names one in grader.toml, and a kit does not carry it",
            assignment.name
        );
        let own = oracle::tool("generator", assignment.generator.as_ref(), assignment, oracle.runner.builder)?;
        let maker = own.map(|tool| Maker::Program(Box::new(tool))).or(assignment.builtin().map(Maker::Builtin));
        let advice = || {
            format!(
                "{} has no generator. Add generator = {{ source = \"FILE\" }} to grader.toml: a program that takes a seed \
                 and a size from 1 to {LARGEST}, and prints an input",
                assignment.name
            )
        };
        let (maker, (extras, answers)) = (maker.with_context(advice)?, suite.template(assignment)?);
        let generator = Self { oracle, maker, defaults: &suite.defaults, extras, answers };
        if let Maker::Program(tool) = &generator.maker {
            let repeats = generator.input(1, LARGEST / 2)? == generator.input(1, LARGEST / 2)?;
            ensure!(
                repeats,
                "{} printed two inputs for one seed; take all its randomness from its first argument",
                tool.title
            );
        }
        Ok(generator)
    }

    /// The input number `index` of `seed`, which may be invalid.
    pub fn nth_input(&self, seed: u64, index: usize, size: u32) -> Result<Vec<u8>> {
        self.input(own_seed(seed, index), size)
    }

    fn input(&self, seed: u32, size: u32) -> Result<Vec<u8>> {
        let tool = match &self.maker {
            Maker::Builtin(builtin) => return Ok(builtin.generate(seed.into(), size)),
            Maker::Program(tool) => tool,
        };
        let request = tool.request([seed.to_string(), size.to_string()]);
        let run = self.oracle.runner.builder.sandbox.run(&request)?;
        if run.ending != Ending::Exited(0) {
            bail!(tool.failed(&run, &request.limits).context(format!("with seed {seed} and size {size}")));
        }
        Ok(run.stdout)
    }

    pub fn make(&self, seed: u64, index: usize, size: u32) -> Result<Made> {
        let (made, own_seed) = (self.case_of(self.nth_input(seed, index, size)?)?, own_seed(seed, index));
        Ok(made.map_err(|cause| format!("the input of seed {own_seed} and size {size} is {cause}")))
    }

    pub fn case_of(&self, input: Vec<u8>) -> Result<Made> {
        if let Some(objection) = self.oracle.objection(&input)? {
            return Ok(Err(objection));
        }
        let assignment = self.oracle.assignment;
        let time_factor = assignment.builtin().map_or(1, |builtin| builtin.time_factor(&input));
        let step = self.defaults.step("", input.into(), &self.extras, &self.answers, time_factor.into());
        match self.oracle.answered(step) {
            Ok(step)
                if step.contents().any(|(_, answer, _)| answer.len() as u64 > assignment.limits.output.as_u64()) =>
            {
                Ok(Err("one whose expected output is over the output limit".into()))
            }
            Ok(step) => Ok(Ok(StoredCase::made(step, self.extras.clone(), time_factor.into()))),
            Err(error) if fault::is_ours(&error) => Err(error),
            Err(error) => Ok(Err(format!("one that the reference fails on: {error:#}"))),
        }
    }

    /// Exactly `wanted` cases of evenly spread sizes, unlike each other and unlike those in `taken`.
    pub fn distinct_cases(&self, seed: u64, wanted: usize, mut taken: HashSet<Digest>) -> Result<Vec<StoredCase>> {
        let mut slots: Vec<Option<StoredCase>> = vec![None; wanted];
        let (mut round, mut barren_rounds, mut last_cause) = (0, 0, String::new());
        while slots.iter().any(Option::is_none) {
            let open: Vec<usize> = (0..wanted).filter(|slot| slots[*slot].is_none()).collect();
            ensure!(
                barren_rounds < MOST_BARREN_ROUNDS,
                "the generator gave only {} of {wanted}, so nothing was written. Mend it, or ask for fewer. Last, {last_cause}",
                count(wanted - open.len(), "new valid input")
            );
            // A size whose inputs are used up makes way for a larger one.
            let size = |slot: usize| {
                (1 + (2 * slot + 1) * LARGEST as usize / (2 * wanted) + round).min(LARGEST as usize) as u32
            };
            let made = parallel::try_map(&open, |slot| self.make(seed, round * wanted + slot, size(*slot)))?;
            barren_rounds += 1;
            for (slot, made) in open.into_iter().zip(made) {
                match made {
                    Ok(mut stored) if taken.insert(tokens_digest(&stored.step.input)) => {
                        stored.case.description =
                            format!("Generated from seed {seed}, at size {} of {LARGEST}.", size(slot));
                        (slots[slot], barren_rounds) = (Some(stored), 0);
                    }
                    Ok(_) => last_cause = "it repeated an input".into(),
                    Err(cause) => last_cause = cause,
                }
            }
            round += 1;
        }
        Ok(slots.into_iter().flatten().collect())
    }

    /// The error for a generator that gave no valid input at all.
    pub fn nothing_valid(&self, seed: u64) -> anyhow::Error {
        let cause = self.make(seed, 0, 1).ok().and_then(Result::err).unwrap_or("time ran out; raise --time".into());
        anyhow!("no input could be tried: {cause}")
    }
}

/// 31 bits fit the `int` that a generator is likely to read its seed into.
fn own_seed(seed: u64, index: usize) -> u32 {
    Digester::new().bytes(seed.to_le_bytes()).bytes((index as u64).to_le_bytes()).finish().number() as u32 >> 1
}

/// Inputs that differ only in white space get the same digest.
pub fn tokens_digest(input: &[u8]) -> Digest {
    words::split(input).fold(&mut Digester::new(), |digester, word| digester.bytes(word)).finish()
}
