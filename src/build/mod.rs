//! From a submission's files to a program, in the sandbox and at most once.

mod compile;
mod executables;
mod includes;
mod libraries;
mod precompile;
mod program;
mod project;
mod proof;
mod recipe;
mod toolchain;
mod variant;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;

pub use compile::{BuildReport, build_request, start_in_turn};
use compile::{compile, report};
pub use precompile::{Headers, SharedStart};
pub use program::Program;
pub use project::ReadyProject;
use proof::Proof;
pub use recipe::{Recipe, source_digest};
pub use toolchain::Toolchain;

use crate::intake::{Opened, ProvidedFile, Refusal, Rules, Sources};
use crate::model::fault;
use crate::model::language::{Commands, Language, Tools};
use crate::model::project::{PROJECT, Project};
use crate::sandbox::{Files, Limits, Sandbox};
use crate::store::cache::Cache;
use crate::store::digest::{Digest, Digester};

/// Work that succeeds once for each key, however many threads ask. Its errors are our fault, and may pass, so only
/// an error that has come several times in a row is given again without the work.
struct Once<T>(Mutex<HashMap<Digest, Arc<Mutex<Slot<T>>>>>);

enum Slot<T> {
    Done(T),
    Failed(Vec<String>),
}

impl<T: Clone> Once<T> {
    fn get(&self, key: &impl serde::Serialize, work: impl FnOnce() -> Result<T>) -> Result<T> {
        const MOST_TRIES: usize = 4;
        let key = Digester::new().value(key).finish();
        let slot = self.0.lock().entry(key).or_insert_with(|| Arc::new(Mutex::new(Slot::Failed(Vec::new())))).clone();
        let mut slot = slot.lock();
        if let Slot::Failed(errors) = &mut *slot
            && errors.len() < MOST_TRIES
        {
            match work() {
                Ok(value) => *slot = Slot::Done(value),
                Err(error) => errors.push(format!("{error:#}")),
            }
        }
        match &*slot {
            Slot::Done(value) => Ok(value.clone()),
            Slot::Failed(errors) => Err(fault::ours(anyhow!(errors.last().cloned().unwrap_or_default()))),
        }
    }
}

pub struct Builder {
    pub sandbox: Sandbox,
    pub cache: Cache,
    toolchains: Once<Arc<Toolchain>>,
    proofs: Once<()>,
    headers: OnceLock<Headers>,
    project: Option<Arc<ReadyProject>>,
}

impl Builder {
    pub fn new(sandbox: Sandbox, cache: Cache) -> Self {
        Self {
            sandbox,
            cache,
            toolchains: Once(Mutex::default()),
            proofs: Once(Mutex::default()),
            headers: OnceLock::new(),
            project: None,
        }
    }

    /// Readies the project that hand-ins are laid over. `announce` is called if its `setup` has to be run.
    pub fn with_project(self, project: &Project, announce: impl Fn()) -> Result<Self> {
        let toolchain = self.toolchain_for_lines(&project.tools)?;
        let ready = ReadyProject::new(project, toolchain, (&self.sandbox, &self.cache), announce)?;
        Ok(Self { project: Some(Arc::new(ready)), ..self })
    }

    /// How to build the project with these files laid over it.
    pub fn recipe_in_project(&self, files: Files, limits: Limits) -> Result<Recipe> {
        let project = self.project.clone().context("there is no project")?;
        let (language, toolchain) =
            (Language { name: PROJECT.into(), ..Language::default() }, project.toolchain.clone());
        let (commands, level) = (Commands::default(), self.sandbox.level());
        let recipe = Recipe::new(&language, &commands, toolchain, files, Sources::default(), limits, level);
        let key = Digester::new().digest(recipe.key).digest(project.key).finish();
        Ok(Recipe { key, project: Some(project), ..recipe })
    }

    pub fn project(&self) -> Option<&ReadyProject> {
        self.project.as_deref()
    }

    /// For a course's own lines, which may name programs that the machine lacks.
    pub fn toolchain_for_lines(&self, tools: &Tools) -> Result<Arc<Toolchain>> {
        self.toolchain(&toolchain::as_far_as_installed(tools))
    }

    pub fn toolchain(&self, tools: &Tools) -> Result<Arc<Toolchain>> {
        self.toolchains.get(tools, || Toolchain::find(tools, &self.sandbox).map(Arc::new))
    }

    /// How to build what was handed in as its language says, or why it cannot be built.
    pub fn recipe_of(&self, opened: Opened, rules: &Rules, limits: Limits) -> Result<Result<Recipe, Refusal>> {
        let sources = match opened.program {
            Ok(sources) => sources,
            Err(refusal) => return Ok(Err(refusal)),
        };
        if rules.submit.is_some() {
            return self.recipe_in_project(opened.files, limits).map(Ok);
        }
        let language =
            rules.languages.iter().find(|language| language.name == sources.language).context("unknown language")?;
        self.recipe(language, &language.commands(), opened.files, sources, limits).map(Ok)
    }

    pub fn recipe(
        &self,
        language: &Language,
        commands: &Commands,
        files: Files,
        sources: Sources,
        limits: Limits,
    ) -> Result<Recipe> {
        Ok(Recipe::new(
            language,
            commands,
            self.toolchain(&commands.tools)?,
            files,
            sources,
            limits,
            self.sandbox.level(),
        ))
    }

    /// Fails unless an empty program builds and runs within these limits. Asked before a failure is blamed on a student.
    pub fn prove(&self, language: &Language, provided: &[ProvidedFile], build: Limits, run: Limits) -> Result<()> {
        // Time is left out, since a busy machine could then leave students ungraded.
        let [build, run] = [build, run].map(|own| Limits { cpu: Limits::TOOL.cpu, wall: Limits::TOOL.wall, ..own });
        self.proofs.get(&(language, build, run), || {
            let toolchain = self.toolchain(&language.commands().tools)?;
            Proof { language, toolchain, provided, sandbox: &self.sandbox }.check(build, run)
        })
    }

    /// Says which builds are coming, so that the includes that many start with are compiled once.
    pub fn expect_builds(&self, starts: &[SharedStart]) {
        self.headers.get_or_init(|| Headers::plan(starts));
    }

    /// Makes one try, unless the cache has the program. Only a first try takes the shortcut of precompiled headers.
    pub fn build(&self, recipe: &Recipe, is_first_try: bool) -> Result<(BuildReport, Option<Program>)> {
        let files_key = Digester::new().digest(recipe.key).bytes("files").finish();
        if let Some(report) = self.cache.value::<BuildReport>(recipe.key).filter(|report| report.succeeded)
            && let Some(files) = self.cache.get(files_key).and_then(|packed| unpack(&packed))
        {
            return Ok((report, Some(Program::new(recipe, files))));
        }
        let (report, files) = self.compile(recipe, self.headers.get().filter(|_| is_first_try))?;
        if report.succeeded {
            self.cache.put(files_key, &pack(&files)?);
            self.cache.put_value(recipe.key, &report);
            // The builds of a class in a large project could otherwise fill the disk before the grading ends.
            if files.values().any(|bytes| bytes.len() > 16 << 20) && recipe.project.is_some() {
                self.cache.trim();
            }
        }
        let program = report.succeeded.then(|| Program::new(recipe, files));
        Ok((report, program))
    }

    /// Builds without the cache, since only what is learned from a variant is worth keeping.
    pub fn build_variant(&self, recipe: &Recipe, headers: Option<&Headers>) -> Result<(BuildReport, Option<Program>)> {
        let (report, files) = self.compile(recipe, headers)?;
        let program = report.succeeded.then(|| Program::new(recipe, files));
        Ok((report, program))
    }

    fn compile(&self, recipe: &Recipe, headers: Option<&Headers>) -> Result<(BuildReport, Files)> {
        let shortcut = headers.and_then(|headers| headers.compile_with(recipe, &self.sandbox));
        let run = shortcut.map_or_else(|| compile(recipe, &self.sandbox), Ok)?;
        Ok((report(&run, recipe), run.collected))
    }
}

/// Serde would take a file a byte at a time, and a precompiled header has a hundred million.
fn pack(files: &Files) -> Result<Vec<u8>> {
    struct Whole<'a>(&'a [u8]);
    impl serde::Serialize for Whole<'_> {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.serialize_bytes(self.0)
        }
    }
    Ok(postcard::to_stdvec(&files.iter().map(|(name, bytes)| (name, Whole(bytes))).collect::<Vec<_>>())?)
}

fn unpack(packed: &[u8]) -> Option<Files> {
    let files: Vec<(String, &[u8])> = postcard::from_bytes(packed).ok()?;
    Some(files.into_iter().map(|(name, bytes)| (name, bytes.to_vec())).collect())
}
