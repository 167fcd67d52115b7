//! Narrows a session to the cases or the student that the command line names.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use crate::intake::HandIn;
use crate::model::case::Case;
use crate::text::phrases::list;

/// A pattern is a case's name, a group or a glob. With no pattern, every case is kept.
pub fn cases<'a>(cases: impl Iterator<Item = &'a Case> + Clone, patterns: &[String]) -> Result<HashSet<&'a str>> {
    let names = || cases.clone().map(|case| &*case.name);
    let mut wanted: HashSet<&str> = names().filter(|_| patterns.is_empty()).collect();
    for pattern in patterns {
        let (glob, group) = (
            globset::Glob::new(pattern).map(|glob| glob.compile_matcher()),
            format!("{}/", pattern.trim_end_matches('/')),
        );
        let is_a_name = names().any(|name| name == pattern);
        let matches = |name: &str| {
            name == pattern
                || (!is_a_name && (name.starts_with(&group) || glob.as_ref().is_ok_and(|glob| glob.is_match(name))))
        };
        let nearest = names().min_by_key(|name| strsim::levenshtein(name, pattern)).unwrap_or_default();
        ensure!(
            names().any(matches),
            "no case matches {pattern:?}. The nearest name is {nearest}; without --case, all are run"
        );
        wanted.extend(names().filter(|name| matches(name)));
    }
    Ok(wanted)
}

/// A student is found by id, or else by an alias or a name that only one has.
pub fn student<'a>(class: &'a [HandIn], wanted: &str) -> Result<&'a HandIn> {
    if let Some(student) = class.iter().find(|student| student.id == wanted) {
        return Ok(student);
    }
    let names = |student: &HandIn| -> Vec<String> {
        [&student.id].into_iter().chain(&student.aliases).chain(&student.name).map(|name| name.to_lowercase()).collect()
    };
    let lower = wanted.to_lowercase();
    let distance = |student: &&HandIn| names(student).iter().map(|name| strsim::levenshtein(name, &lower)).min();
    let nearest = class.iter().min_by_key(distance).map(|student| student.id.clone()).unwrap_or_default();
    let mut found: Vec<&HandIn> = class.iter().filter(|student| names(student).contains(&lower)).collect();
    if found.len() > 1 {
        bail!("{wanted:?} could be {}; give --student one of these ids", list(found.iter().map(|student| &student.id)));
    }
    found.pop().ok_or_else(|| anyhow::anyhow!("there is no student {wanted:?}. The nearest id is {nearest}"))
}
