//! `grader grade --hunt`

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{progress, terminal};
use crate::course::cases;
use crate::hunt::class::ClassHunt;
use crate::intake::HandIn;
use crate::results::Results;
use crate::store::digest::Digest;
use crate::store::files;
use crate::text::phrases::{count, indented_list};

const KEPT_FOLDER: &str = "counterexamples";
const KEPT_PREFIX: &str = "hunt-";

/// Hunts for each student, and keeps as cases the inputs that only the hunt caught a program on.
pub fn run(hunt: &ClassHunt<'_>, results: &mut Results, hand_ins: &[HandIn], out: &Path) -> Result<()> {
    let bar = progress::bar("Hunting", results.students.len() as u64);
    let catch = hunt.run(results, hand_ins, &|students| bar.inc(students as u64));
    bar.finish_and_clear();
    if !catch.troubles.is_empty() {
        terminal::warn(&format!(
            "these hunts could not be finished, which changes no score:\n{}",
            indented_list(&catch.troubles)
        ));
    }
    let folder = out.join(KEPT_FOLDER);
    kept_cases(out).try_for_each(|old| std::fs::remove_dir_all(old.path()))?;
    for case in &catch.missing_cases {
        cases::write(case, &folder.join(format!("{KEPT_PREFIX}{:08x}", Digest::of(&case.input).number() as u32)))?;
    }
    tell_of_kept(catch.missing_cases.len(), &folder);
    Ok(())
}

/// Gathers the cases that the hunts of shards kept, as if there had been one hunt.
pub fn merge_kept(shards: &[PathBuf], out: &Path) -> Result<()> {
    let folder = out.join(KEPT_FOLDER);
    kept_cases(out).try_for_each(|old| std::fs::remove_dir_all(old.path()))?;
    for case in shards.iter().flat_map(|shard| kept_cases(shard)) {
        for file in case.path().read_dir()? {
            let file = file?;
            files::write_bytes(&folder.join(case.file_name()).join(file.file_name()), std::fs::read(file.path())?)?;
        }
    }
    tell_of_kept(kept_cases(out).count(), &folder);
    Ok(())
}

fn kept_cases(out: &Path) -> impl Iterator<Item = std::fs::DirEntry> {
    let entries = out.join(KEPT_FOLDER).read_dir().into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(KEPT_PREFIX))
}

fn tell_of_kept(cases: usize, folder: &Path) {
    if cases > 0 {
        let kept = count(cases, "case");
        terminal::note(&format!(
            "Wrote {kept} that full-score programs fail in {}; copy it into the cases folder to use them",
            folder.display()
        ));
    }
}
