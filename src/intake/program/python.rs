//! Which Python files a script needs, and whether its imports work as they stand.

use std::collections::{BTreeSet, HashMap};

use crate::intake::opened::Sources;
use crate::intake::paths;
use crate::intake::rules::sources_of;
use crate::model::language::Language;
use crate::store::files::Files;
use crate::syntax::{self, Import};

/// For a package that was handed in without its folder.
const NAMELESS_PACKAGE: &str = "submission";

/// Every name in a file's imports, folded.
pub fn imported_names(bytes: &[u8]) -> BTreeSet<String> {
    syntax::python(bytes).imports.iter().flat_map(|import| &import.path).map(|name| paths::fold(name)).collect()
}

/// The name by which a file is imported.
fn module_name(path: &str) -> &str {
    if paths::stem(path) == "__init__" { paths::name(paths::parent(path)) } else { paths::stem(path) }
}

/// A script and the modules that it needs, so that a mistake in a scratch file beside it costs nothing.
pub fn imported_by(main: &str, language: &Language, files: &Files) -> Vec<String> {
    let mut unreached: HashMap<String, Vec<&str>> = HashMap::new();
    for (path, _) in sources_of(language, files).filter(|(path, _)| *path != main) {
        unreached.entry(paths::fold(module_name(path))).or_default().push(path);
    }
    let (mut reached, mut waiting) = (Vec::new(), vec![main]);
    while let Some(path) = waiting.pop() {
        let names = files.get(path).map(|bytes| imported_names(bytes)).unwrap_or_default();
        waiting.extend(names.iter().filter_map(|name| unreached.remove(name)).flatten());
        reached.push(path.into());
    }
    reached
}

fn imports_of<'a>(files: &'a Files, sources: &'a Sources) -> impl Iterator<Item = (&'a str, Import)> {
    let texts = sources.compile.iter().filter_map(|path| Some((path.as_str(), files.get(path)?)));
    texts.flat_map(|(path, bytes)| syntax::python(bytes).imports.clone().into_iter().map(move |import| (path, import)))
}

/// The end of `outer`, the path of the folder that holds all the files, that the imports need: `calc` for
/// `from calc import ops`.
pub fn package_to_keep(files: &Files, sources: &Sources, outer: &str) -> String {
    let root = paths::common_folder(files.keys().map(String::as_str));
    let inner = || files.keys().filter_map(|path| paths::inside(root, path));
    let own_names: BTreeSet<String> =
        inner().flat_map(|path| path.split('/')).map(|name| paths::fold(paths::stem(name))).collect();
    let folders: Vec<&str> =
        outer.rsplit('/').filter(|name| paths::safe(name).is_some_and(|safe| safe == *name)).collect();
    let depth_needed = |(path, import): (&str, Import)| {
        if import.dots > 0 {
            return import.dots.saturating_sub(paths::inside(root, path).unwrap_or(path).matches('/').count());
        }
        let first = import.path.first().map(|name| paths::fold(name)).unwrap_or_default();
        // In calc/main.py, `import calc` means calc/calc.py if that exists, but `from calc.ops import add` does not.
        let goes_on = import.path.get(1).is_some_and(|second| own_names.contains(&paths::fold(second)));
        let named = folders.iter().position(|folder| paths::fold(folder) == first);
        named.filter(|_| goes_on || !own_names.contains(&first)).map_or(0, |index| index + 1)
    };
    let depth = imports_of(files, sources).map(depth_needed).max().unwrap_or(0).min(folders.len() + 1);
    // A dot would be read as the start of an inner package.
    let name = |index: usize| folders.get(index).map_or(NAMELESS_PACKAGE.into(), |name| name.replace('.', "_"));
    (0..depth).rev().map(name).collect::<Vec<String>>().join("/")
}

/// Whether an import may mean one of the files, although Python would not find it from the starting script's folder.
/// The help never hides a module that Python finds itself, so a needless yes does no harm.
pub fn needs_help(files: &Files, sources: &Sources) -> bool {
    let home = paths::parent(&sources.main);
    let scripts = files.keys().filter(|path| paths::extension(path) == "py");
    let modules: BTreeSet<&str> =
        scripts.flat_map(|path| paths::folders(path).chain(path.strip_suffix(".py"))).collect();
    let names: BTreeSet<String> = modules.iter().map(|module| paths::fold(paths::name(module))).collect();
    imports_of(files, sources).any(|(path, import)| {
        let mut place = if import.dots == 0 { home } else { path }.to_owned();
        (0..import.dots).for_each(|_| place = paths::parent(&place).into());
        let leaves_home = import.dots > 0 && paths::inside(home, &place).is_none_or(str::is_empty);
        let mut is_found = |name: &&String| {
            place = paths::join(&place, name);
            modules.contains(place.as_str())
        };
        let lost = import.path.iter().find(|name| !is_found(name));
        leaves_home || lost.is_some_and(|name| names.contains(&paths::fold(name)))
    })
}
