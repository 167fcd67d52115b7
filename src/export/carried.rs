//! What lets a kit work on a machine that has no grader: this very executable, and a script that installs compilers.
//!
//! That machine's glibc may be older than ours. So unless the executable is static, its loader and libraries go with
//! it, and `setup.sh` points it at them when it does not start as it is.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::build::Builder;
use crate::course::Assignment;
use crate::model::language::Language;

pub const IS_STATIC: bool = cfg!(target_feature = "crt-static");
const SETUP: &str = include_str!("../../templates/kits/setup.sh");
const EXECUTABLE: &str = "/proc/self/exe";
const LOADER: &str = "ld-linux-x86-64.so.2";

/// Whether one of [`files`] must be executable.
pub fn is_program(path: &str) -> bool {
    path.starts_with("bin/") || path == "setup.sh"
}

/// `packages` are those of the test frameworks and of the check for leaks.
pub fn files(
    assignment: &Assignment,
    languages: &[&Language],
    jdk: Option<u32>,
    packages: &str,
) -> Result<Vec<(String, Vec<u8>)>> {
    ensure!(
        cfg!(all(target_os = "linux", target_arch = "x86_64")),
        "the kit would carry this executable, and must run on Linux for x86-64. Export on such a machine, or in a container"
    );
    let mut files: Vec<(String, Vec<u8>)> = vec![("setup.sh".into(), SETUP.into())];
    files.push(("assignment.txt".into(), format!("{}\n", assignment.name).into()));
    files.extend(jdk.map(|release| ("jdk.txt".into(), format!("{release}\n").into())));
    files.extend(assignment.kit_setup.as_ref().map(|lines| ("own-setup.sh".into(), format!("{lines}\n").into())));
    files.push(("tools.txt".into(), tools(languages).into()));
    files.extend((!packages.is_empty()).then(|| ("packages.txt".into(), format!("{packages}\n").into())));
    files.push(("bin/grader".into(), fs::read(EXECUTABLE).context("cannot read the grader's own executable")?));
    if !IS_STATIC {
        files.extend(libraries()?);
    }
    Ok(files)
}

/// The release of this machine's JDK, if the kit needs one. Java written for one release may not compile under an older.
pub fn jdk_release(languages: &[&Language], builder: &Builder) -> Option<u32> {
    let java = languages.iter().find(|language| commands(language).any(|command| command == "javac"))?;
    let version = builder.toolchain(&java.commands().tools).ok()?.version.clone();
    version
        .split(|letter: char| !letter.is_ascii_digit())
        .filter_map(|number| number.parse().ok())
        .find(|number| *number > 1)
}

/// A line for each command that the languages start: its name, then the packages that bring it.
fn tools(languages: &[&Language]) -> String {
    let commands: BTreeSet<&str> = languages.iter().flat_map(|language| commands(language)).collect();
    commands.into_iter().map(|command| format!("{command} {}\n", packages_of(command))).collect()
}

/// The Debian or Ubuntu packages that a language needs, with spaces between.
pub fn packages_for(language: &Language) -> String {
    Vec::from_iter(commands(language).map(packages_of).collect::<BTreeSet<_>>()).join(" ")
}

fn commands(language: &Language) -> impl Iterator<Item = &str> {
    let commands = language.build.first().into_iter().chain(language.run.first()).chain(&language.tools);
    commands.map(String::as_str).filter(|command| !command.contains('{') && !command.starts_with('.'))
}

fn packages_of(command: &str) -> &str {
    match command.rsplit('/').next().unwrap_or_default() {
        "gcc" | "cc" => "gcc libc6-dev",
        "c++" => "g++",
        "clang++" => "clang",
        "java" | "javac" => "default-jdk-headless",
        "node" => "nodejs",
        "go" => "golang-go",
        "sh" => "dash",
        same => same,
    }
}

/// Asks the loader, as `ldd` does, since only it knows each library by the name that the executable wants.
fn libraries() -> Result<Vec<(String, Vec<u8>)>> {
    let mut trace = Command::new(EXECUTABLE);
    trace.arg("--version").env("LD_TRACE_LOADED_OBJECTS", "1").env_remove("LD_PRELOAD");
    let listing = trace.output().context("cannot list the grader's own libraries")?.stdout;
    let mut files = Vec::new();
    for line in String::from_utf8_lossy(&listing).lines() {
        let Some((entry, _address)) = line.trim().rsplit_once(" (0x") else { continue };
        let (name, path) = entry.split_once(" => ").unwrap_or((entry, entry));
        if let Some(name) = Path::new(name).file_name().filter(|_| path.starts_with('/')) {
            let bytes = fs::read(path).with_context(|| format!("cannot read the library {path}"))?;
            files.push((format!("bin/{}", name.display()), bytes));
        }
    }
    ensure!(
        files.iter().any(|(path, _)| path.ends_with(LOADER)),
        "this grader is linked neither statically nor with glibc, so it cannot be packed. Export with one that is"
    );
    Ok(files)
}
