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

use self::findings::Finding;
use crate::results::{self, Results};
use crate::store::editable::Backup;
use crate::store::output_folder::OutputFolder;

pub const PAGE: &str = "index.html";

/// Other graders wait until it is filled or dropped.
pub fn open_folder(path: &Path, assignment: &str) -> Result<OutputFolder> {
    OutputFolder::open(path, results::FOLDER_KIND, assignment)
}

/// Writes the results folder. The earlier results are copied first where a student or a mark would be lost with them.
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
