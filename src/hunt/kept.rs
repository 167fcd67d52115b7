//! `counterexamples/` in a results folder: the inputs that only a hunt caught a program on, kept as cases.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use crate::course::cases::StoredCase;
use crate::store::files;

pub const FOLDER: &str = "counterexamples";
const PREFIX: &str = "hunt-";

/// Writes them in the place of an earlier hunt's.
pub fn write(cases: &[StoredCase], out: &Path) -> Result<()> {
    kept(out).try_for_each(|old| fs::remove_dir_all(old.path()))?;
    let name = |stored: &StoredCase| format!("{PREFIX}{:08x}", stored.step.input.digest().number() as u32);
    cases.iter().try_for_each(|stored| stored.write(&out.join(FOLDER).join(name(stored))))
}

/// Gathers what the hunts of shards kept, as if there had been one hunt, and says how many cases that makes.
pub fn merge(shards: &[PathBuf], out: &Path) -> Result<usize> {
    write(&[], out)?;
    for case in shards.iter().flat_map(|shard| kept(shard)) {
        for entry in WalkDir::new(case.path()) {
            let path = entry?.into_path();
            if path.is_file() {
                let to = out.join(FOLDER).join(case.file_name()).join(path.strip_prefix(case.path())?);
                files::write_bytes(&to, fs::read(path)?)?;
            }
        }
    }
    Ok(kept(out).count())
}

fn kept(out: &Path) -> impl Iterator<Item = DirEntry> {
    let entries = out.join(FOLDER).read_dir().into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX))
}
