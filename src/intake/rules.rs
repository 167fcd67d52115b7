//! What an assignment asks of a submission, and the files that the course adds to it.

use std::collections::BTreeSet;
use std::fmt;

use super::blob::Blob;
use super::gather::Gathered;
use super::item::Content;
use super::limits::Stop;
use super::{kinds, paths};
use crate::model::language::{Entry, Language};

#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Those that the assignment allows.
    pub languages: Vec<Language>,
    pub folder: Option<String>,
    pub required: Vec<String>,
    pub provided: Vec<ProvidedFile>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProvidedFile {
    pub name: String,
    pub bytes: Vec<u8>,
    /// Whether it goes over the student's copy, and not only where that is missing.
    pub replace: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BrokenRule {
    Folder,
    MissingFile(String),
}

impl fmt::Display for BrokenRule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder => formatter.write_str("the work is not in the required folder"),
            Self::MissingFile(name) => write!(formatter, "the required file {name} is missing"),
        }
    }
}

fn has_extension(extensions: &[String], path: &str) -> bool {
    extensions.iter().any(|extension| extension.eq_ignore_ascii_case(paths::extension(path)))
}

pub(super) fn is_source(language: &Language, path: &str) -> bool {
    has_extension(&language.extensions, path)
}

pub(super) fn belongs(language: &Language, path: &str) -> bool {
    is_source(language, path) || has_extension(&language.support, path)
}

impl Rules {
    pub(super) fn entry_of(&self, path: &str) -> Option<Entry> {
        self.languages.iter().find(|language| is_source(language, path)).map(|language| language.entry)
    }

    pub(super) fn compiles(&self, path: &str) -> bool {
        self.entry_of(path).is_some()
    }

    pub(super) fn is_marker(&self, path: &str) -> bool {
        self.languages.iter().flat_map(|language| &language.markers).any(|marker| marker == paths::name(path))
    }

    /// Whether a build may need the file.
    pub(super) fn takes(&self, path: &str) -> bool {
        let takes = |language: &Language| {
            belongs(language, path)
                || !language.markers.is_empty() && kinds::named_like_source(path)
                || language.entry == Entry::C && paths::extension(path) == "c"
        };
        self.is_marker(path) || self.languages.iter().any(takes)
    }

    /// Whether a language has this extension, in this very letter case.
    pub(super) fn lists(&self, extension: &str) -> bool {
        let mut known = self.languages.iter().flat_map(|language| language.extensions.iter().chain(&language.support));
        known.any(|known| known == extension)
    }

    /// Whether a required or provided file has this name.
    pub(super) fn names(&self, name: &str) -> bool {
        let mut known = self.required.iter().chain(self.provided.iter().map(|file| &file.name));
        known.any(|known| paths::name(known) == name)
    }

    /// The folder of the required name that `path` lies in.
    pub(super) fn home_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        let wanted = format!("/{}", self.folder.as_deref()?.trim_matches('/'));
        paths::folders(path).find(|folder| format!("/{folder}").ends_with(&wanted))
    }

    /// The required files that are neither in `home` nor directly in a folder above it.
    pub(super) fn missing(&self, gathered: &Gathered, home: &str) -> Vec<BrokenRule> {
        let near = |path: &&String| paths::inside(home, path).or(paths::inside(paths::parent(path), home)).is_some();
        let present: Vec<&String> = gathered.files.keys().chain(gathered.spare.keys()).filter(near).collect();
        let is_present = |name: &str| {
            let ends_path = |rest: &str| rest.is_empty() || rest.ends_with('/');
            present.iter().any(|path| path.strip_suffix(name).is_some_and(ends_path))
        };
        self.required.iter().filter(|name| !is_present(name)).cloned().map(BrokenRule::MissingFile).collect()
    }

    /// Puts the course's files beside the student's sources, or over their copies.
    pub(super) fn provide(&self, gathered: &mut Gathered) -> Result<Supplied, Stop> {
        let by_depth = |path: &&String| (!self.is_marker(path), !self.compiles(path), path.matches('/').count());
        let beside = gathered.files.keys().min_by_key(by_depth).map_or("", |path| paths::parent(path)).to_owned();
        let mut supplied = Supplied::default();
        for file in &self.provided {
            let is_copy = |path: &&String| paths::name(path).eq_ignore_ascii_case(paths::name(&file.name));
            let mut copies: Vec<String> = gathered.files.keys().filter(is_copy).cloned().collect();
            let place = paths::join(&beside, &file.name);
            // An include can still reach a copy that was set aside.
            for (_, item) in gathered.spare.iter_mut().filter(|(path, _)| file.replace && is_copy(path)) {
                item.content = Content::Bytes(Blob::from_bytes(file.bytes.clone()));
            }
            if copies.is_empty() && !file.replace && gathered.take(&place)? {
                continue;
            } else if copies.is_empty() {
                // A file that the course always supplies is not the student's to miss.
                if !file.replace {
                    gathered.notes.add(format!("{} was missing, so the course's copy was supplied.", file.name));
                }
                supplied.added.insert(place.clone());
                copies.push(place);
            } else if !file.replace {
                continue;
            }
            for path in copies {
                if gathered.files.insert(path.clone(), file.bytes.clone()).is_some_and(|old| old != file.bytes) {
                    gathered.notes.add(format!("{path} was replaced by the course's copy."));
                }
                supplied.enforced.extend(file.replace.then_some(path));
            }
        }
        Ok(supplied)
    }
}

/// Where the course's files went.
#[derive(Debug, Default)]
pub(super) struct Supplied {
    /// Where the student had no copy.
    pub added: BTreeSet<String>,
    pub enforced: BTreeSet<String>,
}

impl Supplied {
    pub fn contains(&self, path: &str) -> bool {
        self.added.contains(path) || self.enforced.contains(path)
    }
}
