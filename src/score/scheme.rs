//! What each case and each group is worth.
//!
//! A group with points of its own is one pot, and all other cases share the pot that is left. A pot is rounded once,
//! on its total, and that total is then handed out to its cases, so the parts always add up.

use std::collections::BTreeMap;

use crate::model::points::Points;
use crate::model::score_line::{GroupRule, GroupTally, ScoreLine, Scoring, Source};
use crate::text::phrases::list;

/// Weights and credits are counted in whole millionths, so that the order of a sum cannot change a score.
const MILLION: i128 = 1_000_000;

fn millionths(number: f64) -> i128 {
    (number * 1e6).round() as i128
}

pub struct Scheme {
    /// Sorted by name.
    groups: Vec<Group>,
    pots: Vec<Pot>,
    weights: Vec<i128>,
    /// What the groups with points leave of the assignment's.
    left: Points,
    /// Configured groups that hold no case.
    unused: Vec<String>,
}

struct Group {
    name: String,
    rule: GroupRule,
    cases: Vec<usize>,
}

struct Pot {
    points: Points,
    is_extra: bool,
    /// A group's cases stand together.
    cases: Vec<usize>,
}

/// What one case gave, and what it could have given.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share {
    pub earned: Points,
    pub possible: Points,
}

impl Scheme {
    /// `cases` gives the name and the weight of each.
    pub fn new<'a>(
        points: Points,
        rules: &BTreeMap<String, GroupRule>,
        cases: impl IntoIterator<Item = (&'a str, f64)>,
    ) -> Self {
        let (mut members, mut weights) = (BTreeMap::<&str, Vec<usize>>::new(), Vec::new());
        for (index, (name, weight)) in cases.into_iter().enumerate() {
            let mut outwards = std::iter::successors(Some(name), |name| Some(name.rsplit_once('/')?.0));
            let folder = name.rsplit_once('/').map_or("", |(folder, _)| folder);
            members.entry(outwards.find(|group| rules.contains_key(*group)).unwrap_or(folder)).or_default().push(index);
            weights.push(millionths(weight));
        }
        let unused = rules.keys().filter(|name| !members.contains_key(name.as_str())).cloned().collect();
        let group = |(name, cases): (&str, _)| Group {
            name: name.into(),
            rule: rules.get(name).copied().unwrap_or_default(),
            cases,
        };
        let groups: Vec<Group> = members.into_iter().map(group).collect();

        let left = points - rules.values().filter(|rule| !rule.extra).filter_map(|rule| rule.points).sum();
        let own_pot = |group: &Group| {
            Some(Pot { points: group.rule.points?, is_extra: group.rule.extra, cases: group.cases.clone() })
        };
        let sharing = groups.iter().filter(|group| group.rule.points.is_none()).flat_map(|group| group.cases.clone());
        let shared = Pot { points: left, is_extra: false, cases: sharing.collect() };
        let pots = groups.iter().filter_map(own_pot).chain([shared]).filter(|pot| !pot.cases.is_empty()).collect();
        Self { groups, pots, weights, left, unused }
    }

    /// What these cases can earn without extra credit. It is less than the assignment's points where a kit or `--case`
    /// leaves out a whole group that has points of its own.
    pub fn full_points(&self) -> Points {
        if self.weights.is_empty() {
            return self.left;
        }
        self.pots.iter().filter(|pot| !pot.is_extra).map(|pot| pot.points).sum()
    }

    pub fn unused_groups(&self) -> &[String] {
        &self.unused
    }

    fn sharing_cases(&self) -> impl Iterator<Item = usize> {
        self.groups.iter().filter(|group| group.rule.points.is_none()).flat_map(|group| group.cases.iter().copied())
    }

    /// Why a whole class cannot be scored by it, in words that follow the assignment's name.
    pub fn fault(&self) -> Option<String> {
        let has_weight = self.sharing_cases().any(|case| self.weights[case] > 0);
        let names = || list(self.groups.iter().map(|group| &group.name).filter(|name| !name.is_empty()));
        if let Some(name) = self.unused.first() {
            Some(format!(
                "no case is in the group {name} of `groups`; mend its name. The cases' groups are {}",
                names()
            ))
        } else if has_weight || self.weights.is_empty() || self.left == Points::ZERO {
            None
        } else if self.groups.iter().all(|group| group.rule.points.is_none()) {
            Some("every case has weight 0, so nothing can be scored; give one a weight in its case.toml".into())
        } else {
            Some(format!("its groups leave {} points that no case can earn; mend `points` or `groups`", self.left))
        }
    }

    /// The groups whose cases have weight but can earn nothing, since other groups take all the points.
    pub fn worthless_groups(&self) -> Vec<&str> {
        let is_worthless = |group: &&Group| {
            self.left == Points::ZERO
                && group.rule.points.is_none()
                && group.cases.iter().any(|case| self.weights[*case] > 0)
        };
        self.groups.iter().filter(is_worthless).map(|group| group.name.as_str()).collect()
    }

    /// One for each case. A case beyond the end of `credits` has earned nothing.
    pub fn shares(&self, credits: &[f64]) -> Vec<Share> {
        let mut counted = vec![0; self.weights.len()];
        for group in &self.groups {
            let is_void = group.rule.scoring == Scoring::All && passed(group, credits) < group.cases.len();
            for &case in group.cases.iter().filter(|_| !is_void) {
                counted[case] = credits.get(case).map_or(0, |credit| millionths(*credit));
            }
        }
        let mut shares = vec![Share::default(); self.weights.len()];
        for pot in &self.pots {
            // A kit may hold only cases of weight 0, which then count alike.
            let is_weighted = pot.cases.iter().any(|case| self.weights[*case] > 0);
            let weight = |case: usize| if is_weighted { self.weights[case] } else { 1 };
            let won: Vec<i128> = pot.cases.iter().map(|&case| weight(case) * counted[case]).collect();
            let lost: Vec<i128> = pot.cases.iter().map(|&case| weight(case) * (MILLION - counted[case])).collect();
            let earned = pot.points.share(won.iter().sum(), won.iter().chain(&lost).sum());
            let parts = hand_out(earned, &won).zip(hand_out(pot.points - earned, &lost));
            for (&case, (earned, lost)) in pot.cases.iter().zip(parts) {
                shares[case] = Share { earned, possible: earned + lost };
            }
        }
        shares
    }

    /// One for each group. Without any case, one line gives all the points, for the rules to take from.
    pub fn lines(&self, credits: &[f64]) -> Vec<ScoreLine> {
        if self.weights.is_empty() {
            let (reason, earned, possible) = ("to start from".into(), self.left, self.left);
            return vec![ScoreLine { source: Source::Group, reason, earned, possible, group: None }];
        }
        let shares = self.shares(credits);
        let line = |group: &Group| {
            let (GroupRule { scoring, extra, .. }, own) = (group.rule, group.cases.iter().map(|case| shares[*case]));
            ScoreLine {
                source: Source::Group,
                reason: group.name.clone(),
                earned: own.clone().map(|share| share.earned).sum(),
                possible: own.map(|share| share.possible).sum(),
                group: Some(GroupTally { passed: passed(group, credits), cases: group.cases.len(), scoring, extra }),
            }
        };
        self.groups.iter().map(line).collect()
    }
}

fn passed(group: &Group, credits: &[f64]) -> usize {
    group.cases.iter().filter(|case| credits.get(**case).is_some_and(|credit| *credit >= 1.0)).count()
}

/// Splits `total` in proportion to `parts`. Rounding the running sum leaves no hundredth over.
fn hand_out(total: Points, parts: &[i128]) -> impl Iterator<Item = Points> {
    let whole = parts.iter().sum();
    parts.iter().scan((0, Points::ZERO), move |(so_far, given), part| {
        *so_far += part;
        let before = std::mem::replace(given, total.share(*so_far, whole));
        Some(*given - before)
    })
}
