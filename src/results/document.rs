//! The keys of `results.json`. A key that is added has a default, so that older files still open.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::shard::Stamp;
use crate::intake::{Arrival, ReplyTo};
use crate::model::case::Case;
use crate::model::comparison::Compare;
use crate::model::judgement::{EXIT_CODE, Failure, Verdict};
use crate::model::limits::Limits;
use crate::model::mark::Mark;
use crate::model::points::Points;
use crate::model::score_line::{Adjustment, Deduction, GroupRule, ScoreLine, Source};
pub use crate::model::status::Status;
use crate::model::step::ExitRule;
use crate::sandbox::Level;
use crate::score::Scheme;
use crate::score::policy::Timing;
use crate::store::digest::Digest;
use crate::store::fingerprint::Fingerprint;

pub const SCHEMA: u32 = 1;
pub(super) const NOT_GRADED: &str = "Not graded, through no fault of the student: ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub schema: u32,
    pub assignment: String,
    pub grader_version: String,
    pub max_score: Points,
    /// Whether feedback may show hidden cases in full.
    pub release_hidden: bool,
    pub setup: Setup,
    /// The configured groups that hold a case.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub groups: BTreeMap<String, GroupRule>,
    /// Sorted by name.
    pub cases: Vec<CaseInfo>,
    /// Entries of the download that are nobody's work, each with the reason.
    pub ignored: Vec<String>,
    /// Sorted by id.
    pub students: Vec<Student>,
    /// Present when these are only one shard's students.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Stamp>,
}

/// How the class was built, run and judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub sandbox: Level,
    pub compare: Compare,
    pub tolerance: Option<f64>,
    #[serde(default)]
    pub ignore_case: bool,
    /// The cases are a Kattis package, whose `problem.yaml` supplies what the configuration leaves open.
    #[serde(default)]
    pub follows_problem_yaml: bool,
    /// The digest of the checker's source, when one decides in place of `compare`.
    pub checker: Option<Digest>,
    /// The digest of the provided and enforced files, when there are any.
    pub provided: Option<Digest>,
    pub exit: ExitRule,
    pub args: Vec<String>,
    pub limits: Limits,
    pub build_limits: Limits,
    pub stop_after_timeouts: Option<NonZeroUsize>,
    /// Every default of the cases, to name the one that has changed.
    #[serde(default)]
    pub settings: Fingerprint,
    /// By language, for those that the class used.
    pub toolchains: BTreeMap<String, ToolchainInfo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolchainInfo {
    pub version: String,
    pub flags: Vec<String>,
    /// Every key of the language.
    #[serde(default)]
    pub settings: Fingerprint,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseInfo {
    pub name: Arc<str>,
    pub description: String,
    pub weight: f64,
    pub hidden: bool,
    pub time_factor: f64,
    /// It covers all that the case itself holds: for a simple case, its input and its expected output.
    pub digest: Digest,
    /// Printable, with its middle left out when `input_is_whole` is false.
    pub input: String,
    pub input_is_whole: bool,
    /// The printable line that runs it, when the case has arguments, a command or variables of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The student's file that it starts, where the course names one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub main: Option<String>,
    /// What the run's folder starts with, beside the input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileInfo>,
    /// What is judged beside the output and the exit code, such as `standard error` or `file out.bmp`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_judged: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileInfo {
    pub name: String,
    pub bytes: usize,
    /// It is there for a short text, and is printable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Student {
    /// Like `name`, `aliases` and `notes`, this is the student's own text, and must be escaped.
    pub id: String,
    pub name: Option<String>,
    pub aliases: Vec<String>,
    pub status: Status,
    pub score: Option<Points>,
    pub raw_score: Option<Points>,
    pub max_score: Points,
    pub adjustments: Vec<Adjustment>,
    /// They add up to `score`: a line for each group, and then one for each of `adjustments`.
    #[serde(default)]
    pub lines: Vec<ScoreLine>,
    /// The rules that the work breaks, even those that cost nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub broken_rules: Vec<Deduction>,
    /// Release 0.1 did not store it.
    #[serde(default)]
    pub arrival: Option<Arrival>,
    #[serde(flatten)]
    pub timing: Timing,
    /// Which of several attempts counts, from 1 in the order of arrival.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<usize>,
    /// The attempts that were graded too, and scored no higher.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_attempts: Vec<OtherAttempt>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<ReplyTo>,
    /// Why the status is `ungraded`, why the work was refused without a build, or what ended the build.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// Two runs of one case ended by themselves and differed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unstable: bool,
    /// What was repaired, and why there is no score or no build.
    pub notes: Vec<String>,
    pub language: Option<String>,
    /// Of the files that were built.
    pub digest: Option<Digest>,
    /// The digest of the student's own files, without the course's. Marks are tied to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<Digest>,
    /// In the order of the marks file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<Mark>,
    /// Staff have said that they are done with this version.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reviewed: bool,
    /// Printable and bounded.
    pub build_log: String,
    /// In the order of the document's `cases`. Empty unless the status is `graded`.
    pub cases: Vec<CaseResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hunt: Option<Arc<HuntResult>>,
}

/// Enough of an attempt to tell whether a later extension makes it the best.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OtherAttempt {
    pub arrival: Arrival,
    pub raw_score: Option<Points>,
    pub broken_rules: Vec<Deduction>,
    /// With late days all of it is kept, since grading another assignment can make it the best.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole: Option<Student>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseResult {
    pub name: Arc<str>,
    pub verdict: Verdict,
    /// It is there when a checker accepted the output but gave less than full credit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credit: Option<f64>,
    pub cpu_ms: u32,
    pub memory_kib: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Arc<Failure>>,
}

/// What a search among generated inputs found. It never changes a score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HuntResult {
    pub seed: u64,
    pub inputs_tried: usize,
    pub counterexample: Option<Counterexample>,
}

/// The smallest input found on which a program fails. It is never a hidden case's, so a student may see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counterexample {
    /// Printable and bounded, as is `expected`.
    pub input: String,
    pub expected: String,
    pub verdict: Verdict,
    pub failure: Arc<Failure>,
}

impl CaseInfo {
    /// A case with no input and no files.
    pub fn new(Case { name, description, weight, hidden }: &Case, digest: Digest) -> Self {
        Self {
            name: name.clone(),
            description: description.clone(),
            weight: *weight,
            hidden: *hidden,
            time_factor: 1.0,
            digest,
            input: String::new(),
            input_is_whole: true,
            command: None,
            main: None,
            files: Vec::new(),
            also_judged: Vec::new(),
        }
    }
}

impl Setup {
    /// The names of the settings that differ, for a program in this language. They come from the stored values
    /// themselves, so a new setting needs no line here.
    pub fn differences(&self, earlier: &Self, language: &str) -> Vec<String> {
        let mut names = Fingerprint::of(self).differences(&Fingerprint::of(earlier));
        names.retain(|name| !["settings", "toolchains", "follows_problem_yaml"].contains(&name.as_str()));
        names.extend(self.settings.differences(&earlier.settings));
        names.sort();
        names.dedup();
        if let Some((new, old)) = self.toolchains.get(language).zip(earlier.toolchains.get(language)) {
            let keys = new.settings.differences(&old.settings).into_iter().filter(|key| key != "flags");
            names
                .extend(((&new.version, &new.flags) != (&old.version, &old.flags)).then(|| "compiler or flags".into()));
            names.extend(keys.map(|key| format!("languages.{language}.{key}")));
        }
        names
    }
}

impl Student {
    /// Every id that a file of the staff's may name the student by.
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.id).chain(&self.aliases)
    }

    /// This attempt, and the others that are kept whole.
    pub fn whole_attempts(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.other_attempts.iter().filter_map(|other| other.whole.as_ref()))
    }

    /// How the marks file writes `version`. The letter keeps a spreadsheet from taking it for a number.
    pub fn version_tag(&self) -> String {
        self.version.map_or("none".into(), |version| format!("v{:08x}", version.number() >> 96))
    }

    /// How many cases earned full credit.
    pub fn passed(&self) -> usize {
        self.cases.iter().filter(|case| case.has_full_credit()).count()
    }

    /// Whether the cases gave all their points, leaving extra credit aside.
    pub fn has_full_marks(&self) -> bool {
        let mut groups = self.lines.iter().filter(|line| line.group.is_some_and(|group| !group.extra));
        self.status == Status::Graded && groups.all(|line| line.earned == line.possible)
    }

    /// Why there is no score, for a student who is ungraded.
    pub fn excuse(&self) -> String {
        format!("{NOT_GRADED}{}", self.cause.as_deref().unwrap_or_default())
    }

    pub fn is_overridden(&self) -> bool {
        self.lines.iter().any(|line| line.source == Source::Override)
    }

    /// The credit for each case. A failed build earns none, and work that could not be judged gives `None`.
    pub fn credits(&self) -> Option<Vec<f64>> {
        let is_judged = matches!(self.status, Status::Graded | Status::BuildFailed);
        is_judged.then(|| self.cases.iter().map(CaseResult::credit).collect())
    }

    pub fn counterexample(&self) -> Option<&Counterexample> {
        self.hunt.as_ref()?.counterexample.as_ref().filter(|found| found.verdict != Verdict::Passed)
    }
}

impl CaseResult {
    pub fn credit(&self) -> f64 {
        self.credit.unwrap_or(f64::from(self.verdict == Verdict::Passed))
    }

    /// The verdict in words, with the credit where that is partial.
    pub fn verdict_text(&self) -> String {
        match (self.credit, self.failure.as_ref().and_then(|failure| failure.stream())) {
            (Some(credit), _) => format!("{}% credit", (credit * 10_000.0).floor() / 100.0),
            (None, Some(EXIT_CODE)) => format!("wrong {EXIT_CODE}"),
            (None, _) => self.verdict.to_string(),
        }
    }

    pub fn has_full_credit(&self) -> bool {
        self.credit() >= 1.0
    }
}

impl Results {
    pub fn ids(&self) -> Vec<&str> {
        self.students.iter().map(|student| student.id.as_str()).collect()
    }

    pub fn cases_of<'a>(&'a self, student: &'a Student) -> impl Iterator<Item = (&'a CaseInfo, &'a CaseResult)> {
        self.cases.iter().zip(&student.cases)
    }

    pub fn failures_of<'a>(&'a self, student: &'a Student) -> impl Iterator<Item = (&'a CaseInfo, &'a CaseResult)> {
        self.cases_of(student).filter(|(_, result)| !result.has_full_credit())
    }

    /// Whether every case passed. Where there is none, no rule may have cost a point.
    pub fn is_passed_by(&self, student: &Student) -> bool {
        student.passed() == self.cases.len() && (!self.cases.is_empty() || student.score == Some(self.max_score))
    }

    pub fn scheme(&self) -> Scheme {
        Scheme::new(self.max_score, &self.groups, self.cases.iter().map(|case| (&*case.name, case.weight)))
    }
}
