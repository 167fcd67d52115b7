//! The state of what a program can use of the machine, so that nothing is remembered across a change to it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::model::language::{Syntax, Tools};
use crate::store::digest::{Digest, Digester};

/// The system's own folders are too large to walk. They change through a package manager, which changes one of these.
const PACKAGE_RECORDS: [&str; 6] = [
    "/etc/ld.so.cache",
    "/var/lib/dpkg/status",
    "/var/lib/rpm",
    "/usr/lib/sysimage/rpm",
    "/lib/apk/db/installed",
    "/var/log/pacman.log",
];

/// A digest of the sizes and times of the `executables`, of all in the course's `paths`, and of the headers, libraries
/// and packages for the language under each of the `installations` and in the system.
pub fn state(tools: &Tools, executables: &[PathBuf], installations: &[PathBuf]) -> Digest {
    let is_python = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b"python");
    let (in_system, in_prefix): (Vec<PathBuf>, &[&str]) = match tools.syntax {
        Syntax::C => (vec!["/usr/include".into()], &["include", "lib", "lib64"]),
        Syntax::Python => {
            let libraries = Path::new("/usr/lib").read_dir().into_iter().flatten().flatten();
            (libraries.filter(|entry| is_python(&entry.file_name())).map(|entry| entry.path()).collect(), &["lib"])
        }
        _ => (Vec::new(), &["lib"]),
    };
    let prefixes = installations.iter().map(PathBuf::as_path).chain([Path::new("/usr/local")]);
    let mut folders: Vec<PathBuf> =
        prefixes.flat_map(|prefix| in_prefix.iter().map(|part| prefix.join(part))).collect();
    // An installation that shares its prefix with other things is given by its parts.
    folders.extend(installations.iter().filter(|path| in_prefix.iter().any(|part| path.ends_with(part))).cloned());
    folders.extend(in_system.into_iter().chain(PACKAGE_RECORDS.map(PathBuf::from)).chain(tools.paths.clone()));

    let uses_python = matches!(tools.syntax, Syntax::Python | Syntax::Other);
    let mut state = 0u128;
    for root in folders.iter().chain(executables) {
        // Python writes its caches as it runs.
        let is_used = |entry: &walkdir::DirEntry| {
            entry.file_name() != "__pycache__" && (uses_python || entry.depth() != 1 || !is_python(entry.file_name()))
        };
        for entry in
            WalkDir::new(root).into_iter().filter_entry(is_used).flatten().filter(|entry| !entry.file_type().is_dir())
        {
            let times =
                entry.path().metadata().ok().map(|file| (file.len(), file.mtime(), file.ctime(), file.ctime_nsec()));
            // A sum does not depend on the order of a folder's entries.
            let digest = Digester::new().bytes(entry.path().as_os_str().as_encoded_bytes()).value(&times).finish();
            state = state.wrapping_add(digest.number());
        }
    }
    Digest::of(&state.to_le_bytes())
}
