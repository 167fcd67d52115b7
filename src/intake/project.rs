//! Reads a hand-in that is to be laid over a course's project. Its files are taken byte for byte.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::gather::Gathered;
use super::item::Item;
use super::limits::{self, MIB, Stop};
use super::names::without_suffix;
use super::rules::{BrokenRule, Rules};
use super::submit::{Submit, may_be_work};
use super::{code_rules, kinds, paths};
use crate::model::language::Syntax;
use crate::store::digest::Digest;
use crate::text::phrases::list;

/// Opens archives until a file is found that belongs in the project.
pub fn gather(gathered: &mut Gathered, items: &[Item], submit: &Submit) -> Result<(), Stop> {
    let is_enough = |gathered: &Gathered| {
        let loose: Vec<&str> = gathered.spare.keys().map(String::as_str).filter(|path| may_be_work(path)).collect();
        !submit.roots(&loose).is_empty()
    };
    gathered.gather(items, &Rules::default(), is_enough)
}

/// Fills `gathered.files`, and returns the folder that they came from. It is `None` when nothing was handed in.
pub fn take(gathered: &mut Gathered, submit: &Submit) -> Result<Option<String>, Stop> {
    let listed = Vec::from_iter(gathered.spare.keys().cloned());
    let listed: Vec<&str> = listed.iter().map(String::as_str).collect();
    let root = match submit.roots(&listed)[..] {
        [] => paths::common_folder(listed.iter().copied()),
        [root] => root,
        ref several => {
            let folders = list(several.iter().map(|root| format!("{root}/")));
            return Err(Stop::Refused(format!("Each of {folders} could be the project. Hand in only one of them.")));
        }
    };
    let expected = submit.expected();
    let is_expected = |path: &String| paths::inside(root, path).is_some_and(|inner| expected.contains(inner));
    let dotfiles: Vec<_> = gathered.dotfiles.extract_if(.., |path, _| is_expected(path)).collect();
    gathered.spare.extend(dotfiles);
    let inside = |path: &String| Some((paths::inside(root, path)?.to_owned(), path.clone()));
    let mut own: BTreeMap<String, String> = gathered.spare.keys().filter_map(inside).collect();
    let lacking = place_strays(&mut own, &expected, submit, gathered);

    let (mut changed, mut unused) = (Vec::new(), Vec::new());
    // A repository may hold much data. The smallest files are read first, so that no source is left out for it.
    gathered.data_room = (limits::DATA_BYTES, limits::ENTRIES);
    let mut own = Vec::from_iter(own);
    own.sort_by_key(|(_, path)| gathered.spare[path].size());
    for (inner, path) in own {
        if submit.takes(&inner) {
            let bytes = gathered.read_data(&path)?;
            gathered.files.extend(bytes.map(|bytes| (paths::join(&submit.folder, &inner), bytes)));
        } else if let Some(digest) = submit.course.get(&inner) {
            let bytes = gathered.spare[&path].read(MIB).unwrap_or_default();
            let is_same = |bytes: &[u8]| Digest::of(bytes) == *digest;
            // A checkout on Windows changes every line's end, which is no edit.
            let is_edited = (bytes.len() as u64) < MIB && !is_same(&bytes) && !is_same(&bytes.replace("\r\n", "\n"));
            changed.extend(is_edited.then_some(inner));
        } else if kinds::named_like_source(&inner) {
            unused.push(inner);
        }
    }
    let (Gathered { files, notes, faults, .. }, wanted) = (gathered, list(&submit.patterns));
    if files.is_empty() && listed.is_empty() && faults.is_empty() {
        return Ok(None);
    } else if files.is_empty() {
        faults.push(format!("No file is one that this assignment takes ({wanted})."));
        faults.extend(
            (!listed.is_empty()).then(|| format!("Found: {}. Keep the project's names and folders.", list(&listed))),
        );
        return Err(Stop::Refused(faults[faults.len().saturating_sub(4)..].join(" ")));
    }
    faults.drain(..).for_each(|fault| notes.add(fault));
    notes.add_list("These files are the course's and were changed, so the course's own were used", changed);
    notes.add_list(&format!("Not used, because the assignment takes only {wanted}"), unused);
    notes.add_list("Not handed in", lacking.into_iter().filter(|path| kinds::litter_in(path).is_none()));
    Ok(Some(root.into()))
}

/// A platform drops the folders of single files, and adds to a name that was uploaded before. Such a file takes the one
/// expected path that it can mean. Returns the expected paths that are then still lacking.
fn place_strays<'a>(
    own: &mut BTreeMap<String, String>,
    expected: &BTreeSet<&'a str>,
    submit: &Submit,
    gathered: &mut Gathered,
) -> Vec<&'a str> {
    let lacking: Vec<&str> = expected.iter().copied().filter(|path| !own.contains_key(*path)).collect();
    let means = |stray: &str, path: &str| {
        let is_named = |name: &str| paths::fold(paths::name(name)) == paths::fold(paths::name(path));
        (is_named(stray) || without_suffix(stray, true).is_some_and(|name| is_named(&name)))
            && [paths::parent(path), ""].contains(&paths::parent(stray))
    };
    let strays: Vec<String> = own.keys().filter(|path| !submit.course.contains_key(*path)).cloned().collect();
    for path in &lacking {
        if let [stray] = Vec::from_iter(strays.iter().filter(|stray| means(stray, path)))[..]
            && lacking.iter().filter(|other| means(stray, other)).count() == 1
            && let Some(source) = own.remove(stray)
        {
            gathered.notes.add(format!("{stray} was read as {path}."));
            own.insert((*path).into(), source);
        }
    }
    lacking.into_iter().filter(|path| !own.contains_key(*path)).collect()
}

/// The rules that the files break, by what they lack or by what the student wrote in them.
pub fn broken_rules(gathered: &mut Gathered, rules: &Rules, submit: &Submit) -> Vec<BrokenRule> {
    let is_there = |name: &String| gathered.spare.keys().any(|path| format!("/{path}").ends_with(&format!("/{name}")));
    let missing = rules.required.iter().filter(|name| !is_there(name));
    let mut broken: Vec<_> = missing.cloned().map(BrokenRule::MissingFile).collect();
    broken.iter().for_each(|rule| gathered.notes.add(format!("A hand-in rule is broken: {rule}.")));
    let Gathered { files, notes, .. } = gathered;
    // The course's sources are read too, since they say what the names in the student's mean.
    let is_read = |(path, bytes): &(&String, &Vec<u8>)| {
        Syntax::of_file(path) != Syntax::Other || !submit.is_unchanged(path, bytes)
    };
    let checked = files.iter().filter(is_read).map(|(path, _)| path.as_str()).collect();
    let in_code = code_rules::check([&rules.forbid, &rules.require], files, &checked, &submit.starter_files, notes);
    broken.extend(in_code.into_iter().map(BrokenRule::Code));
    broken
}
