//! `grader term`

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::exit::Exit;
use super::{publish, report, start, terminal};
use crate::course::{Course, link};
use crate::model::fault;
use crate::parallel;
use crate::report::gradebook::{self, Filled, Request};
use crate::report::{PAGE, details, fill_folder, findings, open_folder};
use crate::results::{self, Results, Status, Student};
use crate::store::files::{self, FileStamp};
use crate::store::output_folder::{self, OutputFolder};
use crate::term::{Graded, Term, folders, page, sheet};
use crate::text::phrases::{count, list};

/// Add up the assignments, with late days spent, and fill a gradebook with them all
#[derive(Args)]
#[command(after_help = "Example:\n  grader term --gradebook export.csv")]
pub struct Arguments {
    /// Folders that `grader grade` wrote [default: all in results/]
    results: Vec<PathBuf>,
    /// Where to write term.csv and index.html [default: results/term]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also write this export of a platform's gradebook, with every score filled in, as gradebook.csv
    #[arg(long, value_name = "FILE")]
    gradebook: Option<PathBuf>,
    /// Fit the scores to the points that the gradebook gives each column
    #[arg(long, requires = "gradebook")]
    scale: bool,
    /// Fill a gradebook's row that has the right id even where its name or address differs
    #[arg(long, requires = "gradebook")]
    trust_ids: bool,
}

/// An assignment's students as its folder has them, and the state of its file before they were read.
type Stored = (Vec<Student>, FileStamp);

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let (course, graded, stored) = read(config, &arguments.results)?;
    let out = arguments.out.clone().unwrap_or_else(|| folders::usual(&course).join("term"));
    ensure!(
        !folders::holds_results(&out),
        "{} holds an assignment's results, whose page would be lost; choose another folder with --out",
        out.display()
    );
    let mut term = Term::new(&course, graded)?;
    let filled = arguments.gradebook.as_deref().map(|path| fill(&course, &term, path, arguments)).transpose()?;
    files::create_private_folder(&out)?;
    let renew = |graded: &mut Graded| renew(graded, &stored[&graded.results.assignment]);
    parallel::try_map(&mut term.assignments, renew).map_err(fault::ours)?;
    write_folder(&term, filled.as_deref(), &out).map_err(fault::ours)?;

    terminal::say(&sheet::text(&term));
    let all = || term.assignments.iter().map(|graded| &graded.results);
    filled.iter().for_each(|filled| report::tell_of_filling(&Vec::from_iter(all()), filled));
    term.warnings.iter().for_each(|warning| terminal::warn(warning));
    let beside = if filled.is_some() { "term.csv and gradebook.csv" } else { "term.csv" };
    terminal::note(&format!("Wrote {}, with {beside} beside it", out.join(PAGE).display()));
    let mut exit = Exit::Done;
    for Results { assignment, students, .. } in all() {
        let ungraded = students.iter().filter(|one| one.status == Status::Ungraded && one.score.is_none());
        if let Some(ids) = Some(list(ungraded.map(|one| &one.id))).filter(|ids| !ids.is_empty()) {
            terminal::error(&format!(
                "there is no total for {ids}, since their {assignment} is ungraded. Grade it again"
            ));
            exit = Exit::Unfinished;
        }
    }
    Ok(exit)
}

/// Reads the results that were named, or else those in `results/`, and finds their course.
fn read(config: Option<&Path>, named: &[PathBuf]) -> Result<(Course, Vec<Graded>, HashMap<String, Stored>)> {
    let mut course = named.is_empty().then(|| start::course(config, None)).transpose()?;
    let paths = match &course {
        Some(course) => folders::inside(&folders::usual(course)),
        None => named.iter().flat_map(|path| expand(path)).collect(),
    };
    let mut all = parallel::try_map(paths, |path| {
        let folder = report::folder_of(&path).to_owned();
        let stamp = files::stamp(&folder.join(results::FILE_NAME));
        let results = Results::read(&path)?;
        Ok(((results.students.clone(), stamp), Graded { folder, results }))
    })?;
    // Of two gradings of one assignment, the one under its name is the one that other commands go by.
    let is_in_its_place = |graded: &Graded| graded.folder.ends_with(&graded.results.assignment);
    all.sort_by_key(|(_, graded)| !is_in_its_place(graded));

    let (mut kept, mut stored): (Vec<Graded>, _) = (Vec::new(), HashMap::new());
    for (as_stored, graded) in all {
        let (name, place) = (&graded.results.assignment, graded.folder.display());
        if course.is_none() {
            let found = link::find(config, &graded.folder, name)?;
            course =
                Some(found.with_context(|| format!("the course of {place} is not at hand; name it with --config"))?);
        }
        let is_ours = |course: &Course| {
            course.assignment_names().any(|own| own == name)
                && (config.is_some() || link::leads_to(&graded.folder, course) != Some(false))
        };
        let why = match kept.iter().find(|other| other.results.assignment == *name) {
            _ if !course.as_ref().is_some_and(is_ours) => format!("{place} holds {name}, which is not of this course"),
            Some(other) => {
                let why = format!("{} and {place} both hold {name}", other.folder.display());
                ensure!(is_in_its_place(other), "{why}; name the folders that count, with only one of these");
                why
            }
            None => {
                stored.insert(name.clone(), as_stored);
                kept.push(graded);
                continue;
            }
        };
        ensure!(named.is_empty(), "{why}; leave {place} out");
        terminal::warn(&format!("{why}, so {place} is left out"));
    }
    let course = course.filter(|_| !kept.is_empty()).context(
        "there are no results to add up; run `grader grade` for an assignment first, or name the folders that it wrote",
    )?;
    Ok((course, kept, stored))
}

/// A folder of results folders stands for them all, and the term's own for none, so `results` and `results/*` both work.
fn expand(path: &Path) -> Vec<PathBuf> {
    let inside = folders::inside(path);
    let is_results = folders::holds_results(path) || inside.is_empty() && !path.join("term.csv").exists();
    if is_results { vec![path.to_owned()] } else { inside }
}

fn fill(course: &Course, term: &Term, path: &Path, arguments: &Arguments) -> Result<Vec<Filled>> {
    let column = |(index, graded): (usize, &Graded)| {
        Ok((course.scoring(&graded.results.assignment)?.column, term.grades(index)))
    };
    let columns = term.assignments.iter().enumerate().map(column).collect::<Result<Vec<_>>>()?;
    let (scale, trust_ids) = (arguments.scale, arguments.trust_ids || course.term.trust_ids);
    let requests =
        columns.iter().map(|(name, grades)| Request { assignment: name, column: None, scale, trust_ids, grades });
    gradebook::fill_all(path, requests)
}

/// Writes an assignment's folder again if anything in it is out of date.
fn renew(Graded { folder, results }: &mut Graded, (before, stamp): &Stored) -> Result<()> {
    details::quote_marked_lines(results, folder);
    let written = output_folder::as_written(folder, results::FOLDER_KIND);
    let is_whole = || !written.is_empty() && written.keys().all(|name| folder.join(name).exists());
    if results.students == *before && is_whole() {
        return Ok(());
    }
    let findings = findings::find(results);
    let output = open_folder(folder, &results.assignment)?.sparing_edits();
    ensure!(
        files::stamp(&folder.join(results::FILE_NAME)) == *stamp,
        "{} was graded or reviewed at the same moment; run this again",
        folder.display()
    );
    let loss = results.lost_marks(before.iter().map(|old| (&old.id, &old.marks)));
    let copy = fill_folder(results, &findings, &[], loss.is_some(), output)?;
    let moved = std::iter::zip(before, &results.students).filter(|(old, new)| old.score != new.score);
    let moved: Vec<&String> = moved.map(|(_, new)| &new.id).collect();
    let whose = if moved.is_empty() { String::new() } else { format!(": {}", list(&moved)) };
    terminal::note(&format!(
        "Brought {} up to date, which moved {}{whose}",
        folder.display(),
        count(moved.len(), "score")
    ));
    loss.iter().for_each(|warning| terminal::warn(warning));
    publish::tell_of_copy(copy);
    Ok(())
}

fn write_folder(term: &Term, filled: Option<&[Filled]>, out: &Path) -> Result<()> {
    let folder = OutputFolder::open(out, "term", "term")?;
    folder.write("term.csv", |file| sheet::write_csv(term, file))?;
    folder.write(PAGE, |file| page::write(term, out, file))?;
    if let Some(last) = filled.and_then(<[Filled]>::last) {
        folder.write_bytes("gradebook.csv", &last.bytes)?;
    }
    folder.commit(false).map(publish::tell_of_copy)
}
