//! `grader similarity`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::exit::Exit;
use super::publish::{prepare_out, tell_of_copy};
use super::{start, terminal};
use crate::intake::{self, HandIn};
use crate::model::fault;
use crate::parallel;
use crate::similarity::pages::Pages;
use crate::similarity::{Screening, read};
use crate::store::editable::Backup;
use crate::store::output_folder::OutputFolder;
use crate::text::phrases::{count, indented_list};

const PAIRS_PRINTED: usize = 10;

/// Screen a class for copied code
#[derive(Args)]
#[command(after_help = "Example:\n  grader similarity bomb-matrix submissions.zip --sources earlier-years")]
pub struct Arguments {
    /// Its name in grader.toml, such as gold-miner
    assignment: String,
    /// A folder with one entry for each student, or a learning platform's download [default: the assignment's
    /// `submissions`]
    submissions: Option<PathBuf>,
    /// Where to write pairs.csv and the pages [default: results/ASSIGNMENT/similarity]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Starter code, which does not count as copying
    #[arg(long, value_name = "DIR")]
    base: Option<PathBuf>,
    /// Earlier years and public solutions, to compare with each student
    #[arg(long, value_name = "DIR")]
    sources: Option<PathBuf>,
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let course = start::course(config, arguments.submissions.as_deref())?;
    let submissions = &course.submissions(&arguments.assignment, arguments.submissions.as_deref())?;
    let assignment = course.assignment(&arguments.assignment)?;
    let rules = &assignment.rules;
    let base = read::base(rules, arguments.base.as_deref())?;
    let mut class = entries(submissions, "student")?;
    assignment.attempts.settle_for_comparison(&mut class, rules)?.iter().for_each(|warning| terminal::warn(warning));
    let sources = match &arguments.sources {
        Some(path) => read::sources(&entries(path, "source")?, rules)?,
        None => Vec::new(),
    };
    ensure!(
        class.len() + sources.len() > 1,
        "{} holds one submission, so there is nothing to compare; give the whole class, or add --sources",
        submissions.display()
    );
    let out = out_folder(arguments, submissions, &assignment.name)?;

    let (students, unread) = read::students(&class, rules);
    let screening = Screening::new(students, sources, &base, assignment.similarity_threshold);
    tell_of_copy(write_folder(&screening, &assignment.name, &out).map_err(fault::ours)?);
    terminal::say(&summary(&screening));
    screening.warnings.iter().for_each(|warning| terminal::warn(warning));
    terminal::note(&format!("Wrote pairs.csv and index.html in {}", out.display()));
    for error in &unread {
        terminal::error(&format!("{error:#}"));
    }
    Ok(if unread.is_empty() { Exit::Done } else { Exit::Unfinished })
}

fn entries(path: &Path, noun: &str) -> Result<Vec<HandIn>> {
    let class = intake::read_class(path)?;
    ensure!(!class.entries.is_empty(), "{} holds no {noun}'s code; give a folder with one entry each", path.display());
    terminal::note(&format!("Found {} in {} ({})", count(class.entries.len(), noun), path.display(), class.layout));
    if !class.ignored.is_empty() {
        terminal::warn(&format!("these were left out:\n{}", indented_list(&class.ignored)));
    }
    Ok(class.entries)
}

fn out_folder(arguments: &Arguments, submissions: &Path, assignment: &str) -> Result<PathBuf> {
    let Some(out) = &arguments.out else {
        // Grades go in the parent, so that has to be as private as `grade` would make it.
        let results = Path::new("results").join(assignment);
        prepare_out(&results, submissions)?;
        return Ok(results.join("similarity"));
    };
    ensure!(
        !out.join("results.json").exists(),
        "{} holds grades, whose index.html would be replaced; give --out a folder of its own",
        out.display()
    );
    prepare_out(out, submissions)?;
    Ok(out.clone())
}

fn write_folder(screening: &Screening, assignment: &str, out: &Path) -> Result<Option<Backup>> {
    let (pages, folder) = (Pages::new(assignment, screening), OutputFolder::open(out, "similarity", assignment)?);
    let is_page = |name: &String| name.strip_suffix(".html").is_some_and(|number| number.parse::<usize>().is_ok());
    let names =
        out.join("pairs").read_dir().into_iter().flatten().flatten().flat_map(|entry| entry.file_name().into_string());
    names.filter(is_page).for_each(|name| folder.retire(format!("pairs/{name}"), ""));
    folder.write("pairs.csv", |file| Ok(screening.write_csv(file)?))?;
    let write_page = |page| folder.write_bytes(&format!("pairs/{page}.html"), pages.pair(page)?.as_bytes());
    parallel::try_map(1..=pages.pair_count(), write_page)?;
    folder.write_bytes("index.html", pages.index()?.as_bytes())?;
    folder.commit(false)
}

fn summary(screening: &Screening) -> String {
    let flagged = screening.flagged();
    let threshold = screening.threshold_percent();
    let (mut text, shown) = if flagged.is_empty() {
        (format!("No pair reaches {threshold}. The highest:\n"), screening.pairs().iter().take(1))
    } else {
        let (pairs, students) = (count(flagged.len(), "pair"), count(screening.flagged_students(), "student"));
        (format!("To review: {pairs} at {threshold} or more, with {students}\n"), flagged.iter().take(PAIRS_PRINTED))
    };
    for &pair in shown {
        let [a, b] = screening.ids(pair);
        text += &format!("{:>5}%  {a} and {b}\n", pair.score.percent());
    }
    if flagged.len() > PAIRS_PRINTED {
        text += &format!("        and {} more\n", flagged.len() - PAIRS_PRINTED);
    }
    text
}
