//! The results under review, kept in step with the marks file and with regrades.
//!
//! The files are the truth, and nothing is held here that they lack. Whenever one of them has changed, the class is
//! scored again and the results folder is rewritten.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::marks_file;
use crate::model::notice::{Notice, Tell};
use crate::report::findings::{self, Finding};
use crate::report::{self, details, html};
use crate::results::{self, Results, Student};
use crate::score::policy::Policy;
use crate::score::policy::marks::Change;
use crate::store::digest::Digest;
use crate::store::output_folder::OutputFolder;
use crate::text::phrases::count;

/// Reads the policy as the course has it now. The paths are of the files that it comes from.
pub type PolicySource = Box<dyn Fn() -> Result<(Policy, Vec<PathBuf>)> + Send>;

/// What tells that a file was written or replaced. A missing file has none.
type FileStamp = Option<(u64, u64, i64, i64)>;

fn stamp(path: &Path) -> FileStamp {
    path.metadata().ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

pub struct Desk {
    folder: PathBuf,
    results: Results,
    results_stamp: FileStamp,
    findings: Vec<Finding>,
    source: PolicySource,
    policy: Policy,
    policy_stamps: Vec<(PathBuf, FileStamp)>,
    /// Why the results could not be brought up to date.
    problem: Option<String>,
    /// The scores in memory are newer than those in the folder.
    is_unwritten: bool,
    revision: u64,
    /// How many regrades there have been.
    grading: u64,
    tell: Tell,
}

fn read_results(folder: &Path, assignment: &str) -> Result<Results> {
    let results = Results::read(folder)?;
    let place = folder.display();
    ensure!(
        results.assignment == assignment,
        "{place} holds results of {}; name another folder with --results",
        results.assignment
    );
    ensure!(
        results.students.iter().all(|student| student.arrival.is_some()),
        "{place} was written by release 0.1, which kept no code and too little to score again. Run `grader grade` first"
    );
    Ok(results)
}

impl Desk {
    pub fn open(folder: &Path, assignment: &str, source: PolicySource, tell: Tell) -> Result<Self> {
        let results_stamp = stamp(&folder.join(results::FILE_NAME));
        let mut desk = Self {
            folder: folder.into(),
            results: read_results(folder, assignment)?,
            results_stamp,
            findings: Vec::new(),
            source,
            policy: Policy::default(),
            policy_stamps: Vec::new(),
            problem: None,
            is_unwritten: false,
            revision: 0,
            grading: 0,
            tell,
        };
        let scores = |desk: &Self| desk.results.students.iter().map(|student| student.score).collect::<Vec<_>>();
        let before = scores(&desk);
        desk.update()?;
        let moved = std::iter::zip(before, scores(&desk)).filter(|(before, now)| before != now).count();
        if moved > 0 {
            tell(Notice::Note(format!(
                "Changes to the marks, adjustments or late policy moved {}",
                count(moved, "score")
            )));
        }
        desk.warnings().into_iter().map(Notice::Warning).for_each(tell);
        Ok(desk)
    }

    pub fn marks_path(&self) -> &Path {
        &self.policy.marks.path
    }

    fn warnings(&self) -> Vec<String> {
        self.policy.marks.warnings(self.results.students.iter().flat_map(Student::ids))
    }

    fn update(&mut self) -> Result<()> {
        // The lock keeps a regrade from landing between our reading and our writing, where it would be undone.
        let output = report::open_folder(&self.folder, &self.results.assignment)?;
        let (_lock, results_path) = (output.share_lock()?, self.folder.join(results::FILE_NAME));
        if stamp(&results_path) != self.results_stamp {
            self.results = read_results(&self.folder, &self.results.assignment)?;
            (self.results_stamp, self.is_unwritten) = (stamp(&results_path), false);
            self.grading += 1;
        }
        let (policy, paths) = (self.source)()?;
        // A file keeps the stamp that it had before it was read, so that a write in between is noticed next time.
        let known =
            |path: &PathBuf| self.policy_stamps.iter().find(|(seen, _)| seen == path).and_then(|(_, stamp)| *stamp);
        self.policy_stamps = paths.into_iter().map(|path| (path.clone(), known(&path))).collect();
        ensure!(
            policy.marks.is_on_disk || self.results.students.iter().all(|student| student.marks.is_empty()),
            "the results hold marks, but {} is missing or empty. Put it back, or run `grader grade` to drop them",
            policy.marks.path.display()
        );
        self.policy = policy;
        self.score_again(output)?;
        self.results_stamp = stamp(&results_path);
        Ok(())
    }

    fn score_again(&mut self, output: OutputFolder) -> Result<()> {
        let standings = |results: &Results| {
            let standing = |student: &Student| (student.lines.clone(), student.marks.clone(), student.reviewed);
            results.students.iter().map(standing).collect::<Vec<_>>()
        };
        let before = standings(&self.results);
        self.results.rescore(&self.policy);
        details::quote_marked_lines(&mut self.results, &self.folder);
        self.findings = findings::find(&self.results);
        self.is_unwritten |= standings(&self.results) != before;
        if self.is_unwritten {
            let backup = report::fill_folder(&self.results, &self.findings, None, output)?;
            backup.into_iter().for_each(|backup| (self.tell)(Notice::Warning(backup.to_string())));
            self.is_unwritten = false;
        }
        Ok(())
    }

    fn refresh(&mut self) {
        self.policy_stamps.iter_mut().for_each(|(path, seen)| *seen = stamp(path));
        let problem = self.update().err().map(|error| format!("The scores are out of date: {error:#}."));
        if let Some(new) = problem.as_ref().filter(|_| problem != self.problem) {
            (self.tell)(Notice::Warning(new.clone()));
        }
        self.problem = problem;
        self.revision += 1;
    }

    pub fn follow_files(&mut self) {
        let is_regraded = stamp(&self.folder.join(results::FILE_NAME)) != self.results_stamp;
        if is_regraded || self.problem.is_some() || self.policy_stamps.iter().any(|(path, seen)| stamp(path) != *seen) {
            self.refresh();
        }
    }

    /// An error means that the marks file is as it was. A failure to write the results after it is told in the state.
    pub fn change(&mut self, change: &Change) -> Result<Value> {
        self.follow_files();
        if let Some(problem) = &self.problem {
            bail!("{}", problem.trim_end_matches('.'));
        }
        marks_file::save(change, self.marks_path())?;
        self.refresh();
        Ok(self.state())
    }

    /// `None` when the page that asks has this revision already.
    pub fn state_since(&mut self, revision: Option<u64>) -> Option<Value> {
        self.follow_files();
        (revision != Some(self.revision)).then(|| self.state())
    }

    /// `templates/report/server.js` describes it.
    fn state(&self) -> Value {
        let marks = &self.policy.marks;
        let standing = |student: &Student| {
            let mut standing = html::standing(student);
            standing.insert("rows".into(), marks.rows_of(student.ids()).into());
            standing
        };
        json!({
            "revision": self.revision,
            "grading": self.grading,
            "file": marks.path.to_string_lossy(),
            "rows": marks.rows,
            "items": marks.items.values().collect::<Vec<_>>(),
            "warnings": self.warnings(),
            "problem": self.problem,
            "standings": self.results.students.iter().map(standing).collect::<Vec<_>>(),
            "findings": self.findings,
        })
    }

    pub fn page(&mut self) -> Result<Vec<u8>> {
        self.follow_files();
        let mut page = Vec::new();
        html::write_with_review(&self.results, &self.findings, Some(&self.state()), &mut page)?;
        Ok(page)
    }

    /// A link is not followed, since it could lead out of the results.
    pub fn details(&self, name: Digest) -> Option<Vec<u8>> {
        let path = details::path_of(name, &self.folder.canonicalize().ok()?);
        std::fs::read(path.canonicalize().ok().filter(|real| *real == path)?).ok()
    }
}
