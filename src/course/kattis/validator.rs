//! A package's own output validator.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use yaml_rust2::Yaml;

use super::data::words;
use crate::course::tree::Tree;

pub fn find(tree: &Tree, package: &Path, problem: &Yaml) -> Result<PathBuf> {
    let newer = package.join("output_validator");
    let folder = if tree.locate(&newer).is_dir() { newer.clone() } else { package.join("output_validators") };
    let entries: BTreeSet<PathBuf> =
        tree.list(&folder)?.iter().filter_map(|path| Some(folder.join(path.iter().next()?))).collect();
    ensure!(
        !entries.is_empty(),
        "`validation` is custom, but output_validators/ holds no program; add it, or set `checker`"
    );
    let folders = entries.iter().filter(|entry| tree.locate(entry).is_dir()).count();
    ensure!(
        folder == newer || folders <= 1,
        "output_validators/ holds several programs; name the one to use as `checker`"
    );
    let source = entries.first().filter(|_| entries.len() == 1).unwrap_or(&folder).clone();

    ensure!(
        ["build", "run"].iter().all(|script| !tree.locate(&source.join(script)).is_file()),
        "the grader cannot use the `build` and `run` scripts of {}; name its program as `checker`",
        source.display()
    );
    for constant in problem["constants"].as_hash().into_iter().flat_map(|constants| constants.keys()).flat_map(words) {
        ensure!(
            !mentions(tree, &source, &format!("{{{{{constant}")),
            "the grader cannot fill the constant `{constant}` into {}; write its value there",
            source.display()
        );
    }
    Ok(source)
}

/// The usual header does not count, since it offers everything that a validator can do.
pub fn mentions(tree: &Tree, source: &Path, text: &str) -> bool {
    let files = tree
        .list(source)
        .unwrap_or_default()
        .into_iter()
        .filter(|path| !path.ends_with("validate.h"))
        .map(|path| source.join(path));
    files.chain([source.to_owned()]).any(|path| tree.read(&path).is_ok_and(|bytes| bytes.contains_str(text)))
}
