//! `grader expect`

use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;

use super::exit::{self, Exit};
use super::start::{self, Running};
use super::{publish, terminal};
use crate::course::cases::{NewAnswer, keep_copies, store_answers};
use crate::model::fault;
use crate::oracle::Oracle;
use crate::oracle::answers::{self, Correction};
use crate::session::{CacheUse, Machine, Session};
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
    names.iter().try_for_each(|name| course.assignment(name).map(drop))?;
    let one = |name: &&str| expect(&Session::open(&course, name, None, terminal::tell)?.with_cases()?, arguments);
    Ok(names.iter().map(|name| one(name).unwrap_or_else(|error| exit::explain(&error))).max().unwrap_or(Exit::Done))
}

fn expect(session: &Session<'_>, arguments: &Arguments) -> Result<Exit> {
    let Session { assignment, suite, .. } = session;
    if suite.cases.is_empty() {
        let kind = if session.rules.is_only_read { "rules" } else { "unit tests" };
        terminal::note(&format!("{} has only {kind}, which need no expected outputs", assignment.name));
        return Ok(Exit::Done);
    }
    let runner = session.runner(&Machine { cache: CacheUse::Off, ..arguments.running.machine() })?;
    let oracle = Oracle::new(assignment, &runner, &suite.cases)?;
    let mut answered = suite.cases.clone();
    answers::remake(&oracle, &mut answered)?;
    let examined = answers::examine(&oracle, &answered)?;
    for (stored, corrections) in answered.iter_mut().zip(&examined) {
        corrections.iter().flatten().for_each(|new| stored.step.set_expected(&new.stream, new.answer.clone()));
    }
    session.warn_of_cases(&oracle, &answered);

    let ([mut sound, mut missing, mut stale, mut refused], mut new_answers) = ([0; 4], Vec::new());
    for (stored, examined) in suite.cases.iter().zip(examined) {
        sound += usize::from(examined.as_ref().is_ok_and(Vec::is_empty));
        let corrections = examined.unwrap_or_else(|cause| {
            refused += 1;
            terminal::say(&printable(format!("refused   {cause}\n")));
            Vec::new()
        });
        for Correction { stream, answer, staleness } in corrections {
            let (tally, line) = match staleness {
                None if stored.home.path(&stream).is_none() => {
                    let origin = &stored.origin;
                    (
                        &mut refused,
                        format!("refused   {origin} has no place for an expected {stream}; give the case a folder"),
                    )
                }
                None if arguments.check => (&mut missing, format!("missing   {}", stored.answer_name(&stream))),
                Some(cause) if !arguments.update => (&mut stale, format!("stale     {cause}")),
                _ => {
                    new_answers.push(NewAnswer { stored, stream, answer, replaces: staleness.is_some() });
                    continue;
                }
            };
            *tally += 1;
            terminal::say(&printable(line + "\n"));
        }
    }
    publish::tell_of_copy(keep_copies(&new_answers, &assignment.tree.locate(&assignment.cases)).map_err(fault::ours)?);
    for (new, place) in new_answers.iter().zip(store_answers(&new_answers).map_err(fault::ours)?) {
        terminal::say(&printable(format!("{:9} {place}\n", if new.replaces { "replaced" } else { "wrote" })));
    }

    let written = new_answers.len();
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
