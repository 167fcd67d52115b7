//! `grader init`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::exit::Exit;
use super::terminal;
use crate::course::built_in_files;
use crate::store::files;
use crate::text::escape::{one_line, shell_word};
use crate::text::phrases::{count, indented_list};

/// Write out a course folder to start from, with both built-in assignments
#[derive(Args)]
#[command(after_help = "Example:\n  grader init course")]
pub struct Arguments {
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let planned: Vec<(PathBuf, &[u8])> =
        built_in_files().into_iter().map(|(path, bytes)| (arguments.dir.join(path), bytes)).collect();
    let is_other = |path: &PathBuf, bytes: &[u8]| {
        path.symlink_metadata().is_ok() && std::fs::read(path).ok().as_deref() != Some(bytes)
    };
    let in_the_way: Vec<String> = planned
        .iter()
        .filter(|(path, bytes)| is_other(path, bytes))
        .map(|(path, _)| path.display().to_string())
        .collect();
    ensure!(
        in_the_way.is_empty(),
        "nothing was written, since these would be lost; name an empty folder:\n{}",
        indented_list(&in_the_way)
    );
    for (path, bytes) in &planned {
        files::write_bytes(path, bytes)?;
    }
    let folder = one_line(shell_word(&arguments.dir.to_string_lossy()).as_bytes());
    terminal::say(&format!(
        "Wrote {} in {folder}: grader.toml, cases/ and provided/.\n\
         Next, in that folder: edit grader.toml, or run `grader grade gold-miner SUBMISSIONS`.\n\
         These cases are public. `grader generate` adds ones that only you have.\n",
        count(planned.len(), "file")
    ));
    Ok(Exit::Done)
}
