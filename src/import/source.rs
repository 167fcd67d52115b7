//! The folder or the zip file that is imported.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::{DirEntry, WalkDir};

use crate::text::decode::decode;
use crate::text::pattern::pattern;

pub struct Source {
    folder: PathBuf,
    entries: Vec<DirEntry>,
    /// The paths of its files, from its top.
    pub files: Vec<String>,
}

impl Source {
    /// A zip file is unpacked in `spare`. Git's own folder is left out, since its history may hold a solution.
    pub fn open(path: &Path, spare: &Path) -> Result<Self> {
        let folder = if path.is_dir() { Ok(path.to_owned()) } else { unzip(path, spare) };
        let folder = folder.context("it is no folder, and cannot be read as a zip file")?;
        let walk = WalkDir::new(&folder).sort_by_file_name().into_iter();
        let entries: Vec<DirEntry> =
            walk.filter_entry(|entry| entry.file_name() != ".git").collect::<Result<_, _>>()?;
        let files = entries.iter().filter(|entry| entry.file_type().is_file());
        let files = files.filter_map(|entry| entry.path().strip_prefix(&folder).ok()?.to_str().map(String::from));
        Ok(Self { files: files.collect(), entries, folder })
    }

    pub fn has(&self, path: &str) -> bool {
        self.folder.join(path).is_file()
    }

    /// A file's text with LF line ends, however it was saved.
    pub fn text(&self, path: &str) -> Option<String> {
        Some(decode(&fs::read(self.folder.join(path)).ok()?).text.replace("\r\n", "\n"))
    }

    /// The path and the text of each program's source, leaving out those of dependencies.
    pub fn programs(&self) -> impl Iterator<Item = (&str, String)> {
        let is_program = |path: &&String| {
            pattern!(r"(\.(c|cc|cpp|cs|go|h|java|[jt]sx?|py|rb|rs|sh)|^run_autograder)$").is_match(path)
        };
        let own = self.files.iter().filter(is_program).filter(|path| !path.contains("node_modules/"));
        own.filter_map(|path| Some((path.as_str(), self.text(path)?)))
    }

    pub fn copy(&self, to: &Path) -> Result<()> {
        for entry in &self.entries {
            let (from, path) = (entry.path(), entry.path().strip_prefix(&self.folder)?);
            let copied = match entry.file_type() {
                kind if kind.is_dir() => fs::create_dir_all(to.join(path)),
                kind if kind.is_symlink() => std::os::unix::fs::symlink(fs::read_link(from)?, to.join(path)),
                kind if kind.is_file() => fs::copy(from, to.join(path)).map(drop),
                _ => continue,
            };
            copied.with_context(|| format!("cannot copy {}", path.display()))?;
        }
        Ok(())
    }
}

/// Returns the folder that holds the assignment, which a download may have wrapped in another.
fn unzip(file: &Path, into: &Path) -> Result<PathBuf> {
    zip::ZipArchive::new(File::open(file)?)?.extract(into)?;
    let entries = fs::read_dir(into)?.flatten().map(|entry| entry.path());
    Ok(match &entries.filter(|path| !path.ends_with("__MACOSX")).collect::<Vec<_>>()[..] {
        [only] if only.is_dir() && !only.ends_with(".github") => only.clone(),
        _ => into.to_owned(),
    })
}
