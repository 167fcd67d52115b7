//! A run of bytes that many threads can read at once, each from its own position.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use super::limits::MIB;

/// More than this goes to a nameless temporary file.
const MOST_IN_MEMORY: u64 = 4 * MIB;

#[derive(Debug)]
enum Store {
    Memory(Vec<u8>),
    File(File),
}

#[derive(Clone, Debug)]
pub struct Blob {
    store: Arc<Store>,
    start: u64,
    length: u64,
    position: u64,
}

impl Blob {
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { length: bytes.len() as u64, store: Arc::new(Store::Memory(bytes)), start: 0, position: 0 }
    }

    pub fn from_file(file: File) -> io::Result<Self> {
        Ok(Self { length: file.metadata()?.len(), store: Arc::new(Store::File(file)), start: 0, position: 0 })
    }

    /// Keeps all that `reader` gives.
    pub fn spool(mut reader: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        if (reader.by_ref().take(MOST_IN_MEMORY).read_to_end(&mut bytes)? as u64) < MOST_IN_MEMORY {
            return Ok(Self::from_bytes(bytes));
        }
        // The crate's own error hides the system's code, by which callers know the fault as ours.
        let mut file = tempfile::tempfile().map_err(|_| io::Error::from(rustix::io::Errno::NOSPC))?;
        file.write_all(&bytes)?;
        io::copy(&mut reader, &mut file)?;
        Self::from_file(file)
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn part(&self, start: u64, length: u64) -> Option<Self> {
        (start.checked_add(length)? <= self.length).then(|| Self {
            store: self.store.clone(),
            start: self.start + start,
            length,
            position: 0,
        })
    }
}

impl Read for Blob {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.length.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let (buffer, offset) = (&mut buffer[..wanted], self.start + self.position);
        let count = match &*self.store {
            Store::Memory(bytes) => bytes.get(offset as usize..).unwrap_or_default().read(buffer)?,
            Store::File(file) => file.read_at(buffer, offset)?,
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Blob {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
