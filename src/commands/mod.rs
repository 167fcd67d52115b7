//! The command line. Only this layer prints or exits.

mod check;
mod completions;
mod doctor;
mod exit;
mod expect;
mod export;
mod generate;
mod grade;
mod hunt;
mod import;
mod init;
mod merge;
mod progress;
mod publish;
mod reference;
mod report;
mod review;
mod similarity;
mod start;
mod term;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::sandbox;

/// Builds students' programs, runs them on every case in a sandbox, and reports scores.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  grader check gold-miner main.cpp          Check one submission
  grader grade gold-miner submissions.zip   Grade a class
  grader init --kind program course         Start a course of your own

Exit codes: 0 done; 1 a check found a failure; 2 a mistake in the call or an input; 3 someone is ungraded."
)]
struct Cli {
    /// The course's configuration [default: the nearest grader.toml, or else the built-in assignments]
    #[arg(long, global = true, value_name = "FILE", display_order = 100)]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Grade(grade::Arguments),
    Review(review::Arguments),
    Term(term::Arguments),
    Check(check::Arguments),
    Expect(expect::Arguments),
    Generate(generate::Arguments),
    Hunt(hunt::Arguments),
    Reference(reference::Arguments),
    Similarity(similarity::Arguments),
    Report(report::Arguments),
    Export(export::Arguments),
    Init(init::Arguments),
    Import(import::Arguments),
    Doctor(doctor::Arguments),
    Completions(completions::Arguments),
    Merge(merge::Arguments),
}

pub fn run() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == sandbox::HELPER_ARGUMENT) {
        return ExitCode::from(u8::from(sandbox::serve().is_err()));
    }
    let Cli { config, command } = Cli::parse();
    let config = config.as_deref();
    let outcome = match command {
        Command::Grade(arguments) => grade::run(config, &arguments),
        Command::Review(arguments) => review::run(config, &arguments),
        Command::Term(arguments) => term::run(config, &arguments),
        Command::Check(arguments) => check::run(config, &arguments),
        Command::Expect(arguments) => expect::run(config, &arguments),
        Command::Generate(arguments) => generate::run(config, &arguments),
        Command::Hunt(arguments) => hunt::run(config, &arguments),
        Command::Reference(arguments) => reference::run(config, &arguments),
        Command::Similarity(arguments) => similarity::run(config, &arguments),
        Command::Init(arguments) => init::run(&arguments),
        Command::Import(arguments) => import::run(config, &arguments),
        Command::Completions(arguments) => completions::run(&arguments, Cli::command()),
        Command::Doctor(arguments) => doctor::run(config, &arguments),
        Command::Report(arguments) => report::run(config, &arguments),
        Command::Export(arguments) => export::run(config, &arguments),
        Command::Merge(arguments) => merge::run(config, &arguments),
    };
    let outcome = outcome.and_then(|exit| terminal::finish().map(|()| exit));
    ExitCode::from(outcome.unwrap_or_else(|error| exit::explain(&error)) as u8)
}
