//! `grader doctor`

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;

use super::exit::Exit;
use super::start::{self, Confining};
use super::terminal;
use crate::build::Builder;
use crate::diagnose::valgrind_version;
use crate::model::language::Language;
use crate::parallel;
use crate::report::style::{CAUTION, GOOD, STRONG};
use crate::sandbox::{Ceiling, Level, Limits, Sandbox};
use crate::session::{CacheUse, Machine, Session};
use crate::store::cache::{self, Cache};
use crate::text::escape::printable;
use crate::text::phrases::count;
use crate::unit_tests::framework::Framework;
use crate::unit_tests::prepare;

/// Say which compilers and which confinement work here, and how to mend the rest
#[derive(Args)]
#[command(after_help = "Example:\n  grader doctor")]
pub struct Arguments {
    #[command(flatten)]
    confining: Confining,
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let course = start::course(config, None)?;
    let privacy = Machine::default().privacy(&course);
    terminal::say(&format!("{STRONG}Sandbox{STRONG:#}\n"));
    let mut strongest = None;
    for level in Level::CONFINING {
        let tried = Sandbox::start(level, &privacy).map(|_| "works".into());
        // A weaker level's gap is nothing to mend once a stronger one works.
        let advice = if strongest.is_none() { sandbox_advice(level) } else { "" };
        strongest = strongest.or(tried.is_ok().then_some(level));
        terminal::say(&row(&level.to_string(), tried, advice));
    }
    let chosen = arguments.confining.sandbox.or(strongest).filter(|_| !arguments.confining.no_sandbox);
    let machine = Machine { level: chosen.or(Some(Level::Limits)), cache: CacheUse::Off, ..Machine::default() };
    let builder = machine.builder(&course, terminal::tell)?;
    terminal::say(&match chosen {
        Some(level) => format!("  Programs will run at {level}.\n"),
        None => {
            format!("  Programs will run unconfined, at {}: `grade` and `hunt` need --no-sandbox.\n", Level::Limits)
        }
    });
    if !builder.sandbox.has_fixed_layout() {
        terminal::say(
            "  Addresses differ from run to run here, so a program with undefined behaviour may too. In Docker, allow `personality`.\n",
        );
    }
    if !builder.sandbox.can_trace() {
        terminal::say(
            "  Programs cannot be traced here, so endless loops wait for their limit, and a crash inside a case's `command` may go unseen. Allow `ptrace`.\n",
        );
    }
    if !builder.sandbox.notices_denials() {
        terminal::say(
            "  A refused system call cannot be noticed here, so a program that needs one just fails. That takes Linux 5.5, outside any container that listens to seccomp itself.\n",
        );
    }
    for ceiling in Ceiling::under(&Limits::TOOL) {
        terminal::say(&format!("  Note: {}.\n", ceiling.advice()));
    }

    terminal::say(&format!("\n{STRONG}Languages{STRONG:#}\n"));
    let rows = parallel::map(&course.languages, |language| {
        row(&language.name, try_language(&builder, language), install_advice(language))
    });
    terminal::say(&rows.concat());
    let advice = "Only an assignment with `leaks` needs it. On Debian or Ubuntu: apt install valgrind";
    terminal::say(&row("valgrind", valgrind_version(&builder), advice));

    terminal::say(&format!("\n{STRONG}Test frameworks{STRONG:#}\n"));
    let tried =
        |framework: &Arc<Framework>| row(&framework.name, try_framework(&builder, framework, &course.languages), "");
    terminal::say(&parallel::map(&course.frameworks, tried).concat());

    terminal::say(&format!("\n{STRONG}Course{STRONG:#}\n"));
    for name in course.assignment_names() {
        let session = Session::open(&course, name, None, terminal::tell).and_then(Session::with_cases);
        terminal::say(&row(name, session.map(|session| contents(&session)), ""));
    }
    let cache = Cache::open().map(|_| cache::location().unwrap_or_default().display().to_string());
    terminal::say(&row("cache", cache, "Set XDG_CACHE_HOME to a folder of your own."));
    Ok(Exit::Done)
}

fn contents(session: &Session<'_>) -> String {
    let cases = count(session.suite.cases.len(), "case");
    let own = session.assignment.student_tests.iter().map(|own| own.programs.len().saturating_sub(1));
    let faults: String = own.map(|faults| format!(", with {}", count(faults, "fault"))).collect();
    let others = match &session.assignment.tests {
        Some(tests) if session.suite.cases.is_empty() => count(tests.files.len(), "test file"),
        Some(tests) => format!("{cases} and {}", count(tests.files.len(), "test file")),
        None if session.assignment.suites.is_empty() => cases,
        None => format!("{cases} and {}", count(session.assignment.suites.len(), "suite")),
    };
    others + &faults
}

fn try_framework(builder: &Builder, framework: &Framework, languages: &[Language]) -> Result<String> {
    let language = languages.iter().find(|language| language.name == framework.language);
    prepare::version(framework, language.context("its `language` has no table")?, builder)
}

fn try_language(builder: &Builder, language: &Language) -> Result<String> {
    let toolchain = builder.toolchain(&language.commands().tools)?;
    builder.prove(language, &[], Limits::TOOL, Limits::TOOL)?;
    Ok(toolchain.version.clone())
}

fn row(name: &str, finding: Result<String>, advice: &str) -> String {
    let (mark, text) = match finding {
        Ok(text) => (format!("{GOOD}yes{GOOD:#}"), text),
        Err(error) => (format!("{CAUTION}no{CAUTION:#} "), format!("{error:#}\n{advice}")),
    };
    format!("  {mark}  {:22}{}\n", printable(name), printable(text.trim_end()).replace('\n', &format!("\n{:29}", "")))
}

fn sandbox_advice(level: Level) -> &'static str {
    match level {
        _ if !cfg!(target_os = "linux") => "Grade other people's programs on Linux, or in a Linux virtual machine.",
        Level::Namespaces => {
            "On Ubuntu 24.04 an administrator can allow it with an AppArmor profile for grader that has `userns`.\n\
             In Docker it stays refused, and level 2 serves."
        }
        Level::Landlock => "It needs Linux 5.13 or later, with `landlock` in the kernel's `lsm=` list.",
        Level::Users | Level::Limits => "It is meant for root in a container of its own.",
    }
}

fn install_advice(language: &Language) -> &'static str {
    match language.name.as_str() {
        "c" => "On Debian or Ubuntu: apt install gcc",
        "cpp" => "On Debian or Ubuntu: apt install g++",
        "python" => "On Debian or Ubuntu: apt install python3",
        "java" => "On Debian or Ubuntu: apt install default-jdk-headless",
        "rust" => "Install rustup, or on Debian or Ubuntu: apt install rustc",
        _ => "Install it, or mend its table in grader.toml.",
    }
}
