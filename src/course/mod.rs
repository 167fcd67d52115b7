//! Finds and reads `grader.toml`.

mod assignment;
pub mod cases;
mod defaults;
mod file;
mod kattis;
mod keys;
pub mod link;
mod lint;
pub mod project;
mod scoring;
mod student_tests;
mod suite_keys;
mod tree;
mod unit_tests;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

pub use assignment::{Assignment, KIT_CHECKER, KIT_INTERACTORS};
use file::{AssignmentKeys, ConfigFile, TermKeys};
pub use file::{CourseProgram, Reference};
pub use scoring::Scoring;
pub use tree::{FILE_NAME, Tree, built_in_files, embedded_files};
pub use values::{Size, Time};
use values::{parse_toml_with, toml_text};

use crate::model::language::Language;
use crate::store::files::lies_in;
use crate::unit_tests::framework::Framework;

pub struct Course {
    /// `None` for the built-in course.
    pub path: Option<PathBuf>,
    pub tree: Tree,
    pub languages: Vec<Language>,
    pub frameworks: Vec<Arc<Framework>>,
    pub warnings: Vec<String>,
    /// The configuration as it is written, with the defaults in each assignment, which a kit is made from.
    pub written: toml::Table,
    pub term: TermKeys,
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
        let file: ConfigFile = parse_toml_with(&text, shown, defaults::spread)?;
        let written = parse_toml_with(&text, shown, defaults::spread)?;
        let checked = scoring::check_due_dates(&file.assignments, &file.defaults, &file.term);
        warnings.extend(checked.with_context(|| shown.display().to_string())?);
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
            term: file.term,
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

    fn keys_of(&self, name: &str) -> Result<&AssignmentKeys> {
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
        Ok(keys)
    }

    pub fn assignment(&self, name: &str) -> Result<Assignment> {
        let keys = self.keys_of(name)?;
        self.keep_class_out_of(keys.project.as_deref())
            .and_then(|()| Assignment::new(name, keys, &self.tree, &self.languages, &self.frameworks, self.title()))
            .with_context(|| format!("{}: [assignments.{name}]", self.title()))
    }

    /// Every run and every kit gets all of a project.
    fn keep_class_out_of(&self, project: Option<&Path>) -> Result<()> {
        let Some(project) = project.map(|folder| self.tree.locate(folder)) else { return Ok(()) };
        let downloads = self.assignments.values().filter_map(|keys| keys.submissions.as_ref());
        let mut paths = downloads.chain(&self.term.roster).map(|path| self.tree.locate(path));
        match paths.find(|path| path.exists() && lies_in(path, &project)) {
            Some(path) => bail!("{} lies in `project`, where students could read it; move it out", path.display()),
            None => Ok(()),
        }
    }

    /// The assignments by their due dates, and then those that have none. Names decide between equals.
    pub fn in_due_order(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.assignment_names().collect();
        names.sort_by_key(|name| self.assignments.get(*name).and_then(AssignmentKeys::due).ok_or(()));
        names
    }

    pub fn scoring(&self, name: &str) -> Result<Scoring> {
        let keys = self.keys_of(name)?;
        let earlier = self.in_due_order().into_iter().take_while(|other| *other != name).map(String::from);
        Ok(Scoring::new(name, keys, self.term.late_days, keys.due().map(|_| earlier.collect()), &self.tree))
    }

    /// The class's work on an assignment: what the command line gives, or else what the key `submissions` names.
    pub fn submissions(&self, name: &str, given: Option<&Path>) -> Result<PathBuf> {
        let named = self.keys_of(name)?.submissions.as_ref().map(|path| self.tree.locate(path));
        given.map(Path::to_owned).or(named).with_context(|| {
            format!(
                "say where the submissions are: give SUBMISSIONS after {name}, or add submissions = \"PATH\" to \
                 [assignments.{name}] in {FILE_NAME}"
            )
        })
    }

    /// What students' programs must not read, of every assignment: the answers, the course's programs and the grades.
    pub fn secrets(&self) -> Vec<PathBuf> {
        let checkers = self.assignments.values().filter_map(|keys| keys.checker.as_ref());
        let downloads = self.assignments.values().filter_map(|keys| keys.submissions.as_ref());
        checkers
            .map(|checker| &checker.source)
            .chain(downloads)
            .map(|path| self.tree.locate(path))
            .chain(self.kept_from_students().into_iter().map(|(_, path)| path))
            .collect()
    }

    /// The secrets without the checkers, which go into students' kits.
    pub fn kept_from_students(&self) -> Vec<(Secret, PathBuf)> {
        let Tree::Disk(root) = &self.tree else { return Vec::new() };
        let mut secrets = Vec::from_iter(self.term.roster.clone().map(|path| (Secret::Other, path)));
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
            let named = named.chain(keys.student_tests.iter().flat_map(|tests| tests.secret_paths()));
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
