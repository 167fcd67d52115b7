//! The options and first steps that many commands share.

use std::num::NonZeroU16;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;

use super::terminal;
use crate::course::Course;
use crate::intake::{self, HandIn};
use crate::sandbox::Level;
use crate::session::{Machine, Session, select};
use crate::text::phrases::count;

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
    course.warnings.iter().for_each(|warning| terminal::warn(warning));
    Ok(course)
}

impl Running {
    pub fn machine(&self) -> Machine {
        Machine { jobs: self.jobs, ..self.confining.machine() }
    }
}

impl Confining {
    pub fn machine(&self) -> Machine {
        Machine { level: if self.no_sandbox { Some(Level::Limits) } else { self.sandbox }, ..Machine::default() }
    }
}

/// The work at `path`, or with `student` that student's work out of the class there.
pub fn one_hand_in(path: &Path, student: Option<&str>, session: &Session<'_>) -> Result<HandIn> {
    if let Some(id) = student {
        let mut class = intake::read_class(path)?.entries;
        session.assignment.attempts.settle_on_latest(&mut class, &session.rules)?;
        return select::student(&class, id).cloned();
    }
    if let Ok(class) = intake::read_class(path) {
        // Two files of one program can look like a download by chance.
        ensure!(
            class.layout == intake::DownloadKind::Plain || class.entries.len() < 3,
            "{} is a {} of {}. Run `grader grade` on it, or choose one with --student ID",
            path.display(),
            class.layout,
            count(class.entries.len(), "student")
        );
    }
    intake::read_one(path)
}
