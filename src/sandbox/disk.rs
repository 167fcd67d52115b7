//! Writes files that arrive over the helper's socket, and removes whatever a run has made of them.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};

use super::system::set_mode;
use super::wire::Listing;

pub fn write_files(folder: &Path, files: &Listing, bytes: &mut impl BufRead) -> Result<()> {
    for (name, size) in files {
        let path = path_inside(folder, name)?;
        if name.ends_with('/') && *size == 0 {
            fs::create_dir_all(path)?;
            continue;
        }
        let create = || OpenOptions::new().write(true).create_new(true).mode(0o755).open(&path);
        let mut file = match create() {
            Err(error) if error.kind() == ErrorKind::NotFound => make_way(folder, name).and_then(|_| Ok(create()?))?,
            created => created?,
        };
        copy_exactly(bytes, *size, &mut file)?;
    }
    Ok(())
}

fn path_inside(folder: &Path, name: &str) -> Result<PathBuf> {
    let stays_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    ensure!(stays_inside, "the file name {name:?} leaves its folder");
    Ok(folder.join(name))
}

/// The path of `name` in `folder`, with the folders above it made.
pub fn make_way(folder: &Path, name: &str) -> Result<PathBuf> {
    let path = path_inside(folder, name)?;
    if let Some(parent) = path.parent().filter(|parent| *parent != folder) {
        fs::create_dir_all(parent)?;
    }
    Ok(path)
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
