//! Makes each `#include` reach the file that it means, and records who includes whom.

use std::collections::{BTreeMap, BTreeSet};

use super::gather::Gathered;
use super::limits::{self, Stop};
use super::rules::{Rules, belongs};
use super::supply::Supplied;
use super::{kinds, legacy, paths};
use crate::model::language::Syntax;
use crate::syntax::{self, Include};
use crate::text::words::is_in;

const SYSTEM_HEADERS: &str = "assert complex ctype errno fcntl fenv float inttypes limits locale malloc math memory \
                              pthread regex search setjmp signal stdarg stdbool stddef stdint stdio stdlib string \
                              strings threads time types unistd wchar wctype queue random stat error stdc++";

/// With more files of one name than this, an include has to give its path.
const MOST_NAMESAKES: usize = 32;

/// The files that each file includes.
#[derive(Debug, Default)]
pub struct Graph(BTreeMap<String, BTreeSet<String>>);

impl Graph {
    /// `start` and all that it includes, however indirectly.
    pub fn reach<'a>(&'a self, start: &'a str) -> BTreeSet<&'a str> {
        let (mut reached, mut waiting) = (BTreeSet::from([start]), vec![start]);
        while let Some(path) = waiting.pop() {
            let included = self.0.get(path).into_iter().flatten().map(String::as_str);
            waiting.extend(included.filter(|path| reached.insert(path)));
        }
        reached
    }
}

/// Rewrites includes in place, so that line numbers stay true, and takes in the spare files that they name.
pub fn resolve(gathered: &mut Gathered, rules: &Rules, supplied: &Supplied) -> Result<Graph, Stop> {
    let is_c =
        |path: &str| rules.languages.iter().any(|language| language.entry == Syntax::C && belongs(language, path));
    // A build file may name folders to search, so its author's includes are left as they are.
    let has_build_file = gathered.files.keys().any(|path| rules.is_marker(path));
    let mut waiting: Vec<String> =
        gathered.files.keys().filter(|path| has_build_file || is_c(path) || path.ends_with(".c")).cloned().collect();
    let mut by_name: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for path in gathered.paths() {
        by_name.entry(paths::fold(paths::name(path))).or_default().push(path.clone());
    }
    let includes = waiting.iter().filter_map(|path| Some(syntax::includes(path, gathered.files.get(path)?))).flatten();
    let spelled: BTreeSet<String> = includes.map(|include| paths::name(&include.name).into()).collect();
    let (mut graph, mut count) = (Graph::default(), 0);
    while let Some(path) = waiting.pop() {
        let Some(bytes) = gathered.files.get(&path).cloned() else { continue };
        let (mut mended, mut copied) = (Vec::new(), 0);

        for mut include in syntax::includes(&path, &bytes) {
            let written = bytes.get(include.span.start + 1..include.span.end - 1).unwrap_or_default();
            include.name = legacy::windows_name(written);
            let Some(target) = find(&path, &include, &by_name, &spelled, gathered) else { continue };
            count += 1;
            if count > limits::INCLUDES {
                return Err(Stop::over(format_args!(
                    "The sources include each other more than {} times",
                    limits::INCLUDES
                )));
            }
            if !gathered.files.contains_key(&target) {
                if !gathered.take(&target)? {
                    continue;
                }
                waiting.push(target.clone());
                waiting.extend(take_companion(&target, gathered, rules)?);
            }
            let route = paths::route(paths::parent(&path), &target);
            // The compiler looks for the very bytes of the name, and files are written with names in UTF-8.
            let is_utf8 = written == include.name.as_bytes();
            let is_right = is_utf8 && include.is_quoted && include.name.trim_start_matches("./") == route;
            let is_searched_for = is_utf8 && has_build_file && target.ends_with(&include.name);
            if !is_right && !is_searched_for && !route.contains(['"', '\n', '\r']) {
                mended.extend(bytes.get(copied..include.span.start).unwrap_or_default());
                mended.extend(format!("\"{route}\"").bytes());
                copied = include.span.end;
                if !supplied.contains(&target) || paths::name(&target) != include.name {
                    gathered.notes.add(format!("{path} includes {}, which was taken to mean {route}.", include.name));
                }
            }
            graph.0.entry(path.clone()).or_default().insert(target);
        }
        mended.extend(bytes.get(copied..).unwrap_or_default());
        gathered.files.insert(path, mended);
    }
    Ok(graph)
}

/// A header from a folder that was set aside brings the source beside it, unless the program has its own.
fn take_companion(header: &str, gathered: &mut Gathered, rules: &Rules) -> Result<Option<String>, Stop> {
    let is_companion = |path: &&String| rules.compiles(path) && paths::stem(path) == paths::stem(header);
    let beside = |path: &&String| paths::parent(path) == paths::parent(header);
    let companion = gathered.spare.keys().filter(beside).find(is_companion).cloned();
    match companion.filter(|_| !gathered.files.keys().any(|path| is_companion(&path))) {
        Some(path) if gathered.take(&path)? => {
            gathered.notes.add(format!("{path} was built after all, because its header is included."));
            Ok(Some(path))
        }
        _ => Ok(None),
    }
}

/// The one file that an include can mean. Where several fit equally well, the compiler is left to complain.
/// `spelled` holds the file names that any include gives.
fn find(
    from: &str,
    include: &Include,
    by_name: &BTreeMap<String, Vec<String>>,
    spelled: &BTreeSet<String>,
    gathered: &Gathered,
) -> Option<String> {
    let wanted = include.name.replace('\\', "/");
    let name = paths::name(&wanted);
    let candidates = by_name.get(&paths::fold(name))?;
    let direct = paths::resolve(paths::parent(from), &wanted).unwrap_or_default();
    if include.is_quoted && (gathered.files.contains_key(&direct) || gathered.spare.contains_key(&direct)) {
        return Some(direct);
    } else if candidates.len() > MOST_NAMESAKES {
        return None;
    }
    // The student's own Math.h or Queue.h must not take the place of the system's, nor a binary that of "queue".
    let is_system = paths::extension(name) == "h" && is_in(SYSTEM_HEADERS, paths::stem(name));
    let has_no_extension = paths::extension(name).is_empty();

    let tail = format!("/{}", wanted.trim_start_matches(['.', '/']));
    let fits = |path: &&String| match include.is_quoted {
        _ if *path == from || has_no_extension => false,
        true if is_system => paths::name(path) == name || !wanted.contains('/') && !spelled.contains(paths::name(path)),
        true => gathered.files.contains_key(*path) || !wanted.starts_with('/') || kinds::named_like_source(path),
        false => !is_system && format!("/{path}").ends_with(&tail),
    };
    let merit = |path: &String| {
        (
            paths::fold(path) == paths::fold(&direct),
            gathered.files.contains_key(path),
            format!("/{path}").ends_with(&tail),
            paths::name(path) == name,
            paths::common_folder([from, path]).len(),
        )
    };
    let candidates: Vec<&String> = candidates.iter().filter(fits).collect();
    let best = candidates.iter().map(|path| merit(path)).max()?;
    let mut winners = candidates.into_iter().filter(|path| merit(path) == best);
    let first = winners.next()?;
    let is_twin =
        |other: &String| gathered.files.get(other).is_some_and(|bytes| gathered.files.get(first) == Some(bytes));
    winners.all(is_twin).then(|| first.clone())
}
