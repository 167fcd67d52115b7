//! The tests of Operating Systems: Three Easy Pieces, where `N.run` holds a shell line. They run in order in one folder.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::draft::Draft;
use super::folder::CasesFolder;
use super::keys_origin::KeysOrigin;
use super::pairs::has_extension;
use super::stored::Sequence;
use crate::course::tree::KEEPS_FOLDER;
use crate::model::data::Data;
use crate::model::step::{BASH, ExitRule, Stream};
use crate::text::decode::decode;

/// The lines are run from the folder above the tests, and so call that folder this.
const TESTS: &str = "tests";
/// The folder that the lines may write to.
const SCRATCH: &str = "tests-out";
const ANSWERS: [&str; 4] = ["out", "err", "rc", "other"];
const SETTINGS: [&str; 4] = ["run", "desc", "pre", "post"];
/// The lines that run once before all the tests.
const SET_UP: &str = "pre";
/// A run has the student's program ready, and neither its sources nor anything around it.
const BUILDING: [&str; 6] = ["make", "cc", "gcc", "g++", "clang", "clang++"];
/// A larger file is data, and is not searched for the names of other files.
const LARGEST_SCRIPT: usize = 16 << 10;

pub fn read(folder: &mut CasesFolder<'_>) -> Result<Vec<Draft>> {
    let mut tests: Vec<PathBuf> = numbered(folder, "run").collect();
    tests.sort_by_key(|path| (path.parent().map(Path::to_owned), number_of(path)));
    let earlier = [None].into_iter().chain(tests.iter().map(Some));
    let with_earlier = |(path, earlier): (&PathBuf, Option<&PathBuf>)| {
        draft(path, earlier.filter(|earlier| earlier.parent() == path.parent()), folder)
    };
    let drafts = tests.iter().zip(earlier).map(with_earlier).collect::<Result<Vec<_>>>()?;
    // `N.in` and `N.out` are no case by themselves here.
    let stems: BTreeSet<PathBuf> = tests.iter().map(|path| path.with_extension("")).collect();
    let groups: HashSet<_> = tests.iter().map(|path| path.parent()).collect();
    let lacks_line = |code: &PathBuf| groups.contains(&code.parent()) && !stems.contains(&code.with_extension(""));
    if let Some(code) = numbered(folder, "rc").find(lacks_line) {
        bail!(
            "{} is missing; add it, or move the other files of that test away",
            folder.shown(&code.with_extension("run"))
        );
    }
    // Nor is an input that no line names and that has no answer.
    let is_spare = |path: &&PathBuf| {
        groups.contains(&path.parent())
            && has_extension(path, "in")
            && !folder.is_taken(path)
            && ["ans", "out"].iter().all(|answer| !folder.paths.contains(&path.with_extension(answer)))
    };
    let spare: BTreeSet<PathBuf> = folder.paths.iter().filter(is_spare).cloned().collect();
    folder.paths.retain(|path| !stems.contains(&path.with_extension("")) && !spare.contains(path));
    Ok(drafts)
}

/// The files such as `7.run` that no case has taken.
fn numbered(folder: &CasesFolder<'_>, extension: &str) -> impl Iterator<Item = PathBuf> {
    let is_number =
        |path: &Path| path.file_stem().is_some_and(|stem| stem.as_encoded_bytes().iter().all(u8::is_ascii_digit));
    folder
        .paths
        .iter()
        .filter(move |path| has_extension(path, extension) && is_number(path) && !folder.is_taken(path))
        .cloned()
}

fn number_of(path: &Path) -> u64 {
    path.file_stem().and_then(|stem| stem.to_str()?.parse().ok()).unwrap_or(u64::MAX)
}

fn draft(path: &Path, earlier: Option<&PathBuf>, folder: &mut CasesFolder<'_>) -> Result<Draft> {
    let tests = path.parent().unwrap_or(Path::new(""));
    let set_up = folder.take_text(&tests.join(SET_UP))?.unwrap_or_default();
    let words = set_up.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(str::split_whitespace);
    if let Some(word) = words.into_iter().find(|word| BUILDING.contains(word) || word.starts_with("../")) {
        bail!(
            "{} uses {word}, but it would run beside the built program alone; leave only the lines \
             that prepare the tests' files",
            folder.shown(&tests.join(SET_UP))
        );
    }
    // The course's script splits a line into words before bash reads it, which leaves one space between them.
    let mut text_of = |test: &Path, extension: &str| -> Result<Option<String>> {
        let text = folder.take_text(&test.with_extension(extension))?;
        Ok(text.map(|text| Vec::from_iter(text.split([' ', '\t', '\n']).filter(|word| !word.is_empty())).join(" ")))
    };
    // What clears up after the test before is run here, where it cannot change that test's exit code.
    let opening = earlier.map_or(Ok(Some(set_up.clone())), |earlier| text_of(earlier, "post"))?.unwrap_or_default();
    let mut text = |extension: &str| text_of(path, extension);
    let (line, own_opening, code, description) =
        (text("run")?.unwrap_or_default(), text("pre")?.unwrap_or_default(), text("rc")?, text("desc")?);
    let mut draft = Draft { name: path.with_extension("").to_string_lossy().into_owned(), ..Draft::default() };
    (draft.origin, draft.keys_origin) = (folder.shown(path), KeysOrigin::file(folder.shown(path)));
    draft.keys.description = description.unwrap_or_default();
    let advice = || format!("{} must hold an exit code from 0 to 255", folder.shown(&path.with_extension("rc")));
    draft.keys.exit = code.map(|code| code.parse().map(ExitRule::Code)).transpose().with_context(advice)?;
    ensure!(!line.is_empty(), "{} is empty; write the line that runs the program there", draft.origin);
    let silently = |first: &str| match [first.trim(), &own_opening].join("\n").trim() {
        "" => String::new(),
        lines => format!("{{ {lines}\n}} >/dev/null 2>&1\n"),
    };
    let (before, command) = (silently(&set_up), format!("{BASH}\n{}{line}", silently(&opening)));
    let own_answers = add_named_files(&mut draft, &format!("{before}{command}"), path, folder)?;
    let folder_name = tests.to_string_lossy().into_owned();
    draft.sequence = Some(Sequence { folder: folder_name, place: number_of(path), background: None });
    // An answer that the first lines write depends on the machine, as the wording of a tool's error does.
    for (name, answer) in own_answers {
        let stream = match answer.extension().unwrap_or_default().to_str() {
            Some("out") if before.contains(&name) && !line.contains(&name) => Stream::Stdout,
            Some("err") if before.contains(&name) && !line.contains(&name) => Stream::Stderr,
            _ if before.contains(&name) || folder.take(&answer)?.is_some_and(|data| data.is_empty()) => {
                draft.extras.files.insert(name, Data::default());
                continue;
            }
            _ => bail!("{} names its own answer {name}, which no run may read; give the line a copy", draft.origin),
        };
        draft.home.made.get_or_insert_with(|| (format!("{BASH}\n{before}"), Vec::new())).1.push((stream, name));
    }
    draft.keys.command = Some(command);

    let [output, stderr, other] = ["out", "err", "other"].map(|extension| path.with_extension(extension));
    (draft.answers.output, draft.answers.stderr) = (folder.take(&output)?, folder.take(&stderr)?);
    (draft.home.output, draft.home.stderr) = (Some(folder.locate(&output)), Some(folder.locate(&stderr)));
    if let Some(answer) = folder.take(&other)? {
        let name = format!("{SCRATCH}/{}", other.file_name().unwrap_or_default().display());
        draft.answers.files.insert(name.clone(), answer);
        draft.home.named_files.insert(name, folder.locate(&other));
    }
    Ok(draft)
}

/// Gives the case the files that its line names, and those that they name in turn, as a shell's batch file does.
/// Another test's answer must be named in full. It returns the test's own answers that are, which are withheld.
fn add_named_files(
    draft: &mut Draft,
    line: &str,
    test: &Path,
    folder: &mut CasesFolder<'_>,
) -> Result<BTreeMap<String, PathBuf>> {
    let (tests, mut pending, mut own_answers) =
        (test.parent().unwrap_or(Path::new("")), vec![line.to_owned()], BTreeMap::new());
    while let Some(text) = pending.pop() {
        for named in named_files(&text, tests, folder) {
            let name = Path::new(TESTS).join(named.strip_prefix(tests)?).to_string_lossy().into_owned();
            let is_any_of = |extensions: [&str; 4]| extensions.iter().any(|own| has_extension(&named, own));
            if is_any_of(SETTINGS) || is_any_of(ANSWERS) && !text.contains(&name) {
                continue;
            } else if is_any_of(ANSWERS) && named.with_extension("run") == test {
                own_answers.insert(name, named);
            } else if let Entry::Vacant(place) = draft.extras.files.entry(name) {
                let data = folder.take(&named)?.unwrap_or_default();
                pending.extend((data.len() <= LARGEST_SCRIPT && !is_any_of(ANSWERS)).then(|| decode(&data).text));
                place.insert(data);
            }
        }
    }
    // A line may write into these folders without reading from them.
    for own in [TESTS, SCRATCH].map(|own| format!("{own}/")) {
        if line.contains(&own) && !draft.extras.files.keys().any(|name| name.starts_with(&own)) {
            draft.extras.files.insert(own + KEEPS_FOLDER, Data::default());
        }
    }
    Ok(own_answers)
}

/// The files among the tests that a text names: by their path, by their folder or by a wildcard. After the bare name
/// of the tests' folder, as in `cd tests`, a file's own name is enough.
fn named_files(text: &str, tests: &Path, folder: &CasesFolder<'_>) -> Vec<PathBuf> {
    let quoted = shlex::split(text).unwrap_or_default();
    let bare = text.split(|letter: char| letter.is_whitespace() || "<>|;&()=:\"'`".contains(letter));
    let words: BTreeSet<&Path> = bare
        .chain(quoted.iter().map(String::as_str))
        .map(|word| Path::new(word.strip_prefix("./").unwrap_or(word)))
        .collect();
    let is_inside = words.contains(Path::new(TESTS));
    let named: Vec<_> = words
        .iter()
        .filter_map(|word| word.strip_prefix(TESTS).ok().or(is_inside.then_some(word)))
        .filter(|inside| *inside != Path::new(""))
        .map(|inside| (inside, wildcard(&inside.to_string_lossy())))
        .collect();
    let is_named = |path: &&PathBuf| {
        let inside = path.strip_prefix(tests).unwrap_or(path);
        named
            .iter()
            .any(|(name, glob)| inside.starts_with(name) || glob.as_ref().is_some_and(|glob| glob.is_match(inside)))
    };
    folder.under(tests).filter(is_named).cloned().collect()
}

fn wildcard(word: &str) -> Option<globset::GlobMatcher> {
    Some(globset::Glob::new(word.contains(['*', '?', '[']).then_some(word)?).ok()?.compile_matcher())
}
