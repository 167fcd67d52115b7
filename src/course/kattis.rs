//! What a Kattis package's `problem.yaml` says about judging.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use yaml_rust2::{Yaml, YamlLoader};

use super::file::CourseProgram;
use super::kattis_flags::KattisFlags;
use super::tree::Tree;
use crate::text::decode::decode;

const PROBLEM: &str = "problem.yaml";
/// A group's settings, by their older and their newer name.
const GROUP_FILES: [&str; 2] = ["testdata.yaml", "test_group.yaml"];

pub enum Judging {
    Flags(KattisFlags),
    Validator(CourseProgram),
}

/// `cases` may be the package or its `data` folder. It is `None` where there is no `problem.yaml`.
pub fn judging(tree: &Tree, cases: &Path) -> Result<Option<Judging>> {
    let is_file = |path: &Path| tree != &Tree::BuiltIn && tree.locate(path).is_file();
    let above = cases.parent().filter(|_| cases.ends_with("data"));
    let Some(package) = [cases].into_iter().chain(above).find(|folder| is_file(&folder.join(PROBLEM))) else {
        return Ok(None);
    };
    let (path, data) = (package.join(PROBLEM), package.join("data"));
    let read = || {
        let problem = load(tree, &path)?;
        let kind = [words(&problem["validation"]), words(&problem["type"])].concat();
        if let Some(kind) =
            kind.iter().find(|word| ["interactive", "multi-pass", "submit-answer"].contains(&word.as_str()))
        {
            bail!(
                "the problem is {kind}, and the grader cannot judge such a problem; choose another, or make ordinary cases"
            );
        }
        let mut flags = words(&problem["validator_flags"]);
        flags.extend(group_flags(tree, &data)?);
        let validator = validator(tree, package, kind.iter().any(|word| word == "custom"))?;
        Ok(match validator {
            Some(source) => Judging::Validator(CourseProgram { source, args: flags }),
            None => Judging::Flags(flags.join(" ").try_into().map_err(|cause: String| anyhow!(cause))?),
        })
    };
    let is_package = tree.locate(&data).is_dir();
    is_package.then(read).transpose().with_context(|| tree.locate(&path).display().to_string())
}

/// The flags that the groups add. One comparison serves the whole assignment, so they must agree.
fn group_flags(tree: &Tree, data: &Path) -> Result<Vec<String>> {
    let mut found: Option<(PathBuf, Vec<String>)> = None;
    let is_scored = |path: &PathBuf| {
        path.parent() == Some(Path::new("")) || path.starts_with("sample") || path.starts_with("secret")
    };
    for path in tree
        .list(data)?
        .into_iter()
        .filter(|path| GROUP_FILES.iter().any(|name| path.ends_with(name)))
        .filter(is_scored)
    {
        let group = load(tree, &data.join(&path)).with_context(|| format!("data/{}", path.display()))?;
        let flags = [words(&group["output_validator_flags"]), words(&group["output_validator_args"])].concat();
        if let Some((first, _)) = found.as_ref().filter(|(_, known)| !flags.is_empty() && *known != flags) {
            bail!(
                "data/{} and data/{} give the output validator different flags; make them agree",
                first.display(),
                path.display()
            );
        }
        found = found.or((!flags.is_empty()).then_some((path, flags)));
    }
    Ok(found.map(|(_, flags)| flags).unwrap_or_default())
}

/// The newer format has a validator wherever the folder is, and the older one only where `validation` says so.
fn validator(tree: &Tree, package: &Path, is_custom: bool) -> Result<Option<PathBuf>> {
    let newer = package.join("output_validator");
    if tree.locate(&newer).is_dir() || !is_custom {
        return Ok(tree.locate(&newer).is_dir().then_some(newer));
    }
    let folder = package.join("output_validators");
    let mut entries: Vec<PathBuf> =
        tree.list(&folder)?.iter().filter_map(|path| Some(path.iter().next()?.into())).collect();
    entries.sort();
    entries.dedup();
    ensure!(
        !entries.is_empty(),
        "`validation` is custom, but output_validators/ holds no program; add it, or set `checker`"
    );
    let folders = entries.iter().filter(|entry| tree.locate(&folder.join(entry)).is_dir()).count();
    ensure!(folders <= 1, "output_validators/ holds several programs; name the one to use as `checker`");
    Ok(Some(if let [only] = &entries[..] { folder.join(only) } else { folder }))
}

fn load(tree: &Tree, path: &Path) -> Result<Yaml> {
    let documents = YamlLoader::load_from_str(&decode(&tree.read(path)?).text).context("it is not YAML")?;
    Ok(documents.into_iter().next().unwrap_or(Yaml::Null))
}

/// A value may be one text or a list.
fn words(value: &Yaml) -> Vec<String> {
    match value {
        Yaml::String(text) | Yaml::Real(text) => text.split_whitespace().map(String::from).collect(),
        Yaml::Integer(number) => vec![number.to_string()],
        Yaml::Array(items) => items.iter().flat_map(words).collect(),
        _ => Vec::new(),
    }
}
