//! Builds a C or C++ program with sanitizers and our probe, and reads from one run where it goes wrong.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use parking_lot::Mutex;

use super::diagnosis::Diagnosis;
use super::program::GradedProgram;
use super::warnings::{Warning, telling_warnings};
use crate::build::{Headers, Program, Recipe, SharedStart, build_request};
use crate::intake::Sources;
use crate::judge::OwnSources;
use crate::model::language::Language;
use crate::model::step::{RunSpec, Step, Stream};
use crate::parallel;
use crate::run::{Care, Outcome, Runner};
use crate::sandbox::{Ending, Files, Limit, Limits};
use crate::text::pattern::pattern;

const FLAGS: &str = "-O0 -g1 -D_GLIBCXX_ASSERTIONS -Wmain -Wreturn-type -Wuninitialized -Wformat \
    -fsanitize=address,bounds,return,vla-bound,integer-divide-by-zero,signed-integer-overflow \
    -fsanitize-recover=address -fsanitize-coverage=trace-pc -Wl,grader-probe.o";
/// It takes a third of the time of the default linker.
const QUICK_LINKER: &str = "-fuse-ld=gold";
const PROBE_OBJECT: &str = "grader-probe.o";
/// The sanitizers would read the debug information of every library, which takes ten times as long as `addr2line`.
const ADDRESS_OPTIONS: &str = "symbolize=0:halt_on_error=0:detect_leaks=0:handle_abort=2:handle_segv=2:\
    quarantine_size_mb=16:\
    detect_stack_use_after_return=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:print_legend=0";
const MOST_ADDRESSES: usize = 2000;

/// What the instrumented builds of one grading share.
pub struct Instrumenter<'a> {
    runner: &'a Runner<'a>,
    headers: Headers,
    /// The compiled probe, by language.
    probes: Mutex<HashMap<String, Probe>>,
}

#[derive(Clone)]
struct Probe {
    object: Vec<u8>,
    /// The flag for a quicker linker, where the compiler has it.
    linker: Option<&'static str>,
}

pub struct Instrumented<'a> {
    runner: &'a Runner<'a>,
    program: Program,
    own: &'a OwnSources<'a>,
    warnings: Vec<Warning>,
}

impl<'a> Instrumenter<'a> {
    /// `coming` are the programs that may be built, whose common includes are then compiled once.
    pub fn new(runner: &'a Runner<'a>, coming: &[&GradedProgram<'_>]) -> Self {
        let starts_of = |program: &&GradedProgram<'_>| {
            program
                .recipe(runner)
                .map(|recipe| SharedStart::of(&instrumented(&recipe, None, runner)))
                .unwrap_or_default()
        };
        Self { runner, headers: Headers::plan(&parallel::map(coming, starts_of).concat()), probes: Mutex::default() }
    }

    /// It is `None` for a program in another language. A compiler without sanitizers is an error.
    pub fn build(&'a self, graded: &Recipe, own: &'a OwnSources<'a>) -> Result<Option<Instrumented<'a>>> {
        if !graded.has_variants() {
            return Ok(None);
        }
        let Probe { object, linker } = self.probe(&graded.language)?;
        let mut recipe = instrumented(graded, linker, self.runner);
        recipe.files.insert(PROBE_OBJECT.into(), object);
        let (report, program) = self.runner.builder.build_variant(&recipe, Some(&self.headers))?;
        let (program, warnings) = (program.context("no instrumented build")?, telling_warnings(&report.log, own));
        Ok(Some(Instrumented { runner: self.runner, program, own, warnings }))
    }

    fn probe(&self, language: &Language) -> Result<Probe> {
        let builder = self.runner.builder;
        let (mut probes, sandbox) = (self.probes.lock(), &builder.sandbox);
        if let Some(probe) = probes.get(&language.name) {
            return Ok(probe.clone());
        }
        let name = format!("probe.{}", language.extensions.first().map_or("c", String::as_str));
        let files = Files::from([(name.clone(), include_bytes!("probe.c").into())]);
        let sources = Sources { compile: vec![name.clone()], main: name.clone(), ..Sources::default() };
        let recipe = builder.recipe(language, &language.commands(), files, sources, Limits::TOOL)?;
        let recipe = recipe.variant(&["-O1", "-fno-omit-frame-pointer", "-w", "-c"], sandbox);
        let made = sandbox.run(&build_request(&recipe, &recipe.sources.compile))?.collected;
        let (_, object) = made.into_iter().find(|(file, _)| *file != name).context("the probe does not build")?;
        let mut trial = build_request(&recipe, &[]);
        trial.command.splice(1.., [QUICK_LINKER, "-Wl,--version"].map(String::from));
        let linker = (sandbox.run(&trial)?.ending == Ending::Exited(0)).then_some(QUICK_LINKER);
        Ok(probes.entry(language.name.clone()).or_insert(Probe { object, linker }).clone())
    }
}

fn instrumented(graded: &Recipe, linker: Option<&str>, runner: &Runner<'_>) -> Recipe {
    graded.variant(&FLAGS.split_whitespace().chain(linker).collect::<Vec<_>>(), &runner.builder.sandbox)
}

impl Instrumented<'_> {
    /// `graded` is the run of the last of these steps, which failed.
    pub fn diagnose(&self, steps: &[Step], graded: &Outcome) -> Result<Option<Diagnosis>> {
        let steps: Vec<Step> =
            steps.iter().map(|step| Step { run: probed(&step.run, graded), ..step.clone() }).collect();
        let run = self.runner.execute(&self.program, &steps, Care::default())?;
        ensure!(run.disturbed.is_none() && run.ending != Ending::OverLimit(Limit::Wall), "the run was disturbed");
        let stderr: Vec<u8> = run.laps.into_iter().flat_map(|lap| lap.stderr).chain(run.stderr).collect();
        let reports = self.with_lines(&String::from_utf8_lossy(&stderr))?;
        Ok(Diagnosis::from_reports(&reports, &self.warnings, graded, self.own))
    }

    /// Puts `PATH:LINE` in place of each `(EXECUTABLE+OFFSET)`. A library is told by the dot in its name.
    fn with_lines(&self, reports: &str) -> Result<String> {
        let frame = pattern!(r"\((?:[^()\n]*/)?[^./()\n]*\+(0x[0-9a-f]+)\)");
        let offsets = frame.captures_iter(reports).filter_map(|found| Some(found.get(1)?.as_str()));
        let offsets: BTreeSet<&str> = offsets.take(MOST_ADDRESSES).collect();
        if offsets.is_empty() {
            return Ok(reports.into());
        }
        let mut request = self.program.request([], Limits::TOOL);
        // Only the executable is kept of the command, which in a unit test has arguments of its own.
        request.command.truncate(1);
        request.command.extend(offsets.iter().map(|offset| offset.to_string()));
        request.command.splice(..0, ["/usr/bin/env", "addr2line", "-e"].map(String::from));
        let printed = self.runner.builder.sandbox.run(&request)?.stdout;
        let printed = String::from_utf8_lossy(&printed);
        let lines: HashMap<&str, &str> = offsets.into_iter().zip(printed.lines()).collect();
        Ok(frame.replace_all(reports, |found: &regex::Captures<'_>| *lines.get(&found[1]).unwrap_or(&"")).into())
    }
}

/// The probe stops the run once it must have come as far as the graded one did, at several times the cost.
fn probed(spec: &RunSpec, graded: &Outcome) -> RunSpec {
    let Limits { cpu, memory, .. } = spec.limits;
    let spent = Duration::from_millis(graded.cpu_ms.into());
    let time = match graded.judgement.verdict.is_broken_limit() {
        true => (spent * 4).max(Duration::from_millis(100)).min(cpu),
        false => (spent * 20 + Duration::from_secs(1)).min(cpu * 3),
    };
    let kib = (3 * u64::from(graded.memory_kib)).min(memory.as_u64() >> 10) + (64 << 10);
    let mut env = spec.env.clone();
    env.extend([
        ("ASAN_OPTIONS".into(), ADDRESS_OPTIONS.into()),
        ("UBSAN_OPTIONS".into(), "symbolize=0:print_stacktrace=1".into()),
        ("PROBE_MILLISECONDS".into(), time.as_millis().to_string()),
        ("PROBE_KIB".into(), kib.to_string()),
    ]);
    let limits = Limits {
        cpu: time + Duration::from_secs(1),
        wall: spec.limits.wall + time * 3,
        memory: ByteSize(memory.as_u64().saturating_add(ByteSize::mib(256).as_u64())),
        output: spec.limits.output.max(ByteSize::mib(1)),
        ..spec.limits
    };
    RunSpec { env, limits, collect: vec![Stream::Stderr], sanitize: true, ..spec.clone() }
}
