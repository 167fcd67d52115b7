//! The days that a student may be late for free in the course of a term.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::model::points::Points;
use crate::text::phrases::list;

/// The key `late_days`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { budget = 5, per_assignment = 2 }")]
pub struct LateDays {
    pub budget: u16,
    per_assignment: Option<u16>,
}

/// What a student has spent of the budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Account {
    pub spent: u16,
    /// The student may turn out to have spent another number of days.
    pub is_uncertain: bool,
}

/// The late days that a class brings to one assignment.
#[derive(Clone, Debug)]
pub struct Allowance {
    pub rule: LateDays,
    /// The assignments that were due earlier, and whose days `accounts` does not count.
    pub uncounted: Vec<String>,
    /// By the student's id. Anyone else has spent nothing.
    pub accounts: HashMap<String, Account>,
    /// For staff: why days are not counted.
    pub warnings: Vec<String>,
}

/// What an assignment did to a student's late days.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spending {
    pub used: u16,
    /// After this assignment and those that were due before it.
    pub left: u16,
}

impl Allowance {
    fn account(&self, id: &str) -> Account {
        self.accounts.get(id).copied().unwrap_or_default()
    }

    /// Spends the fewest days that give the highest score, so a day that gains nothing is kept. `score_with` gives the
    /// score for a number of days, and is `None` for work that is late by an unknown time. Also says why the score is
    /// provisional, if it is, in words that the student may read.
    pub(super) fn spend(&self, id: &str, score_with: impl Fn(u16) -> Option<Points>) -> (Spending, Option<String>) {
        let (LateDays { budget, per_assignment }, account) = (self.rule, self.account(id));
        let (left, most) = (budget.saturating_sub(account.spent), per_assignment.unwrap_or(budget).min(budget));
        let used = (0..=left.min(most)).max_by_key(|&days| (score_with(days), Reverse(days))).unwrap_or(0);
        let doubt = if !self.uncounted.is_empty() {
            Some(format!("the late days of {} have not been counted yet", list(&self.uncounted)))
        } else if score_with(0).is_none() && most > 0 && (left > 0 || account.is_uncertain) {
            Some("late days cannot be spent until the time of hand-in is known".into())
        } else if account.is_uncertain && score_with(most) != score_with(0) {
            Some("it is not known yet how many late days were spent before".into())
        } else {
            None
        };
        (Spending { used, left: left - used }, doubt)
    }
}
