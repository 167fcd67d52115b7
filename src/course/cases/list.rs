//! `cases.toml`, which holds many small cases.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::draft::Draft;
use super::folder::CasesFolder;
use super::own_folder::add_files;
use super::resolve::{Answers, Defaults};
use super::stored::{FILES, Home, INPUT, LIST};
use crate::course::keys::{CaseKeys, check_path};
use crate::course::values::{parse_toml, toml_text};
use crate::model::case::{Data, Stream};
use crate::store::files;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    #[serde(default)]
    case: Vec<toml::Spanned<CaseKeys>>,
}

pub fn read(folder: &mut CasesFolder<'_>, defaults: &Defaults) -> Result<Vec<Draft>> {
    let is_data = |path: &Path| {
        path.ancestors()
            .any(|up| up.ends_with(FILES) && up.parent().is_some_and(|own| folder.paths.contains(&own.join(INPUT))))
    };
    let lists: Vec<PathBuf> =
        folder.paths.iter().filter(|path| path.ends_with(LIST) && !is_data(path)).cloned().collect();
    let mut drafts = Vec::new();
    for path in lists {
        let (text, group) = (folder.take_toml(&path)?, path.parent().unwrap_or(Path::new("")));
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let shown = folder.shown(&path);
        let place = |offset: usize| format!("{shown}, line {}", line_ends.partition_point(|end| *end < offset) + 1);
        let shared_files = folder.take_all(&group.join(FILES))?;
        for keys in parse_toml::<List>(&text, &folder.locate(&path))?.case {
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
                origin: searched.map_or(keys_origin.clone(), |text| place(text.span().start)),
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
    let mut text = toml_text(&bytes, path, &mut Vec::new())?;
    let is_named = |keys: &CaseKeys| keys.name.as_ref().is_some_and(|own| own.get_ref() == name);
    let keys = parse_toml::<List>(&text, path)?.case.into_iter().map(toml::Spanned::into_inner).find(is_named);
    let keys = keys.with_context(|| format!("{} has changed; run this again", path.display()))?;
    let (key, written) = match stream {
        Stream::Stdout | Stream::OutputFile(_) => ("expected", keys.expected),
        Stream::Stderr => ("expected_stderr", keys.expected_stderr),
        Stream::File(file) => {
            let is_listed = keys.expected_files.contains_key(file);
            ensure!(
                !is_listed,
                "{}: take {file} out of `expected_files` of {name}, and put it in `outputs`",
                path.display()
            );
            return Ok(false);
        }
    };
    let Ok(answer) = std::str::from_utf8(answer) else {
        ensure!(
            written.is_none(),
            "{}: the new answer of {name} is not text; take `{key}` out, and run this again",
            path.display()
        );
        return Ok(false);
    };
    // JSON's way to write a string is one of TOML's, and keeps it on one line.
    let value = serde_json::to_string(answer)?.replace('\x7f', "\\u007f");
    if let Some(old) = written {
        text.replace_range(old.span(), &value);
    } else {
        let after_name = keys.name.map_or(0, |name| name.span().end);
        let line_end = text[after_name..].find('\n').map_or(text.len(), |at| after_name + at);
        text.insert_str(line_end, &format!("\n{key} = {value}"));
    }
    // A list of inline tables has no place for a new line.
    if parse_toml::<List>(&text, path).is_err() {
        return Ok(false);
    }
    let has_crlf = bstr::ByteSlice::contains_str(bytes.as_slice(), "\r\n");
    files::write_bytes(path, if has_crlf { text.replace('\n', "\r\n") } else { text }).map(|()| true)
}
