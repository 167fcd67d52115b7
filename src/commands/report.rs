//! `grader report`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use super::exit::Exit;
use super::{publish, terminal};
use crate::course::link;
use crate::report::gradebook::{self, Filled, Grade, Request};
use crate::report::{csv, feedback, feedback_zip, findings, gradescope, html, junit, table};
use crate::results::{Results, Student};
use crate::store::editable;
use crate::text::phrases::count;

/// Print a results folder in another form, or prepare it for a learning platform
#[derive(Args)]
#[command(after_help = "Examples:\n  grader report results/hw3 --format junit > junit.xml\n  \
                        grader report results/hw3 results/hw4 --gradebook export.csv --out import.csv\n  \
                        grader report results/hw3 --feedback-zip feedback.zip")]
pub struct Arguments {
    /// A folder that `grader grade` wrote, or its results.json. Several can fill one gradebook
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// The form to print
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Format,
    /// Print this export of a platform's gradebook with the scores filled in
    #[arg(long, value_name = "FILE", conflicts_with = "format")]
    gradebook: Option<PathBuf>,
    /// Write the filled gradebook to this file, in place of printing it
    #[arg(long, value_name = "FILE", requires = "gradebook", conflicts_with = "format")]
    out: Option<PathBuf>,
    /// The heading of the gradebook's column to fill, once for each RESULTS [default: `gradebook_column`, or the one
    /// named like the assignment]
    #[arg(long, value_name = "NAME", requires = "gradebook", conflicts_with = "format")]
    column: Vec<String>,
    /// Fit the scores to the points that the gradebook gives each column
    #[arg(long, requires = "gradebook", conflicts_with = "format")]
    scale: bool,
    /// Fill a row that has the right id even where its name or address differs
    #[arg(long, requires = "gradebook", conflicts_with = "format")]
    trust_ids: bool,
    /// Also put each student's feedback in the empty "Feedback comments" cells of a Moodle worksheet
    #[arg(long, requires = "gradebook", conflicts_with = "format")]
    comments: bool,
    /// Write the feedback as a zip that Canvas or Moodle takes back
    #[arg(long, value_name = "FILE", conflicts_with = "format")]
    feedback_zip: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// The class table and the findings
    Text,
    /// results.json
    Json,
    /// grades.csv
    Csv,
    /// index.html
    Html,
    /// JUnit XML, with a suite for each student
    Junit,
    /// What a Gradescope autograder returns; for a class, one for each student
    Gradescope,
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let is_gradebook_alone = arguments.gradebook.is_some() && arguments.feedback_zip.is_none();
    ensure!(
        arguments.results.len() == 1 || is_gradebook_alone,
        "several results can only fill a gradebook; give one, or use --gradebook FILE without --feedback-zip"
    );
    let read = arguments.results.iter().map(|path| read_current(config, path));
    let (all, columns): (Vec<Results>, Vec<String>) = read.collect::<Result<_>>()?;
    let is_returned = arguments.comments || arguments.feedback_zip.is_some();
    let letters_of = |(results, path): (_, &PathBuf)| match is_returned {
        true => feedback::as_edited(results, folder_of(path), terminal::tell),
        false => Vec::new(),
    };
    let letters: Vec<Vec<String>> = all.iter().zip(&arguments.results).map(letters_of).collect();
    let filled = arguments
        .gradebook
        .as_deref()
        .map(|path| fill_gradebook(&all, &columns, &letters, path, arguments))
        .transpose()?;
    if let Some(path) = &arguments.feedback_zip {
        write_feedback_zip(&all[0], &letters[0], path)?;
    }
    match filled {
        Some(filled) => write_gradebook(&all, &filled, arguments)?,
        None if arguments.feedback_zip.is_none() => print(&all[0], arguments.format)?,
        None => {}
    }
    Ok(Exit::Done)
}

/// The results with the marks and adjustments as they are now, and what the gradebook calls them. The folder is not
/// changed.
fn read_current(config: Option<&Path>, path: &Path) -> Result<(Results, String)> {
    let (mut results, folder) = (Results::read(path)?, folder_of(path));
    let mut column = results.assignment.clone();
    let mut derive = || {
        let course = link::find(config, folder, &results.assignment)?;
        if let Some(course) = &course {
            column = course.scoring(&results.assignment)?.column;
        }
        let policy = course.map(|course| publish::current_policy(&course, &results, folder)).transpose()?;
        publish::bring_up_to_date(&mut results, policy.as_ref(), folder)
    };
    if derive().with_context(|| format!("cannot give the scores in {} as they are now", folder.display()))? {
        terminal::note(&format!(
            "This has marks, adjustments or late days that the files in {} lack; `grader grade`, `review` or `term` renews those",
            folder.display()
        ));
    }
    results.cautions().iter().for_each(|warning| terminal::warn(warning));
    Ok((results, column))
}

/// The results may be named by their folder or by their file.
pub fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if path.is_dir() { path } else { parent }
}

fn print(results: &Results, format: Format) -> Result<()> {
    match format {
        Format::Text => {
            terminal::say(&(table::class_table(results) + &findings::text(results, &findings::find(results))))
        }
        Format::Json => terminal::emit(|out| results.write_json(out))?,
        Format::Csv => terminal::emit(|out| csv::write(results, out))?,
        Format::Html => terminal::emit(|out| html::write(results, &findings::find(results), out))?,
        Format::Junit => terminal::emit(|out| junit::write(results, out))?,
        Format::Gradescope => {
            gradescope::require_score(results)?;
            terminal::emit(|out| gradescope::write(results, out))?;
        }
    }
    Ok(())
}

fn fill_gradebook(
    all: &[Results],
    columns: &[String],
    letters: &[Vec<String>],
    path: &Path,
    arguments: &Arguments,
) -> Result<Vec<Filled>> {
    ensure!(
        [0, all.len()].contains(&arguments.column.len()),
        "give --column once for each of the results, in their order, or not at all"
    );
    let grades_of = |(results, letters): (&Results, &Vec<String>)| {
        let grade = |(place, student): (usize, &Student)| Grade {
            comment: letters.get(place).filter(|_| arguments.comments).cloned(),
            ..Grade::of(student)
        };
        results.students.iter().enumerate().map(grade).collect()
    };
    let grades: Vec<Vec<Grade>> = all.iter().zip(letters).map(grades_of).collect();
    let request = |index: usize| Request {
        assignment: &columns[index],
        column: arguments.column.get(index).map(String::as_str),
        scale: arguments.scale,
        trust_ids: arguments.trust_ids,
        grades: &grades[index],
    };
    gradebook::fill_all(path, (0..all.len()).map(request))
}

fn write_gradebook(all: &[Results], done: &[Filled], arguments: &Arguments) -> Result<()> {
    let bytes = done.last().map_or(&[][..], |filled| &filled.bytes);
    match &arguments.out {
        Some(path) => {
            // A mistyped name could replace the download, or a file of the staff's.
            let is_free = |old: &[u8]| old.is_empty() || gradebook::have_same_start(old, bytes);
            ensure!(
                !path.exists() || path.is_file() && std::fs::read(path).is_ok_and(|old| is_free(&old)),
                "{} exists and is not this gradebook; give --out another name",
                path.display()
            );
            editable::edit(path, |_| Ok(bytes.to_vec()))?;
        }
        None => terminal::emit(|out| Ok(out.write_all(bytes)?))?,
    }
    tell_of_filling(&Vec::from_iter(all), done);
    arguments.out.iter().for_each(|path| terminal::note(&format!("Wrote {}", path.display())));
    Ok(())
}

pub fn tell_of_filling(all: &[&Results], done: &[Filled]) {
    for (results, filled) in all.iter().zip(done) {
        let whose = if all.len() > 1 { format!("{}: ", results.assignment) } else { String::new() };
        filled.remarks.iter().for_each(|remark| terminal::note(&format!("{whose}{remark}")));
        let comments =
            if filled.commented > 0 { format!(", and {}", count(filled.commented, "comment")) } else { String::new() };
        terminal::note(&format!(
            "Filled {} in the column \"{}\"{comments}",
            count(filled.filled, "score"),
            filled.column
        ));
    }
}

fn write_feedback_zip(results: &Results, letters: &[String], path: &Path) -> Result<()> {
    // A mistyped name could replace the download itself.
    let is_free =
        !path.exists() || path.is_file() && std::fs::File::open(path).is_ok_and(feedback_zip::is_feedback_zip);
    ensure!(is_free, "{} exists and is no zip of feedback; give --feedback-zip another name", path.display());
    let zip = feedback_zip::make(results, letters).with_context(|| format!("cannot make {}", path.display()))?;
    editable::edit(path, |_| Ok(zip.bytes.clone()))?;
    zip.remarks.iter().for_each(|remark| terminal::note(remark));
    let (reached, class) = (zip.reached, count(results.students.len(), "student"));
    terminal::note(&format!("Wrote {} for {reached} of {class}. Upload it with {}", path.display(), zip.destination));
    Ok(())
}
