//! What staff wrote by hand, each comment under the line that it is on.

use crate::model::mark::Mark;
use crate::results::Student;
use crate::text::escape::{excerpt, printable};

const LINE_QUOTED: usize = 400;

pub fn comments(student: &Student) -> String {
    let mut marks: Vec<&Mark> = student.marks.iter().collect();
    marks.sort_by_key(|mark| (&mark.file, mark.line, mark.outdated));
    let mut text = String::from(if marks.is_empty() { "" } else { "Comments from the course staff\n" });
    for together in marks.chunk_by(|one, other| (one.spot(), one.outdated) == (other.spot(), other.outdated)) {
        let first = together[0];
        let version = if first.outdated { ", of an earlier version that you handed in" } else { "" };
        text += &format!("\n  On {}{version}:\n", first.spot().unwrap_or_else(|| "the whole".into()));
        if let Some((line, code)) = first.line.zip(first.code.as_ref()) {
            text += &format!("  {line:>6} | {}\n", excerpt(code.trim().as_bytes(), LINE_QUOTED).replace('\n', " "));
        }
        for mark in together {
            // Points that count for nothing would mislead a student who has no score from the cases.
            let points = mark.points.filter(|_| student.raw_score.is_some()).map(|points| format!("{points:+}"));
            let comment = printable(if mark.comment.is_empty() { mark.reason() } else { mark.comment.clone() });
            text += &format!("  {:>6}   {}\n", points.unwrap_or_default(), comment.replace('\n', "\n           "));
        }
    }
    text
}
