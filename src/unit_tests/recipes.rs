//! Builds what is the same for every student once, and says how each test file is built against a student's code.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};

use super::framework::{Framework, HEADER};
use super::suite::{TestFile, Tests};
use crate::build::{Builder, Program, Recipe};
use crate::intake::{Opened, Refusal, Rules, Sources, library};
use crate::model::fault;
use crate::model::language::{Language, Syntax};
use crate::sandbox::{Bundle, Files, Limits};
use crate::store::digest::Digest;
use crate::text::source::c::scan_c;

/// What `prepare` made for each test file, by the file's path, with the key of its recipe.
#[derive(Default)]
pub struct Prepared(HashMap<String, (Digest, Arc<Bundle>)>);

impl Prepared {
    /// It also shows that the frameworks work here, so a build that fails later is the student's.
    pub fn new(tests: &Tests, builder: &Builder) -> Result<Self> {
        let (mut made, mut prepared) = (HashMap::new(), Self::default());
        for TestFile { path, framework, shared, .. } in &tests.files {
            let (key, bundle) = match made.entry((&framework.name, shared)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let (_, program) =
                        run_once(framework, &framework.prepare, language_of(&tests.rules)?, shared, builder)?;
                    new.insert((program.key, Arc::new(program.bundle)))
                }
            };
            prepared.0.insert(path.clone(), (*key, bundle.clone()));
        }
        Ok(prepared)
    }

    /// `work` was opened with the rules of `tests`.
    pub fn recipe(
        &self,
        work: &Opened,
        tests: &Tests,
        path: &str,
        builder: &Builder,
        limits: Limits,
    ) -> Result<Result<Recipe, Refusal>> {
        let data = match &work.program {
            Ok(sources) => &sources.data,
            Err(refusal) => return Ok(Err(refusal.clone())),
        };
        let file = tests.files.iter().find(|file| file.path == path).context("unknown test file")?;
        let (base, framework) = (language_of(&tests.rules)?, &file.framework);
        let [mut own, mut added] = [work.files.clone(), file.files.clone()];
        if framework.harness.contains_key(HEADER) {
            own.iter_mut().chain(&mut added).for_each(|(path, text)| use_our_header(path, text, framework));
        }
        let (files, sources) = match library::with_test_file(own, data, added, path, base) {
            Ok(both) => both,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let language = as_language(framework, base, &framework.build);
        let recipe =
            Recipe::new(&language, builder.toolchain(&language)?, files, sources, limits, builder.sandbox.level());
        let (key, shared) = self.0.get(path).context("the tests were not prepared")?;
        Ok(Ok(recipe.sharing(*key, shared.clone())))
    }
}

fn language_of(rules: &Rules) -> Result<&Language> {
    rules.languages.first().context("the tests have no language")
}

/// The framework's version as installed here, or why it is of no use.
pub fn probe(framework: &Framework, base: &Language, builder: &Builder) -> Result<String> {
    let (said, _) = run_once(framework, &framework.version, base, &Files::new(), builder)?;
    Ok(if said.is_empty() { "found".into() } else { said })
}

/// Runs a command on the harness and the `shared` files. Returns the last line that it printed, and what it made.
fn run_once(
    framework: &Framework,
    command: &[String],
    base: &Language,
    shared: &Files,
    builder: &Builder,
) -> Result<(String, Program)> {
    let language = Language { run: Vec::new(), ..as_language(framework, base, command) };
    let mut files = framework.harness.clone();
    let in_lib = |(path, bytes): (&String, &Vec<u8>)| {
        (format!("lib/{}", path.rsplit('/').next().unwrap_or(path)), bytes.clone())
    };
    files.extend(shared.iter().map(in_lib));
    let limits = Limits {
        cpu: Limits::TOOL.cpu * 10,
        wall: Limits::TOOL.wall * 10,
        memory: Limits::TOOL.memory * 2u64,
        ..Limits::TOOL
    };
    let recipe = Recipe::new(
        &language,
        builder.toolchain(&language)?,
        files,
        Sources::default(),
        limits,
        builder.sandbox.level(),
    );
    let (report, program) = builder.build(&recipe, &Rules::default())?;
    let install = match &framework.packages[..] {
        [] => String::new(),
        packages => format!(" On Debian or Ubuntu: apt install {}", packages.join(" ")),
    };
    let advice = || {
        let said: Vec<&str> = report.log.lines().filter(|line| line.to_lowercase().contains("error")).take(3).collect();
        let said = if said.is_empty() { report.log.clone() } else { said.join("\n") };
        anyhow!("{} is not installed, or does not work with these flags.{install}\n{said}", framework.name)
    };
    let program = program.ok_or_else(|| fault::ours(advice()))?;
    Ok((report.log.lines().last().unwrap_or_default().into(), program))
}

/// A language that has one of the framework's commands for its build, so that the builder needs to know no more.
fn as_language(framework: &Framework, base: &Language, build: &[String]) -> Language {
    let [compiler, runtime] = [&base.build, &base.run].map(|command| command.first().cloned().unwrap_or_default());
    let fill = |word: &String| {
        word.replace("{file}", "{main}").replace("{compiler}", &compiler).replace("{runtime}", &runtime)
    };
    let starts = [&framework.version, &framework.prepare, &framework.build, &framework.run]
        .into_iter()
        .filter_map(|command| command.first())
        .map(fill);
    let tools =
        starts.chain([compiler.clone(), runtime.clone()]).filter(|word| !word.is_empty() && !word.contains('{'));
    let tools = tools.filter(|word| word.starts_with('/') || !word.contains('/'));
    Language {
        name: format!("{} test", framework.name),
        build: build.iter().map(fill).collect(),
        run: framework.run.iter().map(fill).collect(),
        tools: tools.chain(base.tools.clone()).chain(framework.tools.clone()).collect(),
        paths: [base.paths.clone(), framework.paths.clone()].concat(),
        optional_flags: Vec::new(),
        finds_executable: false,
        ..base.clone()
    }
}

/// However a source spells the include of the framework, it gets the copy that the framework's main was compiled with.
fn use_our_header(path: &str, text: &mut Vec<u8>, framework: &Framework) {
    let includes = if Syntax::of_file(path) == Syntax::C { scan_c(text).includes } else { Vec::new() };
    for include in includes.into_iter().rev().filter(|include| framework.shares(&include.name)) {
        text.splice(include.span, format!("\"{HEADER}\"").bytes());
    }
}
