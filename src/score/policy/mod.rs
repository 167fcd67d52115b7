//! From the score that the cases gave to the final one: broken rules, marks, lateness, extensions and overrides.

mod adjustments;
mod late;
pub mod marks;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use adjustments::Adjustments;
pub use late::LatePolicy;
use late::Lateness;
use marks::Marks;

use crate::intake::{Arrival, HandIn};
use crate::model::mark::Mark;
use crate::model::points::Points;
use crate::model::score_line::{Adjustment, Deduction, Source};
use crate::text::escape::one_line;
use crate::text::phrases::list;

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub late: Option<LatePolicy>,
    pub adjustments: Adjustments,
    pub marks: Marks,
}

/// A score and the steps to it, which therefore always add up.
struct Tally {
    score: Points,
    steps: Vec<Adjustment>,
}

impl Tally {
    fn set(&mut self, kind: Source, score: Points, reason: String) {
        let score = score.max(Points::ZERO);
        self.steps.push(Adjustment { kind, points: score - self.score, reason });
        self.score = score;
    }
}

impl Policy {
    /// The final score, never below 0, and the changes that lead to it. A student with no score gets one only
    /// through an override.
    pub fn apply(
        &self,
        who: &HandIn,
        broken: &[Deduction],
        marks: &[Mark],
        raw: Option<Points>,
    ) -> (Option<Points>, Vec<Adjustment>) {
        let mut tally = Tally { score: raw.unwrap_or_default(), steps: Vec::new() };
        if raw.is_some() {
            for rule in broken.iter().filter(|rule| rule.penalty > Points::ZERO) {
                tally.set(rule.kind, tally.score - rule.penalty, rule.reason.clone());
            }
            // Gains come first, so that the floor of 0 cuts only the sum, whatever the order of the marks.
            let mut worth: Vec<_> = marks.iter().filter_map(|mark| Some((mark.points?, mark))).collect();
            worth.sort_by_key(|(points, _)| *points < Points::ZERO);
            for (points, mark) in worth {
                tally.set(Source::Mark, tally.score + points, mark.reason());
            }
            self.charge_lateness(who, &mut tally);
        }
        let overridden = self.adjustments.score(who);
        if let Some(score) = overridden {
            tally.set(Source::Override, score.value, score.reason.clone());
        }
        ((raw.is_some() || overridden.is_some()).then_some(tally.score), tally.steps)
    }

    /// The whole penalty comes first, so that a report shows what an extension gave back.
    fn charge_lateness(&self, who: &HandIn, tally: &mut Tally) {
        let judge = |extension| self.late.as_ref().map_or(Lateness::OnTime, |late| late.judge(who.arrival, extension));
        let (before, extension) = (tally.score, self.adjustments.extension(who));
        match judge(None) {
            Lateness::Costs(cost, reason) => tally.set(Source::Late, before - cost, reason),
            Lateness::Undecided(why) if who.arrival != Arrival::Unknown && extension.is_none() => {
                tally.set(Source::Late, before, format!("no penalty could be set: {why}"));
            }
            _ => {}
        }
        let Some(extension) = extension else { return };
        let (cost, detail) = match judge(Some(extension.value)) {
            Lateness::Costs(cost, reason) => (cost, format!(" (still {reason})")),
            _ if who.arrival == Arrival::Late => (Points::ZERO, " (the platform gives no time to check it by)".into()),
            _ => (Points::ZERO, String::new()),
        };
        tally.set(Source::Extension, before - cost, format!("{}{detail}", extension.reason));
    }

    /// For staff: whose lateness the policy cannot judge and why, and whose team may be mistyped.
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
        let warnings = undecided.into_iter().map(warning).chain(self.adjustments.encoding_warning.clone());
        warnings.chain(mistyped_teams(class)).collect()
    }
}

/// A slip in a team's name leaves a member alone, and graded without the team's work.
fn mistyped_teams(class: &[HandIn]) -> Vec<String> {
    let mut teams: BTreeMap<&String, Vec<&String>> = BTreeMap::new();
    class.iter().for_each(|who| who.team.iter().for_each(|team| teams.entry(team).or_default().push(&who.id)));
    // Teams that are told apart by a number or by a letter of its own are all one slip from each other.
    let stem = |name: &str| {
        let words = name.split(|letter: char| !letter.is_alphabetic()).filter(|word| word.chars().count() > 1);
        words.collect::<String>().to_lowercase()
    };
    let bare = |name: &str| name.chars().filter(|letter| letter.is_alphanumeric()).collect::<String>().to_lowercase();
    let is_slip = |one: &str, other: &str| match strsim::osa_distance(&bare(one), &bare(other)) {
        0 => one != other,
        slips => slips == 1 && stem(one) != stem(other),
    };
    let warning = |(team, members): (&&String, &Vec<&String>)| {
        let [member] = members[..] else { return None };
        let other = teams.keys().find(|other| is_slip(team, other))?;
        Some(one_line(format!(
            "{member} is alone in the team \"{team}\", whose name is close to \"{other}\"; check it"
        )))
    };
    teams.iter().filter_map(warning).collect()
}
