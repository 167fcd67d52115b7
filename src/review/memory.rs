//! What a review keeps for the next one of the same results, so that an open tab goes on after a restart.
//!
//! It lies in the cache, which only its owner can read. Where that is lost, the old tabs are shut out with it, so none of
//! their requests can be carried out twice.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result};

use crate::store::cache::Cache;
use crate::store::digest::{Digest, Digester};

pub struct Memory {
    cache: Cache,
    /// Its name in the cache, which tells these results from any others.
    pub entry: Digest,
    /// The port of the last review, or 0.
    pub port: u16,
    /// The page works out each new secret from it, and never sends it.
    pub key: Digest,
    /// The requests that have been carried out, by the digests of their ids.
    done: HashMap<Digest, ()>,
}

pub fn random() -> Result<Digest> {
    let mut random = [0; 32];
    File::open("/dev/urandom").and_then(|mut source| source.read_exact(&mut random)).context("cannot make a secret")?;
    Ok(Digest::of(&random))
}

impl Memory {
    pub fn of(results_folder: &Path) -> Result<Self> {
        let cache = Cache::open().unwrap_or_else(|_| Cache::off());
        let folder = results_folder.canonicalize().unwrap_or_else(|_| results_folder.into());
        let entry = Digester::new().bytes("review").bytes(folder.as_os_str().as_bytes()).finish();
        let (port, key) = cache.value(entry).map_or_else(|| random().map(|key| (0, key)), Ok)?;
        let done = cache.journal(Self::journal_of(key)).read();
        Ok(Self { cache, entry, port, key, done })
    }

    fn journal_of(key: Digest) -> Digest {
        Digester::new().bytes("requests").digest(key).finish()
    }

    pub fn keep_port(&mut self, port: u16) {
        self.port = port;
        self.cache.put_value(self.entry, &(port, self.key));
    }

    pub fn has_done(&self, request: &str) -> bool {
        self.done.contains_key(&Digest::of(request.as_bytes()))
    }

    pub fn note_done(&mut self, request: &str) {
        let request = Digest::of(request.as_bytes());
        self.cache.journal(Self::journal_of(self.key)).add(request, &());
        self.done.insert(request, ());
    }
}
