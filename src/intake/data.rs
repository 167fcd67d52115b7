//! Finds the files that a program opens as it runs: the course's data files, and those that its sources name.

use std::collections::{BTreeSet, HashMap};

use bstr::ByteSlice;

use super::gather::Gathered;
use super::limits::Stop;
use super::opened::DataFiles;
use super::paths;
use super::rules::{Rules, belongs};
use super::supply::Supplied;
use crate::model::language::{Language, Syntax};
use crate::store::files::{Files, has_room_for};
use crate::syntax::{self, strings};

/// With more files of one name than this, none is taken to be meant.
const MOST_NAMESAKES: usize = 32;
/// A name that is put together as the program runs is looked for in this many folders above its file.
const DEEPEST_FOLDER: usize = 3;

/// A file that a source opens, and the name that it opens it by.
struct Mention {
    source: String,
    spelling: String,
    file: String,
}

pub fn collect(
    gathered: &mut Gathered,
    rules: &Rules,
    language: &Language,
    supplied: &Supplied,
    main: &str,
) -> Result<DataFiles, Stop> {
    let is_code = |path: &str| {
        let is_for_build_file = !language.markers.is_empty() && Syntax::of_file(path) != Syntax::Other;
        belongs(language, path) || is_for_build_file || rules.is_marker(path)
    };
    let provided = rules.provided.iter().filter(|file| !is_code(&file.name));
    let mut data = DataFiles::default();
    data.provided.extend(provided.map(|file| (file.name.clone(), file.bytes.clone())));

    let candidates: Vec<&String> = gathered.paths().filter(|path| !is_code(path)).collect();
    if candidates.is_empty() && gathered.folders.is_empty() {
        return Ok(data);
    }
    let sources = gathered.files.iter().filter(|(path, _)| is_code(path) && !rules.is_marker(path));
    let texts: Vec<(&String, BTreeSet<String>)> =
        sources.map(|(path, bytes)| (path, spellings_in(path, bytes))).collect();
    let folders = named_folders(&texts, gathered);
    let mut mentions = named_in_full(&texts, &candidates);
    let names_a_file: BTreeSet<String> = mentions.iter().map(|mention| mention.spelling.clone()).collect();
    mentions.extend(named_in_pieces(&texts, &candidates, main));

    // A path that is put together from pieces may start in the folder above.
    let is_piece = |text: &String| text == ".." || text.starts_with("../") && !names_a_file.contains(text.as_str());
    let climbs = texts.iter().flat_map(|(_, strings)| strings).any(is_piece);
    let readers: HashMap<String, Reader> =
        texts.iter().filter_map(|(path, _)| Some(((*path).clone(), Reader::of(path, &gathered.files)?))).collect();
    for Mention { source, spelling, file } in mentions {
        let mut copy_to = |files: Option<&mut Files>, name: String| -> Result<(), Stop> {
            if has_room_for(files.as_deref().unwrap_or(&gathered.files), &name)
                && let Some(bytes) = gathered.read_data(&file)?
            {
                files.unwrap_or(&mut gathered.files).insert(name, bytes);
            }
            Ok(())
        };
        for name in [spelling.clone()].into_iter().chain(climbs.then(|| format!("../{spelling}"))) {
            let Some(name) = name_in_run(&name) else { continue };
            copy_to(Some(if supplied.contains(&file) { &mut data.provided } else { &mut data.handed_in }), name)?;
        }
        for place in readers.get(&source).map_or_else(Vec::new, |reader| reader.places(&source, &spelling, &file)) {
            copy_to((language.entry == Syntax::Java).then_some(&mut data.resources), place)?;
        }
    }
    for folder in folders {
        if has_room_for(&data.handed_in, &folder) && has_room_for(&data.provided, &folder) {
            data.handed_in.insert(folder + "/", Vec::new());
        }
    }
    data.handed_in.retain(|name, bytes| data.provided.get(name) != Some(bytes));
    Ok(data)
}

/// The strings of a source. Java adds the language and the extension to the name of a resource bundle.
fn spellings_in(path: &str, bytes: &[u8]) -> BTreeSet<String> {
    let (written, has_bundles) = (strings(path, bytes), bytes.contains_str("getBundle"));
    let bundles = written.iter().filter(|_| has_bundles).map(|name| name.replace('.', "/"));
    let files: Vec<String> =
        bundles.flat_map(|name| [format!("{name}.properties"), format!("{name}_%s.properties")]).collect();
    written.into_iter().chain(files).collect()
}

/// The handed-in folders without sources that a string names or leads into, as `logs/run.txt` does. They may be empty.
fn named_folders(texts: &[(&String, BTreeSet<String>)], gathered: &Gathered) -> Vec<String> {
    let holds_sources = |folder: &str| gathered.files.keys().any(|path| paths::inside(folder, path).is_some());
    let listed =
        gathered.folders.iter().map(String::as_str).chain(gathered.spare.keys().map(|path| paths::parent(path)));
    let names: BTreeSet<&str> =
        BTreeSet::from_iter(listed).into_iter().filter(|folder| !holds_sources(folder)).map(paths::name).collect();
    let spellings = texts.iter().flat_map(|(_, strings)| strings);
    let folders = spellings.flat_map(|spelling| [spelling, paths::parent(spelling)]).filter_map(name_in_run);
    folders.filter(|folder| folder.split('/').all(|name| name == ".." || names.contains(name))).collect()
}

/// Where a program on Linux looks for a file of this name. A backslash is a part of the name there.
fn name_in_run(spelling: &str) -> Option<String> {
    let parts: Vec<&str> = spelling.split('/').filter(|part| !["", "."].contains(part)).collect();
    // An editor starts a program in the folder of its build, so the data is often one folder up.
    let inner = parts.strip_prefix(&[".."]).unwrap_or(&parts);
    let stays_inside = !spelling.starts_with('/') && !inner.contains(&"..") && !spelling.contains('\0');
    (stays_inside && !inner.is_empty() && parts.iter().all(|part| part.len() < 256)).then(|| parts.join("/"))
}

/// The files that a string names, where one fits best, whatever the letter case, Unicode form and folder.
fn named_in_full(texts: &[(&String, BTreeSet<String>)], candidates: &[&String]) -> Vec<Mention> {
    let mut by_name: HashMap<String, Vec<&String>> = HashMap::new();
    candidates.iter().for_each(|path| by_name.entry(paths::fold(paths::name(path))).or_default().push(path));
    let mention = |source: &String, spelling: &String| {
        let wanted = spelling.replace('\\', "/");
        let folded = paths::fold(&wanted);
        let namesakes = by_name.get(paths::name(&folded)).filter(|all| all.len() <= MOST_NAMESAKES)?;
        let merit = |path: &str| {
            let same_parts = paths::fold(path).rsplit('/').zip(folded.rsplit('/')).take_while(|(a, b)| a == b).count();
            let depth = std::cmp::Reverse(path.matches('/').count());
            (same_parts, paths::name(path) == paths::name(&wanted), paths::common_folder([source, path]).len(), depth)
        };
        let best = namesakes.iter().map(|path| merit(path)).max()?;
        let winners: Vec<&&String> = namesakes.iter().filter(|path| merit(path) == best).collect();
        let [file] = winners[..] else { return None };
        Some(Mention { source: source.clone(), spelling: spelling.clone(), file: (*file).clone() })
    };
    let spellings = texts.iter().flat_map(|(source, strings)| strings.iter().map(move |spelling| (*source, spelling)));
    spellings.filter_map(|(source, spelling)| mention(source, spelling)).collect()
}

/// The files whose names a program puts together, as in `join("data", name)` or `"level%d.txt"`.
fn named_in_pieces(texts: &[(&String, BTreeSet<String>)], candidates: &[&String], main: &str) -> Vec<Mention> {
    let (mut starts, mut extensions) = (BTreeSet::new(), BTreeSet::new());
    for text in texts.iter().flat_map(|(_, strings)| strings) {
        let start = text.split(['%', '{', '*', '$']).next().unwrap_or_default();
        starts.insert(start.trim_start_matches("../").trim_start_matches("./").trim_start_matches('/'));
        let is_piece = start != text || text.starts_with(['.', '_', '-']) && !text.contains(['/', '\\']);
        extensions.extend(text.rsplit_once('.').filter(|_| is_piece).map(|(_, extension)| extension));
    }
    let is_named = |path: &str| {
        let names_folder = |end: usize| path[..end].ends_with('/') || path[end..].starts_with('/');
        let mut ends = path.char_indices().map(|(end, _)| end).skip(1).filter(|end| starts.contains(&path[..*end]));
        ends.any(|end| names_folder(end) || extensions.contains(paths::extension(path)))
    };
    let mut mentions = Vec::new();
    for file in candidates {
        let cuts = file.rmatch_indices('/').map(|(slash, _)| slash + 1).chain([0]).take(DEEPEST_FOLDER + 1);
        mentions.extend(cuts.map(|cut| &file[cut..]).filter(|tail| is_named(tail)).map(|tail| Mention {
            source: main.into(),
            spelling: tail.into(),
            file: (*file).clone(),
        }));
    }
    mentions
}

/// A source that looks for files among the program's own, and not in the working folder.
enum Reader {
    /// By `__file__` in Python, or `include_str!` in Rust.
    BesideItself,
    /// By `getResource` in Java. Holds the folder of its package.
    ClassPath(String),
}

impl Reader {
    fn of(path: &str, files: &Files) -> Option<Self> {
        let bytes = files.get(path)?;
        let uses = |words: &[&str]| words.iter().any(|word| bytes.contains_str(word));
        match Syntax::of_file(path) {
            Syntax::Java => uses(&["getResource", "getSystemResource", "getBundle"])
                .then(|| Self::ClassPath(syntax::java(bytes).package.join("/"))),
            Syntax::C => None,
            _ => uses(&["__file__", "include_str", "include_bytes", "__dir", "dirname", "sys.path"])
                .then_some(Self::BesideItself),
        }
    }

    fn places(&self, source: &str, spelling: &str, file: &str) -> Vec<String> {
        let relative = spelling.trim_start_matches('/');
        let places = match self {
            Self::BesideItself => [paths::resolve(paths::parent(source), relative), Some(file.into())],
            Self::ClassPath(package) => [paths::resolve("", relative), paths::resolve(package, relative)],
        };
        places.into_iter().flatten().collect()
    }
}
