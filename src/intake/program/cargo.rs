//! Finds the library that a Cargo project's program uses.

use crate::intake::gather::Gathered;
use crate::intake::opened::RustLibrary;
use crate::intake::paths;
use crate::syntax;
use crate::text::decode::decode;

const LONGEST_MANIFEST: u64 = 1 << 20;

pub fn library(main: &str, gathered: &Gathered) -> Option<RustLibrary> {
    let folders = [""].into_iter().chain(paths::folders(main));
    let (project, manifest) =
        folders.filter_map(|folder| Some((folder, gathered.spare.get(&paths::join(folder, "Cargo.toml"))?))).last()?;
    let manifest: toml::Table = decode(&manifest.read(LONGEST_MANIFEST).ok()?).text.parse().ok()?;
    let text = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
    let name = text("lib", "name").or(text("package", "name"))?.replace('-', "_");
    let root = paths::resolve(project, text("lib", "path").unwrap_or("src/lib.rs"))?;
    // A program that takes the file in with `mod` never names the library.
    let mut others = gathered.files.iter().filter(|(path, _)| **path != root);
    let is_used = others.any(|(_, bytes)| syntax::rust(bytes).words.contains(&name));
    (is_used && root != main && gathered.files.contains_key(&root)).then_some(RustLibrary { name, root })
}
