//! `cases.toml`, which holds many small cases.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use serde::Deserialize;

use super::draft::Draft;
use super::folder::CasesFolder;
use super::keys_origin::KeysOrigin;
use super::own_folder::add_files;
use super::resolve::{Answers, Defaults};
use super::stored::{EXPECTED, FILES, Home, INPUT, LIST, SETTINGS};
use crate::course::keys::{CaseKeys, check_path};
use crate::course::values::{parse_toml, toml_text};
use crate::model::data::Data;
use crate::model::step::Stream;
use crate::store::files;

/// A longer answer would bury the list, so `expect` gives it a file.
const LONGEST: usize = 2000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    #[serde(default)]
    case: Vec<toml::Spanned<CaseKeys>>,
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
        let listed = parse_toml::<List>(&text, &folder.locate(&path))?.case;
        folder.warnings.extend(listed.is_empty().then(|| format!("{shown} lists no case; start each with [[case]]")));
        for keys in listed {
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
                home: Home { list: Some((folder.locate(&path), name)), ..Home::default() },
                ..Draft::default()
            };
            draft.extras.files = shared_files.clone().into_iter().chain(all(&keys.files)).collect();
            draft.keys = keys;
            ensure!(
                !folder.paths.contains(&own.join(INPUT)),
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

/// Writes an answer into the list, and leaves its other lines as they are. It is `false` for an answer that belongs
/// in a file of its own.
pub fn store(path: &Path, name: &str, stream: &Stream, answer: &[u8]) -> Result<bool> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let text = toml_text(&bytes, path, &mut Vec::new())?;
    let (keys, next_case) =
        find(&text, name).with_context(|| format!("{} has changed; run this again", path.display()))?;
    let key = match stream {
        Stream::Stdout | Stream::OutputFile(_) => "expected",
        Stream::Stderr => "expected_stderr",
        Stream::File(file) => {
            let advice = format!("take {file} out of `expected_files` of {name}, and put it in `outputs`");
            ensure!(!keys.expected_files.contains_key(file), "{}: {advice}", path.display());
            return Ok(false);
        }
    };
    let written = |keys: CaseKeys| if stream.is_output() { keys.expected } else { keys.expected_stderr };
    let (name_end, old) = (keys.name.as_ref().map_or(0, |name| name.span().end), written(keys));
    let Some(answer) =
        answer.to_str().ok().filter(|text| old.is_some() || (text.len() <= LONGEST && !text.contains('\0')))
    else {
        let advice = format!("the new answer of {name} is not text; take `{key}` out, and run this again");
        ensure!(old.is_none(), "{}: {advice}", path.display());
        return Ok(false);
    };
    // JSON's way to write a string is one of TOML's, and suits a single line best.
    let value = match answer.lines().count() {
        0 | 1 => serde_json::to_string(answer)?.replace('\x7f', "\\u007f"),
        _ => toml::Value::from(answer).to_string(),
    };
    let new_line = |after: usize| {
        let end = text[after..].find('\n').map_or(text.len(), |at| after + at);
        (end..end, format!("\n{key} = {value}"))
    };
    let is_filler = |line: &&str| line.trim().is_empty() || line.starts_with('#');
    let filler: usize = text[..next_case].split_inclusive('\n').rev().take_while(is_filler).map(str::len).sum();
    let last_key_end = text[..next_case - filler].trim_end().len();
    // The end of a case is no place for a key where a subtable stands there, and an inline table has none at all.
    let edits =
        old.map_or_else(|| vec![new_line(last_key_end), new_line(name_end)], |old| vec![(old.span(), value.clone())]);
    let mut edited = edits.into_iter().map(|(span, new)| [&text[..span.start], &new, &text[span.end..]].concat());
    let holds_answer =
        |text: &String| find(text, name).and_then(|(keys, _)| written(keys)).is_some_and(|now| now.get_ref() == answer);
    let Some(text) = edited.find(holds_answer) else { return Ok(false) };
    files::write_bytes(path, if bytes.contains_str("\r\n") { text.replace('\n', "\r\n") } else { text }).map(|()| true)
}

/// The keys of the case `name`, and where the next case starts.
fn find(text: &str, name: &str) -> Option<(CaseKeys, usize)> {
    let mut cases = toml::from_str::<List>(text).ok()?.case.into_iter();
    let keys = cases.find(|keys| keys.get_ref().name.as_ref().is_some_and(|own| own.get_ref() == name))?;
    Some((keys.into_inner(), cases.next().map_or(text.len(), |next| next.span().start)))
}
