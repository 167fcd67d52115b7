//! Sets up the run of one unit test, so that a report that the student's code writes does not count.

use crate::build::Program;
use crate::model::case::UnitTest;
use crate::sandbox::{Collect, Request};
use crate::store::digest::Digester;

/// A harness reads and deletes this before any of the student's code runs.
const FILE: &str = ".seal";

/// Both parts follow from the program, so runs repeat, and yet no program can be written to hold them.
pub struct Seal {
    pub text: String,
    report_name: String,
}

impl Seal {
    pub fn new(program: &Program, test: &UnitTest) -> Self {
        let digest = |purpose: &str| Digester::new().digest(program.key).value(&test.select).bytes(purpose).finish();
        Self { text: digest("seal").to_string(), report_name: format!("report-{}.xml", digest("report")) }
    }

    /// Tests open files and start scripts by relative paths, so the run's folder gets what the build left, apart from
    /// the harness's own folder.
    pub fn set_up<'a>(&'a self, request: &mut Request<'a>, program: &'a Program, test: &UnitTest) {
        let files = program.bundle.files().iter().filter(|(path, _)| !path.starts_with(".grader/"));
        request.files = files.map(|(path, bytes)| (path.as_str(), bytes.as_slice())).collect();
        request.files.extend(test.sealed.then_some((FILE, self.text.as_bytes())));
        if let Collect::Named(names) = &mut request.collect {
            names.push(self.report_name.clone());
        }
        let command = &mut request.command;
        command.iter_mut().for_each(|word| *word = word.replace("{report}", &self.report_name));
        let place = command.iter().position(|word| word == "{select}");
        command.splice(place.map_or(command.len()..command.len(), |at| at..at + 1), test.select.clone());
    }
}
