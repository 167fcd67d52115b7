//! The one check that a students' kit holds nothing that is for staff, whichever key brought it in.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use walkdir::WalkDir;

use crate::course::cases::Suite;
use crate::course::{Assignment, Course, Secret};
use crate::model::language::Syntax;
use crate::session::Grader;
use crate::store::files::{Files, lies_in};

/// A file of the course's, with what it holds.
type Stored = (PathBuf, Vec<u8>);

/// A hidden test, a hidden case or a whole reference is known by what it holds. Any other file that is kept from
/// students may have a harmless twin, such as a starter file in a reference's folder, so it is known by where it lies.
pub fn refuse_any(kit: &Files, grader: &Grader<'_>) -> Result<()> {
    let (course, assignment) = (grader.session.course, &grader.session.assignment);
    let telling = kit.iter().filter(|(_, bytes)| !bytes.trim_ascii().is_empty());
    let packed: HashMap<&[u8], &String> = telling.map(|(path, bytes)| (bytes.as_slice(), path)).collect();
    let is_packed = |(_, bytes): &&Stored| packed.contains_key(bytes.as_slice());
    let mut visible = Vec::new();
    for stored in &grader.stored {
        visible.extend(stored.as_files()?.into_iter().map(|(_, data)| data));
    }
    let is_public = |bytes: &[u8]| visible.iter().any(|data| **data == *bytes);
    let refuse = |what: String, bytes: &[u8]| match packed.get(bytes) {
        Some(path) => bail!(
            "nothing was written, since students would get {what}, as {path} in the kit. Take it out of the checker, \
             `provided`, `enforced`, `support` or the case that brings it in. If they are meant to have it, give them a \
             copy that lies elsewhere and differs, as by a comment"
        ),
        None => Ok(()),
    };

    // An assignment that cannot be read yet still has its folder looked at below.
    let suite = |name| Some((name, Suite::read(&course.assignment(name).ok()?, None).ok()?));
    for (name, suite) in course.assignment_names().filter_map(suite) {
        for stored in suite.cases.iter().filter(|stored| stored.case.hidden) {
            let answers = stored.step.contents().map(|(_, answer, _)| ("answer", answer));
            for (part, data) in answers.chain([("input", &stored.step.input)]).filter(|(_, data)| !is_public(data)) {
                refuse(format!("the {part} of the hidden case {} of {name}", stored.case.name), data)?;
            }
        }
    }

    let named = named_paths(course, assignment);
    let is_named = |path: &Path| named.iter().any(|own| lies_in(path, own));
    for (kind, place) in course.kept_from_students() {
        let files = files_in(&place);
        let is_code =
            |(path, _): &&Stored| is_source(course, path) || Syntax::of_file(&path.to_string_lossy()) != Syntax::Other;
        let code = || {
            files
                .iter()
                .filter(|file| place.is_file() || is_code(file))
                .filter(|(_, bytes)| !bytes.trim_ascii().is_empty())
        };
        let (what, found) = match kind {
            Secret::HiddenTests => ("is hidden", files.iter().find(is_packed)),
            Secret::Reference if code().all(|file| is_packed(&file)) => ("is the reference", code().next()),
            // Its folder may also hold the headers and data that students are given.
            Secret::Reference => (
                "is the reference, or part of it",
                code().filter(is_packed).find(|(path, _)| is_source(course, path) && is_named(path)),
            ),
            Secret::Other => (
                "is kept from them",
                files.iter().filter(is_packed).find(|(path, bytes)| is_named(path) && !is_public(bytes)),
            ),
        };
        found.map_or(Ok(()), |(path, bytes)| refuse(format!("{}, which {what}", path.display()), bytes))?;
    }
    Ok(())
}

/// The files and folders that the assignment's keys hand to students.
fn named_paths(course: &Course, assignment: &Assignment) -> Vec<PathBuf> {
    let checker =
        assignment.checker.iter().chain(&assignment.run_keys.interactor).map(|checker| checker.source.clone());
    let others = checker.chain(course.visible_tests(&assignment.name)).map(|path| assignment.tree.locate(&path));
    others.chain(assignment.provided_paths.iter().cloned()).collect()
}

fn files_in(place: &Path) -> Vec<Stored> {
    let entries = WalkDir::new(place).follow_links(true).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.filter_map(|entry| Some((entry.path().to_owned(), std::fs::read(entry.path()).ok()?))).collect()
}

fn is_source(course: &Course, path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    course.languages.iter().flat_map(|language| &language.extensions).any(|known| extension == known.as_str())
}
