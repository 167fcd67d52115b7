//! All that decides what a build makes, and so its key in the cache.

use std::sync::Arc;

use super::project::ReadyProject;
use super::toolchain::Toolchain;
use crate::intake::Sources;
use crate::model::language::{Commands, Language};
use crate::sandbox::{Bundle, Ceiling, Files, Level, Limits, PROGRAM_FOLDER};
use crate::store::cache;
use crate::store::digest::{Digest, Digester};
use crate::syntax::strings;

pub struct Recipe {
    pub key: Digest,
    /// The digest of the files alone, with the data files that were handed in.
    pub source_digest: Digest,
    pub language: Language,
    pub commands: Commands,
    pub toolchain: Arc<Toolchain>,
    pub files: Files,
    pub sources: Sources,
    pub limits: Limits,
    /// What was built once for all students, which the build finds in `{dir}`.
    pub prepared: Option<Arc<Bundle>>,
    /// It builds a program only to look into it, so its bytes need not be those of an ordinary build.
    pub is_variant: bool,
    /// The project that `files` are laid over, whose own line then builds them.
    pub project: Option<Arc<ReadyProject>>,
}

pub fn source_digest(files: &Files, sources: &Sources) -> Digest {
    let mut digester = Digester::new();
    digester.files(files);
    for data in [&sources.data.handed_in, &sources.data.resources].into_iter().filter(|data| !data.is_empty()) {
        digester.files(data);
    }
    digester.finish()
}

impl Recipe {
    pub fn new(
        language: &Language,
        commands: &Commands,
        toolchain: Arc<Toolchain>,
        files: Files,
        sources: Sources,
        limits: Limits,
        level: Level,
    ) -> Self {
        let source_digest = source_digest(&files, &sources);
        let mut key = cache::key_for("build");
        key.digest(source_digest)
            .value(&sources)
            .value(&(language, commands))
            .digest(toolchain.identity)
            .value(&limits)
            .value(&Ceiling::under(&limits))
            .value(&level);
        Self {
            key: key.finish(),
            source_digest,
            language: language.clone(),
            commands: commands.clone(),
            toolchain,
            files,
            sources,
            limits,
            prepared: None,
            is_variant: false,
            project: None,
        }
    }

    pub fn with_prepared(self, prepared: Arc<Bundle>) -> Self {
        Self {
            key: Digester::new().digest(self.key).digest(prepared.digest()).finish(),
            prepared: Some(prepared),
            ..self
        }
    }

    /// Empty when the language needs no build.
    pub fn build_command(&self, sources: &[String]) -> Vec<String> {
        self.expand(&self.commands.build, sources)
    }

    /// Whether it is built as its language says, and not by a framework's commands.
    pub fn is_plain(&self) -> bool {
        self.project.is_none() && self.commands.build == self.language.build && self.commands.run == self.language.run
    }

    /// Whether the build is one of our own commands, run by GCC, and so runs nothing of the student's.
    pub fn is_plain_gcc(&self) -> bool {
        let is_ours = |builtin: &Language| builtin.name == self.language.name && builtin.build == self.commands.build;
        self.toolchain.is_gcc && Language::builtin().iter().any(is_ours)
    }

    pub fn build_environment(&self) -> &[String] {
        if self.is_plain_gcc() { &self.toolchain.gcc_environment } else { &self.toolchain.environment }
    }

    /// Still holds `{memory}` and `{stack}`, which belong to a run.
    pub fn run_command(&self) -> Vec<String> {
        self.expand(&self.commands.run, &self.sources.compile)
    }

    fn expand(&self, template: &[String], sources: &[String]) -> Vec<String> {
        // A student names the files, and a compiler takes a name that starts so for an option.
        let as_path = |name: &String| if name.starts_with(['-', '@']) { format!("./{name}") } else { name.clone() };
        let main_folder = self.sources.main.rsplit_once('/').map_or(".".into(), |(folder, _)| as_path(&folder.into()));
        let words = template.iter().flat_map(|word| match word.as_str() {
            "{flags}" => self.language.flags.clone(),
            "{sources}" => sources.iter().map(as_path).collect(),
            _ => {
                let word = word.replace("{dir}", PROGRAM_FOLDER).replace("{flags}", &self.language.flags.join(" "));
                vec![
                    word.replace("{main_class}", &self.sources.main_class)
                        .replace("{main_folder}", &main_folder)
                        .replace("{main}", &as_path(&self.sources.main)),
                ]
            }
        });
        self.toolchain.resolve(words.collect())
    }

    /// Data files that the sources name in quotes, which explains many a missing output.
    pub fn named_files(&self) -> Vec<String> {
        let texts = self.sources.compile.iter().filter_map(|name| Some((name, self.files.get(name)?)));
        let is_file = |text: &String| (5..80).contains(&text.len()) && text.ends_with(".txt") && !text.contains('=');
        let mut names: Vec<String> = texts.flat_map(|(name, text)| strings(name, text)).filter(is_file).collect();
        names.sort();
        names.dedup();
        names.truncate(4);
        names
    }
}
