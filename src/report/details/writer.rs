//! Writes `details/` while a class is graded. Code is written as each submission is read, so none is held or read twice.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::Result;

use super::names::{CASES_PER_FILE, Names, code_name, path_of};
use super::text::{self, Role, Text};
use crate::intake::{Opened, Rules};
use crate::model::kept_output::OUTPUT_KEPT;
use crate::model::step::Step;
use crate::parallel;
use crate::plan::{Origin, Plan};
use crate::results::{Results, Student};
use crate::run::class::Event;
use crate::store::digest::Digest;

/// How much is kept of each file of code, each input and each expected output.
const TEXT_KEPT: usize = 256 << 10;
/// How much is kept of all the files of one submission or one case.
const FILES_KEPT: usize = 1 << 20;

pub struct DetailsWriter<'a> {
    folder: &'a Path,
    rules: &'a Rules,
    provided: Option<Digest>,
    first_error: OnceLock<anyhow::Error>,
}

impl<'a> DetailsWriter<'a> {
    /// `folder` is that of the results.
    pub fn new(folder: &'a Path, rules: &'a Rules) -> Self {
        Self { folder, rules, provided: rules.provided_digest(), first_error: OnceLock::new() }
    }

    fn write(&self, name: Digest, texts: impl FnOnce() -> Vec<Text>) {
        let path = path_of(name, self.folder);
        if !path.exists()
            && let Err(error) = text::write(&path, &texts())
        {
            self.first_error.get_or_init(|| error);
        }
    }

    pub fn record(&self, event: &Event<'_>) {
        if let Event::Opened { opened, version } = *event {
            self.write(code_name(version, self.provided), || code(opened, self.rules));
        }
    }

    /// Writes the cases and the outputs. `plan` is the one that the results were made by.
    pub fn finish(self, results: &Results, plan: &Plan) -> Result<()> {
        let (names, cases) = (Names::new(results), &plan.origins());
        parallel::map(names.cases().into_iter().enumerate(), |(number, name)| {
            let all = results.cases.iter().zip(cases).enumerate();
            let texts = all.skip(number * CASES_PER_FILE).take(CASES_PER_FILE).flat_map(|(index, (info, origin))| {
                let shown = |name: &str| info.files.iter().any(|file| file.name == name);
                case_texts(origin.step, shown).into_iter().map(move |text| Text { case: Some(index), ..text })
            });
            self.write(name, || texts.collect());
        });
        parallel::map(results.students.iter().flat_map(Student::whole_attempts), |student| {
            names.outputs(student).into_iter().for_each(|name| self.write(name, || outputs(student, cases)));
        });
        self.first_error.into_inner().map_or(Ok(()), Err)
    }
}

fn within_budget<'a>(files: impl Iterator<Item = (&'a str, Role, &'a [u8])>) -> Vec<Text> {
    let mut left = FILES_KEPT;
    let text = |(name, role, bytes)| {
        let text = Text::new(name, role, bytes, left.min(TEXT_KEPT));
        left = left.saturating_sub(text.lines.iter().map(|line| line.len() + 1).sum());
        text
    };
    files.map(text).collect()
}

/// The student's own files come first, starting with the one where the program starts.
fn code(opened: &Opened, rules: &Rules) -> Vec<Text> {
    let mut files: Vec<(&String, &Vec<u8>)> = opened.files.iter().collect();
    let sources = opened.program.as_ref().ok();
    files.sort_by_key(|(name, bytes)| {
        let rank = sources.map(|sources| (sources.main != **name, !sources.compile.contains(name)));
        (rules.provides(name, bytes), rank)
    });
    let role = |name, bytes| if rules.provides(name, bytes) { Role::Provided } else { Role::Own };
    within_budget(files.into_iter().map(|(name, bytes)| (name.as_str(), role(name, bytes), bytes.as_slice())))
}

fn case_texts(step: &Step, is_shown: impl Fn(&str) -> bool) -> Vec<Text> {
    let input = (!step.input.is_empty()).then_some(("", Role::Input, &*step.input));
    let files = step.run.files.iter().filter(|(name, _)| is_shown(name));
    let mut texts =
        within_budget(input.into_iter().chain(files.map(|(name, data)| (name.as_str(), Role::Input, &**data))));
    texts.extend(step.contents().map(|(stream, expected, by)| {
        let role = if by.mode.is_search() { Role::Sought } else { Role::Expected };
        Text { stream: Some(stream.to_string()), ..Text::new("", role, expected, TEXT_KEPT) }
    }));
    texts
}

fn outputs(student: &Student, cases: &[Origin<'_>]) -> Vec<Text> {
    let texts = student.cases.iter().zip(cases).filter_map(|(result, origin)| {
        let (failure, collected) = (result.failure.as_ref()?, &origin.step.run.collect);
        // A failure that names no stream, such as a crash, keeps the first.
        let broken = collected.iter().find(|stream| Some(&*stream.to_string()) == failure.stream());
        let stream = broken.or(collected.first()).map_or("output".into(), ToString::to_string);
        let text = |stream: String, bytes: Vec<u8>| Text {
            stream: Some(stream),
            ..Text::new(&result.name, Role::Output, &bytes, OUTPUT_KEPT)
        };
        let printed = failure.output.printed().map(|bytes| text("standard output".into(), bytes));
        Some(std::iter::once(text(stream, failure.output.judged()?)).chain(printed))
    });
    texts.flatten().collect()
}
