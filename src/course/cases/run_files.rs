//! The tests of Operating Systems: Three Easy Pieces, where `N.run` holds a shell line.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::draft::Draft;
use super::folder::CasesFolder;
use super::stored::Home;
use crate::model::case::ExitRule;
use crate::text::decode::decode;

/// The lines are run from the folder above the tests, and so call that folder this.
const TESTS: &str = "tests";
/// A line that names one of these does not get it.
const KEPT_BACK: [&str; 7] = ["out", "err", "rc", "run", "desc", "pre", "post"];

/// Takes every file of a folder that holds such tests, since `N.in` and `N.out` are no case by themselves there.
pub fn read(folder: &mut CasesFolder<'_>) -> Result<Vec<Draft>> {
    let is_test = |path: &&PathBuf| {
        path.extension().is_some_and(|extension| extension == "run")
            && !folder.is_taken(path)
            && path.file_stem().is_some_and(|stem| stem.as_encoded_bytes().iter().all(u8::is_ascii_digit))
    };
    let tests: Vec<PathBuf> = folder.paths.iter().filter(is_test).cloned().collect();
    let drafts = tests.iter().map(|path| draft(path, folder)).collect::<Result<Vec<_>>>()?;
    let stems: std::collections::BTreeSet<PathBuf> = tests.iter().map(|path| path.with_extension("")).collect();
    folder.paths.retain(|path| !stems.contains(&path.with_extension("")));
    Ok(drafts)
}

fn draft(path: &Path, folder: &mut CasesFolder<'_>) -> Result<Draft> {
    let mut text = |extension: &str| -> Result<Option<String>> {
        let data = folder.take(&path.with_extension(extension))?;
        Ok(data.map(|data| decode(&data).text.replace("\r\n", "\n").trim().to_owned()))
    };
    let (line, before, code, description) =
        (text("run")?.unwrap_or_default(), text("pre")?, text("rc")?, text("desc")?);
    let mut draft = Draft { name: path.with_extension("").to_string_lossy().into_owned(), ..Draft::default() };
    (draft.origin, draft.keys_origin) = (folder.shown(path), folder.shown(path));
    draft.keys.description = description.unwrap_or_default();
    let advice = || format!("{} must hold an exit code from 0 to 255", folder.shown(&path.with_extension("rc")));
    draft.keys.exit = code.map(|code| code.parse().map(ExitRule::Code)).transpose().with_context(advice)?;
    // `N.post` only clears up, and every run has a fresh folder.
    let command = match before.filter(|before| !before.is_empty()) {
        Some(before) => format!("{{ {before}\n}} >/dev/null 2>&1\n{line}"),
        None => line,
    };
    let tests = path.parent().unwrap_or(Path::new(""));
    for named in named_files(&command, tests, folder) {
        let name = Path::new(TESTS).join(named.strip_prefix(tests)?).to_string_lossy().into_owned();
        draft.extras.files.extend(folder.take(&named)?.map(|data| (name, data)));
    }
    // A line may write into the folder of the tests without reading from it.
    if command.contains("tests/") && draft.extras.files.is_empty() {
        draft.extras.files.insert(format!("{TESTS}/.keep"), Default::default());
    }
    draft.keys.command = Some(command);
    let [output, stderr] = ["out", "err"].map(|extension| path.with_extension(extension));
    (draft.answers.output, draft.answers.stderr) = (folder.take(&output)?, folder.take(&stderr)?);
    draft.home = Home { output: Some(folder.locate(&output)), stderr: Some(folder.locate(&stderr)), ..Home::default() };
    Ok(draft)
}

/// The files among the tests that a line names: by their path, by their folder or by a wildcard.
fn named_files(line: &str, tests: &Path, folder: &CasesFolder<'_>) -> Vec<PathBuf> {
    let quoted = shlex::split(line).unwrap_or_default();
    let bare = line.split(|letter: char| letter.is_whitespace() || "<>|;&()=\"'`".contains(letter));
    let named: Vec<_> = bare
        .chain(quoted.iter().map(String::as_str))
        .filter_map(|word| Path::new(word.strip_prefix("./").unwrap_or(word)).strip_prefix(TESTS).ok())
        .filter(|inside| inside.components().next().is_some_and(|first| matches!(first, Component::Normal(_))))
        .map(|inside| (inside, globset::Glob::new(&inside.to_string_lossy()).ok().map(|glob| glob.compile_matcher())))
        .collect();
    let is_named = |path: &&PathBuf| {
        let inside = path.strip_prefix(tests).unwrap_or(path);
        let is_kept_back = inside.extension().is_some_and(|own| KEPT_BACK.iter().any(|extension| own == *extension));
        !is_kept_back
            && named
                .iter()
                .any(|(name, glob)| inside.starts_with(name) || glob.as_ref().is_some_and(|glob| glob.is_match(inside)))
    };
    folder.under(tests).filter(is_named).cloned().collect()
}
