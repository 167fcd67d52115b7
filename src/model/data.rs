//! The bytes of an input, an expected output or a file.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::store::digest::Digest;

/// Bytes that are shared and not copied. They are serialised as their digest, so a key costs the same at any size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data(Arc<(Digest, Vec<u8>)>);

impl Data {
    pub fn digest(&self) -> Digest {
        self.0.0
    }
}

impl From<Vec<u8>> for Data {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Arc::new((Digest::of(&bytes), bytes)))
    }
}

impl Default for Data {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl Deref for Data {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0.1
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.digest().serialize(serializer)
    }
}
