//! Puts some students' new results among the rest of a class's earlier ones.

use anyhow::{Result, ensure};

use super::document::Results;

impl Results {
    /// Fails where the others were graded by other cases or settings, since one table would then mix two standards.
    pub fn with_others_from(mut self, earlier: Self) -> Result<Self> {
        ensure!(
            earlier.assignment == self.assignment,
            "they are of {}; choose another folder with --out",
            earlier.assignment
        );
        let standard = |results: &Self| {
            let cases =
                results.cases.iter().map(|case| (case.name.clone(), case.digest, case.weight, case.time_factor));
            (cases.collect::<Vec<_>>(), results.max_score, results.groups.clone())
        };
        let languages = self.setup.toolchains.keys().map(String::as_str).chain([""]);
        let changes: Vec<String> =
            languages.flat_map(|language| self.setup.differences(&earlier.setup, language)).collect();
        ensure!(
            standard(&earlier) == standard(&self) && changes.iter().all(|name| name == "sandbox"),
            "the cases or settings have changed since, so the others' scores would be out of date. Grade the whole class, \
             without --student; only what has changed is run again"
        );
        let others = earlier.students.into_iter().filter(|old| self.students.iter().all(|new| new.id != old.id));
        self.students.extend(others.collect::<Vec<_>>());
        self.students.sort_by(|one, other| one.id.cmp(&other.id));
        let own = std::mem::replace(&mut self.setup.toolchains, earlier.setup.toolchains);
        self.setup.toolchains.extend(own);
        Ok(self)
    }
}
