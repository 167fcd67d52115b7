//! Packs the programs that students' tests are run against. Only Gradescope gets them.

use toml::{Table, Value};

use crate::student_tests::StudentTests;

const REFERENCE: &str = ".grader/solution";
const FAULTS: &str = ".grader/faults";

pub fn files(asked: &StudentTests) -> impl Iterator<Item = (String, Vec<u8>)> {
    asked.programs.iter().flat_map(|program| {
        let folder = program.fault.as_ref().map_or(REFERENCE.into(), |name| format!("{FAULTS}/{name}"));
        program.files.iter().map(move |(path, bytes)| (format!("{folder}/{path}"), bytes.clone()))
    })
}

/// A students' kit keeps the table, so that it takes the same files for the student's program as the course does.
pub fn rewrite(keys: &mut Table, are_packed: bool) {
    let Some(Value::Table(table)) = keys.get_mut("student_tests") else { return };
    table.remove("reference");
    table.extend(are_packed.then(|| ("reference".into(), REFERENCE.into())));
    table.insert("faults".into(), if are_packed { FAULTS } else { "" }.into());
}
