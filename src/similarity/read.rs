//! Gathers what is to be compared: students and outside sources through the intake, and base code as it lies.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};

use super::{File, Specimen};
use crate::intake::{Files, HandIn, Rules};
use crate::model::language::Syntax;
use crate::parallel;
use crate::syntax;
use crate::text::decode::has_utf16_bom;

/// A larger file in a base folder is data, not starter code.
const MAX_BASE_FILE_BYTES: u64 = 1 << 20;

/// Also gives an error for each student whose files could not be read.
pub fn students(entries: &[HandIn], rules: &Rules) -> (Vec<Specimen>, Vec<anyhow::Error>) {
    let read = |entry: &HandIn| {
        let opened = entry.open(rules).with_context(|| format!("{} was not compared", entry.id))?;
        Ok(Specimen { team: entry.team.clone(), ..work(entry.id.clone(), opened.whole().files, rules) })
    };
    let (mut works, mut errors) = (Vec::new(), Vec::new());
    for read in parallel::map(entries, read) {
        match read {
            Ok(work) => works.push(work),
            Err(error) => errors.push(error),
        }
    }
    (works, errors)
}

/// Their ids start with `sources/`, which no student's can.
pub fn sources(entries: &[HandIn], rules: &Rules) -> Result<Vec<Specimen>> {
    let open = |entry: &HandIn| {
        let (id, opened) = (format!("sources/{}", entry.id), entry.open(rules)?);
        let programs = if opened.program.is_ok() { vec![(id, opened.files)] } else { programs_in(id, opened.files) };
        Ok(programs.into_iter().map(|(id, files)| work(id, files, rules)).collect::<Vec<_>>())
    };
    Ok(parallel::try_map(entries, open)?.into_iter().flatten().collect())
}

/// A folder of programs, such as a whole earlier year, is taken apart: as one source it would match nobody.
fn programs_in(id: String, files: Files) -> Vec<(String, Files)> {
    let (root, parts) = parts_of(&files);
    let starts = |(path, bytes): (&String, &Vec<u8>)| {
        let source = syntax::read(Syntax::of_file(path), path, bytes);
        path.rsplit('/').next() == Some("main.py")
            || source.tokens().array_windows().any(|[name, open]| name.is("main") && open.is("("))
    };
    let programs = parts.values().filter(|part| part.iter().any(starts)).count();
    if programs < 2 || programs * 2 <= parts.len() {
        return vec![(id, files)];
    }
    parts.into_iter().flat_map(|(name, part)| programs_in(format!("{id}/{root}{name}"), part)).collect()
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

fn work(id: String, mut files: Files, rules: &Rules) -> Specimen {
    // A build file's project and a program's resources come with files that are no code.
    files.retain(|path, _| rules.is_for_build(path) || Syntax::of_file(path) != Syntax::Other);
    files.retain(|_, bytes| rules.provided.iter().all(|provided| provided.bytes != *bytes));
    Specimen { id, team: None, files: files.iter().map(|(path, bytes)| File::new(path, bytes)).collect() }
}

/// The assignment's provided files, and every text file at or under `path`.
pub fn base(rules: &Rules, path: Option<&Path>) -> Result<Vec<File>> {
    let mut files: Vec<_> = rules.provided.iter().map(|file| File::new(&file.name, &file.bytes)).collect();
    files.extend(
        rules.submit.iter().flat_map(|submit| &submit.starter_files).map(|(path, bytes)| File::new(path, bytes)),
    );
    let (Some(path), given) = (path, files.len()) else { return Ok(files) };
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let entry = entry.with_context(|| format!("cannot read the base code in {}", path.display()))?;
        if entry.file_type().is_file() && entry.metadata()?.len() <= MAX_BASE_FILE_BYTES {
            let bytes =
                std::fs::read(entry.path()).with_context(|| format!("cannot read {}", entry.path().display()))?;
            if !bytes.contains(&0) || has_utf16_bom(&bytes) {
                files.push(File::new(&entry.file_name().to_string_lossy(), &bytes));
            }
        }
    }
    ensure!(
        files.len() > given,
        "{} holds no text file; give --base a folder with the starter code, unpacked",
        path.display()
    );
    Ok(files)
}
