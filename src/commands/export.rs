//! `grader export`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::exit::Exit;
use super::start::{self, Running};
use super::terminal;
use crate::course::{Size, Time};
use crate::export::{Audience, Container, Kit, Options};
use crate::model::case::Case;
use crate::session::Session;
use crate::text::escape::one_line;
use crate::text::phrases::count;

/// Pack an assignment for students, or for Gradescope
#[derive(Args)]
#[command(after_help = "Examples:\n  grader export gold-miner --for students --with-grader --out kit\n  \
                        grader export gold-miner --for gradescope --out autograder.zip")]
pub struct Arguments {
    /// Its name in grader.toml, such as gold-miner
    assignment: String,
    /// Who will use it
    #[arg(long = "for", value_name = "WHOM")]
    audience: Audience,
    /// A new folder or a .zip file for students; a zip file for Gradescope
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// For students: put this executable in the kit, so that they need not install it
    #[arg(long)]
    with_grader: bool,
    /// For students: add a GitHub Actions workflow that checks each push. It implies --with-grader
    #[arg(long)]
    with_workflow: bool,
    /// For Gradescope: the memory of the container that you choose there [default: 768MiB]
    #[arg(long, value_name = "SIZE")]
    container_memory: Option<Size>,
    /// For Gradescope: the timeout that you choose there [default: 10m]
    #[arg(long, value_name = "TIME")]
    container_timeout: Option<Time>,
    #[command(flatten)]
    running: Running,
}

impl Arguments {
    fn options(&self) -> Result<Options> {
        let with_grader = self.with_grader || self.with_workflow;
        match self.audience {
            Audience::Students => ensure!(
                self.container_memory.is_none() && self.container_timeout.is_none(),
                "--container-memory and --container-timeout go with --for gradescope; leave them out"
            ),
            Audience::Gradescope => ensure!(
                !with_grader,
                "--with-grader and --with-workflow go with --for students; a Gradescope zip always holds the grader"
            ),
        }
        let container = Container {
            memory: self.container_memory.map_or(Container::DEFAULT.memory, |size| size.0),
            timeout: self.container_timeout.map_or(Container::DEFAULT.timeout, |time| time.0),
        };
        Ok(Options { with_grader, with_workflow: self.with_workflow, container })
    }
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let Arguments { audience, out, .. } = arguments;
    let options = arguments.options()?;
    let course = start::course(config, None)?;
    let session = Session::open(&course, &arguments.assignment, None, terminal::tell)?.with_cases()?;
    let machine = arguments.running.machine();
    let tests = session.unit_tests(&machine)?;
    let is_secret =
        |case: &Case| case.hidden || session.assignment.suites.iter().any(|suite| suite.may_hide() && suite.has(case));
    let (total, is_packed) =
        (session.all_cases(&tests).count(), |case: &Case| *audience == Audience::Gradescope || !is_secret(case));
    if *audience == Audience::Gradescope {
        session.require_all_points(&tests)?;
    }
    ensure!(
        session.rules.is_only_read || session.all_cases(&tests).any(is_packed),
        "every case of {} is hidden, so students would have nothing to check. Move some into a group named sample, \
         write hidden = false in their case.toml, or make a test file `visible`",
        arguments.assignment
    );
    let grader = session.grader(&machine, &tests, &is_packed)?;
    let (cases, assignment) = (&grader.plan.cases, &session.assignment);
    let kit = Kit::pack(&grader, &tests, *audience, &options)?;
    kit.write(out)?;
    kit.warnings.iter().for_each(|warning| terminal::warn(warning));
    let out = one_line(out.as_os_str().as_encoded_bytes());
    terminal::say(&match audience {
        Audience::Students => format!(
            "Wrote {out}, with {} and without the {} hidden. Its README.md tells students how to check their work.\n",
            count(cases.len(), "visible case"),
            total - cases.len()
        ),
        Audience::Gradescope => format!(
            "Wrote {out}, with {}. Upload it as the autograder of an assignment worth {} points, with a container of {} and a timeout of {} or more. Keep it from students.\n",
            count(total, "case"),
            assignment.points,
            options.container.memory,
            humantime::format_duration(options.container.timeout)
        ),
    });
    Ok(Exit::Done)
}
