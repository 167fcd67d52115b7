//! Two tabs mark at random, over a connection that repeats requests and loses answers, to a server that is killed now
//! and then. The marks file, the scores and the feedback must always equal a map to which each change is made once.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::review::{MARKS, Review};

/// Each student, with their hundredths of a point from the cases.
const CLASS: [(&str, i64); 2] = [("ann", 10_000), ("bo", 6667)];
/// So few that identical marks are common.
const COMMENTS: [&str; 4] = ["Nmaes", "Names", "=Slow, \"very\"", "a = 1;\nb = 2;\nc = 3;"];
const STEPS: usize = 150;

#[derive(Clone, Debug, PartialEq)]
struct Mark {
    student: String,
    points: i64,
    comment: String,
}

/// The marks by their ids.
type Model = BTreeMap<String, Mark>;

#[derive(Clone)]
struct Change {
    request: String,
    mark: String,
    from: Option<Mark>,
    to: Option<Mark>,
    is_undo: bool,
}

impl Change {
    fn request(&self) -> Value {
        let row = |mark: &Mark| json!({ "id": self.mark, "student": mark.student, "points": mark.points, "comment": mark.comment });
        let [remove, add] = [&self.from, &self.to].map(|mark| Vec::from_iter(mark.as_ref().map(row)));
        json!({ "id": self.request, "change": { "remove": remove, "add": add } })
    }
}

#[derive(Default)]
struct Tab {
    /// The marks as the last answer gave them, which the other tab may have changed since.
    seen: Model,
    undoable: Vec<Change>,
    unanswered: Option<Change>,
}

impl Tab {
    fn plan(&self, step: usize, random: &mut TestRng) -> Change {
        let request = format!("request-{step}");
        let worded = |student: &str, random: &mut TestRng| {
            let comment = COMMENTS[random.random_range(0..COMMENTS.len())].into();
            Some(Mark { student: student.into(), points: [-9, -1, 2][random.random_range(0..3)], comment })
        };
        let old = self.seen.iter().nth(random.random_range(0..self.seen.len().max(1)));
        let (mark, from, to, is_undo) = match (random.random_range(0..10), old, self.undoable.last()) {
            (0..3, Some((id, old)), _) => (id.clone(), Some(old.clone()), worded(&old.student, random), false),
            (3..5, Some((id, old)), _) => (id.clone(), Some(old.clone()), None, false),
            (5..7, _, Some(last)) => (last.mark.clone(), last.to.clone(), last.from.clone(), true),
            _ => (format!("m{step}"), None, worded(CLASS[random.random_range(0..CLASS.len())].0, random), false),
        };
        Change { request, mark, from, to, is_undo }
    }
}

#[derive(Default)]
struct Truth {
    marks: Model,
    done: BTreeSet<String>,
}

impl Truth {
    /// Whether the server should say that it is saved.
    fn take(&mut self, change: &Change) -> bool {
        let now = self.marks.get(&change.mark).cloned();
        if !self.done.contains(&change.request) && (now == change.from || now == change.to) {
            self.marks.remove(&change.mark);
            self.marks.extend(change.to.clone().map(|mark| (change.mark.clone(), mark)));
            self.done.insert(change.request.clone());
        }
        self.done.contains(&change.request)
    }
}

fn marks_on_disk(review: &Review) -> Model {
    let Ok(mut file) = csv::Reader::from_path(review.place.path(MARKS)) else { return Model::new() };
    let rows: Vec<BTreeMap<String, String>> = file.deserialize().map(Result::unwrap).collect();
    let mark = |row: &BTreeMap<String, String>| {
        let comment = row["comment"].trim_start_matches('\'').into();
        let mark = Mark { student: row["student"].clone(), points: row["points"].parse().unwrap(), comment };
        (row["grader_mark_id"].clone(), mark)
    };
    let marks: Model = rows.iter().map(mark).collect();
    assert_eq!(marks.len(), rows.len());
    marks
}

#[track_caller]
fn assert_agrees(review: &Review, model: &Model) {
    assert_eq!(&marks_on_disk(review), model);
    for (id, raw) in CLASS {
        let own = || model.values().filter(move |mark| mark.student == id);
        let score = (raw + 100 * own().map(|mark| mark.points).sum::<i64>()).max(0) as f64 / 100.0;
        assert_eq!(review.score(id).as_f64(), Some(score));
        assert!(review.place.read("results/double/grades.csv").contains(&format!("\n{id},{score},")));
        let feedback = review.place.read(&format!("results/double/feedback/{id}.txt"));
        assert!(feedback.contains(&format!("Score: {score} of 100\n")), "{feedback}");
        let comments = feedback.split_once("Comments from").map_or("", |(_, comments)| comments);
        for comment in COMMENTS {
            let told = comments.matches(comment.lines().next().unwrap()).count();
            assert_eq!(told, own().filter(|mark| mark.comment == comment).count(), "{feedback}");
        }
    }
}

#[test]
fn random_marking_from_two_tabs_equals_a_simple_model() {
    let mut seen_happen = BTreeSet::new();
    for seed in 1..=2 {
        let (mut review, mut random) = (Review::start(), TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]));
        let (mut truth, mut tabs, mut answered) = (Truth::default(), [Tab::default(), Tab::default()], Vec::new());
        for step in 0..STEPS {
            let tab = &mut tabs[random.random_range(0..2)];
            let change = tab.unanswered.take().unwrap_or_else(|| tab.plan(step, &mut random));
            match random.random_range(0..20) {
                0 => review = review.restart(),
                // The server dies at some point of its work on the request.
                1 => {
                    let _open = review.post_without_waiting(&change.request());
                    std::thread::sleep(std::time::Duration::from_micros(random.random_range(0..8000)));
                    review = review.restart();
                }
                // A copy of an old request arrives late.
                2..5 if !answered.is_empty() => {
                    let late: &Change = &answered[random.random_range(0..answered.len())];
                    assert_eq!(review.post_request(&late.request()).0, 200);
                    seen_happen
                        .extend((truth.marks.get(&late.mark) != late.to.as_ref()).then_some("an outdated repeat"));
                }
                _ => {}
            }
            let (status, answer) = review.post_request(&change.request());
            let is_saved = truth.take(&change);
            assert_eq!(status, if is_saved { 200 } else { 409 }, "seed {seed}, step {step}: {answer}");
            assert_agrees(&review, &truth.marks);
            if random.random_ratio(1, 5) {
                seen_happen.insert("a lost answer");
                tab.unanswered = Some(change);
                continue;
            }
            tab.seen.clone_from(&truth.marks);
            seen_happen.insert(
                [["a refusal", "a refused undo"], ["a change", "an undo"]][usize::from(is_saved)]
                    [usize::from(change.is_undo)],
            );
            if change.is_undo {
                tab.undoable.pop();
            } else if is_saved {
                tab.undoable.push(change.clone());
            }
            answered.extend(is_saved.then_some(change));
        }
    }
    assert_eq!(seen_happen.len(), 6, "the seeds reach only {seen_happen:?}");
}
