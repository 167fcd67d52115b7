//! What `grade` and `merge` do with a class's results: print them, and write their folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::exit::Exit;
use super::terminal;
use crate::hunt::kept;
use crate::model::fault;
use crate::report::changes::{self, Earlier};
use crate::report::{self, details, findings, table};
use crate::results::{self, Results, Status};
use crate::store::files;
use crate::store::output_folder::Backup;
use crate::text::phrases::{count, indented_list};

/// Prints the class, the findings and what a regrade moved, writes the results folder, and says who is ungraded.
pub fn publish(results: &Results, out: &Path) -> Result<Exit> {
    // `merge` comes here without `prepare_out`.
    protect_newer_results(out)?;
    let (earlier, findings) = (Earlier::read(out), findings::find(results));
    terminal::say(&table::class_table(results));
    terminal::say(&findings::text(results, &findings));
    terminal::say(&earlier.as_ref().map(|earlier| changes::text(earlier, results)).unwrap_or_default());
    tell_of_copy(report::write_folder(results, &findings, earlier.as_ref(), out).map_err(fault::ours)?);
    details::remove_unused(results, out);
    terminal::note(&format!(
        "Wrote {}, with results.json, grades.csv and feedback/ beside it",
        out.join(report::PAGE).display()
    ));
    Ok(name_the_ungraded(results))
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

pub fn publish_merged(results: &Results, shards: &[PathBuf], out: &Path) -> Result<Exit> {
    if results.students.iter().any(|student| student.hunt.is_some()) {
        let cases =
            kept::merge(shards, out).context("cannot gather the cases that --hunt kept").map_err(fault::ours)?;
        tell_of_kept_cases(cases, out);
    }
    details::gather(results, shards, out).map_err(fault::ours)?;
    publish(results, out)
}

pub fn tell_of_kept_cases(cases: usize, out: &Path) {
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
