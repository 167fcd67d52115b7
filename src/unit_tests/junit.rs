//! Reads the JUnit XML that a test framework writes. Every framework has its own dialect, so only `testcase` elements
//! and what went wrong in them are looked at.

use anyhow::Result;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

/// One `testcase` element.
#[derive(Debug, Default, PartialEq)]
pub struct ReportedTest {
    pub class: String,
    pub name: String,
    /// Our harnesses add this attribute. Elsewhere it is the name.
    pub id: String,
    pub problems: Vec<Problem>,
}

#[derive(Debug, PartialEq)]
pub struct Problem {
    pub kind: ProblemKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    Failed,
    Skipped,
    /// The test file could not be loaded, in a language that has no build. It is written `<error type="build">`.
    NotLoaded,
}

pub fn read(report: &[u8]) -> Result<Vec<ReportedTest>> {
    let report = String::from_utf8_lossy(report);
    let mut reader = Reader::from_str(&report);
    reader.config_mut().expand_empty_elements = true;
    let (mut tests, mut open) = (Vec::new(), None);
    loop {
        match (reader.read_event()?, &mut open) {
            (Event::Start(element), None) if element.name().as_ref() == "testcase" => open = Some(test(&element)?),
            (Event::Start(element), Some(test)) => test.problems.extend(problem(&element, &mut reader)?),
            (Event::End(_), _) => tests.extend(open.take()),
            (Event::Eof, _) => return Ok(tests),
            _ => {}
        }
    }
}

fn attribute(element: &BytesStart<'_>, name: &str) -> Result<String> {
    let Some(attribute) = element.try_get_attribute(name)? else { return Ok(String::new()) };
    Ok(attribute.normalized_value(XmlVersion::Explicit1_0)?.into_owned())
}

fn test(element: &BytesStart<'_>) -> Result<ReportedTest> {
    let (class, name, id) = (attribute(element, "classname")?, attribute(element, "name")?, attribute(element, "id")?);
    let was_not_run = ["notrun", "disabled", "skipped"].contains(&attribute(element, "status")?.as_str());
    let problems = was_not_run.then(|| Problem { kind: ProblemKind::Skipped, text: String::new() });
    let id = if id.is_empty() { name.clone() } else { id };
    Ok(ReportedTest { class, name, id, problems: problems.into_iter().collect() })
}

/// Reads a child of `testcase` to its end.
fn problem(element: &BytesStart<'_>, reader: &mut Reader<&[u8]>) -> Result<Option<Problem>> {
    let (mut text, mut depth) = (String::new(), 1);
    while depth > 0 {
        match reader.read_event()? {
            Event::Text(part) => text += &part.xml10_content(),
            Event::CData(part) => text += &part.xml10_content(),
            // A framework may refer to a character that XML does not allow.
            Event::GeneralRef(name) => text += &unescape(&format!("&{};", name.xml10_content())).unwrap_or("?".into()),
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            Event::Eof => break,
            _ => {}
        }
    }
    let kind = match element.name().as_ref() {
        "error" if attribute(element, "type")? == "build" => ProblemKind::NotLoaded,
        "failure" | "error" => ProblemKind::Failed,
        "skipped" => ProblemKind::Skipped,
        _ => return Ok(None),
    };
    let message = attribute(element, "message").unwrap_or_default();
    // Most frameworks repeat the message in the text, though not always with the same white space.
    let is_repeated = message.split_whitespace().all(|word| text.contains(word));
    let text = if is_repeated { text.trim().into() } else { format!("{message}\n{}", text.trim()).trim().into() };
    Ok(Some(Problem { kind, text }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_and_their_problems_are_read_at_any_depth() {
        let report = r#"<?xml version="1.0"?><testsuites><testsuite><properties><property name="a"/></properties>
            <testcase classname="A" name="a &lt; b"><system-out>&lt;failure/&gt;</system-out></testcase>
            <testsuite><testcase name="b" id="7:b"><failure message="1 == 2">at b.c:7<![CDATA[ <x> ]]>&amp;</failure>
            <error type="build">no &#x1b;name</error></testcase></testsuite>
            <testcase name="c" status="notrun"/><testcase name="d"><skipped message="later"/></testcase>
            </testsuite></testsuites><!-- seal -->"#;
        let tests = read(report.as_bytes()).unwrap();
        let names: Vec<_> = tests.iter().map(|test| [&*test.class, &test.name, &test.id].join("|")).collect();
        assert_eq!(names, ["A|a < b|a < b", "|b|7:b", "|c|c", "|d|d"]);
        let problems = |index: usize| -> Vec<_> {
            tests[index].problems.iter().map(|problem| (problem.kind, problem.text.as_str())).collect()
        };
        assert_eq!(problems(0), []);
        assert_eq!(
            problems(1),
            [(ProblemKind::Failed, "1 == 2\nat b.c:7 <x> &"), (ProblemKind::NotLoaded, "no \x1bname")]
        );
        assert_eq!(problems(2), [(ProblemKind::Skipped, "")]);
        assert_eq!(problems(3), [(ProblemKind::Skipped, "later")]);
    }

    #[test]
    fn a_test_that_the_report_breaks_off_in_is_not_listed() {
        assert_eq!(read(b"<testsuite><testcase name='a'>").unwrap_or_default(), []);
    }
}
