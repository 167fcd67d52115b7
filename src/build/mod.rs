//! From a submission's files to a program, in the sandbox and at most once.

mod includes;
mod precompile;
mod program;
mod recipe;
mod toolchain;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use precompile::Headers;
pub use precompile::SharedStart;
pub use program::Program;
pub use recipe::Recipe;
pub use toolchain::Toolchain;

use crate::cache::Cache;
use crate::digest::{Digest, Digester};
use crate::fault;
use crate::intake::{Rules, Sources};
use crate::judge::explain;
use crate::language::{Entry, Language};
use crate::sandbox::{Collect, Ending, Execution, Files, Limit, Limits, Request, Sandbox};
use crate::text::escape::excerpt;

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

    pub fn recipe(&self, rules: &Rules, files: Files, sources: Sources, limits: Limits) -> Result<Recipe> {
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
        let report = report(&run, recipe);
        if !report.succeeded {
            self.prove(&recipe.language, rules)?;
        } else {
            self.cache.put(files_key, &program::pack(&run.collected));
        }
        if !was_disturbed(&run) {
            self.cache.put(recipe.key, &serde_json::to_vec(&report)?);
        }
        let program = report.succeeded.then(|| Program::new(recipe, run.collected));
        Ok((report, program))
    }

    /// Fails unless an empty program builds and runs. Asked before any failure is blamed on a student.
    pub fn prove(&self, language: &Language, rules: &Rules) -> Result<()> {
        self.proofs.get(format!("{language:?}"), || {
            let Some((name, text)) = empty_program(language) else { return Ok(()) };
            let mut files: Files = rules.provided.iter().map(|file| (file.name.clone(), file.bytes.clone())).collect();
            files.insert(name.clone(), text.into());
            let sources = Sources {
                language: language.name.clone(),
                compile: vec![name.clone()],
                main: name,
                main_class: "Empty".into(),
            };
            let recipe = self.recipe(rules, files, sources, Limits::TOOL)?;
            let built = compile(&recipe, &self.sandbox)?;
            let advice = "Mend the toolchain or the assignment's `flags`; `grader doctor` shows what was found";
            let report = report(&built, &recipe);
            ensure!(
                report.succeeded,
                "not even an empty {} program builds here. {advice}:\n{}",
                language.name,
                report.log
            );
            let run = self.sandbox.run(&Program::new(&recipe, built.collected).request([], Limits::TOOL))?;
            ensure!(
                run.ending == Ending::Exited(0),
                "even an empty {} program {} here. {advice}:\n{}",
                language.name,
                explain::ending(run.ending, &Limits::TOOL),
                excerpt(&[run.stdout, run.stderr].concat(), LOG_KEPT)
            );
            Ok(())
        })
    }
}

/// Only where the command takes any file, since a course's own command may ask for files by name.
fn empty_program(language: &Language) -> Option<(String, &'static str)> {
    let takes_any_file = language.build.iter().any(|word| word == "{sources}" || word == "{main}");
    let is_builtin = Language::builtin().iter().any(|builtin| builtin.name == language.name);
    let text = match language.entry {
        Entry::C if language.name == "cpp" => "#include <cstddef>\nint main() { return 0; }\n",
        Entry::C => "#include <stdio.h>\nint main(void) { return 0; }\n",
        Entry::Java => "public class Empty { public static void main(String[] arguments) {} }\n",
        Entry::Python => "pass\n",
        Entry::Rust => "fn main() {}\n",
        Entry::Name => return None,
    };
    (takes_any_file && is_builtin).then_some((format!("Empty.{}", language.extensions.first()?), text))
}

fn build_request(recipe: &Recipe) -> Request<'_> {
    Request {
        environment: &recipe.toolchain.environment,
        toolchain: &recipe.toolchain.paths,
        files: recipe.files.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())).collect(),
        collect: Collect::Everything,
        ..Request::new(recipe.build_command(), recipe.limits)
    }
}

fn compile(recipe: &Recipe, sandbox: &Sandbox) -> Result<Execution> {
    if recipe.language.build.is_empty() {
        return Ok(Execution { collected: recipe.files.clone(), ..Execution::default() });
    }
    let request = build_request(recipe);
    let run = sandbox.run(&request)?;
    // A relative command is one of the submission's own files.
    if let (Ending::NotStarted(_), Some(tool)) =
        (run.ending, request.command.first().filter(|word| word.starts_with('/')))
    {
        return Err(fault::ours(anyhow!("{tool} {}", explain::ending(run.ending, &recipe.limits))));
    }
    Ok(run)
}

/// Whether the machine, and not the source, may be why a build failed.
fn was_disturbed(run: &Execution) -> bool {
    let was_killed = || String::from_utf8_lossy(&run.stderr).contains("Killed signal terminated");
    run.is_untrustworthy() || (matches!(run.ending, Ending::Exited(1..)) && was_killed())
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
