//! Packs a course's project, and its suites with their lists, which a kit has in place of the reference.

use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};
use walkdir::WalkDir;

use crate::model::project::Project;
use crate::suites::{SuiteList, TestSuite};

const PROJECT: &str = ".grader/project";
const SUITES: &str = ".grader/suites";

/// Each has its path in the kit, its contents, and whether it is executable.
pub fn files(project: &Project, suites: &[(&TestSuite, &SuiteList)]) -> Result<Vec<(String, Vec<u8>, bool)>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(&project.folder).into_iter().filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.path().strip_prefix(&project.folder)?.to_string_lossy());
        ensure!(
            entry.depth() == 0 || !entry.file_type().is_symlink(),
            "a kit cannot hold the link {}. Put a copy in its place, or have `setup` make it",
            path.display()
        );
        if path.is_file() && !project.solved.iter().any(|solved| *solved == name) {
            let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            files.push((format!("{PROJECT}/{name}"), bytes, path.metadata()?.mode() & 0o100 != 0));
        } else if path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            files.push((format!("{PROJECT}/{name}/.gitkeep").replace("//", "/"), Vec::new(), false));
        }
    }
    for (TestSuite { name, files: own, .. }, list) in suites {
        files.push((format!("{SUITES}/{name}/list.json"), serde_json::to_vec_pretty(list)?, false));
        files.extend(own.iter().map(|(path, data)| (format!("{SUITES}/{name}/files/{path}"), data.to_vec(), false)));
    }
    Ok(files)
}

/// Points the assignment's keys at those files, and drops the suites that are not packed.
pub fn rewrite(keys: &mut Table, packed: &[(&TestSuite, &SuiteList)]) {
    keys.get_mut("project").into_iter().for_each(|folder| *folder = PROJECT.into());
    let Some(Value::Table(suites)) = keys.get_mut("suites") else { return };
    suites.retain(|name, _| packed.iter().any(|(suite, _)| suite.name == name));
    for (TestSuite { name, files, .. }, _) in packed {
        let Some(Value::Table(table)) = suites.get_mut(name) else { continue };
        table.remove("files");
        table.extend((!files.is_empty()).then(|| ("files".into(), format!("{SUITES}/{name}/files").into())));
        table.insert("list".into(), format!("{SUITES}/{name}/list.json").into());
    }
}
