//! Joins shards into the results that one machine would have made, or says why they do not belong together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::results::{Results, Shard, Stamp, Status, StudentsPrint};
use crate::text::phrases::{indented_list, list};

/// One shard's results, with the stamp taken off.
#[derive(Clone, Debug)]
pub struct Part {
    pub folder: PathBuf,
    pub stamp: Stamp,
    pub results: Results,
}

impl Part {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut results = Results::read_whole_or_shard(folder)?;
        let advice = || {
            format!("{} holds a whole class's results; name only folders that `grade --shard` wrote", folder.display())
        };
        Ok(Self { folder: folder.to_owned(), stamp: results.shard.take().with_context(advice)?, results })
    }

    pub fn has_ungraded(&self) -> bool {
        self.results.students.iter().any(|student| student.status == Status::Ungraded)
    }
}

pub fn merge(mut parts: Vec<Part>) -> Result<Results> {
    parts.sort_by_key(|part| part.stamp.part);
    let mut faults = differences(&parts);
    faults.extend(gaps_and_repeats(&parts));
    ensure!(faults.is_empty(), "these shards cannot be merged:\n{}", faults.join("\n"));

    let shares = StudentsPrint::join(parts.iter().map(|part| part.stamp.share));
    for Part { folder, stamp, results } in &parts {
        let stray = results.students.iter().find(|student| !stamp.part.holds(&student.id));
        if let Some(student) = stray {
            bail!("{} holds {}, who is not of shard {}; grade it again", folder.display(), student.id, stamp.part);
        }
    }
    let mut parts = parts.into_iter();
    let Part { stamp, mut results, .. } = parts.next().context("there are no shards to merge")?;
    ensure!(shares == stamp.class, "the submissions changed while the shards were graded; grade them again");
    for part in parts {
        results.students.extend(part.results.students);
        results.setup.toolchains.extend(part.results.setup.toolchains);
    }
    results.students.sort_by(|left, right| left.id.cmp(&right.id));
    let distinct: BTreeSet<&str> = results.students.iter().map(|student| student.id.as_str()).collect();
    ensure!(
        distinct.len() == stamp.class_size && results.students.len() == stamp.class_size,
        "the shards hold {} results for a class of {}, so one has been edited; grade them again",
        results.students.len(),
        stamp.class_size
    );
    Ok(results)
}

fn gaps_and_repeats(parts: &[Part]) -> Vec<String> {
    let Some(count) = parts.first().map(|part| part.stamp.part.count()) else { return Vec::new() };
    if let Some(fault) = disagreement(parts, "numbers of shards", |part| Some((part.stamp.part.count(), String::new())))
    {
        return vec![format!("{fault}\nName the folders of one split only.")];
    }
    let mut folders: BTreeMap<Shard, Vec<String>> = Shard::all(count).map(|shard| (shard, Vec::new())).collect();
    parts.iter().for_each(|part| folders.entry(part.stamp.part).or_default().push(part.folder.display().to_string()));
    let repeat = |(shard, folders): (&Shard, &Vec<String>)| {
        (folders.len() > 1).then(|| format!("Shard {shard} is repeated, in {}. Name it once.", list(folders)))
    };
    let mut faults: Vec<String> = folders.iter().filter_map(repeat).collect();
    let missing: Vec<String> =
        folders.iter().filter(|(_, folders)| folders.is_empty()).map(|(shard, _)| format!("shard {shard}")).collect();
    if !missing.is_empty() {
        faults.push(format!(
            "These are missing. Grade each with --shard, and name its folder too:\n{}",
            indented_list(&missing)
        ));
    }
    faults
}

fn differences(parts: &[Part]) -> Vec<String> {
    let named = |what: &str, value: &dyn Fn(&Part) -> Option<String>| {
        disagreement(parts, what, |part| value(part).map(|value| (value.clone(), format!("{value}: "))))
    };
    let configuration = |part: &Part| part.stamp.course.configuration;
    // Each of these also changes the prints after it, so only the first that differs is the cause.
    let cause = named("assignments", &|part| Some(part.results.assignment.clone()))
        .or_else(|| named("versions of grader", &|part| Some(part.results.grader_version.clone())))
        .or_else(|| unnamed(parts, "configurations (grader.toml, a file that it names, or options)", configuration))
        .or_else(|| {
            let is_one_split = parts.iter().all(|part| part.stamp.part.count() == parts[0].stamp.part.count());
            let parts = if is_one_split { parts } else { &[] };
            let submissions = |part: &Part| (part.stamp.class.submissions, part.results.ignored.clone());
            unnamed(parts, "submissions (students, their files or their times)", submissions)
                .or_else(|| unnamed(parts, "adjustments or late penalties", |part| part.stamp.class.adjustments))
        });
    let cases = unnamed(parts, &format!("cases{}", changed_cases(parts)), |part| {
        (part.stamp.course.cases, &part.results.cases)
    });
    let sandbox = named("sandbox levels (--sandbox sets one)", &|part| Some(part.results.setup.sandbox.to_string()));

    // A compiler that nobody in the class needed may differ, and one that a shard did not need may be absent there.
    let used: BTreeSet<&String> = parts.iter().flat_map(|part| part.results.setup.toolchains.keys()).collect();
    let compilers = used.into_iter().filter_map(|language| {
        named(&format!("compilers for {language}"), &|part| part.stamp.compilers.get(language).cloned())
    });
    let mut faults: Vec<String> = [cause, cases, sandbox].into_iter().flatten().chain(compilers).collect();
    if !faults.is_empty() {
        faults
            .push("Grade the odd ones again, from the same files and on the same kind of machine as the rest.".into());
    }
    faults
}

/// Such as ` (more/two)`, or nothing.
fn changed_cases(parts: &[Part]) -> String {
    let Some(first) = parts.first().map(|part| &part.results.cases) else { return String::new() };
    let mut names = BTreeSet::new();
    for other in parts.iter().map(|part| &part.results.cases).filter(|other| *other != first) {
        let odd = first.iter().filter(|case| !other.contains(case));
        names.extend(odd.chain(other.iter().filter(|case| !first.contains(case))).map(|case| case.name.to_string()));
    }
    if names.is_empty() { String::new() } else { format!(" ({})", list(&names)) }
}

fn unnamed<'a, T: PartialEq>(parts: &'a [Part], what: &str, value: impl Fn(&'a Part) -> T) -> Option<String> {
    disagreement(parts, what, |part| Some((value(part), String::new())))
}

/// One line for each group of shards that agree, if there are several. `value` also gives the line's start.
fn disagreement<'a, T: PartialEq>(
    parts: &'a [Part],
    what: &str,
    value: impl Fn(&'a Part) -> Option<(T, String)>,
) -> Option<String> {
    let mut groups: Vec<((T, String), Vec<String>)> = Vec::new();
    for (part, value) in parts.iter().filter_map(|part| Some((part, value(part)?))) {
        let name = format!("{} ({}, on {})", part.stamp.part, part.folder.display(), part.stamp.machine);
        match groups.iter_mut().find(|(known, _)| *known == value) {
            Some((_, names)) => names.push(name),
            None => groups.push((value, vec![name])),
        }
    }
    let lines: Vec<String> = groups.iter().map(|((_, start), names)| format!("{start}shard {}", list(names))).collect();
    (lines.len() > 1)
        .then(|| format!("They were made from different {what}, one to a line:\n{}", indented_list(&lines)))
}
