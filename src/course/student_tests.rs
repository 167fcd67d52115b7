//! Reads an assignment's `student_tests`, and makes a program of each fault.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::tree::Tree;
use super::unit_tests::find;
use crate::intake::library::{outline, test_patterns};
use crate::intake::{HandIn, OwnTests, Rules, TestRules, fold_name};
use crate::model::language::Language;
use crate::store::files::{Files, lies_in};
use crate::student_tests::{StudentTests, Subject};
use crate::text::phrases::list;
use crate::unit_tests::files::Tests;
use crate::unit_tests::framework::Framework;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StudentTestKeys {
    framework: String,
    files: Vec<String>,
    /// It is empty in a students' kit, which only keeps the tests out of the program.
    faults: PathBuf,
    /// It takes the place of the assignment's.
    reference: Option<PathBuf>,
    #[serde(default)]
    all_must_pass: bool,
}

impl StudentTestKeys {
    pub fn secret_paths(&self) -> impl Iterator<Item = PathBuf> {
        [&self.faults].into_iter().chain(&self.reference).filter(|path| !path.as_os_str().is_empty()).cloned()
    }

    /// `rules` and `tests` are the assignment's, and `languages` all of the course's, with the assignment's flags.
    pub fn read(
        &self,
        tree: &Tree,
        (frameworks, languages): (&[Arc<Framework>], &[Language]),
        (rules, tests): (&Rules, Option<&Tests>),
        reference: Option<&Path>,
    ) -> Result<StudentTests> {
        ensure!(!self.files.is_empty(), "`files` is empty; say how the tests are named, as in files = [\"test_*.py\"]");
        test_patterns(&self.files).context("mend `files`")?;
        // Students may write for either version of JUnit, and our harness for the newer runs both.
        let framework = find(frameworks, if self.framework == "junit" { "junit5" } else { &self.framework })?.clone();
        let language = framework.language_among(languages)?;
        let is_source = |name: &&String| language.extensions.iter().any(|own| name.ends_with(&format!(".{own}")));
        let mut own = OwnTests {
            patterns: self.files.clone(),
            extensions: language.extensions.clone(),
            companions: framework.companions.iter().filter(is_source).cloned().collect(),
            solution_stems: Default::default(),
        };
        let mut rules = Rules { languages: vec![language.clone()], is_library: true, ..rules.clone() };
        rules.tests = TestRules::new(std::iter::empty(), framework.reserved.clone(), framework.test_pattern.clone());
        rules.tests.own = Some(own.clone());

        let programs = self.programs(tree, self.reference.as_deref().or(reference), &rules)?;
        if let Some(Subject { opened, .. }) = programs.first() {
            let stem = |path: &String| Some(fold_name(Path::new(path).file_stem()?.to_str()?));
            own.solution_stems = opened.files.keys().filter_map(stem).collect();
            rules.tests.reference = outline(opened, &rules, |_| true);
            rules.tests.own = Some(own);
        }

        // What helps the course's visible tests is there for the student's too.
        let visible = tests.iter().flat_map(|tests| &tests.files).filter(|file| !file.hidden);
        let given =
            visible.flat_map(|file| file.files.iter().chain(&file.shared).filter(|(path, _)| **path != file.path));
        let provided = rules.provided.iter().filter(|file| framework.shares(&file.name));
        let all = given.chain(provided.map(|file| (&file.name, &file.bytes)));
        let (shared, support) =
            all.map(|(path, bytes)| (path.clone(), bytes.clone())).partition(|(path, _)| framework.shares(path));
        let all_must_pass = self.all_must_pass;
        Ok(StudentTests::new(framework, rules, programs, (shared, support), all_must_pass))
    }

    /// The reference, and then each fault laid over it.
    fn programs(&self, tree: &Tree, reference: Option<&Path>, rules: &Rules) -> Result<Vec<Subject>> {
        let faults = &self.faults;
        if faults.as_os_str().is_empty() && reference.is_none() {
            return Ok(Vec::new());
        }
        let reference = reference
            .context("faults are laid over a right solution; name one with `reference = { source = \"PATH\" }`")?;
        let (place, source) = (tree.locate(faults), tree.locate(reference));
        ensure!(!lies_in(&place, &source), "{} lies in the reference; move it out", place.display());
        let right = match reference.file_name().filter(|_| !source.is_dir()) {
            Some(name) => [(name.to_string_lossy().into_owned(), tree.read(reference)?)].into(),
            None => files_under(tree, reference)?,
        };
        let mut changes: BTreeMap<String, Files> = BTreeMap::new();
        for (path, bytes) in files_under(tree, faults)? {
            // A loose file, such as a README, is no fault.
            if let Some((name, inner)) = path.split_once('/') {
                changes.entry(name.into()).or_default().insert(inner.into(), bytes);
            }
        }
        ensure!(
            !changes.is_empty(),
            "{} holds no fault. Give each a folder there, with the files of the reference that it changes",
            place.display()
        );

        let open = |title: String, fault: Option<String>, files: Files| {
            let opened = HandIn::of_files(&files).open(rules)?;
            opened.program.clone().with_context(|| format!("{title} holds no program beside its tests"))?;
            anyhow::Ok(Subject { title, fault, files, opened })
        };
        let mut programs = vec![open(format!("the reference {}", source.display()), None, right.clone())?];
        for (name, files) in changes {
            let title = format!("the fault {}", place.join(&name).display());
            let replaces_any = files.keys().any(|path| right.contains_key(path));
            let fault = open(title, Some(name), right.clone().into_iter().chain(files).collect())?;
            let (own, first) = (&fault.opened, &programs[0].opened);
            ensure!(
                replaces_any && (&own.files, &own.program) != (&first.files, &first.program),
                "{} changes nothing of the reference, so no test could catch it. Put a changed copy there of one of {}",
                fault.title,
                list(right.keys())
            );
            programs.push(fault);
        }
        Ok(programs)
    }
}

pub fn files_under(tree: &Tree, folder: &Path) -> Result<Files> {
    let paths = tree.list(folder)?.into_iter().filter(|path| path.iter().all(|part| part != "__pycache__"));
    paths.map(|path| Ok((path.to_string_lossy().into_owned(), tree.read(&folder.join(&path))?))).collect()
}
