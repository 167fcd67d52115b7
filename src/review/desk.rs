//! The results under review, kept in step with the marks file and with regrades.
//!
//! The files are the truth. Whenever one of them has changed, the class is scored again and the results folder is
//! rewritten.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::memory::Memory;
use crate::model::notice::{Notice, Tell};
use crate::report::findings::{self, Finding};
use crate::report::{self, details, html};
use crate::results::{self, Results, Student};
use crate::score::policy::Policy;
use crate::score::policy::marks::{Change, Row};
use crate::store::digest::Digest;
use crate::store::editable;
use crate::store::files::{FileStamp, stamp};
use crate::store::output_folder::OutputFolder;
use crate::text::phrases::count;

/// Reads the policy for these results as the course has it now. The paths are of the files that it comes from.
pub type PolicySource = Box<dyn FnMut(&Results) -> Result<(Policy, Vec<PathBuf>)> + Send>;

/// The page sends a request again, under the same id, until it has an answer.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    id: String,
    change: Change,
}

pub struct Desk {
    folder: PathBuf,
    results: Results,
    results_stamp: FileStamp,
    /// The digest of all in the results that marking cannot change. A page with another must be loaded again.
    grading: Digest,
    findings: Vec<Finding>,
    source: PolicySource,
    policy: Policy,
    policy_stamps: Vec<(PathBuf, FileStamp)>,
    memory: Memory,
    /// Why the results could not be brought up to date.
    problem: Option<String>,
    /// What was dropped or replaced while this review ran, and where its copy is.
    notices: Vec<String>,
    /// The rows that the last edit from outside took out of the marks file, for the page to offer back.
    lost: Vec<Row>,
    state: Arc<Value>,
    tell: Tell,
}

fn read_results(folder: &Path, assignment: &str) -> Result<(Results, Digest)> {
    let results = Results::read(folder)?;
    let place = folder.display();
    ensure!(
        results.assignment == assignment,
        "{place} holds results of {}; name another folder with --results",
        results.assignment
    );
    grading_of(&results).map(|grading| (results, grading))
}

fn grading_of(results: &Results) -> Result<Digest> {
    let mut unmarked = results.clone();
    unmarked.students.iter_mut().for_each(|student| student.other_attempts.clear());
    unmarked.rescore(&Policy::default());
    Ok(Digest::of(&serde_json::to_vec(&unmarked)?))
}

/// A student who has gained a row is left out, since that may be one of the old rows in other words.
fn dropped_rows(before: &[Row], after: &[Row]) -> Vec<Row> {
    let [old, new] = [before, after].map(|rows| rows.iter().map(Row::identity).collect::<HashSet<_>>());
    let gainers: HashSet<&str> = new.difference(&old).map(|(student, _)| *student).collect();
    before.iter().filter(|row| !new.contains(&row.identity()) && !gainers.contains(&*row.student)).cloned().collect()
}

impl Desk {
    pub fn open(folder: &Path, assignment: &str, source: PolicySource, memory: Memory, tell: Tell) -> Result<Self> {
        let results_stamp = stamp(&folder.join(results::FILE_NAME));
        let (results, grading) = read_results(folder, assignment)?;
        let mut desk = Self {
            folder: folder.into(),
            results,
            results_stamp,
            grading,
            findings: Vec::new(),
            source,
            policy: Policy::default(),
            policy_stamps: Vec::new(),
            memory,
            problem: None,
            notices: Vec::new(),
            lost: Vec::new(),
            state: Arc::default(),
            tell,
        };
        desk.update(desk.lock_folder()?, false)?;
        desk.state = desk.describe().into();
        desk.warnings().into_iter().map(Notice::Warning).for_each(tell);
        Ok(desk)
    }

    pub fn marks_path(&self) -> &Path {
        &self.policy.marks.path
    }

    fn warnings(&self) -> Vec<String> {
        self.results.doubts(&self.policy).into_iter().chain(self.results.cautions()).collect()
    }

    /// The lock keeps a regrade from landing between our reading and our writing, where it would be undone.
    fn lock_folder(&self) -> Result<OutputFolder> {
        Ok(report::open_folder(&self.folder, &self.results.assignment)?.sparing_edits())
    }

    /// With `is_own`, the marks file has changed at the page's request, so a mark that has gone is no loss.
    fn update(&mut self, output: OutputFolder, is_own: bool) -> Result<()> {
        let (_lock, results_path) = (output.share_lock()?, self.folder.join(results::FILE_NAME));
        if stamp(&results_path) != self.results_stamp {
            (self.results, self.grading) = read_results(&self.folder, &self.results.assignment)?;
            self.results_stamp = stamp(&results_path);
        }
        let (policy, paths) = (self.source)(&self.results)?;
        // A file keeps the stamp that it had before it was read, so that a write in between is noticed next time.
        let known =
            |path: &PathBuf| self.policy_stamps.iter().find(|(seen, _)| seen == path).and_then(|(_, stamp)| *stamp);
        self.policy_stamps = paths.into_iter().map(|path| (path.clone(), known(&path))).collect();
        self.results.require_marks_file(&policy)?;
        let mut results = self.results.clone();
        results.bring_up_to(&policy)?;
        details::quote_marked_lines(&mut results, &self.folder);
        let (findings, before) = (findings::find(&results), &self.results.students);
        // Late days can make another attempt count, which the page must load.
        if std::iter::zip(before, &results.students)
            .any(|(old, new)| (old.attempt, old.digest) != (new.attempt, new.digest))
        {
            self.grading = grading_of(&results)?;
        }
        if results.students != *before || !output.is_whole() {
            let loss = results.lost_marks(before.iter().map(|old| (&old.id, &old.marks))).filter(|_| !is_own);
            let copy = report::fill_folder(&results, &findings, &[], loss.is_some(), output)?;
            self.results_stamp = stamp(&results_path);
            let moved = std::iter::zip(before, &results.students).filter(|(old, new)| old.score != new.score).count();
            if moved > 0 && !is_own {
                let moved = count(moved, "score");
                (self.tell)(Notice::Note(format!("Changes to the marks, adjustments or late policy moved {moved}")));
            }
            if loss.is_some() {
                self.lost = dropped_rows(&self.policy.marks.rows, &policy.marks.rows);
            }
            let notice = Vec::from_iter(loss.into_iter().chain(copy.map(|copy| copy.to_string()))).join("\n");
            if !notice.is_empty() {
                (self.tell)(Notice::Warning(notice.clone()));
                self.notices.push(notice);
            }
        }
        (self.results, self.findings, self.policy) = (results, findings, policy);
        Ok(())
    }

    fn refresh(&mut self, output: Result<OutputFolder>, is_own: bool) {
        self.policy_stamps.iter_mut().for_each(|(path, seen)| *seen = stamp(path));
        let outcome = output.and_then(|output| self.update(output, is_own));
        let problem = outcome.err().map(|error| format!("The scores are out of date: {error:#}."));
        if let Some(new) = problem.as_ref().filter(|_| problem != self.problem) {
            (self.tell)(Notice::Warning(new.clone()));
        }
        self.problem = problem;
        self.state = self.describe().into();
    }

    pub fn follow_files(&mut self) {
        let is_regraded = stamp(&self.folder.join(results::FILE_NAME)) != self.results_stamp;
        if is_regraded || self.problem.is_some() || self.policy_stamps.iter().any(|(path, seen)| stamp(path) != *seen) {
            self.refresh(self.lock_folder(), false);
        }
    }

    /// An error means that the marks file is as it was. A failure to write the results after it is told in the state.
    pub fn carry_out(&mut self, request: &Request) -> Result<Arc<Value>> {
        self.follow_files();
        if !self.memory.has_done(&request.id) {
            if let Some(problem) = &self.problem {
                bail!("{}", problem.trim_end_matches('.'));
            }
            // Under the lock, another review of these results sees the marks and the scores change together.
            let output = self.lock_folder()?;
            editable::edit(self.marks_path(), |before| request.change.apply(before))?;
            self.memory.note_done(&request.id);
            self.refresh(Ok(output), true);
        }
        Ok(self.state.clone())
    }

    pub fn state(&mut self) -> Arc<Value> {
        self.follow_files();
        self.state.clone()
    }

    /// `templates/report/server.js` describes it. Its revision is a digest, so that it means the same after a restart.
    fn describe(&self) -> Value {
        let marks = &self.policy.marks;
        let standing = |student: &Student| {
            let mut standing = html::standing(student);
            standing.insert("rows".into(), marks.rows_of(student.ids()).into());
            standing
        };
        let mut state = json!({
            "key": self.memory.key,
            "scope": self.memory.entry,
            "grading": self.grading,
            "rows": marks.rows,
            "items": marks.items.values().collect::<Vec<_>>(),
            "warnings": self.warnings(),
            "problem": self.problem,
            "notices": self.notices,
            "lost": self.lost,
            "standings": self.results.students.iter().map(standing).collect::<Vec<_>>(),
            "findings": self.findings,
        });
        state["revision"] = json!(Digest::of(state.to_string().as_bytes()));
        state
    }

    pub fn page(&mut self) -> Result<Vec<u8>> {
        let (state, mut page) = (self.state(), Vec::new());
        html::write_with_review(&self.results, &self.findings, Some(&state), &mut page)?;
        Ok(page)
    }

    /// A link is not followed, since it could lead out of the results.
    pub fn details(&self, name: Digest) -> Option<Vec<u8>> {
        let path = details::path_of(name, &self.folder.canonicalize().ok()?);
        std::fs::read(path.canonicalize().ok().filter(|real| *real == path)?).ok()
    }
}
