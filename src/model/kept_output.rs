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
pub struct KeptOutput {
    judged: Option<Arc<str>>,
    /// The standard output of a run that should have written elsewhere, and left that empty.
    printed: Option<Arc<str>>,
}

/// Keeps one byte more than [`OUTPUT_KEPT`], by which a reader knows that the output went on.
fn pack(output: &[u8]) -> Option<Arc<str>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&output[..output.len().min(OUTPUT_KEPT + 1)]).ok()?;
    Some(STANDARD_NO_PAD.encode(encoder.finish().ok()?).into())
}

fn unpack(packed: &str) -> Option<Vec<u8>> {
    let (packed, mut bytes) = (STANDARD_NO_PAD.decode(packed).ok()?, Vec::new());
    DeflateDecoder::new(packed.as_slice()).read_to_end(&mut bytes).ok().map(|_| bytes)
}

impl KeptOutput {
    pub fn new(judged: &[u8], stdout: &[u8]) -> Self {
        let is_misplaced = judged.is_empty() && !stdout.is_empty();
        Self { judged: pack(judged), printed: is_misplaced.then(|| pack(stdout)).flatten() }
    }

    /// `None` when nothing was kept, as for results that were read from a file.
    pub fn judged(&self) -> Option<Vec<u8>> {
        unpack(self.judged.as_deref()?)
    }

    pub fn printed(&self) -> Option<Vec<u8>> {
        unpack(self.printed.as_deref()?)
    }
}
