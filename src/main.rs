//! An autograder. `docs/architecture.md` maps the modules.

mod build;
mod cache;
mod cases;
mod cluster;
mod commands;
mod config;
mod digest;
mod export;
mod fault;
mod files;
mod gradebook;
mod grading;
mod hunt;
mod intake;
mod judge;
mod language;
mod points;
mod policy;
#[path = "../reference/mod.rs"]
mod reference;
mod report;
mod results;
mod sandbox;
mod score;
mod sheet;
mod similarity;
mod text;
mod units;

fn main() -> std::process::ExitCode {
    commands::run()
}
