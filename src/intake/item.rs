//! A file that has been listed, wherever its bytes lie.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use zip::ZipArchive;
use zip::result::ZipError;

use super::blob::Blob;
use super::kinds::{self, Kind};
use super::limits::{Allowance, MIB, Stop, UNPACKED_BYTES};

#[derive(Clone, Debug)]
pub struct Item {
    pub path: String,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    File(PathBuf),
    /// On the disk, and not listed yet.
    Folder(PathBuf),
    /// An archive's entry for a folder, which may be all that a student has.
    FolderName,
    Bytes(Blob),
    /// Clones of the archive share its directory. Damage to the class's own download is no student's fault.
    Zipped {
        archive: ZipArchive<Blob>,
        index: usize,
        in_download: bool,
    },
    /// A symbolic link with this target.
    Link(String),
    /// A pipe, socket or device, which is never opened.
    Special,
}

impl Item {
    pub fn is_file(&self) -> bool {
        matches!(self.content, Content::File(_) | Content::Bytes(_) | Content::Zipped { .. })
    }

    /// The first `most` bytes.
    pub fn read(&self, most: u64) -> Result<Vec<u8>, Stop> {
        self.with_reader(|reader| {
            let mut bytes = Vec::new();
            reader.take(most).read_to_end(&mut bytes).map(|_| bytes)
        })
    }

    /// As the disk or the archive gives it. Where that cannot be told, reading the file will say why.
    pub fn size(&self) -> u64 {
        match &self.content {
            Content::File(path) => path.symlink_metadata().map_or(0, |metadata| metadata.len()),
            Content::Bytes(blob) => blob.length(),
            Content::Zipped { archive, index, .. } => archive.by_index_data(*index).map_or(0, |entry| entry.size()),
            _ => 0,
        }
    }

    pub fn kind(&self) -> Result<Kind, Stop> {
        Ok(kinds::by_content(&self.read(kinds::HEAD)?))
    }

    /// The bytes in a form that can be read in any order.
    pub fn blob(&self, allowance: &mut Allowance) -> Result<Blob, Stop> {
        match &self.content {
            Content::File(path) => open(path).and_then(Blob::from_file).map_err(|error| unreadable(path, error)),
            Content::Bytes(blob) => Ok(blob.clone()),
            _ => {
                let blob = self.with_reader(|reader| Blob::spool(reader.take(allowance.bytes)))?;
                charge(blob, &self.path, allowance)
            }
        }
    }

    fn with_reader<T>(&self, consume: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> Result<T, Stop> {
        let name = &self.path;
        match &self.content {
            Content::File(path) => {
                open(path).and_then(|mut file| consume(&mut file)).map_err(|error| unreadable(path, error))
            }
            Content::Bytes(blob) => consume(&mut blob.clone()).map_err(|error| Stop::reading(name, error)),
            Content::Zipped { archive, index, in_download } => {
                let mut archive = archive.clone();
                let outcome = match archive.by_index(*index) {
                    Ok(mut file) => consume(&mut file).map_err(|error| zip_failure(name, error.into())),
                    Err(error) => Err(zip_failure(name, error)),
                };
                outcome.map_err(|stop| match in_download {
                    true => Stop::Ours(stop.into_error().context("the download cannot be read; download it again")),
                    false => stop,
                })
            }
            _ => Err(Stop::Refused(format!("{name} is not an ordinary file."))),
        }
    }
}

/// Counts bytes that had to be unpacked against the limit.
pub fn charge(blob: Blob, name: &str, allowance: &mut Allowance) -> Result<Blob, Stop> {
    allowance.bytes = allowance.bytes.saturating_sub(blob.length());
    if allowance.bytes == 0 {
        return Err(Stop::over(format_args!("{name} unpacks to {} MiB or more", UNPACKED_BYTES / MIB)));
    }
    Ok(blob)
}

pub fn zip_failure(name: &str, error: ZipError) -> Stop {
    match error {
        ZipError::InvalidPassword | ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => encrypted(name),
        ZipError::Io(error) if error.kind() != io::ErrorKind::Unsupported || error.raw_os_error().is_some() => {
            Stop::reading(name, error)
        }
        ZipError::Io(_) | ZipError::CompressionMethodNotSupported(_) | ZipError::UnsupportedArchive(_) => {
            Stop::Refused(format!(
                "{name} is packed in a way that cannot be read. Make an ordinary zip file, with Deflate."
            ))
        }
        error => Stop::damaged(name, error),
    }
}

pub fn encrypted(name: &str) -> Stop {
    Stop::Refused(format!("{name} is encrypted. Pack it again without a password."))
}

pub fn unreadable(path: &Path, error: io::Error) -> Stop {
    Stop::Ours(anyhow::Error::new(error).context(format!("cannot read {}", path.display())))
}

/// Neither follows a link nor waits on a pipe that has taken the file's place since it was listed.
fn open(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}
