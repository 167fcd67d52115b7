//! From the score that the cases gave to the final one: broken rules, lateness, extensions and overrides.

mod adjustments;
mod dates;
mod late;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use adjustments::Adjustments;
pub use late::LatePolicy;
use late::Lateness;
use serde::{Deserialize, Serialize};

use crate::intake::{Arrival, BrokenRule, HandIn};
use crate::model::points::Points;
use crate::text::escape::one_line;
use crate::text::phrases::list;

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub late: Option<LatePolicy>,
    /// For each broken hand-in rule.
    pub rule_penalty: Points,
    pub adjustments: Adjustments,
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Adjustment {
    pub kind: AdjustmentKind,
    /// The signed change.
    pub points: Points,
    pub reason: String,
}

#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum AdjustmentKind {
    HandIn,
    Late,
    Extension,
    Override,
}

impl Adjustment {
    /// The reason, after the kind of change where staff wrote it and it need not say so.
    pub fn label(&self) -> String {
        match self.kind {
            AdjustmentKind::HandIn | AdjustmentKind::Late => self.reason.clone(),
            AdjustmentKind::Extension => format!("extension: {}", self.reason),
            AdjustmentKind::Override => format!("score set by staff: {}", self.reason),
        }
    }
}

/// A score and the steps to it, which therefore always add up.
struct Ledger {
    score: Points,
    steps: Vec<Adjustment>,
}

impl Ledger {
    fn set(&mut self, kind: AdjustmentKind, score: Points, reason: String) {
        let score = score.max(Points::ZERO);
        self.steps.push(Adjustment { kind, points: score - self.score, reason });
        self.score = score;
    }
}

impl Policy {
    /// The final score, never below 0, and the changes that lead to it. Only an override makes a score of none.
    pub fn apply(&self, who: &HandIn, broken: &[BrokenRule], raw: Option<Points>) -> (Option<Points>, Vec<Adjustment>) {
        let mut ledger = Ledger { score: raw.unwrap_or_default(), steps: Vec::new() };
        if raw.is_some() {
            for rule in broken.iter().filter(|_| self.rule_penalty > Points::ZERO) {
                ledger.set(AdjustmentKind::HandIn, ledger.score - self.rule_penalty, rule.to_string());
            }
            self.charge_lateness(who, &mut ledger);
        }
        let overridden = self.adjustments.score(who);
        if let Some(score) = overridden {
            ledger.set(AdjustmentKind::Override, score.value, score.reason.clone());
        }
        ((raw.is_some() || overridden.is_some()).then_some(ledger.score), ledger.steps)
    }

    /// The whole penalty comes first, so that a report shows what an extension gave back.
    fn charge_lateness(&self, who: &HandIn, ledger: &mut Ledger) {
        let judge = |extension| self.late.as_ref().map_or(Lateness::OnTime, |late| late.judge(who.arrival, extension));
        let (before, extension) = (ledger.score, self.adjustments.extension(who));
        match judge(None) {
            Lateness::Costs(cost, reason) => ledger.set(AdjustmentKind::Late, before - cost, reason),
            Lateness::Undecided(why) if who.arrival != Arrival::Unknown && extension.is_none() => {
                ledger.set(AdjustmentKind::Late, before, format!("no penalty could be set: {why}"));
            }
            _ => {}
        }
        let Some(extension) = extension else { return };
        let (cost, detail) = match judge(Some(extension.value)) {
            Lateness::Costs(cost, reason) => (cost, format!(" (still {reason})")),
            _ if who.arrival == Arrival::Late => (Points::ZERO, " (the platform gives no time to check it by)".into()),
            _ => (Points::ZERO, String::new()),
        };
        ledger.set(AdjustmentKind::Extension, before - cost, format!("{}{detail}", extension.reason));
    }

    /// For staff: whose lateness the policy cannot judge, and why.
    pub fn warnings(&self, class: &[HandIn]) -> Vec<String> {
        let mut undecided: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for who in class {
            let extension = self.adjustments.extension(who).map(|granted| granted.value);
            let why = match self.late.as_ref().map(|late| late.judge(who.arrival, extension)) {
                Some(Lateness::Undecided(why)) => why,
                None if who.arrival == Arrival::Late && extension.is_none() => {
                    "the platform marks them late, but the assignment has no `late` key, such as late = { flat = 10 }"
                }
                _ => continue,
            };
            undecided.entry(why).or_default().push(&who.id);
        }
        let warning = |(why, ids)| one_line(format!("no late penalty could be set for {}: {why}", list(ids)));
        undecided.into_iter().map(warning).chain(self.adjustments.encoding_warning.clone()).collect()
    }
}
