//! Ties a results folder to its course, so that a later command finds the marks and adjustments that go with it.
//!
//! The nearest course would not do, since last year's results have the same assignment and may have the same ids.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::course::Course;
use crate::store::files;

const FILE_NAME: &str = ".course.json";

/// Both paths are relative, so the link holds when the course moves with its results, and breaks when they move alone.
#[derive(Serialize, Deserialize)]
struct Link {
    /// From the results to the course's configuration, or for the built-in course to the folder that it was used in.
    there: PathBuf,
    back: PathBuf,
}

pub fn write(course: &Course, folder: &Path) -> Result<()> {
    let root = course.tree.locate(Path::new(".")).canonicalize()?;
    let configuration = root.join(course.path.as_deref().and_then(Path::file_name).unwrap_or_default());
    let folder = folder.canonicalize()?;
    let paths = pathdiff::diff_paths(configuration, &folder).zip(pathdiff::diff_paths(&folder, root));
    // A path that is not UTF-8 gets no link, and its results are then taken as stored.
    let link = paths.and_then(|(there, back)| serde_json::to_vec(&Link { there, back }).ok());
    files::write_bytes(&folder.join(FILE_NAME), link.unwrap_or_default())
}

fn is_same(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

fn follow(folder: &Path) -> Option<PathBuf> {
    let Link { there, back } = serde_json::from_slice(&std::fs::read(folder.join(FILE_NAME)).ok()?).ok()?;
    let there = folder.join(there);
    let root = if there.is_file() { there.parent()? } else { &there };
    is_same(&root.join(back), folder).then(|| there.clone())
}

/// Whether the results in `folder` are of this course, if their link says whose they are.
pub fn leads_to(folder: &Path, course: &Course) -> Option<bool> {
    let there = follow(folder)?;
    Some(is_same(if there.is_file() { there.parent()? } else { &there }, &course.tree.locate(Path::new("."))))
}

/// The course that `config` names, or else that of the results in `folder`, if it is at hand.
pub fn find(config: Option<&Path>, folder: &Path, assignment: &str) -> Result<Option<Course>> {
    let course = match follow(folder) {
        _ if config.is_some() => return Course::find(config, None).map(Some),
        Some(path) if path.is_file() => Course::find(Some(&shortened(&path)), None)?,
        Some(path) if is_same(&path, Path::new(".")) => Course::find(None, None)?,
        // Results in the place where `grade` and `review` look for them need no link.
        _ if is_same(folder, &Path::new("results").join(assignment)) => Course::find(None, None)?,
        _ => return Ok(None),
    };
    Ok(Some(course).filter(|course| course.assignment_names().any(|name| name == assignment)))
}

/// The path from the current folder, without the way round by the results.
fn shortened(path: &Path) -> PathBuf {
    let real = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    real()
        .zip(std::env::current_dir().ok())
        .and_then(|(real, here)| pathdiff::diff_paths(real, here))
        .unwrap_or(path.into())
}
