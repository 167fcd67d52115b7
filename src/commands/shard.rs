//! `grader grade --shard`, which is also what each of Slurm's tasks does.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::Args;

use super::start::Running;
use super::{Exit, grade, terminal};
use crate::cluster::Inputs;
use crate::cluster::slurm::{self, Task};
use crate::intake::HandIn;
use crate::model::fault;
use crate::results::{self, CoursePrint, Results, Shard, Stamp, StudentsPrint};
use crate::run::Runner;
use crate::score::policy::Policy;
use crate::store::files;
use crate::text::phrases::count;

#[derive(Args)]
#[command(next_help_heading = "Many machines")]
pub struct Spread {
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

pub struct SlurmRequest<'a> {
    pub shards: NonZeroU16,
    pub options: &'a [String],
}

/// This process's part in grading the class.
pub enum Role<'a> {
    Whole,
    Shard(Shard),
    Submitter(SlurmRequest<'a>),
    Task(Task),
}

impl Spread {
    pub fn role(&self) -> Result<Role<'_>> {
        let Some(shards) = self.slurm else { return Ok(self.shard.map_or(Role::Whole, Role::Shard)) };
        Ok(Task::from_environment()?
            .map_or(Role::Submitter(SlurmRequest { shards, options: &self.sbatch }), Role::Task))
    }
}

impl Role<'_> {
    /// On a cluster the cache lies in a shared home, which hundreds of tasks would all write to and trim.
    pub fn may_use_cache(&self) -> bool {
        !matches!(self, Self::Task(_))
    }

    /// Keeps within a Slurm allocation, which the node itself may not enforce.
    pub fn running(&self, asked: &Running) -> Running {
        let cores = std::thread::available_parallelism().ok().and_then(|cores| NonZeroU16::try_from(cores).ok());
        let allotted = slurm::allotted_cores();
        let mut running = asked.clone();
        running.jobs = asked.jobs.or(allotted.map(|allotted| allotted.min(cores.unwrap_or(allotted))));
        if let Self::Task(task) = self {
            running.jobs = running.jobs.map(|jobs| jobs.min(allotted.unwrap_or(jobs)));
            running.confining.sandbox = asked.confining.sandbox.or(task.level);
        }
        running
    }
}

/// A shard that is being graded.
pub struct Share {
    part: Shard,
    pub folder: PathBuf,
    course: CoursePrint,
    class: StudentsPrint,
    own: StudentsPrint,
    class_size: usize,
}

impl Share {
    /// `None` when the whole class is to be graded here.
    pub fn take(role: &Role<'_>, inputs: &Inputs<'_>, out: &Path, is_out_given: bool) -> Result<Option<Self>> {
        let (part, folder) = match role {
            Role::Whole | Role::Submitter(_) => return Ok(None),
            Role::Shard(part) if is_out_given => (*part, out.to_owned()),
            Role::Shard(part) | Role::Task(Task { part, .. }) => (*part, part.folder_in(out)),
        };
        if let Ok(earlier) = Results::read_whole_or_shard(&folder) {
            ensure!(
                earlier.shard.is_some_and(|stamp| stamp.part == part || stamp.part.count() != part.count()),
                "{} holds other results, which would be lost; give each shard a folder of its own with --out",
                folder.display()
            );
        }
        files::create_private_folder(&folder)?;
        let course = inputs.course()?;
        let (class, own) = match role {
            // The submitter has read the whole class, so that no task has to.
            Role::Task(task) => {
                ensure!(
                    course == task.course,
                    "the configuration or cases here are not those that the job was submitted with"
                );
                (task.class, task.share)
            }
            _ => {
                let shares = inputs.shares(part.count())?;
                (StudentsPrint::join(shares.values().copied()), shares[&part])
            }
        };
        let share = Self { part, folder, course, class, own, class_size: inputs.class.entries.len() };
        if matches!(role, Role::Task(_)) {
            let students: Vec<HandIn> =
                inputs.class.entries.iter().filter(|one| part.holds(&one.id)).cloned().collect();
            share.require_unchanged(StudentsPrint::of(&students, &inputs.assignment.rules, inputs.policy)?)?;
        }
        Ok(Some(share))
    }

    pub fn holds(&self, id: &str) -> bool {
        self.part.holds(id)
    }

    fn require_unchanged(&self, now: StudentsPrint) -> Result<()> {
        if now == self.own {
            return Ok(());
        }
        Err(fault::ours(anyhow!(
            "the submissions or adjustments of shard {} changed after grading began; run this again",
            self.part
        )))
    }

    pub fn write(
        self,
        mut results: Results,
        runner: &Runner<'_>,
        policy: &Policy,
        students: &[HandIn],
    ) -> Result<Exit> {
        let (rules, builder) = (&runner.assignment.rules, runner.builder);
        self.require_unchanged(StudentsPrint::of(students, rules, policy)?)?;
        let compilers = rules
            .languages
            .iter()
            .filter_map(|language| Some((language.name.clone(), builder.toolchain(language).ok()?.version.clone())));
        let Self { part, folder, course, class, own, class_size } = self;
        let machine = slurm::machine_name();
        results.shard =
            Some(Stamp { part, machine, course, class, share: own, class_size, compilers: compilers.collect() });
        files::write_atomically(&folder.join(results::FILE_NAME), |file| results.write_json(file))
            .map_err(fault::ours)?;
        terminal::note(&format!(
            "Wrote shard {part}, of {}, in {}",
            count(students.len(), "student"),
            folder.display()
        ));
        Ok(grade::name_the_ungraded(&results))
    }
}
