//! Reads the Test Anything Protocol. A test that holds others counts only through them.

use crate::model::reported::{Test, TestResult};
use crate::text::pattern::pattern;

pub fn read(output: &str) -> Vec<(Test, TestResult)> {
    // Each test has the depth at which it is indented.
    let mut tests: Vec<(usize, Test, TestResult)> = Vec::new();
    // The tests that have been announced and have not ended, which name the groups of those inside them.
    let mut open: Vec<(usize, &str)> = Vec::new();
    // The depth of the block of details that is being read, and the tests that such details belong to.
    let (mut block, mut latest) = (None, 0..0);
    let result_line = pattern!(r"^(not )?ok\b((?:\s+\d+\b)?)(.*?)(?:\s#\s*((?i:skip|todo|time=))(.*))?$");
    for line in output.lines() {
        let (text, depth) = (line.trim(), line.len() - line.trim_start().len());
        let is_inside = block.is_some_and(|start| depth >= start || text.is_empty());
        if is_inside && text == "..." && block == Some(depth) || !is_inside && text == "---" {
            block = (!is_inside).then_some(depth);
        } else if let Some(name) = text.strip_prefix("# Subtest:").filter(|_| !is_inside) {
            open.retain(|(outer, _)| *outer < depth);
            open.push((depth, name.trim()));
            latest = 0..0;
        } else if is_inside || text.starts_with('#') {
            for (.., result) in &mut tests[latest.clone()] {
                if let TestResult::Failed(message) = result {
                    *message += &format!("{}\n", line.get(block.unwrap_or(depth + 1)..).unwrap_or_default());
                }
            }
        } else if let Some(found) = result_line.captures(text) {
            let directive = found.get(4).map(|word| word.as_str().to_lowercase());
            let result = match (found.get(1), directive.as_deref()) {
                (None, Some("skip")) | (Some(_), Some("todo")) => TestResult::Skipped(String::new()),
                (None, _) => TestResult::Passed,
                (Some(_), _) => TestResult::Failed(String::new()),
            };
            open.retain(|(outer, _)| *outer < depth);
            let inner = tests.iter().rposition(|(other, ..)| *other <= depth).map_or(0, |at| at + 1)..tests.len();
            (block, latest) = (None, 0..0);
            if inner.is_empty() {
                let description = found[3].trim().trim_start_matches("- ");
                let name = if description.is_empty() { found[2].trim() } else { description }.replace("\\#", "#");
                let class = Vec::from_iter(open.iter().map(|(_, name)| *name)).join(".");
                latest = tests.len()..tests.len() + 1;
                tests.push((depth, Test { class, name, ..Test::default() }, result));
                continue;
            }
            // A failure that none of the inner tests explains is that of code which they share.
            let is_explained = tests[inner.clone()].iter().any(|(.., own)| matches!(own, TestResult::Failed(_)));
            let is_shared = matches!(result, TestResult::Failed(_)) && !is_explained;
            for (own_depth, _, own) in &mut tests[inner.clone()] {
                *own_depth = depth;
                if is_shared && *own == TestResult::Passed {
                    (*own, latest) = (result.clone(), inner.clone());
                }
            }
        } else if text.starts_with("Bail out!") {
            break;
        } else {
            (block, latest) = (None, if pattern!(r"^\d+\.\.\d").is_match(text) { 0..0 } else { latest });
        }
    }
    tests.into_iter().map(|(_, test, result)| (test, result)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inner_tests_directives_and_details_are_read() {
        let output = "TAP version 13\n# Subtest: list\n    # Subtest: pop\n    not ok 1 - pop\n      ---\n      error: |-\n\
                      \x20       ok 9 - quoted\n      ...\n    ok 2 - push \\# 1 # time=3ms\n    1..2\nnot ok 1 - list\n\
                      # Subtest: hook\n    ok 1 - a\nnot ok 2 - hook\n# it threw\nok 3 # SKIP later\r\nokay\n\
                      not ok 4 - soon # TODO\nBail out!\nok 5 - never\n";
        let found: Vec<_> =
            read(output).into_iter().map(|(test, result)| format!("{}|{}|{result:?}", test.class, test.name)).collect();
        let wanted = [
            r#"list|pop|Failed("error: |-\n  ok 9 - quoted\n")"#,
            "list|push # 1|Passed",
            r#"hook|a|Failed(" it threw\n")"#,
            r#"|3|Skipped("")"#,
            r#"|soon|Skipped("")"#,
        ];
        assert_eq!(found, wanted);
    }

    #[test]
    fn a_skip_is_no_pass_whatever_stands_before_it() {
        for line in ["ok # SKIP", "ok 1 # skip", "ok 1 - # SKIP why", "ok - a # Skipped", "ok 1 a\t#SKIP"] {
            assert_eq!(read(line)[0].1, TestResult::Skipped(String::new()), "{line}");
        }
    }
}
