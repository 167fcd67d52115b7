//! Remembers builds and runs by the digest of all that they depend on.
//!
//! It can only save time. Every record carries its own checksum, a file appears whole or not at all, and a failure to
//! read or write is a miss, so it may be damaged, deleted or shared by two graders at any moment.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};
use bytesize::ByteSize;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::digest::{Digest, Digester};
use crate::store::files;

const DEFAULT_LIMIT: ByteSize = ByteSize::gib(2);
const SEAL_LENGTH: usize = 32;

pub struct Cache {
    /// `None` remembers nothing.
    folder: Option<PathBuf>,
    /// Whether it removes each entry that it is asked to read, and adds none.
    is_forgetting: bool,
    limit: ByteSize,
    has_grown: AtomicBool,
}

/// Many small records in one file, each added as soon as it is known, so that a killed run loses none.
pub struct Journal<'a> {
    cache: &'a Cache,
    key: Digest,
}

/// Where the cache is, or would be.
pub fn location() -> Option<PathBuf> {
    let configured = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(configured.or_else(|| Some(files::home()?.join(".cache")))?.join("grader"))
}

/// The start of every key. Two builds of one version may judge differently, so the executable counts too.
pub fn key_for(kind: &str) -> Digester {
    static EXECUTABLE: std::sync::LazyLock<Option<(u64, i64, i64)>> = std::sync::LazyLock::new(|| {
        let metadata = std::env::current_exe().and_then(fs::metadata).ok()?;
        Some((metadata.len(), metadata.mtime(), metadata.mtime_nsec()))
    });
    let mut digester = Digester::new();
    digester.bytes(env!("CARGO_PKG_VERSION")).value(&*EXECUTABLE).bytes(kind);
    digester
}

/// Binds a record to its key, so that a file under the wrong name is damage too.
fn seal(key: Digest, record: &[u8]) -> String {
    Digester::new().digest(key).bytes(record).finish().to_string()
}

fn unseal(key: Digest, sealed: &[u8]) -> Option<&[u8]> {
    let (stamp, record) = sealed.split_at_checked(SEAL_LENGTH)?;
    (stamp == seal(key, record).as_bytes()).then_some(record)
}

impl Cache {
    pub fn off() -> Self {
        Self { folder: None, is_forgetting: false, limit: DEFAULT_LIMIT, has_grown: AtomicBool::new(false) }
    }

    /// For work that is done afresh, so that what was remembered of it cannot come back in a later regrade.
    pub fn forgetting() -> Self {
        Self { folder: location(), is_forgetting: true, limit: DEFAULT_LIMIT, has_grown: AtomicBool::new(false) }
    }

    pub fn open() -> Result<Self> {
        let folder = location().context("neither XDG_CACHE_HOME nor HOME is set")?;
        files::create_private_folder(&folder)?;
        let metadata = fs::metadata(&folder)?;
        ensure!(metadata.uid() == rustix::process::geteuid().as_raw(), "{} belongs to another user", folder.display());
        if metadata.mode() & 0o077 != 0 {
            fs::set_permissions(&folder, fs::Permissions::from_mode(0o700))?;
        }
        let limit = match std::env::var("GRADER_CACHE_LIMIT") {
            Ok(text) => {
                text.parse().map_err(|_| anyhow!("GRADER_CACHE_LIMIT is {text:?}, not a size such as 500MiB"))?
            }
            Err(_) => DEFAULT_LIMIT,
        };
        Ok(Self { folder: Some(folder), is_forgetting: false, limit, has_grown: AtomicBool::new(false) })
    }

    /// `None` when it remembers nothing.
    fn path(&self, key: Digest) -> Option<PathBuf> {
        Some(self.folder.as_ref().filter(|_| !self.is_forgetting)?.join(key.to_string()))
    }

    fn read(&self, key: Digest) -> Option<Vec<u8>> {
        if let Some(folder) = self.folder.as_ref().filter(|_| self.is_forgetting) {
            let _ = fs::remove_file(folder.join(key.to_string()));
        }
        let (mut file, mut bytes) = (File::open(self.path(key)?).ok()?, Vec::new());
        file.read_to_end(&mut bytes).ok()?;
        // What was used last is evicted last.
        let _ = file.set_modified(SystemTime::now());
        Some(bytes)
    }

    pub fn contains(&self, key: Digest) -> bool {
        self.path(key).is_some_and(|path| path.exists())
    }

    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        unseal(key, &self.read(key)?).map(<[u8]>::to_vec)
    }

    pub fn put(&self, key: Digest, record: &[u8]) {
        if let Some(path) = self.path(key).filter(|path| path.parent().is_some_and(Path::exists)) {
            self.has_grown.store(true, Ordering::Relaxed);
            let _ = files::write_atomically(&path, |file| {
                file.write_all(seal(key, record).as_bytes())?;
                Ok(file.write_all(record)?)
            });
        }
    }

    pub fn value<T: DeserializeOwned>(&self, key: Digest) -> Option<T> {
        serde_json::from_slice(&self.get(key)?).ok()
    }

    pub fn put_value(&self, key: Digest, value: &impl Serialize) {
        let _ = serde_json::to_vec(value).map(|record| self.put(key, &record));
    }

    pub fn journal(&self, key: Digest) -> Journal<'_> {
        Journal { cache: self, key }
    }

    /// Evicts what was used longest ago, until the cache is within its limit.
    pub fn trim(&self) {
        if !self.has_grown.swap(false, Ordering::Relaxed) {
            return;
        }
        let entries = self.folder.iter().flat_map(fs::read_dir).flatten().flatten();
        let mut files: Vec<(SystemTime, u64, PathBuf)> = entries
            .filter_map(|entry| {
                let metadata = entry.metadata().ok()?;
                Some((metadata.modified().ok()?, metadata.len().max(metadata.blocks() * 512), entry.path()))
            })
            .collect();
        files.sort();
        let mut total: u64 = files.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in files {
            if total > self.limit.as_u64() && fs::remove_file(path).is_ok() {
                total -= size;
            }
        }
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.trim();
    }
}

impl Journal<'_> {
    /// The latest sound record under each key.
    pub fn read<T: DeserializeOwned>(&self) -> HashMap<Digest, T> {
        let bytes = self.cache.read(self.key).unwrap_or_default();
        let records = bytes.split(|&byte| byte == b'\n').filter_map(|line| unseal(self.key, line));
        records.filter_map(|record| serde_json::from_slice(record).ok()).collect()
    }

    pub fn add(&self, key: Digest, record: &impl Serialize) {
        let Some(path) = self.cache.path(self.key) else { return };
        let Ok(record) = serde_json::to_vec(&(key, record)) else { return };
        self.cache.has_grown.store(true, Ordering::Relaxed);
        // One write, which starts a new line, so that neither another grader nor a torn record before it can spoil it.
        let line = [b"\n", seal(self.key, &record).as_bytes(), &record].concat();
        let _ = File::options().append(true).create(true).open(path).and_then(|mut file| file.write_all(&line));
    }
}
