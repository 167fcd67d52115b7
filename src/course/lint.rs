//! Reads an assignment's `lint`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::tree::Tree;
use crate::lint::{Lint, USUAL_PATTERN};
use crate::model::language::{Tools, programs_in};
use crate::model::points::Points;
use crate::store::files::Files;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { command = \"pylint {files}\", per_finding = 0.5 }")]
pub struct LintKeys {
    pub command: String,
    per_finding: Points,
    most: Option<Points>,
    pattern: Option<String>,
    #[serde(default)]
    only: Vec<String>,
    #[serde(default)]
    files: Vec<PathBuf>,
}

impl LintKeys {
    pub fn read(&self, tree: &Tree) -> Result<Lint> {
        let Self { command, per_finding, most, only, .. } = self.clone();
        ensure!(!command.trim().is_empty() && !command.contains('\0'), "`command` must be a line for sh");
        ensure!(
            per_finding >= Points::ZERO && most.is_none_or(|most| most >= Points::ZERO),
            "`per_finding` and `most` are points that are lost, so they cannot be negative"
        );
        ensure!(only.iter().all(|name| !name.contains('/')), "`only` takes names without a folder, such as \"*.py\"");
        let pattern = self.pattern.clone().unwrap_or(USUAL_PATTERN.into());
        let regex = crate::text::pattern::Pattern::new(&pattern).context("mend `pattern`")?;
        for name in ["file", "line", "message"] {
            let has_group = regex.place_of(name).is_some();
            ensure!(has_group, "`pattern` lacks the group `{name}`; write it as (?<{name}>...)");
        }
        let mut files = Files::new();
        for path in &self.files {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let earlier = files.insert(name.to_string(), tree.read(path).context("a file of `files`")?);
            ensure!(earlier.is_none(), "`files` has two that are named {name}; keep one");
        }
        // Many linters are scripts for one of these two.
        let programs = programs_in(&command).chain(["python3", "java"].map(String::from)).collect();
        let tools = Tools { needed_by: "linted".into(), programs, ..Tools::default() };
        Ok(Lint { command, pattern, only, files, per_finding, most, tools })
    }
}
