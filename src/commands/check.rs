//! `grader check`

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use parking_lot::Mutex;

use super::exit::{self, Exit};
use super::start::{self, Running};
use super::terminal;
use crate::diagnose::Depth;
use crate::intake::{self, HandIn};
use crate::model::comparison::Compare;
use crate::model::judgement::{Failure, Verdict};
use crate::report::{self, case};
use crate::results::Status;
use crate::run::class::Event;
use crate::score::policy::Policy;
use crate::session::{CacheUse, Grader, Machine, Session, select};
use crate::store::digest::{Digest, Digester};
use crate::text::escape::shell_word;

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
    /// Take this student out of the class or the download at PATH
    #[arg(long, value_name = "ID")]
    student: Option<String>,
    /// Only the cases with this name, in this group, or matching this pattern
    #[arg(long, value_name = "GLOB")]
    case: Vec<String>,
    /// How to compare outputs, in place of the assignment's own mode
    #[arg(long, value_name = "MODE")]
    compare: Option<Compare>,
    /// Which failures to trace to a source line
    #[arg(long, value_name = "WHICH", default_value = "all")]
    diagnose: Depth,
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

impl Arguments {
    fn hand_in(&self, session: &Session<'_>) -> Result<HandIn> {
        match &self.student {
            Some(id) => start::one_hand_in(&self.path, Some(id), session),
            None => intake::read_one(&self.path),
        }
    }

    /// The command that runs one case again.
    fn repeat(&self, config: Option<&Path>, name: &str) -> String {
        let options = [
            self.student.as_ref().map(|id| format!(" --student {}", shell_word(id))),
            config.map(|path| format!(" --config {}", shell_word(&path.to_string_lossy()))),
            self.compare.map(|mode| format!(" --compare {mode}")),
        ];
        let command = case::repeat_command(&self.assignment, &self.path.to_string_lossy(), name);
        options.into_iter().flatten().fold(command, |command, option| command + &option)
    }
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let (path, is_class) = (arguments.path.as_path(), arguments.student.is_some());
    let course = start::course(config, is_class.then_some(path))?;
    let session = Session::open(&course, &arguments.assignment, arguments.compare, terminal::tell)?.with_cases()?;
    let cache = if arguments.no_cache { CacheUse::Afresh } else { CacheUse::On };
    start::one_hand_in(path, arguments.student.as_deref(), &session)?;
    let machine = Machine { cache, ..arguments.running.machine().for_work_at(path, is_class) };
    let tests = session.unit_tests(&machine)?;
    let selected = select::cases(session.all_cases(&tests), &arguments.case)?;
    let grader = session.grader(&machine, &tests, &|case| selected.contains(&*case.name))?;
    if !arguments.watch {
        return check(&grader, config, arguments);
    }
    let saved_files = || -> Option<Digest> {
        Some(
            Digester::new().files(&arguments.hand_in(&session).ok()?.open(&session.rules).ok()?.whole().files).finish(),
        )
    };
    loop {
        let checked = saved_files();
        if let Err(error) = check(&grader, config, arguments) {
            exit::explain(&error);
        }
        grader.runner.builder.cache.trim();
        terminal::note(&format!("Watching {} for changes; Ctrl-C stops", path.display()));
        // Reading the files again sees every editor's way of saving, on network folders too, and ignores litter.
        let mut seen = checked;
        loop {
            std::thread::sleep(WATCH_INTERVAL);
            let now = saved_files();
            if std::mem::replace(&mut seen, now) == now && now != checked {
                break;
            }
        }
        terminal::note(&format!("\n{:─^60}", " saved "));
    }
}

fn check(grader: &Grader<'_>, config: Option<&Path>, arguments: &Arguments) -> Result<Exit> {
    let assignment = &grader.session.assignment;
    let width = grader.plan.cases.iter().map(|case| case.name.chars().count()).max().unwrap_or(0);
    let printed = Mutex::new(HashSet::new());
    let print_once = |name: &str, verdict: Verdict, failure: Option<&Failure>, cpu_ms: u32| {
        if !arguments.json && printed.lock().insert((name.to_owned(), verdict)) {
            terminal::say(&(case::headline(name, width, verdict, failure, cpu_ms) + "\n"));
        }
    };
    // A failure waits for its second run. Where timeouts can stop the run, even a pass may turn out to be skipped.
    let on_event = |event: Event<'_>| match event {
        Event::Ran(case, outcome)
            if outcome.judgement.has_full_credit() && assignment.stop_after_timeouts.is_none() =>
        {
            print_once(&case.name, Verdict::Passed, None, outcome.cpu_ms);
        }
        _ => {}
    };
    let results =
        grader.grade(&[arguments.hand_in(grader.session)?], &Policy::default(), arguments.diagnose, &on_event);
    let student = results.students.first().context("the submission was lost")?;
    student.cases.iter().for_each(|run| print_once(&run.name, run.verdict, run.failure.as_deref(), run.cpu_ms));
    if arguments.json {
        terminal::emit(|out| results.write_json(out))?;
    } else if student.status != Status::Ungraded {
        let repeat = |name: &str| arguments.repeat(config, name);
        terminal::say(&report::check::explanations(&results, student, !grader.session.has_kit_judge(), repeat));
        terminal::say(&report::check::conclusion(&results, student));
    }
    Ok(match student.status {
        Status::Ungraded => {
            terminal::error(&student.excuse());
            Exit::Unfinished
        }
        _ if results.is_passed_by(student) => Exit::Done,
        _ => Exit::FoundFailure,
    })
}
