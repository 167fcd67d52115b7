//! Which paths of a course's project are the student's, and where a hand-in has them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobSet};

use super::{kinds, paths};
use crate::store::digest::Digest;
use crate::store::files::Files;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Submit {
    pub patterns: Vec<String>,
    /// The folder of the project that a hand-in's top stands for.
    pub folder: String,
    /// The digest of each of the project's files in that folder, by its path from there.
    #[serde(skip)]
    pub(super) course: BTreeMap<String, Digest>,
    /// The files that students start from, by their paths in the project.
    #[serde(skip)]
    pub starter_files: Files,
    #[serde(skip)]
    taken: GlobSet,
    #[serde(skip)]
    excepted: GlobSet,
}

/// Notes and archives lie beside the work as often as in it, so they do not show where it is.
pub(super) fn may_be_work(path: &str) -> bool {
    let is_note = kinds::among("md txt", paths::extension(path)) || kinds::named_like_document(path);
    !is_note && !kinds::named_like_archive(path)
}

impl Submit {
    /// A pattern also takes all in a folder that it matches. One that starts with `!` gives paths back to the course.
    pub fn new(patterns: &[String], folder: &str, top: &Path, project: &BTreeMap<String, Digest>) -> Result<Self> {
        let mut sets = [GlobSet::builder(), GlobSet::builder()];
        for pattern in patterns {
            let path = pattern.trim_start_matches('!').trim_start_matches("./").trim_end_matches('/');
            ensure!(
                paths::safe(path).as_deref() == Some(path),
                "{pattern:?} is no path inside the project; write it like \"src/**\" or \"main.py\", with / between folders"
            );
            for glob in [path.into(), format!("{path}/**")] {
                let glob = GlobBuilder::new(&glob).literal_separator(true).build();
                sets[usize::from(pattern.starts_with('!'))].add(glob.with_context(|| format!("mend {pattern:?}"))?);
            }
        }
        let inside = |(path, digest): (&String, &Digest)| Some((paths::inside(folder, path)?.to_owned(), *digest));
        let (course, [taken, excepted]) = (project.iter().filter_map(inside).collect(), sets.map(|set| set.build()));
        let (patterns, folder, starter_files) = (patterns.into(), folder.into(), Files::new());
        let mut submit = Self { patterns, folder, course, starter_files, taken: taken?, excepted: excepted? };
        // Folders of dependencies are never taken from a hand-in.
        let starters = submit.course.keys().filter(|path| submit.takes(path) && kinds::litter_in(path).is_none());
        let read = |path: String| std::fs::read(top.join(&path)).map(|bytes| (path, bytes));
        submit.starter_files =
            starters.map(|path| read(paths::join(&submit.folder, path))).collect::<Result<_, _>>()?;
        Ok(submit)
    }

    pub fn takes(&self, path: &str) -> bool {
        self.taken.is_match(path) && !self.excepted.is_match(path)
    }

    /// Whether students got these very bytes at this path of the project.
    pub fn is_unchanged(&self, path: &str, bytes: &[u8]) -> bool {
        self.starter_files.get(path).is_some_and(|starter| starter == bytes)
    }

    /// The students' files that the project has, or that a pattern names outright.
    pub(super) fn expected(&self) -> BTreeSet<&str> {
        let named = self.patterns.iter().filter(|name| name.contains('.') && !name.contains(['*', '?', '[', '{', '!']));
        let named = named.map(|name| name.trim_start_matches("./"));
        self.course.keys().map(String::as_str).chain(named).filter(|path| self.takes(path)).collect()
    }

    /// The folder of a hand-in that stands for the project's top, or the several that could.
    pub(super) fn roots<'a>(&self, listed: &[&'a str]) -> Vec<&'a str> {
        // Each folder from which some path is taken, with those paths and how many of the project's it holds.
        let mut found = BTreeMap::<&str, (Vec<&str>, usize)>::new();
        for path in listed {
            for root in std::iter::once("").chain(paths::folders(path)) {
                let (inner, (taken, known)) =
                    (paths::inside(root, path).unwrap_or(path), found.entry(root).or_default());
                taken.extend(self.takes(inner).then_some(path));
                *known += usize::from(self.course.contains_key(inner));
            }
        }
        found.retain(|_, (taken, _)| !taken.is_empty());
        // A pattern such as `**/*.py` matches through a wrapping folder too, which the project's own paths then show.
        let is_wrapper = |root: &str, (taken, known): &(Vec<&str>, usize)| {
            let common = paths::common_folder(taken.iter().copied().filter(|path| may_be_work(path)));
            let mut inner = paths::folders(common).chain([common]).filter(|inner| inner.len() > root.len());
            inner.any(|inner| found.get(inner).is_some_and(|(_, more)| more > known))
        };
        let rank = |root: &str| (root.split_terminator('/').count(), usize::MAX - found[root].1);
        let roots = || found.iter().filter(|(root, own)| !is_wrapper(root, own)).map(|(root, _)| *root);
        let best = roots().map(rank).min();
        roots().filter(|root| Some(rank(root)) == best).collect()
    }
}
