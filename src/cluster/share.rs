//! One process's part in grading a class: all of it, one shard, or handing the shards to Slurm.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use super::fingerprint::Inputs;
use super::slurm::{self, SlurmRequest, Task};
use crate::intake::HandIn;
use crate::model::fault;
use crate::results::{self, CoursePrint, Results, Shard, Stamp, StudentsPrint};
use crate::score::policy::Policy;
use crate::session::{CacheUse, Grader, Machine};
use crate::store::files;

pub enum Role<'a> {
    Whole,
    Shard(Shard),
    Submitter(SlurmRequest<'a>),
    Task(Task),
}

impl Role<'_> {
    /// Keeps within a Slurm allocation, which the node itself may not enforce.
    pub fn fit(&self, mut machine: Machine) -> Machine {
        if matches!(self, Self::Submitter(_)) {
            return machine;
        }
        let cores = std::thread::available_parallelism().ok().and_then(|cores| NonZeroU16::try_from(cores).ok());
        let allotted = slurm::allotted_cores();
        machine.jobs = machine.jobs.or(allotted.map(|allotted| allotted.min(cores.unwrap_or(allotted))));
        if let Self::Task(task) = self {
            machine.jobs = machine.jobs.map(|jobs| jobs.min(allotted.unwrap_or(jobs)));
            machine.level = machine.level.or(task.level);
            // On a cluster the cache lies in a shared home, which hundreds of tasks would all write to and trim.
            machine.cache = CacheUse::Off;
        }
        machine
    }
}

/// A shard that is being graded.
pub struct Share {
    pub part: Shard,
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
            share.require_unchanged(StudentsPrint::of(&students, inputs.rules, inputs.policy)?)?;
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
        &self,
        results: &mut Results,
        grader: &Grader<'_>,
        policy: &Policy,
        students: &[HandIn],
    ) -> Result<()> {
        let (rules, builder) = (&grader.session.rules, grader.runner.builder);
        self.require_unchanged(StudentsPrint::of(students, rules, policy)?)?;
        let compilers = rules.languages.iter().filter_map(|language| {
            Some((language.name.clone(), builder.toolchain(&language.commands().tools).ok()?.version.clone()))
        });
        let Self { part, course, class, own, class_size, .. } = *self;
        let machine = slurm::machine_name();
        results.shard =
            Some(Stamp { part, machine, course, class, share: own, class_size, compilers: compilers.collect() });
        files::write_atomically(&self.folder.join(results::FILE_NAME), |file| results.write_json(file))
            .map_err(fault::ours)
    }
}
