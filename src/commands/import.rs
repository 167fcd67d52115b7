//! `grader import`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::exit::Exit;
use super::terminal;
use crate::course::{Course, FILE_NAME};
use crate::import::import;
use crate::text::escape::printable;

/// Add an assignment from a GitHub Classroom template or a Gradescope autograder
#[derive(Args)]
#[command(after_help = "Example:\n  grader import hw1-template --name hw1")]
pub struct Arguments {
    /// A folder or a zip file
    path: PathBuf,
    /// The assignment's name [default: that of PATH]
    #[arg(long)]
    name: Option<String>,
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let config = match config {
        Some(folder) if folder.is_dir() => folder.join(FILE_NAME),
        Some(file) => file.to_owned(),
        None => Course::find(None, None)?.path.unwrap_or(FILE_NAME.into()),
    };
    let told = import(&arguments.path, arguments.name.as_deref(), &config)?;
    terminal::say(&printable(told));
    Ok(Exit::Done)
}
