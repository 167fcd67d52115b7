//! Packs one assignment as a small course of its own, with stored answers in place of the reference.

mod configuration;
mod destination;
mod gradescope;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use askama::Template;

use crate::course::cases::{self, Case};
use crate::course::{self, Assignment, Course, Tree};
use crate::intake;
use crate::judge::Compare;
use crate::model::language::Language;
use crate::store::files::{self, Files};
use crate::text::escape::shell_word;

/// A hidden folder is never read as part of a submission, so `grader check ASSIGNMENT .` works beside these.
const PROVIDED: &str = ".grader/provided";
const CHECKER: &str = ".grader/checker";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Audience {
    /// A folder to run `grader check` in, with the visible cases only
    Students,
    /// An autograder zip, with every case
    Gradescope,
}

pub struct Kit {
    audience: Audience,
    files: Files,
    /// The course's own folder of cases, which a kit must not land in.
    cases_folder: Option<PathBuf>,
    pub warnings: Vec<String>,
}

#[derive(Template)]
#[template(path = "kits/README.md")]
struct Instructions<'a> {
    name: &'a str,
    /// As words of a command.
    assignment: &'a str,
    case: &'a str,
    folder: Option<&'a str>,
    required: String,
    enforced: String,
    can_hunt: bool,
}

impl Kit {
    /// `cases` are those that the audience may have.
    pub fn pack(
        course: &Course,
        assignment: &Assignment,
        mode: Compare,
        cases: &[Case],
        audience: Audience,
    ) -> Result<Self> {
        let is_on_disk = assignment.tree != Tree::BuiltIn;
        let cases_folder = is_on_disk.then(|| assignment.tree.locate(&assignment.cases));
        let mut kit = Self { audience, files: Files::new(), cases_folder, warnings: Vec::new() };
        cases.iter().for_each(|case| kit.add_case(&assignment.name, case));
        for file in &assignment.rules.provided {
            kit.add(format!("{PROVIDED}/{}", file.name), file.bytes.as_slice());
        }
        let checker_language = kit.add_checker(course, assignment)?;
        let is_needed = |language: &&Language| {
            checker_language.as_ref() == Some(&language.name)
                || assignment.rules.languages.iter().any(|allowed| allowed.name == language.name)
        };
        let languages: Vec<&Language> = course.languages.iter().filter(is_needed).collect();
        for path in languages.iter().flat_map(|language| &language.paths) {
            kit.warnings
                .push(format!("{} of `paths` is not packed; it must exist wherever the kit is used", path.display()));
        }
        kit.add(course::FILE_NAME, configuration::text(course, assignment, &languages, mode, audience)?);
        match audience {
            Audience::Students => kit.add_for_students(assignment, cases)?,
            Audience::Gradescope => kit.files.extend(gradescope::files(&assignment.name, &languages)?),
        }
        Ok(kit)
    }

    fn add(&mut self, path: impl Into<String>, bytes: impl Into<Vec<u8>>) {
        self.files.insert(path.into(), bytes.into());
    }

    fn add_case(&mut self, assignment: &str, case: &Case) {
        // The course has vouched for these bytes, and a kit has no reference to do so again.
        let settings = case.settings_text() + "verbatim = true\n";
        let files = [
            (cases::INPUT, &case.input[..]),
            (cases::EXPECTED, &case.expected),
            (cases::SETTINGS, settings.as_bytes()),
        ];
        for (name, bytes) in files {
            self.add(format!("cases/{assignment}/{}/{name}", case.name), bytes);
        }
    }

    /// Takes only the files that its build reads, and returns its language.
    fn add_checker(&mut self, course: &Course, assignment: &Assignment) -> Result<Option<String>> {
        let Some(checker) = &assignment.checker else { return Ok(None) };
        let path = assignment.tree.locate(&checker.source);
        if self.audience == Audience::Students {
            refuse_secrets_in(&path, course)?;
            self.warnings.push(format!("students can read the source of the checker {} in the kit", path.display()));
        }
        let opened = intake::read_one(&path)?.open(&assignment.tool_rules)?;
        opened.files.into_iter().for_each(|(name, bytes)| self.add(format!("{CHECKER}/{name}"), bytes));
        let sources =
            opened.program.ok().with_context(|| format!("the checker {} holds no program", path.display()))?;
        Ok(Some(sources.language))
    }

    fn add_for_students(&mut self, assignment: &Assignment, cases: &[Case]) -> Result<()> {
        let rules = &assignment.rules;
        let folder = rules.folder.as_deref();
        let is_plain = |name: &&str| Path::new(name).file_name().is_some_and(|own| own == *name);
        let start = folder.filter(is_plain).map(|name| format!("{name}/")).unwrap_or_default();
        let enforced: Vec<&str> = rules.provided.iter().filter(|file| file.replace).map(|file| &*file.name).collect();
        let instructions = Instructions {
            name: &assignment.name,
            assignment: &shell_word(&assignment.name),
            case: &shell_word(cases.first().map_or("", |case| &case.name)),
            folder,
            required: rules.required.join(", "),
            enforced: enforced.join(", "),
            can_hunt: configuration::can_hunt(assignment),
        };
        self.add("README.md", instructions.render()? + "\n");
        for file in &rules.provided {
            self.files.entry(format!("{start}{}", file.name)).or_insert_with(|| file.bytes.clone());
        }
        Ok(())
    }
}

fn refuse_secrets_in(checker: &Path, course: &Course) -> Result<()> {
    for secret in course.kept_from_students() {
        ensure!(
            !secret.exists() || !files::lies_in(&secret, checker),
            "students would get {} with the checker {}; give the checker a file or folder of its own",
            secret.display(),
            checker.display()
        );
    }
    Ok(())
}
