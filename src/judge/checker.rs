//! Reads a checker's run, by the Kattis convention.

use bstr::ByteSlice;

use crate::sandbox::{Ending, Execution};
use crate::text::escape::{excerpt, one_line};

pub const FEEDBACK_FOLDER: &str = "feedback/";
pub const STAFF_MESSAGE: &str = "feedback/judgemessage.txt";
const STUDENT_MESSAGE: &str = "feedback/teammessage.txt";
const CREDIT: &str = "feedback/score_multiplier.txt";
const ACCEPTED: i32 = 42;
const REJECTED: i32 = 43;
const MESSAGE_KEPT: usize = 400;

pub struct Ruling {
    /// It is `None` when the output was rejected.
    pub credit: Option<f64>,
    pub for_students: Option<String>,
    pub for_staff: Option<String>,
}

impl Ruling {
    /// The error is the rule that the checker broke. That is never a pass, nor the student's failure.
    pub fn read(run: &Execution) -> Result<Self, String> {
        let message = |bytes: &Vec<u8>| Some(excerpt(bytes, MESSAGE_KEPT)).filter(|text| !text.is_empty());
        let for_staff = run.collected.get(STAFF_MESSAGE).and_then(message);
        let written = run.collected.get(STUDENT_MESSAGE).and_then(message);
        let for_students = written.or_else(|| message(&run.stderr).filter(|_| for_staff.is_none()));
        let credit = match (run.ending, run.collected.get(CREDIT)) {
            (Ending::Exited(REJECTED), _) => None,
            (Ending::Exited(ACCEPTED), None) => Some(1.0),
            (Ending::Exited(ACCEPTED), Some(text)) => {
                let number = text.to_str_lossy().trim().parse().ok().filter(|number| (0.0..=1.0).contains(number));
                let held = || one_line(excerpt(text, 40));
                Some(number.ok_or_else(|| format!("{CREDIT} must hold a number from 0 to 1, not \"{}\"", held()))?)
            }
            _ => return Err(format!("a checker must exit with {ACCEPTED} to accept and {REJECTED} to reject")),
        };
        Ok(Self { credit, for_staff: for_staff.filter(|said| Some(said) != for_students.as_ref()), for_students })
    }
}
