//! Gathers what is to be compared: students and outside sources through the intake, and base code as it lies.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::{File, Work};
use crate::intake::{Files, HandIn, Opened, Rules, from_files};
use crate::text::decode::is_utf16;

/// A larger file in a base folder is data, not starter code.
const MAX_BASE_FILE_BYTES: u64 = 1 << 20;

/// Also gives an error for each student whose files could not be read.
pub fn students(entries: &[HandIn], rules: &Rules) -> (Vec<Work>, Vec<anyhow::Error>) {
    entries.par_iter().partition_map(|entry| match entry.open(rules) {
        Ok(opened) => rayon::iter::Either::Left(work(entry.id.clone(), opened.files, rules)),
        Err(error) => rayon::iter::Either::Right(error.context(format!("{} was not compared", entry.id))),
    })
}

/// Their ids start with `sources/`, which no student's can.
pub fn sources(entries: &[HandIn], rules: &Rules) -> Result<Vec<Work>> {
    let open = |entry: &HandIn| Ok(programs_in(format!("sources/{}", entry.id), entry.open(rules)?, rules));
    Ok(entries.par_iter().map(open).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// A folder of programs, such as a whole earlier year, is taken apart: as one source it would match nobody.
fn programs_in(id: String, opened: Opened, rules: &Rules) -> Vec<Work> {
    if opened.program.is_err() {
        let (root, parts) = parts_of(&opened.files);
        let parts: Vec<_> = parts.into_iter().map(|(name, files)| (name, from_files(files, rules))).collect();
        let is_folder = |part: &Opened| part.files.len() > 1;
        let programs = parts.iter().filter(|(_, part)| part.program.is_ok() || is_folder(part)).count();
        if programs >= 2 && programs * 2 > parts.len() {
            let inside = |(name, part)| programs_in(format!("{id}/{root}{name}"), part, rules);
            return parts.into_iter().flat_map(inside).collect();
        }
    }
    vec![work(id, opened.files, rules)]
}

/// The folder that holds all the files, with its slash, and the files of each entry in it.
fn parts_of(files: &Files) -> (&str, BTreeMap<&str, Files>) {
    let first = files.keys().next().map_or("", String::as_str);
    let mut folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
    let root = folders.find(|folder| files.keys().all(|path| path.starts_with(folder))).unwrap_or("");
    let mut parts: BTreeMap<&str, Files> = BTreeMap::new();
    for (path, bytes) in files {
        let path = path.strip_prefix(root).unwrap_or(path);
        let (name, inner) = path.split_once('/').unwrap_or((path, path));
        parts.entry(name).or_default().insert(inner.into(), bytes.clone());
    }
    (root, parts)
}

fn work(id: String, mut files: Files, rules: &Rules) -> Work {
    files.retain(|_, bytes| rules.provided.iter().all(|provided| provided.bytes != *bytes));
    Work { id, files: files.iter().map(|(path, bytes)| File::new(path, bytes)).collect() }
}

/// The assignment's provided files, and every text file at or under `path`.
pub fn base(rules: &Rules, path: Option<&Path>) -> Result<Vec<File>> {
    let mut files: Vec<_> = rules.provided.iter().map(|file| File::new(&file.name, &file.bytes)).collect();
    let Some(path) = path else { return Ok(files) };
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let entry = entry.with_context(|| format!("cannot read the base code in {}", path.display()))?;
        if entry.file_type().is_file() && entry.metadata()?.len() <= MAX_BASE_FILE_BYTES {
            let bytes =
                std::fs::read(entry.path()).with_context(|| format!("cannot read {}", entry.path().display()))?;
            if !bytes.contains(&0) || is_utf16(&bytes) {
                files.push(File::new(&entry.file_name().to_string_lossy(), &bytes));
            }
        }
    }
    ensure!(
        files.len() > rules.provided.len(),
        "{} holds no text file; give --base a folder with the starter code, unpacked",
        path.display()
    );
    Ok(files)
}
