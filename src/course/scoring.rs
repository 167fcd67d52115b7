//! What the configuration says of scores and of late days. None of it needs an assignment's cases or programs.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::assignment::marks_file;
use super::file::{AssignmentKeys, TermKeys};
use super::tree::Tree;
use crate::model::points::Points;
use crate::score::policy::marks::Marks;
use crate::score::policy::{Adjustments, Allowance, LateDays, LatePolicy, Policy};

/// A rate in `[defaults]` may wait for an assignment's date, but an assignment's own rate may not. Returns warnings.
pub fn check_due_dates(
    assignments: &BTreeMap<String, AssignmentKeys>,
    defaults: &toml::Table,
    term: &TermKeys,
) -> Result<Vec<String>> {
    let has_default_rate = defaults.get("late").is_some_and(|late| late.get("per_day").is_some());
    let mut warnings = Vec::new();
    for (name, keys) in assignments.iter().filter(|(_, keys)| keys.due().is_none()) {
        let Some(late) = &keys.late else { continue };
        ensure!(
            has_default_rate || !late.has_daily_penalty(),
            "[assignments.{name}]: `per_day` needs a date, such as due = \"2026-10-31 20:00\""
        );
        if late.has_flat_penalty() && term.late_days.is_some() {
            warnings.push(format!(
                "no late day can be spent on {name}. That needs `due` in its `late`, and times of hand-in, which \
                 `arrivals` gives where the download has none"
            ));
        }
    }
    Ok(warnings)
}

/// How one assignment's verdicts become scores, and where those go. The paths are from the current folder.
pub struct Scoring {
    late: Option<LatePolicy>,
    allowance: Option<Allowance>,
    adjustments: Option<PathBuf>,
    marks: PathBuf,
    pub arrivals: Option<PathBuf>,
    /// What the gradebook calls the assignment.
    pub column: String,
}

impl Scoring {
    /// `earlier` are the assignments that are due before this one. It is `None` where this one has no due date.
    pub(super) fn new(
        name: &str,
        keys: &AssignmentKeys,
        late_days: Option<LateDays>,
        earlier: Option<Vec<String>>,
        tree: &Tree,
    ) -> Self {
        let locate = |path: &Option<PathBuf>| path.as_ref().map(|path| tree.locate(path));
        let allowance =
            |(rule, uncounted)| Allowance { rule, uncounted, accounts: HashMap::new(), warnings: Vec::new() };
        Self {
            late: keys.late.clone().map(|late| late.out_of(keys.points.unwrap_or(Points::HUNDRED))),
            allowance: late_days.zip(earlier).map(allowance),
            adjustments: locate(&keys.adjustments),
            marks: tree.locate(&marks_file(name, keys.marks.as_ref())),
            arrivals: locate(&keys.arrivals),
            column: keys.gradebook_column.clone().unwrap_or(name.into()),
        }
    }

    /// Reads the adjustments and the marks. The late days of earlier assignments are left for the term to count.
    pub fn policy(&self) -> Result<Policy> {
        Ok(Policy {
            late: self.late.clone(),
            allowance: self.allowance.clone(),
            adjustments: self.adjustments.as_deref().map(Adjustments::read).transpose()?.unwrap_or_default(),
            marks: Marks::read(&self.marks)?,
        })
    }

    /// The assignments whose late days are spent before this one's, in that order.
    pub fn earlier(&self) -> &[String] {
        self.allowance.as_ref().map_or(&[], |allowance| &allowance.uncounted)
    }

    /// The staff's files that the scores come from.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.adjustments.iter().chain([&self.marks]).chain(&self.arrivals).cloned()
    }
}
