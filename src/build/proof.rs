//! Tells a broken toolchain or configuration from a broken submission, by trying a program that cannot be wrong.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::compile::{LOG_KEPT, compile, report};
use super::program::Program;
use super::recipe::Recipe;
use super::toolchain::Toolchain;
use crate::intake::{ProvidedFile, Sources};
use crate::judge::explain;
use crate::model::language::{Language, Syntax};
use crate::sandbox::{Ending, Files, Limits, Request, Sandbox};
use crate::text::escape::excerpt;

const ADVICE: &str = "Mend the toolchain or the assignment's `flags` or limits; `grader doctor` shows what was found";

pub struct Proof<'a> {
    pub language: &'a Language,
    pub toolchain: Arc<Toolchain>,
    pub provided: &'a [ProvidedFile],
    pub sandbox: &'a Sandbox,
}

impl Proof<'_> {
    /// Fails unless an empty program builds and runs within these limits.
    pub fn check(&self, build: Limits, run: Limits) -> Result<()> {
        let language = self.language;
        let takes_any_file = language.build.iter().any(|word| word == "{sources}" || word == "{main}");
        let is_builtin = Language::builtin().iter().any(|builtin| builtin.name == language.name);
        if takes_any_file && is_builtin && language.entry != Syntax::Other {
            return self.try_empty_program(build, run);
        }
        // An empty file may be no program in a course's own language, so it only counts if it works with ample limits.
        if !language.extensions.is_empty() && self.try_empty_program(Limits::TOOL, Limits::TOOL).is_ok() {
            return self.try_empty_program(build, run);
        }
        let nothing = |limits| Request::new(["/bin/sh", "-c", ":"].map(String::from).into(), limits);
        [build, run].into_iter().try_for_each(|limits| self.try_running(&nothing(limits), &limits))
    }

    fn try_empty_program(&self, build: Limits, run: Limits) -> Result<()> {
        let language = self.language;
        let name = format!("Empty.{}", language.extensions.first().map_or("", String::as_str));
        let mut files: Files = self.provided.iter().map(|file| (file.name.clone(), file.bytes.clone())).collect();
        files.insert(name.clone(), empty_program(language).into());
        let sources = Sources {
            language: language.name.clone(),
            compile: vec![name.clone()],
            main: name,
            main_class: "Empty".into(),
            ..Sources::default()
        };
        let recipe = Recipe::new(
            language,
            &language.commands(),
            self.toolchain.clone(),
            files,
            sources,
            build,
            self.sandbox.level(),
        );
        let built = compile(&recipe, self.sandbox)?;
        let report = report(&built, &recipe);
        ensure!(
            report.succeeded,
            "not even an empty {} program builds here. {ADVICE}:\n{}",
            language.name,
            report.text()
        );
        self.try_running(&Program::new(&recipe, built.collected).request([], run), &run)
    }

    fn try_running(&self, request: &Request<'_>, limits: &Limits) -> Result<()> {
        let run = self.sandbox.run(request)?;
        ensure!(
            run.ending == Ending::Exited(0),
            "even an empty {} program {} here. {ADVICE}:\n{}",
            self.language.name,
            explain::ending(run.ending, limits),
            excerpt(&[run.stdout, run.stderr].concat(), LOG_KEPT)
        );
        Ok(())
    }
}

fn empty_program(language: &Language) -> &'static str {
    match language.entry {
        Syntax::C if language.name == "cpp" => "#include <cstddef>\nint main() { return 0; }\n",
        Syntax::C => "#include <stdio.h>\nint main(void) { return 0; }\n",
        Syntax::Java => "public class Empty { public static void main(String[] arguments) {} }\n",
        Syntax::Python => "pass\n",
        Syntax::Rust => "fn main() {}\n",
        Syntax::Other => "\n",
    }
}
