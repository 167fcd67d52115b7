//! Feedback in a zip whose names Canvas or Moodle matches to its students.

use std::io::{Cursor, Write};

use anyhow::{Result, ensure};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::feedback;
use crate::intake::ReplyTo;
use crate::results::{Results, Status};
use crate::text::escape::one_line;
use crate::text::names::label;

const FILE_NAME: &str = "feedback.txt";

pub struct FeedbackZip {
    pub bytes: Vec<u8>,
    pub reached: usize,
    /// Where on the platform the zip is uploaded.
    pub destination: &'static str,
    /// Who is not reached, and what else to know before uploading, one printable line each.
    pub remarks: Vec<String>,
}

/// `letters` are in the order of the students.
pub fn make(results: &Results, letters: &[String]) -> Result<FeedbackZip> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let (mut reached, mut destination, mut remarks) = (0, "", Vec::new());
    ensure!(
        results.students.iter().any(|student| student.reply_to.is_some()),
        "no student can be reached by a zip. Only Canvas and Moodle take one, for work that was graded from their own \
         download and not shared out by `teams`. Grade that download again if an earlier grader wrote these results, or \
         send the files in feedback/"
    );
    for ((student, letter), file) in results.students.iter().zip(letters).zip(feedback::file_names(&results.ids())) {
        let who = label(&student.id, student.name.as_deref().unwrap_or_default());
        let name = match &student.reply_to {
            _ if student.status == Status::Ungraded && student.score.is_none() => {
                remarks.push(format!("Left out: {who} is ungraded."));
                continue;
            }
            None => {
                remarks.push(format!("Not reached: {who} has no upload of their own to answer. Send feedback/{file}."));
                continue;
            }
            Some(ReplyTo::Canvas { prefix, file, is_text }) => {
                destination = "\"Re-upload submissions\" in Canvas";
                if !is_text {
                    remarks
                        .push(format!("Misnamed: Canvas will show {who} their feedback as {file}, though it is text."));
                }
                format!("{prefix}_{FILE_NAME}")
            }
            Some(ReplyTo::Moodle { prefix }) => {
                destination = "\"Upload multiple feedback files in a zip\" in Moodle";
                format!("{prefix}_assignsubmission_file_/{FILE_NAME}")
            }
        };
        zip.start_file(name.replace('\\', " "), SimpleFileOptions::default())?;
        zip.write_all(letter.as_bytes())?;
        reached += 1;
    }
    ensure!(reached > 0, "everyone whom a zip could reach is ungraded; mend the cause and grade again");
    let remarks = remarks.iter().map(one_line).collect();
    Ok(FeedbackZip { bytes: zip.finish()?.into_inner(), reached, destination, remarks })
}

/// Whether `file` is a zip of feedback, which a newer one may replace.
pub fn is_feedback_zip(file: std::fs::File) -> bool {
    let Ok(zip) = ZipArchive::new(file) else { return false };
    (0..zip.len())
        .all(|index| zip.by_index_data(index).is_ok_and(|entry| entry.name_raw().ends_with(FILE_NAME.as_bytes())))
}
