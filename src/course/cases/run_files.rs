//! The tests of Operating Systems: Three Easy Pieces, where `N.run` holds a shell line.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::draft::Draft;
use super::folder::CasesFolder;
use super::keys_origin::KeysOrigin;
use super::pairs::has_extension;
use super::stored::Home;
use crate::course::tree::KEEPS_FOLDER;
use crate::model::data::Data;
use crate::model::step::ExitRule;
use crate::text::decode::decode;
use crate::text::phrases::list;

/// The lines are run from the folder above the tests, and so call that folder this.
const TESTS: &str = "tests";
/// The folder that the lines may write to.
const SCRATCH: &str = "tests-out";
const ANSWERS: [&str; 4] = ["out", "err", "rc", "other"];
const SETTINGS: [&str; 4] = ["run", "desc", "pre", "post"];
/// A larger file is data, and is not searched for the names of other files.
const LARGEST_SCRIPT: usize = 16 << 10;

pub fn read(folder: &mut CasesFolder<'_>) -> Result<Vec<Draft>> {
    let tests: Vec<PathBuf> = numbered(folder, "run").collect();
    let drafts = tests.iter().map(|path| draft(path, folder)).collect::<Result<Vec<_>>>()?;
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

fn draft(path: &Path, folder: &mut CasesFolder<'_>) -> Result<Draft> {
    let mut text = |extension: &str| -> Result<Option<String>> {
        Ok(folder.take_text(&path.with_extension(extension))?.map(|text| text.trim().to_owned()))
    };
    let (line, before, code, description) =
        (text("run")?.unwrap_or_default(), text("pre")?, text("rc")?, text("desc")?);
    let mut draft = Draft { name: path.with_extension("").to_string_lossy().into_owned(), ..Draft::default() };
    (draft.origin, draft.keys_origin) = (folder.shown(path), KeysOrigin::file(folder.shown(path)));
    draft.keys.description = description.unwrap_or_default();
    let advice = || format!("{} must hold an exit code from 0 to 255", folder.shown(&path.with_extension("rc")));
    draft.keys.exit = code.map(|code| code.parse().map(ExitRule::Code)).transpose().with_context(advice)?;
    // `N.post` only clears up, and every run has a fresh folder.
    ensure!(!line.is_empty(), "{} is empty; write the line that runs the program there", draft.origin);
    let before = before.unwrap_or_default();
    let command = match before.is_empty() {
        true => line.clone(),
        false => format!("{{ {before}\n}} >/dev/null 2>&1\n{line}"),
    };
    let mut withheld = add_named_files(&mut draft, &command, path.parent().unwrap_or(Path::new("")), folder)?;
    // A file that both lines name is made by the first.
    withheld.retain(|name| before.contains(name) != line.contains(name));
    if !withheld.is_empty() {
        folder.warnings.push(format!(
            "the test {} names {}, but a run neither gets nor changes a stored answer, so a right program may fail \
             it. Make a file that it needs in N.pre, and mend a stale answer with `grader expect --update`",
            draft.origin,
            list(Vec::from_iter(withheld))
        ));
    }
    draft.keys.command = Some(command);

    let [output, stderr, other] = ["out", "err", "other"].map(|extension| path.with_extension(extension));
    (draft.answers.output, draft.answers.stderr) = (folder.take(&output)?, folder.take(&stderr)?);
    draft.home = Home { output: Some(folder.locate(&output)), stderr: Some(folder.locate(&stderr)), ..Home::default() };
    if let Some(answer) = folder.take(&other)? {
        let name = format!("{SCRATCH}/{}", other.file_name().unwrap_or_default().display());
        draft.answers.files.insert(name.clone(), answer);
        draft.home.named_files.insert(name, folder.locate(&other));
    }
    Ok(draft)
}

/// Gives the case the files that its line names, and those that they name in turn, as a shell's batch file does.
/// It returns the answers among them, which are withheld.
fn add_named_files(
    draft: &mut Draft,
    line: &str,
    tests: &Path,
    folder: &mut CasesFolder<'_>,
) -> Result<BTreeSet<String>> {
    let (mut pending, mut answers) = (vec![line.to_owned()], BTreeSet::new());
    while let Some(text) = pending.pop() {
        for named in named_files(&text, tests, folder) {
            let name = Path::new(TESTS).join(named.strip_prefix(tests)?).to_string_lossy().into_owned();
            let is_any_of = |extensions: [&str; 4]| extensions.iter().any(|own| has_extension(&named, own));
            if is_any_of(ANSWERS) {
                answers.insert(name);
            } else if !is_any_of(SETTINGS) && !draft.extras.files.contains_key(&name) {
                let data = folder.take(&named)?.unwrap_or_default();
                pending.extend((data.len() <= LARGEST_SCRIPT).then(|| decode(&data).text));
                draft.extras.files.insert(name, data);
            }
        }
    }
    // A line may write into these folders without reading from them.
    for own in [TESTS, SCRATCH].map(|own| format!("{own}/")) {
        if line.contains(&own) && !draft.extras.files.keys().any(|name| name.starts_with(&own)) {
            draft.extras.files.insert(own + KEEPS_FOLDER, Data::default());
        }
    }
    Ok(answers)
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
