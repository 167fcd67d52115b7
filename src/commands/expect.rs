//! `grader expect`

use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;

use super::start::{self, Code, Running};
use super::{Exit, terminal};
use crate::build::Builder;
use crate::course::Assignment;
use crate::course::cases;
use crate::model::fault;
use crate::run::answers::{self, Finding};
use crate::run::{Oracle, Runner};
use crate::store::cache::Cache;
use crate::store::files;
use crate::text::escape::printable;
use crate::text::phrases::count;

/// Write missing expected outputs from the reference
#[derive(Args)]
#[command(after_help = "Examples:\n  grader expect gold-miner\n  grader expect --check")]
pub struct Arguments {
    /// Its name in grader.toml [default: all of them]
    assignment: Option<String>,
    /// Write nothing, and exit with 1 if an expected output is missing or stale
    #[arg(long, conflicts_with = "update")]
    check: bool,
    /// Also replace expected outputs that differ from the reference's
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    running: Running,
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let course = start::course(config, None)?;
    let names: Vec<&str> =
        arguments.assignment.as_deref().map_or_else(|| course.assignment_names().collect(), |name| vec![name]);
    ensure!(!names.is_empty(), "{} has no assignment; add a table such as [assignments.hw1]", course.title());
    let assignments = names.iter().map(|name| course.assignment(name)).collect::<Result<Vec<_>>>()?;
    let builder = arguments.running.builder(Code::Own, &start::privacy(&course, &[]), Cache::off())?;
    let exits = assignments
        .iter()
        .map(|assignment| expect(assignment, &builder, arguments).unwrap_or_else(|error| super::explain(&error)));
    Ok(exits.max().unwrap_or(Exit::Done))
}

fn expect(assignment: &Assignment, builder: &Builder, arguments: &Arguments) -> Result<Exit> {
    let suite = cases::read_some(assignment)?;
    let runner = Runner::new(assignment, builder, start::compare_mode(assignment, None, suite.is_kattis)?)?;
    let oracle = Oracle::new(&runner)?;
    let findings = answers::examine(&oracle, &suite.cases)?;
    answers::warnings(&oracle, &suite.cases).iter().for_each(|warning| terminal::warn(warning));

    let [mut sound, mut written, mut missing, mut stale, mut refused] = [0; 5];
    for (stored, finding) in suite.cases.iter().zip(findings) {
        let path = stored.answer_path.display();
        let write = |answer: &[u8]| files::write_bytes(&stored.answer_path, answer).map_err(fault::ours);
        let (tally, line) = match finding {
            Finding::Sound => (&mut sound, String::new()),
            Finding::Missing(_) if arguments.check => (&mut missing, format!("missing   {path}\n")),
            Finding::Missing(answer) => (&mut written, write(&answer).map(|()| format!("wrote     {path}\n"))?),
            Finding::Stale { answer, .. } if arguments.update => {
                (&mut written, write(&answer).map(|()| format!("replaced  {path}\n"))?)
            }
            Finding::Stale { cause, .. } => (&mut stale, format!("stale     {cause}\n")),
            Finding::Unusable(cause) => (&mut refused, format!("refused   {cause}\n")),
        };
        *tally += 1;
        terminal::say(&printable(line));
    }

    let sound_word = if oracle.has_reference() { "up to date" } else { "stored, with no reference to check them by" };
    let tallies =
        [(sound, sound_word), (written, "written"), (missing, "missing"), (stale, "stale"), (refused, "refused")];
    let tallies: Vec<String> =
        tallies.iter().filter(|(number, _)| *number > 0).map(|(number, word)| format!("{number} {word}")).collect();
    terminal::say(&printable(format!(
        "{}: {}: {}\n",
        assignment.name,
        count(suite.cases.len(), "case"),
        tallies.join(", ")
    )));
    if stale > 0 {
        terminal::warn(&format!(
            "if the reference is right, `grader expect {} --update` replaces the stale ones",
            assignment.name
        ));
    }
    Ok(match arguments.check {
        true if missing + stale + refused > 0 => Exit::FoundFailure,
        false if refused > 0 => Exit::Mistake,
        _ => Exit::Done,
    })
}
