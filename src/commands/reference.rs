//! `grader reference`

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use super::exit::Exit;
use super::start::{self, Confining};
use super::terminal;
use crate::course::cases::{Answers, Defaults, Extras};
use crate::oracle::Oracle;
use crate::reference::Validity;
use crate::run::Runner;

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
        let builder = arguments.confining.machine().builder(&course, terminal::tell)?;
        let runner = Runner {
            builder: &builder,
            checker: None,
            interactors: Default::default(),
            provided: &assignment.rules.provided,
            stop_after_timeouts: None,
            deadline: None,
        };
        let oracle = Oracle::new(&assignment, &runner, &[])?;
        let mut defaults = Defaults::new(&assignment, None);
        // The output is printed even where the cases do not judge it.
        (defaults.keys.compare, defaults.keys.dialogue, defaults.keys.interactor) = (None, None, None);
        let step = defaults.step("", input.into(), &Extras::default(), &Answers::default(), 1.0);
        let step = oracle.answered(step).with_context(|| name.clone())?;
        (step.expected_output().to_vec(), oracle.objection(&step.input)?)
    };
    if let Some(objection) = objection {
        terminal::warn(&format!("{name} cannot be a scored case, since it is {objection}"));
    }
    terminal::emit(|out| Ok(out.write_all(&answer)?))?;
    Ok(Exit::Done)
}
