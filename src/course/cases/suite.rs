//! All the cases of one assignment.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::folder::CasesFolder;
use super::placeholders::{self, Placeholder};
use super::resolve::{Answers, Defaults};
use super::stored::{EXPECTED, Extras, INPUT, StoredCase};
use super::{leftovers, list, own_folder, pairs, run_files, talk};
use crate::course::assignment::Assignment;
use crate::model::comparison::Compare;
use crate::model::data::Data;
use crate::model::notice::Notice;
use crate::model::step::Stream;
use crate::model::talk::CourseProgram;
use crate::text::pattern::pattern;
use crate::text::phrases::indented_list;

pub struct Suite {
    /// They are in the order in which they are run and shown. There may be none.
    pub cases: Vec<StoredCase>,
    pub defaults: Defaults,
    pub notices: Vec<Notice>,
}

impl Suite {
    /// `forced_mode` is that of `--compare`.
    pub fn read(assignment: &Assignment, forced_mode: Option<Compare>) -> Result<Self> {
        ensure!(
            forced_mode.is_none() || assignment.checker.is_none(),
            "{} has a checker, which decides alone what passes; leave out --compare",
            assignment.name
        );
        let (mut folder, mut defaults) = (CasesFolder::list(assignment)?, Defaults::new(assignment, forced_mode));
        let (kattis_root, mut notices) = (pairs::narrow_to_kattis_data(&mut folder), Vec::new());
        let keys = &mut defaults.keys;
        if kattis_root.is_some()
            && assignment.checker.is_none()
            && keys.interactor.is_none()
            && keys.compare.is_none()
            && keys.tolerance.is_none()
        {
            let how = if keys.kattis_flags.is_some() { "as its problem.yaml says" } else { "by tokens" };
            keys.compare = keys.kattis_flags.is_none().then_some(Compare::Tokens);
            let note =
                format!("The cases are in the Kattis layout, so outputs are compared {how}; `compare` changes that");
            notices.extend(forced_mode.is_none().then_some(Notice::Note(note)));
        }

        let mut given = if kattis_root.is_some() { pairs::take_kattis_files(&mut folder)? } else { BTreeMap::new() };
        let mut drafts = list::read(&mut folder, &defaults)?;
        drafts.extend(own_folder::read(&mut folder, &defaults)?);
        drafts.extend(run_files::read(&mut folder)?);
        drafts.extend(pairs::read(&mut folder, &defaults)?);
        let strays = leftovers::strays(&folder);
        ensure!(
            strays.is_empty(),
            "these files look like part of a case, but belong to none:\n{}\nA case is a folder with {INPUT} and {EXPECTED}, \
             inputN.txt with ansN.txt, or NAME.in with NAME.ans. A folder needs no {INPUT} if its case.toml has `args`, \
             even `args = []`. Mend the names, or move the files away.",
            indented_list(&strays)
        );
        for draft in &mut drafts {
            draft.extras.files.extend(given.remove(Path::new(&draft.name)).unwrap_or_default());
            if let Some(inside) = kattis_root.and_then(|root| Path::new(&draft.name).strip_prefix(root).ok()) {
                draft.name = inside.to_string_lossy().into_owned();
            }
        }
        if let Some(package) = &assignment.package {
            notices.extend(package.warnings.iter().cloned().map(Notice::Warning));
            for draft in &mut drafts {
                package.cases.get(&draft.name).into_iter().for_each(|keys| draft.keys = keys.clone());
            }
        }
        drafts.sort_by(|one, other| one.name.cmp(&other.name));
        if let Some([one, other]) = drafts.windows(2).find(|pair| pair[0].name == pair[1].name) {
            bail!("{} and {} are both the case {}; rename one", one.origin, other.origin, one.name);
        }
        let mut cases = drafts.into_iter().map(|draft| draft.finish(&defaults)).collect::<Result<Vec<_>>>()?;
        folder.warnings.extend(talk::arrange(&mut cases)?);
        cases.iter().try_for_each(|stored| require_program(stored, assignment))?;

        let unused = leftovers::unused(&folder);
        notices.extend(folder.warnings.into_iter().map(Notice::Warning));
        notices.extend((!unused.is_empty()).then(|| {
            Notice::Warning(format!(
                "these files look like part of a case, but nothing uses them:\n{}\nA program gets NAME.txt or NAME7.txt \
                 through {{NAME}} in `args`, and other files from its case's folder files/.",
                indented_list(&unused)
            ))
        }));
        Ok(Self { cases, defaults, notices })
    }

    /// What a generated case has beside its input, and which streams it judges. That is known where the input is all
    /// that varies: among the cases that have nothing of their own, or else among all.
    pub fn template(&self, assignment: &Assignment) -> Result<(Extras, Answers)> {
        let is_fed = |stored: &&StoredCase| {
            stored.sequence.is_none() && stored.step.run.input.turns().is_empty() && stored.extras.keys.main.is_none()
        };
        let cases = || self.cases.iter().filter(is_fed);
        ensure!(
            (self.cases.is_empty() || cases().next().is_some()) && self.defaults.keys.dialogue.is_none(),
            "each case of {} is a dialogue, a step of a sequence or a question with a `main` of its own, and a generator \
             makes only an input for one run of one program",
            assignment.name
        );
        let like = cases().find(|stored| stored.extras == Extras::default());
        let shared = cases().next().filter(|first| cases().all(|other| other.extras == first.extras));
        let (like, name) = (like.or(shared), &assignment.name);
        ensure!(
            like.is_some() || cases().next().is_none(),
            "the cases of {name} differ in their arguments, commands or files, and a generator makes only an input. New \
             cases can be generated only where the input is all that varies"
        );
        let extras = like.map(|stored| stored.extras.clone()).unwrap_or_default();
        let keys = extras.keys.over(&self.defaults.keys);
        let mode = self.defaults.comparison(&keys).mode;
        ensure!(
            !mode.is_search(),
            "{name} compares by `{mode}`, and a reference cannot say what to find in a new case's output"
        );
        let lacks_file = |found: &Placeholder<'_>| {
            found.needs_file
                && !["input", "output"].contains(&found.name)
                && !extras.named_inputs.contains_key(found.name)
        };
        if let Some(found) = placeholders::find(&keys).into_iter().find(lacks_file) {
            bail!("each case of {name} needs a file for {{{}}}, and a generator makes only an input", found.name);
        }
        // A stream that only some cases judge may not be written for a new input.
        let alike =
            || self.cases.iter().filter(|stored| stored.extras == extras).map(|stored| &stored.step.run.collect);
        let mut answers = Answers::default();
        for stream in alike().take(1).flatten().filter(|stream| alike().all(|judged| judged.contains(stream))) {
            match stream {
                Stream::Stderr => answers.stderr = Some(Data::default()),
                Stream::File(name) => _ = answers.files.insert(name.clone(), Data::default()),
                Stream::Stdout | Stream::OutputFile(_) => {}
            }
        }
        Ok((extras, answers))
    }

    /// Those of the cases, and the one that a generated case would have.
    pub fn interactors(&self) -> BTreeSet<&CourseProgram> {
        let own = self.cases.iter().filter_map(|stored| stored.step.run.input.interactor());
        own.chain(&self.defaults.keys.interactor).collect()
    }

    /// For a hunt, which varies a program's input.
    pub fn require_inputs(&self, assignment: &Assignment) -> Result<()> {
        let has_only_tests = self.cases.is_empty() && (assignment.tests.is_some() || assignment.project.is_some());
        ensure!(
            !has_only_tests,
            "{} has only unit tests or suites, and a hunt needs a program that reads an input",
            assignment.name
        );
        Ok(())
    }

    fn is_empty(&self, assignment: &Assignment) -> bool {
        self.cases.is_empty()
            && assignment.tests.is_none()
            && assignment.student_tests.as_ref().is_none_or(|own| own.cases.is_empty())
            && assignment.suites.is_empty()
    }

    /// Whether rules alone decide the score. Cases that are lost or not yet made must not give everyone full points.
    pub fn is_only_read(&self, assignment: &Assignment) -> bool {
        self.is_empty(assignment) && assignment.has_rules() && !assignment.expects_cases
    }

    /// For work that is pointless without a case.
    pub fn require_cases(&self, assignment: &Assignment) -> Result<()> {
        ensure!(
            !self.is_empty(assignment) || self.is_only_read(assignment),
            "{} holds no case. Add a folder with an {INPUT} there, point `cases` at another folder, or run `grader generate`",
            assignment.tree.locate(&assignment.cases).display()
        );
        Ok(())
    }
}

/// A command that starts the student's program by a wrong name would give every student the same verdict.
fn require_program(stored: &StoredCase, assignment: &Assignment) -> Result<()> {
    let (run, languages) = (&stored.step.run, &assignment.rules.languages);
    ensure!(
        run.command.is_some() || assignment.project.is_none(),
        "{}: a case of a `project` needs a `command`, since no program is sought there. Give it one, or set the default in {}",
        stored.origin,
        assignment.configuration
    );
    if let Some(main) = &run.main {
        let extension = Path::new(main).extension().unwrap_or_default();
        ensure!(
            assignment.project.is_none(),
            "{}: no program is sought in a `project`; leave out `main`, and name the file in `command`",
            stored.origin
        );
        ensure!(
            languages
                .iter()
                .flat_map(|language| &language.extensions)
                .any(|known| extension.eq_ignore_ascii_case(known)),
            "{}: `main` is {main}, and no language of the assignment has that ending. Mend the name, or add a table \
             [languages.NAME] to {}",
            stored.origin,
            assignment.configuration
        );
    }
    if assignment.project.is_some() {
        return Ok(());
    }
    let start = format!("./{}", run.program);
    let may_make_others = languages.iter().any(|language| !language.markers.is_empty());
    // A name with an extension may be one of the student's scripts.
    let others = run.shell_lines().flat_map(|line| pattern!(r"(?:^|[;&|(])\s*\./([\w-]+)(?:\s|$)").captures_iter(line));
    let starts_another = others.into_iter().any(|found| !run.files.contains_key(&found[1]));
    ensure!(
        may_make_others || run.starts_program() || !starts_another,
        "{}: the command never starts the student's program, which is {start} there. Write that, or give the program the \
         name that the command uses, with program = \"NAME\" in {}",
        stored.origin,
        assignment.configuration
    );
    Ok(())
}
