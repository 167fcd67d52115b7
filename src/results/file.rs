//! Reads and writes `results.json`.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;

use super::document::{NOT_GRADED, Results, SCHEMA, Status};
use crate::model::score_line::Adjustment;

pub const FILE_NAME: &str = "results.json";

/// Fails only for a file that says that a newer grader wrote it.
pub fn refuse_newer(path: &Path) -> Result<()> {
    #[derive(Deserialize)]
    struct Version {
        schema: u32,
    }
    let Ok(mut file) = File::open(path).map(|file| BufReader::with_capacity(1 << 16, file)) else { return Ok(()) };
    // Our own files say it first, which spares reading a large one to its end.
    if file.fill_buf().is_ok_and(|start| start.starts_with(format!(r#"{{"schema":{SCHEMA},"#).as_bytes())) {
        return Ok(());
    }
    let schema = serde_json::from_reader(file).map_or(SCHEMA, |version: Version| version.schema);
    ensure!(
        schema <= SCHEMA,
        "{} has schema {schema}, from a newer grader than this one, which reads up to {SCHEMA}. Upgrade grader to open it",
        path.display()
    );
    Ok(())
}

impl Results {
    /// Reads a results folder, or the file itself. A shard is refused, since a report of it would leave students out.
    pub fn read(path: &Path) -> Result<Self> {
        let results = Self::read_whole_or_shard(path)?;
        ensure!(results.shard.is_none(), "{} holds only one shard; join them all with `grader merge`", path.display());
        Ok(results)
    }

    pub fn read_whole_or_shard(path: &Path) -> Result<Self> {
        let path: PathBuf = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
        let explain =
            |cause| anyhow!("cannot read {}: {cause}; name the folder that `grader grade` wrote", path.display());
        let results: serde_json::Result<Self> = serde_json::from_slice(&std::fs::read(&path).map_err(explain)?);
        if path.is_file() {
            refuse_newer(&path)?;
        }
        let results = results
            .with_context(|| format!("{} is not a whole results file; grade the class again", path.display()))?;
        Ok(if results.grader_version.starts_with("0.1.") { results.migrated() } else { results })
    }

    /// Release 0.1 stored no lines, and kept the cause of a missing build as the first note.
    fn migrated(mut self) -> Self {
        let scheme = self.scheme();
        for student in &mut self.students {
            student.lines = student.credits().map(|credits| scheme.lines(&credits)).unwrap_or_default();
            student.lines.extend(student.adjustments.iter().map(Adjustment::line));
            let note = student.notes.first().filter(|_| student.status == Status::Ungraded || student.digest.is_none());
            student.cause = note.map(|note| note.trim_start_matches(NOT_GRADED).into());
        }
        self
    }

    pub fn write_json(&self, to: &mut dyn Write) -> Result<()> {
        serde_json::to_writer(&mut *to, self)?;
        Ok(writeln!(to)?)
    }
}
