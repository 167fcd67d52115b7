//! A kit's `grader.toml`.

use std::path::Path;

use anyhow::{Context, Result};
use toml::{Table, Value};

use super::{Audience, CHECKER, PROVIDED};
use crate::course::{self, Assignment, Course, parse_toml};
use crate::judge::Compare;
use crate::model::language::Language;

/// Copied as they are written. A key that is not named here stays in the course, so a new one cannot leak.
const PUBLIC_KEYS: [&str; 11] = [
    "points",
    "languages",
    "flags",
    "sanitize",
    "tolerance",
    "exit",
    "args",
    "limits",
    "build_limits",
    "stop_after_timeouts",
    "hand_in",
];

pub fn text(
    course: &Course,
    assignment: &Assignment,
    languages: &[&Language],
    mode: Compare,
    audience: Audience,
) -> Result<String> {
    let name = course.path.as_deref().and_then(Path::file_name).map_or(Path::new(course::FILE_NAME), Path::new);
    let written: Table = parse_toml(&course.tree.read(name)?, name)?;
    let table_of = |section: &str, name: &str| written.get(section)?.get(name)?.as_table().cloned();

    let mut keys = table_of("assignments", &assignment.name)
        .with_context(|| format!("{} has changed; run this again", course.title()))?;
    keys.retain(|key, _| {
        PUBLIC_KEYS.contains(&key) || (key == "reference" && can_hunt(assignment) && audience == Audience::Students)
    });
    if let Some(flags) = keys.get_mut("flags").and_then(Value::as_table_mut) {
        flags.retain(|name, _| languages.iter().any(|language| language.name == name));
    }
    match &assignment.checker {
        Some(checker) => keys.insert(
            "checker".into(),
            table([("source", CHECKER.into()), ("args", checker.args.clone().into())]).into(),
        ),
        // Always stated, since the default depends on a layout of cases that the kit does not keep.
        None => keys.insert("compare".into(), mode.to_string().into()),
    };
    for (key, replace) in [("provided", false), ("enforced", true)] {
        let files = assignment.rules.provided.iter().filter(|file| file.replace == replace);
        let paths: Vec<String> = files.map(|file| format!("{PROVIDED}/{}", file.name)).collect();
        // An empty `provided` is stated too, since a built-in reference has a default for it.
        if !replace || !paths.is_empty() {
            keys.insert(key.into(), paths.into());
        }
    }
    if audience == Audience::Gradescope && assignment.release_hidden {
        keys.insert("release_hidden".into(), true.into());
    }

    let mut own_languages = Table::new();
    for language in languages {
        let Some(mut keys) = table_of("languages", &language.name) else { continue };
        if let Some(paths) = keys.get_mut("paths") {
            *paths = Value::try_from(&language.paths)?;
        }
        own_languages.insert(language.name.clone(), keys.into());
    }
    let mut kit = table([("assignments", table([(assignment.name.as_str(), keys.into())]).into())]);
    if !own_languages.is_empty() {
        kit.insert("languages".into(), own_languages.into());
    }
    Ok(format!("# Written by `grader export`. The course grades with these settings.\n\n{kit}"))
}

fn table<const N: usize>(entries: [(&str, Value); N]) -> Table {
    entries.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

/// A built-in reference is public, and lets students hunt, unless the course has narrowed what an input may be.
pub fn can_hunt(assignment: &Assignment) -> bool {
    assignment.builtin().is_some() && assignment.generator.is_none() && assignment.validator.is_none()
}
