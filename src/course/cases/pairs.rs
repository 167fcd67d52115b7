//! Cases that are a pair of files among others: `input7.txt` with `ans7.txt`, or `NAME.in` with `NAME.ans`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::draft::Draft;
use super::folder::CasesFolder;
use super::keys_origin::KeysOrigin;
use super::own_folder::add_named_inputs;
use super::resolve::Defaults;
use super::stored::{EXPECTED, Home, INPUT, LIST, SETTINGS};
use crate::model::data::Data;

/// Groups that test a Kattis package's validators, and no submission.
const KATTIS_UNSCORED: [&str; 7] = [
    "invalid_input",
    "invalid_inputs",
    "invalid_answer",
    "invalid_answers",
    "invalid_output",
    "invalid_outputs",
    "valid_output",
];

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}

/// The `31` of `input31.txt`.
pub fn numbered<'a>(file_name: &'a str, prefix: &str) -> Option<&'a str> {
    let number = file_name.strip_prefix(prefix)?.strip_suffix(".txt")?;
    number.trim_start_matches(['_', '-']).starts_with(|first: char| first.is_ascii_digit()).then_some(number)
}

/// Where the folder is a Kattis package or its data, drops the files that are not for submissions, and gives the
/// folder that the names of cases start from.
pub fn narrow_to_kattis_data(folder: &mut CasesFolder<'_>) -> Option<&'static Path> {
    let holds_answers = |group: &str| folder.under(Path::new(group)).any(|path| has_extension(path, "ans"));
    let is_package = holds_answers("data/secret") || holds_answers("data/sample");
    let root = (is_package || holds_answers("secret")).then(|| Path::new(if is_package { "data" } else { "" }))?;
    let is_own = |path: &&PathBuf| [INPUT, EXPECTED, SETTINGS, LIST].iter().any(|name| path.ends_with(name));
    let own: Vec<PathBuf> = folder.paths.iter().filter(is_own).filter_map(|path| Some(path.parent()?.into())).collect();
    folder.paths.retain(|path| match path.strip_prefix(root) {
        Ok(inside) => !KATTIS_UNSCORED.iter().any(|group| inside.starts_with(group)),
        // Beside `data` lie a package's statement, attachments and solutions.
        Err(_) => is_own(&path) || own.iter().any(|case| case != Path::new("") && path.starts_with(case)),
    });
    Some(root)
}

/// The contents of each `NAME.files` folder, by the path of its case. Nothing in there is a case itself.
pub fn take_kattis_files(folder: &mut CasesFolder<'_>) -> Result<BTreeMap<PathBuf, BTreeMap<String, Data>>> {
    let inputs = folder.paths.iter().filter(|path| has_extension(path, "in"));
    let places: Vec<PathBuf> = inputs.map(|input| input.with_extension("files")).collect();
    let given = places.iter().map(|place| Ok((place.with_extension(""), folder.take_all(place)?))).collect();
    folder.paths.retain(|path| !path.ancestors().skip(1).any(|above| has_extension(above, "files")));
    given
}

pub fn read(folder: &mut CasesFolder<'_>, defaults: &Defaults) -> Result<Vec<Draft>> {
    let mut drafts = Vec::new();
    for input in folder.paths.iter().filter(|path| !folder.is_taken(path)).cloned().collect::<Vec<_>>() {
        let (file_name, group) =
            (input.file_name().unwrap_or_default().to_string_lossy(), input.parent().unwrap_or(Path::new("")));
        let number = numbered(&file_name, "input");
        let answer = if group != Path::new("") && folder.paths.contains(&group.join(INPUT)) {
            continue;
        } else if let Some(number) = number {
            group.join(format!("ans{number}.txt"))
        } else if has_extension(&input, "in") {
            let [answer, output] = ["ans", "out"].map(|extension| input.with_extension(extension));
            if !folder.paths.contains(&answer) && folder.paths.contains(&output) { output } else { answer }
        } else {
            continue;
        };
        let mut draft = Draft {
            name: input.with_extension("").to_string_lossy().into_owned(),
            input: folder.take(&input)?.unwrap_or_default(),
            origin: folder.shown(&input),
            keys_origin: KeysOrigin::file(folder.shown(&input)),
            home: Home { output: Some(folder.locate(&answer)), ..Home::default() },
            ..Draft::default()
        };
        draft.answers.output = folder.take(&answer)?;
        let path_of =
            |name: &str| number.map_or(input.with_extension(name), |number| group.join(format!("{name}{number}.txt")));
        add_named_inputs(&mut draft, folder, defaults, path_of)?;
        drafts.push(draft);
    }
    Ok(drafts)
}
