//! `grader completions`

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Exit, terminal};

/// Print a script that completes commands and options in your shell
#[derive(Args)]
#[command(after_help = "Example:\n  grader completions bash > ~/.local/share/bash-completion/completions/grader")]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    // Generating panics on a failed write, so it goes to memory first.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "grader", &mut script);
    terminal::emit(|out| Ok(out.write_all(&script)?))?;
    Ok(Exit::Done)
}
