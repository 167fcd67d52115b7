//! Chooses among the graded attempts of each student.

use super::document::{OtherAttempt, Results, Status, Student};
use crate::intake::HandIn;

impl Results {
    /// Each of `attempts` has been graded as a student of its own, and those of one id follow each other, oldest first.
    /// Keeps the best of each id, and returns the attempts that are kept, in the order of the students.
    pub fn keep_best_attempts(&mut self, attempts: Vec<HandIn>) -> Vec<HandIn> {
        // An attempt that could not be graded may be the best, so it leaves the student ungraded. The raw score decides
        // between attempts that an override has made equal.
        let rank = |student: &Student| (student.status == Status::Ungraded, student.score, student.raw_score);
        let mut graded: Vec<(Student, HandIn)> = self.students.drain(..).zip(attempts).collect();
        graded.dedup_by(|later, best| {
            let is_same_student = later.0.id == best.0.id;
            if is_same_student && rank(&later.0) >= rank(&best.0) {
                std::mem::swap(later, best);
            }
            if is_same_student {
                let Student { arrival, raw_score, broken_rules, other_attempts, .. } = &mut later.0;
                let (arrival, broken_rules) = (arrival.unwrap_or_default(), std::mem::take(broken_rules));
                best.0.other_attempts.append(other_attempts);
                best.0.other_attempts.push(OtherAttempt { arrival, raw_score: *raw_score, broken_rules });
            }
            is_same_student
        });
        let kept;
        (self.students, kept) = graded.into_iter().unzip();
        kept
    }
}
