//! Turns the names that a framework gives its tests into the names of cases.

use std::collections::HashMap;

use crate::model::reported::{KEY_SEPARATOR, Test};
use crate::text::escape::one_line;

/// One name for each test of a file, all different and without a `/`, which would start a group.
///
/// A test's class is named only where that tells two tests apart. The parameters of a hidden test would give its inputs
/// away, so they become a number in sequence.
pub fn case_names(tests: Vec<Test>, is_hidden: bool) -> Vec<(String, Test)> {
    let tests: Vec<Test> =
        tests.iter().map(|test| Test { name: with_brackets(test, &tests), ..test.clone() }).collect();
    let mut classes: HashMap<&str, Vec<&str>> = HashMap::new();
    for test in &tests {
        classes.entry(split_parameters(&test.name).0).or_default().push(&test.class);
    }
    let (mut variants, mut uses) = (HashMap::<String, usize>::new(), HashMap::<String, usize>::new());
    let name_of = |test: &Test| {
        let (base, parameters) = split_parameters(&test.name);
        let is_ambiguous = !test.class.is_empty() && classes[base].iter().any(|class| *class != test.class);
        let mut name = if is_ambiguous { format!("{}.{base}", split_parameters(&test.class).0) } else { base.into() };
        if is_hidden && !parameters.is_empty() {
            let number = variants.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            name += &format!("[{number}]");
        } else {
            name += parameters;
        }
        let name = one_line(name.trim()).replace('/', "_");
        match uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 if !name.is_empty() => name,
            number => format!("{name}#{number}"),
        }
    };
    tests.iter().map(name_of).zip(tests.clone()).collect()
}

/// Catch2 names the tests of one template `NAME - TYPE`. Their keys start alike, with the line that they share.
fn with_brackets(test: &Test, all: &[Test]) -> String {
    let line = |test: &'_ Test| test.key.split_once(KEY_SEPARATOR).and_then(|(line, _)| line.parse::<u32>().ok());
    let is_template = || line(test).is_some() && all.iter().filter(|other| line(other) == line(test)).count() > 1;
    match test.name.rsplit_once(" - ").filter(|_| is_template()) {
        Some((name, parameter)) => format!("{name}[{parameter}]"),
        None => test.name.clone(),
    }
}

/// `pops[3-a]` and `pops(3, a)` have parameters. `pop()`, `operator[]` and `pops (twice)` have none.
fn split_parameters(name: &str) -> (&str, &str) {
    let is_start = |start: &usize| {
        let (before, rest) = name.split_at(*start);
        let is_operator = before.ends_with("operator") && rest.starts_with("[]");
        !(before.ends_with(' ') || rest.starts_with("()") || is_operator)
    };
    let start = name.match_indices(['[', '(']).map(|(start, _)| start).find(is_start);
    name.split_at(start.filter(|_| name.ends_with([']', ')'])).unwrap_or(name.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(tests: &[(&str, &str)], is_hidden: bool) -> Vec<String> {
        let test =
            |(class, name): &(&str, &str)| Test { class: class.to_string(), name: name.to_string(), ..Test::default() };
        case_names(tests.iter().map(test).collect(), is_hidden).into_iter().map(|(name, _)| name).collect()
    }

    #[test]
    fn names_are_short_distinct_and_in_one_group() {
        let tests = [("A", "pop"), ("B", "pop"), ("A", "push/pop"), ("A", "push_pop"), ("A", "at[a/b]"), ("A", "")];
        assert_eq!(names(&tests, false), ["A.pop", "B.pop", "push_pop", "push_pop#2", "at[a_b]", "#1"]);
    }

    #[test]
    fn hidden_parameters_become_numbers() {
        let tests = ["at[7-[8]]", "at[]", "sum(1, 2) [0]", "pop()", "operator[]", "operator[][int]", "pops (twice)"];
        assert_eq!(
            names(&tests.map(|name| ("", name)), true),
            ["at[1]", "at[2]", "sum[1]", "pop()", "operator[]", "operator[][1]", "pops (twice)"]
        );
    }
}
