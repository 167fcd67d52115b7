//! Writes files that arrive over the helper's socket, and removes whatever a run has made of them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::fchown;
use std::path::{Component, Path};

use rustix::fs::{AtFlags, Mode, OFlags, mkdirat, openat, unlinkat};
use rustix::io::Errno;

use super::system::set_mode;

/// A name in a folder that is held open. No link is followed on the way there, so a run in the background cannot lead
/// the helper out of its folder.
pub struct Entry<'a> {
    folder: OwnedFd,
    name: &'a OsStr,
    owner: Option<u32>,
}

impl<'a> Entry<'a> {
    /// With `makes_way`, the folders above it are made for `owner`.
    pub fn find(top: &Path, path: &'a str, owner: Option<u32>, makes_way: bool) -> io::Result<Self> {
        let leaves = || io::Error::other(format!("the file name {path:?} leaves its folder"));
        let mut names = Path::new(path).components().map(|part| match part {
            Component::Normal(name) => Ok(name),
            _ => Err(leaves()),
        });
        let folder = rustix::fs::open(top, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        let first = Self { folder, name: names.next().ok_or_else(leaves)??, owner };
        names.try_fold(first, |above, name| Ok(Self { folder: above.enter(makes_way)?, name: name?, owner }))
    }

    fn open(&self, flags: OFlags) -> rustix::io::Result<OwnedFd> {
        openat(&self.folder, self.name, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::from_raw_mode(0o755))
    }

    fn hand_over(&self, made: OwnedFd) -> io::Result<OwnedFd> {
        self.owner.map_or(Ok(()), |owner| fchown(&made, Some(owner), Some(owner))).map(|()| made)
    }

    fn enter(&self, makes_it: bool) -> io::Result<OwnedFd> {
        match self.open(OFlags::DIRECTORY) {
            Err(Errno::NOENT) if makes_it => {
                mkdirat(&self.folder, self.name, Mode::from_raw_mode(0o755))?;
                self.hand_over(self.open(OFlags::DIRECTORY)?)
            }
            opened => Ok(opened?),
        }
    }

    /// A file that is in the way is removed.
    fn replace<T>(&self, make: impl Fn() -> rustix::io::Result<T>) -> rustix::io::Result<T> {
        match make() {
            Err(Errno::EXIST) => unlinkat(&self.folder, self.name, AtFlags::empty()).and_then(|()| make()),
            made => made,
        }
    }

    pub fn link_to(&self, target: &Path) -> io::Result<()> {
        Ok(self.replace(|| rustix::fs::symlinkat(target, &self.folder, self.name))?)
    }

    /// It does not wait for the writer of a named pipe.
    pub fn read(&self) -> io::Result<File> {
        Ok(self.open(OFlags::RDONLY | OFlags::NONBLOCK)?.into())
    }
}

/// Takes `size` bytes whether or not they can be written. A path that ends with `/` is a folder.
pub fn write_file(top: &Path, path: &str, size: u64, owner: Option<u32>, bytes: &mut impl BufRead) -> io::Result<()> {
    let mut bytes = bytes.take(size);
    let written = Entry::find(top, path, owner, true).and_then(|entry| {
        if path.ends_with('/') && size == 0 {
            return entry.enter(true).map(drop);
        }
        let file = entry.replace(|| entry.open(OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL))?;
        copy_exactly(&mut bytes, size, &mut entry.hand_over(file)?.into())
    });
    io::copy(&mut bytes, &mut io::sink()).and(written)
}

pub fn copy_exactly(bytes: &mut impl BufRead, size: u64, file: &mut File) -> io::Result<()> {
    let mut rest = bytes.take(size);
    while rest.limit() > 0 {
        let chunk = rest.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        file.write_all(chunk)?;
        rest.consume(length);
    }
    Ok(())
}

/// Empties `top` whatever its modes and depth: each folder's contents move up before it goes, so nothing recurses.
pub fn remove_contents(top: &Path) -> io::Result<()> {
    let (mut pending, mut moved) = (vec![top.to_owned()], 0u64);
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            let mut path = entry.path();
            if !entry.file_type()?.is_dir() {
                fs::remove_file(path)?;
                continue;
            }
            set_mode(&path, 0o700)?;
            if folder != top {
                let mut names = (moved..).map(|number| top.join(format!("moved-{number}")));
                let free = names.find(|name| name.symlink_metadata().is_err()).ok_or(ErrorKind::AlreadyExists)?;
                moved += 1;
                fs::rename(&path, &free)?;
                path = free;
            }
            pending.push(path);
        }
        if folder != top {
            fs::remove_dir(folder)?;
        }
    }
    Ok(())
}
