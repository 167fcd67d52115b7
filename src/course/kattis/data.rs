//! A package's `data` folder: its cases, and the settings of its groups and of single cases.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use yaml_rust2::{Yaml, YamlLoader};

use crate::course::tree::Tree;
use crate::course::values::toml_text;

const LEGACY_GROUP: &str = "testdata.yaml";
const GROUP: &str = "test_group.yaml";
/// Every key that is followed, or that bears on no grade.
const KEYS: &str = "args output_validator_flags output_validator_args description on_reject grading grader_flags \
    accept_score reject_score range max_score score_aggregation require_pass hint full_feedback input_validator_flags \
    input_validator_args input_visualizer_args output_visualizer_args";

/// A name is a path from `data`, and that of a case has no extension.
#[derive(Default)]
pub struct Data {
    pub cases: BTreeSet<String>,
    pub settings: BTreeMap<String, Yaml>,
    pub has_legacy_groups: bool,
}

impl Data {
    pub fn read(tree: &Tree, folder: &Path) -> Result<Self> {
        let is_judged =
            |path: &str| ["sample/", "secret/"].iter().any(|group| path.starts_with(group)) || !path.contains('/');
        let listed = tree.list(folder)?;
        let paths =
            listed.iter().filter_map(|path| path.to_str()).filter(|path| is_judged(path) && !path.contains(".files/"));
        let cases = paths.clone().filter_map(|path| path.strip_suffix(".in")).map(String::from).collect();
        let mut data = Self { cases, ..Self::default() };
        for path in paths {
            let (group, file) = path.rsplit_once('/').unwrap_or(("", path));
            let case = path.strip_suffix(".yaml").filter(|case| data.cases.contains(*case));
            let Some(name) = [LEGACY_GROUP, GROUP].contains(&file).then_some(group).or(case) else { continue };
            let settings = load(tree, &folder.join(path)).and_then(|settings| check(&settings).map(|()| settings));
            data.settings.insert(name.into(), settings.with_context(|| format!("data/{path}"))?);
            data.has_legacy_groups |= file == LEGACY_GROUP;
        }
        Ok(data)
    }

    /// The value that a case or a group has for any of these keys, or else inherits.
    pub fn nearest(&self, name: &str, keys: &[&str]) -> Option<&Yaml> {
        let mut outwards = Path::new(name).ancestors().filter_map(|name| self.settings.get(name.to_str()?));
        outwards.find_map(|settings| keys.iter().map(|key| &settings[*key]).find(|value| !value.is_badvalue()))
    }

    /// The cases and groups that lie directly in a group.
    pub fn members(&self, group: &str) -> BTreeSet<&str> {
        let is_member = |name: &&Path| name.parent() == Some(Path::new(group));
        self.cases.iter().filter_map(|case| Path::new(case).ancestors().find(is_member)?.to_str()).collect()
    }
}

fn check(settings: &Yaml) -> Result<()> {
    only_keys(settings, KEYS)?;
    for key in ["output_validator_flags", "output_validator_args", "args", "grader_flags"] {
        ensure!(
            is_plain(&settings[key]),
            "the grader cannot follow a map or a constant in `{key}`; write out its words"
        );
    }
    Ok(())
}

fn is_plain(value: &Yaml) -> bool {
    match value {
        Yaml::Array(items) => items.iter().all(is_plain),
        Yaml::String(text) => !text.contains("{{"),
        value => !value.is_hash(),
    }
}

/// `known` has spaces between its keys.
pub fn only_keys(settings: &Yaml, known: &str) -> Result<()> {
    let keys = settings.as_hash().into_iter().flat_map(|map| map.keys()).flat_map(words);
    match keys.into_iter().find(|key| !known.split_whitespace().any(|own| own == key)) {
        Some(key) => bail!("the grader cannot follow `{key}`; remove it to grade without it"),
        None => Ok(()),
    }
}

pub fn load(tree: &Tree, path: &Path) -> Result<Yaml> {
    let text = toml_text(&tree.read(path)?, &tree.locate(path), &mut Vec::new())?;
    let settings = YamlLoader::load_from_str(&text).context("it is not YAML")?.into_iter().next().unwrap_or(Yaml::Null);
    ensure!(settings.is_hash() || settings.is_null(), "it holds no settings; write each as `key: value` on a line");
    Ok(settings)
}

fn text(value: &Yaml) -> Option<String> {
    match value {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
        Yaml::Integer(number) => Some(number.to_string()),
        Yaml::Boolean(truth) => Some(truth.to_string()),
        _ => None,
    }
}

/// A value may be one text or a list.
pub fn words(value: &Yaml) -> Vec<String> {
    match value {
        Yaml::Array(items) => items.iter().flat_map(words).collect(),
        _ => text(value).unwrap_or_default().split_whitespace().map(String::from).collect(),
    }
}

/// Each item is one argument, also with spaces in it.
pub fn arguments(value: &Yaml) -> Result<Vec<String>> {
    let items = value.as_vec().and_then(|items| items.iter().map(text).collect());
    items.context("`args` must be a list of texts, such as [\"-n\", \"4\"]")
}

pub fn number(value: &Yaml) -> Option<f64> {
    text(value)?.parse().ok().filter(|number: &f64| number.is_finite())
}
