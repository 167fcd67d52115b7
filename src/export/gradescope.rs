//! What makes a kit a Gradescope autograder: two scripts, and this very executable.
//!
//! The container's glibc may be older than ours, and a teacher has no sources to build from. So the zip also carries
//! our loader and libraries, and `setup.sh` points the executable at them when it does not start as it is.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::model::language::Language;

const SCRIPTS: [(&str, &str); 2] = [
    ("setup.sh", include_str!("../../templates/kits/setup.sh")),
    ("run_autograder", include_str!("../../templates/kits/run_autograder")),
];
const EXECUTABLE: &str = "/proc/self/exe";
const LOADER: &str = "ld-linux-x86-64.so.2";

pub fn is_program(path: &str) -> bool {
    path.starts_with("bin/") || SCRIPTS.iter().any(|(name, _)| *name == path)
}

/// `packages` are those of the test frameworks and of the check for leaks.
pub fn files(assignment: &str, languages: &[&Language], packages: &str) -> Result<Vec<(String, Vec<u8>)>> {
    ensure!(
        cfg!(all(target_os = "linux", target_arch = "x86_64")),
        "the zip carries this executable, and Gradescope runs Linux on x86-64. Export on such a machine, or in a container"
    );
    let mut files: Vec<(String, Vec<u8>)> = SCRIPTS.map(|(name, text)| (name.into(), text.into())).into();
    files.push(("assignment.txt".into(), format!("{assignment}\n").into()));
    files.push(("tools.txt".into(), tools(languages).into()));
    files.extend((!packages.is_empty()).then(|| ("packages.txt".into(), format!("{packages}\n").into())));
    files.push(("bin/grader".into(), fs::read(EXECUTABLE).context("cannot read the grader's own executable")?));
    if !cfg!(target_feature = "crt-static") {
        files.extend(libraries()?);
    }
    Ok(files)
}

/// A line for each command that the languages start: its name, then the Ubuntu packages that bring it.
fn tools(languages: &[&Language]) -> String {
    let commands = languages
        .iter()
        .flat_map(|language| language.build.first().into_iter().chain(language.run.first()).chain(&language.tools));
    let commands: BTreeSet<&String> =
        commands.filter(|command| !command.contains('{') && !command.starts_with('.')).collect();
    let line = |command: &String| {
        let packages = match command.rsplit('/').next().unwrap_or_default() {
            "gcc" | "cc" => "gcc libc6-dev",
            "c++" => "g++",
            "clang++" => "clang",
            "java" | "javac" => "default-jdk-headless",
            "node" => "nodejs",
            "go" => "golang-go",
            same => same,
        };
        format!("{command} {packages}\n")
    };
    commands.into_iter().map(line).collect()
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
