//! Finds a language's compiler and runtime, and what of the machine they need to see.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use indexmap::IndexSet;

use super::libraries;
use crate::judge::SANITIZER_EXIT;
use crate::model::language::Tools;
use crate::sandbox::{Ending, Limits, Request, Sandbox, is_system_path};
use crate::store::digest::{Digest, Digester};
use crate::store::files;
use crate::text::escape::one_line;

/// Growing the heap in large steps spares the compiler and the linker most of their page faults.
const LARGE_HEAP_STEPS: &str = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216";

#[derive(Debug)]
pub struct Toolchain {
    /// The first line that the compiler or interpreter prints of itself.
    pub version: String,
    pub is_gcc: bool,
    pub identity: Digest,
    pub paths: Vec<PathBuf>,
    pub environment: Vec<String>,
    /// The environment for GCC itself. In a run it would change what a student's uninitialised memory holds.
    pub gcc_environment: Vec<String>,
    executables: BTreeMap<String, PathBuf>,
}

impl Toolchain {
    pub fn find(tools: &Tools, sandbox: &Sandbox) -> Result<Self> {
        let words = &tools.programs;
        let mut executables = BTreeMap::new();
        for word in words {
            if !executables.contains_key(word) {
                let advice =
                    || format!("{word} is not installed or not on PATH, and {} programs need it", tools.needed_by);
                executables.insert(word.to_string(), locate(word).with_context(advice)?);
            }
        }

        let places: Vec<PathBuf> =
            executables.values().flat_map(|path| [Ok(path.clone()), path.canonicalize()]).flatten().collect();
        let foreign: Vec<&PathBuf> = places.iter().filter(|path| !is_system_path(path)).collect();
        let mut paths: Vec<PathBuf> =
            foreign.iter().flat_map(|path| installation(path)).chain(tools.paths.clone()).collect();
        paths.sort();
        paths.dedup();
        let environment = environment(&foreign, &paths);

        let mut identity = Digester::new();
        identity.digest(libraries::state(tools, &places, &paths));
        let mut printed = String::new();
        if let Some(executable) = words.first().and_then(|word| executables.get(word)) {
            let command = [executable.to_string_lossy().into_owned(), "--version".into()];
            let request = Request {
                environment: environment.clone(),
                toolchain: &paths,
                ..Request::new(command.into(), Limits::TOOL)
            };
            let run = sandbox.run(&request)?;
            match run.ending {
                Ending::NotStarted(number) => bail!(
                    "{} cannot be run at {}: {}. Install it where every user can read it",
                    executable.display(),
                    sandbox.level(),
                    std::io::Error::from_raw_os_error(number)
                ),
                Ending::Exited(0) => printed = String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into_owned(),
                // Not every tool knows the option.
                _ => {}
            }
        }
        let version =
            printed.lines().next().or(words.first().map(|word| word.as_str())).map(one_line).unwrap_or_default();
        let is_gcc = printed.contains("Free Software Foundation");
        let gcc_environment = [environment.clone(), vec![LARGE_HEAP_STEPS.into()]].concat();
        let identity = identity.bytes(&printed).finish();
        Ok(Self { version, is_gcc, identity, paths, environment, gcc_environment, executables })
    }

    /// `command`, with the path of its first word in place of the word.
    pub fn resolve(&self, mut command: Vec<String>) -> Vec<String> {
        if let Some(first) = command.first_mut()
            && let Some(path) = self.executables.get(first)
        {
            *first = path.to_string_lossy().into_owned();
        }
        command
    }
}

/// Those of the programs that this machine has. A version manager's launcher works only where it can be seen through.
pub fn as_far_as_installed(tools: &Tools) -> Tools {
    let mut programs: Vec<String> = tools.programs.iter().cloned().collect::<IndexSet<_>>().into_iter().collect();
    let is_launcher = |path: &Path| path.parent().is_some_and(|folder| folder.ends_with("shims"));
    programs.retain(|word| on_path(word).is_some_and(|path| !is_launcher(&path) || word == "python3"));
    Tools { programs, ..tools.clone() }
}

fn locate(word: &str) -> Option<PathBuf> {
    let found = on_path(word)?;
    Some(behind_launcher(word, &found).unwrap_or(found))
}

fn on_path(word: &str) -> Option<PathBuf> {
    let is_executable =
        |path: &PathBuf| path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok();
    let folders = std::env::var_os("PATH")?;
    // A relative entry of PATH could lead into a submission.
    std::env::split_paths(&folders)
        .map(|folder| folder.join(word))
        .filter(|path| path.is_absolute())
        .find(is_executable)
}

/// Version managers put a launcher on PATH that needs the home folder, so it is asked once for the real program.
fn behind_launcher(word: &str, found: &Path) -> Option<PathBuf> {
    let ask = |arguments: &[&str]| {
        let answer = Command::new(found).args(arguments).current_dir("/").stdin(Stdio::null()).output().ok()?;
        Some(PathBuf::from(String::from_utf8(answer.stdout).ok()?.trim_end()))
    };
    let real = match word {
        "rustc" => ask(&["--print", "sysroot"])?.join("bin/rustc"),
        "cargo" => locate("rustc")?.with_file_name("cargo"),
        "python3" | "python" if !is_system_path(found) => ask(&["-I", "-c", "import sys; print(sys.executable)"])?,
        _ => return None,
    };
    (real.is_absolute() && real.is_file()).then_some(real)
}

/// What must be visible for an executable outside the system's folders: all of its prefix, unless that is also
/// where people keep other things.
fn installation(executable: &Path) -> Vec<PathBuf> {
    let prefix = executable.parent().filter(|folder| folder.ends_with("bin")).and_then(Path::parent);
    let home = files::home().unwrap_or_default();
    let personal = [
        home.join(".local"),
        home.join(".cargo"),
        std::env::temp_dir(),
        std::env::current_dir().unwrap_or_default(),
        "/usr/local".into(),
    ];
    match prefix {
        Some(prefix) if personal.iter().any(|folder| folder.starts_with(prefix)) => {
            let parts = ["lib", "lib64", "libexec", "include"].map(|part| prefix.join(part));
            parts.into_iter().filter(|part| part.is_dir()).chain([executable.to_owned()]).collect()
        }
        Some(prefix) => vec![prefix.to_owned()],
        None => vec![executable.to_owned()],
    }
}

fn environment(foreign_executables: &[&PathBuf], paths: &[PathBuf]) -> Vec<String> {
    let list =
        |folders: Vec<PathBuf>| folders.iter().map(|folder| folder.to_string_lossy()).collect::<Vec<_>>().join(":");
    let own_folders = foreign_executables.iter().filter_map(|path| path.parent().map(Path::to_owned));
    let mut environment = vec![
        format!(
            "PATH={}",
            list(own_folders.chain(["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from)).collect())
        ),
        // Without it the order of a Python set differs from run to run.
        "PYTHONHASHSEED=0".into(),
        // Leak detection needs ptrace, and the default quarantine alone would fill the memory limit.
        format!("ASAN_OPTIONS=exitcode={SANITIZER_EXIT}:detect_leaks=0:quarantine_size_mb=16:print_legend=0"),
    ];
    // A compiler from a module system brings a newer runtime library than the system's.
    let libraries = paths.iter().flat_map(|prefix| [prefix.join("lib64"), prefix.join("lib")]);
    let libraries: Vec<PathBuf> = libraries.filter(|folder| folder.join("libstdc++.so").exists()).collect();
    if !libraries.is_empty() {
        environment.push(format!("LD_LIBRARY_PATH={}", list(libraries)));
    }
    environment
}
