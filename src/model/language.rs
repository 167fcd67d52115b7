//! Languages as data: which files, how to build them and how to run the result.

use std::path::PathBuf;

use crate::text::pattern::pattern;

pub const MAKE: &str = "make";

/// It finds what `-m py_compile` does, whose imports alone take longer than a small program's run.
const PYTHON_CHECK: &str =
    "import sys; sys.tracebacklimit = 0; compile(open(sys.argv[1], 'rb').read(), sys.argv[1], 'exec')";
const JAVAC: &str = "javac -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -J-Xmx640m -proc:none \
                     -encoding UTF-8 {flags} -d . {sources}";
// One collector thread and a small first heap make a run's time and memory the same on every machine. One array must
// fit in the old generation, so that gets 15 of the heap's 16 parts.
pub const JAVA: &str = "java -XX:+UseSerialGC -XX:ActiveProcessorCount=1 -XX:-UsePerfData -Xms16m -XX:NewSize=8m \
                    -XX:NewRatio=15 -Xmx{memory} -Xss{stack} -cp {dir} {main_class}";
/// What the Java runtime needs beside its heap.
const JAVA_RUNTIME_BYTES: u64 = 64 << 20;

pub use super::syntax::Syntax;

/// The commands may hold `{flags}`, `{sources}`, `{main}`, `{main_folder}` and `{main_class}`; `run` also `{dir}`, the
/// built folder, and `{memory}` and `{stack}`, the limits in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Language {
    pub name: String,
    /// The extensions of the files that are compiled or run, without the dot.
    pub extensions: Vec<String>,
    /// The extensions of other files that the sources need, such as headers.
    pub support: Vec<String>,
    /// File names, such as `Makefile`, that choose this language whatever the extensions say.
    pub markers: Vec<String>,
    pub entry: Syntax,
    pub build: Vec<String>,
    pub flags: Vec<String>,
    /// Those of the default flags that a build does without where they are in the program's way.
    pub optional_flags: Vec<String>,
    pub run: Vec<String>,
    /// Memory that a run gets beyond its limit, for a runtime that itself holds the program to that limit.
    pub runtime_bytes: u64,
    /// The build decides which executables there are. `run` names the program, unless the build makes only one.
    pub finds_executable: bool,
    /// Other programs that the commands start, such as the compiler under `make`.
    pub tools: Vec<String>,
    /// Folders outside the system's own that the commands must read, such as a library's.
    pub paths: Vec<PathBuf>,
}

/// How a program is built and started. They are its language's own, or those of a course's test framework.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Commands {
    pub build: Vec<String>,
    pub run: Vec<String>,
    pub tools: Tools,
}

/// What some commands need of the machine.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Tools {
    /// What a message calls the programs that need them.
    pub needed_by: String,
    /// The first is asked for its version.
    pub programs: Vec<String>,
    pub paths: Vec<PathBuf>,
    /// This decides which of the machine's libraries a program can use.
    pub syntax: Syntax,
}

/// The programs that these commands start, where those are installed and not built.
pub fn installed<'a>(commands: impl IntoIterator<Item = &'a Vec<String>>) -> impl Iterator<Item = String> {
    let is_installed = |word: &&String| !word.contains('{') && (word.starts_with('/') || !word.contains('/'));
    commands.into_iter().filter_map(|command| command.first()).filter(is_installed).cloned()
}

/// The first word of each command in a line for `sh`.
pub fn programs_in(line: &str) -> impl Iterator<Item = String> {
    let command = pattern!(r"(?m)(?:^|[;&|(]|\b(?:then|do|else|exec|env)\s)\s*(?:\w+=\S*\s+)*([\w+-][\w.+-]*)(?:\s|$)");
    command.captures_iter(line).map(|found| found[1].to_owned())
}

impl Language {
    pub fn commands(&self) -> Commands {
        let tools = Tools {
            needed_by: self.name.clone(),
            programs: installed([&self.build, &self.run]).chain(self.tools.clone()).collect(),
            paths: self.paths.clone(),
            syntax: if self.name == MAKE { Syntax::C } else { self.entry },
        };
        Commands { build: self.build.clone(), run: self.run.clone(), tools }
    }

    pub fn builtin() -> Vec<Self> {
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
        let c = ["c", "h inc", "gcc {sources} {flags} -o program -lm", "-std=c11 -O2", "{dir}/program"];
        vec![
            // Strict C hides POSIX's names. Some programs need those, and others define their own.
            Self { optional_flags: words("-std=c11"), ..language("c", Syntax::C, c) },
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
            Self {
                build: ["python3", "-IS", "-c", PYTHON_CHECK, "{main}"].map(String::from).into(),
                ..language("python", Syntax::Python, ["py", "", "", "", "python3 {flags} {dir}/{main}"])
            },
            Self { runtime_bytes: JAVA_RUNTIME_BYTES, ..language("java", Syntax::Java, ["java", "", JAVAC, "", JAVA]) },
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

    /// Built in too, but only for an assignment that names it, since a Makefile would otherwise outrank the sources.
    pub fn make(program: &str) -> Self {
        Self {
            name: MAKE.into(),
            markers: words("GNUmakefile makefile Makefile"),
            build: words("make --no-print-directory -C {main_folder} {flags}"),
            run: vec![format!("{{dir}}/{program}")],
            tools: words("cc"),
            finds_executable: true,
            ..Self::default()
        }
    }

    /// Flags that a course sets are obeyed as they are written.
    pub fn set_flags(&mut self, flags: Vec<String>) {
        self.flags = flags;
        self.optional_flags.clear();
    }
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_shows_every_built_in_languages_commands() {
        let manual = include_str!("../../docs/configuration.md");
        for language in Language::builtin().into_iter().chain([Language::make("program")]) {
            let dotted = language.extensions.iter().map(|extension| format!(".{extension}"));
            let files = dotted.chain(language.markers).collect();
            let cell =
                |words: Vec<String>| if words.is_empty() { " ".into() } else { format!(" `{}` ", words.join(" ")) };
            let row = [vec![language.name], files, language.flags, language.build, language.run].map(cell).join("|");
            assert!(manual.contains(&format!("|{row}|")), "docs/configuration.md lacks the row |{row}|");
        }
    }
}
