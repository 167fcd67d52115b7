//! An autograder. `docs/architecture.md` maps the modules.

mod language;
mod points;
mod text;

fn main() {}
