//! From all that a download holds to the attempts that are graded for each student.

mod arrivals;
mod choice;
mod joining;
mod teams;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use choice::Counting;
use serde::Serialize;

use self::teams::Teams;
use super::hand_in::HandIn;
use super::rules::Rules;
use crate::text::escape::one_line;
use crate::text::phrases::list;
use crate::text::sheet::Sheet;

/// The assignment's keys `attempts`, `teams` and `arrivals`. The two files count in a fingerprint by what they do to
/// each student, so their paths are left out.
#[derive(Clone, Debug, Default, Serialize)]
pub struct AttemptRules {
    pub counting: Counting,
    #[serde(skip)]
    pub teams: Option<PathBuf>,
    #[serde(skip)]
    pub arrivals: Option<PathBuf>,
}

impl AttemptRules {
    /// Leaves each student with the attempts to grade, and adds the team members who handed in nothing. Returns warnings.
    pub fn settle(&self, entries: &mut Vec<HandIn>, rules: &Rules) -> Result<Vec<String>> {
        let mut warnings = with_sheet(self.arrivals.as_deref(), "arrivals", |sheet| arrivals::apply(sheet, entries))?;
        warnings.extend(with_sheet(self.teams.as_deref(), "teams", |sheet| Ok(Teams::parse(sheet)?.share(entries)))?);
        let mut undated = BTreeSet::new();
        for entry in entries {
            let attempts = entry.separate_attempts();
            let team =
                entry.team.clone().filter(|_| self.counting == Counting::Latest && !choice::are_dated(&attempts));
            let counting = if team.is_some() { Counting::Best } else { self.counting };
            undated.extend(team.filter(|_| attempts.len() > 1));
            entry.replace_attempts(choice::candidates(attempts, counting, rules));
        }
        if !undated.is_empty() {
            warnings.push(one_line(format!(
                "no times tell which hand-in is the latest, so the best counts for the teams {}. Give times with \
                 `arrivals`, or set attempts = \"best\"",
                list(undated)
            )));
        }
        Ok(warnings)
    }

    /// For looking at one program of each student without grading, so the latest stands in for the best.
    pub fn settle_on_latest(&self, entries: &mut Vec<HandIn>, rules: &Rules) -> Result<Vec<String>> {
        let warnings = Self { counting: Counting::Latest, ..self.clone() }.settle(entries, rules)?;
        for entry in entries.iter_mut().filter(|entry| !entry.other_attempts.is_empty()) {
            let is_dated = choice::are_dated(&entry.separate_attempts());
            entry.other_attempts.clear();
            if is_dated {
                entry.notes.push("`grade` also tries the attempts apart, and counts the best.".into());
                continue;
            }
            // The last note says that this attempt is the best, which only grading them all could show.
            entry.notes.pop();
            entry
                .notes
                .push("The team has several hand-ins and no times, so this may not be the one that counts.".into());
        }
        Ok(warnings)
    }

    /// For comparing students, who each keep their own latest program and are marked with their team.
    pub fn settle_for_comparison(&self, entries: &mut Vec<HandIn>, rules: &Rules) -> Result<Vec<String>> {
        Self::default().settle_on_latest(entries, rules)?;
        with_sheet(self.teams.as_deref(), "teams", |sheet| {
            let shared = Teams::parse(sheet)?.mark(entries);
            entries.extend(shared);
            entries.sort_by(|one, other| one.id.cmp(&other.id));
            Ok(Vec::new())
        })
    }
}

/// Names the file in every error and warning of `apply`.
fn with_sheet(
    path: Option<&Path>,
    what: &str,
    apply: impl FnOnce(&Sheet) -> Result<Vec<String>>,
) -> Result<Vec<String>> {
    let Some(path) = path else { return Ok(Vec::new()) };
    let read = || -> Result<Vec<String>> {
        let sheet = Sheet::parse(&std::fs::read(path)?)?;
        let warnings = apply(&sheet)?.into_iter().chain(sheet.encoding_warning());
        Ok(warnings.map(|rest| one_line(format!("{} {rest}", path.display()))).collect())
    };
    read().with_context(|| format!("cannot use the {what} in {}", path.display()))
}
