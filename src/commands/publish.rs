//! What `grade` and `merge` do with a class's results: print them, and write their folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::exit::Exit;
use super::terminal;
use crate::course::{Course, link};
use crate::hunt::kept::{self, Kept};
use crate::model::fault;
use crate::report::changes::{self, Earlier};
use crate::report::{self, details, findings, table};
use crate::results::{self, Results, Status};
use crate::score::policy::Policy;
use crate::store::editable::Backup;
use crate::store::files;
use crate::term::{Ledger, folders};
use crate::text::phrases::{count, indented_list, list};

/// The policy for the results in `folder`, with the late days that the earlier assignments have left.
pub fn current_policy(course: &Course, results: &Results, folder: &Path) -> Result<Policy> {
    Ledger::before(course, &results.assignment, folder)?.policy(&course.scoring(&results.assignment)?, results)
}

/// Works out the scores that a command shows, when it has run nothing itself. It says whether any score or mark
/// differs from what is stored.
pub fn bring_up_to_date(results: &mut Results, policy: Option<&Policy>, folder: &Path) -> Result<bool> {
    let Some(policy) = policy.filter(|_| results.can_be_rescored()) else {
        let why = match policy {
            Some(_) => "release 0.1 kept too little to score them again; run `grader grade`",
            None => "their course is not at hand; name it with --config",
        };
        let place = folder.display();
        terminal::note(&format!("The scores in {place} are as stored, with no later mark or adjustment, since {why}"));
        return Ok(false);
    };
    results.require_marks_file(policy)?;
    let before: Vec<_> = results.students.iter().map(|one| (one.id.clone(), one.score, one.marks.clone())).collect();
    results.bring_up_to(policy)?;
    details::quote_marked_lines(results, folder);
    let loss = results.lost_marks(before.iter().map(|(id, _, marks)| (id, marks)));
    loss.into_iter().chain(results.doubts(policy)).for_each(|warning| terminal::warn(&warning));
    Ok(std::iter::zip(&before, &results.students)
        .any(|((_, score, marks), now)| (score, marks) != (&now.score, &now.marks)))
}

/// Prints the class, the findings and what a regrade moved, writes the results folder, and says who is ungraded. With
/// `keeps_others`, the students that the folder holds and `results` lack stay in it.
pub fn publish(mut results: Results, out: &Path, course: Option<&Course>, keeps_others: bool) -> Result<Exit> {
    // The folder and the staff's files are read under the lock, since a review or another grading may have changed them.
    let folder = report::open_folder(out, &results.assignment).map_err(fault::ours)?;
    let lock = folder.share_lock()?;
    protect_newer_results(out)?;
    if keeps_others && out.join(results::FILE_NAME).exists() {
        let advice = || format!("cannot add one student to the results in {}", out.display());
        results = results.with_others_from(Results::read(out)?).with_context(advice)?;
    }
    let policy = course.map(|course| current_policy(course, &results, out)).transpose()?;
    if let Some(policy) = &policy {
        results.bring_up_to(policy)?;
        details::quote_marked_lines(&mut results, out);
    }
    let (earlier, findings) = (Earlier::read(out), findings::find(&results));
    let loss = earlier.as_ref().and_then(|earlier| earlier.lost_marks(&results));
    let earlier_ids = earlier.as_ref().map(Earlier::ids).unwrap_or_default();
    let written = report::fill_folder(&results, &findings, &earlier_ids, loss.is_some(), folder);
    // Another grading of one student may have written its details already, and be waiting for the lock.
    if written.is_ok() && !keeps_others {
        details::remove_unused(&results, out);
    }
    drop(lock);

    terminal::say(&table::class_table(&results));
    terminal::say(&findings::text(&results, &findings));
    terminal::say(&earlier.as_ref().map(|earlier| changes::text(earlier, &results)).unwrap_or_default());
    let uncounted = policy.iter().flat_map(Policy::uncounted_days);
    uncounted.chain(results.cautions()).chain(loss).for_each(|warning| terminal::warn(&warning));
    tell_of_copy(written.map_err(fault::ours)?);
    course.map_or(Ok(()), |course| link::write(course, out)).map_err(fault::ours)?;
    terminal::note(&format!(
        "Wrote {}, with results.json, grades.csv and feedback/ beside it",
        out.join(report::PAGE).display()
    ));
    course.iter().for_each(|course| tell_of_later_results(course, &results.assignment, out));
    Ok(name_the_ungraded(&results))
}

/// The late days of one assignment can move the scores of those that are due after it.
fn tell_of_later_results(course: &Course, name: &str, out: &Path) {
    let depends =
        |later: &&str| course.scoring(later).is_ok_and(|scoring| scoring.earlier().iter().any(|one| one == name));
    let is_graded = |later: &&str| folders::find(course, later, &[out]).is_some();
    let later = list(course.in_due_order().into_iter().filter(depends).filter(is_graded));
    if !later.is_empty() {
        terminal::note(&format!("Late days carry over to {later}; `grader term` brings those results up to date"));
    }
}

pub fn name_the_ungraded(results: &Results) -> Exit {
    let ungraded = results.students.iter().filter(|student| student.status == Status::Ungraded);
    let causes: Vec<String> = ungraded.map(|student| format!("{}: {}", student.id, student.excuse())).collect();
    if causes.is_empty() {
        return Exit::Done;
    }
    terminal::error(&format!(
        "{} could not be graded:\n{}\nMend the cause and run this again; only what is missing will be done.",
        count(causes.len(), "student"),
        indented_list(&causes)
    ));
    Exit::Unfinished
}

pub fn publish_merged(results: Results, shards: &[PathBuf], out: &Path, course: Option<&Course>) -> Result<Exit> {
    if results.students.iter().any(|student| student.hunt.is_some()) {
        let gathered =
            kept::merge(shards, out, &results.assignment).context("cannot gather the cases that --hunt kept");
        tell_of_kept_cases(gathered.map_err(fault::ours)?, out);
    }
    details::gather(&results, shards, out).map_err(fault::ours)?;
    publish(results, out, course, false)
}

pub fn tell_of_kept_cases(Kept { cases, copy }: Kept, out: &Path) {
    tell_of_copy(copy);
    if cases > 0 {
        terminal::note(&format!(
            "Wrote {} that full-score programs fail in {}; copy it into the cases folder to use them",
            count(cases, "case"),
            out.join(kept::FOLDER).display()
        ));
    }
}

pub fn tell_of_copy(copy: Option<Backup>) {
    if let Some(copy) = copy {
        terminal::warn(&copy.to_string());
    }
}

/// The folder is made before the long work, so that one that cannot be written is known at once.
pub fn prepare_out(out: &Path, submissions: &Path) -> Result<()> {
    ensure!(
        !files::lies_in(out, submissions),
        "the results folder {} is among the submissions, where it would be taken for a student's work; choose another with --out",
        out.display()
    );
    files::create_private_folder(out)?;
    let is_writable = rustix::fs::access(out, rustix::fs::Access::WRITE_OK).is_ok();
    ensure!(is_writable, "cannot write in {}; choose another folder with --out", out.display());
    protect_newer_results(out)
}

fn protect_newer_results(out: &Path) -> Result<()> {
    results::refuse_newer(&out.join(results::FILE_NAME))
        .context("the results there would be lost; choose another folder with --out")
}
