//! What a build made, ready to run.

use std::sync::Arc;

use super::{Recipe, Toolchain};
use crate::model::language::Language;
use crate::sandbox::{Bundle, Files, Limits, Request};
use crate::store::digest::Digest;

/// The most that a Java runtime accepts.
const LARGEST_STACK: u64 = 1 << 30;

pub struct Program {
    /// The key of its recipe.
    pub key: Digest,
    pub language: Language,
    pub bundle: Bundle,
    pub named_files: Vec<String>,
    toolchain: Arc<Toolchain>,
    command: Vec<String>,
}

impl Program {
    pub(super) fn new(recipe: &Recipe, files: Files) -> Self {
        Self {
            key: recipe.key,
            language: recipe.language.clone(),
            bundle: Bundle::new(files),
            named_files: recipe.named_files(),
            toolchain: recipe.toolchain.clone(),
            command: recipe.run_command(),
        }
    }

    pub fn request(&self, arguments: impl IntoIterator<Item = String>, limits: Limits) -> Request<'_> {
        let memory = limits.memory.as_u64();
        let fill = |word: &String| {
            word.replace("{memory}", &memory.to_string()).replace("{stack}", &memory.min(LARGEST_STACK).to_string())
        };
        Request {
            environment: self.toolchain.environment.clone(),
            toolchain: &self.toolchain.paths,
            program: Some(&self.bundle),
            ..Request::new(self.command.iter().map(fill).chain(arguments).collect(), limits)
        }
    }
}
