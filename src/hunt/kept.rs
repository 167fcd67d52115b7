//! `counterexamples/` in a results folder: the inputs that only a hunt caught a program on, kept as cases.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use crate::course::cases::StoredCase;
use crate::store::editable::Backup;
use crate::store::files::Files;
use crate::store::output_folder::OutputFolder;

pub const FOLDER: &str = "counterexamples";
const PREFIX: &str = "hunt-";

pub struct Kept {
    pub cases: usize,
    pub copy: Option<Backup>,
}

/// Writes them in the place of an earlier hunt's.
pub fn write(cases: &[StoredCase], out: &Path, assignment: &str) -> Result<Kept> {
    let mut files = Files::new();
    for stored in cases {
        let case = format!("{FOLDER}/{PREFIX}{:08x}", stored.step.input.digest().number() as u32);
        files.extend(stored.as_files()?.into_iter().map(|(name, data)| (format!("{case}/{name}"), data.to_vec())));
    }
    replace(&files, out, assignment)
}

/// Gathers what the hunts of shards kept, as if there had been one hunt.
pub fn merge(shards: &[PathBuf], out: &Path, assignment: &str) -> Result<Kept> {
    let mut files = Files::new();
    for shard in shards {
        for name in names_in(shard) {
            files.insert(name.clone(), fs::read(shard.join(name))?);
        }
    }
    replace(&files, out, assignment)
}

fn replace(files: &Files, out: &Path, assignment: &str) -> Result<Kept> {
    let folder = OutputFolder::open(out, "hunt", assignment)?;
    names_in(out).for_each(|name| folder.retire(name, ""));
    files.iter().try_for_each(|(name, bytes)| folder.write_bytes(name, bytes))?;
    let cases: BTreeSet<_> = files.keys().map(|name| name.split('/').nth(1)).collect();
    Ok(Kept { cases: cases.len(), copy: folder.commit(false)? })
}

/// The files of the cases in a results folder, by their paths from it.
fn names_in(out: &Path) -> impl Iterator<Item = String> {
    let files = WalkDir::new(out.join(FOLDER)).into_iter().flatten().filter(|entry| entry.path().is_file());
    let names = files.filter_map(move |entry| Some(entry.path().strip_prefix(out).ok()?.to_str()?.to_owned()));
    names.filter(|name| name.starts_with(&format!("{FOLDER}/{PREFIX}")))
}
