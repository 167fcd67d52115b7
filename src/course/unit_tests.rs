//! Reads an assignment's `tests`, and the `[frameworks.NAME]` tables.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use serde::Deserialize;

use super::tree::Tree;
use super::values::{Time, UpTo};
use crate::intake::{Rules, TestRules};
use crate::model::language::{Language, Syntax};
use crate::model::reported::Reporter;
use crate::store::digest::Digester;
use crate::store::files::{Files, lies_in};
use crate::syntax;
use crate::text::decode::{decode, has_utf16_bom};
use crate::unit_tests::builtin;
use crate::unit_tests::files::{TestFile, Tests};
use crate::unit_tests::framework::{Framework, version_for};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestKeys {
    framework: String,
    /// What the other paths start from.
    #[serde(default)]
    folder: PathBuf,
    #[serde(default)]
    visible: Vec<PathBuf>,
    #[serde(default)]
    hidden: Vec<PathBuf>,
    #[serde(default)]
    support: Vec<PathBuf>,
    #[serde(default)]
    hidden_support: Vec<PathBuf>,
    #[serde(default)]
    leave_out: Vec<String>,
    #[serde(default)]
    weights: BTreeMap<String, UpTo<1_000_000>>,
    /// A kit has this in place of the reference.
    list: Option<PathBuf>,
}

/// A new framework, or the keys that differ from the built-in one of its name.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FrameworkKeys {
    language: Option<String>,
    version: Option<Vec<String>>,
    prepare: Option<Vec<String>>,
    build: Option<Vec<String>>,
    run: Option<Vec<String>>,
    select: Option<Vec<String>>,
    sealed: Option<bool>,
    startup: Option<Time>,
    shared: Option<Vec<String>>,
    companions: Option<Vec<String>>,
    reserved: Option<Vec<String>>,
    test_pattern: Option<String>,
    missing: Option<Vec<String>>,
    packages: Option<Vec<String>>,
    tools: Vec<String>,
    paths: Vec<PathBuf>,
}

/// The built-in frameworks and the course's own.
pub fn frameworks(tables: BTreeMap<String, FrameworkKeys>, tree: &Tree) -> Result<Vec<Arc<Framework>>> {
    let mut frameworks = builtin::frameworks();
    for (name, keys) in tables {
        ensure!(name != "junit", "[frameworks.junit] stands for two frameworks; name the table junit4 or junit5");
        let known = frameworks.iter().position(|framework| framework.name == name);
        let base = known
            .map_or_else(|| Framework { name: name.clone(), ..Framework::default() }, |index| frameworks.remove(index));
        let framework = keys.over(base, tree).with_context(|| format!("[frameworks.{name}]"))?;
        frameworks.insert(known.unwrap_or(frameworks.len()), framework);
    }
    Ok(frameworks.into_iter().map(Arc::new).collect())
}

impl FrameworkKeys {
    fn over(self, base: Framework, tree: &Tree) -> Result<Framework> {
        let find = |path: &PathBuf| {
            tree.locate(path).canonicalize().with_context(|| format!("cannot find {} of `paths`", path.display()))
        };
        let has_listener = self.run.is_none() && !base.run.is_empty();
        let framework = Framework {
            language: self.language.unwrap_or(base.language),
            version: self.version.unwrap_or(base.version),
            prepare: self.prepare.unwrap_or(base.prepare),
            build: self.build.unwrap_or(base.build),
            run: self.run.unwrap_or(base.run),
            select: self.select.unwrap_or(base.select),
            sealed: self.sealed.unwrap_or(base.sealed),
            startup: self.startup.map_or(base.startup, |time| time.0),
            shared: self.shared.unwrap_or(base.shared),
            companions: self.companions.unwrap_or(base.companions),
            reserved: self.reserved.unwrap_or(base.reserved),
            test_pattern: self.test_pattern.or(base.test_pattern),
            missing: self.missing.unwrap_or(base.missing),
            packages: self.packages.unwrap_or(base.packages),
            tools: [base.tools, self.tools].concat(),
            paths: base.paths.into_iter().map(Ok).chain(self.paths.iter().map(find)).collect::<Result<_>>()?,
            ..base
        };
        ensure!(
            !framework.language.is_empty() && (has_listener || framework.reporter() != Reporter::Listener),
            "it needs `language`, and a `run` that writes JUnit XML to {{report}}"
        );
        ensure!(
            has_listener || !framework.sealed || !framework.select.is_empty(),
            "a seal vouches for one test, so `sealed` needs `select`"
        );
        for pattern in framework.missing.iter().chain(&framework.test_pattern) {
            crate::text::pattern::Pattern::new(pattern)
                .context("`missing` and `test_pattern` take regular expressions")?;
        }
        Ok(framework)
    }
}

impl TestKeys {
    /// The visible tests and their support, by their paths from the course folder.
    pub fn visible_paths(&self) -> Vec<PathBuf> {
        self.visible.iter().chain(&self.support).map(|path| self.folder.join(path)).collect()
    }

    /// The hidden tests and their support, by their paths from the course folder.
    pub fn hidden_paths(&self) -> Vec<PathBuf> {
        self.hidden.iter().chain(&self.hidden_support).map(|path| self.folder.join(path)).collect()
    }

    /// `rules` are the assignment's, and `languages` all of the course's, with the assignment's flags.
    pub fn read(
        &self,
        tree: &Tree,
        frameworks: &[Arc<Framework>],
        rules: &Rules,
        languages: &[Language],
        reference: Option<&Path>,
    ) -> Result<Tests> {
        for path in self.support.iter().chain(&self.hidden_support).map(|path| tree.locate(&self.folder.join(path))) {
            let holds_reference = reference.is_some_and(|source| lies_in(&tree.locate(source), &path));
            ensure!(!holds_reference, "{} holds the reference, so it cannot be support", path.display());
        }
        let files = self.files(tree, frameworks, rules)?;
        let framework = &files.first().context("name at least one test file in `visible` or `hidden`")?.framework;
        ensure!(
            reference.is_some() || self.list.is_some(),
            "the list of tests comes from a right solution; name one with `reference = {{ source = \"PATH\" }}`"
        );
        let language = framework.language_among(languages)?;
        let read_list = |path: &PathBuf| {
            let advice = || format!("{} is damaged; get the kit again", self.folder.join(path).display());
            serde_json::from_slice(&tree.read(&self.folder.join(path))?).with_context(advice)
        };
        let all = files
            .iter()
            .flat_map(|file| file.files.iter().chain(&file.shared).map(|(path, bytes)| (path, bytes, file.hidden)));
        let tests = TestRules::new(all, framework.reserved.clone(), framework.test_pattern.clone());
        Ok(Tests {
            rules: Rules { languages: vec![language.clone()], is_library: true, tests, ..rules.clone() },
            weights: self.weights.iter().map(|(name, weight)| (name.clone(), weight.0)).collect(),
            stored_list: self.list.as_ref().map(read_list).transpose()?,
            leave_out: self.leave_out.clone(),
            files,
        })
    }

    fn files(&self, tree: &Tree, frameworks: &[Arc<Framework>], rules: &Rules) -> Result<Vec<TestFile>> {
        let named = self.visible.iter().map(|path| (path, false)).chain(self.hidden.iter().map(|path| (path, true)));
        let mut support = [self.support(tree, &self.support)?, self.support(tree, &self.hidden_support)?];
        // A folder of support files may hold the tests too, and one test file must not bring another.
        for (path, _) in named.clone() {
            support.iter_mut().for_each(|files| drop(files.remove(&place(path))));
        }
        let [mut support, hidden_support] = support;
        let read_all = |paths: &[PathBuf]| -> Files {
            paths.iter().filter_map(|path| Some((place(path), self.read_file(tree, path).ok()?))).collect()
        };
        leave_out_copies(&mut support, &read_all(&self.hidden), &read_all(&self.visible), &hidden_support);
        let mut files: Vec<TestFile> = Vec::new();
        for (path, hidden) in named {
            let source = self.read_file(tree, path).context("`visible` and `hidden` name each test file")?;
            let given = support.iter().chain(hidden_support.iter().filter(|_| hidden));
            let code = given.filter(|(path, _)| Syntax::of_file(path) != Syntax::Other).map(|(_, text)| text);
            let framework = find(frameworks, version_for(&self.framework, code.chain([&source])))?;
            let mut all = self.companions(tree, path, &source, framework);
            all.extend(support.clone());
            all.retain(|path, _| !hidden_support.contains_key(path));
            all.extend(hidden_support.clone().into_iter().filter(|_| hidden));
            let (mut shared, mut own): (Files, Files) = all.into_iter().partition(|(path, _)| framework.shares(path));
            own.insert(place(path), source);
            let provided = rules.provided.iter().filter(|file| framework.shares(&file.name));
            shared.extend(provided.map(|file| (file.name.clone(), file.bytes.clone())));
            let digest = Digester::new().files(&own).files(&shared).finish();
            let secrets =
                hidden_support.keys().filter(|path| hidden && !support.contains_key(*path)).cloned().collect();
            let file = TestFile {
                path: place(path),
                hidden,
                secrets,
                framework: framework.clone(),
                files: own,
                shared,
                digest,
            };
            if let Some(other) = files.iter().find(|other| other.stem() == file.stem()) {
                bail!(
                    "{} and {} would both be the group {}; name each once, or rename one",
                    other.path,
                    file.path,
                    file.stem()
                );
            }
            files.push(file);
        }
        Ok(files)
    }

    /// No compiler reads UTF-16. A data file stays as it is.
    fn read_file(&self, tree: &Tree, path: &Path) -> Result<Vec<u8>> {
        let bytes = tree.read(&self.folder.join(path))?;
        let is_source = Syntax::of_file(&place(path)) != Syntax::Other;
        Ok(if is_source && has_utf16_bom(&bytes) { decode(&bytes).text.into_bytes() } else { bytes })
    }

    fn support(&self, tree: &Tree, named: &[PathBuf]) -> Result<Files> {
        let mut files = Files::new();
        for path in named {
            let inside = tree.list(&self.folder.join(path))?;
            let found = if inside.is_empty() {
                vec![path.clone()]
            } else {
                inside.iter().map(|file| path.join(file)).collect()
            };
            for path in found.iter().filter(|path| path.iter().all(|part| part != "__pycache__")) {
                files.insert(place(path), self.read_file(tree, path).context("a support file")?);
            }
        }
        Ok(files)
    }

    /// What comes with a test file unasked: the framework's settings, and a copy of the framework that the file includes.
    fn companions(&self, tree: &Tree, test_file: &Path, source: &[u8], framework: &Framework) -> Files {
        let folders =
            test_file.ancestors().skip(1).take_while(|folder| folder.file_name().is_some() || *folder == Path::new(""));
        let mut paths: Vec<PathBuf> =
            folders.flat_map(|folder| framework.companions.iter().map(|name| folder.join(name))).collect();
        for include in syntax::includes("", source).iter().filter(|include| framework.shares(&include.name)) {
            let header = test_file.with_file_name(&include.name);
            paths.extend(
                [header.with_extension("cpp"), header].into_iter().filter(|path| framework.shares(&place(path))),
            );
        }
        paths.iter().filter_map(|path| Some((place(path), self.read_file(tree, path).ok()?))).collect()
    }
}

/// A folder of support files may hold an editor's backup or an old version of what is hidden, which no student may get.
fn leave_out_copies(support: &mut Files, hidden: &Files, visible: &Files, hidden_support: &Files) {
    const SHORTEST_TELLING_LINE: usize = 12;
    fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
        bytes.lines().map(<[u8]>::trim_ascii).filter(|line| line.len() >= SHORTEST_TELLING_LINE)
    }
    let name = |path: &str| path.rsplit('/').next().unwrap_or(path).trim_start_matches(['.', '#']).to_owned();
    let is_backup = |path: &str, secret: &str| {
        name(path).strip_prefix(&name(secret)).is_some_and(|ending| ending.starts_with(['~', '.', '#']))
    };
    let public: HashSet<&[u8]> = visible.values().flat_map(|bytes| lines(bytes)).collect();
    support.retain(|path, bytes| {
        let own: HashSet<&[u8]> = lines(bytes).collect();
        let holds_most_of = |test: &Vec<u8>| {
            let secret = || lines(test).filter(|line| !public.contains(line));
            secret().filter(|line| own.contains(line)).count() * 2 > secret().count()
        };
        !hidden.keys().chain(hidden_support.keys()).any(|secret| is_backup(path, secret))
            && !hidden.values().any(holds_most_of)
    });
}

pub fn find<'a>(frameworks: &'a [Arc<Framework>], name: &str) -> Result<&'a Arc<Framework>> {
    frameworks.iter().find(|framework| framework.name == name).with_context(|| {
        let mut known: Vec<&str> = frameworks.iter().map(|framework| version_name(&framework.name)).collect();
        known.dedup();
        format!("there is no framework {name:?}. Use one of {}, or add a table [frameworks.{name}]", known.join(", "))
    })
}

fn version_name(name: &str) -> &str {
    if name == "junit4" || name == "junit5" { "junit" } else { name }
}

/// Where a course's file lies in a build: at its own path, without any part that leads out of the folder.
fn place(path: &Path) -> String {
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => parts.push(name.to_string_lossy()),
            Component::ParentDir => drop(parts.pop()),
            _ => {}
        }
    }
    parts.join("/")
}
