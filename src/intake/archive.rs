//! Lists zip and tar archives, which are known by their content.

use std::collections::HashMap;
use std::io::Read;

use flate2::read::MultiGzDecoder;
use tar::EntryType;
use zip::ZipArchive;

use super::blob::Blob;
use super::item::{Content, Item, charge, encrypted, zip_failure};
use super::kinds::{self, Kind};
use super::limits::{Allowance, Stop};
use super::{legacy, paths};
use crate::text::decode::decode;

const LONGEST_LINK: u64 = 4096;

#[derive(Debug, Default)]
pub struct Listing {
    pub items: Vec<Item>,
    /// The names of entries that are absolute, climb out or are too long.
    pub unsafe_names: Vec<String>,
    /// Of entries with one name, a zip file shows only the last.
    pub hides_entries: bool,
    counted: usize,
}

impl Listing {
    fn add(&mut self, raw: &str, content: Content, allowance: &Allowance) -> Result<(), Stop> {
        let path = paths::safe(raw);
        self.counted += usize::from(path.as_deref().and_then(kinds::litter_in).is_none());
        match path {
            _ if self.counted > allowance.entries => return Err(Stop::too_many_entries()),
            Some(path) => self.items.push(Item { path, content }),
            None if matches!(content, Content::FolderName) => {}
            None => self.unsafe_names.push(raw.into()),
        }
        Ok(())
    }
}

pub fn list(item: &Item, allowance: &mut Allowance, in_download: bool) -> Result<Listing, Stop> {
    let name = &item.path;
    match item.kind()? {
        Kind::Zip => list_zip(name, item.blob(allowance)?, allowance, in_download),
        Kind::Tar => list_tar(name, &item.blob(allowance)?, allowance),
        Kind::Gzip => {
            let decoder = MultiGzDecoder::new(item.blob(allowance)?);
            let blob = Blob::spool(decoder.take(allowance.bytes)).map_err(|error| Stop::reading(name, error))?;
            let blob = charge(blob, name, allowance)?;
            let inner = Item { path: paths::stem(name).into(), content: Content::Bytes(blob.clone()) };
            if inner.kind()? == Kind::Tar || inner.read(kinds::HEAD)? == [0; kinds::HEAD as usize] {
                return list_tar(name, &blob, allowance);
            }
            let mut listing = Listing::default();
            listing.add(&inner.path, inner.content, allowance)?;
            Ok(listing)
        }
        Kind::OtherArchive(what) => {
            Err(Stop::Refused(format!("{name} is {what}, which cannot be read. Pack it as a zip or tar.gz file.")))
        }
        // The oldest kind of tar file has no mark.
        Kind::Other if paths::extension(name) == "tar" => list_tar(name, &item.blob(allowance)?, allowance),
        kind => Err(match kind.foreign() {
            Some(what) => Stop::Refused(format!("{name} is {what}, not an archive.")),
            None => Stop::damaged(name, "it is no zip or tar archive"),
        }),
    }
}

fn list_zip(name: &str, blob: Blob, allowance: &Allowance, in_download: bool) -> Result<Listing, Stop> {
    let archive = ZipArchive::new(blob).map_err(|error| zip_failure(name, error))?;
    if archive.index_for_name("[Content_Types].xml").is_some() {
        return Err(Stop::Refused(format!("{name} is an Office document, not source code.")));
    }
    let mut listing = Listing { hides_entries: archive.has_duplicate_names(), ..Listing::default() };
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index).map_err(|error| zip_failure(name, error))?;
        let raw = legacy::zip_name(entry.name_raw());
        let zipped = Content::Zipped { archive: archive.clone(), index, in_download };
        let content = if raw.ends_with(['/', '\\']) {
            Content::FolderName
        } else if entry.encrypted() {
            return Err(encrypted(name));
        } else if entry.is_symlink() {
            Content::Link(decode(&Item { path: raw.clone(), content: zipped }.read(LONGEST_LINK)?).text)
        } else {
            zipped
        };
        listing.add(&raw, content, allowance)?;
    }
    Ok(listing)
}

fn list_tar(name: &str, blob: &Blob, allowance: &Allowance) -> Result<Listing, Stop> {
    let failed = |error| Stop::reading(name, error);
    let mut listing = Listing::default();
    let mut files: HashMap<String, Blob> = HashMap::new();
    for entry in tar::Archive::new(blob.clone()).entries_with_seek().map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let raw = legacy::windows_name(&entry.path_bytes());
        let target = legacy::windows_name(&entry.link_name_bytes().unwrap_or_default());
        let content = match entry.header().entry_type() {
            EntryType::XGlobalHeader => continue,
            EntryType::Directory => Content::FolderName,
            EntryType::Regular if raw.ends_with('/') => Content::FolderName,
            EntryType::Regular | EntryType::Continuous => {
                let part = blob.part(entry.raw_file_position(), entry.size());
                let part = part.ok_or_else(|| Stop::damaged(name, format_args!("it ends inside {raw}")))?;
                files.insert(raw.clone(), part.clone());
                Content::Bytes(part)
            }
            EntryType::Link => files.get(&target).cloned().map_or(Content::Special, Content::Bytes),
            EntryType::Symlink => Content::Link(target),
            _ => Content::Special,
        };
        listing.add(&raw, content, allowance)?;
    }
    Ok(listing)
}
