//! The program of one question of a problem set, which starts in the file that the course names.

use std::collections::BTreeSet;

use super::Start;
use super::python::imported_by;
use super::starts::starts_in;
use crate::intake::gather::Gathered;
use crate::intake::limits::Stop;
use crate::intake::paths;
use crate::intake::rules::{Rules, is_source};
use crate::model::language::Syntax;
use crate::store::files::Files;
use crate::syntax::Truth;
use crate::text::phrases::list;

/// The files that go by `name`, in whatever folder and letter case.
fn files_named<'a>(files: &'a Files, name: &str) -> impl Iterator<Item = &'a String> {
    let ending = paths::fold(&format!("/{name}"));
    files.keys().filter(move |path| paths::fold(&format!("/{path}")).ends_with(&ending))
}

pub fn start<'a>(main: &str, gathered: &mut Gathered, rules: &'a Rules) -> Result<Start<'a>, Stop> {
    let rank = |path: &&String| (path.matches('/').count(), !path.ends_with(main));
    let best = files_named(&gathered.files, main).map(|path| rank(&path)).min();
    let found: Vec<&String> = files_named(&gathered.files, main).filter(|path| Some(rank(path)) == best).collect();
    let path = match found[..] {
        [] => return Err(Stop::Refused(format!("There is no file {main}. Hand in your answer under that name."))),
        [path] => path.clone(),
        _ => return Err(Stop::Refused(format!("{main} could be any of {}. Hand in only one.", list(found)))),
    };
    if !path.ends_with(main) {
        gathered.notes.add(format!("{path} was taken for {main}."));
    }
    let language = rules.languages.iter().find(|language| is_source(language, &path));
    let language =
        language.ok_or_else(|| Stop::Refused(format!("{path} is in no language that this assignment takes.")))?;
    Ok(Start { language, path, truth: Truth::Yes })
}

/// The files of the other questions, and whatever else has a `main` that would clash with that of `start`.
pub fn rivals(
    files: &Files,
    rules: &Rules,
    start: Option<&str>,
    has_main: impl Fn(&str, &[u8]) -> bool,
) -> Vec<String> {
    let others = rules.all_mains.iter().flat_map(|name| files_named(files, name));
    let clashing = files.iter().filter(|(path, bytes)| start.is_some() && has_main(path, bytes)).map(|(path, _)| path);
    others.chain(clashing).filter(|path| Some(path.as_str()) != start).cloned().collect()
}

/// The sources of all the questions together. A script that none imports, or another program, is a scratch file.
pub fn sources_of_all<'a>(files: &'a Files, rules: &Rules) -> BTreeSet<&'a str> {
    let mains: BTreeSet<&String> = rules.all_mains.iter().flat_map(|name| files_named(files, name)).collect();
    let python = rules.languages.iter().filter(|language| language.entry == Syntax::Python);
    let imported: BTreeSet<String> =
        python.flat_map(|language| mains.iter().flat_map(|main| imported_by(main, language, files))).collect();
    let is_used = |(path, bytes): &(&String, &Vec<u8>)| {
        mains.contains(path)
            || imported.contains(*path)
            || rules.compiles(path) && starts_in(path, bytes, rules) == Truth::No
    };
    files.iter().filter(is_used).map(|(path, _)| path.as_str()).collect()
}
