//! The folder of an assignment's cases, and which of its files have been taken into a case.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::keys_origin::KeysOrigin;
use crate::course::assignment::Assignment;
use crate::course::tree::KEEPS_FOLDER;
use crate::course::values::toml_text;
use crate::model::data::Data;

pub struct CasesFolder<'a> {
    assignment: &'a Assignment,
    /// All paths here are from the folder.
    pub paths: BTreeSet<PathBuf>,
    /// A file that many cases share is read once.
    taken: HashMap<PathBuf, Data>,
    pub warnings: Vec<String>,
}

impl<'a> CasesFolder<'a> {
    pub fn list(assignment: &'a Assignment) -> Result<Self> {
        let paths = assignment.tree.list(&assignment.cases)?.into_iter().collect();
        Ok(Self { assignment, paths, taken: HashMap::new(), warnings: Vec::new() })
    }

    pub fn locate(&self, path: &Path) -> PathBuf {
        self.assignment.tree.locate(&self.assignment.cases.join(path))
    }

    pub fn shown(&self, path: &Path) -> String {
        self.locate(path).display().to_string()
    }

    pub fn is_taken(&self, path: &Path) -> bool {
        self.taken.contains_key(path)
    }

    /// It is `None` when there is no such file.
    pub fn take(&mut self, path: &Path) -> Result<Option<Data>> {
        if self.paths.contains(path) && !self.is_taken(path) {
            let Assignment { tree, cases, .. } = self.assignment;
            let bytes = if path.ends_with(KEEPS_FOLDER) { Vec::new() } else { tree.read(&cases.join(path))? };
            self.taken.insert(path.into(), bytes.into());
        }
        Ok(self.taken.get(path).cloned())
    }

    pub fn put_back(&mut self, path: &Path) {
        self.taken.remove(path);
    }

    /// Where the assignment's own keys are written.
    pub fn configuration(&self) -> KeysOrigin {
        KeysOrigin::file(self.assignment.configuration.clone()).at(&format!("assignments.{}]", self.assignment.name))
    }

    /// A file that someone typed, however it was saved.
    pub fn take_text(&mut self, path: &Path) -> Result<Option<String>> {
        self.take(path)?.map(|data| toml_text(&data, &self.locate(path), &mut self.warnings)).transpose()
    }

    pub fn under(&self, folder: &Path) -> impl Iterator<Item = &PathBuf> {
        self.paths
            .range(folder.to_owned()..)
            .take_while(move |path| path.starts_with(folder))
            .filter(move |path| *path != folder)
    }

    /// The files under `folder`, by their paths from it.
    pub fn take_all(&mut self, folder: &Path) -> Result<BTreeMap<String, Data>> {
        let mut files = BTreeMap::new();
        for path in self.under(folder).cloned().collect::<Vec<_>>() {
            let name = path.strip_prefix(folder)?.to_string_lossy().into_owned();
            files.extend(self.take(&path)?.map(|data| (name, data)));
        }
        Ok(files)
    }
}
