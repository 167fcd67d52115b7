//! Which shards of a results folder are done. Their files decide that, never what Slurm says of a job.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::script::Task;
use crate::cluster::fingerprint::Inputs;
use crate::cluster::merge::{Part, merge};
use crate::results::{self, CoursePrint, Results, Shard, StudentsPrint};
use crate::sandbox::Level;
use crate::store::digest::{Digest, Digester};

pub struct Ledger {
    out: PathBuf,
    course: CoursePrint,
    class: StudentsPrint,
    shares: BTreeMap<Shard, StudentsPrint>,
    class_size: usize,
    ignored: Vec<String>,
    /// From the command line.
    asked_level: Option<Level>,
    /// Made from the present submissions and course, though some may have ungraded students or a weaker sandbox.
    parts: HashMap<Shard, Part>,
}

impl Ledger {
    pub fn new(inputs: &Inputs<'_>, count: NonZeroU16, asked_level: Option<Level>, out: &Path) -> Result<Self> {
        let shares = inputs.shares(count)?;
        Ok(Self {
            out: out.to_owned(),
            course: inputs.course()?,
            class: StudentsPrint::join(shares.values().copied()),
            shares,
            class_size: inputs.class.entries.len(),
            ignored: inputs.class.ignored.clone(),
            asked_level,
            parts: HashMap::new(),
        })
    }

    /// Equal for two runs whose jobs would write the same shards.
    pub fn digest(&self) -> Digest {
        Digester::new().value(&(self.course, self.class, self.asked_level)).finish()
    }

    pub fn shards(&self) -> Vec<Shard> {
        self.shares.keys().copied().collect()
    }

    /// Takes in a shard's file if it is up to date. A change to other shards' students does not outdate it.
    pub fn load(&mut self, shard: Shard) {
        let folder = shard.folder_in(&self.out);
        // Listing a folder makes an NFS client look again for a file that it remembers as missing.
        let _ = fs::read_dir(&folder).map(Iterator::count);
        let Ok(mut part) = Part::read(&folder) else { return };
        let (stamp, level) = (&part.stamp, part.results.setup.sandbox);
        if stamp.part == shard
            && stamp.course == self.course
            && Some(&stamp.share) == self.shares.get(&shard)
            && part.results.grader_version == env!("CARGO_PKG_VERSION")
            && self.asked_level.map_or(level != Level::Limits, |asked| level == asked)
        {
            (part.stamp.class, part.stamp.class_size) = (self.class, self.class_size);
            part.results.ignored.clone_from(&self.ignored);
            self.parts.insert(shard, part);
        }
    }

    pub fn discard(&mut self, shard: Shard) -> Result<()> {
        self.parts.remove(&shard);
        let path = shard.folder_in(&self.out).join(results::FILE_NAME);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.with_context(|| format!("cannot remove {}", path.display())),
        }
    }

    /// The strongest that a node has given, which every shard must then have.
    fn level(&self) -> Option<Level> {
        self.parts.values().map(|part| part.results.setup.sandbox).min()
    }

    pub fn part(&self, shard: Shard) -> Option<&Part> {
        self.parts.get(&shard)
    }

    /// Why each shard that is not done is not, in words that follow its name.
    pub fn undone(&self) -> BTreeMap<Shard, &'static str> {
        let level = self.level();
        let lack = |shard: &Shard| match self.parts.get(shard) {
            None => Some((*shard, "has no results")),
            Some(part) if Some(part.results.setup.sandbox) != level => {
                Some((*shard, "ran in a weaker sandbox than others"))
            }
            Some(part) => part.has_ungraded().then_some((*shard, "left a student ungraded")),
        };
        self.shares.keys().filter_map(lack).collect()
    }

    /// Those without which there can be no merge. Ungraded students do not prevent one.
    pub fn unusable(&self) -> Vec<Shard> {
        let level = self.level();
        let is_usable = |shard: &Shard| self.part(*shard).is_some_and(|part| Some(part.results.setup.sandbox) == level);
        self.shards().into_iter().filter(|shard| !is_usable(shard)).collect()
    }

    pub fn tasks(&self, shards: &[Shard]) -> Vec<Task> {
        let level = self.level().filter(|_| self.asked_level.is_none());
        let task = |part: &Shard| {
            Some(Task { part: *part, course: self.course, class: self.class, share: *self.shares.get(part)?, level })
        };
        shards.iter().filter_map(task).collect()
    }

    pub fn merge(self) -> Result<Results> {
        merge(self.parts.into_values().collect())
    }
}
