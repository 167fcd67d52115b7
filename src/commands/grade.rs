//! `grader grade`

use std::num::{NonZeroU16, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;

use super::exit::Exit;
use super::progress::{self, ClassProgress};
use super::start::{self, Running};
use super::{publish, terminal};
use crate::cluster::slurm::{self, SlurmRequest, Task};
use crate::cluster::{Inputs, Role, Share};
use crate::course::{Assignment, Course, Time};
use crate::diagnose::Depth;
use crate::hunt::class::ClassHunt;
use crate::hunt::{Generator, kept};
use crate::intake::{self, Class, HandIn};
use crate::model::comparison::Compare;
use crate::model::fault;
use crate::model::points::Points;
use crate::oracle::Oracle;
use crate::report::details::{self, DetailsWriter};
use crate::results::{self, Results, Shard};
use crate::score::policy::Policy;
use crate::score::policy::marks::Marks;
use crate::session::{CacheUse, Grader, Machine, Session, select};
use crate::store::digest::Digester;
use crate::text::phrases::{count, indented_list, list};

/// Grade a class
#[derive(Args)]
#[command(after_help = "Example:\n  grader grade gold-miner submissions.zip")]
pub struct Arguments {
    /// Its name in grader.toml, such as gold-miner
    assignment: String,
    /// A folder with one entry for each student, or a learning platform's download [default: the assignment's
    /// `submissions`]
    submissions: Option<PathBuf>,
    /// Where to write the results [default: results/ASSIGNMENT]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Grade only this student, and keep everyone else's results as they are. Teammates' results are renewed too
    #[arg(long, value_name = "ID", conflicts_with_all = ["shard", "slurm"])]
    student: Option<String>,
    /// How to compare outputs, in place of the assignment's own mode
    #[arg(long, value_name = "MODE")]
    compare: Option<Compare>,
    /// Which failures to trace to a source line
    #[arg(long, value_name = "WHICH", default_value = "crashes")]
    diagnose: Depth,
    /// Also try N generated inputs on each program, for the smallest that it fails. Scores do not change
    #[arg(long, value_name = "N")]
    hunt: Option<NonZeroUsize>,
    /// Build and run everything again, and forget what the cache held of it
    #[arg(long)]
    no_cache: bool,
    /// For one submission: stop after this time, such as 9m, and score the cases that were run
    #[arg(long, value_name = "TIME", conflicts_with_all = ["hunt", "shard", "slurm"])]
    finish_within: Option<Time>,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    spread: Spread,
}

#[derive(Args)]
#[command(next_help_heading = "Many machines")]
struct Spread {
    /// Grade only the Ith of N shards of the class, for `grader merge` to join
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Grade in N shards on a Slurm cluster, and merge them
    #[arg(long, value_name = "N", conflicts_with = "shard")]
    slurm: Option<NonZeroU16>,
    /// One option for sbatch, such as --sbatch=--partition=short; may be repeated
    #[arg(long, value_name = "OPTION", requires = "slurm", conflicts_with = "shard", allow_hyphen_values = true)]
    sbatch: Vec<String>,
}

impl Spread {
    fn role(&self) -> Result<Role<'_>> {
        let Some(shards) = self.slurm else { return Ok(self.shard.map_or(Role::Whole, Role::Shard)) };
        Ok(Task::from_environment()?
            .map_or(Role::Submitter(SlurmRequest { shards, options: &self.sbatch }), Role::Task))
    }
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let (started, role) = (Instant::now(), arguments.spread.role()?);
    let course = start::course(config, arguments.submissions.as_deref())?;
    let submissions = &course.submissions(&arguments.assignment, arguments.submissions.as_deref())?;
    let session = Session::open(&course, &arguments.assignment, arguments.compare, terminal::tell)?.with_cases()?;
    // Earlier assignments' late days are counted when the results are published, so no shard depends on them.
    let (assignment, policy) = (&session.assignment, course.scoring(&arguments.assignment)?.policy()?);
    let out = arguments.out.clone().unwrap_or_else(|| Path::new("results").join(&assignment.name));
    let keeps_others = arguments.student.is_some() && out.join(results::FILE_NAME).exists();
    let mut class = read_class(&session, &policy, submissions, arguments, keeps_others)?;
    publish::prepare_out(&out, submissions)?;

    let machine = arguments.machine(&role, started, submissions, &out);
    let tests = session.unit_tests(&machine)?;
    session.require_all_points(&tests)?;

    let options = Digester::new().value(&(arguments.hunt, arguments.diagnose)).finish();
    let inputs =
        Inputs { assignment, suite: &session.suite, rules: &session.rules, policy: &policy, class: &class, options };
    if let Role::Submitter(request) = &role {
        return grade_on_slurm(request, &course, &inputs, &machine, &out, started);
    }
    let share = Share::take(&role, &inputs, &out, arguments.out.is_some())?;
    class.entries.retain(|student| share.as_ref().is_none_or(|share| share.holds(&student.id)));

    let grader = session.grader(&machine, &tests, &|_| true)?;
    let folder = share.as_ref().map_or(&out, |share| &share.folder);
    let results = grade_here(&grader, &class, &policy, arguments, folder, started)?;
    match share {
        Some(share) => publish_shard(&share, results, &grader, &policy, &class.entries),
        None => publish::publish(results, &out, Some(&course), arguments.student.is_some()),
    }
}

impl Arguments {
    fn machine(&self, role: &Role<'_>, started: Instant, submissions: &Path, out: &Path) -> Machine {
        role.fit(Machine {
            runs_strangers_code: !matches!(role, Role::Submitter(_)),
            cache: if self.no_cache { CacheUse::Afresh } else { CacheUse::On },
            deadline: self.finish_within.map(|time| started + time.0),
            secrets: vec![submissions.to_owned(), out.to_owned()],
            ..self.running.machine()
        })
    }
}

/// The students to grade, each with the attempts that may count.
fn read_class(
    session: &Session<'_>,
    policy: &Policy,
    submissions: &Path,
    arguments: &Arguments,
    keeps_others: bool,
) -> Result<Class> {
    let assignment = &session.assignment;
    arguments.hunt.map_or(Ok(()), |_| session.suite.require_inputs(assignment))?;
    let mut class = intake::read_class(submissions)?;
    ensure!(
        !class.entries.is_empty(),
        "{} holds no submission; give a platform's download, or a folder with one entry for each student",
        submissions.display()
    );
    assignment.attempts.settle(&mut class.entries, &session.rules)?.iter().for_each(|warning| terminal::warn(warning));
    describe(&class, policy, assignment.points, submissions);
    policy.adjustments.add_absent(&mut class.entries);
    describe_marks(&policy.marks, assignment, &class.entries);
    ensure!(
        arguments.finish_within.is_none() || arguments.student.is_some() || class.entries.len() == 1,
        "--finish-within is for one submission, since in a class the last students would pay for the first. Leave it \
         out, or choose one with --student"
    );
    if let Some(id) = &arguments.student {
        let HandIn { id, team, .. } = select::student(&class.entries, id)?.clone();
        // Teammates share the work, so their earlier results would be out of date.
        class.entries.retain(|other| other.id == id || keeps_others && team.is_some() && other.team == team);
    }
    Ok(class)
}

fn grade_on_slurm(
    request: &SlurmRequest<'_>,
    course: &Course,
    inputs: &Inputs<'_>,
    machine: &Machine,
    out: &Path,
    started: Instant,
) -> Result<Exit> {
    let results = slurm::grade(request, inputs, machine, out, &progress::slurm_listener())?;
    let (shards, seconds) = (count(request.shards.get().into(), "shard"), started.elapsed().as_secs_f64());
    terminal::note(&format!("Merged {shards} after {seconds:.1} s, at {}", results.setup.sandbox));
    let folders: Vec<PathBuf> = Shard::all(request.shards).map(|shard| shard.folder_in(out)).collect();
    publish::publish_merged(results, &folders, out, Some(course))
}

/// Grades and hunts, and writes the class page's details in `folder`.
fn grade_here(
    grader: &Grader<'_>,
    class: &Class,
    policy: &Policy,
    arguments: &Arguments,
    folder: &Path,
    started: Instant,
) -> Result<Results> {
    // A mistake in the generator is told before the long work.
    let session = grader.session;
    let oracle =
        arguments.hunt.map(|_| Oracle::new(&session.assignment, &grader.runner, &session.suite.cases)).transpose()?;
    let generator = oracle.as_ref().map(|oracle| Generator::new(oracle, &session.suite)).transpose()?;
    let hunt = generator.as_ref().zip(arguments.hunt);
    let hunt = hunt
        .map(|(generator, count)| ClassHunt::new(generator, session.target(), &grader.stored, count.get()))
        .transpose()?;

    let (progress, details) = (ClassProgress::new(), DetailsWriter::new(folder, &session.rules));
    let attempts: Vec<HandIn> = class.entries.iter().flat_map(HandIn::separate_attempts).collect();
    let mut results = grader.grade(&attempts, policy, arguments.diagnose, &|event| {
        details.record(&event);
        progress.record(&event);
    });
    results.ignored.clone_from(&class.ignored);
    let (counted, work) = (results.keep_best_attempts(attempts), progress.finish());
    if let Some(hunt) = &hunt {
        run_hunt(hunt, &mut results, &counted, arguments.student.is_none().then_some(folder))?;
    }
    details.finish(&results, &grader.plan).map_err(fault::ours)?;
    terminal::note(&format!("Did {work} in {:.1} s, at {}", started.elapsed().as_secs_f64(), results.setup.sandbox));
    Ok(results)
}

fn publish_shard(
    share: &Share,
    mut results: Results,
    grader: &Grader<'_>,
    policy: &Policy,
    students: &[HandIn],
) -> Result<Exit> {
    details::quote_marked_lines(&mut results, &share.folder);
    share.write(&mut results, grader, policy, students)?;
    details::remove_unused(&results, &share.folder);
    terminal::note(&format!(
        "Wrote shard {}, of {}, in {}",
        share.part,
        count(students.len(), "student"),
        share.folder.display()
    ));
    Ok(publish::name_the_ungraded(&results))
}

/// Hunts for each student. With `folder`, it keeps there the inputs that only the hunt caught a program on.
fn run_hunt(hunt: &ClassHunt<'_>, results: &mut Results, hand_ins: &[HandIn], folder: Option<&Path>) -> Result<()> {
    let bar = progress::bar("Hunting", results.students.len() as u64);
    let report = hunt.run(results, hand_ins, &|students| bar.inc(students as u64));
    bar.finish_and_clear();
    let caught = results.students.iter().filter_map(|student| student.hunt.as_ref()?.counterexample.as_ref()).count();
    terminal::note(&match caught {
        0 => "The hunt found no failing input".into(),
        _ => format!("The hunt found a failing input for {}, which their feedback shows", count(caught, "student")),
    });
    if !report.errors.is_empty() {
        let errors = indented_list(&report.errors);
        terminal::warn(&format!("these hunts could not be finished, which changes no score:\n{errors}"));
    }
    if let Some(folder) = folder {
        let kept = kept::write(&report.missing_cases, folder, &results.assignment).map_err(fault::ours)?;
        publish::tell_of_kept_cases(kept, folder);
    }
    Ok(())
}

fn describe_marks(marks: &Marks, assignment: &Assignment, class: &[HandIn]) {
    let path = marks.path.display();
    if marks.is_on_disk {
        terminal::note(&format!("Using the marks in {path}"));
    } else if assignment.marks.is_some() {
        terminal::warn(&format!(
            "there are no marks in {path} yet; `grader review` writes it. If there should be, mend `marks`"
        ));
    }
    let ids = class.iter().flat_map(|student| std::iter::once(&student.id).chain(&student.aliases));
    marks.warnings(ids).iter().for_each(|warning| terminal::warn(warning));
}

fn describe(class: &Class, policy: &Policy, points: Points, path: &Path) {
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
