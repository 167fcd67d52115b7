//! Builds a C or C++ program once more with other flags, to look into it. No verdict comes from such a build.

use super::recipe::Recipe;
use crate::model::language::{Language, Syntax};
use crate::sandbox::{Limits, Sandbox};

impl Recipe {
    /// Whether its flags can be changed, which those in a Makefile cannot.
    pub fn has_variants(&self) -> bool {
        self.language.entry == Syntax::C && self.commands.build.iter().any(|word| word.contains("{flags}"))
    }

    /// Keeps the flags that say what the source means, and puts `flags` in place of those that shape the code.
    pub fn variant(&self, flags: &[&str], sandbox: &Sandbox) -> Self {
        let shapes_code = |flag: &String| {
            let prefixes = ["-O", "-g", "-W", "-pedantic", "-static", "-flto", "-fsanitize", "-fuse-ld", "-march"];
            prefixes.iter().any(|prefix| flag.starts_with(prefix)) && !flag.starts_with("-Wl,")
                || ["-s", "-w"].contains(&flag.as_str())
        };
        let kept = self.language.flags.iter().filter(|flag| !shapes_code(flag)).cloned();
        let flags = kept.chain(flags.iter().map(|flag| flag.to_string())).collect();
        // Instrumented code takes the compiler longer than the teacher's limit was chosen for.
        let limits = Limits { cpu: self.limits.cpu * 2, wall: self.limits.wall * 2, ..self.limits };
        let language = Language { flags, ..self.language.clone() };
        let (toolchain, files, sources) = (self.toolchain.clone(), self.files.clone(), self.sources.clone());
        Self {
            is_variant: true,
            prepared: self.prepared.clone(),
            ..Self::new(&language, &self.commands, toolchain, files, sources, limits, sandbox.level())
        }
    }
}
