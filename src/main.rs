//! An autograder. `docs/architecture.md` maps the modules.

mod gradebook;
mod intake;
mod language;
mod policy;
mod points;
#[path = "../reference/mod.rs"]
mod reference;
mod text;

fn main() {}
