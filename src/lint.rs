//! Runs the course's linter on each student's own sources, and turns its findings into one line of the score.
//!
//! The linter gets sources and the course's settings, and no other file of the student's. So it finds no settings
//! of theirs. Its exit code alone says nothing, since most linters use that for findings too.

use std::collections::HashSet;

use anyhow::{Result, anyhow, bail};
use serde::{Deserialize, Serialize};

use crate::build::Builder;
use crate::intake::{HandIn, Opened, Rules, named_like_source};
use crate::judge::explain;
use crate::model::language::{Syntax, Tools};
use crate::model::limits::Limits;
use crate::model::points::Points;
use crate::model::score_line::{Deduction, LineFinding, Source};
use crate::model::status::Status;
use crate::model::step::shell_words;
use crate::parallel;
use crate::run::Submission;
use crate::sandbox::{Ending, Execution, Request};
use crate::store::cache;
use crate::store::files::{Files, has_room_for};
use crate::text::escape::{excerpt, one_line, shell_word};
use crate::text::pattern::{Groups, Pattern, pattern};
use crate::text::phrases::{count, list};
use crate::text::words::fits;

/// Checkstyle puts a word such as `[WARN]` before the file.
pub const USUAL_PATTERN: &str = r"^(?:\[\w+\] )?(?<file>.+?):(?<line>\d+)(?::\d+)?: +(?<message>.+)";
/// All findings are counted, and this many are listed.
const MOST_LISTED: usize = 100;
const LONGEST_MESSAGE: usize = 300;

#[derive(Clone, Debug, Serialize)]
pub struct Lint {
    pub command: String,
    pub pattern: String,
    /// The names of the files to lint. Without any, they are the sources of the student's language.
    pub only: Vec<String>,
    /// The course's settings, by their names.
    pub files: Files,
    pub per_finding: Points,
    pub most: Option<Points>,
    #[serde(skip)]
    pub tools: Tools,
}

pub struct LintCheck<'a> {
    pub lint: &'a Lint,
    /// The ways in which a hand-in is read. A problem set has one for each of its programs.
    pub readings: Vec<&'a Rules>,
    pub builder: &'a Builder,
    pub limits: Limits,
}

#[derive(Default, Serialize, Deserialize)]
struct Findings {
    count: usize,
    listed: Vec<LineFinding>,
}

impl LintCheck<'_> {
    /// Gives a warning for staff if the linter, though it works here, failed on some students' code. That costs them
    /// nothing. A linter that does not work at all leaves them ungraded, since any score could be wrong.
    pub fn run(&self, hand_ins: &[HandIn], submissions: &mut [Submission]) -> Option<String> {
        let graded = hand_ins.iter().zip(submissions).filter(|(_, submission)| submission.status == Status::Graded);
        let failures = parallel::map(graded, |(hand_in, submission)| {
            match self.check(hand_in) {
                Ok(Ok(findings)) => submission.deductions.extend(self.deduction(findings)),
                Ok(Err(cause)) => {
                    submission.note("The linter failed on this code, so no points were taken for style.".into());
                    return Some((&hand_in.id, cause));
                }
                Err(_) if self.builder.sandbox.is_out_of_time() => {
                    submission.note("The time for the whole grading ran out, so the linter was not run.".into());
                }
                Err(error) => submission.leave_ungraded(format!("the code could not be linted: {error:#}")),
            }
            None
        });
        let (id, cause) = failures.iter().flatten().next()?;
        let ids = one_line(list(failures.iter().flatten().map(|(id, _)| id)));
        Some(format!(
            "the linter failed on the code of {ids}, so their style cost nothing. Read that code, or mend `lint`. \
             For {} it {cause}",
            one_line(id)
        ))
    }

    fn deduction(&self, Findings { count: number, listed }: Findings) -> Option<Deduction> {
        let Lint { per_finding, most, .. } = *self.lint;
        let all = per_finding.share(number as i128, 1);
        let penalty = most.map_or(all, |most| all.min(most));
        let mut reason = format!("style: {} of the linter, at {per_finding} each", count(number, "finding"));
        reason.extend((penalty < all).then(|| format!(" and {penalty} at most")));
        reason.extend((listed.len() < number).then(|| format!("; the first {} are listed", listed.len())));
        (number > 0).then_some(Deduction { kind: Source::Lint, penalty, reason, findings: listed })
    }

    /// The inner error says how the linter failed on this code in particular.
    fn check(&self, hand_in: &HandIn) -> Result<Result<Findings, String>> {
        let open = |rules: &&Rules| Ok(hand_in.open(rules)?.whole());
        let mut programs = self.readings.iter().map(open).collect::<Result<Vec<Opened>>>()?;
        if programs.iter().any(|opened| opened.program.is_ok()) {
            programs.retain(|opened| opened.program.is_ok());
        }
        let (mut all, mut seen) = (Findings::default(), HashSet::new());
        for opened in &programs {
            let (files, mut own) = self.files_of(opened);
            // A file may be in several programs, or in a second place for the tests. Its findings count once.
            own.retain(|path| seen.insert(&opened.files[path]));
            match self.check_files(files, &own)? {
                Ok(found) => (all.count, all.listed) = (all.count + found.count, [all.listed, found.listed].concat()),
                failure => return Ok(failure),
            }
        }
        all.listed.truncate(MOST_LISTED);
        Ok(Ok(all))
    }

    fn check_files(&self, mut files: Files, own: &[String]) -> Result<Result<Findings, String>> {
        if own.is_empty() {
            return Ok(Ok(Findings::default()));
        }
        let mut answer = self.ask(&files, own)?;
        if answer.is_err() {
            answer = self.ask(&files, own)?;
        }
        if answer.is_err() {
            files.iter_mut().filter(|(path, _)| own.contains(path)).for_each(|(_, text)| text.clear());
            if let Err(cause) = self.ask(&files, own)? {
                bail!("even on empty files, the linter {cause}\nInstall it, or mend `lint` in grader.toml");
            }
        }
        Ok(answer)
    }

    /// All that the linter's folder gets, and the paths among them that are to be linted.
    fn files_of(&self, opened: &Opened) -> (Files, Vec<String>) {
        let (lint, rules) = (self.lint, self.readings[0]);
        let chosen = opened.program.as_ref().ok().map(|sources| &sources.language);
        let language = rules.languages.iter().find(|language| Some(&language.name) == chosen);
        let name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
        let is_linted = |path: &str| match language.filter(|language| !language.extensions.is_empty()) {
            _ if !lint.only.is_empty() => lint.only.iter().any(|pattern| fits(pattern, &name(path))),
            Some(language) if language.entry == Syntax::C => Syntax::of_file(path) == Syntax::C,
            Some(language) => language.extensions.iter().any(|extension| path.ends_with(&format!(".{extension}"))),
            None => named_like_source(path),
        };
        // JavaScript's linters take their settings from a source, such as eslint.config.js.
        let is_settings = |path: &str| {
            lint.files.contains_key(&name(path))
                || name(path).contains(".config.") && Syntax::of_file(path) == Syntax::Other
        };
        let (mut files, mut own) = (lint.files.clone(), Vec::new());
        for (path, bytes) in &opened.files {
            let is_code = is_linted(path) || named_like_source(path) || Syntax::of_file(path) != Syntax::Other;
            if is_code && !is_settings(path) && has_room_for(&files, path) {
                files.insert(path.clone(), bytes.clone());
                own.extend((is_linted(path) && !rules.provides(path, bytes)).then(|| path.clone()));
            }
        }
        (files, own)
    }

    /// Runs the linter once, unless the cache has its findings. A failure is never remembered.
    fn ask(&self, files: &Files, own: &[String]) -> Result<Result<Findings, String>> {
        let as_word = |path: &String| match path.starts_with(['-', '@']) {
            true => shell_word(&format!("./{path}")).into_owned(),
            false => shell_word(path).into_owned(),
        };
        let line = self.lint.command.replace("{files}", &own.iter().map(as_word).collect::<Vec<_>>().join(" "));
        let (builder, toolchain) = (self.builder, self.builder.toolchain_for_lines(&self.lint.tools)?);
        let mut key = cache::key_for("lint");
        key.files(files).value(&(&line, own, &self.lint.pattern, self.limits, builder.sandbox.level()));
        let key = key.value(&(toolchain.identity, builder.project().map(|project| project.key))).finish();
        if let Some(known) = builder.cache.value(key) {
            return Ok(Ok(known));
        }

        let mut request = match builder.project() {
            Some(project) => project.request("", &[], self.limits),
            None => Request {
                environment: toolchain.environment.clone(),
                toolchain: &toolchain.paths,
                ..Request::new(Vec::new(), self.limits)
            },
        };
        // The output's first line is the folder, which some linters put before each path. The sandbox makes every file
        // executable, and linters object to that in one that is no script.
        let plain = own.iter().filter(|path| !files[*path].starts_with(b"#!")).map(as_word);
        let start = plain.map(|word| format!("chmod a-x {word} && ")).collect::<String>() + r#"pwd -P && exec "$@""#;
        let start = ["/bin/sh", "-c", &start, "sh"].map(String::from);
        request.command = start.into_iter().chain(shell_words(&line)).collect();
        request.files = files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice())).collect();
        // Without it, `python3 -m pylint` would start a student's pylint.py.
        request.environment.push("PYTHONSAFEPATH=1".into());
        let run = builder.sandbox.run(&Request {
            judges_stderr: true,
            has_margin: false,
            traces_signals: true,
            ..request
        })?;
        let answer = self.read(&run, own)?;
        match (&answer, run.disturbed) {
            (Ok(findings), None) => builder.cache.put_value(key, findings),
            (Err(_), Some(cause)) => return Err(anyhow!("the linter failed while {cause}; run this again")),
            _ => {}
        }
        Ok(answer)
    }

    fn read(&self, run: &Execution, own: &[String]) -> Result<Result<Findings, String>> {
        let (stdout, stderr) = (String::from_utf8_lossy(&run.stdout), String::from_utf8_lossy(&run.stderr));
        let (folder, stdout) = stdout.split_once('\n').unwrap_or_default();
        let (folder, pattern) = (format!("{folder}/"), Pattern::new(&self.lint.pattern)?);
        let finding = |(groups, line): (Groups, &str)| {
            let [file, line, message] =
                ["file", "line", "message"].map(|name| line.get(groups.get(pattern.place_of(name)?)?.clone()?));
            let (file, message) = (file?.strip_prefix(&folder).unwrap_or(file?), message?.trim());
            Some(LineFinding {
                file: file.trim_start_matches("./").into(),
                line: line?.parse::<usize>().ok()?.max(1),
                message: one_line(&message[..message.floor_char_boundary(LONGEST_MESSAGE)]),
            })
        };
        let mut listed = Vec::new();
        for line in stdout.lines().chain(stderr.lines()) {
            listed.extend(pattern.search(line.as_bytes())?.map(|groups| (groups, line)).and_then(finding));
        }
        // The line may hide the exit code of a linter that is missing, as behind a pipe.
        let is_missing = pattern!(r"(?m)^\S*sh: (line )?\d+: \S+: (command )?not found$").is_match(&stderr);
        let has_ended_well =
            run.ending == Ending::Exited(0) || matches!(run.ending, Ending::Exited(_)) && !listed.is_empty();
        if is_missing || !has_ended_well {
            let output = excerpt(format!("{stdout}{stderr}").as_bytes(), 1000);
            let ending = explain::ending(run.ending, &self.limits);
            return Ok(Err(format!(
                "{ending}, without findings that could be read. It printed:\n{}",
                output.trim_end()
            )));
        }
        listed.retain(|finding| own.contains(&finding.file));
        listed.sort();
        let count = listed.len();
        listed.truncate(MOST_LISTED);
        Ok(Ok(Findings { count, listed }))
    }
}
