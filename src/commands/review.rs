//! `grader review`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::exit::Exit;
use super::{start, terminal};
use crate::course::Course;
use crate::review::{Desk, Memory, PolicySource, Server};
use crate::term::Ledger;

/// Read a graded class in the browser, and give points and comments
#[derive(Args)]
#[command(after_help = "Example:\n  grader review gold-miner")]
pub struct Arguments {
    /// Its name in grader.toml, such as gold-miner
    assignment: String,
    /// The folder that `grader grade` wrote [default: results/ASSIGNMENT]
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    /// The port to listen on, on this machine only [default: that of the last review, or any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let assignment = start::course(config, None)?.assignment(&arguments.assignment)?;
    let folder = arguments.results.clone().unwrap_or_else(|| Path::new("results").join(&assignment.name));
    let (config, name) = (config.map(Path::to_owned), assignment.name.clone());
    // The course is read anew each time, since scoring by an old policy would undo a regrade that followed a new one.
    // The earlier assignments are kept until they change, since reading them for each mark would be slow.
    let (own_folder, mut earlier) = (folder.clone(), None::<(toml::Table, Ledger)>);
    let source: PolicySource = Box::new(move |results| {
        let course = Course::find(config.as_deref(), None)?;
        let ledger = match earlier.take() {
            Some((written, ledger)) if written == course.written && !ledger.is_out_of_date() => ledger,
            _ => Ledger::before(&course, &name, &own_folder)?,
        };
        let scoring = course.scoring(&name)?;
        let (_, ledger) = earlier.insert((course.written, ledger));
        Ok((ledger.policy(&scoring, results)?, scoring.files().chain(ledger.files()).chain(course.path).collect()))
    });
    let mut memory = Memory::of(&folder)?;
    let server = Server::bind(arguments.port, &mut memory)?;
    let desk = Desk::open(&folder, &assignment.name, source, memory, terminal::tell)?;
    let marks = desk.marks_path().display();
    terminal::note(&format!(
        "Marks are kept in {marks}, where `grader grade` finds them. Open this address; Ctrl-C ends the review"
    ));
    terminal::say(&format!("{}\n", server.address()));
    terminal::finish()?;
    server.run(desk).map(|()| Exit::Done)
}
