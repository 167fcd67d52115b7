//! Runs a language's build command on a submission, and says what came of it.

use anyhow::{Context, Result, anyhow};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::executables::Executables;
use super::recipe::Recipe;
use crate::intake::{RustLibrary, SecondChoice};
use crate::judge::explain;
use crate::model::fault;
use crate::sandbox::{CHANGES, Collect, Ending, Execution, Limit, Request, Sandbox, layer_of};
use crate::text::escape::excerpt;
use crate::text::pattern::pattern;

pub const LOG_KEPT: usize = 6000;

/// What a build said. A failed build is the student's, and is data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BuildReport {
    pub succeeded: bool,
    /// What the build printed. It is printable and bounded.
    pub log: String,
    /// What we saw that the log does not say, such as a broken limit or a program that was not made.
    pub remark: Option<String>,
}

impl BuildReport {
    pub fn text(&self) -> String {
        format!("{}\n{}", self.remark.as_deref().unwrap_or_default(), self.log).trim_matches('\n').into()
    }
}

pub fn build_request<'a>(recipe: &'a Recipe, sources: &[String]) -> Request<'a> {
    Request {
        environment: recipe.build_environment().to_vec(),
        toolchain: &recipe.toolchain.paths,
        files: recipe.files.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())).collect(),
        program: recipe.prepared.as_deref(),
        collect: Collect::Everything,
        traces_signals: true,
        ..Request::new(recipe.build_command(sources), recipe.limits)
    }
}

/// A failure is that of the first choice of sources, which is what the student would see.
pub fn compile(recipe: &Recipe, sandbox: &Sandbox) -> Result<Execution> {
    if let Some(project) = &recipe.project {
        let layer = layer_of(recipe.files.iter().map(|(name, bytes)| (name.as_str(), Some(&bytes[..]))))?;
        let mut run = match &project.build {
            Some(line) => start_undisturbed(&project.changing(line, &layer, recipe.limits), recipe, sandbox)?,
            None => Execution { collected: [(CHANGES.into(), layer)].into(), ..Execution::default() },
        };
        run.collected.extend(recipe.files.clone());
        return Ok(run);
    }
    if recipe.commands.build.is_empty() {
        // As after a real build, only what lies in the working folder is kept.
        let inside = recipe.files.clone().into_iter().filter(|(path, _)| !path.starts_with("../"));
        return Ok(Execution { collected: inside.collect(), ..Execution::default() });
    }
    if let Some(library) = recipe.sources.library.as_ref().filter(|_| recipe.commands.build[0] == "rustc") {
        return compile_with_library(recipe, library, sandbox);
    }
    let first = compile_sources(recipe, &recipe.sources.compile, sandbox)?;
    let Some(SecondChoice { compile, note }) = recipe.sources.second_choice.as_ref().filter(|_| !succeeded(&first))
    else {
        return Ok(first);
    };
    let mut second = compile_sources(recipe, compile, sandbox)?;
    second.stderr.extend(format!("{note}\n").bytes().chain(first.stderr.iter().copied()));
    Ok(if succeeded(&second) { second } else { first })
}

fn compile_with_library(
    recipe: &Recipe,
    RustLibrary { name, root }: &RustLibrary,
    sandbox: &Sandbox,
) -> Result<Execution> {
    const ARCHIVE: &str = "libown.rlib";
    let (mut first, mut second) = (build_request(recipe, &[]), build_request(recipe, &[]));
    let own = ["--crate-type=rlib".into(), format!("--crate-name={name}"), format!("-o{ARCHIVE}"), format!("./{root}")];
    first.command.splice(1.., recipe.language.flags.iter().cloned().chain(own));
    let library = start_undisturbed(&first, recipe, sandbox)?;
    let Some(archive) = library.collected.get(ARCHIVE).filter(|_| succeeded(&library)) else { return Ok(library) };
    second.files.retain(|(path, _)| *path != ARCHIVE);
    second.files.push((ARCHIVE, archive));
    second.command.push(format!("--extern={name}={ARCHIVE}"));
    let program = start_undisturbed(&second, recipe, sandbox)?;
    Ok(Execution { stderr: [&library.stderr[..], &program.stderr].concat(), ..program })
}

fn succeeded(run: &Execution) -> bool {
    run.ending == Ending::Exited(0)
}

/// Builds with all the flags, and again without the optional ones where those may have been in the program's way.
fn compile_sources(recipe: &Recipe, sources: &[String], sandbox: &Sandbox) -> Result<Execution> {
    let optional = &recipe.language.optional_flags;
    let mut request = build_request(recipe, sources);
    let strict = start_undisturbed(&request, recipe, sandbox)?;
    if optional.is_empty() || !recipe.is_plain() || !may_suffer_from_strict_c(&strict, recipe) {
        return Ok(strict);
    }
    request.command.retain(|word| !optional.contains(word));
    let plain = start_undisturbed(&request, recipe, sandbox)?;
    // Of two failures, the one with fewer errors holds only the student's own.
    let errors = |run: &Execution| (!succeeded(run), run.stderr.find_iter("error").count());
    Ok(if succeeded(&plain) || errors(&plain) < errors(&strict) { plain } else { strict })
}

/// Strict C can also spoil a program that builds: a hidden function is taken to return `int`, which cuts a pointer
/// short, `??!` in a string becomes `|`, and a handler set by `signal` serves only once.
fn may_suffer_from_strict_c(strict: &Execution, recipe: &Recipe) -> bool {
    let has_trigraph = |text: &Vec<u8>| {
        text.find_iter("??").any(|at| text.get(at + 2).is_some_and(|next| b"?=/'()!<>-".contains(next)))
    };
    let sets_handler = |text: &Vec<u8>| text.contains_str("signal(") || text.contains_str("signal (");
    // The middle of a long log is not kept, so the warning may be lost.
    let may_lack_a_declaration =
        strict.stderr.contains_str("implicit-function-declaration") || strict.stderr.len() > LOG_KEPT;
    match strict.ending {
        Ending::Exited(0) => {
            may_lack_a_declaration || recipe.files.values().any(|text| has_trigraph(text) || sets_handler(text))
        }
        ending => matches!(ending, Ending::Exited(_)),
    }
}

/// A build that the machine may have ended says nothing of the source, so it is never the answer.
fn start_undisturbed(request: &Request<'_>, recipe: &Recipe, sandbox: &Sandbox) -> Result<Execution> {
    let run = start(request, sandbox)?;
    // A student's build file can print anything and signal itself, so there only the tracer is believed.
    let may_pretend = run.was_traced && (!recipe.language.markers.is_empty() || recipe.project.is_some());
    match run.disturbed.filter(|_| !succeeded(&run)) {
        Some(cause) => Err(fault::ours(anyhow!("the build failed each time, the last while {cause}"))),
        None if !may_pretend && was_killed(&run) => {
            Err(fault::ours(anyhow!("the compiler was killed each time, as when the machine is out of memory")))
        }
        None => Ok(run),
    }
}

fn start(request: &Request<'_>, sandbox: &Sandbox) -> Result<Execution> {
    start_in_turn(std::slice::from_ref(request), sandbox)?.pop().context("the run was lost")
}

/// Runs commands of a language. A tool that does not start is our fault; a relative path is the submission's own.
pub fn start_in_turn(requests: &[Request<'_>], sandbox: &Sandbox) -> Result<Vec<Execution>> {
    let runs = sandbox.run_in_turn(requests)?;
    for (request, run) in requests.iter().zip(&runs) {
        if let (Ending::NotStarted(_), Some(tool)) =
            (run.ending, request.command.first().filter(|word| word.starts_with('/')))
        {
            return Err(fault::ours(anyhow!("{tool} {}", explain::ending(run.ending, &request.limits))));
        }
    }
    Ok(runs)
}

/// Whether something other than our limits ended the compiler, or one of the programs that it runs.
fn was_killed(run: &Execution) -> bool {
    // GCC, Clang, rustc and make each exit with a code of their own when a program under them is ended. Tracing
    // sees that too, but some machines refuse it. A message about a source starts with its line, and does not match.
    let reports = pattern!(concat!(
        r"^[\w+.-]+: fatal error: (Killed|Terminated|Interrupt|Hangup) signal terminated",
        r"|^collect2: fatal error: \S+ terminated with signal (1|2|9|15) ",
        r"|^[\w+.-]+: error: unable to execute command: (Killed|Terminated)",
        r"|^error: linking with \S+ failed: signal: (9|15) ",
        r"|^make\S*: \*\*\* .* (Killed|Terminated|Error (137|143))$",
    ));
    // A line with a bar quotes the student's source.
    let says_so = |line: &[u8]| !line.contains(&b'|') && reports.is_match(&line.to_str_lossy());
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

pub fn report(run: &Execution, recipe: &Recipe) -> BuildReport {
    let log = excerpt(&[run.stdout.as_slice(), &run.stderr].concat(), LOG_KEPT);
    if succeeded(run) {
        let executables = Executables::left_by(recipe, &run.collected);
        return BuildReport { succeeded: executables.can_run(), log, remark: executables.remark() };
    }
    let cause = match run.ending {
        Ending::OverLimit(Limit::Memory | Limit::Cpu) => " An endless include, macro or template can do that.",
        _ => "",
    };
    let is_unexplained = !matches!(run.ending, Ending::Exited(_)) || log.is_empty();
    let remark = is_unexplained.then(|| format!("The build {}.{cause}", explain::ending(run.ending, &recipe.limits)));
    BuildReport { succeeded: false, log, remark }
}
