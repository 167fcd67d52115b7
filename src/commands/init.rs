//! `grader init`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use include_dir::{Dir, include_dir};

use super::exit::Exit;
use super::terminal;
use crate::course::{built_in_files, embedded_files};
use crate::store::files;
use crate::text::escape::{one_line, shell_word};
use crate::text::phrases::{count, indented_list};

/// Write out a course folder to start from
#[derive(Args)]
#[command(after_help = "Examples:\n  grader init --kind program course\n  grader init course")]
pub struct Arguments {
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Write a small example of this kind of assignment, with a class to try it on [default: both built-in assignments]
    #[arg(long)]
    kind: Option<Kind>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// A program that reads an input and prints an answer
    Program,
    /// A command-line tool, with arguments, files and exit codes
    Tool,
    /// A program that prompts on a terminal
    Prompt,
    /// Functions or a class, graded by unit tests
    Functions,
    /// A project with its own test command
    Project,
    /// A server that answers requests
    Server,
    /// A file for each question
    ProblemSet,
    /// A GitHub Classroom template, for `grader import`
    Classroom,
}

impl Kind {
    /// The example that is written, and the name of its assignment.
    fn example(self) -> (Dir<'static>, &'static str) {
        match self {
            Self::Program => (include_dir!("$CARGO_MANIFEST_DIR/examples/largest"), "largest"),
            Self::Tool => (include_dir!("$CARGO_MANIFEST_DIR/examples/pick"), "pick"),
            Self::Prompt => (include_dir!("$CARGO_MANIFEST_DIR/examples/stairs"), "stairs"),
            Self::Functions => (include_dir!("$CARGO_MANIFEST_DIR/examples/stack"), "stack"),
            Self::Project => (include_dir!("$CARGO_MANIFEST_DIR/examples/roman-course"), "roman"),
            Self::Server => (include_dir!("$CARGO_MANIFEST_DIR/examples/counter"), "counter"),
            Self::ProblemSet => (include_dir!("$CARGO_MANIFEST_DIR/examples/loops"), "loops"),
            Self::Classroom => (include_dir!("$CARGO_MANIFEST_DIR/examples/classroom"), "greet"),
        }
    }
}

/// What `init` writes, and what it tells the user to do next.
struct Starter {
    files: Vec<(PathBuf, &'static [u8])>,
    next_steps: String,
}

impl Starter {
    fn of(kind: Option<Kind>) -> Self {
        let Some(kind) = kind else {
            let next_steps = "edit grader.toml, or run `grader grade gold-miner SUBMISSIONS`.\n\
                These cases are public. `grader generate` adds ones that only you have.\n\
                For an assignment of your own, `grader init --help` lists smaller examples.";
            return Self { files: built_in_files(), next_steps: next_steps.into() };
        };
        let (folder, name) = kind.example();
        let mut files = embedded_files(&folder);
        // The example may have been graded in the clone that this executable was built from.
        files.retain(|(path, _)| !path.starts_with("results"));
        let import = if let Kind::Classroom = kind { format!("`grader import {name}`, then ") } else { String::new() };
        Self { files, next_steps: format!("run {import}`grader grade {name} class`.") }
    }
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let starter = Starter::of(arguments.kind);
    let planned: Vec<(PathBuf, &[u8])> =
        starter.files.iter().map(|(path, bytes)| (arguments.dir.join(path), *bytes)).collect();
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
        "Wrote {} in {folder}.\nNext, in that folder: {}\n",
        count(planned.len(), "file"),
        starter.next_steps
    ));
    Ok(Exit::Done)
}
