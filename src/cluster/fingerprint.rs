//! Digests of all that grades are made from. They go by content, so copies on two machines agree.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::Path;

use anyhow::{Context, Result};

use crate::course::cases::Suite;
use crate::course::{Assignment, Reference};
use crate::intake::{self, Class, HandIn, Opened, Rules};
use crate::model::points::Points;
use crate::parallel;
use crate::results::{CoursePrint, Shard, StudentsPrint};
use crate::score::policy::Policy;
use crate::store::digest::{Digest, Digester};

/// Reading waits on the file system, so this need not follow the number of cores.
const READERS: usize = 4;
/// So high that no penalty is cut short by the floor of zero.
const TRIAL_SCORE: Points = Points::from_hundredths(1_000_000_000);

pub struct Inputs<'a> {
    pub assignment: &'a Assignment,
    pub suite: &'a Suite,
    /// How a hand-in is read.
    pub rules: &'a Rules,
    pub policy: &'a Policy,
    pub class: &'a Class,
    /// The digest of the options on the command line that change results.
    pub options: Digest,
}

impl Inputs<'_> {
    pub fn course(&self) -> Result<CoursePrint> {
        // The defaults are in the configuration's digest, so that a change to them is not blamed on the cases.
        let mut cases = Digester::new();
        for stored in &self.suite.cases {
            cases.digest(stored.digest()).value(&(&stored.case, stored.time_factor));
            cases.value(&(stored.missing.len(), stored.verbatim, stored.sequence.as_ref().map(|own| &own.folder)));
        }
        let mut configuration = Digester::new();
        configuration.digest(self.options).value(&(portable(self.assignment), &self.suite.defaults));
        let Assignment { reference, checker, generator, validator, reference_rules, tool_rules, .. } = self.assignment;
        if let Some(Reference::Source(source)) = reference {
            configuration.digest(self.program(source, reference_rules)?);
        }
        for program in [checker, generator, validator].into_iter().flatten().chain(self.suite.interactors()) {
            configuration.digest(self.program(&program.source, tool_rules)?);
        }
        Ok(CoursePrint { configuration: configuration.finish(), cases: cases.finish() })
    }

    fn program(&self, source: &Path, rules: &Rules) -> Result<Digest> {
        let path = self.assignment.tree.locate(source);
        let opened = intake::read_one(&path).and_then(|hand_in| hand_in.open(rules));
        Ok(Digester::new().files(&opened.with_context(|| format!("cannot read {}", path.display()))?.files).finish())
    }

    /// Reads every submission once.
    pub fn shares(&self, count: NonZeroU16) -> Result<BTreeMap<Shard, StudentsPrint>> {
        let mut shares: BTreeMap<Shard, Vec<StudentsPrint>> = Shard::all(count).map(|one| (one, Vec::new())).collect();
        let students = &self.class.entries;
        for (student, print) in students.iter().zip(each_student(students, self.rules, self.policy)?) {
            shares.entry(Shard::of_student(&student.id, count)).or_default().push(print);
        }
        Ok(shares.into_iter().map(|(shard, prints)| (shard, StudentsPrint::join(prints))).collect())
    }
}

/// A language's folders count by their names, since two machines may keep them in different places.
fn portable(assignment: &Assignment) -> Assignment {
    let mut copy = assignment.clone();
    let rules = [&mut copy.rules, &mut copy.reference_rules, &mut copy.tool_rules];
    for path in rules.into_iter().flat_map(|rules| &mut rules.languages).flat_map(|language| &mut language.paths) {
        *path = path.file_name().unwrap_or_default().into();
    }
    copy
}

impl StudentsPrint {
    pub fn of(students: &[HandIn], rules: &Rules, policy: &Policy) -> Result<Self> {
        each_student(students, rules, policy).map(Self::join)
    }

    /// A share's print is its students' joined, and the class's is its shares' joined.
    pub fn join(parts: impl IntoIterator<Item = Self>) -> Self {
        let (mut submissions, mut adjustments) = (Digester::new(), Digester::new());
        for part in parts {
            submissions.digest(part.submissions);
            adjustments.digest(part.adjustments);
        }
        Self { submissions: submissions.finish(), adjustments: adjustments.finish() }
    }
}

fn each_student(students: &[HandIn], rules: &Rules, policy: &Policy) -> Result<Vec<StudentsPrint>> {
    let print_attempt = |student: &HandIn| {
        let mut work = Digester::new();
        work.bytes(&student.id).value(&(
            &student.name,
            &student.aliases,
            student.arrival,
            &student.team,
            &student.reply_to,
        ));
        // The text of an error holds this machine's paths. Grading reports it.
        if let Ok(Opened { notes, broken_rules, files, program, .. }) = student.open(rules).map(Opened::whole) {
            work.files(&files).value(&(notes, broken_rules, program));
        }
        let rows = policy.marks.rows_of(std::iter::once(&student.id).chain(&student.aliases));
        let marks: Vec<_> = rows.iter().map(|index| &policy.marks.rows[*index]).collect();
        let items: Vec<_> = marks.iter().map(|row| policy.marks.items.get(&row.item)).collect();
        let adjusted = (policy.apply(student, &[], &[], Some(TRIAL_SCORE)), marks, items);
        StudentsPrint { submissions: work.finish(), adjustments: Digester::new().value(&adjusted).finish() }
    };
    let print = |student: &HandIn| StudentsPrint::join(student.attempts().map(print_attempt));
    // A pool of its own, since the first use of the global one would fix its size before --jobs has.
    let readers = rayon::ThreadPoolBuilder::new().num_threads(READERS).build()?;
    Ok(readers.install(|| parallel::map(students, print)))
}
