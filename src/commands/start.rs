//! What the commands that run programs do first: read the course, choose a sandbox and open the cache.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use clap::Args;

use super::terminal;
use crate::build::Builder;
use crate::course::cases::{Case, StoredCase};
use crate::course::{Assignment, Course, Tree};
use crate::judge::Compare;
use crate::model::fault;
use crate::run::{Oracle, Runner, answers};
use crate::sandbox::{Ceiling, Level, Privacy, Sandbox};
use crate::store::cache::{self, Cache};
use crate::text::phrases::indented_list;

/// Work that waits for a stolen task runs other tasks meanwhile, on the same stack.
const WORKER_STACK: usize = 16 << 20;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Running programs")]
pub struct Running {
    /// How many programs run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroU16>,
    #[command(flatten)]
    pub confining: Confining,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Running programs")]
pub struct Confining {
    /// Use this confinement, or fail [default: the strongest that works]
    #[arg(long, value_name = "LEVEL", value_parser = parse_level, long_help = "\
Use this confinement, or fail: namespaces (1), landlock (2) or users (3) [default: the strongest that works]")]
    pub sandbox: Option<Level>,
    /// Run programs with limits but unconfined, with all your own rights
    #[arg(long, conflicts_with = "sandbox")]
    pub no_sandbox: bool,
}

/// Whose code is run, which decides whether it may run unconfined without being asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Strangers,
    Own,
}

fn parse_level(text: &str) -> Result<Level, String> {
    let is_named = |level: &Level| text == level.name() || text == (*level as u8).to_string();
    Level::CONFINING
        .into_iter()
        .find(is_named)
        .ok_or("use namespaces (1), landlock (2) or users (3); --no-sandbox is level 4".into())
}

pub fn course(config: Option<&Path>, submissions: Option<&Path>) -> Result<Course> {
    let course = Course::find(config, submissions)?;
    terminal::note(&match &course.path {
        Some(path) => format!("Using {}", path.display()),
        None => "Using the built-in assignments, since there is no grader.toml here or above".into(),
    });
    Ok(course)
}

pub fn privacy(course: &Course, more_secrets: &[&Path]) -> Privacy {
    let mut secrets = course.secrets();
    secrets.extend(more_secrets.iter().map(|path| path.to_path_buf()).chain(cache::location()));
    let mut surroundings = vec![PathBuf::from(".")];
    if let Tree::Disk(root) = &course.tree {
        surroundings.push(root.join("."));
    }
    Privacy { secrets, surroundings }
}

pub fn cache(is_wanted: bool) -> Cache {
    let opened = if is_wanted { Cache::open() } else { Ok(Cache::forgetting()) };
    opened.unwrap_or_else(|error| {
        terminal::warn(&format!("going on without the cache: {error:#}"));
        Cache::off()
    })
}

impl Running {
    pub fn builder(&self, code: Code, privacy: &Privacy, cache: Cache) -> Result<Builder> {
        let jobs = self
            .jobs
            .map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), |jobs| jobs.get().into());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(WORKER_STACK).build_global();
        pool.map_err(|error| fault::ours(anyhow!("cannot start {jobs} workers: {error}; try fewer with --jobs")))?;
        self.confining.builder(code, privacy, cache)
    }
}

impl Confining {
    pub fn builder(&self, code: Code, privacy: &Privacy, cache: Cache) -> Result<Builder> {
        Ok(Builder::new(self.start_sandbox(code, privacy)?, cache))
    }

    fn start_sandbox(&self, code: Code, privacy: &Privacy) -> Result<Sandbox> {
        let unconfined = || Sandbox::start(Level::Limits, privacy).map_err(fault::ours);
        if self.no_sandbox {
            return unconfined();
        } else if let Some(level) = self.sandbox {
            let advice = |error: anyhow::Error| error.context(format!("the sandbox cannot start at {level}"));
            return Sandbox::start(level, privacy).map_err(advice);
        }
        let (mut refusals, mut broke_late) = (Vec::new(), false);
        for level in Level::CONFINING {
            match Sandbox::start(level, privacy) {
                Ok(sandbox) if refusals.is_empty() => return Ok(sandbox),
                Ok(sandbox) => {
                    terminal::note(&format!(
                        "Confining programs at {level}; `grader doctor` says why no stronger level works"
                    ));
                    return Ok(sandbox);
                }
                Err(error) => {
                    broke_late |= fault::is_ours(&error);
                    refusals.push(format!("{level}: {error:#}"));
                }
            }
        }
        if code == Code::Strangers {
            let refusal = anyhow!(
                "no sandbox works here:\n{}\n`grader doctor` says how to mend that. Or pass --no-sandbox, which lets every \
                 submission do all that you can.",
                indented_list(&refusals)
            );
            return Err(if broke_late { fault::ours(refusal) } else { refusal });
        }
        terminal::warn("no sandbox works here, so programs run with limits only. That is fine for your own code");
        unconfined()
    }
}

/// `chosen` is from the command line.
pub fn compare_mode(assignment: &Assignment, chosen: Option<Compare>, is_kattis: bool) -> Result<Compare> {
    if chosen.is_some() && assignment.checker.is_some() {
        bail!("{} has a checker, which decides alone what passes; leave out --compare", assignment.name);
    }
    let configured = chosen.or(assignment.compare);
    if configured.is_none() && is_kattis && assignment.checker.is_none() {
        terminal::note("The cases are in the Kattis layout, so outputs are compared by tokens; `compare` changes that");
    }
    Ok(configured.unwrap_or(if is_kattis { Compare::Tokens } else { Compare::Exact }))
}

/// The cases with answers that can be trusted.
pub fn settled_cases(runner: &Runner<'_>, stored: Vec<StoredCase>) -> Result<Vec<Case>> {
    Ceiling::under(&runner.assignment.limits).iter().for_each(|ceiling| terminal::warn(&ceiling.advice()));
    let oracle = Oracle::new(runner)?;
    let warnings = answers::warnings(&oracle, &stored);
    let cases = answers::settle(&oracle, stored)?;
    warnings.iter().for_each(|warning| terminal::warn(warning));
    Ok(cases)
}

pub fn require_weight(assignment: &Assignment, stored: &[StoredCase]) -> Result<()> {
    let has_weight = stored.iter().any(|stored| stored.case.weight >= 1e-6);
    ensure!(
        has_weight,
        "every case of {} has weight 0, so nothing can be scored; give one a weight in its case.toml",
        assignment.name
    );
    Ok(())
}
