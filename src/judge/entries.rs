//! Reads from one process what became of each test in it, by our listener's lines or from a JUnit XML report.
//!
//! A listener's line has fields between tabs, in which `\\`, `\t` and `\n` are escaped:
//!
//! ```text
//! start KEY CLASS NAME WEIGHT     A test starts, and is timed.
//! enter KEY                       Work that is not timed starts, for the tests whose keys begin with KEY.
//! end   KEY STATUS SCORE MESSAGE  That test or that work has ended.
//! done                            There are no more tests.
//! ```
//!
//! STATUS is `passed`, `failed`, `skipped` or `unloaded`. A `!` after it blames code that ran while it was being loaded.

use bstr::ByteSlice;

use super::junit;
use crate::model::reported::{Reported, Reporter, Test, TestResult};
use crate::sandbox::{Ending, Execution, Lap, Limit, TIMED};

pub struct Entry {
    /// Of a group of tests, only the key is known.
    pub test: Test,
    pub is_group: bool,
    pub result: TestResult,
    /// The test's own part of the run.
    pub run: Execution,
    /// The fault lies in code that ran while it was being loaded.
    pub is_loading: bool,
    /// The end of a suite's output, for a failure that has no message.
    pub output: Option<String>,
    /// The same where only staff may read it.
    pub staff_output: Option<String>,
    /// A suite gave this result itself, so that no second run is needed.
    pub is_final: bool,
    /// This says in what way the report does not fit the suite's list or points.
    pub misfit: Option<String>,
}

impl Entry {
    fn new(test: Test, is_group: bool, result: TestResult, run: Execution) -> Self {
        let (output, staff_output) = (None, None);
        Self { test, is_group, result, run, is_loading: false, output, staff_output, is_final: false, misfit: None }
    }

    /// An entry that the process as a whole stands for.
    fn of_process(test: Test, is_group: bool, result: TestResult, run: &Execution) -> Self {
        let run = Execution { laps: Vec::new(), stdout: Vec::new(), collected: Default::default(), ..run.clone() };
        Self::new(test, is_group, result, run)
    }

    pub fn covers(&self, test: &Test) -> bool {
        if self.is_group { test.key.starts_with(&self.test.key) } else { test.is(&self.test) }
    }

    pub fn is_cut_short(&self) -> bool {
        self.result == TestResult::CutShort
    }

    pub fn fails_its_group(&self) -> bool {
        self.is_group && matches!(self.result, TestResult::Failed(_))
    }
}

/// The entries in the order of the run, and one that stands for every test that the process left out.
pub fn read(reported: &Reported, run: &Execution, seal: &str) -> (Vec<Entry>, Entry) {
    let (entries, is_complete) = match reported.by {
        Reporter::Listener => from_listener(run),
        Reporter::File { is_sealed, .. } => from_report(run, is_sealed.then_some(seal).zip(reported.tests.first())),
        Reporter::Suite(_) => (Vec::new(), false),
    };
    let unmade = TestResult::Failed("With this code, the test file does not make this test.".into());
    let mut rest =
        Entry::of_process(Test::default(), true, if is_complete { unmade } else { TestResult::CutShort }, run);
    if is_complete {
        rest.run = Execution { disturbed: run.disturbed, ..Execution::default() };
    }
    rest.is_loading = !is_complete && reported.by == Reporter::Listener;
    (entries, rest)
}

fn from_listener(run: &Execution) -> (Vec<Entry>, bool) {
    let (mut entries, mut is_done) = (Vec::new(), false);
    // What is under way, and what it has done so far.
    let (mut test, mut group, mut part) = (None::<Test>, None::<String>, Execution::default());
    let mut is_timed = false;
    for Lap { line, cpu, is_over_limit, memory_kib, stderr } in &run.laps {
        if is_timed {
            (part.cpu, part.is_close_call) = (*cpu, *is_over_limit);
        }
        part.stderr.extend(stderr);
        let fields: Vec<String> = line.split_str("\t").map(unescape).collect();
        is_timed = fields[0] == TIMED;
        match Vec::from_iter(fields.iter().map(String::as_str))[..] {
            [TIMED, key, class, name, weight] => {
                let weight = weight.parse().ok().filter(|weight: &f64| weight.is_finite() && *weight >= 0.0);
                test = Some(Test { key: key.into(), class: class.into(), name: name.into(), namesakes: 0, weight });
                (group, part) = (None, Execution::default());
            }
            ["enter", key] if test.is_none() => (group, part) = (Some(key.into()), Execution::default()),
            ["end", key, status, score, message] => {
                let (ended, mut run) = (test.take_if(|test| test.key == key), std::mem::take(&mut part));
                run.memory_kib = *memory_kib;
                let result =
                    match (status.trim_end_matches('!'), score.parse().ok().filter(|score: &f64| score.is_finite())) {
                        _ if run.is_close_call => {
                            run.ending = Ending::OverLimit(Limit::Cpu);
                            TestResult::CutShort
                        }
                        ("passed" | "failed", Some(score)) => TestResult::Scored(score, message.into()),
                        ("passed", _) => TestResult::Passed,
                        ("skipped", _) => TestResult::Skipped(message.into()),
                        ("unloaded", _) => TestResult::NotLoaded(message.into()),
                        _ => TestResult::Failed(message.into()),
                    };
                let (is_group, is_loading) = (ended.is_none(), status.ends_with('!'));
                let test = ended.unwrap_or_else(|| Test { key: key.into(), ..Test::default() });
                entries.extend(
                    (!is_group || result != TestResult::Passed)
                        .then(|| Entry { is_loading, ..Entry::new(test, is_group, result, run) }),
                );
                group = None;
            }
            ["done"] => is_done = true,
            _ => {}
        }
    }
    entries.iter_mut().for_each(|entry| entry.run.disturbed = run.disturbed);
    let is_group = test.is_none();
    let open = test.or(group.filter(|_| !is_done).map(|key| Test { key, ..Test::default() }));
    entries.extend(open.map(|test| Entry::of_process(test, is_group, TestResult::CutShort, run)));
    (entries, is_done)
}

fn unescape(field: &[u8]) -> String {
    let parts = field
        .to_str_lossy()
        .split("\\\\")
        .map(|part| part.replace("\\n", "\n").replace("\\t", "\t"))
        .collect::<Vec<_>>();
    parts.join("\\")
}

/// With `sealed`, the run was of that one test, under whatever names its framework gives to the parts of it.
fn from_report(run: &Execution, sealed: Option<(&str, &Test)>) -> (Vec<Entry>, bool) {
    let report = run.collected.values().next().filter(|_| matches!(run.ending, Ending::Exited(_)));
    let tests = report.and_then(|report| junit::read(report).ok());
    let (is_read, mut tests) = (tests.is_some(), tests.unwrap_or_default());
    if let Some((seal, test)) = sealed {
        let has_passed = report.is_some_and(|report| report.contains_str(seal)) && run.ending == Ending::Exited(0);
        let problem = tests.into_iter().map(|(_, result)| result).find(|result| *result != TestResult::Passed);
        tests =
            Vec::from_iter(has_passed.then_some(TestResult::Passed).or(problem).map(|result| (test.clone(), result)));
    }
    let is_complete = is_read && (sealed.is_none() || !tests.is_empty());
    let entry = |(test, result): (Test, TestResult)| {
        let mut entry = Entry::of_process(test, false, result, run);
        // The exit code speaks of all the tests together.
        entry.run.ending = Ending::Exited(0);
        entry.is_group = entry.test.name.is_empty() && entry.result != TestResult::Passed;
        entry
    };
    (tests.into_iter().map(entry).collect(), is_complete)
}
