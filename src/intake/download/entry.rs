//! The top level of a download, alike for a folder and an archive.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use crate::intake::item::{Content, Item};
use crate::intake::limits::{Allowance, Stop};
use crate::intake::{archive, folder, paths};

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub is_folder: bool,
    /// By their paths inside the entry. The entry itself has the empty path.
    items: Vec<Item>,
}

impl Entry {
    pub fn new(item: Item) -> Self {
        let is_folder = matches!(item.content, Content::Folder(_));
        Self { name: item.path, is_folder, items: vec![Item { path: String::new(), content: item.content }] }
    }

    /// The entry's items, as they are when the entry is called `name`.
    pub fn items_as(&self, name: &str) -> Vec<Item> {
        let name = paths::safe(name).unwrap_or_else(|| if self.is_folder { String::new() } else { "file".into() });
        self.items.iter().map(|item| Item { path: paths::join(&name, &item.path), ..item.clone() }).collect()
    }

    /// The entry as one file.
    pub fn file(&self) -> Option<Item> {
        self.items
            .last()
            .filter(|item| !self.is_folder && item.is_file())
            .map(|item| Item { path: self.name.clone(), ..item.clone() })
    }

    pub fn is_link(&self) -> bool {
        !self.is_folder && self.items.iter().any(|item| matches!(item.content, Content::Link(_)))
    }

    /// What a folder or an archive holds. Entries that cannot be used are told in `ignored`.
    pub fn children(&self, ignored: &mut Vec<String>) -> Result<Vec<Self>> {
        if let [Item { content: Content::Folder(path), .. }] = &self.items[..] {
            return Ok(folder::children(path).map_err(Stop::into_error)?.into_iter().map(Self::new).collect());
        }
        let Some(file) = self.file() else { return Ok(group(self.items.clone())) };
        let mut allowance = Allowance::DOWNLOAD;
        let listing = archive::list(&file, &mut allowance, true).map_err(Stop::into_error)?;
        if listing.hides_entries {
            bail!("it holds several entries of one name, so someone's work would be lost; unpack it and keep both");
        }
        let unsafe_names = listing.unsafe_names.iter();
        ignored.extend(unsafe_names.map(|name| format!("{name}: its path leads outside the download or is too long")));
        Ok(group(listing.items))
    }
}

fn group(items: Vec<Item>) -> Vec<Entry> {
    let mut entries: BTreeMap<(String, bool), Vec<Item>> = BTreeMap::new();
    for Item { path, content } in items.into_iter().filter(|item| !item.path.is_empty()) {
        let (name, rest) = path.split_once('/').unwrap_or((&path, ""));
        let is_folder = !rest.is_empty() || matches!(content, Content::FolderName);
        entries.entry((name.into(), is_folder)).or_default().push(Item { path: rest.into(), content });
    }
    entries.into_iter().map(|((name, is_folder), items)| Entry { name, is_folder, items }).collect()
}
