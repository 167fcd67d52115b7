//! A kit's `grader.toml`.

use anyhow::Result;
use bytesize::ByteSize;
use toml::{Table, Value};

use super::{Audience, LINT, PROVIDED, project, student_tests, unit_tests};
use crate::course::{Assignment, KIT_CHECKER};
use crate::model::language::Language;
use crate::model::limits::Limits;
use crate::session::Session;
use crate::suites::{SuiteList, TestSuite};
use crate::unit_tests::files::TestFile;

/// These stay in the course. Every other key is copied as it is written, so a new setting reaches kits by itself.
const STAFF_KEYS: &[&str] = &[
    "reference",
    "cases",
    "generator",
    "validator",
    "submissions",
    "gradebook_column",
    "late",
    "arrivals",
    "attempts",
    "teams",
    "adjustments",
    "marks",
    "release_hidden",
    "similarity",
    "kit_setup",
];

/// `memory_limits` are tables of limits, each with the `memory` that it has in this kit.
pub fn text(
    session: &Session<'_>,
    languages: &[&Language],
    tests: &[&TestFile],
    suites: &[(&TestSuite, &SuiteList)],
    audience: Audience,
    memory_limits: &[(&str, ByteSize)],
) -> Result<String> {
    let Session { course, assignment, suite, .. } = session;
    let table_of = |section: &str, name: &str| course.written.get(section)?.get(name)?.as_table().cloned();

    let mut keys = table_of("assignments", &assignment.name).unwrap_or_default();
    keys.retain(|key, _| {
        !STAFF_KEYS.contains(&key) || (key == "reference" && can_hunt(assignment) && audience == Audience::Students)
    });
    // Some defaults come from the layout of the cases, which the kit does not keep.
    let mut defaults = suite.defaults.keys.clone();
    defaults
        .interactor
        .iter_mut()
        .for_each(|named| *named = super::in_kit(named, &Vec::from_iter(suite.interactors())));
    keys.extend(Table::try_from(&defaults)?);
    if assignment.package.is_some() {
        keys.extend([
            ("limits".into(), limits(assignment.limits)),
            ("build_limits".into(), limits(assignment.build_limits)),
        ]);
        keys.insert("groups".into(), Value::try_from(&assignment.groups)?);
        keys.insert(
            "languages".into(),
            Vec::from_iter(assignment.rules.languages.iter().map(|language| &*language.name)).into(),
        );
    }
    if let Some(flags) = keys.get_mut("flags").and_then(Value::as_table_mut) {
        flags.retain(|name, _| languages.iter().any(|language| language.name == name));
    }
    for (key, memory) in memory_limits {
        if let Value::Table(limits) = keys.entry(*key).or_insert(Value::Table(Table::new())) {
            limits.insert("memory".into(), format!("{}MiB", memory.as_u64() >> 20).into());
        }
    }
    if let Some(checker) = &assignment.checker {
        keys.insert(
            "checker".into(),
            table([("source", KIT_CHECKER.into()), ("args", checker.args.clone().into())]).into(),
        );
    } else if suite.defaults.keys.kattis_flags.is_none() && !session.rules.is_only_read {
        keys.insert("compare".into(), suite.defaults.comparison(&suite.defaults.keys).mode.to_string().into());
    }
    for (key, replace) in [("provided", false), ("enforced", true)] {
        let files = assignment.rules.provided.iter().filter(|file| file.replace == replace);
        let paths: Vec<String> = files.map(|file| format!("{PROVIDED}/{}", file.name)).collect();
        // An empty `provided` is stated too, since a built-in reference has a default for it.
        if !replace && assignment.project.is_none() || !paths.is_empty() {
            keys.insert(key.into(), paths.into());
        }
    }
    if let Some(Value::Table(mut table)) = keys.remove("tests").filter(|_| !tests.is_empty()) {
        unit_tests::rewrite(&mut table, tests);
        keys.insert("tests".into(), table.into());
    }
    if let (Some(lint), Some(Value::Table(table))) = (&assignment.lint, keys.get_mut("lint")) {
        table.insert("files".into(), Vec::from_iter(lint.files.keys().map(|name| format!("{LINT}/{name}"))).into());
    }
    student_tests::rewrite(&mut keys, audience == Audience::Gradescope);
    project::rewrite(&mut keys, suites);
    if audience == Audience::Gradescope && assignment.release_hidden {
        keys.insert("release_hidden".into(), true.into());
    }

    let mut kit = table([("assignments", table([(assignment.name.as_str(), keys.into())]).into())]);
    let languages = languages.iter().map(|language| ("languages", &language.name, &language.paths));
    let frameworks =
        unit_tests::frameworks(assignment, tests).map(|framework| ("frameworks", &framework.name, &framework.paths));
    for (section, name, found_paths) in languages.chain(frameworks) {
        let Some(mut keys) = table_of(section, name) else { continue };
        if let Some(paths) = keys.get_mut("paths") {
            *paths = Value::try_from(found_paths)?;
        }
        if let Value::Table(tables) = kit.entry(section).or_insert(Value::Table(Table::new())) {
            tables.insert(name.clone(), keys.into());
        }
    }
    Ok(format!("# Written by `grader export`. The course grades with these settings.\n\n{kit}"))
}

fn limits(Limits { cpu, wall, memory, output, disk, processes }: Limits) -> Value {
    let [cpu, wall] = [cpu, wall].map(|time| humantime::format_duration(time).to_string().into());
    let [memory, output, disk] = [memory, output, disk].map(|size| format!("{}B", size.as_u64()).into());
    table([
        ("cpu", cpu),
        ("wall", wall),
        ("memory", memory),
        ("output", output),
        ("disk", disk),
        ("processes", processes.into()),
    ])
    .into()
}

fn table<const N: usize>(entries: [(&str, Value); N]) -> Table {
    entries.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

/// A built-in reference is public, and lets students hunt, unless the course has narrowed what an input may be.
pub fn can_hunt(assignment: &Assignment) -> bool {
    assignment.builtin().is_some() && assignment.generator.is_none() && assignment.validator.is_none()
}
