//! Bytes that people or programs wrote, made into text.

pub mod build_log;
pub mod dates;
pub mod decode;
pub mod escape;
pub mod names;
pub mod pattern;
pub mod phrases;
pub mod sheet;
pub mod words;
