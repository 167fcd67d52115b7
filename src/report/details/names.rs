//! A file of `details/` is named by a digest of what decides its content, all of which `results.json` holds. So no
//! student's text reaches a path, a file that is there needs no second look, and shards agree on names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::results::{Results, Student};
use crate::store::digest::{Digest, Digester};

pub const FOLDER: &str = "details";
/// Neighbouring cases share a file, since making one costs a tenth as much as a whole run of a small program.
pub const CASES_PER_FILE: usize = 16;

pub fn path_of(name: Digest, results_folder: &Path) -> PathBuf {
    results_folder.join(FOLDER).join(format!("{name}.js"))
}

/// From the digests of the student's own files and of the course's.
pub fn code_name(version: Digest, provided: Option<Digest>) -> Digest {
    Digester::new().bytes("code").value(&(version, provided)).finish()
}

pub struct Names<'a> {
    results: &'a Results,
    settings: Digest,
}

impl<'a> Names<'a> {
    pub fn new(results: &'a Results) -> Self {
        Self { results, settings: Digester::new().value(&results.setup.settings).finish() }
    }

    pub fn code(&self, student: &Student) -> Option<Digest> {
        Some(code_name(student.version?, self.results.setup.provided))
    }

    /// One name for each [`CASES_PER_FILE`] cases, in their order.
    pub fn cases(&self) -> Vec<Digest> {
        let files = self.results.cases.chunks(CASES_PER_FILE).enumerate().map(|(number, cases)| {
            let digests: Vec<Digest> = cases.iter().map(|case| case.digest).collect();
            Digester::new().bytes("cases").digest(self.settings).value(&(number, digests)).finish()
        });
        files.collect()
    }

    /// One file holds the outputs of all a student's failures.
    pub fn outputs(&self, student: &Student) -> Option<Digest> {
        self.results.failures_of(student).next()?;
        let mut name = Digester::new();
        name.bytes("outputs").digest(self.settings).digest(student.digest?);
        for (case, result) in self.results.failures_of(student) {
            let Some(failure) = &result.failure else { continue };
            name.bytes(&*case.name).digest(case.digest).bytes(&failure.summary);
            name.digest(failure.output_digest().unwrap_or(case.digest));
        }
        Some(name.finish())
    }

    pub fn all(&self) -> HashSet<Digest> {
        let of_students = self
            .results
            .students
            .iter()
            .flat_map(Student::whole_attempts)
            .flat_map(|student| [self.code(student), self.outputs(student)]);
        of_students.flatten().chain(self.cases()).collect()
    }
}
