//! `grader grade`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::progress::ClassProgress;
use super::shard::{Role, Share, Spread};
use super::start::{self, Code, Running};
use super::{Exit, class_hunt, slurm, terminal};
use crate::cluster::Inputs;
use crate::course::cases;
use crate::hunt::Generator;
use crate::hunt::class::ClassHunt;
use crate::intake;
use crate::judge::Compare;
use crate::model::fault;
use crate::model::points::Points;
use crate::report::changes::{self, Earlier};
use crate::report::{self, findings, table};
use crate::results::{self, Results, Status};
use crate::run::{Grader, Oracle, Runner};
use crate::score::policy::Policy;
use crate::store::cache::Cache;
use crate::store::digest::{Digest, Digester};
use crate::store::files;
use crate::text::phrases::{count, indented_list, list};

/// Grade a class
#[derive(Args)]
#[command(after_help = "Example:\n  grader grade gold-miner submissions.zip")]
pub struct Arguments {
    /// Its name in grader.toml, such as gold-miner
    assignment: String,
    /// A folder with one entry for each student, or a learning platform's download
    submissions: PathBuf,
    /// Where to write the results [default: results/ASSIGNMENT]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How to compare outputs, in place of the assignment's own mode
    #[arg(long, value_name = "MODE")]
    compare: Option<Compare>,
    /// Also try N generated inputs on each program, for the smallest that it fails. Scores do not change
    #[arg(long, value_name = "N")]
    hunt: Option<NonZeroUsize>,
    /// Build and run everything again, and forget what the cache held of it
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    spread: Spread,
}

impl Arguments {
    /// Of the options that change results, on which shards must agree. Every field is named, so none is forgotten.
    fn digest(&self, mode: Compare) -> Digest {
        let Self { assignment: _, submissions: _, out: _, compare: _, hunt, no_cache: _, running: _, spread: _ } = self;
        Digester::new().value(&(mode, hunt)).finish()
    }
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let started = Instant::now();
    let course = start::course(config, Some(&arguments.submissions))?;
    let assignment = course.assignment(&arguments.assignment)?;
    let suite = cases::read_some(&assignment)?;
    start::require_weight(&assignment, &suite.cases)?;
    let mode = start::compare_mode(&assignment, arguments.compare, suite.is_kattis)?;
    let policy = assignment.policy()?;
    let mut class = intake::read_class(&arguments.submissions)?;
    ensure!(
        !class.entries.is_empty(),
        "{} holds no submission; give a platform's download, or a folder with one entry for each student",
        arguments.submissions.display()
    );
    describe(&class, &policy, assignment.points, &arguments.submissions);
    policy.adjustments.add_absent(&mut class.entries);

    let out = arguments.out.clone().unwrap_or_else(|| Path::new("results").join(&assignment.name));
    prepare_out(&out, &arguments.submissions)?;
    let options = arguments.digest(mode);
    let inputs = Inputs { assignment: &assignment, cases: &suite.cases, policy: &policy, class: &class, options };
    let role = arguments.spread.role()?;
    if let Role::Submitter(request) = role {
        return slurm::run(&request, &inputs, &arguments.running, arguments.no_cache, &out);
    }
    let share = Share::take(&role, &inputs, &out, arguments.out.is_some())?;
    class.entries.retain(|student| share.as_ref().is_none_or(|share| share.holds(&student.id)));

    let cache = if role.may_use_cache() { start::cache(!arguments.no_cache) } else { Cache::off() };
    let running = role.running(&arguments.running);
    let builder = running.builder(Code::Strangers, &start::privacy(&course, &[&arguments.submissions, &out]), cache)?;
    let runner = Runner::new(&assignment, &builder, mode)?;
    let cases = start::settled_cases(&runner, suite.cases)?;
    let oracle = arguments.hunt.map(|_| Oracle::new(&runner)).transpose()?;
    let generator = oracle.as_ref().map(Generator::new).transpose()?;
    let hunt = generator
        .as_ref()
        .zip(arguments.hunt)
        .map(|(generator, count)| ClassHunt::new(generator, &cases, count.get()))
        .transpose()?;

    let progress = ClassProgress::new(cases.len());
    let grader = Grader { runner: &runner, cases: &cases, policy: &policy, on_event: &|event| progress.record(&event) };
    let mut results = grader.grade(&class.entries, class.ignored);
    let work = progress.finish();
    if let Some(hunt) = &hunt {
        let folder = share.as_ref().map_or(&out, |share| &share.folder);
        class_hunt::run(hunt, &mut results, &class.entries, folder).map_err(fault::ours)?;
    }
    terminal::note(&format!("Did {work} in {:.1} s, at {}", started.elapsed().as_secs_f64(), builder.sandbox.level()));
    match share {
        Some(share) => share.write(results, &runner, &policy, &class.entries),
        None => publish(&results, &out),
    }
}

/// Prints the class, the findings and what a regrade moved, writes the results folder, and says who is ungraded.
pub fn publish(results: &Results, out: &Path) -> Result<Exit> {
    // `merge` comes here without `prepare_out`.
    protect_newer_results(out)?;
    let (earlier, findings) = (Earlier::read(out), findings::find(results));
    terminal::say(&table::class_table(results));
    terminal::say(&findings::text(results, &findings));
    terminal::say(&earlier.as_ref().map(|earlier| changes::text(earlier, results)).unwrap_or_default());
    report::write_folder(results, &findings, earlier.as_ref(), out).map_err(fault::ours)?;
    terminal::note(&format!(
        "Wrote {}, with results.json, grades.csv and feedback/ beside it",
        out.join(report::PAGE).display()
    ));
    Ok(name_the_ungraded(results))
}

pub fn name_the_ungraded(results: &Results) -> Exit {
    let ungraded = results.students.iter().filter(|student| student.status == Status::Ungraded);
    let causes: Vec<String> = ungraded
        .map(|student| format!("{}: {}", student.id, student.notes.first().map_or("", String::as_str)))
        .collect();
    if causes.is_empty() {
        return Exit::Done;
    }
    terminal::error(&format!(
        "{} could not be graded:\n{}\nMend the cause and run this again; only what is missing will be done.",
        count(causes.len(), "student"),
        indented_list(&causes)
    ));
    Exit::Unfinished
}

fn describe(class: &intake::Class, policy: &Policy, points: Points, path: &Path) {
    terminal::note(&format!(
        "Found {} in {} ({})",
        count(class.entries.len(), "student"),
        path.display(),
        class.layout
    ));
    if !class.ignored.is_empty() {
        terminal::warn(&format!("these are nobody's work, and were left out:\n{}", indented_list(&class.ignored)));
    }
    let unknown = policy.adjustments.unknown_students(&class.entries);
    if !unknown.is_empty() {
        terminal::warn(&format!(
            "the adjustments file names students who are not in this class. Check their ids; a score counts all the same:\n{}",
            indented_list(&unknown)
        ));
    }
    let above = list(policy.adjustments.scored_above(points));
    if !above.is_empty() {
        terminal::warn(&format!("the adjustments file gives more than the full {points} points to {above}"));
    }
    policy.warnings(&class.entries).iter().for_each(|warning| terminal::warn(warning));
}

/// Made before the long work, so that a folder that cannot be written is known at once.
pub fn prepare_out(out: &Path, submissions: &Path) -> Result<()> {
    ensure!(
        !files::lies_in(out, submissions),
        "the results folder {} is among the submissions, where it would be taken for a student's work; choose another with --out",
        out.display()
    );
    files::create_private_folder(out)?;
    let is_writable = rustix::fs::access(out, rustix::fs::Access::WRITE_OK).is_ok();
    ensure!(is_writable, "cannot write in {}; choose another folder with --out", out.display());
    protect_newer_results(out)
}

fn protect_newer_results(out: &Path) -> Result<()> {
    results::refuse_newer(&out.join(results::FILE_NAME))
        .context("the results there would be lost; choose another folder with --out")
}
