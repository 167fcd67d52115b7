//! Turns an assignment's unit tests into cases.

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::test_listing;
use crate::build::Builder;
use crate::course::Assignment;
use crate::course::cases::{Extras, StoredCase, Suite};
use crate::intake;
use crate::run::Runner;
use crate::unit_tests::recipes::Prepared;

/// Gives the assignment its list of tests, and the suite a case for each. A kit has the list already, and no reference.
pub fn add(assignment: &mut Assignment, suite: &mut Suite, builder: &Builder) -> Result<Arc<Prepared>> {
    let Some(mut tests) = assignment.tests.clone() else { return Ok(Arc::default()) };
    let mut runner = Runner::new(assignment, builder)?;
    let prepared = Arc::new(Prepared::new(&tests, builder)?);
    runner.prepared.clone_from(&prepared);
    let reference = assignment.reference_source().map(|source| intake::read_one(&assignment.tree.locate(source)));
    let reference = reference.transpose().context("check the reference's `source`")?;
    let list = match &reference {
        Some(reference) => test_listing::list(&runner, &tests, reference)?,
        None => tests.list.take().unwrap_or_default(),
    };
    let cases = test_listing::cases(assignment, &tests, &list);
    if let Some(stored) = suite.cases.iter().find(|stored| cases.iter().any(|test| test.name == stored.case.name)) {
        bail!("{} and a unit test are both the case {}; rename one", stored.origin, stored.case.name);
    }
    if let Some(reference) = &reference {
        test_listing::require_passed(&runner, &cases, reference)?;
    }
    suite.cases.extend(cases.into_iter().map(|case| StoredCase::made(case, Extras::default())));
    let names = list.expected_files.iter().filter_map(|path| path.rsplit('/').next());
    tests.rules.tests.own_names = names.map(String::from).collect();
    assignment.rules.tests.clone_from(&tests.rules.tests);
    tests.list = Some(list);
    assignment.tests = Some(tests);
    Ok(prepared)
}
