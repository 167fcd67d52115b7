//! Whose score moved since the last grading, and why.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use serde::Deserialize;

use super::style::STRONG;
use crate::model::judgement::Verdict;
use crate::model::mark::Mark;
use crate::model::points::Points;
use crate::model::score_line::{Adjustment, GroupRule, Source};
use crate::results::{self, CaseInfo, Results, Setup, Status, Student};
use crate::store::digest::Digest;
use crate::text::escape::one_line;
use crate::text::phrases::{count, list};

const UPGRADE: &str = "grader's version (docs/upgrading.md says what can move a score)";

/// The little of an earlier `results.json` that explains a change, so that it fits in memory beside the new results.
#[derive(Deserialize)]
pub struct Earlier {
    assignment: String,
    grader_version: String,
    max_score: Points,
    setup: Setup,
    #[serde(default)]
    groups: BTreeMap<String, GroupRule>,
    cases: Vec<CaseInfo>,
    students: Vec<EarlierStudent>,
}

#[derive(Deserialize)]
struct EarlierStudent {
    id: String,
    status: Status,
    score: Option<Points>,
    adjustments: Vec<Adjustment>,
    #[serde(default)]
    marks: Vec<Mark>,
    digest: Option<Digest>,
    attempt: Option<usize>,
    team: Option<String>,
    cases: Vec<EarlierRun>,
}

#[derive(Deserialize)]
struct EarlierRun {
    verdict: Verdict,
    credit: Option<f64>,
}

impl Earlier {
    /// `None` when the folder has no results that can be read.
    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_reader(BufReader::with_capacity(1 << 16, File::open(folder.join(results::FILE_NAME)).ok()?))
            .ok()
    }

    pub fn lost_marks(&self, now: &Results) -> Option<String> {
        let marks = self.students.iter().map(|student| (&student.id, &student.marks));
        now.lost_marks(marks).filter(|_| self.assignment == now.assignment)
    }

    pub fn ids(&self) -> Vec<&str> {
        self.students.iter().map(|student| student.id.as_str()).collect()
    }
}

/// For the terminal.
pub fn text(earlier: &Earlier, now: &Results) -> String {
    if earlier.assignment != now.assignment {
        return String::new();
    }
    let regrade = Regrade::new(earlier, now);
    let mut before: HashMap<&str, &EarlierStudent> = earlier.ids().into_iter().zip(&earlier.students).collect();
    let mut moves = Vec::new();
    for student in &now.students {
        match before.remove(student.id.as_str()) {
            Some(old) if old.score == student.score => {}
            Some(old) => moves.push((&student.id, old.score, student.score, regrade.reasons(old, student).join("; "))),
            None => moves.push((&student.id, None, student.score, "new submission".into())),
        }
    }
    let gone = earlier.students.iter().filter(|old| before.contains_key(old.id.as_str()));
    moves.extend(gone.map(|old| (&old.id, old.score, None, "no longer among the submissions".into())));
    if moves.is_empty() {
        return "\nNo score has moved since the last grading.\n".into();
    }
    let mut text = format!("\n{STRONG}{} moved since the last grading{STRONG:#}\n", count(moves.len(), "score"));
    let width = moves.iter().map(|(id, ..)| one_line(id).chars().count()).max().unwrap_or(0).min(40);
    for (id, from, to, why) in moves {
        let [from, to] = [from, to].map(|score| score.map_or("-".into(), |score| format!("{score:.2}")));
        text += &format!("  {:width$}  {from:>6} → {to:>6}  {}\n", one_line(id), one_line(why));
    }
    text
}

struct Regrade<'a> {
    earlier: &'a Earlier,
    now: &'a Results,
    /// For each of today's cases, its place and its form in the earlier results.
    twins: Vec<Option<(usize, &'a CaseInfo)>>,
    /// What changed in the worth of the cases, which touches everyone who was run.
    reweighing: Vec<String>,
}

fn naming(what: &str, names: &[&str]) -> Option<String> {
    (!names.is_empty()).then(|| format!("{what} {}", list(names)))
}

impl<'a> Regrade<'a> {
    fn new(earlier: &'a Earlier, now: &'a Results) -> Self {
        let by_name: HashMap<&str, _> =
            earlier.cases.iter().enumerate().map(|(at, case)| (&*case.name, (at, case))).collect();
        let twins: Vec<_> = now.cases.iter().map(|case| by_name.get(&*case.name).copied()).collect();
        let (mut added, mut reweighed) = (Vec::new(), Vec::new());
        for (case, twin) in now.cases.iter().zip(&twins) {
            match twin {
                None => added.push(&*case.name),
                Some((_, old)) if old.weight != case.weight => reweighed.push(&*case.name),
                Some(_) => {}
            }
        }
        let kept: HashSet<&str> = now.cases.iter().map(|case| &*case.name).collect();
        let removed: Vec<&str> =
            earlier.cases.iter().map(|case| &*case.name).filter(|name| !kept.contains(name)).collect();
        let reweighing = [
            naming("new case", &added),
            naming("removed case", &removed),
            naming("changed weight of", &reweighed),
            (earlier.groups != now.groups).then(|| "changed groups".into()),
            (earlier.max_score != now.max_score)
                .then(|| format!("points changed from {} to {}", earlier.max_score, now.max_score)),
        ];
        Self { earlier, now, twins, reweighing: reweighing.into_iter().flatten().collect() }
    }

    fn reasons(&self, old: &EarlierStudent, new: &Student) -> Vec<String> {
        let has_new_files = !self.is_upgrade()
            && self.now.setup.differences(&self.earlier.setup, "").iter().any(|name| name == "provided");
        let mut reasons = match (old.status, new.status) {
            (Status::Ungraded, now) if now != Status::Ungraded => vec!["was ungraded".into()],
            (was, Status::Ungraded) if was != Status::Ungraded => vec!["could not be graded this time".into()],
            _ if old.digest != new.digest && old.team != new.team => vec!["changed team".into()],
            _ if old.digest != new.digest && old.attempt != new.attempt => vec!["another attempt counts".into()],
            (Status::NoSubmission, now) if now != Status::NoSubmission => vec!["new submission".into()],
            _ if old.digest != new.digest && has_new_files => vec!["changed provided files, or submission".into()],
            _ if old.digest != new.digest && self.is_upgrade() => {
                vec![format!("changed submission, or {UPGRADE}")]
            }
            _ if old.digest != new.digest => vec!["changed submission".into()],
            (was, now) if was != now => {
                let cause = self.setup_change(new).unwrap_or("with nothing changed".into());
                vec![format!("went from {was} to {now}, {cause}")]
            }
            _ => self.changed_verdicts(old, new),
        };
        if old.status == Status::Graded && new.status == Status::Graded {
            reasons.extend(self.reweighing.iter().cloned());
        }
        // The points of an override, or of a penalty that stops at 0, follow from the raw score.
        let is_explained = !reasons.is_empty();
        let is_in = |step: &Adjustment, steps: &[Adjustment]| {
            steps.iter().any(|other| other.label() == step.label() && (is_explained || other.points == step.points))
        };
        let added = new.adjustments.iter().filter(|step| !is_in(step, &old.adjustments));
        reasons.extend(added.map(|step| format!("adjustment {:+} ({})", step.points, step.label())));
        let dropped = old.adjustments.iter().filter(|step| {
            // A student has many marks, so one can go while others stay.
            !new.adjustments
                .iter()
                .any(|other| other.kind == step.kind && (step.kind != Source::Mark || other.reason == step.reason))
        });
        reasons.extend(dropped.map(|step| format!("adjustment removed ({})", step.label())));
        if reasons.is_empty() {
            reasons.push(
                if old.adjustments == new.adjustments { "changed submission" } else { "changed adjustments" }.into(),
            );
        }
        reasons
    }

    /// Why the same program now passes what it failed, or fails what it passed.
    fn changed_verdicts(&self, old: &EarlierStudent, new: &Student) -> Vec<String> {
        let (mut changed, mut flipped) = (Vec::new(), Vec::new());
        for ((case, result), twin) in self.now.cases_of(new).zip(&self.twins) {
            let Some((was, twin)) = twin.and_then(|(at, twin)| Some((old.cases.get(at)?, twin))) else { continue };
            if was.credit.unwrap_or(f64::from(was.verdict == Verdict::Passed)) == result.credit() {
                continue;
            } else if (twin.digest, twin.time_factor) == (case.digest, case.time_factor) {
                flipped.push(format!("{} ({} → {})", case.name, was.verdict, result.verdict_text()));
            } else {
                changed.push(&*case.name);
            }
        }
        let flips = (!flipped.is_empty()).then(|| {
            let cause = if new.unstable {
                "the program is unstable, and its verdict changed"
            } else {
                "verdict changed by itself"
            };
            self.setup_change(new).unwrap_or_else(|| format!("{cause} on {}", list(&flipped)))
        });
        // A setting such as `outputs` changes what the cases hold, and is then the cause of their change.
        let flips = flips.or_else(|| self.setup_change(new).filter(|_| !changed.is_empty()));
        naming("changed case", &changed).into_iter().chain(flips).collect()
    }

    fn is_upgrade(&self) -> bool {
        self.earlier.grader_version != self.now.grader_version
    }

    fn setup_change(&self, student: &Student) -> Option<String> {
        let (old, new) = (&self.earlier.setup, &self.now.setup);
        let mut changed = new.differences(old, student.language.as_deref().unwrap_or_default());
        changed.extend(self.is_upgrade().then(|| UPGRADE.into()));
        (!changed.is_empty()).then(|| format!("changed setup: {}", list(changed)))
    }
}
