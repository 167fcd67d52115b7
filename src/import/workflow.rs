//! Reads the tests of a GitHub Classroom template, from either of its two files.

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexSet;
use yaml_rust2::{Yaml, YamlLoader};

use super::source::Source;
use crate::text::pattern::pattern;

const LIST: &str = ".github/classroom/autograding.json";
const WORKFLOW: &str = ".github/workflows/classroom.yml";

pub struct Test {
    pub name: String,
    pub setup: String,
    pub run: String,
    pub check: Check,
    pub minutes: f64,
    pub points: f64,
    /// Its standard input is empty but never ends, so a program that reads it waits until the time is up.
    pub is_input_open: bool,
}

pub enum Check {
    ExitCode,
    /// `compare` is the name of our mode.
    Output {
        input: String,
        expected: String,
        compare: &'static str,
    },
    /// pytest's tests share the points equally.
    Pytest,
}

#[derive(Default)]
pub struct Workflow {
    /// The scripts of the plain steps before the last test.
    pub preparations: Vec<String>,
    pub tests: Vec<Test>,
    pub notes: IndexSet<String>,
}

/// Indexing YAML never panics, and what is missing is an empty text.
fn text(value: &Yaml) -> String {
    match value {
        Yaml::String(text) | Yaml::Real(text) => text.clone(),
        Yaml::Integer(number) => number.to_string(),
        Yaml::Boolean(truth) => truth.to_string(),
        _ => String::new(),
    }
}

fn number(text: &str, key: &str) -> Result<f64> {
    let number = if text.trim().is_empty() { Some(0.0) } else { text.trim().parse().ok() };
    number.filter(|number| (0.0..=1e6).contains(number)).with_context(|| format!("`{key}` is {text:?}; write a number"))
}

pub fn read(template: &Source) -> Result<Workflow> {
    let mut workflow = Workflow::default();
    if let Some(written) = template.text(WORKFLOW) {
        let documents =
            YamlLoader::load_from_str(&written).with_context(|| format!("{WORKFLOW} is not YAML; mend it"))?;
        let jobs = documents.iter().filter_map(|document| document["jobs"].as_hash()).flat_map(|jobs| jobs.values());
        for steps in jobs.filter_map(|job| job["steps"].as_vec()) {
            workflow.add_job(steps, template)?;
        }
    }
    if workflow.tests.is_empty() {
        workflow.tests = listed(template)?;
    }
    ensure!(
        !workflow.tests.is_empty(),
        "it has no tests. A Classroom template lists them in {LIST}, or as steps of {WORKFLOW} that use Classroom's \
         graders; Classroom adds those files to students' repositories, so copy them from one. A Gradescope \
         autograder has run_autograder at its top"
    );
    Ok(workflow)
}

/// The tests of `autograding.json`, as the action `education/autograding` reads them.
fn listed(template: &Source) -> Result<Vec<Test>> {
    let Some(written) = template.text(LIST) else { return Ok(Vec::new()) };
    let list: serde_json::Value =
        serde_json::from_str(&written).with_context(|| format!("{LIST} is not JSON; mend it"))?;
    let read = |test: &serde_json::Value| {
        let field = |key: &str| match &test[key] {
            serde_json::Value::Null => String::new(),
            other => other.as_str().map_or_else(|| other.to_string(), String::from),
        };
        ensure!(!field("run").trim().is_empty(), "`run` is missing; write the test's command");
        let (input, expected) = (field("input"), field("output"));
        let compare = ["exact", "regex"].into_iter().find(|mode| *mode == field("comparison")).unwrap_or("contains");
        let is_silent = input.is_empty() && expected.is_empty();
        Ok(Test {
            name: field("name"),
            setup: field("setup"),
            run: field("run"),
            is_input_open: input.is_empty(),
            check: if is_silent { Check::ExitCode } else { Check::Output { input, expected, compare } },
            minutes: Some(number(&field("timeout"), "timeout")?).filter(|minutes| *minutes > 0.0).unwrap_or(1.0),
            points: number(&field("points"), "points")?,
        })
    };
    let tests = list["tests"].as_array().into_iter().flatten().zip(1..);
    tests.map(|(test, place)| read(test).with_context(|| format!("{LIST}, test {place}"))).collect()
}

/// The test of a step that uses the action `autograding-GRADER-grader`.
fn graded_step(step: &Yaml, grader: &str) -> Result<Test> {
    // Every action gets its inputs trimmed.
    let input = |key: &str| text(&step["with"][key]).trim().to_owned();
    let check = match grader {
        "command" => Check::ExitCode,
        "python" => Check::Pytest,
        "io" => {
            let compare = ["exact", "contains", "regex"].into_iter().find(|mode| *mode == input("comparison-method"));
            let compare = compare
                .context("Classroom fails everyone on its `comparison-method`; write exact, contains or regex")?;
            ensure!(
                !input("expected-output").is_empty(),
                "Classroom fails everyone without `expected-output`; write one"
            );
            Check::Output { input: input("input"), expected: input("expected-output"), compare }
        }
        _ => bail!("there is no {grader} grader that is known here; use the command, io or python grader"),
    };
    ensure!(grader == "python" || !input("command").is_empty(), "`command` is missing; write the test's command");
    let mut texts = ["command", "setup-command", "input", "expected-output"].into_iter();
    if let Some(key) = texts.find(|key| input(key).contains("${{")) {
        bail!("`{key}` holds an expression that only GitHub can fill in; write its value instead");
    }
    Ok(Test {
        name: Some(input("test-name")).filter(|name| !name.is_empty()).unwrap_or_else(|| text(&step["name"])),
        setup: input("setup-command"),
        run: input("command"),
        check,
        is_input_open: false,
        minutes: Some(number(&input("timeout"), "timeout")?).filter(|minutes| *minutes > 0.0).unwrap_or(10.0),
        points: number(&input("max-score"), "max-score")?.trunc(),
    })
}

impl Workflow {
    fn add_job(&mut self, steps: &[Yaml], template: &Source) -> Result<()> {
        let action = |step: &Yaml| text(&step["uses"]).to_lowercase().split('@').next().unwrap_or_default().to_owned();
        let grader = |step: &Yaml| {
            let name = pattern!(r"^(?:classroom-resources|education)/autograding-(.+)-grader$");
            name.captures(&action(step)).map(|found| found[1].to_owned())
        };
        let is_list = |step: &Yaml| action(step) == "education/autograding";
        let last_test = steps.iter().rposition(|step| is_list(step) || grader(step).is_some());
        let reporter = steps.iter().find(|step| action(step).ends_with("/autograding-grading-reporter"));
        for (place, step) in steps.iter().enumerate() {
            let label = ["name", "uses"].map(|key| text(&step[key])).into_iter().find(|label| !label.is_empty());
            let (label, script) = (label.unwrap_or(format!("number {}", place + 1)), text(&step["run"]));
            let needs_github = script.contains("${{") || script.contains("GITHUB_");
            let is_plain =
                ["if", "env", "continue-on-error", "working-directory"].iter().all(|key| step[*key].is_badvalue());
            if let Some(grader) = grader(step) {
                let mut test = graded_step(step, &grader).with_context(|| format!("{WORKFLOW}, step {label:?}"))?;
                if reporter.is_some_and(|reporter| !is_reported(step, reporter)) && test.points > 0.0 {
                    test.points = 0.0;
                    self.notes
                        .insert(format!("The step {label:?} has no points, since the reporter does not count it."));
                }
                if !step["if"].is_badvalue() {
                    self.notes.insert(format!("The step {label:?} is always run, whatever its `if` says."));
                }
                self.tests.push(test);
            } else if is_list(step) {
                self.tests.extend(listed(template)?);
            } else if Some(place) < last_test && !script.is_empty() && is_plain && !needs_github {
                self.preparations.push(script);
            } else if action(step).starts_with("actions/setup-") {
                self.notes
                    .insert(format!("The step {label:?} was left out, so this machine's version of that is used."));
            } else if action(step) != "actions/checkout" && Some(step) != reporter {
                self.notes.insert(format!("The step {label:?} of the workflow was left out."));
            }
        }
        Ok(())
    }
}

/// The reporter adds up the results in the variable `RUNNER_RESULTS` of each of its `runners`.
fn is_reported(step: &Yaml, reporter: &Yaml) -> bool {
    let variable = |runner: &str| text(&reporter["env"][format!("{}_RESULTS", runner.trim().to_uppercase()).as_str()]);
    let result = format!("steps.{}.", text(&step["id"])).to_lowercase();
    text(&reporter["with"]["runners"]).split(',').any(|runner| variable(runner).to_lowercase().contains(&result))
}
