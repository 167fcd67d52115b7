//! `results.json`: all that is known of a graded class. Every report is made from it alone.

mod shard;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

pub use shard::{CoursePrint, Shard, Stamp, StudentsPrint};

use crate::judge::{Compare, ExitRule, Failure, Verdict};
use crate::model::points::Points;
use crate::sandbox::{Level, Limits};
use crate::score::policy::Adjustment;
use crate::store::digest::Digest;

pub const SCHEMA: u32 = 1;
pub const FILE_NAME: &str = "results.json";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub schema: u32,
    pub assignment: String,
    pub grader_version: String,
    pub max_score: Points,
    /// Whether feedback may show hidden cases in full.
    pub release_hidden: bool,
    pub setup: Setup,
    /// Sorted by name.
    pub cases: Vec<CaseInfo>,
    /// Entries of the download that are nobody's work, each with the reason.
    pub ignored: Vec<String>,
    /// Sorted by id.
    pub students: Vec<Student>,
    /// Present when these are only one shard's students.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Stamp>,
}

/// How the class was built, run and judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub sandbox: Level,
    pub compare: Compare,
    pub tolerance: Option<f64>,
    /// The digest of the checker's source, when one decides in place of `compare`.
    pub checker: Option<Digest>,
    /// The digest of the provided and enforced files, when there are any.
    pub provided: Option<Digest>,
    pub exit: ExitRule,
    pub args: Vec<String>,
    pub limits: Limits,
    pub build_limits: Limits,
    pub stop_after_timeouts: Option<NonZeroUsize>,
    /// By language, for those that the class used.
    pub toolchains: BTreeMap<String, ToolchainInfo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolchainInfo {
    pub version: String,
    pub flags: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseInfo {
    pub name: Arc<str>,
    pub description: String,
    pub weight: f64,
    pub hidden: bool,
    pub time_factor: f64,
    /// Of the input and the expected output.
    pub digest: Digest,
    /// Printable, with its middle left out when `input_is_whole` is false.
    pub input: String,
    pub input_is_whole: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Graded,
    BuildFailed,
    NoSubmission,
    /// Our fault, so there is no score.
    Ungraded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Student {
    /// Like `name`, `aliases` and `notes`, this is the student's own text, and must be escaped.
    pub id: String,
    pub name: Option<String>,
    pub aliases: Vec<String>,
    pub status: Status,
    pub score: Option<Points>,
    pub raw_score: Option<Points>,
    pub max_score: Points,
    pub adjustments: Vec<Adjustment>,
    /// What was repaired, and why there is no score or no build.
    pub notes: Vec<String>,
    pub language: Option<String>,
    /// Of the files that were built.
    pub digest: Option<Digest>,
    /// Printable and bounded.
    pub build_log: String,
    /// In the order of the document's `cases`. Empty unless the status is `graded`.
    pub cases: Vec<CaseResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hunt: Option<Arc<HuntResult>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseResult {
    pub name: Arc<str>,
    pub verdict: Verdict,
    pub cpu_ms: u32,
    pub memory_kib: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Arc<Failure>>,
}

/// What a search among generated inputs found. It never changes a score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HuntResult {
    pub seed: u64,
    pub inputs_tried: usize,
    pub counterexample: Option<Counterexample>,
}

/// The smallest input found on which a program fails. It is never a hidden case's, so a student may see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counterexample {
    /// Printable and bounded, as is `expected`.
    pub input: String,
    pub expected: String,
    pub verdict: Verdict,
    pub failure: Arc<Failure>,
}

impl Status {
    /// As in `results.json` and `grades.csv`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Graded => "graded",
            Self::BuildFailed => "build_failed",
            Self::NoSubmission => "no_submission",
            Self::Ungraded => "ungraded",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.key().replace('_', " "))
    }
}

impl Student {
    pub fn passed(&self) -> usize {
        self.cases.iter().filter(|case| case.verdict == Verdict::Passed).count()
    }

    pub fn counterexample(&self) -> Option<&Counterexample> {
        self.hunt.as_ref()?.counterexample.as_ref().filter(|found| found.verdict != Verdict::Passed)
    }
}

impl CaseInfo {
    /// Its name without the last part, which is empty for a case in no group.
    pub fn group(&self) -> &str {
        self.name.rsplit_once('/').map_or("", |(group, _)| group)
    }
}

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
        let advice = || format!("cannot read {}; name the folder that `grader grade` wrote", path.display());
        let file = BufReader::with_capacity(1 << 16, File::open(&path).with_context(advice)?);
        let results: serde_json::Result<Self> = serde_json::from_reader(file);
        if path.is_file() {
            refuse_newer(&path)?;
        }
        results.with_context(|| format!("{} is not a whole results file; grade the class again", path.display()))
    }

    pub fn ids(&self) -> Vec<&str> {
        self.students.iter().map(|student| student.id.as_str()).collect()
    }

    pub fn cases_of<'a>(&'a self, student: &'a Student) -> impl Iterator<Item = (&'a CaseInfo, &'a CaseResult)> {
        self.cases.iter().zip(&student.cases)
    }

    pub fn failures_of<'a>(&'a self, student: &'a Student) -> impl Iterator<Item = (&'a CaseInfo, &'a CaseResult)> {
        self.cases_of(student).filter(|(_, result)| result.verdict != Verdict::Passed)
    }

    pub fn write_json(&self, to: &mut dyn Write) -> Result<()> {
        serde_json::to_writer(&mut *to, self)?;
        Ok(writeln!(to)?)
    }
}
