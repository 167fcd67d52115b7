//! Cases that have a folder of their own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::draft::Draft;
use super::folder::CasesFolder;
use super::keys_origin::KeysOrigin;
use super::resolve::Defaults;
use super::stored::{EXPECTED, EXPECTED_FILES, EXPECTED_STDERR, FILES, Home, INPUT, SETTINGS};
use crate::course::keys::{CaseKeys, RunKeys};
use crate::course::tree::KEEPS_FOLDER;
use crate::course::values::parse_toml;

/// A folder comes before those inside it, so that a case's data files are never taken for cases.
pub fn read(folder: &mut CasesFolder<'_>, defaults: &Defaults) -> Result<Vec<Draft>> {
    let marks = folder.paths.iter().filter(|path| [INPUT, SETTINGS, EXPECTED].iter().any(|name| path.ends_with(name)));
    let candidates: BTreeSet<PathBuf> = marks.filter_map(|path| Some(path.parent()?.to_owned())).collect();
    let mut drafts = Vec::new();
    for own in candidates {
        let (input, settings) = (own.join(INPUT), own.join(SETTINGS));
        if [INPUT, SETTINGS, EXPECTED].iter().any(|name| folder.is_taken(&own.join(name))) {
            continue;
        }
        let keys: CaseKeys = parse_toml(&folder.take_text(&settings)?.unwrap_or_default(), &folder.locate(&settings))?;
        let has_files = folder.under(&own.join(FILES)).next().is_some() && own != Path::new("");
        let has_input = folder.paths.contains(&input);
        let talks = keys.dialogue.is_some() || keys.interactor.is_some() || keys.terminal.is_some();
        let has_own_run = keys.args.is_some() || keys.command.is_some() || keys.env.is_some() || keys.main.is_some();
        if !has_input && !has_own_run && !talks && !has_files {
            folder.put_back(&settings);
            continue;
        }
        let keys_origin = KeysOrigin::file(folder.shown(&settings));
        ensure!(
            keys.name.is_none()
                && keys.input.is_none()
                && keys.expected.is_none()
                && keys.expected_stderr.is_none()
                && keys.files.is_empty()
                && keys.expected_files.is_empty(),
            "{keys_origin}: `name`, `input`, `expected` and the like belong in a cases.toml. Here the folder names the \
             case, and {INPUT}, {EXPECTED} and {FILES}/ hold the rest"
        );
        let mut draft = Draft {
            name: if own == Path::new("") { "input".into() } else { own.to_string_lossy().into_owned() },
            keys,
            input: folder.take(&input)?.unwrap_or_default(),
            origin: folder.shown(if has_input { &input } else { &own }),
            keys_origin,
            ..Draft::default()
        };
        add_files(&mut draft, &own, folder, defaults)?;
        drafts.push(draft);
    }
    Ok(drafts)
}

/// Adds what the folder `own` holds, beside the input and the keys.
pub fn add_files(draft: &mut Draft, own: &Path, folder: &mut CasesFolder<'_>, defaults: &Defaults) -> Result<()> {
    // Inside a simple case, a folder with an input and its answer is another case, whatever its name.
    let is_case = |inner: &str| {
        draft.own_keys() == RunKeys::default()
            && [INPUT, EXPECTED].iter().all(|name| folder.paths.contains(&own.join(inner).join(name)))
    };
    let (has_data, has_answers) = (!is_case(FILES), !is_case(EXPECTED_FILES));
    if has_data {
        draft.extras.files.extend(folder.take_all(&own.join(FILES))?);
    }
    if has_answers {
        let answers = folder.take_all(&own.join(EXPECTED_FILES))?.into_iter();
        draft.answers.files.extend(answers.filter(|(name, _)| !name.ends_with(KEEPS_FOLDER)));
    }
    for (answer, name) in [(&mut draft.answers.output, EXPECTED), (&mut draft.answers.stderr, EXPECTED_STDERR)] {
        if let Some(data) = folder.take(&own.join(name))? {
            let path = folder.shown(&own.join(name));
            ensure!(answer.replace(data).is_none(), "{} and {path} give the same answer; keep one", draft.origin);
        }
    }
    draft.home = Home { list: draft.home.list.take(), ..Home::folder(&folder.locate(own)) };
    add_named_inputs(draft, folder, defaults, |name| own.join(format!("{name}.txt")))
}

pub fn add_named_inputs(
    draft: &mut Draft,
    folder: &mut CasesFolder<'_>,
    defaults: &Defaults,
    path_of: impl Fn(&str) -> PathBuf,
) -> Result<()> {
    for (name, needs_file) in draft.placeholders(defaults) {
        let is_own = draft.keys.args.is_some() || draft.keys.command.is_some();
        let path = path_of(&name);
        let data = folder.take(&path)?;
        let place =
            || if is_own { draft.keys_origin.clone() } else { folder.configuration() }.at(&format!("{{{name}}}"));
        let is_answer = ["expected", "expected-stderr", "ans", "out"].contains(&name.as_str());
        ensure!(!is_answer, "{}: {{{name}}} would hand the answer to the program; take it out", place());
        match data {
            Some(data) => _ = draft.extras.named_inputs.insert(name, data),
            None if needs_file => bail!(
                "{}: {{{name}}} stands for the file {}, which is missing. Add it, or use {{input}} or {{output}}. To pass \
                 the braces themselves, write a `command` with single quotes round them",
                place(),
                folder.shown(&path)
            ),
            None => {}
        }
    }
    Ok(())
}
