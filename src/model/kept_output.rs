//! What a failed run wrote, kept for the class page.

use std::io::{Read, Write};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::{Deserialize, Serialize};

pub const OUTPUT_KEPT: usize = 64 << 10;

/// It stays compressed, in memory and in the cache, since a class has many and a regrade looks into none of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KeptOutput(Option<Arc<str>>);

impl KeptOutput {
    /// Keeps one byte more than [`OUTPUT_KEPT`], by which a reader knows that the output went on.
    pub fn new(output: &[u8]) -> Self {
        let start = &output[..output.len().min(OUTPUT_KEPT + 1)];
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        let packed = encoder.write_all(start).and_then(|()| encoder.finish());
        Self(packed.ok().map(|packed| STANDARD_NO_PAD.encode(packed).into()))
    }

    /// `None` when nothing was kept, as for results that were read from a file.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        let (packed, mut bytes) = (STANDARD_NO_PAD.decode(self.0.as_deref()?).ok()?, Vec::new());
        DeflateDecoder::new(packed.as_slice()).read_to_end(&mut bytes).ok().map(|_| bytes)
    }
}
