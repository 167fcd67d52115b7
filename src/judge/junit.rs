//! Reads the JUnit XML that a test framework writes. Every framework has its own dialect, so only `testcase` elements
//! and what went wrong in them are looked at.

use std::collections::HashMap;

use anyhow::Result;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::model::reported::{Test, TestResult};

pub fn read(report: &[u8]) -> Result<Vec<(Test, TestResult)>> {
    let report = String::from_utf8_lossy(report);
    let mut reader = Reader::from_str(&report);
    reader.config_mut().expand_empty_elements = true;
    let (mut tests, mut open, mut seen) = (Vec::new(), None, HashMap::<_, usize>::new());
    loop {
        match (reader.read_event()?, &mut open) {
            (Event::Start(element), None) if element.name().as_ref() == "testcase" => {
                let (class, name) = (attribute(&element, "classname")?, attribute(&element, "name")?);
                let namesakes = *seen.entry((class.clone(), name.clone())).and_modify(|count| *count += 1).or_default();
                let was_not_run = ["notrun", "disabled", "skipped"].contains(&attribute(&element, "status")?.as_str());
                let result = if was_not_run { TestResult::Skipped(String::new()) } else { TestResult::Passed };
                open = Some((Test { class, name, namesakes, ..Test::default() }, result));
            }
            (Event::Start(element), Some((_, result))) => match (problem(&element, &mut reader)?, result) {
                (Some(TestResult::Failed(more)), TestResult::Failed(text)) => *text += &format!("\n{more}"),
                (Some(problem), result @ (TestResult::Passed | TestResult::Skipped(_))) => *result = problem,
                _ => {}
            },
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

/// Reads a child of `testcase` to its end.
fn problem(element: &BytesStart<'_>, reader: &mut Reader<&[u8]>) -> Result<Option<TestResult>> {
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
        "error" if attribute(element, "type")? == "build" => TestResult::NotLoaded,
        "error" if attribute(element, "message").is_ok_and(|text| text == "collection failure") => {
            TestResult::NotLoaded
        }
        "failure" | "error" => TestResult::Failed,
        "skipped" => TestResult::Skipped,
        _ => return Ok(None),
    };
    let message = attribute(element, "message").unwrap_or_default();
    // Most frameworks repeat the message in the text, though not always with the same white space.
    let is_repeated = message.split_whitespace().all(|word| text.contains(word));
    let text = if is_repeated { text.trim().into() } else { format!("{message}\n{}", text.trim()).trim().into() };
    Ok(Some(kind(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_and_their_problems_are_read_at_any_depth() {
        let report = r#"<?xml version="1.0"?><testsuites><testsuite><properties><property name="a"/></properties>
            <testcase classname="A" name="a &lt; b"><system-out>&lt;failure/&gt;</system-out></testcase>
            <testsuite><testcase name="b"><failure message="1 == 2">at b.c:7<![CDATA[ <x> ]]>&amp;</failure>
            <error>no &#x1b;name</error></testcase></testsuite>
            <testcase name="c" status="notrun"/><testcase name="c"><skipped message="later"/></testcase>
            </testsuite></testsuites><!-- seal -->"#;
        let tests = read(report.as_bytes()).unwrap();
        let names: Vec<_> =
            tests.iter().map(|(test, _)| format!("{}|{}|{}", test.class, test.name, test.namesakes)).collect();
        assert_eq!(names, ["A|a < b|0", "|b|0", "|c|0", "|c|1"]);
        let failed = TestResult::Failed("1 == 2\nat b.c:7 <x> &\nno \x1bname".into());
        let skipped = |text: &str| TestResult::Skipped(text.into());
        assert!(tests.into_iter().map(|(_, result)| result).eq([
            TestResult::Passed,
            failed,
            skipped(""),
            skipped("later")
        ]));
    }

    #[test]
    fn a_test_that_the_report_breaks_off_in_is_not_listed() {
        assert_eq!(read(b"<testsuite><testcase name='a'>").unwrap_or_default(), []);
    }
}
