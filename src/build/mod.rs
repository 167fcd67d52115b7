//! From a submission's files to a program, in the sandbox and at most once.

mod includes;
mod precompile;
mod program;
mod proof;
mod recipe;
mod toolchain;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use precompile::Headers;
pub use precompile::SharedStart;
pub use program::Program;
pub use recipe::Recipe;
pub use toolchain::Toolchain;

use crate::intake::{Opened, Refusal, Rules, Sources};
use crate::judge::explain;
use crate::model::fault;
use crate::model::language::Language;
use crate::sandbox::{Collect, Ending, Execution, Files, Limit, Limits, Request, Sandbox};
use crate::store::cache::Cache;
use crate::store::digest::{Digest, Digester};
use crate::text::escape::excerpt;
use crate::text::phrases::list;

const LOG_KEPT: usize = 6000;

/// What a build said. A failed build is the student's, and is data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildReport {
    pub succeeded: bool,
    /// Printable and bounded.
    pub log: String,
}

/// Work that is done once for each key, however many threads ask. Its errors are our fault.
struct Once<T>(Mutex<HashMap<String, Slot<T>>>);
type Slot<T> = Arc<OnceLock<Result<T, String>>>;

impl<T: Clone> Once<T> {
    fn get(&self, key: String, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let outcome = cell.get_or_init(|| work().map_err(|error| format!("{error:#}")));
        outcome.clone().map_err(|error| fault::ours(anyhow!(error)))
    }
}

pub struct Builder {
    pub sandbox: Sandbox,
    pub cache: Cache,
    toolchains: Once<Arc<Toolchain>>,
    proofs: Once<()>,
    headers: OnceLock<Headers>,
}

impl Builder {
    pub fn new(sandbox: Sandbox, cache: Cache) -> Self {
        Self {
            sandbox,
            cache,
            toolchains: Once(Mutex::default()),
            proofs: Once(Mutex::default()),
            headers: OnceLock::new(),
        }
    }

    pub fn toolchain(&self, language: &Language) -> Result<Arc<Toolchain>> {
        self.toolchains.get(language.name.clone(), || Toolchain::find(language, &self.sandbox).map(Arc::new))
    }

    /// How to build what was handed in, or why it cannot be built.
    pub fn recipe(&self, opened: Opened, rules: &Rules, limits: Limits) -> Result<Result<Recipe, Refusal>> {
        match opened.program {
            Ok(sources) => self.recipe_of(rules, opened.files, sources, limits).map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    fn recipe_of(&self, rules: &Rules, files: Files, sources: Sources, limits: Limits) -> Result<Recipe> {
        let language =
            rules.languages.iter().find(|language| language.name == sources.language).context("unknown language")?;
        Ok(Recipe::new(language, self.toolchain(language)?, files, sources, limits, self.sandbox.level()))
    }

    /// Says which builds are coming, so that the includes that many start with are compiled once.
    pub fn expect_builds(&self, starts: &[SharedStart]) {
        self.headers.get_or_init(|| Headers::plan(starts));
    }

    pub fn cached_report(&self, key: Digest) -> Option<BuildReport> {
        serde_json::from_slice(&self.cache.get(key)?).ok()
    }

    /// The program is there when the report says that the build succeeded.
    pub fn build(&self, recipe: &Recipe, rules: &Rules) -> Result<(BuildReport, Option<Program>)> {
        let files_key = Digester::new().digest(recipe.key).bytes("files").finish();
        if let Some(report) = self.cached_report(recipe.key) {
            if !report.succeeded {
                return Ok((report, None));
            }
            if let Some(files) = self.cache.get(files_key).and_then(|packed| program::unpack(&packed)) {
                return Ok((report, Some(Program::new(recipe, files))));
            }
        }
        let shortcut = self.headers.get().and_then(|headers| headers.compile_with(recipe, &self.sandbox));
        let mut run = shortcut.map_or_else(|| compile(recipe, &self.sandbox), Ok)?;
        if was_disturbed(&run) {
            run = compile(recipe, &self.sandbox)?;
        }
        if was_killed(&run) {
            return Err(fault::ours(anyhow!("the compiler was killed twice, as when the machine is out of memory")));
        }
        if let Some(whole) = compile_included_too(&run, recipe, &self.sandbox)? {
            run = whole;
        }
        let report = report(&run, recipe);
        if !report.succeeded {
            self.prove(&recipe.language, rules, recipe.limits, Limits::TOOL)?;
        } else {
            self.cache.put(files_key, &program::pack(&run.collected));
        }
        if !was_disturbed(&run) {
            self.cache.put(recipe.key, &serde_json::to_vec(&report)?);
        }
        let program = report.succeeded.then(|| Program::new(recipe, run.collected));
        Ok((report, program))
    }
}

fn build_request<'a>(recipe: &'a Recipe, sources: &[String]) -> Request<'a> {
    Request {
        environment: recipe.build_environment().to_vec(),
        toolchain: &recipe.toolchain.paths,
        files: recipe.files.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())).collect(),
        collect: Collect::Everything,
        ..Request::new(recipe.build_command(sources), recipe.limits)
    }
}

fn compile(recipe: &Recipe, sandbox: &Sandbox) -> Result<Execution> {
    if recipe.language.build.is_empty() {
        return Ok(Execution { collected: recipe.files.clone(), ..Execution::default() });
    }
    start(&build_request(recipe, &recipe.sources.compile), sandbox)
}

/// Only the compiler knows whether an include is in force. Where leaving its file out left a gap, all are compiled.
fn compile_included_too(failed: &Execution, recipe: &Recipe, sandbox: &Sandbox) -> Result<Option<Execution>> {
    let Sources { compile, included, .. } = &recipe.sources;
    if included.is_empty() || failed.ending == Ending::Exited(0) {
        return Ok(None);
    }
    let mut all = [compile.as_slice(), included].concat();
    all.sort();
    let mut run = start(&build_request(recipe, &all), sandbox)?;
    run.stderr.extend(format!("Also compiled apart, since the build needed that: {}\n", list(included)).bytes());
    Ok((run.ending == Ending::Exited(0)).then_some(run))
}

/// Runs a command of a language. A tool that does not start is our fault; a relative path is the submission's own.
pub fn start(request: &Request<'_>, sandbox: &Sandbox) -> Result<Execution> {
    let run = sandbox.run(request)?;
    if let (Ending::NotStarted(_), Some(tool)) =
        (run.ending, request.command.first().filter(|word| word.starts_with('/')))
    {
        return Err(fault::ours(anyhow!("{tool} {}", explain::ending(run.ending, &request.limits))));
    }
    Ok(run)
}

/// Whether the machine, and not the source, may be why a build failed.
fn was_disturbed(run: &Execution) -> bool {
    run.is_untrustworthy() || was_killed(run)
}

/// Whether something other than our limits ended the compiler, or one of the programs that it runs.
fn was_killed(run: &Execution) -> bool {
    let says_so = |line: &[u8]| line.contains_str(": fatal error: Killed signal terminated") && !line.contains(&b'|');
    match run.ending {
        Ending::Exited(1..) => run.stderr.lines().any(says_so),
        ending => ending == Ending::Signalled(libc::SIGKILL),
    }
}

fn report(run: &Execution, recipe: &Recipe) -> BuildReport {
    let mut log = excerpt(&[run.stdout.as_slice(), &run.stderr].concat(), LOG_KEPT);
    if !matches!(run.ending, Ending::Exited(_)) || (log.is_empty() && run.ending != Ending::Exited(0)) {
        let cause = match run.ending {
            Ending::OverLimit(Limit::Memory | Limit::Cpu) => " An endless include, macro or template can do that.",
            _ => "",
        };
        log = format!("The build {}.{cause}\n{log}", explain::ending(run.ending, &recipe.limits)).trim_end().into();
    }
    BuildReport { succeeded: run.ending == Ending::Exited(0), log }
}
