//! Finds and reads `grader.toml`.

mod assignment;
pub mod cases;
mod file;
mod kattis;
mod keys;
pub mod project;
mod suite_keys;
mod tree;
mod unit_tests;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

pub use assignment::{Assignment, KIT_CHECKER};
use file::{AssignmentKeys, ConfigFile};
pub use file::{CourseProgram, Reference};
pub use tree::{FILE_NAME, Tree, built_in_files, embedded_files};
pub use values::{Size, Time};
use values::{parse_toml, toml_text};

use crate::model::language::Language;
use crate::unit_tests::framework::Framework;

pub struct Course {
    /// `None` for the built-in course.
    pub path: Option<PathBuf>,
    pub tree: Tree,
    pub languages: Vec<Language>,
    pub frameworks: Vec<Arc<Framework>>,
    pub warnings: Vec<String>,
    /// The configuration as it is written, which a kit is made from.
    pub written: toml::Table,
    assignments: BTreeMap<String, AssignmentKeys>,
}

#[derive(Clone, Copy)]
pub enum Secret {
    Reference,
    /// With their support.
    HiddenTests,
    Other,
}

impl Course {
    /// Reads `given`, or else the nearest configuration at or above the current folder that is not inside one of the
    /// entries of `submissions`, where a student could have put it.
    pub fn find(given: Option<&Path>, submissions: Option<&Path>) -> Result<Self> {
        if let Some(path) = given {
            return Self::read(&if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() });
        }
        let here = std::env::current_dir().context("cannot tell which is the current folder")?;
        let submissions = submissions.and_then(|path| path.canonicalize().ok());
        let is_a_students =
            |folder: &Path| submissions.as_ref().is_some_and(|all| folder.starts_with(all) && folder != all);
        let mut way_up = PathBuf::new();
        for folder in here.ancestors() {
            if folder.join(FILE_NAME).exists() && !is_a_students(folder) {
                return Self::read(&way_up.join(FILE_NAME));
            }
            way_up.push("..");
        }
        Self::parse(None, Tree::BuiltIn, &Tree::BuiltIn.read(Path::new(FILE_NAME))?)
    }

    fn read(path: &Path) -> Result<Self> {
        let advice = || format!("cannot read {}; `grader init` writes a course to start from", path.display());
        let bytes = std::fs::read(path).with_context(advice)?;
        Self::parse(Some(path), Tree::Disk(path.parent().unwrap_or(Path::new("")).to_owned()), &bytes)
    }

    pub fn parse(path: Option<&Path>, tree: Tree, bytes: &[u8]) -> Result<Self> {
        let shown = path.unwrap_or(Path::new(FILE_NAME));
        let mut warnings = Vec::new();
        let text = toml_text(bytes, shown, &mut warnings)?;
        let (file, written): (ConfigFile, _) = (parse_toml(&text, shown)?, parse_toml(&text, shown)?);
        let mut languages = Language::builtin();
        for (name, keys) in file.languages {
            let known = languages.iter().position(|language| language.name == name);
            let base = known.map_or_else(|| Language { name, ..Language::default() }, |index| languages.remove(index));
            let mut language = keys.over(base);
            let has_files = !language.extensions.is_empty() || !language.markers.is_empty();
            ensure!(
                has_files && !language.run.is_empty(),
                "{}: [languages.{}] needs `run`, and `extensions` or `markers`",
                shown.display(),
                language.name
            );
            for folder in &mut language.paths {
                let found = tree.locate(folder).canonicalize();
                *folder = found
                    .with_context(|| format!("{}: cannot find {} of `paths`", shown.display(), folder.display()))?;
            }
            languages.insert(known.unwrap_or(languages.len()), language);
        }
        let frameworks = unit_tests::frameworks(file.frameworks, &tree).with_context(|| shown.display().to_string())?;
        Ok(Self {
            path: path.map(Path::to_owned),
            tree,
            languages,
            frameworks,
            warnings,
            written,
            assignments: file.assignments,
        })
    }

    /// What to call the course in a message.
    pub fn title(&self) -> String {
        self.path.as_ref().map_or("the built-in course".into(), |path| path.display().to_string())
    }

    pub fn assignment_names(&self) -> impl Iterator<Item = &str> {
        self.assignments.keys().map(String::as_str)
    }

    pub fn assignment(&self, name: &str) -> Result<Assignment> {
        let Some(keys) = self.assignments.get(name) else {
            let names: Vec<&str> = self.assignment_names().collect();
            let advice = match (&names[..], &self.path) {
                ([], _) => format!("Add a table [assignments.{name}] to it."),
                (_, Some(_)) => format!("It has: {}.", names.join(", ")),
                (_, None) => format!(
                    "It has: {}. For another, go to its course folder, or pass --config FILE.",
                    names.join(", ")
                ),
            };
            bail!("{} has no assignment named {name:?}. {advice}", self.title());
        };
        Assignment::new(name, keys, &self.tree, &self.languages, &self.frameworks, self.title())
            .with_context(|| format!("{}: [assignments.{name}]", self.title()))
    }

    /// What students' programs must not read, of every assignment: the answers, the course's programs and the grades.
    pub fn secrets(&self) -> Vec<PathBuf> {
        let checkers = self.assignments.values().filter_map(|keys| keys.checker.as_ref());
        checkers
            .map(|checker| self.tree.locate(&checker.source))
            .chain(self.kept_from_students().into_iter().map(|(_, path)| path))
            .collect()
    }

    /// The secrets without the checkers, which go into students' kits.
    pub fn kept_from_students(&self) -> Vec<(Secret, PathBuf)> {
        let Tree::Disk(root) = &self.tree else { return Vec::new() };
        let mut secrets = Vec::new();
        for (name, keys) in &self.assignments {
            let hidden = keys.suites.values().filter(|suite| suite.hidden).filter_map(|suite| suite.files.clone());
            secrets.extend(hidden.map(|path| (Secret::HiddenTests, path)));
            if let Some(Reference::Source(source)) = &keys.reference {
                secrets.push((Secret::Reference, source.clone()));
            }
            secrets.extend(
                keys.tests.iter().flat_map(|tests| tests.hidden_paths()).map(|path| (Secret::HiddenTests, path)),
            );
            let programs = [&keys.generator, &keys.validator].into_iter().flatten().map(|program| &program.source);
            let named = [&keys.adjustments, &keys.teams, &keys.arrivals].into_iter().flatten().chain(programs).cloned();
            let own = [assignment::cases_folder(name, keys), assignment::marks_file(name, keys.marks.as_ref())];
            secrets.extend(named.chain(own).map(|path| (Secret::Other, path)));
        }
        secrets.into_iter().map(|(kind, path)| (kind, root.join(path))).collect()
    }

    /// An assignment's visible tests and their support, by their paths from the course folder.
    pub fn visible_tests(&self, name: &str) -> Vec<PathBuf> {
        self.assignments.get(name).and_then(|keys| Some(keys.tests.as_ref()?.visible_paths())).unwrap_or_default()
    }
}
