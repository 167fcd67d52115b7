//! An autograder. `docs/architecture.md` maps the modules.

mod build;
mod cluster;
mod commands;
mod course;
mod diagnose;
mod export;
mod hunt;
mod import;
mod intake;
mod judge;
mod lint;
mod model;
mod oracle;
mod parallel;
mod plan;
#[path = "../reference/mod.rs"]
mod reference;
mod report;
mod results;
mod review;
mod run;
mod sandbox;
mod score;
mod session;
mod similarity;
mod store;
mod student_tests;
mod suites;
mod syntax;
mod term;
mod text;
mod unit_tests;

fn main() -> std::process::ExitCode {
    commands::run()
}
