//! Collects one student's files from folders and archives, and reads those that may be source code.

use std::collections::{BTreeMap, BTreeSet};

use super::item::{Content, Item};
use super::kinds::{self, Kind};
use super::limits::{self, Allowance, MIB, Stop};
use super::litter::ToolFolders;
use super::notes::Notes;
use super::rules::Rules;
use super::{archive, encoding, folder, names, paths};
use crate::store::files::Files;
use crate::text::phrases::list;

/// How many files of unknown kind are looked into, when the search is on for an archive under another name.
const MOST_SNIFFED: usize = 200;
const MOST_DOTFILES: usize = 200;

#[derive(Debug)]
pub struct Gathered {
    pub files: Files,
    /// Listed but no part of the program, unless a source includes one.
    pub spare: BTreeMap<String, Item>,
    /// The folders that were listed, some of which may hold no file.
    pub folders: BTreeSet<String>,
    /// Files such as `.depend`, which are litter unless a build file names them.
    pub dotfiles: BTreeMap<String, Item>,
    pub notes: Notes,
    /// The names of the archives that wrapped everything, without their extensions.
    pub wrappers: Vec<String>,
    /// Why files that looked like the work are of no use. These refuse it only if no program is found.
    pub faults: Vec<String>,
    litter: BTreeSet<String>,
    allowance: Allowance,
    source_bytes: u64,
    /// The bytes and the number of data files that may still be read.
    pub data_room: (u64, usize),
    archives: usize,
}

impl Gathered {
    pub fn new() -> Self {
        Self {
            files: Files::new(),
            spare: BTreeMap::new(),
            folders: BTreeSet::new(),
            dotfiles: BTreeMap::new(),
            notes: Notes::default(),
            wrappers: Vec::new(),
            faults: Vec::new(),
            litter: BTreeSet::new(),
            allowance: Allowance::STUDENT,
            source_bytes: 0,
            data_room: (limits::DATA_BYTES, limits::DATA_FILES),
            archives: 0,
        }
    }

    /// Archives are opened, a level at a time, until `is_enough` finds the program.
    pub fn gather(&mut self, items: &[Item], rules: &Rules, is_enough: impl Fn(&Self) -> bool) -> Result<(), Stop> {
        let mut items = items.to_vec();
        for depth in 0.. {
            let fresh = self.list(items)?;
            self.read_sources(&fresh, rules)?;
            let fresh = fresh.iter().filter(|path| self.spare.contains_key(*path));
            if is_enough(self) {
                let unopened = fresh.filter(|path| kinds::named_like_archive(path));
                self.notes.add_list("Not opened, because a program lies beside it", unopened);
                break;
            }
            let archives = self.archives_among(fresh)?;
            if archives.is_empty() {
                break;
            } else if depth == limits::NESTING {
                return Err(Stop::over(format_args!("Archives are nested more than {depth} deep")));
            }
            items = self.unpack(&archives)?;
        }
        let unexpected = self.litter.iter().filter(|name| !kinds::among(".git .gitattributes .github .grader", name));
        self.notes.add_list("Ignored as editor or system litter", unexpected);
        Ok(())
    }

    /// Enters `items`, and all that lies in the folders among them, in `spare`. Returns their paths.
    fn list(&mut self, mut items: Vec<Item>) -> Result<BTreeSet<String>, Stop> {
        let (mut fresh, mut links, mut specials) = (BTreeSet::new(), Vec::new(), Vec::new());
        items.reverse();
        while let Some(item) = items.pop() {
            if let Some(litter) = kinds::litter_in(&item.path) {
                self.litter.insert(litter.into());
                // A folder that holds only a .gitkeep is there for a build to write in.
                self.folders.extend((litter == paths::name(&item.path)).then(|| paths::parent(&item.path).into()));
                let is_dotfile = litter == paths::name(&item.path) && litter.starts_with('.') && item.is_file();
                if is_dotfile && self.dotfiles.len() < MOST_DOTFILES {
                    self.dotfiles.insert(item.path.clone(), item);
                }
                continue;
            }
            self.allowance.count_entry()?;
            match &item.content {
                Content::FolderName => drop(self.folders.insert(item.path)),
                Content::Folder(path) => {
                    self.folders.insert(item.path.clone());
                    for child in folder::children(path)?.into_iter().rev() {
                        match paths::safe(&paths::join(&item.path, &child.path)) {
                            Some(path) => items.push(Item { path, ..child }),
                            None => self.notes.add(format!("Ignored {}: its path is not safe to use.", child.path)),
                        }
                    }
                }
                Content::Link(target) => links.push((item.path.clone(), target.clone())),
                Content::Special => specials.push(item.path),
                _ => {
                    if !fresh.insert(item.path.clone()) {
                        self.notes.add(format!("{} was handed in twice; the later copy counts.", item.path));
                    }
                    self.spare.insert(item.path.clone(), item);
                }
            }
        }
        let tools = ToolFolders::among(fresh.iter().map(String::as_str));
        let mut is_kept = |path: &str| tools.litter_in(path).map(|litter| self.litter.insert(litter.into())).is_none();
        self.spare.retain(|path, _| is_kept(path));
        fresh.retain(|path| self.spare.contains_key(path));
        links.retain(|(path, _)| is_kept(path));
        specials.retain(|path| is_kept(path));
        self.faults.extend(specials.iter().map(|path| format!("{path} is not an ordinary file, and was not read.")));
        for (path, target) in links {
            match paths::resolve(paths::parent(&path), &target).and_then(|target| self.spare.get(&target)) {
                Some(target) => {
                    let item = Item { path: path.clone(), content: target.content.clone() };
                    self.spare.insert(path.clone(), item);
                    fresh.insert(path);
                }
                None => {
                    self.faults.push(format!("{path} is a link to no file of the submission, and was not followed."))
                }
            }
        }
        Ok(fresh)
    }

    fn read_sources(&mut self, fresh: &BTreeSet<String>, rules: &Rules) -> Result<(), Stop> {
        let wanted = |path: &&String| rules.is_for_build(path) || names::hidden_extension(path, rules).is_some();
        for path in fresh.iter().filter(wanted) {
            self.take(path)?;
            if let Some(bytes) = self.files.get_mut(path) {
                encoding::remove_nulls(path, bytes, rules, &mut self.notes);
            }
        }
        Ok(())
    }

    /// Moves a spare file into `files`, unless its content shows that it is no text.
    pub fn take(&mut self, path: &str) -> Result<bool, Stop> {
        let Some(item) = self.spare.get(path) else { return Ok(false) };
        let bytes = item.read(limits::SOURCE_BYTES + 1)?;
        self.source_bytes += bytes.len() as u64;
        if self.source_bytes > limits::ALL_SOURCE_BYTES {
            return Err(Stop::over(format_args!("The sources hold more than {} MiB", limits::ALL_SOURCE_BYTES / MIB)));
        }
        let kind = kinds::by_content(&bytes);
        if kind != Kind::Other {
            let fault = |what| format!("{path} is {what}, not source code. Save the program as plain text.");
            self.faults.extend(kind.foreign().map(fault));
            return Ok(false);
        }
        if bytes.len() as u64 > limits::SOURCE_BYTES {
            return Err(Stop::over(format_args!("{path} is larger than {} MiB", limits::SOURCE_BYTES / MIB)));
        } else if self.files.len() == limits::SOURCE_FILES {
            return Err(Stop::over(format_args!("There are more than {} source files", limits::SOURCE_FILES)));
        }
        self.spare.remove(path);
        self.files.insert(path.into(), encoding::from_utf16(path, bytes, &mut self.notes));
        Ok(true)
    }

    /// Moves a spare file that need not be text into `files`.
    pub fn take_as_it_is(&mut self, path: &str) -> Result<bool, Stop> {
        let bytes = if self.spare.contains_key(path) { self.read_data(path)? } else { None };
        let Some(bytes) = bytes else { return Ok(false) };
        self.spare.remove(path);
        self.files.insert(path.into(), bytes);
        Ok(true)
    }

    /// A file's bytes as they are. `None` for one that is compiled, damaged or too large, which refuses nobody's work.
    pub fn read_data(&mut self, path: &str) -> Result<Option<Vec<u8>>, Stop> {
        let (bytes_left, files_left) = self.data_room;
        let read = match self.spare.get(path) {
            _ if files_left == 0 => Err(Stop::too_much_data(path)),
            Some(item) if item.kind().is_ok_and(|kind| kind == Kind::Compiled) => return Ok(None),
            Some(item) if item.size() > bytes_left => Err(Stop::too_much_data(path)),
            Some(item) => item.read(item.size()),
            None => Ok(self.files.get(path).cloned().unwrap_or_default()),
        };
        match read {
            Ok(bytes) if bytes.len() as u64 <= bytes_left => {
                self.data_room = (bytes_left - bytes.len() as u64, files_left - 1);
                Ok(Some(bytes))
            }
            Ok(_) => Ok(None),
            Err(Stop::Refused(cause)) => {
                self.notes.add(cause);
                Ok(None)
            }
            Err(ours) => Err(ours),
        }
    }

    /// All that was listed, with the archives that wrapped it as folders.
    pub fn into_items(mut self) -> Vec<Item> {
        Vec::from_iter(self.files.keys().cloned()).iter().for_each(|path| self.set_aside(path));
        let folders = self.folders.into_iter().filter(|path| !path.is_empty());
        let folders = folders.map(|path| Item { path, content: Content::FolderName });
        let (wrapper, items) = (self.wrappers.join("/"), self.spare.into_iter().chain(self.dotfiles));
        let items = items.map(|(path, item)| Item { path, ..item }).chain(folders);
        items.map(|item| Item { path: paths::join(&wrapper, &item.path), ..item }).collect()
    }

    /// The paths of all the files, in the program or not.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.files.keys().chain(self.spare.keys())
    }

    /// Takes pairs of an old and a new path. A file is renamed only where no other has or wants its new path.
    pub fn rename(&mut self, changes: Vec<(String, String)>, how: &str) {
        let mut wishes: BTreeMap<String, Vec<String>> = BTreeMap::new();
        changes.into_iter().for_each(|(old, new)| wishes.entry(new).or_default().push(old));
        for (new, olds) in wishes {
            let [old] = &olds[..] else { continue };
            if self.files.contains_key(&new) || self.spare.contains_key(&new) {
                continue;
            }
            if let Some(bytes) = self.files.remove(old) {
                let shown = if paths::parent(old) == paths::parent(&new) { paths::name(&new) } else { &new };
                self.notes.add(format!("{old} was read as {shown}, {how}."));
                self.files.insert(new, bytes);
            } else if let Some(item) = self.spare.remove(old) {
                // It may be a required file, or one that a source includes.
                self.spare.insert(new, item);
            }
        }
    }

    /// Moves files out of the program, and tells the student of the sources among them.
    pub fn leave_out(&mut self, why: &str, rules: &Rules, is_left_out: impl Fn(&str) -> bool) {
        let aside: Vec<String> = self.files.keys().filter(|path| is_left_out(path)).cloned().collect();
        self.notes.add_list(why, aside.iter().filter(|path| rules.compiles(path)));
        aside.iter().for_each(|path| self.set_aside(path));
    }

    /// Moves a file out of the program.
    pub fn set_aside(&mut self, path: &str) {
        if let Some((path, bytes)) = self.files.remove_entry(path) {
            let content = Content::Bytes(super::blob::Blob::from_bytes(bytes));
            self.spare.insert(path.clone(), Item { path, content });
        }
    }

    fn archives_among<'a>(&self, fresh: impl Iterator<Item = &'a String>) -> Result<Vec<String>, Stop> {
        let mut archives = Vec::new();
        let candidates = fresh.filter(|path| !kinds::named_like_document(path)).filter_map(|path| self.spare.get(path));
        for (count, item) in candidates.enumerate() {
            if kinds::named_like_archive(&item.path) || count < MOST_SNIFFED && item.kind()?.is_archive() {
                archives.push(item.path.clone());
            }
        }
        Ok(archives)
    }

    /// Each archive's entries come in a folder named after it, unless it is all that there is.
    fn unpack(&mut self, archives: &[String]) -> Result<Vec<Item>, Stop> {
        self.archives += archives.len();
        if self.archives > limits::ARCHIVES {
            return Err(Stop::over(format_args!("There are more than {} archives", limits::ARCHIVES)));
        }
        let is_alone = self.files.is_empty() && self.spare.len() == 1;
        let (mut items, mut used) = (Vec::new(), BTreeSet::new());
        for path in archives {
            let Some(item) = self.spare.remove(path) else { continue };
            let listing = match archive::list(&item, &mut self.allowance, false) {
                Ok(listing) => listing,
                Err(Stop::Refused(cause)) if self.allowance.bytes > 0 => {
                    self.faults.push(cause);
                    continue;
                }
                Err(stop) => return Err(stop),
            };
            let name = names::archive_name(paths::name(path));
            let mut home = paths::join(paths::parent(path), &name);
            let in_use = |home: &str| self.files.keys().chain(self.spare.keys()).any(|path| path.starts_with(home));
            if is_alone {
                self.wrappers.extend(home.split('/').map(String::from));
                home.clear();
            } else if in_use(&format!("{home}/")) || !used.insert(home.clone()) {
                home.clone_from(path);
            }
            if !listing.unsafe_names.is_empty() {
                let names = list(&listing.unsafe_names);
                self.faults
                    .push(format!("Ignored in {path}, for a path that leads outside it or is too long: {names}."));
            }
            if listing.hides_entries {
                self.notes.add(format!("{path} holds several files of one name; the last of them counts."));
            }
            let moved = |item: Item| Some(Item { path: paths::resolve(&home, &item.path)?, ..item });
            items.extend(listing.items.into_iter().filter_map(moved));
        }
        Ok(items)
    }
}
