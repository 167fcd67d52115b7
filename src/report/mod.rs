//! Every form that results take. Each is made from a [`crate::results::Results`] alone.

pub mod case;
pub mod changes;
pub mod csv;
mod feedback;
pub mod findings;
pub mod gradebook;
pub mod gradescope;
pub mod html;
pub mod junit;
pub mod style;
pub mod table;

use std::path::Path;

use anyhow::Result;

use self::changes::Earlier;
use self::findings::Finding;
use crate::results::{self, Results};
use crate::store::files::write_atomically;

pub const PAGE: &str = "index.html";

/// Writes the results folder, over what `earlier` left there. Each file is whole or as it was before.
pub fn write_folder(results: &Results, findings: &[Finding], earlier: Option<&Earlier>, folder: &Path) -> Result<()> {
    // First, since the old results.json is the only record of which feedback files are ours.
    let (feedback_folder, earlier_ids) = (folder.join("feedback"), earlier.map(Earlier::ids).unwrap_or_default());
    feedback::remove_stale(results, &earlier_ids, &feedback_folder)?;
    write_atomically(&folder.join(results::FILE_NAME), |file| results.write_json(file))?;
    write_atomically(&folder.join("grades.csv"), |file| csv::write(results, file))?;
    write_atomically(&folder.join(PAGE), |file| html::write(results, findings, file))?;
    feedback::write_all(results, &feedback_folder)
}
