//! A GitHub Classroom template as an assignment. Its tests run in order in one folder, so they become a sequence.

use anyhow::{Result, anyhow};
use indexmap::IndexSet;
use regex::Captures;
use toml::{Value, toml};

use super::draft::{Draft, Keys, number};
use super::shell::{Setup, enclosed, needs_loopback};
use super::source::Source;
use super::submit;
use super::workflow::{self, Check, Test, Workflow};
use crate::model::comparison::Comparison;
use crate::text::escape::shell_word;
use crate::text::pattern::pattern;

pub fn draft(template: &Source) -> Result<Draft> {
    let Workflow { preparations, mut tests, notes } = workflow::read(template)?;
    let (mut draft, mut setup) = (Draft { notes, ..Draft::default() }, Setup::new(template));
    if tests.iter().all(|test| test.points == 0.0) {
        tests.iter_mut().for_each(|test| test.points = 1.0);
        draft.notes.insert("No test has points, so each was given 1.".into());
    }
    let build: Vec<String> = preparations.iter().map(|script| setup.take_from(script, true)).collect();
    for test in &mut tests {
        if let Check::Pytest = test.check {
            setup.add("python3 -m pip install pytest timeout-decorator".into());
            test.run = pytest(&template.files);
            if !template.files.iter().any(|path| pattern!(r"(_test|(^|/)test_[^/]*)\.py$").is_match(path)) {
                test.check = Check::ExitCode;
                let note = "The template has no pytest file, so the Python grader's points are all or nothing.";
                draft.notes.insert(note.into());
            }
        }
        (test.setup, test.run) = (setup.take_from(&test.setup, true), setup.take_from(&test.run, false));
    }

    let scripts = tests.iter().flat_map(|test| [&test.setup, &test.run]).chain(&build);
    let commands = scripts.fold(String::new(), |all, script| all + script + "\n");
    let has_server = needs_loopback(&commands) || template.programs().any(|(_, text)| needs_loopback(&text));
    let longest = tests.iter().map(|test| test.minutes).fold(0.0, f64::max);
    for (place, test) in tests.iter().enumerate() {
        let words = test.name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        let words: String = words.flat_map(|word| ["-", word]).collect::<String>().chars().take(50).collect();
        let name = format!("{:02}{}", place + 1, words.to_lowercase());
        let (is_pytest, earlier) = (|test: &Test| matches!(test.check, Check::Pytest), &tests[..place]);
        let network = has_server.then(|| ("network", Value::from("loopback")));
        // A suite has a report and better feedback, but a folder of its own.
        if is_pytest(test) || matches!((&test.check, tests.len()), (Check::ExitCode, 1)) {
            let mut keys: Keys = vec![("command", command(test, earlier.iter(), false).into())];
            keys.extend(is_pytest(test).then(|| ("report", toml!(junit = "report.xml").into())));
            keys.extend([("limits", times(test.minutes).into())].into_iter().chain(network));
            draft.suites.push((name, Some(test.points), keys));
            let note = "The Python grader runs in a copy of its own, after the setups of earlier tests but not their commands.";
            draft.notes.extend((tests.len() > 1).then(|| note.into()));
            continue;
        }
        let apart = &earlier[earlier.iter().rposition(|test| !is_pytest(test)).map_or(0, |last| last + 1)..];
        let line = command(test, apart.iter(), matches!(test.check, Check::ExitCode));
        let mut keys: Keys =
            vec![("name", name.into()), ("description", test.name.as_str().into()), ("command", line.into())];
        keys.extend(match &test.check {
            Check::Output { input, expected, compare } => {
                judged(input, expected, compare).map_err(|error| anyhow!("the test {:?}: {error}", test.name))?
            }
            _ => vec![("compare", "ignore".into())],
        });
        keys.extend([("weight", number(test.points)), ("hidden", false.into())].into_iter().chain(network));
        keys.extend((test.minutes < longest).then(|| ("time_factor", number(test.minutes / longest))));
        draft.cases.push(keys);
    }

    let build =
        build.iter().filter(|script| !script.is_empty()).map(|script| format!("bash -ec {}", shell_word(script)));
    let build = build.reduce(|first, next| format!("{first} && {next}"));
    let points = tests.iter().map(|test| test.points).sum::<f64>();
    draft.keys = vec![("submit", submit::patterns(&template.files, &commands).into()), ("points", number(points))];
    draft.keys.extend(setup.line(&commands).map(|line| ("setup", line.into())));
    draft.keys.extend(build.map(|line| ("build", line.into())));
    if !draft.cases.is_empty() {
        draft.keys.push(("limits", times(longest).into()));
    }
    draft.notes.extend(setup.notes);
    Ok(draft)
}

fn times(minutes: f64) -> toml::Table {
    let time = humantime::format_duration(std::time::Duration::from_millis((minutes * 60e3) as u64)).to_string();
    ["cpu", "wall"].map(|key| (key.to_owned(), Value::from(time.as_str()))).into_iter().collect()
}

/// Classroom's Python grader runs the files named `*_test.py`, and only without any does pytest look for itself.
fn pytest(files: &[String]) -> String {
    let tests = files.iter().filter(|path| path.ends_with("_test.py"));
    tests.fold("pytest --junitxml=report.xml".into(), |line, path| {
        format!("{line} {}", shell_word(&format!("./{path}")))
    })
}

/// The test's lines, after the setups of the earlier tests that ran in another folder.
fn command<'a>(test: &Test, apart: impl Iterator<Item = &'a Test>, shows_output: bool) -> String {
    let again: IndexSet<&String> =
        apart.map(|test| &test.setup).filter(|setup| !setup.is_empty() && **setup != test.setup).collect();
    // What prepares a test must neither read its input nor add to its output.
    let aside = |script: &str| format!("{} </dev/null >&2", enclosed(script));
    let mut lines: Vec<String> = again.iter().map(|script| aside(script)).collect();
    let on_failure = if matches!(test.check, Check::Pytest) { "" } else { " || exit" };
    lines.extend((!test.setup.is_empty()).then(|| aside(&test.setup) + on_failure));
    lines.extend(test.is_input_open.then(|| "[ -p ~/open-input ] || mkfifo ~/open-input; exec <>~/open-input".into()));
    // Feedback quotes standard error, where the output is not judged.
    lines.extend(shows_output.then(|| "exec >&2".into()));
    lines.push(if test.run.is_empty() { "true".into() } else { test.run.clone() });
    lines.join("\n")
}

/// The keys that judge a case as Classroom does.
fn judged(input: &str, expected: &str, compare: &str) -> Result<Keys, String> {
    let expected = match compare {
        "regex" => our_pattern(expected)?,
        _ => expected.replace("\r\n", "\n").trim().to_owned(),
    };
    let mut keys: Keys = vec![("input", input.into()), ("verbatim", true.into())];
    if expected.is_empty() && compare != "exact" {
        keys.push(("compare", "ignore".into()));
    } else {
        keys.extend([("expected", expected.into()), ("compare", compare.into()), ("strip", true.into())]);
    }
    Ok(keys)
}

/// In JavaScript's patterns `^` and `$` match only at the ends of the text, the classes know only ASCII, and more
/// characters stand for themselves.
fn our_pattern(theirs: &str) -> Result<String, String> {
    let looks_around = pattern!(r"\(\?<?[=!]|\\[1-9]").is_match(theirs);
    let piece = |found: &Captures<'_>| match &found[0] {
        r"\d" => "[0-9]".into(),
        r"\D" => "[^0-9]".into(),
        r"\w" => "[[:word:]]".into(),
        r"\W" => "[[:^word:]]".into(),
        // A pattern with look-around cannot switch to ASCII, so there the edge of a word is spelled out.
        r"\b" if looks_around => "(?:(?<=[[:word:]])(?![[:word:]])|(?<![[:word:]])(?=[[:word:]]))".into(),
        r"\B" if looks_around => "(?:(?<=[[:word:]])(?=[[:word:]])|(?<![[:word:]])(?![[:word:]]))".into(),
        edge @ (r"\b" | r"\B") => format!("(?-u:{edge})"),
        letter @ (r"\<" | r"\>" | r"\A" | r"\z" | r"\a" | r"\p" | r"\P") => letter[1..].into(),
        "{" => r"\{".into(),
        same => same.to_owned(),
    };
    let ours = pattern!(r"\\.|\{\d+(,\d*)?\}|\{").replace_all(theirs, piece);
    let ours = if ours.contains(['^', '$']) { format!("(?-m){ours}") } else { ours.into() };
    let advice = |cause| format!("its pattern cannot be used here; write it another way in the template.\n{cause}");
    Comparison::default().pattern(ours.as_bytes()).map(|_| ours).map_err(advice)
}
