//! An autograder. `docs/architecture.md` maps the modules.

mod intake;
mod language;
mod points;
#[path = "../reference/mod.rs"]
mod reference;
mod text;

fn main() {}
