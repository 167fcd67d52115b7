//! Finds the same student in each assignment, by the rules that find a student in a gradebook.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use crate::course::Course;
use crate::intake::ReplyTo;
use crate::report::gradebook::{Grade, Matching, Roster, is_group_name};
use crate::results::{Results, Student};
use crate::text::escape::one_line;
use crate::text::names::label;
use crate::text::phrases::list;
use crate::text::sheet::Sheet;

const WORKSHEET_NEEDED: &str = "Moodle numbers students anew for each assignment, so only their e-mail addresses can \
    match them across the term. Download this assignment's grading worksheet, with its column of addresses, and name it \
    with `arrivals`";

#[derive(Clone, Default)]
pub struct People {
    roster: Option<(PathBuf, Arc<Roster>)>,
    trust_ids: bool,
    /// The roster's rows, and then anyone else who handed in work. Each has every id that they have been seen with.
    pub known: Vec<Grade>,
    /// How many of them are the roster's rows.
    rows: usize,
}

/// Whose work an assignment's results hold. People and students go by their places in their lists.
#[derive(Default)]
pub struct Places {
    /// The student in the results, for each person who has one. The members of a Moodle group share theirs.
    pub work: BTreeMap<usize, usize>,
    /// People who have none, though some work may be theirs.
    pub doubtful: BTreeSet<usize>,
    pub warnings: Vec<String>,
}

fn read_sheet(path: &Path) -> Result<Roster> {
    Ok(Roster(Sheet::parse(&std::fs::read(path)?)?))
}

fn is_canvas_group(student: &Student) -> bool {
    matches!(student.reply_to, Some(ReplyTo::Canvas { .. })) && student.name.as_deref().is_some_and(is_group_name)
}

/// Who handed in each piece of work, by ids that last for the term, with the place of the work in the results.
fn authors(results: &Results, arrivals: Option<&Path>) -> Result<(Vec<Grade>, Vec<usize>)> {
    let grade = |student: &Student| Grade {
        name: student.name.clone().filter(|_| !is_canvas_group(student)),
        ..Grade::of(student)
    };
    let grades: Vec<Grade> = results.students.iter().map(grade).collect();
    let is_from_moodle = results.students.iter().any(|one| matches!(one.reply_to, Some(ReplyTo::Moodle { .. })));
    let sheet = arrivals.map(|path| read_sheet(path).with_context(|| format!("cannot read {}", path.display())));
    // Other platforms' times are in the results already, so their file is no longer needed.
    let sheet = if is_from_moodle { sheet.transpose()? } else { sheet.and_then(Result::ok) };
    let Some(worksheet) = sheet.filter(Roster::is_moodle_worksheet) else {
        ensure!(!is_from_moodle, WORKSHEET_NEEDED);
        let places = (0..grades.len()).collect();
        return Ok((grades, places));
    };
    let (matching, rows) = worksheet.find(&grades, false).context(WORKSHEET_NEEDED)?;
    let pairs = matching.pairs.into_iter().map(|(row, student)| (rows[row].clone(), student));
    let (authors, places): (Vec<Grade>, Vec<usize>) = pairs.unzip();
    if authors.is_empty() || authors.iter().any(|author| author.id.is_empty()) {
        bail!(WORKSHEET_NEEDED);
    }
    Ok((authors, places))
}

impl People {
    pub fn new(course: &Course) -> Result<Self> {
        let read = |path: &PathBuf| -> Result<_> {
            let path = course.tree.locate(path);
            let roster = read_sheet(&path).with_context(|| format!("cannot read the roster {}", path.display()))?;
            Ok((path, Arc::new(roster)))
        };
        let roster = course.term.roster.as_ref().map(read).transpose()?;
        Ok(Self { roster, trust_ids: course.term.trust_ids, known: Vec::new(), rows: 0 })
    }

    pub fn encoding_warning(&self) -> Option<String> {
        let (path, roster) = self.roster.as_ref()?;
        Some(format!("{} {}", path.display(), roster.0.encoding_warning()?))
    }

    /// With a roster, the term is of its students alone.
    pub fn is_enrolled(&self, person: usize) -> bool {
        self.roster.is_none() || person < self.rows
    }

    /// Finds whose work the results hold, and adds those who are new. `arrivals` may be Moodle's worksheet.
    pub fn admit(&mut self, results: &Results, arrivals: Option<&Path>) -> Result<Places> {
        let (authors, students) = authors(results, arrivals)?;
        let mut matching = Matching::default();
        if let Some((path, roster)) = &self.roster {
            let found = roster.find(&authors, self.trust_ids);
            let rows;
            (matching, rows) = found.with_context(|| format!("cannot use the roster {}", path.display()))?;
            if self.known.is_empty() {
                (self.rows, self.known) = (rows.len(), rows);
            }
        }
        matching.pair_with_known(&self.known, &authors, self.trust_ids);

        let mut places = Places::default();
        let paired: BTreeSet<usize> = matching.pairs.values().copied().collect();
        for (index, author) in authors.iter().enumerate().filter(|(index, _)| !paired.contains(index)) {
            let rivals: Vec<usize> = match matching.contested.get(&index) {
                Some(rows) => rows.iter().copied().collect(),
                None => Vec::from_iter(matching.contradicted.get(&index).copied()),
            };
            if rivals.is_empty() {
                matching.pairs.insert(self.known.len(), index);
                self.known.push(Grade::default());
                continue;
            }
            let advice = match matching.contested.contains_key(&index) {
                true => "Give each student one id and one submission",
                false => "If only the name differs, set trust_ids = true in [term]",
            };
            let who = |grade: &Grade| label(&grade.id, grade.name());
            let rivals_named = list(rivals.iter().map(|&person| who(&self.known[person])));
            let author = who(author);
            places
                .warnings
                .push(format!("the work of {author} may be that of {rivals_named}, and counts for nobody. {advice}"));
            places.doubtful.extend(rivals);
        }
        for (person, author) in matching.pairs {
            learn(&mut self.known[person], &authors[author]);
            places.work.insert(person, students[author]);
            places.doubtful.remove(&person);
        }
        places.warnings.extend(self.strays(results, &students, &places));
        places.warnings.iter_mut().for_each(|warning| *warning = one_line(&*warning));
        Ok(places)
    }

    /// Warns of work that may not reach everyone whose it is. `authored` are the students who have a lasting id.
    fn strays(&self, results: &Results, authored: &[usize], places: &Places) -> Vec<String> {
        let scored = |student: &Student| {
            let score = student.score.map_or("no score".into(), |score| format!("scored {score}"));
            format!("{}, {score}", label(&student.id, student.name.as_deref().unwrap_or_default()))
        };
        let authored = BTreeSet::from_iter(authored);
        let unlisted = results.students.iter().enumerate().filter(|(place, _)| !authored.contains(place));
        let strangers = places.work.iter().filter(|(person, _)| !self.is_enrolled(**person));
        let groups = results.students.iter().filter(|student| student.team.is_none() && is_canvas_group(student));
        let kinds: [(&str, Vec<String>); 3] = [
            (
                "the worksheet lacks these, so their work counts for nobody. Download it again",
                unlisted.map(|(_, student)| scored(student)).collect(),
            ),
            (
                "these are not on the roster, so the term leaves them out. Check their ids",
                strangers.map(|(_, &place)| scored(&results.students[place])).collect(),
            ),
            (
                "these look like Canvas groups, whose other members count as missing until `teams` lists them",
                groups.map(scored).collect(),
            ),
        ];
        kinds
            .into_iter()
            .filter(|(_, who)| !who.is_empty())
            .map(|(what, who)| format!("{what}: {}", who.join("; ")))
            .collect()
    }
}

/// Adds the ids, and a name if there was none, to what is known of a person.
fn learn(person: &mut Grade, author: &Grade) {
    if person.id.is_empty() {
        person.id.clone_from(&author.id);
    }
    let new: Vec<String> = author.ids().filter(|id| person.ids().all(|old| old != *id)).map(String::from).collect();
    person.aliases.extend(new);
    person.name = person.name.take().or(author.name.clone());
}
