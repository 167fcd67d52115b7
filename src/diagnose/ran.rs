//! A program that has been run on its cases, as the later stages see it.
//!
//! A submission has one program for its ordinary cases, and one for each file of unit tests.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;

use crate::build::Recipe;
use crate::intake::HandIn;
use crate::judge::OwnSources;
use crate::model::case::Case;
use crate::run::class::{Fate, Work, cases_by_program, reopen};
use crate::run::{Outcome, Runner};
use crate::store::digest::Digest;

pub struct Ran<'a> {
    hand_in: &'a HandIn,
    /// The key of its recipe.
    pub key: Digest,
    /// The place of its first case among all the assignment's.
    pub first_case: usize,
    pub cases: &'a [Case],
    pub outcomes: &'a [Outcome],
}

impl<'a> Ran<'a> {
    pub fn all_of(hand_in: &'a HandIn, work: &'a Work, cases: &'a [Case]) -> Vec<Self> {
        let (mut all, mut first_case) = (Vec::new(), 0);
        for (cases, key) in cases_by_program(cases).zip(&work.programs) {
            let outcomes = outcomes_of(work).get(first_case..first_case + cases.len());
            all.extend(key.zip(outcomes).map(|(key, outcomes)| Self { hand_in, key, first_case, cases, outcomes }));
            first_case += cases.len();
        }
        all
    }

    /// Identical submissions have the same programs, which are given once.
    pub fn distinct(hand_ins: &'a [HandIn], works: &'a [Work], cases: &'a [Case]) -> Vec<Self> {
        let mut seen = HashSet::new();
        let all = hand_ins.iter().zip(works).flat_map(|(hand_in, work)| Self::all_of(hand_in, work, cases));
        all.filter(|ran| seen.insert(ran.key)).collect()
    }

    pub fn recipe(&self, runner: &Runner<'_>) -> Result<Recipe> {
        reopen(runner, self.hand_in, self.cases.first().and_then(|case| case.run.test.as_ref()), self.key)
    }
}

/// It is empty for a submission that was not run.
pub fn outcomes_of(work: &Work) -> &[Outcome] {
    if let Fate::Ran { outcomes, .. } = &*work.fate { outcomes } else { &[] }
}

/// Each change has the key of a program's recipe, the place of a case among all, and the outcome to put there.
pub fn replace_outcomes(works: &mut [Work], changes: Vec<(Digest, usize, Outcome)>) {
    let mut by_program = HashMap::<Digest, Vec<_>>::new();
    changes.into_iter().for_each(|(key, case, outcome)| by_program.entry(key).or_default().push((case, outcome)));
    for work in works {
        for (case, outcome) in work.programs.iter().flatten().filter_map(|key| by_program.get(key)).flatten() {
            if let Fate::Ran { outcomes, .. } = Arc::make_mut(&mut work.fate) {
                outcomes[*case].clone_from(outcome);
            }
        }
    }
}

/// The files that the student wrote. The course's are left out, since they may be secret and are not at fault.
pub fn own_sources<'a>(recipe: &'a Recipe, runner: &Runner<'_>) -> OwnSources<'a> {
    let provided = &runner.assignment.rules.provided;
    let test_files = runner.assignment.tests.iter().flat_map(|tests| &tests.files);
    let built_with = test_files.filter(|file| recipe.shared.is_some() && file.path == recipe.sources.main);
    let of_test: HashSet<&String> = built_with.flat_map(|file| file.files.keys()).collect();
    let is_own = |(name, bytes): &(&String, &Vec<u8>)| {
        !of_test.contains(name) && !provided.iter().any(|file| name.ends_with(&file.name) && file.bytes == **bytes)
    };
    OwnSources::of(recipe.files.iter().filter(is_own).map(|(name, bytes)| (name.as_str(), bytes.as_slice())))
}
