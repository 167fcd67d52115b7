//! Lays one test file and its support over a student's work.

use super::needs::java_files_needed;
use super::takes_place_of;
use crate::intake::gather::Gathered;
use crate::intake::includes::{self, Graph};
use crate::intake::limits::Stop;
use crate::intake::opened::{Opened, Refusal, Sources};
use crate::intake::program::c_family::outermost;
use crate::intake::rules::{Rules, is_source};
use crate::intake::supply::Supplied;
use crate::intake::{encoding, paths};
use crate::model::language::{Language, Syntax};
use crate::store::files::{Files, has_room_for};
use crate::syntax::{self, Include, Truth};
use crate::text::words::fits;

/// The name under which the harness of a C++ framework offers the framework's header.
pub const HEADER: &str = "grader-framework.h";
/// It tells a harness which files are the course's, and what must come from the student. Each line is a kind and a name.
const MANIFEST: &str = ".grader-manifest";
/// Python modules of the student's lie here if the course has others of their names.
const OWN_MODULES: &str = ".own";

pub struct TestCode {
    pub path: String,
    /// The test file and its support.
    pub files: Files,
    /// The support that students have never seen, and so may have named a file of their own like.
    pub secrets: Vec<String>,
    /// What the reference defines, of the names that these files mention.
    pub needs: Vec<String>,
    /// An include of one of these names is given [`HEADER`], which the framework's main was compiled with.
    pub header_names: Vec<String>,
}

/// All the files of the build, and what to compile beside the test file.
pub fn with_tests(
    work: Opened,
    code: &TestCode,
    work_rules: &Rules,
    language: &Language,
) -> Result<(Files, Sources), Refusal> {
    let (data, mut own) = (work.program?.data, work.files);
    let rules = Rules { languages: vec![language.clone()], ..Rules::default() };
    code.secrets.iter().for_each(|secret| move_aside(&mut own, secret, work_rules));
    own.retain(|path, _| !code.files.keys().any(|given| takes_place_of(given, path)));
    let reference = &work_rules.tests.reference;
    let mut manifest: Vec<String> = code.files.keys().map(|path| format!("course {path}")).collect();
    manifest.extend(reference.expected_files.iter().map(|path| format!("expected {path}")));
    manifest.extend(code.needs.iter().map(|name| format!("needs {name}")));
    match language.entry {
        Syntax::Java => manifest
            .extend(java_files_needed(&own, &code.files, &code.needs)?.into_iter().map(|path| format!("keep {path}"))),
        Syntax::C => {}
        // A test may import or start the work by the path that it has in the reference.
        _ => {
            for (path, bytes) in own.clone().into_iter().filter(|(path, _)| !path.starts_with(OWN_MODULES)) {
                own.entry(paths::join(&reference.root, &path)).or_insert(bytes);
            }
        }
    }

    let mut gathered = Gathered::new();
    let (given_code, given_data): (Files, Files) =
        code.files.clone().into_iter().partition(|(path, _)| rules.is_for_build(path));
    gathered.files = given_code;
    encoding::convert_to_utf8(&mut gathered.files, &rules, &mut gathered.notes);
    for (path, bytes) in [given_data, own, data.handed_in, data.provided, data.resources].into_iter().flatten() {
        let is_reserved =
            work_rules.tests.reserved.iter().any(|name| name == paths::name(&path)) && !code.files.contains_key(&path);
        if has_room_for(&gathered.files, &path) && !path.starts_with(".grader") && path != ".seal" && !is_reserved {
            gathered.files.insert(path, bytes);
        }
    }
    let opening_length = gathered.files.get(&code.path).and_then(|test| opening_length(test, work_rules));
    for (path, text) in gathered.files.iter_mut().filter(|(path, _)| Syntax::of_file(path) == Syntax::C) {
        let is_framework =
            |include: &Include| code.header_names.iter().any(|name| fits(name, paths::name(&include.name)));
        for include in syntax::includes(path, text).into_iter().rev().filter(is_framework) {
            text.splice(include.span, format!("\"{HEADER}\"").bytes());
        }
    }
    let graph = includes::resolve(&mut gathered, &rules, &Supplied::default()).map_err(|stop| match stop {
        Stop::Refused(cause) => Refusal::Unusable(cause),
        Stop::Ours(error) => Refusal::Unusable(format!("{error:#}")),
    })?;
    let mut files = gathered.files;
    let compile = to_compile(&files, &code.path, &graph, language);
    let opening = opening_length.and_then(|includes| unproved_opening(&files, code, includes, &compile));
    files.extend(opening.map(|text| (format!("{}.opening", code.path), text)));
    files.insert(MANIFEST.into(), (manifest.join("\n") + "\n").into());
    let (main, main_class) = (code.path.clone(), paths::stem(&code.path).into());
    Ok((files, Sources { language: language.name.clone(), compile, main, main_class, ..Sources::default() }))
}

/// Makes way for a hidden support file, so that the student's own file of its name still serves their code.
fn move_aside(own: &mut Files, secret: &str, rules: &Rules) {
    let namesake = own.iter().find(|(path, _)| takes_place_of(secret, path) && paths::stem(path) != "__init__");
    let is_given = rules.provided.iter().any(|file| file.name == paths::name(secret));
    let Some(path) = namesake.filter(|_| !is_given).map(|(path, _)| path.clone()) else { return };
    let (syntax, stem) = (Syntax::of_file(&path), paths::stem(&path));
    let new_name = format!("{stem}_.{}", paths::extension(&path));
    let place = match syntax {
        Syntax::Python => paths::join(OWN_MODULES, &path),
        Syntax::C | Syntax::Java => paths::join(paths::parent(&path), &new_name),
        _ => return,
    };
    let bytes = own.remove(&path).unwrap_or_default();
    own.insert(place, bytes);
    for (_, text) in own.iter_mut().filter(|(other, _)| syntax != Syntax::Python && Syntax::of_file(other) == syntax) {
        let ends: Vec<usize> = if syntax == Syntax::Java {
            syntax::read(syntax, "", text)
                .tokens()
                .iter()
                .filter(|token| token.is(stem))
                .map(|token| token.span().end)
                .collect()
        } else {
            let named = syntax::includes("", text)
                .into_iter()
                .filter(|include| paths::name(&include.name) == paths::name(&path));
            named.map(|include| include.span.end - paths::extension(&path).len() - 2).collect()
        };
        ends.into_iter().rev().for_each(|end| text.insert(end, b'_'));
    }
}

fn to_compile(files: &Files, test_file: &str, graph: &Graph, language: &Language) -> Vec<String> {
    let is_compiled = |path: &&str| is_source(language, path) || language.entry == Syntax::C && path.ends_with(".c");
    let others = files.keys().map(String::as_str).filter(is_compiled).filter(|path| *path != test_file);
    let sources: Vec<&str> = [test_file].into_iter().chain(others).collect();
    let mut compile: Vec<String> =
        outermost(&sources, graph).into_iter().filter(|path| *path != test_file).map(String::from).collect();
    if language.entry == Syntax::C {
        // Where two sources define one name, the linker is given the first. That should be no driver and no old copy.
        let included = graph.reach(test_file);
        let has_header = |path: &str| included.iter().any(|header| paths::stem(header) == paths::stem(path));
        let has_main =
            |path: &str| files.get(path).is_some_and(|bytes| syntax::c(path, bytes).defines_main != Truth::No);
        compile.sort_by_cached_key(|path| (!has_header(path), has_main(path), path.len(), path.clone()));
    }
    compile
}

/// How many includes of a C++ test file come before that of the framework.
fn opening_length(test: &[u8], rules: &Rules) -> Option<usize> {
    let framework = crate::text::pattern::Pattern::new(rules.tests.pattern.as_ref()?)
        .ok()?
        .search(test)
        .ok()??
        .swap_remove(0)?
        .start;
    Some(
        syntax::includes("", test)
            .iter()
            .filter(|include| include.span.end <= framework && !include.is_conditional)
            .count(),
    )
}

/// The framework's header is precompiled, so it comes first and would make up for an include that a student's header
/// forgot. This is the start of the test file, to be checked without it, unless a source already starts with that header.
fn unproved_opening(files: &Files, code: &TestCode, includes: usize, compile: &[String]) -> Option<Vec<u8>> {
    let test = files.get(&code.path)?;
    let all = syntax::includes("", test);
    let last = all.get(..includes)?.iter().rfind(|include| include.is_quoted)?;
    let name = paths::name(&last.name);
    let starts_with_it = |source: &String| {
        syntax::includes(source, &files[source]).first().is_some_and(|first| paths::name(&first.name) == name)
    };
    let opening = test.get(..last.span.end)?;
    let is_whole = !syntax::split(opening, Syntax::C).any(|token| token.is("{") || token.text.starts_with(b"if"));
    let is_own = code.files.keys().all(|given| paths::name(given) != name);
    (is_whole && is_own && !compile.iter().any(starts_with_it)).then(|| opening.to_vec())
}
