//! The late days that each student has spent, assignment by assignment.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::folders;
use super::people::{People, Places};
use crate::course::{Course, Scoring};
use crate::parallel;
use crate::results::{self, Results, Status, Student};
use crate::score::policy::{Account, Policy};
use crate::store::files::{FileStamp, stamp};
use crate::text::escape::one_line;
use crate::text::phrases::list;

#[derive(Clone, Default)]
pub struct Ledger {
    pub(super) people: People,
    /// In the order of the people.
    pub(super) accounts: Vec<Account>,
    counted: Vec<String>,
    /// For staff: why an assignment is not counted.
    pub(super) problems: Vec<String>,
    /// The files that it comes from, as they were before they were read.
    sources: Vec<(PathBuf, FileStamp)>,
}

/// Whether this work may yet turn out to cost other days than it does now.
fn is_unsettled(student: &Student) -> bool {
    let may_be_late = student.timing.days_late != Some(0) || !student.other_attempts.is_empty();
    student.timing.provisional.is_some() || student.status == Status::Ungraded && student.score.is_none() && may_be_late
}

/// Reads the results of an assignment that is needed only for its late days.
pub(super) fn read_earlier(course: &Course, name: &str, beside: &[&Path]) -> Result<Results> {
    let folder = folders::find(course, name, beside).with_context(|| {
        format!(
            "there is no results/{name}, and no such folder beside these results. Grade {name}, then run `grader term`"
        )
    })?;
    let results = Results::read(&folder)?;
    ensure!(results.assignment == name, "{} holds results of {}", folder.display(), results.assignment);
    Ok(results)
}

impl Ledger {
    pub(super) fn new(course: &Course) -> Result<Self> {
        Ok(Self { people: People::new(course)?, ..Self::default() })
    }

    /// The ledger as it stands when this assignment is due, whose results are in `folder`. What cannot be counted
    /// makes scores provisional, and stops nothing.
    pub fn before(course: &Course, name: &str, folder: &Path) -> Result<Self> {
        let scoring = course.scoring(name)?;
        let earlier = scoring.earlier();
        if earlier.is_empty() {
            return Ok(Self::default());
        }
        let mut files = Vec::from_iter(course.term.roster.as_ref().map(|roster| course.tree.locate(roster)));
        for name in earlier {
            let places =
                folders::places(course, name, &[folder]).into_iter().chain(folders::find(course, name, &[folder]));
            files.extend(places.map(|place| place.join(results::FILE_NAME)).chain(course.scoring(name)?.files()));
        }
        let sources = files.into_iter().map(|path| (path.clone(), stamp(&path))).collect();
        let mut ledger = match Self::new(course) {
            Ok(ledger) => Self { sources, ..ledger },
            Err(error) => return Ok(Self { sources, problems: vec![format!("{error:#}")], ..Self::default() }),
        };
        // A few at a time, so that a long term need not fit in memory.
        for names in earlier.chunks(rayon::current_num_threads().min(4)) {
            for (name, results) in names.iter().zip(parallel::map(names, |name| read_earlier(course, name, &[folder])))
            {
                ledger.count(course, name, results);
            }
        }
        Ok(ledger)
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.sources.iter().map(|(path, _)| path.clone())
    }

    pub fn is_out_of_date(&self) -> bool {
        self.sources.iter().any(|(path, seen)| stamp(path) != *seen)
    }

    pub(super) fn count(&mut self, course: &Course, name: &str, results: Result<Results>) {
        if let Err(error) = results.and_then(|mut results| self.enter(&course.scoring(name)?, &mut results)) {
            self.problems.push(format!("the late days of {name} are not counted: {error:#}"));
        }
    }

    /// Scores the next assignment that is due, and takes its late days from each student.
    pub(super) fn enter(&mut self, scoring: &Scoring, results: &mut Results) -> Result<(Policy, Places)> {
        let mut policy = scoring.policy()?;
        let places = self.open_accounts(scoring, results, &mut policy)?;
        results.require_marks_file(&policy)?;
        results.bring_up_to(&policy)?;
        for (&person, &student) in &places.work {
            let (account, student) = (&mut self.accounts[person], &results.students[student]);
            account.spent += student.timing.late_days.map_or(0, |days| days.used);
            account.is_uncertain |= is_unsettled(student);
        }
        places.doubtful.iter().for_each(|&person| self.accounts[person].is_uncertain = true);
        self.counted.push(results.assignment.clone());
        Ok((policy, places))
    }

    /// The policy of the assignment that this ledger comes before, with the days that its students have left.
    pub fn policy(&self, scoring: &Scoring, results: &Results) -> Result<Policy> {
        let mut policy = scoring.policy()?;
        let mut warnings = self.problems.clone();
        if !self.counted.is_empty() {
            match self.clone().open_accounts(scoring, results, &mut policy) {
                Ok(places) => warnings.extend(places.warnings),
                Err(error) => warnings.push(format!("the late days of earlier assignments are not counted: {error:#}")),
            }
        }
        policy.allowance.iter_mut().for_each(|allowance| allowance.warnings.clone_from(&warnings));
        Ok(policy)
    }

    /// Finds the students among the people, and tells `policy` what each has spent.
    fn open_accounts(&mut self, scoring: &Scoring, results: &Results, policy: &mut Policy) -> Result<Places> {
        let mut places = self.people.admit(results, scoring.arrivals.as_deref())?;
        self.accounts.resize(self.people.known.len(), Account::default());
        let Some(allowance) = &mut policy.allowance else { return Ok(places) };
        allowance.uncounted.retain(|name| !self.counted.contains(name));
        let mut groups = BTreeSet::new();
        for (&person, &student) in &places.work {
            // A group with one score can spend days only while its members have spent alike.
            let own = self.accounts[person];
            let shared = allowance.accounts.entry(results.students[student].id.clone()).or_insert(own);
            if shared.spent != own.spent && results.students[student].timing.days_late != Some(0) {
                groups.insert(&results.students[student].id);
            }
            *shared = Account { spent: own.spent.max(shared.spent), is_uncertain: own.is_uncertain || *shared != own };
        }
        if !groups.is_empty() {
            let groups = one_line(list(groups));
            places.warnings.push(format!(
                "the members of the late groups {groups} have spent different late days. List them in `teams`, which \
                 gives each a score of their own"
            ));
        }
        let unknown = Account { spent: 0, is_uncertain: !self.counted.is_empty() };
        results.students.iter().for_each(|student| _ = allowance.accounts.entry(student.id.clone()).or_insert(unknown));
        Ok(places)
    }
}
