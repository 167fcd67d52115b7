//! `grader completions`

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;

use super::exit::Exit;
use super::terminal;

/// Print a script that completes commands and options in your shell
#[derive(Args)]
#[command(after_help = "Example:\n  grader completions bash > ~/.local/share/bash-completion/completions/grader")]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: &Arguments, mut command: Command) -> Result<Exit> {
    // Generating panics on a failed write, so it goes to memory first.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "grader", &mut script);
    terminal::emit(|out| Ok(out.write_all(&script)?))?;
    Ok(Exit::Done)
}
