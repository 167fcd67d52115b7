//! `feedback/`: one file for each student.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::{OPENING, text};
use crate::results::Results;
use crate::store::digest::Digest;
use crate::store::files;

/// In characters, of up to four bytes each.
const LONGEST_STEM: usize = 56;

/// A plain id is its own name. Any other gains a `~` and a tag that no other name has, so that no way of folding
/// letter case or accents can make two names one.
pub fn file_names(ids: &[&str]) -> Vec<String> {
    let mut spellings: HashMap<String, usize> = HashMap::new();
    ids.iter().for_each(|id| *spellings.entry(id.to_ascii_lowercase()).or_default() += 1);
    let mut tags = HashSet::new();
    let name = |id: &&str| {
        let keep = |(index, character): (usize, char)| {
            let is_safe = character.is_alphanumeric() || (index > 0 && " .-@+".contains(character));
            if is_safe { character } else { '_' }
        };
        let stem: String = id.chars().take(LONGEST_STEM).enumerate().map(keep).collect();
        let is_alone = spellings.get(&id.to_ascii_lowercase()) == Some(&1);
        if stem == *id && id.is_ascii() && !id.is_empty() && is_alone {
            return format!("{stem}.txt");
        }
        let mut tag = Digest::of(id.as_bytes()).number() as u32;
        while !tags.insert(tag) {
            tag = tag.wrapping_add(1);
        }
        format!("{stem}~{tag:08x}.txt")
    };
    ids.iter().map(name).collect()
}

/// Removes what was written for `earlier_ids` and will not be written again. Other files stay.
pub fn remove_stale(results: &Results, earlier_ids: &[&str], folder: &Path) -> Result<()> {
    let current: HashSet<String> = file_names(&results.ids()).into_iter().collect();
    for name in file_names(earlier_ids).into_iter().filter(|name| !current.contains(name)) {
        let path = folder.join(name);
        if fs::read(&path).is_ok_and(|bytes| bytes.starts_with(OPENING.as_bytes())) {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}

/// A file that would not change is left alone, so its date says when the student last had news.
pub fn write_all(results: &Results, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    results.students.par_iter().zip(file_names(&results.ids())).try_for_each(|(student, name)| {
        let (path, text) = (folder.join(name), text(results, student));
        if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) { Ok(()) } else { files::write_bytes(&path, text) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_safe_and_differ_whatever_the_disk_folds() {
        let long = "𝒜".repeat(300);
        let ids =
            ["s01", "Ann", "ann", "a/b", "a_b", "a:b", "..", "", "é", "e\u{301}", "É", "twin", "twin", &long, "-rf"];
        let names = file_names(&ids);
        assert_eq!((names[0].as_str(), names[4].as_str()), ("s01.txt", "a_b.txt"));
        assert_eq!(names.iter().map(|name| name.to_lowercase()).collect::<HashSet<_>>().len(), ids.len());
        for name in &names {
            assert!(name.len() < 255 && !name.contains(['/', ':']) && !name.starts_with(['.', '-']), "{name}");
        }
        assert_eq!(file_names(&[&names[1].replace(".txt", "")])[0].matches('~').count(), 1);
    }
}
