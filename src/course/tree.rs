//! The files of a course: a folder on disk, or the copy that is compiled into the executable.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use include_dir::{Dir, DirEntry, include_dir};
use walkdir::WalkDir;

pub const FILE_NAME: &str = "grader.toml";
/// Stands for an empty folder among a case's files, as it does in git.
pub const KEEPS_FOLDER: &str = ".gitkeep";

static CONFIGURATION: &[u8] = include_bytes!("../../grader.toml");
static FOLDERS: [(&str, Dir<'_>); 2] =
    [("cases", include_dir!("$CARGO_MANIFEST_DIR/cases")), ("provided", include_dir!("$CARGO_MANIFEST_DIR/provided"))];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tree {
    Disk(PathBuf),
    BuiltIn,
}

/// Every file of the built-in course, by its path from the course folder.
pub fn built_in_files() -> Vec<(PathBuf, &'static [u8])> {
    let mut files = vec![(PathBuf::from(FILE_NAME), CONFIGURATION)];
    for (name, folder) in &FOLDERS {
        files.extend(embedded_files(folder).into_iter().map(|(path, bytes)| (Path::new(name).join(path), bytes)));
    }
    files.sort();
    files
}

/// Every file of a folder that is compiled into the executable, by its path from that folder.
pub fn embedded_files(folder: &Dir<'static>) -> Vec<(PathBuf, &'static [u8])> {
    let mut files = Vec::new();
    let mut pending: Vec<&DirEntry<'_>> = folder.entries().iter().collect();
    while let Some(entry) = pending.pop() {
        pending.extend(entry.children());
        files.extend(entry.as_file().map(|file| (file.path().to_owned(), file.contents())));
    }
    files
}

impl Tree {
    /// Where `path` is, as short as it can be said from the current folder.
    pub fn locate(&self, path: &Path) -> PathBuf {
        match self {
            Self::Disk(root) => root.join(path),
            Self::BuiltIn => path.to_owned(),
        }
    }

    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let bytes = match self {
            Self::Disk(root) => std::fs::read(root.join(path)),
            Self::BuiltIn if path == Path::new(FILE_NAME) => Ok(CONFIGURATION.to_vec()),
            Self::BuiltIn => {
                let file = FOLDERS.iter().find_map(|(name, folder)| folder.get_file(path.strip_prefix(name).ok()?));
                file.map(|file| file.contents().to_vec()).ok_or(std::io::ErrorKind::NotFound.into())
            }
        };
        bytes.with_context(|| format!("cannot read {}", self.locate(path).display()))
    }

    /// The files under `folder`, by their paths from it, without hidden ones. A folder that is missing has none.
    /// An empty folder among a case's `files` is listed as a [`KEEPS_FOLDER`] in it.
    pub fn list(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let Self::Disk(root) = self else {
            let inside = |(path, _): (PathBuf, _)| Some(path.strip_prefix(folder).ok()?.to_owned());
            return Ok(built_in_files().into_iter().filter_map(inside).collect());
        };
        let (folder, mut files) = (root.join(folder), Vec::new());
        if !folder.is_dir() {
            return Ok(files);
        }
        // A case's own folders may hold hidden files on purpose, though never those that an editor or git leaves.
        let start = folder.clone();
        let is_litter = move |path: &Path| {
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            let mut folders = path.strip_prefix(&start).ok().and_then(Path::parent).into_iter().flatten();
            let is_data = folders.any(|folder| folder == "files" || folder == "expected-files");
            [&b"__MACOSX"[..], b".DS_Store", b".git", b".gitkeep"].contains(&name)
                || name.starts_with(if is_data { b"._" } else { b"." })
        };
        let mut folders = Vec::new();
        let walk = WalkDir::new(&folder).min_depth(1).follow_links(true).into_iter();
        for entry in walk.filter_entry(move |entry| !is_litter(entry.path())) {
            let entry = entry.with_context(|| format!("cannot list {}", folder.display()))?;
            let path = entry.path().strip_prefix(&folder)?;
            if entry.file_type().is_file() {
                files.push(path.to_owned());
            } else if entry.file_type().is_dir() && path.iter().rev().skip(1).any(|above| above == "files") {
                folders.push(path.to_owned());
            }
        }
        folders.retain(|own| !files.iter().any(|file| file.starts_with(own)));
        files.extend(folders.iter().map(|empty| empty.join(KEEPS_FOLDER)));
        Ok(files)
    }
}
