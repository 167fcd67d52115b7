//! `grader report`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use super::exit::Exit;
use super::terminal;
use crate::report::gradebook::{self, Grade};
use crate::report::{csv, findings, gradescope, html, junit, table};
use crate::results::{Results, Student};
use crate::text::phrases::count;

/// Print a results folder in another form
#[derive(Args)]
#[command(after_help = "Examples:\n  grader report results/hw3 --format junit > junit.xml\n  \
                        grader report results/hw3 --gradebook export.csv > import.csv")]
pub struct Arguments {
    /// A folder that `grader grade` wrote, or its results.json
    results: PathBuf,
    /// The form to print
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Format,
    /// Print this export of a platform's gradebook with the scores filled in
    #[arg(long, value_name = "FILE", conflicts_with = "format")]
    gradebook: Option<PathBuf>,
    /// The heading of the gradebook's column to fill [default: the one named like the assignment]
    #[arg(long, value_name = "NAME", requires = "gradebook", conflicts_with = "format")]
    column: Option<String>,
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

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let results = Results::read(&arguments.results)?;
    if let Some(path) = &arguments.gradebook {
        return fill_gradebook(&results, path, arguments.column.as_deref());
    }
    match arguments.format {
        Format::Text => {
            terminal::say(&(table::class_table(&results) + &findings::text(&results, &findings::find(&results))))
        }
        Format::Json => terminal::emit(|out| results.write_json(out))?,
        Format::Csv => terminal::emit(|out| csv::write(&results, out))?,
        Format::Html => terminal::emit(|out| html::write(&results, &findings::find(&results), out))?,
        Format::Junit => terminal::emit(|out| junit::write(&results, out))?,
        Format::Gradescope => {
            gradescope::require_score(&results)?;
            terminal::emit(|out| gradescope::write(&results, out))?;
        }
    }
    Ok(Exit::Done)
}

fn fill_gradebook(results: &Results, path: &Path, column: Option<&str>) -> Result<Exit> {
    let grade = |student: &Student| {
        let Student { id, name, aliases, score, max_score, .. } = student;
        Grade { id: id.clone(), name: name.clone(), aliases: aliases.clone(), score: *score, max_score: *max_score }
    };
    let grades: Vec<Grade> = results.students.iter().map(grade).collect();
    let file = std::fs::read(path).with_context(|| format!("cannot read the gradebook {}", path.display()))?;
    let filled = gradebook::fill(&file, &results.assignment, column, &grades)
        .with_context(|| format!("cannot fill the gradebook {}", path.display()))?;
    terminal::emit(|out| Ok(out.write_all(&filled.bytes)?))?;
    filled.remarks.iter().for_each(|remark| terminal::note(remark));
    terminal::note(&format!("Filled {} in the column \"{}\"", count(filled.filled, "score"), filled.column));
    Ok(Exit::Done)
}
