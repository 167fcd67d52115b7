//! Sets up a run that reports on tests: which tests it runs, how they are timed, and how its report is known.

use std::time::Duration;

use crate::build::Program;
use crate::model::reported::{Reported, Reporter, Test};
use crate::sandbox::{Collect, Laps, Request};
use crate::store::digest::Digester;

/// The CPU time beyond the limits for loading the tests and for what comes between them.
const GRACE: Duration = Duration::from_secs(5);
/// The most tests of one file that the run which lists them makes room for.
const MOST_TESTS: u32 = 100_000;
/// A run that has no listener is timed as a whole. When it lists the tests, it gets the time of this many.
const TESTS_TO_LIST: u32 = 100;

/// What lets a report be told from one that the student's code has written. It follows from the program, so runs
/// repeat, and yet no program can be written to hold it.
pub struct Seal<'a> {
    reported: &'a Reported,
    pub text: String,
    report_name: String,
    /// The file `.seal`, which the run reads and deletes before any of the student's code runs.
    file: Option<String>,
}

impl<'a> Seal<'a> {
    pub fn new(program: &Program, reported: &'a Reported) -> Self {
        let digest = |purpose: &str| Digester::new().digest(program.key).value(&reported.tests).bytes(purpose).finish();
        let text = digest("seal").to_string();
        let file = match reported.by {
            Reporter::Listener => {
                let wanted =
                    reported.tests.iter().filter(|test| !test.key.is_empty()).map(|test| format!("+{}\n", test.key));
                let passed_over = reported.passed_over.iter().map(|key| format!("-{key}\n"));
                Some(format!("{text}\n{}", wanted.chain(passed_over).collect::<String>()))
            }
            Reporter::File { is_sealed, .. } => is_sealed.then(|| text.clone()),
            Reporter::Suite(_) => None,
        };
        Self { reported, text, report_name: format!("report-{}.xml", digest("report")), file }
    }

    /// Tests open files by relative paths, so the run's folder gets what the build left, apart from our own folder.
    pub fn set_up<'r>(&'r self, request: &mut Request<'r>, program: &'r Program) {
        if let Reporter::Suite(report) = &self.reported.by {
            (request.collect, request.judges_stdout) = (report.files().map_or(Collect::Nothing, Collect::Fresh), true);
            // The shell's own streams are joined by one that it then becomes.
            let joined = ["/bin/sh", "-c", r#"exec "$@" 2>&1"#, "sh"].into_iter().filter(|_| report.joins_streams());
            request.command.splice(..0, joined.map(String::from));
            return;
        }
        let files = program.bundle.files().iter().filter(|(path, _)| !path.starts_with(".grader/"));
        request.files = files.map(|(path, bytes)| (path.as_str(), bytes.as_slice())).collect();
        request.files.extend(self.file.as_ref().map(|text| (".seal", text.as_bytes())));
        let Reported { by, tests, startup, .. } = self.reported;
        let count = u32::try_from(tests.len()).ok().filter(|count| *count > 0);
        let Reporter::File { select, .. } = by else {
            let most = (count.unwrap_or(MOST_TESTS) + 100).saturating_mul(5);
            request.laps = Some(Laps { mark: self.text.clone(), most, warm_up: *startup, grace: GRACE });
            return;
        };
        request.limits =
            request.limits.with_time_factor(count.unwrap_or(TESTS_TO_LIST).into()).with_more_time(*startup);
        if let Collect::Named(names) = &mut request.collect {
            names.push(self.report_name.clone());
        }
        let fill = |(word, Test { class, name, .. }): (&String, &Test)| {
            word.replace("^{name}$", &format!("^{}$", regex::escape(name)))
                .replace("{class}", class)
                .replace("{name}", name)
        };
        let choice = select.iter().zip(tests.iter().filter(|_| count == Some(1)).cycle()).map(fill);
        let command = &mut request.command;
        command.iter_mut().for_each(|word| *word = word.replace("{report}", &self.report_name));
        let place = command.iter().position(|word| word == "{select}");
        command.splice(place.map_or(command.len()..command.len(), |at| at..at + 1), choice);
    }
}
