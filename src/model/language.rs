//! Languages as data: which files, how to build them and how to run the result.

use std::path::PathBuf;

use serde::Deserialize;

// One collector thread and a small first heap make a run's time and memory the same on every machine.
const JAVAC: &str = "javac -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -J-Xmx640m -proc:none \
                     -encoding UTF-8 {flags} -d . {sources}";
const JAVA: &str = "java -XX:+UseSerialGC -XX:ActiveProcessorCount=1 -XX:-UsePerfData -Xms8m -Xmx{memory} -Xss{stack} \
                    -cp {dir} {main_class}";

/// How a language is written, which decides how its sources are read and how the starting file is told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    /// A definition of the function `main`, as in C and C++.
    C,
    /// A `static void main` method.
    Java,
    /// The script that no other imports.
    Python,
    /// `fn main`.
    Rust,
    /// The only source file, or the one named `main`.
    #[default]
    #[serde(rename = "name")]
    Other,
}

/// The commands may hold `{flags}`, `{sources}`, `{main}` and `{main_class}`; `run` also `{dir}`, the built
/// folder, and `{memory}` and `{stack}`, the limits in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Language {
    pub name: String,
    /// Of the files that are compiled or run, without the dot.
    pub extensions: Vec<String>,
    /// Of other files that the sources need, such as headers.
    pub support: Vec<String>,
    /// File names, such as `Makefile`, that choose this language whatever the extensions say.
    pub markers: Vec<String>,
    pub entry: Syntax,
    pub build: Vec<String>,
    pub flags: Vec<String>,
    pub run: Vec<String>,
    /// Other programs that the commands start, such as the compiler under `make`.
    pub tools: Vec<String>,
    /// Folders outside the system's own that the commands must read, such as a library's.
    pub paths: Vec<PathBuf>,
}

impl Language {
    pub fn builtin() -> Vec<Self> {
        let words = |text: &str| text.split_whitespace().map(String::from).collect();
        let language = |name: &str, entry, [extensions, support, build, flags, run]: [&str; 5]| Self {
            name: name.into(),
            extensions: words(extensions),
            support: words(support),
            entry,
            build: words(build),
            flags: words(flags),
            run: words(run),
            ..Self::default()
        };
        vec![
            language(
                "c",
                Syntax::C,
                ["c", "h inc", "gcc {sources} {flags} -o program -lm", "-std=c11 -O2", "{dir}/program"],
            ),
            language(
                "cpp",
                Syntax::C,
                [
                    "cpp cc cxx c++",
                    "h hpp hh hxx tpp ipp inl inc",
                    "g++ {sources} {flags} -o program",
                    "-std=c++17 -O2",
                    "{dir}/program",
                ],
            ),
            language(
                "python",
                Syntax::Python,
                ["py", "", "python3 -I -m py_compile {main}", "", "python3 {flags} {dir}/{main}"],
            ),
            language("java", Syntax::Java, ["java", "", JAVAC, "", JAVA]),
            language(
                "rust",
                Syntax::Rust,
                [
                    "rs",
                    "",
                    "rustc {flags} --crate-name program -o program {main}",
                    "--edition=2021 -O",
                    "{dir}/program",
                ],
            ),
        ]
    }
}
