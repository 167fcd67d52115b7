//! Drives the real executable, as its users do.
#![allow(clippy::unwrap_used)]

#[cfg(target_os = "linux")]
mod confinement;
mod examples;
#[cfg(target_os = "linux")]
mod fairness;
#[cfg(target_os = "linux")]
mod levels;
#[cfg(target_os = "linux")]
mod our_faults;
mod similarity;
mod support;
