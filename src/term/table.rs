//! The term as a table of students by assignments.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::ledger::{Ledger, read_earlier};
use super::people::Places;
use crate::course::Course;
use crate::intake::{Arrival, HandIn};
use crate::model::points::Points;
use crate::report::gradebook::{Certainty, Grade};
use crate::results::{Results, Status, Student};
use crate::score::policy::Policy;

/// One assignment's results, and the folder that they are in.
pub struct Graded {
    pub folder: PathBuf,
    pub results: Results,
}

pub struct Term {
    /// In the order of their due dates.
    pub assignments: Vec<Graded>,
    scored_by: Vec<(Policy, Places)>,
    ledger: Ledger,
    pub budget: Option<u16>,
    /// For staff.
    pub warnings: Vec<String>,
}

/// What one student has for one assignment.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Scored(&'a Student, Points),
    /// Nothing was handed in, and staff have set a score since the grading.
    Set(Points),
    /// Nothing was handed in, or no program. It counts 0.
    Missing(Option<&'a Student>),
    Ungraded(&'a Student),
    /// Some work may be theirs, and may be someone else's.
    Unmatched,
}

pub struct Row<'a> {
    pub who: &'a Grade,
    pub cells: Vec<Cell<'a>>,
    pub days_used: u16,
    pub days_left: u16,
}

impl<'a> Cell<'a> {
    pub fn score(self) -> Option<Points> {
        match self {
            Self::Scored(_, score) | Self::Set(score) => Some(score),
            Self::Missing(_) => Some(Points::ZERO),
            Self::Ungraded(_) | Self::Unmatched => None,
        }
    }

    pub fn student(self) -> Option<&'a Student> {
        match self {
            Self::Scored(student, _) | Self::Ungraded(student) => Some(student),
            Self::Missing(student) => student,
            Self::Set(_) | Self::Unmatched => None,
        }
    }

    pub fn certainty(self) -> Certainty {
        match self {
            Self::Scored(student, _) if student.timing.provisional.is_some() => Certainty::Provisional,
            Self::Missing(_) => Certainty::Missing,
            _ => Certainty::Final,
        }
    }
}

impl Row<'_> {
    pub fn total(&self) -> Option<Points> {
        self.cells.iter().map(|cell| cell.score()).sum()
    }
}

impl Term {
    /// Brings the scores of `graded` up to date in memory. Each is of another assignment of this course.
    pub fn new(course: &Course, mut graded: Vec<Graded>) -> Result<Self> {
        let folders: Vec<PathBuf> = graded.iter().map(|graded| graded.folder.clone()).collect();
        let beside: Vec<&Path> = folders.iter().map(PathBuf::as_path).collect();
        let mut needed = Vec::new();
        for Graded { results, .. } in &graded {
            needed.extend_from_slice(course.scoring(&results.assignment)?.earlier());
        }
        let (mut ledger, mut warnings) = (Ledger::new(course)?, Vec::new());
        let (mut assignments, mut scored_by) = (Vec::new(), Vec::new());
        for name in course.in_due_order() {
            let Some(index) = graded.iter().position(|graded| graded.results.assignment == name) else {
                if needed.iter().any(|earlier| earlier == name) {
                    ledger.count(course, name, read_earlier(course, name, &beside));
                }
                continue;
            };
            let Graded { folder, mut results } = graded.swap_remove(index);
            let (policy, mut places) = ledger
                .enter(&course.scoring(name)?, &mut results)
                .with_context(|| format!("cannot take {} into the term", folder.display()))?;
            let doubts = [policy.warnings(&results.hand_ins()), results.doubts(&policy), places.warnings.split_off(0)];
            warnings.extend(doubts.into_iter().flatten().map(|doubt| format!("{name}: {doubt}")));
            warnings.extend(results.cautions());
            assignments.push(Graded { folder, results });
            scored_by.push((policy, places));
        }
        warnings.splice(0..0, ledger.problems.drain(..).chain(ledger.people.encoding_warning()));
        let budget = course.term.late_days.map(|days| days.budget);
        Ok(Self { assignments, scored_by, ledger, budget, warnings })
    }

    fn cell(&self, assignment: usize, person: usize) -> Cell<'_> {
        let (results, (policy, places)) = (&self.assignments[assignment].results, &self.scored_by[assignment]);
        let student = places.work.get(&person).map(|&student| &results.students[student]);
        match student.map(|student| (student, student.score)) {
            Some((student, Some(score))) => Cell::Scored(student, score),
            Some((student, None)) if student.status == Status::Ungraded => Cell::Ungraded(student),
            None if places.doubtful.contains(&person) => Cell::Unmatched,
            Some(_) => Cell::Missing(student),
            None => {
                let known = &self.ledger.people.known[person];
                let mut who = HandIn::without_files(&known.id, Arrival::OnTime);
                who.aliases.clone_from(&known.aliases);
                policy.apply(&who, &[], &[], None).0.map_or(Cell::Missing(None), Cell::Set)
            }
        }
    }

    /// The roster's rows of headings and of points are nobody.
    fn people(&self) -> impl Iterator<Item = (usize, &Grade)> {
        self.ledger.people.known.iter().enumerate().filter(|(_, who)| !who.id.is_empty())
    }

    /// Sorted by id.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let row = |(person, who)| {
            let cells = (0..self.assignments.len()).map(|assignment| self.cell(assignment, person)).collect();
            let days_used = self.ledger.accounts[person].spent;
            Row { who, cells, days_used, days_left: self.budget.unwrap_or(0).saturating_sub(days_used) }
        };
        let mut rows: Vec<Row<'_>> =
            self.people().filter(|(person, _)| self.ledger.people.is_enrolled(*person)).map(row).collect();
        rows.sort_by_key(|row| &row.who.id);
        rows
    }

    /// One assignment's scores, under every id that each student has in the term. Someone who is not on the roster
    /// has only the scores that they earned.
    pub fn grades(&self, assignment: usize) -> Vec<Grade> {
        let max_score = self.assignments[assignment].results.max_score;
        let grade = |(person, who): (usize, &Grade)| {
            let cell = self.cell(assignment, person);
            let is_counted = self.ledger.people.is_enrolled(person) || matches!(cell, Cell::Scored(..));
            is_counted.then(|| Grade { score: cell.score(), max_score, certainty: cell.certainty(), ..who.clone() })
        };
        self.people().filter_map(grade).collect()
    }
}
