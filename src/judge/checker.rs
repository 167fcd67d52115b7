//! Reads a checker's run, by the Kattis convention.

use bstr::ByteSlice;

use crate::sandbox::{Ending, Execution};
use crate::text::escape::{excerpt, one_line};

pub const FEEDBACK_FOLDER: &str = "feedback/";
pub const STAFF_MESSAGE: &str = "feedback/judgemessage.txt";
const STUDENT_MESSAGE: &str = "feedback/teammessage.txt";
const CREDIT: &str = "feedback/score_multiplier.txt";
const SCORE: &str = "feedback/score.txt";
pub const ACCEPTED: i32 = 42;
const REJECTED: i32 = 43;
const SLACK: f64 = 1e-5;
const MESSAGE_KEPT: usize = 400;

pub struct Ruling {
    /// It is `None` when the output was rejected.
    pub credit: Option<f64>,
    pub for_students: Option<String>,
    pub for_staff: Option<String>,
}

impl Ruling {
    /// The error is the rule that the checker broke. That is never a pass, nor the student's failure.
    pub fn read(run: &Execution, out_of: Option<f64>) -> Result<Self, String> {
        let message = |bytes: &Vec<u8>| Some(excerpt(bytes, MESSAGE_KEPT)).filter(|text| !text.is_empty());
        let for_staff = run.collected.get(STAFF_MESSAGE).and_then(message);
        let written = run.collected.get(STUDENT_MESSAGE).and_then(message);
        let for_students = written.or_else(|| message(&run.stderr).filter(|_| for_staff.is_none()));
        let share = |file: &str, most: f64| {
            let text = run.collected.get(file).map_or(&[][..], Vec::as_slice);
            // A validator may round a score up in its last digits.
            let number =
                text.to_str_lossy().trim().parse().ok().filter(|number| (0.0..=most * (1.0 + SLACK)).contains(number));
            let held = || one_line(excerpt(text, 40));
            let share =
                number.ok_or_else(|| format!("{file} must hold a number from 0 to {most}, not \"{}\"", held()))? / most;
            Ok::<_, String>(Some(if file == SCORE && share > 1.0 - SLACK { 1.0 } else { share.min(1.0) }))
        };
        let wrote = |file: &str| run.collected.contains_key(file);
        let credit = match (run.ending, out_of) {
            (Ending::Exited(REJECTED), _) => None,
            (Ending::Exited(ACCEPTED), _) if wrote(CREDIT) => share(CREDIT, 1.0)?,
            (Ending::Exited(ACCEPTED), None) if wrote(SCORE) => {
                return Err(format!("a checker that writes {SCORE} needs `out_of`, to say what that score is out of"));
            }
            (Ending::Exited(ACCEPTED), Some(most)) if wrote(SCORE) && most > 0.0 => share(SCORE, most)?,
            (Ending::Exited(ACCEPTED), _) => Some(1.0),
            _ => return Err(format!("a checker must exit with {ACCEPTED} to accept and {REJECTED} to reject")),
        };
        Ok(Self { credit, for_staff: for_staff.filter(|said| Some(said) != for_students.as_ref()), for_students })
    }
}
