//! Hunts for every student of a graded class, on the same inputs, so that it repeats.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::generator::{Generator, tokens_digest};
use super::search::{Found, Search, Supply};
use super::shrink::Shrinker;
use crate::course::cases::StoredCase;
use crate::intake::HandIn;
use crate::parallel;
use crate::plan::Target;
use crate::results::{Counterexample, HuntResult, Results, Status};
use crate::run;
use crate::store::cache;
use crate::store::digest::Digest;
use crate::text::escape::excerpt;

const SEED: u64 = 1;
const TEXT_KEPT: usize = 2000;

pub struct ClassHunt<'a> {
    generator: &'a Generator<'a>,
    target: Target,
    inputs: Vec<StoredCase>,
    hidden: HashSet<Digest>,
    key: Digest,
}

#[derive(Default)]
pub struct HuntReport {
    /// Inputs that a program with full marks gets wrong: the cases that the assignment lacks.
    pub missing_cases: Vec<StoredCase>,
    /// Students whose hunt could not be finished, each with the cause.
    pub errors: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Hunted {
    result: Arc<HuntResult>,
    /// The counterexample's own bytes.
    input: Option<Vec<u8>>,
}

impl<'a> ClassHunt<'a> {
    pub fn new(generator: &'a Generator<'a>, target: Target, cases: &[StoredCase], count: usize) -> Result<Self> {
        let hidden_cases = || cases.iter().filter(|stored| stored.case.hidden);
        // A small input can equal a hidden case by chance, and would then give it away.
        let hidden: HashSet<Digest> = hidden_cases().map(|case| tokens_digest(&case.step.input)).collect();
        let (mut supply, mut inputs) = (Supply::new(generator, SEED, count), Vec::new());
        while inputs.len() < count
            && let Some(batch) = supply.next_batch()?
        {
            inputs.extend(batch.into_iter().filter(|case| !hidden.contains(&tokens_digest(&case.step.input))));
        }
        if inputs.is_empty() {
            bail!(generator.nothing_valid(SEED));
        }
        inputs.truncate(count);
        let mut key = cache::key_for("hunt");
        for case in inputs.iter().chain(hidden_cases()) {
            key.digest(generator.oracle.runner.key_of(&case.step));
        }
        let key = key.digest(generator.oracle.key()).finish();
        Ok(Self { generator, target, inputs, hidden, key })
    }

    /// Fills in each graded student's `hunt`. `hand_ins` are in the order of the students.
    pub fn run(&self, results: &mut Results, hand_ins: &[HandIn], on_done: &(dyn Fn(usize) + Sync)) -> HuntReport {
        let mut alike: BTreeMap<Option<Digest>, Vec<usize>> = BTreeMap::new();
        for (index, student) in
            results.students.iter().enumerate().filter(|(_, student)| student.status == Status::Graded)
        {
            alike.entry(student.digest).or_default().push(index);
        }
        let hunt_one = |group: Vec<usize>| {
            let hunted = self.hunt(&hand_ins[group[0]]);
            on_done(group.len());
            (group, hunted)
        };
        let hunts = parallel::map(alike.into_values(), hunt_one);

        let (mut report, mut kept) = (HuntReport::default(), HashSet::new());
        for (group, hunted) in hunts {
            let first = &results.students[group[0]];
            let Ok(hunted) = hunted.inspect_err(|error| report.errors.push(format!("{}: {error:#}", first.id))) else {
                continue;
            };
            let is_news = |input: &Vec<u8>| first.has_full_marks() && kept.insert(Digest::of(input));
            let case = hunted.input.filter(is_news).and_then(|input| self.generator.case_of(input).ok()?.ok());
            report.missing_cases.extend(case.map(|mut stored| {
                stored.case.description = "A program that passed every other case fails on this input.".into();
                stored
            }));
            group.into_iter().for_each(|index| results.students[index].hunt = Some(hunted.result.clone()));
        }
        report
    }

    fn hunt(&self, hand_in: &HandIn) -> Result<Hunted> {
        let runner = self.generator.oracle.runner;
        let (builder, recipe) = (runner.builder, runner.recipe(&self.target, hand_in.open(&self.target.rules)?)?);
        let recipe = recipe.context("the submission has changed")?;
        let key = cache::key_for("hunted").digest(self.key).digest(recipe.key).finish();
        if let Some(hunted) = builder.cache.value(key) {
            return Ok(hunted);
        }
        let program = run::build(builder, &recipe, runner.provided)?.1.context("the submission no longer builds")?;
        let mut search = Search::default();
        search.try_cases(runner, &program, &self.inputs, None)?;
        let shrinker = Shrinker {
            generator: self.generator,
            program: &program,
            seed: SEED,
            forbidden: &self.hidden,
            deadline: None,
        };
        let found = search.found.map(|found| shrinker.shrink(found, search.startup_ms)).transpose()?;
        let found = found.map(|(found, _)| found);
        let result =
            HuntResult { seed: SEED, inputs_tried: search.tried, counterexample: found.as_ref().map(counterexample) };
        let hunted = Hunted { result: Arc::new(result), input: found.map(|found| found.stored.step.input.to_vec()) };
        builder.cache.put_value(key, &hunted);
        Ok(hunted)
    }
}

fn counterexample(found: &Found) -> Counterexample {
    let [input, expected] =
        [&found.stored.step.input, found.stored.step.expected_output()].map(|bytes| excerpt(bytes, TEXT_KEPT));
    Counterexample { input, expected, verdict: found.verdict, failure: found.failure.clone() }
}
