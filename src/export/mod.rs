//! Packs one assignment as a small course of its own, with stored answers in place of the reference.

mod carried;
mod configuration;
mod container;
mod destination;
mod project;
mod secrets;
mod student_tests;
mod unit_tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use askama::Template;

pub use container::Container;

use self::unit_tests::frameworks;
use crate::course::cases::StoredCase;
use crate::course::{self, Assignment, CourseProgram, KIT_CHECKER, KIT_INTERACTORS, Tree};
use crate::diagnose::Depth;
use crate::intake;
use crate::model::language::Language;
use crate::model::step::Network;
use crate::plan::Plan;
use crate::sandbox::is_system_path;
use crate::score::policy::Policy;
use crate::session::{Grader, Session, UnitTests};
use crate::store::files::Files;
use crate::suites::TestSuite;
use crate::text::escape::shell_word;
use crate::unit_tests::files::TestFile;

/// A hidden folder is never read as part of a submission, so `grader check ASSIGNMENT .` works beside these.
const OWN_FOLDER: &str = ".grader/";
const WORKFLOW: &str = ".github/workflows/check.yml";
const LINT: &str = ".grader/lint";
const PROVIDED: &str = ".grader/provided";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Audience {
    /// A folder to run `grader check` in, with the visible cases only
    Students,
    /// An autograder zip, with every case
    Gradescope,
}

/// What the command line adds to a kit.
pub struct Options {
    pub with_grader: bool,
    /// The workflow runs the kit's own grader, so it needs `with_grader`.
    pub with_workflow: bool,
    pub container: Container,
}

pub struct Kit {
    audience: Audience,
    files: Files,
    /// Those of `files` that are executable.
    programs: BTreeSet<String>,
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
    has_case_folders: bool,
    test_files: String,
    packages: String,
    jdk: Option<u32>,
    own_setup: Option<&'a str>,
    options: &'a Options,
    /// Each language that needs packages, with those.
    toolchains: Vec<(&'a str, String)>,
}

impl Kit {
    /// The grader's cases are those that the audience may have.
    pub fn pack(grader: &Grader<'_>, listed: &UnitTests, audience: Audience, options: &Options) -> Result<Self> {
        let (Session { course, assignment, .. }, cases) = (grader.session, &grader.stored);
        let is_on_disk = assignment.tree != Tree::BuiltIn;
        let cases_folder = is_on_disk.then(|| assignment.tree.locate(&assignment.cases));
        let mut kit =
            Self { audience, files: Files::new(), programs: BTreeSet::new(), cases_folder, warnings: Vec::new() };
        let interactors: Vec<&CourseProgram> = grader.session.suite.interactors().into_iter().collect();
        kit.add_cases(&assignment.name, cases, &interactors)?;
        let tests = unit_tests::files_of(assignment.tests.as_ref(), &grader.plan);
        if !tests.is_empty() {
            kit.files.extend(unit_tests::files(&listed.list, &tests)?);
        }
        let is_planned = |(suite, _): &(&TestSuite, _)| grader.plan.cases.iter().any(|case| suite.has(case));
        let suites: Vec<_> = assignment.suites.iter().zip(&listed.suite_lists).filter(is_planned).collect();
        for (path, bytes, is_program) in
            assignment.project.as_ref().map_or(Ok(Vec::new()), |own| project::files(own, &suites))?
        {
            kit.programs.extend(is_program.then(|| path.clone()));
            kit.add(path, bytes);
        }
        for file in &assignment.rules.provided {
            kit.add(format!("{PROVIDED}/{}", file.name), file.bytes.as_slice());
        }
        for (name, bytes) in assignment.lint.iter().flat_map(|lint| &lint.files) {
            kit.add(format!("{LINT}/{name}"), bytes.as_slice());
        }
        let is_used = |named: &&&CourseProgram| {
            assignment.run_keys.interactor.as_ref() == Some(**named)
                || cases.iter().any(|stored| stored.step.run.input.interactor() == Some(**named))
        };
        let judges =
            interactors.iter().filter(is_used).map(|named| ("interactor", *named, in_kit(named, &interactors).source));
        let judges = assignment.checker.iter().map(|named| ("checker", named, KIT_CHECKER.into())).chain(judges);
        let judge_languages = judges
            .map(|(role, named, folder)| kit.add_judge(assignment, role, named, &folder))
            .collect::<Result<Vec<_>>>()?;
        let is_needed = |language: &&Language| {
            judge_languages.contains(&language.name)
                || frameworks(assignment, &tests).any(|framework| framework.language == language.name)
                || grader.session.rules.languages.iter().any(|allowed| allowed.name == language.name)
        };
        let languages: Vec<&Language> = course.languages.iter().filter(is_needed).collect();
        let framework_paths = frameworks(assignment, &tests)
            .take(1)
            .flat_map(|framework| &framework.paths)
            .filter(|path| !is_system_path(path));
        for path in languages.iter().flat_map(|language| &language.paths).chain(framework_paths) {
            kit.warnings
                .push(format!("{} of `paths` is not packed; it must exist wherever the kit is used", path.display()));
        }
        if assignment.lint.is_some() && assignment.kit_setup.is_none() && assignment.project.is_none() {
            kit.warnings.push("the linter is not packed; give the line that installs it as `kit_setup`".into());
        }
        let (mut memory_limits, jdk) = (Vec::new(), carried::jdk_release(&languages, grader.runner.builder));
        match audience {
            Audience::Students => {
                kit.add_for_students(grader, &languages, &tests, jdk, options)?;
                secrets::refuse_any(&kit.files, grader)?;
            }
            Audience::Gradescope => {
                memory_limits = options.container.memory_limits(grader, &languages, &mut kit.warnings)?;
                if grader.plan.origins().iter().any(|origin| origin.step.run.network == Network::Loopback) {
                    let warning = "a loopback needs sandbox level 1, which a container may not allow. The autograder \
                                   then grades no one, so try it with a solution before students do";
                    kit.warnings.push(warning.into());
                }
                kit.add_for_gradescope(&grader.plan, options.container);
                kit.add_reference(grader)?;
                kit.files.extend(assignment.student_tests.iter().flat_map(student_tests::files));
            }
        }
        kit.add(
            course::FILE_NAME,
            configuration::text(grader.session, &languages, &tests, &suites, audience, &memory_limits)?,
        );
        if audience == Audience::Gradescope || options.with_grader {
            kit.add_carried(carried::files(assignment, &languages, jdk, &packages(assignment, &tests))?);
        }
        Ok(kit)
    }

    fn add(&mut self, path: impl Into<String>, bytes: impl Into<Vec<u8>>) {
        self.files.insert(path.into(), bytes.into());
    }

    fn add_carried(&mut self, files: Vec<(String, Vec<u8>)>) {
        let folder = if self.audience == Audience::Students { OWN_FOLDER } else { "" };
        for (path, bytes) in files {
            self.programs.extend(carried::is_program(&path).then(|| format!("{folder}{path}")));
            self.add(format!("{folder}{path}"), bytes);
        }
        if self.audience == Audience::Students && !carried::IS_STATIC {
            self.warnings.push(
                "this grader is not static, so on an older Linux students must run .grader/setup.sh before it starts. \
                 To spare them that, export with a release's grader, or with one from scripts/build-static"
                    .into(),
            );
        }
    }

    fn add_for_gradescope(&mut self, plan: &Plan, container: Container) {
        self.programs.insert("run_autograder".into());
        self.add("run_autograder", include_str!("../../templates/kits/run_autograder"));
        self.add("prove.sh", include_str!("../../templates/kits/prove.sh"));
        self.add("time.txt", format!("{}\n", humantime::format_duration(container.grading_time())));
        self.warnings.extend(container.time_warning(plan));
    }

    /// The zip proves itself on the reference before it scores anyone, so that must pass here as a submission.
    fn add_reference(&mut self, grader: &Grader<'_>) -> Result<()> {
        let Assignment { tree, .. } = &grader.session.assignment;
        let Some(source) = grader.session.assignment.reference_source() else { return Ok(()) };
        let results =
            grader.grade(&[intake::read_one(&tree.locate(source))?], &Policy::default(), Depth::None, &|_| {});
        if results.students.iter().any(|reference| reference.passed() < results.cases.len()) {
            self.warnings.push(format!(
                "the reference does not pass as a submission, so the zip cannot find out whether Gradescope's machine \
                 lacks something. `grader check {} {}` shows why",
                shell_word(&grader.session.assignment.name),
                shell_word(&tree.locate(source).to_string_lossy())
            ));
            return Ok(());
        }
        let alone =
            source.file_name().filter(|_| tree.locate(source).is_file()).map(|name| (name.into(), source.to_owned()));
        for (name, path) in tree.list(source)?.into_iter().map(|name| (name.clone(), source.join(name))).chain(alone) {
            self.add(format!("reference/{}", name.display()), tree.read(&path)?);
        }
        Ok(())
    }

    fn add_cases(&mut self, assignment: &str, cases: &[StoredCase], interactors: &[&CourseProgram]) -> Result<()> {
        let mut cases = cases.to_vec();
        for stored in &mut cases {
            // The course has vouched for these bytes, and a kit has no reference to do so again.
            stored.verbatim = true;
            stored.extras.keys.interactor.iter_mut().for_each(|named| *named = in_kit(named, interactors));
            for (path, data) in stored.as_files()? {
                self.add(format!("cases/{assignment}/{}/{path}", stored.case.name), &*data);
            }
        }
        for job in cases.chunk_by(StoredCase::shares_folder) {
            StoredCase::list_of(job)?
                .into_iter()
                .for_each(|(path, text)| self.add(format!("cases/{assignment}/{path}"), text));
        }
        Ok(())
    }

    /// Takes only the files that the build of a checker or an interactor reads, and returns its language.
    fn add_judge(
        &mut self,
        assignment: &Assignment,
        role: &str,
        named: &CourseProgram,
        folder: &Path,
    ) -> Result<String> {
        let path = assignment.tree.locate(&named.source);
        if self.audience == Audience::Students {
            self.warnings.push(format!("students can read the source of the {role} {} in the kit", path.display()));
        }
        let opened = intake::read_one(&path)?.open(&assignment.tool_rules)?;
        opened.files.into_iter().for_each(|(name, bytes)| self.add(format!("{}/{name}", folder.display()), bytes));
        Ok(opened.program.ok().with_context(|| format!("the {role} {} holds no program", path.display()))?.language)
    }

    fn add_for_students(
        &mut self,
        grader: &Grader<'_>,
        languages: &[&Language],
        tests: &[&TestFile],
        jdk: Option<u32>,
        options: &Options,
    ) -> Result<()> {
        let (assignment, rules) = (&grader.session.assignment, &grader.session.rules);
        let folder = rules.folder.as_deref();
        let is_plain = |name: &&str| Path::new(name).file_name().is_some_and(|own| own == *name);
        let start = folder.filter(is_plain).map(|name| format!("{name}/")).unwrap_or_default();
        let enforced: Vec<&str> = rules.provided.iter().filter(|file| file.replace).map(|file| &*file.name).collect();
        let toolchains = languages.iter().map(|language| (&*language.name, carried::packages_for(language)));
        let instructions = Instructions {
            name: &assignment.name,
            assignment: &shell_word(&assignment.name),
            case: &shell_word(grader.plan.cases.first().map_or("", |case| &case.name)),
            folder,
            required: rules.required.join(", "),
            enforced: enforced.join(", "),
            can_hunt: configuration::can_hunt(assignment),
            has_case_folders: !grader.stored.is_empty(),
            test_files: tests.iter().map(|file| file.path.as_str()).collect::<Vec<_>>().join(", "),
            packages: packages(assignment, tests),
            jdk,
            own_setup: assignment.kit_setup.as_deref().map(str::trim),
            options,
            toolchains: toolchains.filter(|(_, packages)| !packages.is_empty()).collect(),
        };
        self.add("README.md", instructions.render()? + "\n");
        self.add(".gitattributes", include_str!("../../templates/kits/gitattributes"));
        if options.with_workflow {
            self.add(WORKFLOW, include_str!("../../templates/kits/check.yml"));
        }
        for file in &rules.provided {
            self.files.entry(format!("{start}{}", file.name)).or_insert_with(|| file.bytes.clone());
        }
        for (path, bytes) in
            rules.submit.iter().filter(|submit| submit.folder.is_empty()).flat_map(|submit| &submit.starter_files)
        {
            if assignment.project.as_ref().is_some_and(|project| project.solved.is_empty()) {
                self.files.entry(path.clone()).or_insert_with(|| bytes.clone());
            }
        }
        // These copies are for reading, and for running the tests in an editor.
        for (path, bytes) in tests.iter().flat_map(|file| file.files.iter().chain(&file.shared)) {
            self.files.entry(path.clone()).or_insert_with(|| bytes.clone());
        }
        Ok(())
    }
}

/// How a kit names one of the assignment's interactors.
fn in_kit(named: &CourseProgram, all: &[&CourseProgram]) -> CourseProgram {
    let number = all.iter().position(|other| *other == named).unwrap_or_default() + 1;
    CourseProgram { source: Path::new(KIT_INTERACTORS).join(number.to_string()), args: named.args.clone() }
}

/// The Debian packages that the test frameworks and the check for leaks need, with spaces between.
fn packages(assignment: &Assignment, tests: &[&TestFile]) -> String {
    let for_leaks = if assignment.leak_penalty.is_some() { " valgrind" } else { "" };
    let packages: BTreeSet<&str> =
        frameworks(assignment, tests).flat_map(|framework| &framework.packages).map(String::as_str).collect();
    (Vec::from_iter(packages).join(" ") + for_leaks).trim().into()
}
