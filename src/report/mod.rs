//! Every form that results take. Each is made from a [`crate::results::Results`] alone.

pub mod case;
pub mod changes;
pub mod check;
pub mod csv;
pub mod details;
pub mod feedback;
pub mod feedback_zip;
pub mod findings;
pub mod gradebook;
pub mod gradescope;
pub mod html;
pub mod junit;
pub mod style;
pub mod table;

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use self::changes::Earlier;
use self::findings::Finding;
use crate::results::{self, Results};
use crate::store::output_folder::{Backup, OutputFolder};

pub const PAGE: &str = "index.html";

/// Writes the results folder, over what `earlier` left there. Results that would be lost are copied first.
pub fn write_folder(
    results: &Results,
    findings: &[Finding],
    earlier: Option<&Earlier>,
    path: &Path,
) -> Result<Option<Backup>> {
    // When a marks file has gone, the earlier results may be all that is left of it.
    let loses_marks =
        earlier.is_some_and(Earlier::has_marks) && results.students.iter().all(|student| student.marks.is_empty());
    let earlier_ids = earlier.map(Earlier::ids).unwrap_or_default();
    fill_folder(results, findings, &earlier_ids, loses_marks, open_folder(path, &results.assignment)?)
}

/// Other graders wait until it is filled or dropped.
pub fn open_folder(path: &Path, assignment: &str) -> Result<OutputFolder> {
    OutputFolder::open(path, results::FOLDER_KIND, assignment)
}

pub fn fill_folder(
    results: &Results,
    findings: &[Finding],
    earlier_ids: &[&str],
    loses_marks: bool,
    folder: OutputFolder,
) -> Result<Option<Backup>> {
    folder.write(results::FILE_NAME, |file| results.write_json(file))?;
    folder.write("grades.csv", |file| csv::write(results, file))?;
    folder.write(PAGE, |file| html::write(results, findings, file))?;
    feedback::write_all(results, earlier_ids, &folder)?;
    let ids = HashSet::<&str>::from_iter(results.ids());
    folder.commit(loses_marks || earlier_ids.iter().any(|id| !ids.contains(id)))
}
