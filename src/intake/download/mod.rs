//! Recognises the layout of a class's submissions, and tells whose each entry is. Nobody's work is read here.

mod entry;
mod gradescope;
mod names;
mod platforms;
pub mod worksheet;

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail};

use self::entry::Entry;
use super::hand_in::{HandIn, Provenance};
use super::item::Item;
use super::limits::Stop;
use super::{folder, kinds, paths};
use crate::text::escape::one_line;

#[derive(Debug)]
pub struct Class {
    pub layout: DownloadKind,
    /// Sorted by id, and no two share one.
    pub entries: Vec<HandIn>,
    /// Each entry that belongs to no student, and why.
    pub ignored: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DownloadKind {
    Plain,
    Canvas,
    Moodle,
    Blackboard,
    Brightspace,
    Gradescope,
}

impl fmt::Display for DownloadKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Plain => "folder of submissions",
            Self::Canvas => "Canvas download",
            Self::Moodle => "Moodle download",
            Self::Blackboard => "Blackboard download",
            Self::Brightspace => "Brightspace download",
            Self::Gradescope => "Gradescope export",
        })
    }
}

impl DownloadKind {
    fn of(entries: &[Entry]) -> Self {
        if entries.iter().any(|entry| entry.name == gradescope::METADATA) {
            return Self::Gradescope;
        }
        let work = || entries.iter().filter(|entry| !kinds::is_system_litter(&entry.name));
        let is_most = |layout: &Self| {
            // Canvas makes no folders, and its pattern is loose enough to fit a folder's name by chance.
            let fitting = work().filter(|entry| layout.fits(entry) && !(*layout == Self::Canvas && entry.is_folder));
            let others = work().filter(|entry| !layout.fits(entry) && looks_like_work(entry));
            fitting.count() >= others.count().max(1)
                && (*layout != Self::Canvas || platforms::canvas_ids_are_distinct(entries))
                && (*layout != Self::Blackboard || platforms::blackboard_has_one_word(entries))
        };
        [Self::Moodle, Self::Blackboard, Self::Brightspace, Self::Canvas]
            .into_iter()
            .find(is_most)
            .unwrap_or(Self::Plain)
    }

    fn fits(self, entry: &Entry) -> bool {
        match self {
            Self::Plain => false,
            Self::Canvas => names::canvas(&entry.name).is_some(),
            Self::Moodle => names::moodle(&entry.name).is_some(),
            Self::Blackboard => names::blackboard(&entry.name).is_some(),
            Self::Brightspace => names::brightspace(&entry.name).is_some(),
            Self::Gradescope => entry.name == gradescope::METADATA || gradescope::is_submission(&entry.name),
        }
    }
}

fn looks_like_work(entry: &Entry) -> bool {
    entry.is_folder || kinds::named_like_source(&entry.name) || kinds::named_like_archive(&entry.name)
}

/// The path that the user named may be a link, unlike anything below it.
fn root(path: &Path) -> Result<(Entry, String)> {
    let read = || -> std::io::Result<_> {
        let real = path.canonicalize()?;
        let name_of = |path: Option<&Path>| path.and_then(Path::file_name).map(paths::text_of);
        let name = name_of(Some(path)).or(name_of(Some(&real))).unwrap_or_else(|| "submission".into());
        let content = folder::content(real.clone(), real.metadata()?.file_type())?;
        Ok((Entry::new(Item { path: name, content }), name_of(real.parent()).unwrap_or_default()))
    };
    let (entry, parent) = read().with_context(|| format!("cannot read {}", path.display()))?;
    if !entry.is_folder && entry.file().is_none() {
        bail!("{} is neither a folder nor an ordinary file", path.display());
    }
    Ok((entry, parent))
}

/// One file, folder or archive as one student's work.
pub fn read_one(path: &Path) -> Result<HandIn> {
    let (entry, parent) = root(path)?;
    let folder = if entry.is_folder { entry.name.clone() } else { parent };
    Ok(HandIn { provenance: Provenance::Alone { folder, is_file: !entry.is_folder }, ..plain(&entry) })
}

pub fn read_class(path: &Path) -> Result<Class> {
    let (top, _) = root(path)?;
    if let Some(file) = top.file()
        && !kinds::named_like_archive(&file.path)
        && !file.kind().map_err(Stop::into_error)?.is_archive()
    {
        bail!(
            "{} is neither a folder of submissions nor an archive; for one submission use `grader check`",
            path.display()
        );
    }
    sort_out(&top).with_context(|| format!("cannot read the submissions in {}", path.display()))
}

fn sort_out(top: &Entry) -> Result<Class> {
    let mut ignored = Vec::new();
    let entries = unwrap(top, &mut ignored)?;
    let layout = DownloadKind::of(&entries);
    let (fitting, others): (Vec<Entry>, Vec<Entry>) = entries.into_iter().partition(|entry| layout.fits(entry));
    let mut students = match layout {
        DownloadKind::Plain => Vec::new(),
        DownloadKind::Canvas => platforms::canvas(&fitting),
        DownloadKind::Moodle => platforms::moodle(&fitting),
        DownloadKind::Blackboard => platforms::blackboard(&fitting),
        DownloadKind::Brightspace => platforms::brightspace(&fitting),
        DownloadKind::Gradescope => gradescope::students(&fitting)?,
    };
    let mut full_names = vec![None; students.len()];
    for entry in others {
        if let Some(why) = why_ignored(&entry, layout) {
            ignored.push(format!("{}: {why}", entry.name));
            continue;
        }
        let mut student = plain(&entry);
        if layout != DownloadKind::Plain {
            student.notes.push(format!("{} is not named like the rest of the {layout}.", entry.name));
        }
        students.push(student);
        full_names.push(Some(entry.name));
    }
    separate(&mut students, full_names);
    students.sort_by(|left, right| left.id.cmp(&right.id));
    Ok(Class { layout, entries: students, ignored: ignored.iter().map(one_line).collect() })
}

/// The entries of `top` without system litter, or those of a folder or archive that only wraps the class.
fn unwrap(top: &Entry, ignored: &mut Vec<String>) -> Result<Vec<Entry>> {
    let open = |entry: &Entry, ignored: &mut Vec<String>| -> Result<Vec<Entry>> {
        let mut entries = entry.children(ignored)?;
        let litter = entries.extract_if(.., |entry| kinds::is_system_litter(&entry.name));
        ignored.extend(litter.map(|entry| format!("{}: a hidden or system file", entry.name)));
        Ok(entries)
    };
    let mut entries = open(top, ignored)?;
    for depth in 0..2 {
        let [only] = &entries[..] else { break };
        let may_wrap = only.is_folder || paths::extension(&only.name) == "zip";
        if !may_wrap || DownloadKind::of(&entries) != DownloadKind::Plain {
            break;
        }
        let mut skipped = Vec::new();
        // An entry that cannot be listed is taken for one student's work, and that student is told why.
        let Ok(inner) = open(only, &mut skipped) else { break };
        let is_named_like_class =
            only.name == kinds::bare_name(&top.name) || kinds::among("class submissions", &only.name);
        let is_one_program = inner.iter().any(is_part_of_program) || inner.len() == 1 && !is_named_like_class;
        let is_zipped_class = depth == 0 && !top.is_folder && only.is_folder && !is_one_program;
        let wraps_export = matches!(&inner[..], [folder] if folder.name.ends_with("_export"));
        if !is_zipped_class && !wraps_export && DownloadKind::of(&inner) == DownloadKind::Plain {
            break;
        }
        ignored.extend(skipped);
        entries = inner;
    }
    Ok(entries)
}

fn is_part_of_program(entry: &Entry) -> bool {
    let name = &entry.name;
    !entry.is_folder
        && (kinds::among("main makefile", paths::stem(name)) || kinds::among("h hpp", paths::extension(name)))
}

fn why_ignored(entry: &Entry, layout: DownloadKind) -> Option<String> {
    let holds_results = |entry: &Entry| {
        entry.is_folder
            && entry.children(&mut Vec::new()).is_ok_and(|inner| inner.iter().any(|file| file.name == "results.json"))
    };
    if entry.name == "results" && entry.is_folder {
        let inner = entry.children(&mut Vec::new()).unwrap_or_default();
        (holds_results(entry) || inner.iter().any(holds_results)).then(|| "the results of an earlier run".into())
    } else if looks_like_work(entry) {
        None
    } else if layout != DownloadKind::Plain {
        Some(format!("not named like a submission in a {layout}"))
    } else {
        let is_about_class = paths::stem(&entry.name).eq_ignore_ascii_case("readme")
            || kinds::among("csv tsv xlsx toml", paths::extension(&entry.name));
        is_about_class.then(|| "a file about the class, not a submission".into())
    }
}

fn plain(entry: &Entry) -> HandIn {
    let (id, name) = if entry.is_folder { (&*entry.name, "") } else { (kinds::bare_name(&entry.name), &*entry.name) };
    let doubt = || format!("{} is a link, and links are not followed; put a copy in its place", one_line(&entry.name));
    HandIn { id: id.into(), items: entry.items_as(name), doubt: entry.is_link().then(doubt), ..HandIn::default() }
}

/// Gives entries that claim one id an id each: a file keeps its extension, and anything else gains a number.
/// The contested id stays as an alias, so that a gradebook sees the rivals and picks neither.
fn separate(students: &mut [HandIn], full_names: Vec<Option<String>>) {
    let mut claims: HashMap<String, usize> = HashMap::new();
    students.iter().for_each(|student| *claims.entry(student.id.clone()).or_default() += 1);
    let mut given = BTreeSet::new();
    for (student, full_name) in students.iter_mut().zip(full_names) {
        let contested = student.id.clone();
        if claims.get(&contested) == Some(&1) {
            continue;
        }
        let base = full_name.unwrap_or_else(|| contested.clone());
        let mut id = base.clone();
        for number in 2.. {
            if (id == contested || !claims.contains_key(&id)) && given.insert(id.clone()) {
                break;
            }
            id = format!("{base} ({number})");
        }
        student.notes.push(format!("Several entries have the id {contested}. Each is graded apart; this one is {id}."));
        student.aliases.extend((id != contested).then_some(contested));
        student.id = id;
    }
}
