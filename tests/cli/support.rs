//! A scratch folder to run the grader in, and ways to read what it did.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Once};

use serde_json::Value;

pub const GRADER: &str = env!("CARGO_BIN_EXE_grader");

/// Programs for the assignment that [`Place::with_doubling`] sets up. Shell needs no build, which keeps tests quick.
pub const RIGHT: &str = "read n; echo $((n * 2))\n";
pub const WRONG_ON_TWO: &str = "read n; [ $n = 2 ] && echo 5 || echo $((n * 2))\n";
pub const SHELL: &str = "[languages.sh]\nextensions = ['sh']\nrun = ['/bin/sh', '{dir}/{main}']\n";

/// A path in the repository.
pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// Says on the real standard error that a test was skipped, since a passing test's output is hidden. CI skips nothing.
pub fn can_run(is_possible: bool, lacking: &str) -> bool {
    if !is_possible {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "CI lacks {lacking}");
        let thread = std::thread::current();
        let line = format!("skipped {}: needs {lacking}\n", thread.name().unwrap_or("a test"));
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    is_possible
}

pub fn has_tool(tool: &str) -> bool {
    can_run(Command::new(tool).arg("--version").output().is_ok_and(|output| output.status.success()), tool)
}

pub struct Place(tempfile::TempDir);

impl Place {
    pub fn new() -> Self {
        // A shell's background job ignores interrupts, and so would every grader that it starts. A handler is not inherited.
        static HEED_INTERRUPTS: Once = Once::new();
        HEED_INTERRUPTS.call_once(|| {
            signal_hook::flag::register_conditional_default(libc::SIGINT, Arc::new(true.into())).unwrap();
        });
        let place = Self(tempfile::Builder::new().prefix("cli-test-").tempdir().unwrap());
        fs::create_dir(place.path("")).unwrap();
        place
    }

    /// The assignment `double`, with `keys` in its table: the cases sample/one, more/two and more/three.
    pub fn with_doubling(keys: &str) -> Self {
        let place = Self::new();
        place.configure(keys);
        for (name, number) in [("sample/one", 1), ("more/two", 2), ("more/three", 3)] {
            place.case(name, format!("{number}\n"), format!("{}\n", number * 2));
        }
        place
    }

    pub fn configure(&self, keys: &str) {
        self.write("grader.toml", format!("{SHELL}\n[assignments.double]\n{keys}\n"));
    }

    pub fn case(&self, name: &str, input: impl AsRef<[u8]>, expected: impl AsRef<[u8]>) {
        self.write(&format!("cases/double/{name}/input.txt"), input);
        self.write(&format!("cases/double/{name}/expected.txt"), expected);
    }

    /// Holds the course folder, which commands run in, and the cache.
    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join("course").join(path)
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        String::from_utf8(fs::read(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))).unwrap()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Any program, set up to run here.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env("XDG_CACHE_HOME", self.root().join("cache")).stdin(Stdio::null());
        command.env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(GRADER);
        command.args(arguments);
        command
    }

    pub fn grader(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// Grades the folder `class` on `double`, which must succeed, and returns results.json.
    pub fn grade(&self, options: &[&str]) -> Value {
        self.grader(&[&["grade", "double", "class"], options].concat()).exits(0);
        self.json("results/double/results.json")
    }
}

pub struct Ran {
    pub code: Option<i32>,
    pub bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Self { code: output.status.code(), bytes: output.stdout, stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard output holds `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard error holds `text`.
    #[track_caller]
    pub fn tells(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in stderr:\n{}\nstdout:\n{}", self.stderr, self.stdout);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }
}

pub fn students(results: &Value) -> &Vec<Value> {
    results["students"].as_array().unwrap()
}

#[track_caller]
pub fn student<'a>(results: &'a Value, id: &str) -> &'a Value {
    students(results).iter().find(|student| student["id"] == id).unwrap_or_else(|| panic!("no {id} in {results}"))
}

/// A student's verdicts, in the order of the cases' names.
pub fn verdicts(student: &Value) -> Vec<&str> {
    student["cases"].as_array().unwrap().iter().map(|case| case["verdict"].as_str().unwrap()).collect()
}

/// Such as `48 passed, 2 time_limit`, or the status of a student who has no verdicts.
pub fn tally(student: &Value) -> String {
    let mut counts = BTreeMap::new();
    verdicts(student).into_iter().for_each(|verdict| *counts.entry(verdict).or_insert(0) += 1);
    let counts: Vec<String> = counts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
    if counts.is_empty() { student["status"].as_str().unwrap().into() } else { counts.join(", ") }
}

/// Results without what may differ between two gradings of one class.
pub fn without_timings(mut results: Value) -> Value {
    for student in results["students"].as_array_mut().unwrap() {
        for case in student["cases"].as_array_mut().unwrap() {
            case.as_object_mut().unwrap().retain(|key, _| key != "cpu_ms" && key != "memory_kib");
        }
    }
    results
}

/// Waits for what a running grader is about to do. The bound is for a failure, and times nothing.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !holds() {
        assert!(start.elapsed().as_secs() < 120, "gave up waiting until {what}");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

/// A process of a test's own, which is ended even when the test fails.
pub struct Started(pub std::process::Child);

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
