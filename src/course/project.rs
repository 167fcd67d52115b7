//! Reads the keys of a course's own project and of its suites.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use bytesize::ByteSize;
use walkdir::WalkDir;

use super::file::{AssignmentKeys, Reference};
use super::keys::{RunKeys, check_path};
use super::suite_keys::{ReportKeys, SuiteKeys};
use super::tree::Tree;
use crate::intake::Submit;
use crate::model::data::Data;
use crate::model::language::{Tools, programs_in};
use crate::model::limits::Limits;
use crate::model::points::Points;
use crate::model::project::{PROJECT, Project};
use crate::model::report::Report;
use crate::model::step::Network;
use crate::store::digest::{Digest, Digester};
use crate::store::files::lies_in;
use crate::suites::TestSuite;

/// The limits of a project's build, under which the usual build tools work.
pub const BUILD_LIMITS: Limits = Limits {
    cpu: Duration::from_secs(600),
    wall: Duration::from_secs(900),
    memory: ByteSize::gib(4),
    output: ByteSize::mib(64),
    disk: ByteSize::gib(4),
    processes: 2048,
};
pub const CASE_LIMITS: Limits = Limits { cpu: Duration::from_secs(10), wall: Duration::from_secs(32), ..BUILD_LIMITS };
/// Scripts and build files start these without a line of the configuration naming them.
const USUAL_TOOLS: &str = "sh python3 node java rustc go cmake ctest mvn gcc g++ make";
const GRADESCOPE_FOLDER: &str = "/autograder";

pub fn read(keys: &AssignmentKeys, tree: &Tree) -> Result<Option<(Project, Submit, Vec<TestSuite>)>> {
    let first_set = |keys: &[(&'static str, bool)]| keys.iter().find(|(_, is_set)| *is_set).map(|(key, _)| *key);
    let Some(folder) = keys.project.as_ref().map(|folder| tree.locate(folder)) else {
        let lines = [("submit", &keys.submit_to), ("setup", &keys.setup), ("build", &keys.build)];
        let tables = [("submit", !keys.submit.is_empty()), ("suites", !keys.suites.is_empty())];
        return match first_set(&lines.map(|(key, line)| (key, line.is_some()))).or(first_set(&tables)) {
            Some(key) => bail!("`{key}` needs `project`, the folder that students got; add it"),
            None => Ok(None),
        };
    };
    if let Some(key) = first_set(&[
        ("tests", keys.tests.is_some()),
        ("student_tests", keys.student_tests.is_some()),
        ("languages", keys.languages.is_some()),
        ("flags", !keys.flags.is_empty()),
        ("sanitize", keys.sanitize),
        ("leaks", keys.leaks.is_some()),
        ("provided", keys.provided.is_some()),
        ("enforced", !keys.enforced.is_empty()),
        ("hand_in.folder", keys.hand_in.folder.is_some()),
    ]) {
        bail!("`{key}` does not go with `project`, whose own files and commands decide that; leave it out");
    }
    ensure!(folder.is_dir(), "`project` is {}, which is no folder", folder.display());
    ensure!(
        keys.submit.iter().any(|pattern| !pattern.starts_with('!')),
        "`project` needs `submit`, the paths that are the student's, such as submit = [\"src/**\"]"
    );
    keys.submit_to.as_deref().map_or(Ok(()), check_path).context("`submit_to`")?;
    let (digests, digest) = digests(&folder).context("`project`")?;
    let submit = Submit::new(&keys.submit, keys.submit_to.as_deref().unwrap_or_default(), &folder, &digests);
    let submit = submit.context("`submit`")?;
    let suite = |(name, own): (&String, _)| suite(name, own, keys, tree).with_context(|| format!("the suite {name}"));
    let suites = keys.suites.iter().map(suite).collect::<Result<Vec<_>>>()?;
    suites.iter().try_for_each(|suite| spare_course_files(suite, &folder, &digests))?;

    let commands = suites
        .iter()
        .map(|suite| &suite.command)
        .chain(&keys.command)
        .chain(keys.lint.iter().map(|lint| &lint.command));
    let lines: Vec<&String> = keys.setup.iter().chain(&keys.build).chain(commands).collect();
    let is_named = |text: &[u8]| text.contains_str(GRADESCOPE_FOLDER);
    let has_alias = suites.iter().any(|suite| matches!(suite.report, Report::Gradescope { .. }))
        && (lines.iter().any(|line| is_named(line.as_bytes()))
            || suites.iter().flat_map(|suite| suite.files.values()).any(|data| is_named(data))
            || digests.keys().any(|path| std::fs::read(folder.join(path)).is_ok_and(|text| is_named(&text))));
    let reference = keys.reference.as_ref().and_then(Reference::source).map(|source| tree.locate(source));
    let is_solved = reference.is_some_and(|reference| lies_in(&reference, &folder) && lies_in(&folder, &reference));
    let project = Project {
        digest,
        solved: submit.starter_files.keys().filter(|_| is_solved).cloned().collect(),
        setup: keys.setup.clone(),
        setup_limits: keys.build_limits.over(BUILD_LIMITS)?.at_least(BUILD_LIMITS.with_time_factor(6.0)),
        build: keys.build.clone(),
        env: keys.env.clone().unwrap_or_default(),
        alias: has_alias.then(|| GRADESCOPE_FOLDER.into()),
        tools: Tools {
            needed_by: PROJECT.into(),
            programs: USUAL_TOOLS.split(' ').map(String::from).collect(),
            ..Tools::default()
        },
        folder,
    };
    Ok(Some((with_tools(project, lines), submit, suites)))
}

/// Adds the first word of each command in these lines to the programs that runs must be able to start.
pub fn with_tools<'a>(mut project: Project, lines: impl IntoIterator<Item = &'a String>) -> Project {
    project.tools.programs.extend(lines.into_iter().flat_map(|line| programs_in(line)));
    project
}

/// The digest of each file, and one of the whole tree.
fn digests(folder: &Path) -> Result<(BTreeMap<String, Digest>, Digest)> {
    let (mut digests, mut whole) = (BTreeMap::new(), Digester::new());
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != ".git") {
        let path = entry?.into_path();
        let (name, metadata) = (path.strip_prefix(folder)?.to_string_lossy().into_owned(), path.symlink_metadata()?);
        whole.bytes(&name).value(&path.read_link().ok());
        if metadata.is_file() {
            let digest = Digest::of_file(&path).with_context(|| format!("cannot read {}", path.display()))?;
            whole.digest(digest).value(&(metadata.mode() & 0o100));
            digests.insert(name, digest);
        }
    }
    Ok((digests, whole.finish()))
}

/// What a report's pattern matches is removed before the command starts.
fn spare_course_files(suite: &TestSuite, folder: &Path, files: &BTreeMap<String, Digest>) -> Result<()> {
    let Report::Junit(pattern) = &suite.report else { return Ok(()) };
    let glob = globset::GlobBuilder::new(pattern).literal_separator(true).build();
    let glob = glob.with_context(|| format!("the suite {}: mend `junit`", suite.name))?.compile_matcher();
    let is_report = |path: &&String| std::fs::read(folder.join(path)).is_ok_and(|text| text.contains_str("<test"));
    match files.keys().filter(|path| glob.is_match(path)).find(|path| !is_report(path) || path.ends_with("pom.xml")) {
        Some(path) => {
            bail!("the suite {}: `junit` matches the project's {path}, which is no report; narrow it", suite.name)
        }
        None => Ok(()),
    }
}

fn suite(name: &str, own: &SuiteKeys, keys: &AssignmentKeys, tree: &Tree) -> Result<TestSuite> {
    ensure!(!name.trim().is_empty() && !name.contains('/'), "its name is that of a group, so it cannot hold a /");
    let run = RunKeys { command: Some(own.command.clone()), env: Some(own.env.clone()), ..RunKeys::default() };
    run.check()?;
    ensure!(
        own.network != Network::Machine,
        "students' code never gets the machine's network; `network` may be \"loopback\""
    );
    let points = keys.groups.get(name).and_then(|group| group.points);
    let mut report = own.report.as_ref().map_or(Ok(Report::ExitCode), ReportKeys::read).context("`report`")?;
    if let Report::Gradescope { file, out_of, is_hidden } = &mut report {
        ensure!(
            points.is_some() || keys.suites.len() == 1 && keys.groups.values().all(|group| group.points.is_none()),
            "its scores are kept as they are, so say what they are out of, with groups.{name}.points"
        );
        *file = file.strip_prefix(&format!("{GRADESCOPE_FOLDER}/")).unwrap_or(file).into();
        check_path(file).context("`report`")?;
        (*out_of, *is_hidden) = (points.or(keys.points).map_or(100.0, Points::as_f64), own.hidden);
    }
    let list = own.list.as_ref().map(|path| anyhow::Ok(serde_json::from_slice(&tree.read(path)?)?));
    Ok(TestSuite {
        name: name.into(),
        command: own.command.clone(),
        env: own.env.clone(),
        report,
        files: own
            .files
            .as_ref()
            .map_or(Ok(BTreeMap::new()), |folder| files_in(tree.locate(folder)))
            .context("`files`")?,
        hidden: own.hidden,
        network: own.network,
        limits: own.limits.over(keys.limits.over(BUILD_LIMITS)?).context("`limits`")?,
        has_own_time: [&own.limits, &keys.limits].iter().any(|limits| limits.cpu.or(limits.wall).is_some()),
        stored_list: list.transpose().context("`list`")?,
    })
}

fn files_in(folder: PathBuf) -> Result<BTreeMap<String, Data>> {
    ensure!(folder.is_dir(), "{} is no folder", folder.display());
    let mut files = BTreeMap::new();
    let is_kept = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with("._") && ![".git", ".DS_Store", "__MACOSX", "__pycache__"].contains(&&*name)
    };
    for entry in WalkDir::new(&folder).follow_links(true).into_iter().filter_entry(is_kept) {
        let path = entry?.into_path();
        if path.is_file() {
            let bytes = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            files.insert(path.strip_prefix(&folder)?.to_string_lossy().into_owned(), bytes.into());
        }
    }
    Ok(files)
}
