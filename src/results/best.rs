//! Chooses among the graded attempts of each student.

use std::cmp::Reverse;

use super::document::{OtherAttempt, Results, Status, Student};
use crate::intake::HandIn;
use crate::score::Scheme;
use crate::score::policy::Policy;

/// An attempt that could not be graded may be the best, so it leaves the student ungraded. Of equal scores, the one
/// that takes fewer late days wins. The raw score decides between attempts that an override has made equal.
fn rank(student: &Student) -> impl Ord + use<> {
    let days = student.timing.late_days.map(|days| Reverse(days.used));
    (student.status == Status::Ungraded, student.score, days, student.raw_score)
}

impl OtherAttempt {
    fn of(attempt: Student) -> Self {
        Self {
            arrival: attempt.arrival.unwrap_or_default(),
            raw_score: attempt.raw_score,
            broken_rules: attempt.broken_rules.clone(),
            whole: attempt.timing.late_days.is_some().then_some(attempt),
        }
    }
}

impl Student {
    /// Where all attempts are kept whole, lets the one count that is the best by `policy`.
    pub(super) fn choose_again(&mut self, scheme: &Scheme, policy: &Policy) {
        if self.other_attempts.is_empty() || self.other_attempts.iter().any(|other| other.whole.is_none()) {
            return;
        }
        let mut all: Vec<Self> = self.other_attempts.drain(..).filter_map(|other| other.whole).collect();
        all.push(self.clone());
        all.iter_mut().for_each(|attempt| attempt.rescore(scheme, policy));
        all.sort_by_key(|attempt| (rank(attempt), attempt.attempt, attempt.arrival, attempt.digest));
        // An attempt whose score may still rise leaves the choice open.
        let doubt = all.iter().find_map(|attempt| attempt.timing.provisional.clone());
        let Some(best) = all.pop() else { return };
        *self = Self { other_attempts: all.into_iter().map(OtherAttempt::of).collect(), ..best };
        self.timing.provisional = self.timing.provisional.take().or(doubt);
    }
}

impl Results {
    /// Each of `attempts` has been graded as a student of its own, and those of one id follow each other, oldest first.
    /// Keeps the best of each id, and returns the attempts that are kept, in the order of the students.
    pub fn keep_best_attempts(&mut self, attempts: Vec<HandIn>) -> Vec<HandIn> {
        let mut graded: Vec<(Student, HandIn)> = self.students.drain(..).zip(attempts).collect();
        graded.dedup_by(|later, best| {
            let is_same_student = later.0.id == best.0.id;
            if is_same_student && rank(&later.0) >= rank(&best.0) {
                std::mem::swap(later, best);
            }
            if is_same_student {
                best.0.other_attempts.append(&mut later.0.other_attempts);
                best.0.other_attempts.push(OtherAttempt::of(later.0.clone()));
            }
            is_same_student
        });
        let kept;
        (self.students, kept) = graded.into_iter().unzip();
        kept
    }
}
