//! `details/`: students' code, and the whole inputs and outputs, which the page loads when they are looked at.

mod names;
mod text;
mod writer;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use names::{CASES_PER_FILE, Names, path_of};
pub use writer::DetailsWriter;

use self::text::Role;
use crate::parallel;
use crate::results::Results;
use crate::store::digest::Digest;
use crate::store::files;

/// Gives each mark on a line the text of that line, for feedback to quote. A mark that names no file is on the
/// student's only one. An outdated mark gets no text, since its line may now hold something else.
pub fn quote_marked_lines(results: &mut Results, folder: &Path) {
    let names = Names::new(results);
    let code: Vec<Option<Digest>> = results.students.iter().map(|student| names.code(student)).collect();
    parallel::map(results.students.iter_mut().zip(code), |(student, code)| {
        let mut on_lines = student.marks.iter_mut().filter(|mark| mark.line.is_some() && !mark.outdated).peekable();
        let Some(files) = on_lines.peek().and(code).and_then(|name| text::read(&path_of(name, folder))) else { return };
        let own: Vec<&str> =
            files.iter().filter(|file| file.role == Role::Own).map(|file| file.name.as_str()).collect();
        for mark in on_lines {
            if let (None, [only]) = (&mark.file, &own[..]) {
                mark.file = Some((*only).into());
            }
            let file = files.iter().find(|file| Some(&file.name) == mark.file.as_ref());
            mark.code = file.zip(mark.line).and_then(|(file, line)| file.lines.get(line.checked_sub(1)?).cloned());
        }
    });
}

/// Brings the shards' files into the folder of the merged results. One that no shard has is only missed on the page.
pub fn gather(results: &Results, shards: &[PathBuf], folder: &Path) -> Result<()> {
    for name in Names::new(results).all() {
        let to = path_of(name, folder);
        let mut copies = shards.iter().map(|shard| path_of(name, shard));
        if !to.exists()
            && let Some(from) = copies.find(|path| path.is_file())
        {
            files::write_bytes(&to, fs::read(&from).with_context(|| format!("cannot read {}", from.display()))?)?;
        }
    }
    Ok(())
}

/// Removes the files of earlier gradings. One that cannot be removed harms nothing.
pub fn remove_unused(results: &Results, folder: &Path) {
    let used = Names::new(results).all();
    for path in fs::read_dir(folder.join(names::FOLDER)).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let name = path.file_stem().and_then(|stem| Digest::try_from(stem.to_string_lossy().into_owned()).ok());
        if name.is_some_and(|name| !used.contains(&name) && path_of(name, folder) == path) {
            let _ = fs::remove_file(path);
        }
    }
}
