//! Builds what is the same for every student once, which also shows that the framework works here.

use anyhow::{Result, anyhow};

use super::framework::Framework;
use crate::build::Builder;
use crate::intake::Sources;
use crate::model::fault;
use crate::model::language::{Commands, Language};
use crate::run::build;
use crate::sandbox::{Bundle, Files, Limits};

/// What the framework's `prepare` makes of its harness and the course's `shared` files.
pub fn prepare(framework: &Framework, language: &Language, shared: &Files, builder: &Builder) -> Result<Bundle> {
    Ok(run_once(framework, &framework.prepare, language, shared, builder)?.1)
}

/// The framework's version as installed here, or why it is of no use.
pub fn version(framework: &Framework, language: &Language, builder: &Builder) -> Result<String> {
    let (log, _) = run_once(framework, &framework.version, language, &Files::new(), builder)?;
    Ok(log.lines().last().unwrap_or("found").into())
}

fn run_once(
    framework: &Framework,
    command: &[String],
    language: &Language,
    shared: &Files,
    builder: &Builder,
) -> Result<(String, Bundle)> {
    let commands = Commands { run: Vec::new(), ..framework.commands(language, command) };
    let mut files = framework.harness.clone();
    files.extend(
        shared.iter().map(|(path, bytes)| (format!("lib/{}", path.rsplit('/').next().unwrap_or(path)), bytes.clone())),
    );
    let limits = Limits { memory: Limits::TOOL.memory * 2u64, ..Limits::TOOL.with_time_factor(10.0) };
    let recipe = builder.recipe(language, &commands, files, Sources::default(), limits)?;
    let (report, program) = build(builder, &recipe, &[])?;
    let advice = || {
        let install = Some(framework.packages.join(" ")).filter(|packages| !packages.is_empty());
        let install =
            install.map(|packages| format!(" On Debian or Ubuntu: apt install {packages}")).unwrap_or_default();
        let errors: Vec<&str> =
            report.log.lines().filter(|line| line.to_lowercase().contains("error")).take(3).collect();
        let said = if errors.is_empty() { report.text() } else { errors.join("\n") };
        fault::ours(anyhow!("{} is not installed, or does not work with these flags.{install}\n{said}", framework.name))
    };
    let bundle = program.ok_or_else(advice)?.bundle;
    Ok((report.log, bundle))
}
