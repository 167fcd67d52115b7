//! Keeping things on disk: whole files, digests of content, and the cache.

pub mod cache;
pub mod digest;
pub mod editable;
pub mod files;
pub mod fingerprint;
pub mod output_folder;
