//! Readies this machine to run programs: the workers, a sandbox and the cache.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::{Result, anyhow};

use crate::build::Builder;
use crate::course::{Course, Tree};
use crate::model::fault;
use crate::model::notice::{Notice, Tell};
use crate::sandbox::{Level, Privacy, Sandbox};
use crate::store::cache::{self, Cache};
use crate::text::phrases::indented_list;

/// Work that waits for a stolen task runs other tasks meanwhile, on the same stack.
const WORKER_STACK: usize = 16 << 20;

#[derive(Clone, Default)]
pub struct Machine {
    /// The default is the number of cores.
    pub jobs: Option<NonZeroU16>,
    /// The default is the strongest that works.
    pub level: Option<Level>,
    /// Only the user's own code may run unconfined without being asked for.
    pub runs_strangers_code: bool,
    pub cache: CacheUse,
    /// When whatever still runs is ended.
    pub deadline: Option<Instant>,
    /// What programs must not read, beside the course's secrets.
    pub secrets: Vec<PathBuf>,
    /// Other folders of the user's that programs are kept out of.
    pub surroundings: Vec<PathBuf>,
}

#[derive(Clone, Copy, Default)]
pub enum CacheUse {
    #[default]
    On,
    /// Everything is done again, and what the cache held of it is forgotten.
    Afresh,
    Off,
}

impl Machine {
    /// For one submission at `path`. When it is taken out of a class there, it is a stranger's, and the others' work
    /// is secret.
    pub fn for_work_at(mut self, path: &Path, is_class: bool) -> Self {
        let kept_out_of = if is_class { &mut self.secrets } else { &mut self.surroundings };
        kept_out_of.push(path.to_owned());
        Self { runs_strangers_code: is_class, ..self }
    }

    pub fn builder(&self, course: &Course, tell: Tell) -> Result<Builder> {
        let cache = match self.cache {
            CacheUse::On => Cache::open().unwrap_or_else(|error| {
                tell(Notice::Warning(format!("going on without the cache: {error:#}")));
                Cache::off()
            }),
            CacheUse::Afresh => Cache::forgetting(),
            CacheUse::Off => Cache::off(),
        };
        self.start_workers()?;
        Ok(Builder::new(self.start_sandbox(&self.privacy(course), tell)?.until(self.deadline), cache))
    }

    pub fn privacy(&self, course: &Course) -> Privacy {
        let secrets = course.secrets().into_iter().chain(self.secrets.clone()).chain(cache::location()).collect();
        let mut surroundings = vec![PathBuf::from(".")];
        if let Tree::Disk(root) = &course.tree {
            surroundings.push(root.join("."));
        }
        surroundings.extend(self.surroundings.clone());
        Privacy { secrets, surroundings }
    }

    /// A process has one pool of workers, however many assignments it goes through.
    fn start_workers(&self) -> Result<()> {
        static FAILURE: OnceLock<Option<String>> = OnceLock::new();
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = self.jobs.map_or_else(cores, |jobs| jobs.get().into());
        let start = || rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(WORKER_STACK).build_global();
        match FAILURE.get_or_init(|| start().err().map(|error| error.to_string())) {
            Some(error) => Err(fault::ours(anyhow!("cannot start {jobs} workers: {error}; try fewer with --jobs"))),
            None => Ok(()),
        }
    }

    fn start_sandbox(&self, privacy: &Privacy, tell: Tell) -> Result<Sandbox> {
        let unconfined = || Sandbox::start(Level::Limits, privacy).map_err(fault::ours);
        if self.level == Some(Level::Limits) {
            return unconfined();
        } else if let Some(level) = self.level {
            let advice = |error: anyhow::Error| error.context(format!("the sandbox cannot start at {level}"));
            return Sandbox::start(level, privacy).map_err(advice);
        }
        let (mut refusals, mut broke_late) = (Vec::new(), false);
        for level in Level::CONFINING {
            match Sandbox::start(level, privacy) {
                Ok(sandbox) if refusals.is_empty() => return Ok(sandbox),
                Ok(sandbox) => {
                    tell(Notice::Note(format!(
                        "Confining programs at {level}; `grader doctor` says why no stronger level works"
                    )));
                    return Ok(sandbox);
                }
                Err(error) => {
                    broke_late |= fault::is_ours(&error);
                    refusals.push(format!("{level}: {error:#}"));
                }
            }
        }
        if self.runs_strangers_code {
            let refusal = anyhow!(
                "no sandbox works here:\n{}\n`grader doctor` says how to mend that. Or pass --no-sandbox, which lets every \
                 submission do all that you can.",
                indented_list(&refusals)
            );
            return Err(if broke_late { fault::ours(refusal) } else { refusal });
        }
        tell(Notice::Warning(
            "no sandbox works here, so programs run with limits only. That is fine for your own code".into(),
        ));
        unconfined()
    }
}
