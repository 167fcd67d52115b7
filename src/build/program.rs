//! What a build made, ready to run.

use std::sync::Arc;

use bytesize::ByteSize;

use super::executables::Executables;
use super::project::ReadyProject;
use super::recipe::Recipe;
use super::toolchain::Toolchain;
use crate::intake::DataFiles;
use crate::model::language::Language;
use crate::sandbox::{Bundle, CHANGES, Files, Limits, PROGRAM_FOLDER, Request};
use crate::store::digest::Digest;
use crate::store::files::has_room_for;

/// The most that a Java runtime accepts.
const LARGEST_STACK: u64 = 1 << 30;

/// No import can reach a file of this name.
const PYTHON_LAUNCHER: &str = "grader.launcher.py";

pub struct Program {
    /// The key of its recipe.
    pub key: Digest,
    pub language: Language,
    pub bundle: Bundle,
    pub named_files: Vec<String>,
    pub data: DataFiles,
    executables: Executables,
    toolchain: Arc<Toolchain>,
    command: Vec<String>,
    /// The project that it runs in, and what its build changed there.
    project: Option<(Arc<ReadyProject>, Vec<u8>)>,
}

impl Program {
    pub(super) fn new(recipe: &Recipe, mut files: Files) -> Self {
        let mut command = recipe.run_command();
        let executables = Executables::left_by(recipe, &files);
        if let (Some(word), Some(path)) = (command.first_mut(), executables.program()) {
            *word = format!("{PROGRAM_FOLDER}/{path}");
        }
        let mut data = recipe.sources.data.clone();
        let mut additions = std::mem::take(&mut data.resources);
        let script = format!("{PROGRAM_FOLDER}/{}", recipe.sources.main);
        if let Some(at) =
            command.iter().position(|word| *word == script).filter(|at| *at > 0 && recipe.sources.needs_import_help)
        {
            additions.insert(PYTHON_LAUNCHER.into(), include_bytes!("launcher.py").into());
            command.insert(at, format!("{PROGRAM_FOLDER}/{PYTHON_LAUNCHER}"));
        }
        additions.retain(|name, _| has_room_for(&files, name));
        files.extend(additions);
        Self {
            project: recipe.project.clone().zip(files.remove(CHANGES)),
            key: recipe.key,
            language: recipe.language.clone(),
            bundle: Bundle::new(files),
            named_files: recipe.named_files(),
            data,
            executables,
            toolchain: recipe.toolchain.clone(),
            command,
        }
    }

    pub fn is_in_project(&self) -> bool {
        self.project.is_some()
    }

    /// What a build file made, as names and the words that start them.
    pub fn executables(&self) -> impl Iterator<Item = (String, Vec<String>)> {
        let made = self.executables.by_name().into_iter().filter(|_| !self.language.markers.is_empty());
        made.map(|(name, path)| (name.into(), vec![format!("{PROGRAM_FOLDER}/{path}")]))
    }

    /// Why there is nothing to start, where the build made several executables and none is the program.
    pub fn absence(&self) -> Option<String> {
        self.executables.remark()
    }

    /// The same program, with `words` before its command.
    pub fn started_by<'a>(mut self, words: impl IntoIterator<Item = &'a str>) -> Self {
        self.command.splice(..0, words.into_iter().map(String::from));
        self
    }

    pub fn request(&self, arguments: impl IntoIterator<Item = String>, limits: Limits) -> Request<'_> {
        if let Some((project, changes)) = &self.project {
            return project.request("", changes, limits);
        }
        let memory = limits.memory.as_u64();
        let fill = |word: &String| {
            word.replace("{memory}", &memory.to_string()).replace("{stack}", &memory.min(LARGEST_STACK).to_string())
        };
        let limits = Limits { memory: ByteSize(memory.saturating_add(self.language.runtime_bytes)), ..limits };
        Request {
            environment: self.toolchain.environment.clone(),
            toolchain: &self.toolchain.paths,
            program: Some(&self.bundle),
            ..Request::new(self.command.iter().map(fill).chain(arguments).collect(), limits)
        }
    }
}
