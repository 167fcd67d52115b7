//! Brings stored results up to the marks and adjustments as these are now, and finds what staff must be told of that.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, ensure};

use super::document::{OtherAttempt, Results, Status, Student};
use crate::intake::{Arrival, HandIn};
use crate::model::mark::Mark;
use crate::model::points::Points;
use crate::model::score_line::Source;
use crate::score::policy::Policy;
use crate::text::escape::{excerpt, one_line};
use crate::text::phrases::{count, indented_list, list};

/// How much of a comment names it in a message.
const COMMENT_QUOTED: usize = 100;

/// A mark whose points or place were edited is still the same mark, and so is the use of an item that was reworded.
fn gist(mark: &Mark) -> &str {
    mark.item.as_deref().unwrap_or(&mark.comment)
}

impl Student {
    /// As much of the hand-in as the policy looks at.
    pub(super) fn hand_in(&self, arrival: Arrival) -> HandIn {
        let mut who = HandIn::without_files(&self.id, arrival);
        who.aliases.clone_from(&self.aliases);
        who
    }

    fn has_better_attempt(&self, policy: &Policy) -> bool {
        // One that is kept whole has been weighed already. One that scores the same may save late days.
        let is_better = |other: &OtherAttempt| {
            let (score, _, timing) =
                policy.apply(&self.hand_in(other.arrival), &other.broken_rules, &self.marks, other.raw_score);
            let [theirs, ours] = [&timing, &self.timing].map(|timing| timing.late_days.map(|days| days.used));
            other.whole.is_none() && (score > self.score || score == self.score && theirs < ours)
        };
        self.status != Status::Ungraded && self.other_attempts.iter().any(is_better)
    }
}

impl Results {
    /// Release 0.1 stored too little for it.
    pub fn can_be_rescored(&self) -> bool {
        self.students.iter().all(|student| student.arrival.is_some())
    }

    /// Scores everyone by `policy`, or says why that takes a grading.
    pub fn bring_up_to(&mut self, policy: &Policy) -> Result<()> {
        ensure!(
            self.can_be_rescored(),
            "release 0.1 wrote these results, and kept too little to score them again. Run `grader grade` on the whole class"
        );
        self.rescore(policy);
        let scheme = self.scheme();
        self.students.iter_mut().for_each(|student| student.choose_again(&scheme, policy));
        let outdone =
            list(self.students.iter().filter(|one| one.has_better_attempt(policy)).map(|one| one_line(&one.id)));
        ensure!(
            outdone.is_empty(),
            "with the adjustments and the late policy as they are now, another attempt is the best for {outdone}. Run \
             `grader grade` on the whole class"
        );
        Ok(())
    }

    /// Only a grading may drop all marks, since it keeps a copy of them.
    pub fn require_marks_file(&self, policy: &Policy) -> Result<()> {
        ensure!(
            policy.marks.is_on_disk || self.students.iter().all(|student| student.marks.is_empty()),
            "the results hold marks, but {} is missing or empty. Put it back, or run `grader grade` to drop them",
            policy.marks.path.display()
        );
        Ok(())
    }

    pub fn hand_ins(&self) -> Vec<HandIn> {
        self.students.iter().map(|student| student.hand_in(student.arrival.unwrap_or_default())).collect()
    }

    /// Each reason why scores are provisional, with the places of the students whom it concerns.
    pub fn provisional(&self) -> BTreeMap<&str, Vec<usize>> {
        let mut reasons: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (place, student) in self.students.iter().enumerate() {
            student.timing.provisional.iter().for_each(|reason| reasons.entry(reason).or_default().push(place));
        }
        reasons
    }

    /// What every command that shows these scores warns of.
    pub fn cautions(&self) -> Vec<String> {
        let caution = |(reason, places): (&str, Vec<usize>)| {
            let whose = list(places.iter().map(|&place| &self.students[place].id));
            let name = &self.assignment;
            one_line(format!("the score in {name} is provisional for {whose}, and fills no gradebook: {reason}"))
        };
        self.provisional().into_iter().map(caution).chain(self.lowered_by_overrides()).collect()
    }

    /// What may be a slip in the staff's files.
    pub fn doubts(&self, policy: &Policy) -> Vec<String> {
        let class = self.hand_ins();
        let absent = Some(list(policy.adjustments.unknown_students(&class))).filter(|ids| !ids.is_empty());
        let absent = absent.map(|ids| {
            format!("the adjustments file names {ids}, whom these results lack. Check the ids, or run `grader grade`")
        });
        let of_marks = policy.marks.warnings(self.students.iter().flat_map(Student::ids));
        of_marks.into_iter().chain(absent).chain(policy.uncounted_days()).collect()
    }

    /// Names the marks that students had `earlier`, by their ids, and no longer have.
    pub fn lost_marks<'a>(&self, earlier: impl IntoIterator<Item = (&'a String, &'a Vec<Mark>)>) -> Option<String> {
        let students: HashMap<&String, &Student> = self.students.iter().map(|student| (&student.id, student)).collect();
        let mut lost = Vec::new();
        for (student, marks) in earlier.into_iter().filter_map(|(id, marks)| Some((students.get(id)?, marks))) {
            let mut kept: Vec<&str> = student.marks.iter().map(gist).collect();
            for mark in marks {
                if let Some(index) = kept.iter().position(|other| *other == gist(mark)) {
                    kept.swap_remove(index);
                } else {
                    let points = mark.points.map(|points| format!("{points:+} ")).unwrap_or_default();
                    let words = excerpt(mark.reason().as_bytes(), COMMENT_QUOTED).replace('\n', " ");
                    lost.push(one_line(format!("{}: {points}{words}", student.id)));
                }
            }
        }
        let (number, names) = (count(lost.len(), "mark"), indented_list(&lost));
        (!lost.is_empty()).then(|| format!("the marks file no longer has {number} that the results held:\n{names}"))
    }

    /// An override that once raised a score may come to lower it, when a case is mended or a mark is taken back.
    fn lowered_by_overrides(&self) -> Option<String> {
        let lowered = self.students.iter().filter_map(|student| {
            let line =
                student.lines.iter().find(|line| line.source == Source::Override && line.earned < Points::ZERO)?;
            Some(format!("{} ({} in place of {})", student.id, student.score?, student.score? - line.earned))
        });
        let lowered = Some(list(lowered)).filter(|names| !names.is_empty())?;
        Some(one_line(format!("the adjustments file gives less than the work now earns to {lowered}")))
    }
}
