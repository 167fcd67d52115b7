//! Drives the real executable, as its users do.
#![allow(clippy::unwrap_used)]

mod examples;
mod support;
