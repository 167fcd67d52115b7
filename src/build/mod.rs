//! From a submission's files to a program, in the sandbox and at most once.

mod includes;
mod precompile;
mod program;
mod proof;
mod recipe;
mod toolchain;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, OnceLock};

use anyhow::{Context, Result, anyhow};
use bstr::ByteSlice;
use parking_lot::Mutex;
use regex::bytes::Regex;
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

/// A failure counts, and is cached, only when it has been seen twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Try {
    First,
    Second,
}

/// Work that succeeds once for each key, however many threads ask. Its errors are our fault, and may pass, so only
/// an error that has come several times in a row is given again without the work.
struct Once<T>(Mutex<HashMap<String, Arc<Mutex<Slot<T>>>>>);

enum Slot<T> {
    Done(T),
    Failed(Vec<String>),
}

impl<T: Clone> Once<T> {
    fn get(&self, key: String, work: impl FnOnce() -> Result<T>) -> Result<T> {
        const MOST_TRIES: usize = 4;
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

    /// For a program that is built on its own, where there is no other work for a second try to wait for.
    pub fn build(&self, recipe: &Recipe, rules: &Rules) -> Result<(BuildReport, Option<Program>)> {
        match self.try_build(recipe, rules, Try::First) {
            Ok((report, Some(program))) => Ok((report, Some(program))),
            _ => self.try_build(recipe, rules, Try::Second),
        }
    }

    /// The program is there when the report says that the build succeeded.
    pub fn try_build(&self, recipe: &Recipe, rules: &Rules, turn: Try) -> Result<(BuildReport, Option<Program>)> {
        let files_key = Digester::new().digest(recipe.key).bytes("files").finish();
        if let Some(report) = self.cached_report(recipe.key) {
            if !report.succeeded {
                return Ok((report, None));
            }
            if let Some(files) = self.cache.get(files_key).and_then(|packed| postcard::from_bytes(&packed).ok()) {
                return Ok((report, Some(Program::new(recipe, files))));
            }
        }
        let headers = self.headers.get().filter(|_| turn == Try::First);
        let shortcut = headers.and_then(|headers| headers.compile_with(recipe, &self.sandbox));
        let mut run = shortcut.map_or_else(|| compile(recipe, &self.sandbox), Ok)?;
        if let Some(whole) = compile_included_too(&run, recipe, &self.sandbox)? {
            run = whole;
        }
        let report = report(&run, recipe);
        if report.succeeded {
            self.cache.put(files_key, &postcard::to_stdvec(&run.collected)?);
        } else if turn == Try::Second {
            self.prove(&recipe.language, rules, recipe.limits, Limits::TOOL)?;
        }
        if report.succeeded || turn == Try::Second {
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
        traces_signals: true,
        ..Request::new(recipe.build_command(sources), recipe.limits)
    }
}

fn compile(recipe: &Recipe, sandbox: &Sandbox) -> Result<Execution> {
    if recipe.language.build.is_empty() {
        return Ok(Execution { collected: recipe.files.clone(), ..Execution::default() });
    }
    start_undisturbed(&build_request(recipe, &recipe.sources.compile), sandbox)
}

/// A build that the machine may have ended says nothing of the source, so it is never the answer.
fn start_undisturbed(request: &Request<'_>, sandbox: &Sandbox) -> Result<Execution> {
    for _ in 0..2 {
        let run = start(request, sandbox)?;
        if !was_killed(&run) {
            return Ok(run);
        }
    }
    Err(fault::ours(anyhow!("the compiler was killed twice, as when the machine is out of memory")))
}

/// Only the compiler knows whether an include is in force. Where leaving its file out left a gap, all are compiled.
fn compile_included_too(failed: &Execution, recipe: &Recipe, sandbox: &Sandbox) -> Result<Option<Execution>> {
    let Sources { compile, included, .. } = &recipe.sources;
    if included.is_empty() || failed.ending == Ending::Exited(0) {
        return Ok(None);
    }
    let mut all = [compile.as_slice(), included].concat();
    all.sort();
    let mut run = start_undisturbed(&build_request(recipe, &all), sandbox)?;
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

/// Whether something other than our limits ended the compiler, or one of the programs that it runs.
fn was_killed(run: &Execution) -> bool {
    // GCC, Clang, rustc and make each exit with a code of their own when a program under them is ended.
    const REPORTS: &str = concat!(
        r"fatal error: (Killed|Terminated|Interrupt|Hangup) signal terminated",
        r"|collect2: fatal error: \S+ terminated with signal (1|2|9|15) ",
        r"|unable to execute command: (Killed|Terminated)|failed: signal: (9|15) ",
        r"|^make\S*: \*\*\* .* (Killed|Terminated|Error (137|143))$",
    );
    static PATTERN: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| Regex::new(REPORTS));
    // A line with a bar quotes the student's source.
    let says_so = |line: &[u8]| !line.contains(&b'|') && PATTERN.as_ref().is_ok_and(|pattern| pattern.is_match(line));
    match run.ending {
        Ending::Exited(1..) => run.stderr.lines().any(says_so),
        Ending::Signalled(signal) => is_sent_from_outside(signal),
        _ => false,
    }
}

/// Whether people and machines send this signal to end a process, where a faulty program does not raise it.
pub fn is_sent_from_outside(signal: i32) -> bool {
    [libc::SIGKILL, libc::SIGTERM, libc::SIGINT, libc::SIGHUP, libc::SIGQUIT].contains(&signal)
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
