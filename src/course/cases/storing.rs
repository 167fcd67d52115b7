//! Writes the reference's answers where the cases keep their own.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use super::list::List;
use super::stored::StoredCase;
use crate::course::keys::CaseKeys;
use crate::course::values::{parse_toml, toml_text};
use crate::model::data::Data;
use crate::model::step::Stream;
use crate::store::editable::{self, Backup};
use crate::store::files;

/// A longer answer would bury the list, so it gets a file.
const LONGEST: usize = 2000;
/// Holds the copies of replaced answers. A hidden folder among the cases is no case, and is kept from students as they are.
const COPIES: &str = ".replaced";

pub struct NewAnswer<'a> {
    pub stored: &'a StoredCase,
    pub stream: Stream,
    pub answer: Data,
    /// It takes the place of another, which a person may have written.
    pub replaces: bool,
}

impl NewAnswer<'_> {
    fn own_file(&self) -> PathBuf {
        self.stored.home.path(&self.stream).unwrap_or_default()
    }

    /// The list that may take it, and its case's name there.
    fn list(&self) -> Option<&(PathBuf, String)> {
        self.stored.home.list.as_ref().filter(|_| !self.own_file().exists())
    }
}

/// Copies the files of the cases' `folder` in which an answer is about to be replaced.
pub fn keep_copies(answers: &[NewAnswer<'_>], folder: &Path) -> Result<Option<Backup>> {
    let file = |new: &NewAnswer<'_>| new.list().map_or_else(|| new.own_file(), |(list, _)| list.clone());
    let name = |path: PathBuf| Ok(path.strip_prefix(folder)?.to_string_lossy().into_owned());
    let names = answers.iter().filter(|new| new.replaces).map(file).map(name).collect::<Result<BTreeSet<_>>>()?;
    if !names.is_empty() {
        files::create_private_folder(&folder.join(COPIES))?;
    }
    Backup::make(folder, Vec::from_iter(names), &folder.join(COPIES))
}

/// Says where each answer went. A list is read and written once, however many answers it gains.
pub fn store_answers(answers: &[NewAnswer<'_>]) -> Result<Vec<String>> {
    let mut by_list = BTreeMap::<&Path, Vec<(usize, &str)>>::new();
    for (index, new) in answers.iter().enumerate() {
        new.list().into_iter().for_each(|(list, name)| by_list.entry(list).or_default().push((index, name)));
    }
    let mut places = vec![None; answers.len()];
    for (path, listed) in by_list {
        editable::edit(path, |bytes| {
            let text = toml_text(bytes, path, &mut Vec::new())?;
            let (list, mut edits) = (parse_toml::<List>(&text, path)?, Vec::new());
            let cases = cases_by_name(&list, text.len());
            for &(index, name) in &listed {
                let (keys, span) =
                    cases.get(name).with_context(|| format!("{} has changed; run this again", path.display()))?;
                let edit = edit_for(&text, keys, span, &answers[index])
                    .with_context(|| format!("{}: {name}", path.display()))?;
                places[index] = edit
                    .as_ref()
                    .map(|_| format!("{}: the expected {} of {name}", path.display(), answers[index].stream));
                edits.extend(edit);
            }
            if edits.is_empty() {
                return Ok(bytes.to_vec());
            }
            let text = spliced(&text, edits);
            parse_toml::<List>(&text, path).context("the answers do not fit the list, which is left as it was")?;
            Ok(if bytes.contains_str("\r\n") { text.replace('\n', "\r\n") } else { text }.into_bytes())
        })?;
    }
    let store_in_file = |new: &NewAnswer<'_>| {
        let path = new.own_file();
        match path.symlink_metadata() {
            Ok(_) => editable::edit(&path, |_| Ok(new.answer.to_vec())),
            Err(_) => files::write_bytes(&path, &*new.answer),
        }
        .map(|()| path.display().to_string())
    };
    answers.iter().zip(places).map(|(new, place)| place.map_or_else(|| store_in_file(new), Ok)).collect()
}

/// The keys of each case, and its text up to the next case.
fn cases_by_name(list: &List, length: usize) -> HashMap<&str, (&CaseKeys, Range<usize>)> {
    let ends = list.case.iter().skip(1).map(|next| next.span().start).chain([length]);
    let named = list.case.iter().zip(ends).filter_map(|(keys, end)| {
        Some((keys.get_ref().name.as_ref()?.get_ref().as_str(), (keys.get_ref(), keys.span().start..end)))
    });
    named.collect()
}

type Edit = (Range<usize>, String);

fn spliced(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    let (mut result, mut copied) = (String::new(), 0);
    for (span, new) in edits {
        result.extend([&text[copied..span.start], &new]);
        copied = span.end;
    }
    result + &text[copied..]
}

/// What puts the answer into its case, and leaves all other lines as they are. There is none for an answer that belongs
/// in a file of its own.
fn edit_for(text: &str, keys: &CaseKeys, case: &Range<usize>, new: &NewAnswer<'_>) -> Result<Option<Edit>> {
    let key = match &new.stream {
        Stream::Stdout | Stream::OutputFile(_) => "expected",
        Stream::Stderr => "expected_stderr",
        Stream::File(file) => {
            ensure!(
                !keys.expected_files.contains_key(file),
                "take {file} out of `expected_files`, and put it in `outputs`"
            );
            return Ok(None);
        }
    };
    let written = |keys: &CaseKeys| if new.stream.is_output() { &keys.expected } else { &keys.expected_stderr }.clone();
    let old = written(keys);
    let fits = |text: &&str| old.is_some() || (text.len() <= LONGEST && !text.contains('\0'));
    let Some(answer) = new.answer.to_str().ok().filter(fits) else {
        ensure!(old.is_none(), "the new answer is not text; take `{key}` out, and run this again");
        return Ok(None);
    };
    // JSON's way to write a string is one of TOML's, and suits a single line best.
    let value = match answer.lines().count() {
        0 | 1 => serde_json::to_string(answer)?.replace('\x7f', "\\u007f"),
        _ => toml::Value::from(answer).to_string(),
    };
    if let Some(old) = old {
        return Ok(Some((old.span(), value)));
    }
    let (own, line) = (&text[case.clone()], format!("\n{key} = {value}"));
    let is_filler = |line: &&str| line.trim().is_empty() || line.starts_with('#');
    let filler: usize = own.split_inclusive('\n').rev().take_while(is_filler).map(str::len).sum();
    let last_key_end = own[..own.len() - filler].trim_end().len();
    let name_end = keys.name.as_ref().map_or(0, |name| name.span().end - case.start);
    let holds_answer = |at: &usize| {
        let list = toml::from_str::<List>(&[&own[..*at], &line, &own[*at..]].concat());
        list.ok().and_then(|list| written(list.case.first()?.get_ref())).is_some_and(|now| now.get_ref() == answer)
    };
    // The end of a case is no place for a key where a subtable stands there, and an inline table has none at all.
    let line_ends = [last_key_end, name_end].map(|after| own[after..].find('\n').map_or(own.len(), |at| after + at));
    Ok(line_ends.into_iter().find(holds_answer).map(|at| (case.start + at..case.start + at, line)))
}
