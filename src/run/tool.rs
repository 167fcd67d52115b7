//! One of the course's own programs: a reference, checker, interactor, generator or validator.

use std::path::Path;

use anyhow::{Context, Result, anyhow};

use super::builds::build;
use crate::build::{Builder, Program};
use crate::intake::{self, Rules};
use crate::judge::checker::{FEEDBACK_FOLDER, STAFF_MESSAGE};
use crate::judge::{ending_of, explain};
use crate::model::step::Step;
use crate::sandbox::{Collect, Execution, Limits, Request};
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
    /// `args` follow the arguments of the role's convention in every run.
    pub fn build(
        role: &str,
        path: &Path,
        args: &[String],
        rules: &Rules,
        limits: Limits,
        builder: &Builder,
    ) -> Result<Self> {
        let title = format!("the {role} {}", path.display());
        let opened = intake::read_one(path).and_then(|hand_in| hand_in.open(rules));
        let opened = opened.with_context(|| format!("check the {role}'s `source` in grader.toml"))?;
        let recipe = builder.recipe_of(opened, rules, limits)?.with_context(|| format!("{title} cannot be built"))?;
        let (report, program) = build(builder, &recipe, &rules.provided)?;
        let program = program.with_context(|| format!("{title} does not build:\n{}", report.text()))?;
        let source_digest = Digester::new().digest(recipe.source_digest).value(args).finish();
        Ok(Self { program, source_digest, args: args.to_vec(), title })
    }

    /// All that its behaviour depends on.
    pub fn key(&self) -> Digest {
        Digester::new().digest(self.program.key).value(&self.args).finish()
    }

    pub fn request(&self, arguments: impl IntoIterator<Item = String>) -> Request<'_> {
        self.program.request(arguments.into_iter().chain(self.args.clone()), Limits::TOOL)
    }

    /// The request for a checker or an interactor, which then reads the program's output.
    pub fn judging<'a>(&'a self, step: &'a Step) -> Request<'a> {
        Request {
            files: vec![("input", &step.input), ("answer", step.expected_output()), (STAFF_MESSAGE, &[])],
            collect: Collect::Everything,
            ..self.request(["input", "answer", FEEDBACK_FOLDER].map(String::from))
        }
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
