//! An autograder. `docs/architecture.md` maps the modules.

mod language;
mod points;
#[path = "../reference/mod.rs"]
mod reference;
mod text;

fn main() {}
