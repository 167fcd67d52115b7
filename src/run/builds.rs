//! The tries at one build.

use anyhow::{Result, anyhow, ensure};

use super::second_runs::{self, Decision};
use crate::build::{BuildReport, Builder, Program, Recipe};
use crate::intake::ProvidedFile;
use crate::model::fault;
use crate::sandbox::Limits;

/// An error among them is the machine's or the grader's.
#[derive(Default)]
pub struct Builds(pub Vec<Result<BuildReport, String>>);

impl Builds {
    pub fn decision(&self) -> Decision {
        second_runs::for_build(&self.0)
    }

    /// The report that counts, once there is one.
    pub fn report(&self) -> Option<&BuildReport> {
        if let Decision::Count(at) = self.decision() { self.0[at].as_ref().ok() } else { None }
    }

    /// Builds once more, or takes the program from the cache. The caller notes an error.
    pub fn try_once(
        &mut self,
        builder: &Builder,
        recipe: &Recipe,
        provided: &[ProvidedFile],
    ) -> Result<Option<Program>> {
        let (report, program) = builder.build(recipe, self.0.is_empty())?;
        if self.report().is_some() {
            ensure!(report.succeeded, "it was built once, and then not again:\n{}", report.text());
            return Ok(program);
        }
        // An empty program shows whether a language's own commands work here.
        if !report.succeeded && self.0.iter().any(Result::is_ok) && recipe.is_plain() {
            builder.prove(&recipe.language, provided, recipe.limits, Limits::TOOL)?;
        }
        self.0.push(Ok(report));
        Ok(program)
    }
}

/// Builds one program, where there is no other work for a second try to wait for. A failure is not remembered.
pub fn build(builder: &Builder, recipe: &Recipe, provided: &[ProvidedFile]) -> Result<(BuildReport, Option<Program>)> {
    let mut builds = Builds::default();
    loop {
        let program = builds.try_once(builder, recipe, provided).unwrap_or_else(|error| {
            builds.0.push(Err(format!("{error:#}")));
            None
        });
        if let Decision::GiveUp(cause) = builds.decision() {
            return Err(fault::ours(anyhow!(cause)));
        } else if let Some(report) = builds.report() {
            return Ok((report.clone(), program));
        }
    }
}
