//! From the score that the cases gave to the final one: broken rules, marks, lateness, extensions, late days
//! and overrides.

mod adjustments;
mod late;
mod late_days;
pub mod marks;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use adjustments::Adjustments;
pub use late::LatePolicy;
use late::Lateness;
pub use late_days::{Account, Allowance, LateDays, Spending};
use marks::Marks;
use serde::{Deserialize, Serialize};

use crate::intake::{Arrival, HandIn};
use crate::model::mark::Mark;
use crate::model::points::Points;
use crate::model::score_line::{Adjustment, Deduction, Source};
use crate::text::escape::one_line;
use crate::text::phrases::{count, list};

const TIMES_NEEDED: &str = "times are needed, and Canvas's download has only a late flag. Canvas shows each time in \
    SpeedGrader, and its Submissions API gives them all as `submitted_at`. Put them in a CSV file with the headings \
    student,time, name it with `arrivals`, and grade again";

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub late: Option<LatePolicy>,
    /// It is there when the term has late days, and the assignment a due date.
    pub allowance: Option<Allowance>,
    pub adjustments: Adjustments,
    pub marks: Marks,
}

/// How late a student's work is, and what that did to their late days.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    /// After any extension, and before late days. It is `None` for work that has a late flag and no time.
    pub days_late: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub late_days: Option<Spending>,
    /// Why the score may yet change through late days. The student may read it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provisional: Option<String>,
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
    ) -> (Option<Points>, Vec<Adjustment>, Timing) {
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
        }
        let (before, overridden) = (tally.score, self.adjustments.score(who));
        let (timing, paid_for) = self.spend_late_days(who, if overridden.is_some() { Points::ZERO } else { before });
        if raw.is_some() {
            self.charge_lateness(who, &mut tally);
        }
        if let Some(Spending { used: used @ 1.., .. }) = timing.late_days {
            tally.set(Source::LateDays, paid_for, format!("{} used", count(used.into(), "late day")));
        }
        if let Some(score) = overridden {
            tally.set(Source::Override, score.value, score.reason.clone());
        }
        ((raw.is_some() || overridden.is_some()).then_some(tally.score), tally.steps, timing)
    }

    /// After any extension.
    fn lateness(&self, who: &HandIn) -> Lateness {
        let extension = self.adjustments.extension(who).map(|granted| granted.value);
        match &self.late {
            Some(late) => late.judge(who.arrival, extension),
            None if who.arrival == Arrival::Late && extension.is_none() => Lateness::Undecided(
                "the platform marks them late, but the assignment has no `late` key, such as late = { flat = 10 }",
            ),
            None => Lateness::OnTime,
        }
    }

    fn days_late(&self, who: &HandIn) -> Option<u32> {
        match self.lateness(who) {
            Lateness::Costs { days, .. } => days,
            Lateness::Undecided(_) if who.arrival == Arrival::Late => None,
            _ => Some(0),
        }
    }

    /// `at_stake` is the score that lateness can lower. Also returns what is left of it, once the days are spent.
    fn spend_late_days(&self, who: &HandIn, at_stake: Points) -> (Timing, Points) {
        let days_late = self.days_late(who);
        let Some((late, allowance)) = self.late.as_ref().zip(self.allowance.as_ref()) else {
            return (Timing { days_late, ..Timing::default() }, at_stake);
        };
        let score_with = |spent: u16| match days_late {
            Some(days) => Some((at_stake - late.cost(days.saturating_sub(spent.into()))).max(Points::ZERO)),
            None => (at_stake == Points::ZERO).then_some(Points::ZERO),
        };
        let (spending, provisional) = allowance.spend(&who.id, score_with);
        (Timing { days_late, late_days: Some(spending), provisional }, score_with(spending.used).unwrap_or_default())
    }

    /// The whole penalty comes first, so that a report shows what an extension gave back.
    fn charge_lateness(&self, who: &HandIn, tally: &mut Tally) {
        let judge = |extension| self.late.as_ref().map_or(Lateness::OnTime, |late| late.judge(who.arrival, extension));
        let (before, extension) = (tally.score, self.adjustments.extension(who));
        match judge(None) {
            Lateness::Costs { cost, reason, .. } => tally.set(Source::Late, before - cost, reason),
            Lateness::Undecided(why) if who.arrival != Arrival::Unknown && extension.is_none() => {
                tally.set(Source::Late, before, format!("no penalty could be set: {why}"));
            }
            _ => {}
        }
        let Some(extension) = extension else { return };
        let (cost, detail) = match judge(Some(extension.value)) {
            Lateness::Costs { cost, reason, .. } => (cost, format!(" (still {reason})")),
            _ if who.arrival == Arrival::Late => (Points::ZERO, " (the platform gives no time to check it by)".into()),
            _ => (Points::ZERO, String::new()),
        };
        tally.set(Source::Extension, before - cost, format!("{}{detail}", extension.reason));
    }

    /// For staff: why the late days of earlier assignments are not all counted.
    pub fn uncounted_days(&self) -> impl Iterator<Item = String> {
        self.allowance.iter().flat_map(|allowance| allowance.warnings.clone())
    }

    /// For staff: whose lateness the policy cannot judge and why, and whose team may be mistyped.
    pub fn warnings(&self, class: &[HandIn]) -> Vec<String> {
        let mut undecided: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        let mut flagged = Vec::new();
        for who in class {
            let why = match self.lateness(who) {
                _ if self.allowance.is_some() && self.days_late(who).is_none() => {
                    flagged.push(&who.id);
                    continue;
                }
                Lateness::Undecided(why) => why,
                _ => continue,
            };
            undecided.entry(why).or_default().push(&who.id);
        }
        let warning = |(why, ids)| one_line(format!("no late penalty could be set for {}: {why}", list(ids)));
        let warnings = undecided.into_iter().map(warning).chain(self.adjustments.encoding_warning.clone());
        let untimed = |ids| one_line(format!("no late day could be spent for {}: {TIMES_NEEDED}", list(ids)));
        warnings.chain((!flagged.is_empty()).then(|| untimed(flagged))).chain(mistyped_teams(class)).collect()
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
