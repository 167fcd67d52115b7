//! From judgements and policy to the lines of a score. Nothing here runs a program, so scoring again is quick.

pub mod policy;
mod scheme;
#[cfg(test)]
mod tests;

use policy::{Policy, Timing};
pub use scheme::Scheme;

use crate::intake::HandIn;
use crate::model::mark::Mark;
use crate::model::points::Points;
use crate::model::score_line::{Adjustment, Deduction, ScoreLine};

pub struct Score {
    /// What the cases alone gave.
    pub raw: Option<Points>,
    pub total: Option<Points>,
    /// They add up to `total`: first the groups, then one for each of `adjustments`.
    pub lines: Vec<ScoreLine>,
    pub adjustments: Vec<Adjustment>,
    pub timing: Timing,
}

/// `credits` has the credit for each case, and is `None` for a student whose work could not be judged.
pub fn score(
    scheme: &Scheme,
    credits: Option<&[f64]>,
    deductions: &[Deduction],
    marks: &[Mark],
    who: &HandIn,
    policy: &Policy,
) -> Score {
    let mut lines = credits.map(|credits| scheme.lines(credits)).unwrap_or_default();
    let raw = credits.map(|_| lines.iter().map(|line| line.earned).sum());
    let (total, adjustments, timing) = policy.apply(who, deductions, marks, raw);
    lines.extend(adjustments.iter().map(Adjustment::line));
    Score { raw, total, lines, adjustments, timing }
}
