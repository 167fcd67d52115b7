//! One of the course's own programs: a reference, checker, generator or validator.

use std::path::Path;

use anyhow::{Context, Result, anyhow};

use crate::build::{Builder, Program};
use crate::course::{Assignment, CourseProgram};
use crate::intake::{self, Rules};
use crate::judge::{ending_of, explain};
use crate::sandbox::{Execution, Limits, Request};
use crate::store::digest::{Digest, Digester};
use crate::text::escape::excerpt;

pub struct Tool {
    pub program: Program,
    /// It is the same on every machine, where the key of the program is not.
    pub source_digest: Digest,
    args: Vec<String>,
    /// Such as "the checker check.py".
    pub title: String,
}

impl Tool {
    pub fn build(role: &str, source: &Path, rules: &Rules, assignment: &Assignment, builder: &Builder) -> Result<Self> {
        let path = assignment.tree.locate(source);
        let title = format!("the {role} {}", path.display());
        let opened = intake::read_one(&path).and_then(|hand_in| hand_in.open(rules));
        let opened = opened.with_context(|| format!("check the {role}'s `source` in grader.toml"))?;
        let recipe = builder.recipe(opened, rules, assignment.build_limits)?;
        let recipe = recipe.with_context(|| format!("{title} cannot be built"))?;
        let (report, program) = builder.build(&recipe, rules)?;
        let program = program.with_context(|| format!("{title} does not build:\n{}", report.log))?;
        Ok(Self { program, source_digest: recipe.source_digest, args: Vec::new(), title })
    }

    pub fn build_if_named(
        role: &str,
        named: Option<&CourseProgram>,
        assignment: &Assignment,
        builder: &Builder,
    ) -> Result<Option<Self>> {
        let Some(named) = named else { return Ok(None) };
        let tool = Self::build(role, &named.source, &assignment.tool_rules, assignment, builder)?;
        let source_digest = Digester::new().digest(tool.source_digest).value(&named.args).finish();
        Ok(Some(Self { args: named.args.clone(), source_digest, ..tool }))
    }

    /// All that its behaviour depends on.
    pub fn key(&self) -> Digest {
        Digester::new().digest(self.program.key).value(&self.args).finish()
    }

    /// The configured arguments follow those of the convention.
    pub fn request(&self, arguments: impl IntoIterator<Item = String>) -> Request<'_> {
        self.program.request(arguments.into_iter().chain(self.args.clone()), Limits::TOOL)
    }

    pub fn failed(&self, run: &Execution, limits: &Limits) -> anyhow::Error {
        let said = excerpt(&run.stderr, 600);
        anyhow!(
            "{} {}{}{said}",
            self.title,
            explain::ending(ending_of(run), limits),
            if said.is_empty() { "" } else { ":\n" }
        )
    }
}
