//! Turns the steps of a job into requests for the sandbox, and gives back one execution for each step.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::data_files;
use super::runner::{Care, Runner, is_sanitized};
use super::seal::Seal;
use crate::build::{self, Program};
use crate::judge::checker::ACCEPTED;
use crate::model::step::{DEFAULT_PROGRAM, ExitRule, RunSpec, Step, Stream, shell_words};
use crate::model::talk::{Background, Input, Key, Turn};
use crate::sandbox::{Afterwards, Collect, Execution, PROGRAM_FOLDER, Request, Talk};
use crate::store::files::has_room_for;

type Given<'a> = BTreeMap<String, &'a [u8]>;

impl Runner<'_> {
    /// Starts the program once for each step, and gives the last of these runs.
    pub fn execute(&self, program: &Program, steps: &(impl AsRef<[Step]> + ?Sized), care: Care) -> Result<Execution> {
        self.execute_all(program, steps.as_ref(), care)?.pop().context("the job has no step")
    }

    pub fn execute_all(&self, program: &Program, steps: &[Step], care: Care) -> Result<Vec<Execution>> {
        let seal = steps.first().and_then(Step::reported).map(|reported| Seal::new(program, reported));
        let (files, all_files) = files_of(program, steps, care);
        let (mut requests, mut starts_background) = (Vec::new(), Vec::new());
        for (index, (step, files)) in steps.iter().zip(&files).enumerate() {
            let (spec, bare) = (&step.run, |arguments| Request {
                deadline: self.deadline,
                ..bare_request(program, step, arguments, care)
            });
            let mut files = files.iter().map(|(name, bytes)| (name.as_str(), *bytes)).collect();
            let background = spec.background.as_ref().filter(|background| index == 0 || !background.lasts);
            starts_background.push(background.is_some());
            if let Some(Background { line, .. }) = background {
                let (files, afterwards) = (std::mem::take(&mut files), Afterwards::StayInBackground);
                requests.push(through_shell(
                    Request { files, afterwards, ..bare(Vec::new()) },
                    line,
                    program,
                    spec,
                    &all_files,
                ));
            }
            let is_kept =
                index + 1 < steps.len() && spec.background.as_ref().is_some_and(|background| background.lasts);
            let mut request = Request {
                files,
                stdin: &spec.stdin,
                talk: self.talk(step)?,
                afterwards: if is_kept { Afterwards::KeepBackground } else { Afterwards::EndAll },
                collect: Collect::Named(spec.collect.iter().filter_map(Stream::file_name).map(String::from).collect()),
                judges_stdout: spec.collect.contains(&Stream::Stdout) || spec.input != Input::Bytes,
                judges_stderr: spec.collect.contains(&Stream::Stderr),
                ..bare(spec.args.clone())
            };
            let in_place = if program.is_in_project() {
                let advice = "a run in a `project` needs a `command`; give the assignment one";
                request = through_shell(request, spec.command.as_ref().context(advice)?, program, spec, &all_files);
                None
            } else {
                spec.command.as_ref()
            };
            seal.iter().for_each(|seal| seal.set_up(&mut request, program));
            if let Some(line) = in_place {
                request = through_shell(request, line, program, spec, &all_files);
            } else if spec.program != DEFAULT_PROGRAM
                && request.command.first().is_some_and(|path| path.starts_with(PROGRAM_FOLDER))
            {
                // A usage message prints this name. Without the key, stored answers may hold the program's real path.
                request.own_name = Some(format!("./{}", spec.program));
            }
            requests.push(request);
        }

        let (mut made, mut runs) = (build::start_in_turn(&requests, &self.builder.sandbox)?.into_iter(), Vec::new());
        for (step, starts_background) in steps.iter().zip(starts_background) {
            let (start, own) =
                (starts_background.then(|| made.next()).flatten(), made.next().context("a run was lost")?);
            // A call that was refused to one run may be why a later one fails.
            let denial =
                runs.last().into_iter().chain(&start).chain([&own]).find_map(|run: &Execution| run.denial.clone());
            // The steps that a failed background should have served fail as it did.
            let before = start.as_ref().or(runs.last()).filter(|run| run.background_fault.is_some());
            let mut run =
                Execution { denial, ..before.filter(|_| step.run.background.is_some()).cloned().unwrap_or(own) };
            let is_given = |name: &String| program.is_in_project() || all_files.contains_key(name);
            run.left_files.retain(|name| step.run.files.contains_key(name) || !is_given(name));
            runs.push(run);
        }
        Ok(runs)
    }

    fn talk<'a>(&'a self, step: &'a Step) -> Result<Option<Talk<'a>>> {
        Ok(match &step.run.input {
            Input::Bytes => None,
            Input::Terminal => Some(Talk::Lines),
            Input::Dialogue(turns) => Some(Talk::Dialogue { turns, must_end: step.exit_rule() != ExitRule::Ignore }),
            Input::Interactor(named) => {
                let interactor = self.interactors.get(named).context("the interactor was not built")?;
                Some(Talk::Judge { request: Box::new(interactor.judging(step)), accepts: ACCEPTED })
            }
        })
    }
}

/// What each step adds to the folder, and all of that together. A file that a step has been given is not given again,
/// since the program may have changed it.
fn files_of<'a>(program: &'a Program, steps: &'a [Step], care: Care) -> (Vec<Given<'a>>, Given<'a>) {
    let mut all = Given::new();
    let of_step = |(index, Step { run: spec, .. }): (usize, &'a Step)| {
        let mut files = data_files::for_run((index == 0).then_some(&program.data), spec, care.withholds_data);
        data_files::add_sources(&mut files, program, spec);
        files.retain(|name, bytes| all.insert(name.clone(), bytes) != Some(bytes));
        files
    };
    (steps.iter().enumerate().map(of_step).collect(), all)
}

fn bare_request<'a>(program: &'a Program, step: &Step, arguments: Vec<String>, care: Care) -> Request<'a> {
    let spec = &step.run;
    // A key or another program can end a loop that would not end by itself.
    let is_alone = spec.background.is_none() && !spec.input.turns().iter().any(|turn| matches!(turn, Turn::Key(_)));
    let mut request = Request {
        judges_stdout: false,
        is_sanitized: is_sanitized(program, step),
        has_margin: care.has_margin,
        proves_loops: care.proves_loops && is_alone,
        traces_signals: care.is_traced,
        network: spec.network,
        ..program.request(arguments, spec.limits)
    };
    request.environment.extend(spec.env.iter().map(|(name, value)| format!("{name}={value}")));
    request
}

/// Runs `line` in place of the request's command, which the line finds under the program's name.
fn through_shell<'a>(
    mut request: Request<'a>,
    line: &str,
    program: &Program,
    spec: &RunSpec,
    files: &Given<'_>,
) -> Request<'a> {
    let mut words = shell_words(line);
    if let Some(line) = words.last_mut().filter(|_| spec.input.turns().contains(&Turn::Key(Key::CtrlC))) {
        // Ctrl-C reaches the line's shell too, and is meant for the program.
        line.insert_str(0, "trap : INT\n");
    }
    let start = std::mem::replace(&mut request.command, words);
    if !program.is_in_project() {
        // A student's executable takes the place of none of the case's files, and is never a judged one.
        let is_judged = |name: &str| spec.collect.iter().any(|stream| stream.file_name() == Some(name));
        let is_free = |name: &str| name != spec.program && has_room_for(files, name) && !is_judged(name);
        request.launchers.extend(program.executables().filter(|(name, _)| is_free(name)));
        request.launchers.push((spec.program.clone(), start));
    }
    request
}
