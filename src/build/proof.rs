//! Tells a broken toolchain or configuration from a broken submission, by trying a program that cannot be wrong.

use anyhow::{Result, ensure};

use super::{Builder, LOG_KEPT, Program, compile, report};
use crate::intake::{Rules, Sources};
use crate::judge::explain;
use crate::model::language::{Language, Syntax};
use crate::sandbox::{Ending, Files, Limits};
use crate::store::digest::Digester;
use crate::text::escape::excerpt;

impl Builder {
    /// Fails unless an empty program builds and runs within these limits. Asked before any failure is blamed on a student.
    pub fn prove(&self, language: &Language, rules: &Rules, build: Limits, run: Limits) -> Result<()> {
        // Time is left out, since a busy machine could then leave students ungraded.
        let [build, limits] = [build, run].map(|own| Limits { cpu: Limits::TOOL.cpu, wall: Limits::TOOL.wall, ..own });
        self.proofs.get(Digester::new().value(&(language, build, limits)).finish().to_string(), || {
            let Some((name, text)) = empty_program(language) else { return Ok(()) };
            let mut files: Files = rules.provided.iter().map(|file| (file.name.clone(), file.bytes.clone())).collect();
            files.insert(name.clone(), text.into());
            let sources = Sources {
                language: language.name.clone(),
                compile: vec![name.clone()],
                included: Vec::new(),
                main: name,
                main_class: "Empty".into(),
            };
            let recipe = self.recipe_of(rules, files, sources, build)?;
            let built = compile(&recipe, &self.sandbox)?;
            let advice =
                "Mend the toolchain or the assignment's `flags` or limits; `grader doctor` shows what was found";
            let report = report(&built, &recipe);
            ensure!(
                report.succeeded,
                "not even an empty {} program builds here. {advice}:\n{}",
                language.name,
                report.log
            );
            let run = self.sandbox.run(&Program::new(&recipe, built.collected).request([], limits))?;
            ensure!(
                run.ending == Ending::Exited(0),
                "even an empty {} program {} here. {advice}:\n{}",
                language.name,
                explain::ending(run.ending, &limits),
                excerpt(&[run.stdout, run.stderr].concat(), LOG_KEPT)
            );
            Ok(())
        })
    }
}

/// Only where the command takes any file, since a course's own command may ask for files by name.
fn empty_program(language: &Language) -> Option<(String, &'static str)> {
    let takes_any_file = language.build.iter().any(|word| word == "{sources}" || word == "{main}");
    let is_builtin = Language::builtin().iter().any(|builtin| builtin.name == language.name);
    let text = match language.entry {
        Syntax::C if language.name == "cpp" => "#include <cstddef>\nint main() { return 0; }\n",
        Syntax::C => "#include <stdio.h>\nint main(void) { return 0; }\n",
        Syntax::Java => "public class Empty { public static void main(String[] arguments) {} }\n",
        Syntax::Python => "pass\n",
        Syntax::Rust => "fn main() {}\n",
        Syntax::Other => return None,
    };
    (takes_any_file && is_builtin).then_some((format!("Empty.{}", language.extensions.first()?), text))
}
