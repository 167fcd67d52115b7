//! `grader hunt`

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::exit::Exit;
use super::start::{self, Running};
use super::{progress, terminal};
use crate::build::Program;
use crate::course::Tree;
use crate::hunt::{Found, Generator, Search, Shrinker, Supply};
use crate::intake::{self, HandIn};
use crate::model::comparison::Compare;
use crate::model::fault;
use crate::oracle::{Oracle, answers};
use crate::plan::Target;
use crate::report::case;
use crate::report::style::{BAD, GOOD};
use crate::run::{self, Runner};
use crate::session::{Machine, Session};
use crate::store::files;
use crate::text::escape::{excerpt, printable};
use crate::text::phrases::count;

/// Shrinking may take this many times `--time`.
const SHRINKING_TIME: u32 = 2;
const INPUT_SHOWN: usize = 4000;

/// Find an input that a submission gets wrong, and shrink it
#[derive(Args)]
#[command(after_help = "Example:\n  grader hunt gold-miner main.cpp --save cases/gold-miner/found/clover")]
pub struct Arguments {
    /// Its name in grader.toml, such as gold-miner
    assignment: String,
    /// A source file, a folder or an archive
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Take this student out of the class or the download at PATH
    #[arg(long, value_name = "ID")]
    student: Option<String>,
    /// How long to look
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = humantime::parse_duration)]
    time: Duration,
    /// The same seed tries the same inputs
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Write what is found as this case folder
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// How to compare outputs, in place of the assignment's own mode
    #[arg(long, value_name = "MODE")]
    compare: Option<Compare>,
    #[command(flatten)]
    running: Running,
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let course = start::course(config, arguments.student.as_ref().map(|_| arguments.path.as_path()))?;
    let session = Session::open(&course, &arguments.assignment, arguments.compare, terminal::tell)?;
    let assignment = &session.assignment;
    session.suite.require_inputs(assignment)?;
    if let Some(folder) = &arguments.save {
        let is_free = folder.read_dir().map_or(!folder.exists(), |mut entries| entries.next().is_none());
        ensure!(is_free, "{} is in use; give --save a new folder, which becomes the case", folder.display());
    }
    let hand_in = match &arguments.student {
        Some(id) => start::one_hand_in(&arguments.path, Some(id), &session)?,
        None => intake::read_one(&arguments.path)?,
    };
    let machine = arguments.running.machine().for_work_at(&arguments.path, arguments.student.is_some());
    let runner = session.runner(&Machine { runs_strangers_code: true, ..machine })?;
    let oracle = Oracle::new(assignment, &runner, &session.suite.cases)?;
    let generator = Generator::new(&oracle, &session.suite)?;
    let Some(program) = build(&hand_in, &session.target(), &runner)? else { return Ok(Exit::FoundFailure) };

    let (search, seed) = (search(&generator, &program, arguments)?, arguments.seed);
    let tried = count(search.tried, "input");
    let Some(first) = search.found else {
        terminal::say(&format!(
            "{GOOD}Found nothing:{GOOD:#} the program agrees with the reference on {tried} of seed {seed}.\n"
        ));
        return Ok(Exit::Done);
    };
    let first_size = first.stored.step.input.len();
    terminal::note(&format!("Found a failure after {tried}; shrinking it"));
    let deadline = Instant::now().checked_add(arguments.time.saturating_mul(SHRINKING_TIME));
    let shrinker = Shrinker { generator: &generator, program: &program, seed, forbidden: &HashSet::new(), deadline };
    let (mut found, ran_out_of_time) = shrinker.shrink(first, search.startup_ms)?;
    answers::require_steady(&oracle, std::slice::from_ref(&found.stored))?;
    terminal::say(&describe(&found));
    terminal::say(&format!(
        "Found with --seed {seed} after {tried}, and shrunk from {first_size} to {}.\n",
        count(found.stored.step.input.len(), "byte")
    ));
    if ran_out_of_time {
        terminal::say(
            "Time ran out while it was being shrunk, so a smaller input may fail too; a longer --time goes on.\n",
        );
    }
    if assignment.builtin().is_none() && assignment.validator.is_none() {
        terminal::note("With a `validator` in grader.toml it could be shrunk by lines and words too");
    }
    if let Some(folder) = &arguments.save {
        found.stored.case.description = format!("Found by a hunt with seed {seed}.");
        // Whether it is hidden follows from where it lies, like any other case.
        found.stored.write(folder).map_err(fault::ours)?;
        terminal::say(&printable(format!("Saved it as the case {}\n", folder.display())));
        let cases = assignment.tree.locate(&assignment.cases);
        if assignment.tree != Tree::BuiltIn && !files::lies_in(folder, &cases) {
            terminal::note(&format!("`check` and `grade` run it once it lies in {}", cases.display()));
        }
    }
    Ok(Exit::FoundFailure)
}

/// Says why, when there is no program.
fn build(hand_in: &HandIn, target: &Target, runner: &Runner<'_>) -> Result<Option<Program>> {
    let recipe = match runner.recipe(target, hand_in.open(&target.rules)?)? {
        Ok(recipe) => recipe,
        Err(refusal) => {
            terminal::say(&format!("{BAD}There is no program to try.{BAD:#}\n{}\n", printable(refusal.to_string())));
            return Ok(None);
        }
    };
    let (report, program) = run::build(runner.builder, &recipe, runner.provided)?;
    if program.is_none() {
        terminal::say(&format!("{BAD}The build failed.{BAD:#}\n{}", case::first_errors(&report.text())));
    }
    Ok(program)
}

fn search(generator: &Generator<'_>, program: &Program, arguments: &Arguments) -> Result<Search> {
    let (started, bar) = (Instant::now(), progress::bar("Hunting", arguments.time.as_millis() as u64));
    let (mut supply, mut search) = (Supply::new(generator, arguments.seed, usize::MAX), Search::default());
    // The first batch is tried however long it takes, so that even a slow machine has something to report.
    let mut deadline = None;
    while search.found.is_none()
        && deadline.is_none_or(|deadline| Instant::now() < deadline)
        && let Some(batch) = supply.next_batch()?
    {
        search.try_cases(generator.oracle.runner, program, &batch, deadline)?;
        deadline = started.checked_add(arguments.time);
        bar.set_position(started.elapsed().as_millis() as u64);
    }
    if search.tried == 0 {
        bail!(generator.nothing_valid(arguments.seed));
    }
    Ok(search)
}

fn describe(found: &Found) -> String {
    let input = case::labelled("input", &excerpt(&found.stored.step.input, INPUT_SHOWN));
    format!("{BAD}FAIL{BAD:#}  {}\n{input}{}\n", printable(&found.failure.summary), case::explanation(&found.failure))
}
