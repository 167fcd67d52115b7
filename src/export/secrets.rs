//! Keeps what is for staff out of a students' kit.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::course::cases::{StoredCase, Suite};
use crate::course::{Course, Reference};
use crate::session::Grader;
use crate::store::files;

pub fn refuse_in_checker(checker: &Path, course: &Course) -> Result<()> {
    for secret in course.kept_from_students() {
        ensure!(
            !secret.exists() || !files::lies_in(&secret, checker),
            "students would get {} with the checker {}; give the checker a file or folder of its own",
            secret.display(),
            checker.display()
        );
    }
    Ok(())
}

/// A provided file is refused by where it lies, and a copy of the reference or of a hidden answer by what it holds.
pub fn refuse_among_provided(grader: &Grader<'_>) -> Result<()> {
    let (course, assignment) = (grader.session.course, &grader.session.assignment);
    let suite = Suite::read(assignment, None)?;
    let visible =
        || grader.stored.iter().flat_map(|stored| stored.as_files().unwrap_or_default()).map(|(_, data)| data);
    let reference = match &assignment.reference {
        Some(Reference::Source(source)) => Some(assignment.tree.locate(source)),
        _ => None,
    };
    for (path, file) in assignment.provided_paths.iter().zip(&assignment.rules.provided) {
        let is_public = || file.bytes.trim_ascii().is_empty() || visible().any(|data| *data == file.bytes);
        let is_answer_of = |hidden: &&StoredCase| {
            hidden.case.hidden && hidden.step.contents().any(|(_, answer, _)| **answer == file.bytes)
        };
        let in_reference =
            reference.as_ref().is_some_and(|source| is_part_of_solution(path, &file.bytes, source, grader));
        let mut other_secret =
            course.kept_from_students().into_iter().filter(|secret| Some(secret) != reference.as_ref());
        let what = if in_reference {
            "the reference".into()
        } else if let Some(stored) = suite.cases.iter().find(is_answer_of).filter(|_| !is_public()) {
            format!("the answer of the hidden case {}", stored.case.name)
        } else if let Some(secret) = other_secret.find(|secret| files::lies_in(path, secret)).filter(|_| !is_public()) {
            format!("part of {}, which is kept from students", secret.display())
        } else {
            continue;
        };
        bail!(
            "nothing was written, since {} of `provided` or `enforced` is {what}, and the kit would hand it out. Take it \
             off that list, or if students are meant to have it, keep it in a folder of its own",
            path.display()
        );
    }
    Ok(())
}

/// A reference's folder may also hold the headers and data that students are given, so only what is compiled counts.
fn is_part_of_solution(path: &Path, bytes: &[u8], source: &Path, grader: &Grader<'_>) -> bool {
    let languages = &grader.session.assignment.reference_rules.languages;
    let is_source = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        languages.iter().flat_map(|language| &language.extensions).any(|known| extension == known.as_str())
    };
    match std::fs::read(source) {
        Ok(single_file) => single_file == bytes,
        Err(_) => is_source(path) && files::lies_in(path, source),
    }
}
