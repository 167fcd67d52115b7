//! `grader check`

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::start::{self, Code, Running};
use super::{Exit, terminal};
use crate::course::cases::{self, Case, StoredCase};
use crate::intake::{self, Layout, Rules};
use crate::judge::{Compare, Failure, Verdict};
use crate::report::case;
use crate::report::style::{BAD, GOOD};
use crate::results::{Status, Student};
use crate::run::{Event, Grader, Runner};
use crate::score::policy::Policy;
use crate::store::digest::{Digest, Digester};
use crate::text::escape::{printable, shell_word};
use crate::text::phrases::count;

/// More would push the first failures, and the score, off the screen.
const MOST_EXPLAINED: usize = 3;
const WATCH_INTERVAL: Duration = Duration::from_millis(250);

/// Check one submission on every case at hand
#[derive(Args)]
#[command(
    after_help = "Examples:\n  grader check gold-miner main.cpp\n  grader check bomb-matrix hw3 --case 'sample/*' --watch"
)]
pub struct Arguments {
    /// Its name in grader.toml, such as gold-miner
    assignment: String,
    /// A source file, a folder or an archive
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Only the cases with this name, in this group, or matching this pattern
    #[arg(long, value_name = "GLOB")]
    case: Vec<String>,
    /// How to compare outputs, in place of the assignment's own mode
    #[arg(long, value_name = "MODE")]
    compare: Option<Compare>,
    /// Print a results document of one student
    #[arg(long)]
    json: bool,
    /// Check again whenever the submission is saved
    #[arg(long)]
    watch: bool,
    /// Build and run everything again, and forget what the cache held of it
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    running: Running,
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let course = start::course(config, None)?;
    let assignment = course.assignment(&arguments.assignment)?;
    let suite = cases::read_some(&assignment)?;
    let mode = start::compare_mode(&assignment, arguments.compare, suite.is_kattis)?;
    let selected = select(suite.cases, &arguments.case)?;
    require_one_student(&arguments.path)?;
    let cache = start::cache(!arguments.no_cache);
    let mut privacy = start::privacy(&course, &[]);
    privacy.surroundings.push(arguments.path.clone());
    let builder = arguments.running.builder(Code::Own, &privacy, cache)?;
    let runner = Runner::new(&assignment, &builder, mode)?;
    let cases = start::settled_cases(&runner, selected)?;
    if !arguments.watch {
        return check(&runner, &cases, config, arguments);
    }
    loop {
        let checked = fingerprint(&arguments.path, &assignment.rules);
        if let Err(error) = check(&runner, &cases, config, arguments) {
            super::explain(&error);
        }
        builder.cache.trim();
        terminal::note(&format!("Watching {} for changes; Ctrl-C stops", arguments.path.display()));
        // Reading the files again sees every editor's way of saving, on network folders too, and ignores litter.
        let mut seen = checked;
        loop {
            std::thread::sleep(WATCH_INTERVAL);
            let now = fingerprint(&arguments.path, &assignment.rules);
            if std::mem::replace(&mut seen, now) == now && now != checked {
                break;
            }
        }
        terminal::note(&format!("\n{:─^60}", " saved "));
    }
}

fn require_one_student(path: &Path) -> Result<()> {
    if let Ok(class) = intake::read_class(path) {
        // Two files of one program can look like a download by chance.
        ensure!(
            class.layout == Layout::Plain || class.entries.len() < 3,
            "{} is a {} of {}. Run `grader grade` on it; its index.html and feedback/ show each student's results",
            path.display(),
            class.layout,
            count(class.entries.len(), "student")
        );
    }
    intake::read_one(path).map(drop)
}

fn fingerprint(path: &Path, rules: &Rules) -> Option<Digest> {
    Some(Digester::new().files(&intake::read_one(path).ok()?.open(rules).ok()?.files).finish())
}

fn select(cases: Vec<StoredCase>, patterns: &[String]) -> Result<Vec<StoredCase>> {
    let mut wanted = vec![patterns.is_empty(); cases.len()];
    for pattern in patterns {
        let (glob, group) = (
            globset::Glob::new(pattern).map(|glob| glob.compile_matcher()),
            format!("{}/", pattern.trim_end_matches('/')),
        );
        let is_a_name = cases.iter().any(|stored| *stored.case.name == **pattern);
        let matches = |name: &str| {
            name == pattern
                || (!is_a_name && (name.starts_with(&group) || glob.as_ref().is_ok_and(|glob| glob.is_match(name))))
        };
        let names = || cases.iter().map(|stored| &*stored.case.name);
        let nearest = names().min_by_key(|name| strsim::levenshtein(name, pattern)).unwrap_or_default();
        ensure!(
            names().any(matches),
            "no case matches {pattern:?}. The nearest name is {nearest}; without --case, all are run"
        );
        wanted.iter_mut().zip(names()).for_each(|(is_wanted, name)| *is_wanted |= matches(name));
    }
    Ok(cases.into_iter().zip(wanted).filter_map(|(case, is_wanted)| is_wanted.then_some(case)).collect())
}

fn check(runner: &Runner<'_>, cases: &[Case], config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let width = cases.iter().map(|case| case.name.chars().count()).max().unwrap_or(0);
    let printed = Mutex::new(HashSet::new());
    let print_once = |case: &Case, verdict: Verdict, failure: Option<&Failure>, cpu_ms: u32| {
        if !arguments.json && printed.lock().unwrap_or_else(PoisonError::into_inner).insert(case.name.clone()) {
            terminal::say(&(case::headline(&case.name, width, verdict, failure, cpu_ms) + "\n"));
        }
    };
    // Where timeouts can stop the run, a case that has ended may still turn out to be skipped.
    let on_event = |event: Event<'_>| match event {
        Event::Ran(case, outcome) if !outcome.is_close_call && runner.assignment.stop_after_timeouts.is_none() => {
            print_once(case, outcome.verdict, outcome.failure.as_deref(), outcome.cpu_ms);
        }
        _ => {}
    };
    let policy = Policy { rule_penalty: runner.assignment.rule_penalty, ..Policy::default() };
    let results = Grader { runner, cases, policy: &policy, on_event: &on_event }
        .grade(&[intake::read_one(&arguments.path)?], Vec::new());
    let student = results.students.first().context("the submission was lost")?;
    for (case, result) in cases.iter().zip(&student.cases) {
        print_once(case, result.verdict, result.failure.as_deref(), result.cpu_ms);
    }
    if arguments.json {
        terminal::emit(|out| results.write_json(out))?;
    } else if student.status != Status::Ungraded {
        terminal::say(&(explanations(student, cases, config, arguments) + &conclusion(student, cases.len())));
    }
    Ok(match student.status {
        Status::Ungraded => {
            terminal::error(student.notes.first().map_or("", String::as_str));
            Exit::Unfinished
        }
        _ if student.passed() == cases.len() => Exit::Done,
        _ => Exit::FoundFailure,
    })
}

/// The failures with the shortest inputs, and of those first the ones that fail in different ways.
fn explanations(student: &Student, cases: &[Case], config: Option<&Path>, arguments: &Arguments) -> String {
    let mut failed: Vec<_> = cases
        .iter()
        .zip(&student.cases)
        .filter_map(|(case, result)| Some((case, result, result.failure.as_deref()?)))
        .collect();
    failed.sort_by_key(|(case, ..)| case.input.len());
    let mut kinds = HashSet::new();
    let (mut shown, repeats): (Vec<_>, Vec<_>) =
        failed.iter().partition(|(_, result, failure)| kinds.insert((result.verdict, &failure.hints)));
    shown.extend(repeats.into_iter().take(MOST_EXPLAINED.saturating_sub(shown.len())));
    shown.truncate(2 * MOST_EXPLAINED);

    let config = config.map(|path| format!(" --config {}", shell_word(&path.to_string_lossy())));
    let options: String =
        config.into_iter().chain(arguments.compare.map(|mode| format!(" --compare {mode}"))).collect();
    let mut text = String::new();
    for (case, result, failure) in &shown {
        let command = case::repeat_command(&arguments.assignment, &arguments.path.to_string_lossy(), &case.name);
        text += &format!("\n{}\n", case::headline(&case.name, 0, result.verdict, Some(failure), result.cpu_ms));
        text += &(case::labelled("tests", &case.description)
            + &case::short_input(&case.input)
            + &case::explanation(failure));
        text += &case::sentence(&format!("Run it again: {command}{options}"));
    }
    if failed.len() > shown.len() {
        text += &format!(
            "\n{} not shown; --case NAME explains any of them.\n",
            count(failed.len() - shown.len(), "more failure")
        );
    }
    text
}

fn conclusion(student: &Student, cases: usize) -> String {
    let mut text = match student.status {
        Status::Graded => "\n".into(),
        Status::BuildFailed => format!("{BAD}The build failed.{BAD:#}\n{}", case::first_errors(&student.build_log)),
        Status::NoSubmission | Status::Ungraded => format!("{BAD}There is nothing to check.{BAD:#}\n"),
    };
    let adjustments = student.adjustments.iter().map(|step| format!("{:+} points: {}", step.points, step.reason));
    for line in student.notes.iter().map(|note| format!("Note: {note}")).chain(adjustments) {
        text += &(printable(line) + "\n");
    }
    if let Some(score) = student.score {
        let style = if student.passed() == cases { GOOD } else { BAD };
        text += &format!(
            "{style}Score: {score} of {}{style:#}, with {} of {} passed\n",
            student.max_score,
            student.passed(),
            count(cases, "case")
        );
    }
    text
}
