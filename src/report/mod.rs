//! Every form that results take. Each is made from a [`crate::results::Results`] alone.

pub mod case;
pub mod csv;
pub mod style;
pub mod table;

use std::path::Path;

use anyhow::Result;

use crate::files::write_atomically;
use crate::results::{self, Results};

/// Writes the results folder. Each file is whole or as it was before.
pub fn write_folder(results: &Results, folder: &Path) -> Result<()> {
    write_atomically(&folder.join(results::FILE_NAME), |file| results.write_json(file))?;
    write_atomically(&folder.join("grades.csv"), |file| csv::write(results, file))
}
