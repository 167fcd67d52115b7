//! All that decides what a build makes, and so its key in the cache.

use std::sync::Arc;

use bstr::ByteSlice;

use super::Toolchain;
use crate::intake::Sources;
use crate::model::language::Language;
use crate::sandbox::{Ceiling, Files, Level, Limits, PROGRAM_FOLDER};
use crate::store::cache;
use crate::store::digest::{Digest, Digester};

pub struct Recipe {
    pub key: Digest,
    /// Of the files alone.
    pub source_digest: Digest,
    pub language: Language,
    pub toolchain: Arc<Toolchain>,
    pub files: Files,
    pub sources: Sources,
    pub limits: Limits,
}

impl Recipe {
    pub fn new(
        language: &Language,
        toolchain: Arc<Toolchain>,
        files: Files,
        sources: Sources,
        limits: Limits,
        level: Level,
    ) -> Self {
        let source_digest = Digester::new().files(&files).finish();
        let mut key = cache::key_for("build");
        key.digest(source_digest)
            .value(&sources)
            .value(language)
            .digest(toolchain.identity)
            .value(&limits)
            .value(&Ceiling::under(&limits))
            .value(&level);
        Self { key: key.finish(), source_digest, language: language.clone(), toolchain, files, sources, limits }
    }

    /// Empty when the language needs no build.
    pub fn build_command(&self, sources: &[String]) -> Vec<String> {
        self.expand(&self.language.build, sources)
    }

    /// Whether the build is one of our own commands, run by GCC, and so runs nothing of the student's.
    pub fn is_plain_gcc(&self) -> bool {
        let is_ours = |builtin: &Language| builtin.name == self.language.name && builtin.build == self.language.build;
        self.toolchain.is_gcc && Language::builtin().iter().any(is_ours)
    }

    pub fn build_environment(&self) -> &[String] {
        if self.is_plain_gcc() { &self.toolchain.gcc_environment } else { &self.toolchain.environment }
    }

    /// Still holds `{memory}` and `{stack}`, which belong to a run.
    pub fn run_command(&self) -> Vec<String> {
        self.expand(&self.language.run, &self.sources.compile)
    }

    fn expand(&self, template: &[String], sources: &[String]) -> Vec<String> {
        // A student names the files, and a compiler takes a name that starts so for an option.
        let as_path = |name: &String| if name.starts_with(['-', '@']) { format!("./{name}") } else { name.clone() };
        let words = template.iter().flat_map(|word| match word.as_str() {
            "{flags}" => self.language.flags.clone(),
            "{sources}" => sources.iter().map(as_path).collect(),
            _ => {
                let word = word.replace("{dir}", PROGRAM_FOLDER).replace("{flags}", &self.language.flags.join(" "));
                vec![
                    word.replace("{main_class}", &self.sources.main_class)
                        .replace("{main}", &as_path(&self.sources.main)),
                ]
            }
        });
        self.toolchain.resolve(words.collect())
    }

    /// Data files that the sources name in quotes, which explains many a missing output.
    pub fn named_files(&self) -> Vec<String> {
        let texts = self.sources.compile.iter().filter_map(|name| self.files.get(name));
        let lines = texts.flat_map(|text| text.lines()).filter(|line| !line.trim_ascii_start().starts_with(b"//"));
        let quoted = lines.flat_map(|line| line.split(|&byte| byte == b'"').skip(1).step_by(2));
        let is_file =
            |text: &&[u8]| text.len() < 80 && text.len() > 4 && text.ends_with(b".txt") && !text.contains(&b'=');
        let mut names: Vec<String> = quoted.filter(is_file).map(|name| name.to_str_lossy().into_owned()).collect();
        names.sort();
        names.dedup();
        names.truncate(4);
        names
    }
}
