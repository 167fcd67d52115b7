//! `grader reference`

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use super::start::{self, Code, Confining};
use super::{Exit, terminal};
use crate::judge::Compare;
use crate::reference::Validity;
use crate::run::{Oracle, Runner};

/// Print the reference's output for one input
#[derive(Args)]
#[command(after_help = "Example:\n  echo '1 4  B B B B' | grader reference bomb-matrix")]
pub struct Arguments {
    /// Its name in grader.toml, such as gold-miner
    assignment: String,
    /// The input [default: standard input]
    file: Option<PathBuf>,
    #[command(flatten)]
    confining: Confining,
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let course = start::course(config, None)?;
    let assignment = course.assignment(&arguments.assignment)?;
    let file = arguments.file.as_deref().filter(|path| *path != Path::new("-"));
    let name = file.map_or("standard input".into(), |path| path.display().to_string());
    let mut input = Vec::new();
    let read = match file {
        Some(path) => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut input)),
        None => std::io::stdin().read_to_end(&mut input),
    };
    read.with_context(|| format!("cannot read {name}"))?;

    let (answer, objection) = if let Some(builtin) = assignment.builtin() {
        let answer = builtin.solve(&input).with_context(|| name.clone())?;
        let objection = match builtin.validate(&input) {
            Validity::Valid => None,
            Validity::Invalid(cause) => Some(format!("invalid: {cause}")),
            Validity::Unsettled(cause) => Some(format!("unsettled by the statement: {cause}")),
        };
        (answer, objection)
    } else {
        let cache = start::cache(true);
        let builder = arguments.confining.builder(Code::Own, &start::privacy(&course, &[]), cache)?;
        let runner = Runner::new(&assignment, &builder, Compare::Exact)?;
        let oracle = Oracle::new(&runner)?;
        (oracle.answer(&input).with_context(|| name.clone())?, oracle.objection(&input)?)
    };
    if let Some(objection) = objection {
        terminal::warn(&format!("{name} cannot be a scored case, since it is {objection}"));
    }
    terminal::emit(|out| Ok(out.write_all(&answer)?))?;
    Ok(Exit::Done)
}
