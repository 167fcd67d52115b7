//! `cases.toml`, which holds many small cases.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::draft::Draft;
use super::folder::CasesFolder;
use super::keys_origin::KeysOrigin;
use super::own_folder::add_files;
use super::resolve::{Answers, Defaults};
use super::stored::{EXPECTED, FILES, Home, INPUT, LIST, SETTINGS, Sequence};
use crate::course::keys::{CaseKeys, RunKeys, check_path, with_run_keys};
use crate::course::values::parse_toml;
use crate::model::data::Data;

with_run_keys! {
    /// The keys at its top are the defaults of its cases.
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct List {
        pub case: Vec<toml::Spanned<CaseKeys>>,
        pub sequence: bool,
    }
}

pub fn read(folder: &mut CasesFolder<'_>, defaults: &Defaults) -> Result<Vec<Draft>> {
    let is_data = |path: &Path| {
        let is_case = |own: &Path| [INPUT, SETTINGS].iter().any(|name| folder.paths.contains(&own.join(name)));
        path.ancestors().any(|up| up.ends_with(FILES) && up.parent().is_some_and(is_case))
    };
    let lists: Vec<PathBuf> =
        folder.paths.iter().filter(|path| path.ends_with(LIST) && !is_data(path)).cloned().collect();
    let mut drafts = Vec::new();
    for path in lists {
        let (text, group) = (folder.take_text(&path)?.unwrap_or_default(), path.parent().unwrap_or(Path::new("")));
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let shown = folder.shown(&path);
        let place = |offset: usize| KeysOrigin {
            file: shown.clone(),
            line: Some(line_ends.partition_point(|end| *end < offset) + 1),
        };
        let holds_answers = |file: &&PathBuf| [EXPECTED, SETTINGS, LIST].iter().any(|name| file.ends_with(name));
        if let Some(file) = folder.under(&group.join(FILES)).find(holds_answers) {
            bail!(
                "every case of {shown} would get {}, since {FILES}/ beside it is copied into the run's folder. If that \
                 folder is a group of cases, rename it",
                folder.shown(file)
            );
        }
        let shared_files = folder.take_all(&group.join(FILES))?;
        let list = parse_toml::<List>(&text, &folder.locate(&path))?;
        let (mut shared_keys, List { case: listed, sequence: is_sequence, .. }) =
            (list.run_keys_or(&RunKeys::default()), list);
        shared_keys.check().with_context(|| shown.clone())?;
        let background = shared_keys.background.take_if(|_| is_sequence).or(defaults.keys.background.clone());
        folder.warnings.extend(listed.is_empty().then(|| format!("{shown} lists no case; start each with [[case]]")));
        for (number, keys) in (0..).zip(listed) {
            let (keys_origin, keys) = (place(keys.span().start), keys.into_inner());
            let name =
                keys.name.as_ref().with_context(|| format!("{keys_origin}: the case has no `name`; give it one"))?;
            let name = name.get_ref().clone();
            ensure!(
                check_path(&name).is_ok() && name.split('/').all(|part| !part.starts_with('.') && part != FILES),
                "{keys_origin}: {name:?} cannot name a case, since kits make a folder of it; choose another name"
            );
            let own = group.join(&name);
            let data = |text: &String| Data::from(text.clone().into_bytes());
            let all = |files: &std::collections::BTreeMap<String, String>| -> Vec<_> {
                files.iter().map(|(name, text)| (name.clone(), data(text))).collect()
            };
            let searched = keys.expected.as_ref().or(keys.expected_stderr.as_ref());
            let mut draft = Draft {
                name: own.to_string_lossy().into_owned(),
                input: keys.input.as_ref().map(data).unwrap_or_default(),
                answers: Answers {
                    output: keys.expected.as_ref().map(|text| data(text.get_ref())),
                    stderr: keys.expected_stderr.as_ref().map(|text| data(text.get_ref())),
                    files: all(&keys.expected_files).into_iter().collect(),
                },
                origin: searched.map_or(keys_origin.clone(), |text| place(text.span().start)).to_string(),
                keys_origin,
                shared_keys: Some(shared_keys.clone()).filter(|keys| *keys != RunKeys::default()),
                sequence: is_sequence.then(|| Sequence {
                    folder: group.to_string_lossy().into_owned(),
                    place: number,
                    background: background.clone(),
                }),
                home: Home { list: Some((folder.locate(&path), name)), ..Home::default() },
                ..Draft::default()
            };
            draft.extras.files = shared_files.clone().into_iter().chain(all(&keys.files)).collect();
            // A case with a folder could not be part of a sequence in any other way.
            let may_have_file = is_sequence && keys.input.is_none();
            if may_have_file && let Some(input) = folder.take(&own.join(INPUT))? {
                draft.input = input;
            }
            draft.keys = keys;
            ensure!(
                may_have_file || !folder.paths.contains(&own.join(INPUT)),
                "{} and {} are both the case {}; rename one",
                draft.keys_origin,
                folder.shown(&own.join(INPUT)),
                draft.name
            );
            add_files(&mut draft, &own, folder, defaults)?;
            drafts.push(draft);
        }
    }
    Ok(drafts)
}
