//! Finds what tools have put among a student's files under names of the student's choosing.

use std::collections::BTreeSet;

use super::{kinds, paths};

/// What a Python virtual environment holds. The student's own files may lie beside these, after `python -m venv .`.
const ENVIRONMENT_FOLDERS: &str = "bin Scripts Lib lib64 Include include share etc man DLLs Tools";
/// What CMake writes beside its cache. This Makefile names folders of the student's machine.
const CMAKE_FILES: &str = "CMakeCache.txt Makefile cmake_install.cmake";

/// The folders that tools have filled, known by the files that the tools leave in them.
#[derive(Default)]
pub struct ToolFolders {
    environments: BTreeSet<String>,
    conda_environments: BTreeSet<String>,
    cmake_builds: BTreeSet<String>,
}

impl ToolFolders {
    pub fn among<'a>(listed: impl Iterator<Item = &'a str>) -> Self {
        let mut found = Self::default();
        for path in listed {
            let folder = paths::parent(path);
            let above = || paths::parent(folder).to_owned();
            match (paths::name(folder), paths::name(path)) {
                (_, "pyvenv.cfg") => found.environments.insert(folder.into()),
                ("bin" | "Scripts", "activate_this.py" | "Activate.ps1") => found.environments.insert(above()),
                ("conda-meta", _) => found.conda_environments.insert(above()),
                (_, "CMakeCache.txt") => found.cmake_builds.insert(folder.into()),
                _ => false,
            };
        }
        found
    }

    /// What to call the litter that `path` is a part of, if it is.
    pub fn litter_in<'a>(&self, path: &'a str) -> Option<&'a str> {
        if self.cmake_builds.contains(paths::parent(path)) && kinds::among(CMAKE_FILES, paths::name(path)) {
            return Some(path);
        }
        std::iter::once("").chain(paths::folders(path)).find_map(|folder| {
            let is_conda = self.conda_environments.contains(folder);
            if !is_conda && !self.environments.contains(folder) {
                return None;
            }
            let inner = paths::inside(folder, path)?;
            let first = inner.split_once('/').map(|(first, _)| first);
            let is_installed = first.is_some_and(|first| ENVIRONMENT_FOLDERS.split(' ').any(|known| known == first))
                || inner.starts_with("lib/python")
                || ["pyvenv.cfg", "lib64"].contains(&inner);
            let is_whole = is_conda && !folder.is_empty();
            (is_whole || is_installed).then(|| if folder.is_empty() { first.unwrap_or(inner) } else { folder })
        })
    }
}
