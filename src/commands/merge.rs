//! `grader merge`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::exit::Exit;
use super::{publish, terminal};
use crate::cluster::{self, Part};
use crate::course::link;
use crate::store::files;
use crate::text::phrases::count;

/// Join the results of shards
#[derive(Args)]
#[command(after_help = "Example:\n  grader merge results/gold-miner/shard-* --out results/gold-miner")]
pub struct Arguments {
    /// The folders that `grade --shard` wrote, one for each shard
    #[arg(required = true, value_name = "SHARD_DIR")]
    shards: Vec<PathBuf>,
    /// Where to write the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(config: Option<&Path>, Arguments { shards, out }: &Arguments) -> Result<Exit> {
    let parts = shards.iter().map(|folder| Part::read(folder)).collect::<Result<Vec<_>>>()?;
    let mut results = cluster::merge(parts)?;
    ensure!(
        Part::read(out).is_err(),
        "{} holds a shard, which would be lost; choose another folder with --out",
        out.display()
    );
    files::create_private_folder(out)?;
    terminal::note(&format!("Merged {}", count(shards.len(), "shard")));
    let course = link::find(config, out, &results.assignment)?;
    // Publishing counts the late days of earlier assignments.
    let policy = course.as_ref().map(|course| course.scoring(&results.assignment)?.policy()).transpose()?;
    publish::bring_up_to_date(&mut results, policy.as_ref(), out)?;
    publish::publish_merged(results, shards, out, course.as_ref())
}
