//! Finds the one program among a student's files: its language, where it starts and what to compile.

pub mod c_family;
mod cargo;
pub mod java;
mod named;
pub mod python;
mod starts;

use std::collections::BTreeSet;

use bstr::ByteSlice;

pub use self::starts::is_accessory;
use self::starts::starts_in;
use super::gather::Gathered;
use super::includes::Graph;
use super::limits::Stop;
use super::opened::Sources;
use super::rules::{Rules, belongs, sources_of};
use super::supply::Supplied;
use super::{kinds, paths};
use crate::model::language::{Language, Syntax};
use crate::store::files::Files;
use crate::syntax::Truth;
use crate::text::phrases::list;

/// A file where the program could start.
#[derive(Clone, Debug)]
struct Start<'a> {
    language: &'a Language,
    path: String,
    /// `Maybe` for a script, which may be only a tool, or a `main` that hangs on a macro.
    truth: Truth,
}

pub fn surely_starts(path: &str, bytes: &[u8], rules: &Rules) -> bool {
    starts_in(path, bytes, rules) == Truth::Yes
}

pub fn may_start(path: &str, bytes: &[u8], rules: &Rules) -> bool {
    starts_in(path, bytes, rules) != Truth::No
}

/// Whether the course gives a file in which the program can start.
pub fn is_start_provided(rules: &Rules) -> bool {
    rules.provided.iter().any(|file| may_start(&file.name, &file.bytes, rules))
}

pub fn choose<'a>(
    gathered: &mut Gathered,
    rules: &'a Rules,
    supplied: &Supplied,
    graph: &Graph,
) -> Result<(&'a Language, Sources), Stop> {
    if let Some(chosen) = by_marker(&gathered.files, rules).filter(|_| rules.main.is_none()) {
        return Ok(chosen);
    }
    let named = rules.main.as_ref().map(|main| named::start(main, gathered, rules)).transpose()?;
    let clashes =
        |path: &str, bytes: &[u8]| rules.syntax_of(path) == Some(Syntax::C) && surely_starts(path, bytes, rules);
    let mut rivals = named::rivals(&gathered.files, rules, named.as_ref().map(|start| &*start.path), clashes);
    rivals.retain(|path| named.as_ref().is_none_or(|start| !graph.reach(&start.path).contains(path.as_str())));
    // The other questions' files are not built, but stay where an import can find them.
    let rivals: Files = rivals.iter().filter_map(|path| gathered.files.remove_entry(path)).collect();
    let start = named.map_or_else(|| search(gathered, rules, supplied, graph), Ok);
    let chosen = start.map(|start| arrange(start, gathered, rules, supplied, graph));
    gathered.files.extend(rivals);
    chosen
}

fn search<'a>(
    gathered: &mut Gathered,
    rules: &'a Rules,
    supplied: &Supplied,
    graph: &Graph,
) -> Result<Start<'a>, Stop> {
    let is_used = |language: &&Language| {
        gathered.files.keys().any(|path| belongs(language, path) && !supplied.added.contains(path))
    };
    let mut starts = Vec::new();
    for language in rules.languages.iter().filter(is_used) {
        let found = match language.entry {
            Syntax::C => c_family::starts(language, &gathered.files, graph),
            _ => starts::of(language, &gathered.files, rules, supplied),
        };
        // Of two languages with one extension, the first takes the file.
        let is_new = |(path, _): &(String, Truth)| !starts.iter().any(|start: &Start| start.path == *path);
        let found: Vec<Start> =
            found.into_iter().filter(is_new).map(|(path, truth)| Start { language, path, truth }).collect();
        starts.extend(found);
    }
    let start = settle(starts, gathered, supplied, graph)?;
    if start.truth == Truth::No {
        // Macros and libraries can supply a main that we do not see, so the build has the last word.
        gathered.notes.add("No file seems to define main.");
    }
    gathered.notes.add_list(
        &format!("The program was started in {}, and not in", start.path),
        starts::passed_over(&start.path, start.language, &gathered.files, rules, supplied),
    );
    Ok(start)
}

fn arrange<'a>(
    Start { language, path: main, .. }: Start<'a>,
    gathered: &mut Gathered,
    rules: &Rules,
    supplied: &Supplied,
    graph: &Graph,
) -> (&'a Language, Sources) {
    let mut sources = Sources { language: language.name.clone(), main, ..Sources::default() };
    match language.entry {
        Syntax::C => c_family::arrange(&mut sources, language, gathered, rules, supplied, graph),
        Syntax::Java => java::arrange(&mut sources, language, gathered, rules, supplied),
        Syntax::Python => sources.compile = python::imported_by(&sources.main, language, &gathered.files),
        _ => sources.compile = sources_of(language, &gathered.files).map(|(path, _)| path.clone()).collect(),
    }
    if language.entry == Syntax::Rust {
        sources.library = cargo::library(&sources.main, gathered);
    }
    (language, sources)
}

/// The files that the program is made of, without scratch files that lie beside it. A problem set counts as one program.
pub fn files_in_use<'a>(
    language: &Language,
    sources: &'a Sources,
    files: &'a Files,
    graph: &'a Graph,
    rules: &Rules,
) -> BTreeSet<&'a str> {
    let compiled = match (language.entry, &sources.second_choice) {
        (Syntax::Java, Some(only_used)) => &only_used.compile,
        _ => &sources.compile,
    };
    let mut used: Vec<&str> = compiled.iter().map(String::as_str).collect();
    if !rules.all_mains.is_empty() {
        used.extend(named::sources_of_all(files, rules));
    }
    if !language.markers.is_empty() {
        // Only the build file knows what it compiles. A folder such as `old` counts only if that file names it.
        let text = files.get(&sources.main).map_or(&[][..], Vec::as_slice);
        let is_aside = |path: &str| {
            let folders = paths::folders(path).filter(|folder| folder.len() > paths::parent(&sources.main).len());
            folders.map(paths::name).any(|name| kinds::is_side_folder(name) && !text.contains_str(format!("{name}/")))
        };
        let is_source = |path: &str| Syntax::of_file(path) != Syntax::Other && !paths::extension(path).starts_with('h');
        let is_built = |path: &&str| is_source(path) && !is_accessory(path) && !is_aside(path);
        used.extend(files.keys().map(String::as_str).filter(is_built));
    }
    used.into_iter().flat_map(|path| graph.reach(path)).collect()
}

fn by_marker<'a>(files: &Files, rules: &'a Rules) -> Option<(&'a Language, Sources)> {
    rules.languages.iter().find_map(|language| {
        let markers = files.keys().filter(|path| language.markers.iter().any(|marker| marker == paths::name(path)));
        let sources = Sources {
            language: language.name.clone(),
            main: markers.min_by_key(|path| path.matches('/').count())?.clone(),
            compile: sources_of(language, files).map(|(path, _)| path.clone()).collect(),
            ..Sources::default()
        };
        Some((language, sources))
    })
}

/// Picks the start where only one can be meant, and sets its rivals aside.
fn settle<'a>(
    mut starts: Vec<Start<'a>>,
    gathered: &mut Gathered,
    supplied: &Supplied,
    graph: &Graph,
) -> Result<Start<'a>, Stop> {
    let best = starts.iter().map(|start| start.truth).max().unwrap_or_default();
    let is_script =
        |start: &&Start| start.truth < best && matches!(start.language.entry, Syntax::Python | Syntax::Other);
    gathered.notes.add_list("Taken for a tool, and not run", starts.iter().filter(is_script).map(|start| &start.path));
    starts.retain(|start| start.truth == best);
    if best == Truth::No || best == Truth::Maybe && starts.iter().all(|start| start.language.entry == Syntax::C) {
        starts.truncate(1);
    }

    let own_files = gathered.files.keys().filter(|path| !supplied.contains(path)).count();
    let own_starts = starts.iter().filter(|start| !supplied.contains(&start.path)).count();
    if starts.iter().any(|start| supplied.enforced.contains(&start.path)) {
        // Where the student's main shares a file with all their work, leaving it out would only hide the cause.
        if own_files > own_starts {
            let why = "Not built, because the course's own main is used";
            drop_rivals(&mut starts, gathered, why, |start| !supplied.enforced.contains(&start.path));
        }
    } else if own_starts > 0 {
        let why = "Not built, because the submission has its own main";
        drop_rivals(&mut starts, gathered, why, |start| supplied.added.contains(&start.path));
    }

    starts.sort_by_key(|start| (start.path.matches('/').count(), start.path.len()));
    if let [first, _, ..] = &starts[..] {
        let copies = copies_of(first, &starts, &gathered.files, graph);
        starts.retain(|start| !copies.contains(&start.path));
        gathered.notes.add_list("Not built, being an exact copy", &copies);
        copies.iter().for_each(|path| gathered.set_aside(path));
    }
    if starts.len() > 1 && starts.iter().all(|start| !supplied.contains(&start.path)) {
        if starts.iter().any(|start| !is_accessory(&start.path)) {
            drop_rivals(&mut starts, gathered, "Not built, being a test", |start| is_accessory(&start.path));
        }
        let candidates: Vec<&str> = starts.iter().map(|start| start.path.as_str()).collect();
        if let Some((project, named)) = starts::named_by_project(&candidates, gathered).filter(|_| starts.len() > 1) {
            gathered.notes.add(format!("{named} was taken for the program, because {project} names it."));
            drop_rivals(&mut starts, gathered, "Not built, being another program", |start| start.path != named);
        }
    }
    let mut names: Vec<&str> = starts.iter().map(|start| start.path.as_str()).collect();
    names.sort();
    match &starts[..] {
        [start] => Ok(start.clone()),
        [] => Err(Stop::Refused("There is no source file to build, only headers.".into())),
        _ if starts.iter().all(|start| matches!(start.language.entry, Syntax::Python | Syntax::Other)) => {
            Err(Stop::Refused(format!(
                "The program could start in any of {}. Name the right file main, or hand in only that.",
                list(names)
            )))
        }
        _ => Err(Stop::Refused(format!("More than one file defines main: {}. Hand in only one program.", list(names)))),
    }
}

fn drop_rivals(starts: &mut Vec<Start>, gathered: &mut Gathered, why: &str, is_rival: impl Fn(&Start) -> bool) {
    let rivals: Vec<Start> = starts.extract_if(.., |start| is_rival(start)).collect();
    // Only in C and C++ does a second main stop the build; elsewhere the file may still be needed.
    let clashing: Vec<&String> =
        rivals.iter().filter(|start| start.language.entry == Syntax::C).map(|start| &start.path).collect();
    gathered.notes.add_list(why, &clashing);
    clashing.iter().for_each(|path| gathered.set_aside(path));
}

/// The files of other starts that are the same program again: a twin beside it, or a twin of its whole folder.
fn copies_of(first: &Start, starts: &[Start], files: &Files, graph: &Graph) -> Vec<String> {
    let (home, needed) = (paths::parent(&first.path), graph.reach(&first.path));
    let is_twin = |start: &&Start| start.language == first.language && files.get(&start.path) == files.get(&first.path);
    let mut copies = Vec::new();
    for twin in starts.iter().filter(|start| start.path != first.path).filter(is_twin) {
        let folder = paths::parent(&twin.path);
        let within = || files.iter().filter_map(|(path, bytes)| Some((path, paths::inside(folder, path)?, bytes)));
        if folder == home {
            copies.push(twin.path.clone());
        } else if within().all(|(_, rest, bytes)| files.get(&paths::join(home, rest)) == Some(bytes)) {
            copies.extend(within().map(|(path, ..)| path.clone()).filter(|path| !needed.contains(path.as_str())));
        }
    }
    copies
}
