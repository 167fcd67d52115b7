//! The embedding macros do not notice a newly added file, so Cargo is told to watch their folders.

fn main() {
    for folder in ["cases", "examples", "provided", "templates/frameworks"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
