//! A scratch course, and ways to time commands in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

pub struct Bench {
    folder: tempfile::TempDir,
    pub grader: PathBuf,
    /// How often a race is run.
    pub rounds: usize,
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn has_oj() -> bool {
    Command::new("oj").arg("--version").output().is_ok()
}

pub fn row(work: &str, figure: String) {
    println!("  {work:52}{figure}");
}

pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_unstable_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// The seconds that `command` takes. It must exit with `code`.
pub fn time(command: &mut Command, code: i32) -> Result<f64> {
    let start = Instant::now();
    let output = command.stdout(Stdio::null()).output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.code() == Some(code),
        "{command:?}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(start.elapsed().as_secs_f64())
}

/// The seconds that `command` takes, and the peak MiB of its own process, which is sampled until it ends.
pub fn time_and_memory(command: &mut Command) -> Result<(f64, u64)> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let mut peak_kib = 0;
    while child.try_wait()?.is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let now = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        peak_kib = peak_kib.max(now.unwrap_or(0));
        std::thread::sleep(Duration::from_millis(10));
    }
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok((start.elapsed().as_secs_f64(), peak_kib / 1024))
}

impl Bench {
    pub fn new(grader: PathBuf, rounds: usize) -> Result<Self> {
        Ok(Self { folder: tempfile::tempdir()?, grader, rounds })
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path(path);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        Ok(fs::write(path, bytes)?)
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        // Cargo's library path would slow down every program that is started without the sandbox.
        command
            .current_dir(self.path(""))
            .env_remove("LD_LIBRARY_PATH")
            .env("XDG_CACHE_HOME", self.path("cache"))
            .stdin(Stdio::null());
        command
    }

    pub fn grader(&self, arguments: &str) -> Command {
        let mut command = self.program(&self.grader);
        command.args(arguments.split(' '));
        command
    }

    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.program("sh");
        command.args(["-c", script]);
        command
    }

    /// Makes the next grading a cold one.
    pub fn forget(&self) -> Result<()> {
        let folders = ["cache", "results"].map(|folder| self.path(folder));
        Ok(folders.iter().filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)?)
    }
}
