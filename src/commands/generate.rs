//! `grader generate`

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroU16;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;

use super::exit::Exit;
use super::start::{self, Running};
use super::terminal;
use crate::course::Tree;
use crate::hunt::{Generator, tokens_digest};
use crate::model::fault;
use crate::oracle::{Oracle, answers};
use crate::session::Session;
use crate::text::escape::printable;
use crate::text::phrases::count;

const GROUP: &str = "generated";

/// Add random valid cases, with their expected outputs
#[derive(Args)]
#[command(after_help = "Example:\n  grader generate gold-miner --count 20 --seed 7")]
pub struct Arguments {
    /// Its name in grader.toml, such as gold-miner
    assignment: String,
    /// How many cases to add
    #[arg(long, value_name = "N", default_value = "10")]
    count: NonZeroU16,
    /// The same seed gives the same cases [default: a random one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    #[command(flatten)]
    running: Running,
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let course = start::course(config, None)?;
    let session = Session::open(&course, &arguments.assignment, None, terminal::tell)?;
    let Session { assignment, suite, .. } = &session;
    ensure!(assignment.tree != Tree::BuiltIn, "there is no course folder to add cases to; `grader init` writes one");
    let runner = session.runner(&arguments.running.machine())?;
    let oracle = Oracle::new(assignment, &runner, &suite.cases)?;
    let generator = Generator::new(&oracle, suite)?;

    let seed = arguments.seed.unwrap_or_else(|| RandomState::new().hash_one(0) >> 16);
    let taken = suite.cases.iter().map(|stored| tokens_digest(&stored.step.input)).collect();
    let made = generator.distinct_cases(seed, arguments.count.get().into(), taken)?;
    answers::require_steady(&oracle, &made)?;

    let folder = assignment.tree.locate(&assignment.cases);
    // A `cases.toml` has cases that have no folder.
    let listed: HashSet<&Path> =
        suite.cases.iter().flat_map(|stored| Path::new(&*stored.case.name).ancestors()).collect();
    let is_free = |name: &String| !folder.join(name).exists() && !listed.contains(Path::new(name));
    // The seed stays out of the name, which students see and could make the input from.
    let free_names = (1..).map(|number| format!("{GROUP}/{number:03}")).filter(is_free);
    for (mut stored, name) in made.into_iter().zip(free_names) {
        stored.case.name = name.as_str().into();
        stored.write(&folder.join(&name)).map_err(fault::ours)?;
    }
    let added = count(arguments.count.get().into(), "hidden case");
    terminal::say(&printable(format!("Added {added} from seed {seed} in {}\n", folder.join(GROUP).display())));
    Ok(Exit::Done)
}
