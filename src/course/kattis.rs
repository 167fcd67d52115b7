//! What a Kattis package's `problem.yaml` says about judging.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use yaml_rust2::{Yaml, YamlLoader};

use super::file::CourseProgram;
use super::kattis_flags::KattisFlags;
use super::tree::Tree;
use super::values::toml_text;

const PROBLEM: &str = "problem.yaml";
/// A group's settings, by their older and their newer name.
const GROUP_FILES: [&str; 2] = ["testdata.yaml", "test_group.yaml"];

pub enum Judging {
    /// The flags of the secret data, and those of each group that states its own, by its path from `data`.
    Flags(KattisFlags, BTreeMap<PathBuf, KattisFlags>),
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
        let (shared, groups) = (words(&problem["validator_flags"]), group_flags(tree, &data)?);
        let usual = ["secret", ""].iter().find_map(|group| groups.get(Path::new(group))).cloned().unwrap_or_default();
        if let Some(source) = validator(tree, package, kind.iter().any(|word| word == "custom"))? {
            if let Some((group, _)) = groups.iter().find(|(_, flags)| **flags != usual) {
                bail!(
                    "data/{} gives the output validator other flags than data/secret does, and one checker serves all \
                     cases; make them agree",
                    group.display()
                );
            }
            return Ok(Judging::Validator(CourseProgram { source, args: [shared, usual].concat() }));
        }
        let parse =
            |own: &[String]| KattisFlags::try_from([&shared, own].concat().join(" ")).map_err(|cause| anyhow!(cause));
        let groups = groups.iter().map(|(group, own)| Ok((group.clone(), parse(own)?))).collect::<Result<_>>()?;
        Ok(Judging::Flags(parse(&usual)?, groups))
    };
    let is_package = tree.locate(&data).is_dir();
    is_package.then(read).transpose().with_context(|| tree.locate(&path).display().to_string())
}

/// The flags that groups add, by the group's path from `data`.
fn group_flags(tree: &Tree, data: &Path) -> Result<BTreeMap<PathBuf, Vec<String>>> {
    let mut groups = BTreeMap::new();
    for path in tree.list(data)?.iter().filter(|path| GROUP_FILES.iter().any(|name| path.ends_with(name))) {
        let group = path.parent().unwrap_or(Path::new(""));
        if group == Path::new("") || group.starts_with("sample") || group.starts_with("secret") {
            let settings = load(tree, &data.join(path)).with_context(|| format!("data/{}", path.display()))?;
            let stated = [&settings["output_validator_flags"], &settings["output_validator_args"]];
            if let Some(flags) = stated.into_iter().find(|flags| !flags.is_badvalue()) {
                groups.insert(group.to_owned(), words(flags));
            }
        }
    }
    Ok(groups)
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
    let text = toml_text(&tree.read(path)?, &tree.locate(path), &mut Vec::new())?;
    let settings = YamlLoader::load_from_str(&text).context("it is not YAML")?.into_iter().next().unwrap_or(Yaml::Null);
    ensure!(settings.is_hash() || settings.is_null(), "it holds no settings; write each as `key: value` on a line");
    Ok(settings)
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
