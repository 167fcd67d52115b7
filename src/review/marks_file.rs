//! Puts a change of marks on disk.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::score::policy::marks::{self, Change};

/// How often a change is tried again when something else writes the file at the same moment.
const TRIES: usize = 5;

/// Once this returns, the change outlasts a crash. A link is written through, and the file keeps its permissions.
pub fn save(change: &Change, path: &Path) -> Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let cannot_write = || format!("cannot write {}", path.display());
    let parent = path.parent().with_context(cannot_write)?;
    let folder = fs::create_dir_all(parent).and_then(|()| File::open(parent)).with_context(cannot_write)?;
    // Two servers take turns. Some shared file systems have no locks, and editors take none, hence the second reading.
    let _ = folder.lock();
    for _ in 0..TRIES {
        let before = marks::read_bytes(&path)?;
        let after = change.apply(&before)?;
        // A new file is as open as its folder, so that those who share the folder share the marks.
        let mode = Permissions::from_mode(fs::metadata(&path).or_else(|_| folder.metadata())?.mode() & 0o666);
        let mut draft = tempfile::Builder::new().prefix(".partial-").tempfile_in(parent).with_context(cannot_write)?;
        draft.as_file().set_permissions(mode).with_context(cannot_write)?;
        draft.write_all(&after).and_then(|()| draft.as_file().sync_all()).with_context(cannot_write)?;
        if marks::read_bytes(&path)? == before {
            draft.persist(&path).with_context(cannot_write)?;
            return folder.sync_all().with_context(cannot_write);
        }
    }
    bail!("something else keeps writing {}", path.display())
}
