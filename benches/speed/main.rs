//! Measures the grader beside its peers, and prints the ratios. docs/measurements.md has the commands.
//!
//! `oj` (online-judge-tools) is measured too when it is on PATH.

mod bench;
mod class;
mod dialogue;
mod project;
mod race;
mod runs;
mod scale;
mod term;
mod unit_tests;

use std::num::NonZeroUsize;
use std::path::{PathBuf, absolute};

use anyhow::Result;
use clap::Parser;

use bench::Bench;
use race::Race;

type Part = fn(&Bench) -> Result<()>;

const PARTS: [(&str, Part); 8] = [
    ("runs", runs::one_more_run),
    ("output", runs::large_output),
    ("dialogue", dialogue::measure),
    ("class", class::measure),
    ("scale", scale::measure),
    ("term", term::measure),
    ("project", project::measure),
    ("tests", unit_tests::measure),
];

#[derive(Parser)]
struct Arguments {
    /// The built-in parts to measure [default: all]
    #[arg(value_parser = PARTS.map(|(name, _)| name), conflicts_with = "race")]
    parts: Vec<String>,
    /// Race the script on your own course: the folder of its grader.toml, an assignment, and a folder of submissions
    #[arg(long, num_args = 3, value_names = ["COURSE", "ASSIGNMENT", "CLASS"])]
    race: Vec<String>,
    /// Compare the verdicts of the race with those in this results.json
    #[arg(long, value_name = "FILE", requires = "race")]
    same_as: Option<PathBuf>,
    /// How often each race is run
    #[arg(long, default_value = "3")]
    rounds: NonZeroUsize,
    /// The executable to measure
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_grader"))]
    grader: PathBuf,
    /// Cargo passes this.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn main() -> Result<()> {
    let Arguments { parts, race, same_as, rounds, grader, .. } = Arguments::parse();
    let bench = || Bench::new(absolute(&grader)?, rounds.get());
    println!("{} cores", bench::cores());
    if let [course, assignment, class] = &race[..] {
        let race = Race { course: absolute(course)?, assignment: assignment.clone(), class: absolute(class)?, same_as };
        return race.run(&bench()?).map(drop);
    }
    for (name, part) in PARTS.into_iter().filter(|(name, _)| parts.is_empty() || parts.iter().any(|part| part == name))
    {
        println!("\n{name}");
        part(&bench()?)?;
    }
    Ok(())
}
