//! A Gradescope autograder as an assignment. The project is laid out as `/autograder` is there, and is one suite.

use anyhow::Result;
use toml::toml;

use super::draft::{Draft, number};
use super::shell::{Setup, needs_loopback};
use super::source::Source;
use crate::text::escape::shell_word;
use crate::text::pattern::pattern;

pub const SCRIPT: &str = "run_autograder";
/// The folder of the project that holds the autograder.
pub const SOURCE: &str = "source";

pub fn draft(autograder: &Source) -> Result<Draft> {
    let (mut draft, mut setup) = (Draft::default(), Setup::new(autograder));
    let script = setup.without_root(&autograder.text("setup.sh").unwrap_or_default());
    if script.lines().any(|line| !["", "true"].contains(&line.trim()) && !line.trim().starts_with('#')) {
        setup.add(format!("bash -c {}", shell_word(&script)));
    }
    let points = points(autograder);
    draft.keys = vec![
        ("submit", vec!["**"].into()),
        ("submit_to", "submission".into()),
        ("points", number(points.unwrap_or(100.0))),
    ];
    draft.keys.extend(setup.line(&autograder.text(SCRIPT).unwrap_or_default()).map(|line| ("setup", line.into())));
    draft.notes = setup.notes;
    draft.notes.insert(format!(
        "Only Gradescope knows the full score. `points` is {}, and no one gets more, so check it.",
        if points.is_some() { "the sum of the weights in the tests' sources" } else { "the default" }
    ));
    if let Some((path, _)) = autograder.programs().find(|(_, text)| text.contains("submission_metadata")) {
        draft
            .notes
            .insert(format!("{path} reads submission_metadata.json, which only Gradescope writes. Take that out."));
    }
    let command = format!("mkdir -p results && cp {SOURCE}/{SCRIPT} . && chmod +x {SCRIPT} && /autograder/{SCRIPT}");
    let mut suite = vec![
        ("command", command.into()),
        ("report", toml!(gradescope = "results/results.json").into()),
        ("limits", toml! { cpu = "10m" wall = "10m" }.into()),
    ];
    suite.extend(autograder.programs().any(|(_, text)| needs_loopback(&text)).then(|| ("network", "loopback".into())));
    draft.suites.push(("autograder".into(), None, suite));
    Ok(draft)
}

/// The sum of the weights that Gradescope's own libraries for Python and Java read, if each is a plain number.
fn points(autograder: &Source) -> Option<f64> {
    let weight = pattern!(r"(?m)^\s*@(?:(?:weight|partial_credit)\(|GradedTest\(.*max_score\s*=)([^,)]*)");
    let sum_in = |(_, text): (&str, String)| {
        weight.captures_iter(&text).map(|found| found[1].trim().parse::<f64>().ok()).sum::<Option<f64>>()
    };
    let sum: f64 = autograder.programs().map(sum_in).sum::<Option<f64>>()?;
    (sum > 0.0).then_some(sum)
}
