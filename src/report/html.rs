//! `index.html`: one file that holds its styles, its data and its script, so that it opens from disk.

use std::collections::HashMap;
use std::io::{self, Write};

use anyhow::Result;
use askama::Template;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::details::{CASES_PER_FILE, Names};
use super::feedback;
use super::findings::{Finding, Ways};
use crate::model::judgement::{Failure, Verdict};
use crate::results::{Results, Student};
use crate::store::digest::Digest;
use crate::text::escape::{one_line, printable};

macro_rules! templates {
    ($($name:literal),*) => { &[$(include_str!(concat!("../../templates/report/", $name))),*] };
}

const STYLES: &[&str] = templates!["../base.css", "page.css", "panel.css"];
/// Each comes after those that it imports.
const MODULES: &[&str] = templates![
    "data.js",
    "parts.js",
    "address.js",
    "drafts.js",
    "spots.js",
    "groups.js",
    "listing.js",
    "details.js",
    "highlight.js",
    "outputs.js",
    "connection.js",
    "server.js",
    "changes.js",
    "composer.js",
    "marking.js",
    "code.js",
    "stage.js",
    "student.js",
    "grid.js",
    "overview.js",
    "panel.js",
    "keys.js",
    "main.js"
];

#[derive(Serialize)]
struct StudentData {
    #[serde(flatten)]
    work: Value,
    #[serde(flatten)]
    standing: Map<String, Value>,
    runs: Vec<Run>,
}

/// The verdict, CPU time, memory, index of the failure, partial credit, and number of the way of failing.
type Run = (Verdict, u32, u32, Option<usize>, Option<f64>, Option<usize>);

/// The page up to its scripts.
#[derive(Template)]
#[template(path = "report/page.html")]
struct Page {
    assignment: String,
    styles: String,
}

pub fn write(results: &Results, findings: &[Finding], to: &mut dyn Write) -> Result<()> {
    write_with_review(results, findings, None, to)
}

/// `templates/report/data.js` describes the data. With the state of a review, the page offers marking.
pub fn write_with_review(
    results: &Results,
    findings: &[Finding],
    review: Option<&Value>,
    to: &mut dyn Write,
) -> Result<()> {
    let names = Names::new(results);
    Page { assignment: one_line(&results.assignment), styles: STYLES.concat() }.write_into(to)?;
    let case_files = names.cases();
    let cases = results.cases.iter().enumerate().map(|(index, case)| {
        json!({
            "name": one_line(&*case.name),
            "description": printable(&case.description),
            "weight": case.weight,
            "hidden": case.hidden,
            "input": case.input,
            "command": case.command,
            "main": case.main,
            "files": case.files.iter().map(|file| &file.name).collect::<Vec<_>>(),
            "details": case_files[index / CASES_PER_FILE],
        })
    });
    let class = json!({
        "assignment": one_line(&results.assignment),
        "version": results.grader_version,
        "maxScore": results.max_score,
        "releaseHidden": results.release_hidden,
        "setup": results.setup,
        "ignored": results.ignored.iter().map(one_line).collect::<Vec<_>>(),
    });
    embed(to, "class", [class])?;
    embed(to, "review", review)?;
    embed(to, "cases", cases)?;
    embed(to, "findings", findings)?;
    let mut failures = Failures::default();
    let students = results.students.iter().zip(feedback::file_names(&results.ids()));
    embed(to, "students", students.map(|(student, file)| student_data(student, &file, &names, &mut failures)))?;
    embed(to, "failures", failures.distinct)?;

    // A page on disk may not import files, so the modules become one.
    writeln!(to, r#"<script type="module">"#)?;
    for line in MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import ")) {
        writeln!(to, "{}", line.strip_prefix("export ").unwrap_or(line))?;
    }
    Ok(writeln!(to, "</script>\n</body>\n</html>")?)
}

/// What marking can change of a student.
pub fn standing(student: &Student) -> Map<String, Value> {
    let lines = student.lines.iter().map(|line| (line.source, one_line(line.label()), line.earned, line.possible));
    let parts = [
        ("score", json!(student.score)),
        ("lines", json!(lines.collect::<Vec<_>>())),
        ("marks", json!(student.marks)),
        ("isReviewed", json!(student.reviewed)),
    ];
    parts.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

fn student_data<'a>(
    student: &'a Student,
    feedback_file: &str,
    names: &Names<'_>,
    failures: &mut Failures<'a>,
) -> StudentData {
    let runs = student.cases.iter().zip(failures.ways.of(student)).map(|(run, way)| {
        let failure = run.failure.as_deref().map(|failure| failures.place_of(failure));
        (run.verdict, run.cpu_ms, run.memory_kib, failure, run.credit, way)
    });
    let findings = student.broken_rules.iter().flat_map(|rule| &rule.findings);
    let findings = findings.map(|found| (one_line(&found.file), found.line, one_line(&found.message)));
    let work = json!({
        "id": one_line(&student.id),
        "name": one_line(student.name.as_deref().unwrap_or_default()),
        "status": student.status,
        "rawScore": student.raw_score,
        "brokenRules": student.broken_rules.iter().map(|rule| one_line(&rule.reason)).collect::<Vec<_>>(),
        "lineFindings": findings.collect::<Vec<_>>(),
        "team": student.team.as_ref().map(one_line),
        "attempt": student.attempt,
        "isUnstable": student.unstable,
        "version": student.version_tag(),
        "code": names.code(student),
        "outputs": names.outputs(student),
        "notes": student.notes.iter().map(printable).collect::<Vec<_>>(),
        "language": student.language,
        "digest": student.digest,
        "buildLog": student.build_log,
        "feedbackFile": feedback_file,
        "inputsTried": student.hunt.as_ref().map(|hunt| hunt.inputs_tried),
        "counterexample": student.counterexample(),
    });
    StudentData { work, standing: standing(student), runs: runs.collect() }
}

/// Many students fail alike, and each failure is written once.
#[derive(Default)]
struct Failures<'a> {
    distinct: Vec<&'a Failure>,
    places: HashMap<(&'a str, &'a str, Option<Digest>), Vec<usize>>,
    ways: Ways,
}

impl<'a> Failures<'a> {
    fn place_of(&mut self, failure: &'a Failure) -> usize {
        let alike = self.places.entry((&failure.summary, &failure.stderr, failure.output_digest())).or_default();
        alike.iter().copied().find(|place| self.distinct.get(*place) == Some(&failure)).unwrap_or_else(|| {
            alike.push(self.distinct.len());
            self.distinct.push(failure);
            self.distinct.len() - 1
        })
    }
}

/// Streams a list as JSON into an element that the script reads.
fn embed(to: &mut dyn Write, name: &str, items: impl IntoIterator<Item: Serialize>) -> Result<()> {
    write!(to, r#"<script type="application/json" id="data-{name}">"#)?;
    serde_json::Serializer::with_formatter(&mut *to, WithoutTags).collect_seq(items)?;
    Ok(writeln!(to, "</script>")?)
}

/// Writes no `<`, with which a student's text could end the element.
struct WithoutTags;

impl serde_json::ser::Formatter for WithoutTags {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        for (index, piece) in fragment.split('<').enumerate() {
            if index > 0 {
                writer.write_all(br"\u003c")?;
            }
            writer.write_all(piece.as_bytes())?;
        }
        Ok(())
    }
}
