//! One student's program for one target, once it has been graded.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::build::Recipe;
use crate::intake::HandIn;
use crate::judge::OwnSources;
use crate::plan::{Plan, Target};
use crate::run::{Outcome, Runner, Submission};
use crate::store::digest::Digest;

pub struct GradedProgram<'a> {
    hand_in: &'a HandIn,
    pub target: &'a Target,
    /// The key of its recipe.
    pub key: Digest,
    /// The outcomes of all the plan's cases. The program's own are at `target.cases()`.
    pub outcomes: &'a [Outcome],
}

impl<'a> GradedProgram<'a> {
    pub fn of(hand_in: &'a HandIn, submission: &'a Submission, plan: &'a Plan, target: usize) -> Option<Self> {
        let key = submission.programs.get(target).copied().flatten().filter(|_| !submission.outcomes.is_empty())?;
        let target = &plan.targets[target];
        // A project's own commands build and start it, so it cannot be built or started in another way.
        target.rules.submit.is_none().then_some(Self { hand_in, target, key, outcomes: &submission.outcomes })
    }

    /// Identical submissions have the same programs, which are given once.
    pub fn distinct(hand_ins: &'a [HandIn], submissions: &'a [Submission], plan: &'a Plan) -> Vec<Self> {
        let of_one = |(hand_in, submission)| {
            (0..plan.targets.len()).filter_map(move |target| Self::of(hand_in, submission, plan, target))
        };
        let mut seen = HashSet::new();
        hand_ins.iter().zip(submissions).flat_map(of_one).filter(|program| seen.insert(program.key)).collect()
    }

    pub fn recipe(&self, runner: &Runner<'_>) -> Result<Recipe> {
        runner.reopen(self.target, self.hand_in, self.key)
    }
}

/// Each change has the key of a program's recipe, the place of a case in the plan, and the outcome to put there.
pub fn replace_outcomes(submissions: &mut [Submission], changes: Vec<(Digest, usize, Outcome)>) {
    let mut by_program = HashMap::<Digest, Vec<_>>::new();
    changes.into_iter().for_each(|(key, case, outcome)| by_program.entry(key).or_default().push((case, outcome)));
    for Submission { programs, outcomes, .. } in submissions.iter_mut().filter(|one| !one.outcomes.is_empty()) {
        for (case, outcome) in programs.iter().flatten().filter_map(|key| by_program.get(key)).flatten() {
            outcomes[*case].clone_from(outcome);
        }
    }
}

pub fn own_sources<'a>(recipe: &'a Recipe, target: &Target) -> OwnSources<'a> {
    let files = recipe.files.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()));
    OwnSources::of(files.filter(|(name, bytes)| target.is_own(name, bytes)))
}
