//! Packs an assignment's test files with their list, which a kit has in place of the reference.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use toml::Table;

use crate::course::Assignment;
use crate::plan::Plan;
use crate::store::files::Files;
use crate::unit_tests::files::{TestFile, TestList, Tests};
use crate::unit_tests::framework::Framework;

const FOLDER: &str = ".grader/tests";
const LIST: &str = ".list.json";

/// The test files that the plan builds.
pub fn files_of<'a>(tests: Option<&'a Tests>, plan: &Plan) -> Vec<&'a TestFile> {
    let is_used = |file: &&TestFile| {
        plan.targets.iter().flat_map(|target| &target.driver).any(|driver| driver.code.path == file.path)
    };
    tests.iter().flat_map(|tests| &tests.files).filter(is_used).collect()
}

/// The kit's files for the tests in `packed`.
pub fn files(list: &TestList, packed: &[&TestFile]) -> Result<Files> {
    let mut list = list.clone();
    list.defines.retain(|name| packed.iter().any(|file| file.mentions(name)));
    list.tests.retain(|test| packed.iter().any(|file| file.path == test.file));
    let all = packed.iter().flat_map(|file| file.files.iter().chain(&file.shared));
    let mut files: Files = all.map(|(path, bytes)| (format!("{FOLDER}/{path}"), bytes.clone())).collect();
    files.insert(format!("{FOLDER}/{LIST}"), serde_json::to_vec_pretty(&list)?);
    Ok(files)
}

/// Points the course's `tests` table at those files.
pub fn rewrite(table: &mut Table, packed: &[&TestFile]) {
    let paths =
        |hidden: bool| packed.iter().filter(|file| file.hidden == hidden).map(|file| file.path.as_str()).collect();
    let support = |hidden: bool| -> BTreeSet<&str> {
        let files = packed.iter().filter(|file| file.hidden == hidden);
        files
            .flat_map(|file| file.files.keys().chain(file.shared.keys()).filter(|path| **path != file.path))
            .map(String::as_str)
            .collect()
    };
    let lists: [(&str, Vec<&str>); 4] = [
        ("visible", paths(false)),
        ("hidden", paths(true)),
        ("support", support(false).into_iter().collect()),
        ("hidden_support", support(true).difference(&support(false)).copied().collect()),
    ];
    table.retain(|key, _| key == "framework");
    table.extend([("folder", FOLDER), ("list", LIST)].map(|(key, path)| (key.into(), path.into())));
    table.extend(
        lists.into_iter().filter(|(_, paths)| !paths.is_empty()).map(|(key, paths)| (key.into(), paths.into())),
    );
}

/// The frameworks that a kit with these test files names.
pub fn frameworks<'a>(assignment: &'a Assignment, packed: &[&'a TestFile]) -> impl Iterator<Item = &'a Arc<Framework>> {
    packed.iter().map(|file| &file.framework).chain(assignment.student_tests.iter().map(|own| &own.framework))
}
