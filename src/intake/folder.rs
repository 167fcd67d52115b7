//! Lists folders on the disk, without following links.

use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use super::item::{Content, Item, unreadable};
use super::limits::Stop;
use super::paths;

/// What lies directly in `folder`, by name.
pub fn children(folder: &Path) -> Result<Vec<Item>, Stop> {
    let item = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        Ok(Item { path: paths::text_of(&entry.file_name()), content: content(entry.path(), entry.file_type()?)? })
    };
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(item).collect::<io::Result<Vec<_>>>());
    let mut items = listed.map_err(|error| unreadable(folder, error))?;
    items.sort_by(|left, right| left.path.cmp(&right.path));
    Ok(items)
}

pub fn content(path: PathBuf, kind: FileType) -> io::Result<Content> {
    Ok(if kind.is_dir() {
        Content::Folder(path)
    } else if kind.is_file() {
        Content::File(path)
    } else if kind.is_symlink() {
        Content::Link(paths::text_of(fs::read_link(path)?.as_os_str()))
    } else {
        Content::Special
    })
}
