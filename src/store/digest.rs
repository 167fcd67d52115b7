//! Fingerprints of content, for the cache and for appeals.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// The first 128 bits of a BLAKE3 hash, written in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Digest([u8; 16]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self::from_hash(blake3::hash(bytes))
    }

    pub fn of_file(path: &Path) -> io::Result<Self> {
        Ok(Self::from_hash(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize()))
    }

    fn from_hash(hash: blake3::Hash) -> Self {
        Self(std::array::from_fn(|index| hash.as_bytes()[index]))
    }

    pub fn number(self) -> u128 {
        u128::from_be_bytes(self.0)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", self.number())
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u128::from_str_radix(&text, 16).map(|number| Self(number.to_be_bytes()))
    }
}

/// Digests several parts. Each is framed by its length, so that moving a byte between two changes the result.
#[derive(Default)]
pub struct Digester(blake3::Hasher);

impl Digester {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn bytes(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        let part = part.as_ref();
        self.0.update(&(part.len() as u64).to_le_bytes()).update(part);
        self
    }

    pub fn digest(&mut self, part: Digest) -> &mut Self {
        self.bytes(part.0)
    }

    /// Plain data, by its values alone, so that renaming a field changes no digest.
    pub fn value(&mut self, part: &(impl Serialize + ?Sized)) -> &mut Self {
        // Only a path that is not UTF-8 cannot be serialised. It gets a digest that equals no other.
        let unique = |_| RandomState::new().hash_one(0).to_le_bytes().into();
        self.bytes(postcard::to_stdvec(part).unwrap_or_else(unique))
    }

    pub fn files(&mut self, files: &BTreeMap<String, Vec<u8>>) -> &mut Self {
        self.bytes((files.len() as u64).to_le_bytes());
        files.iter().fold(self, |digester, (name, bytes)| digester.bytes(name).bytes(bytes))
    }

    pub fn finish(&self) -> Digest {
        Digest::from_hash(self.0.finalize())
    }
}
