//! What to tell staff when stored results meet their marks and adjustments as these are now.

use std::collections::HashMap;

use super::document::{Results, Student};
use crate::model::mark::Mark;
use crate::model::points::Points;
use crate::model::score_line::Source;
use crate::text::escape::{excerpt, one_line};
use crate::text::phrases::{count, indented_list, list};

/// How much of a comment names it in a message.
const COMMENT_QUOTED: usize = 100;

/// A mark whose points or place were edited is still the same mark, and so is the use of an item that was reworded.
fn gist(mark: &Mark) -> &str {
    mark.item.as_deref().unwrap_or(&mark.comment)
}

impl Results {
    /// Names the marks that students had `earlier`, by their ids, and no longer have.
    pub fn lost_marks<'a>(&self, earlier: impl IntoIterator<Item = (&'a String, &'a Vec<Mark>)>) -> Option<String> {
        let students: HashMap<&String, &Student> = self.students.iter().map(|student| (&student.id, student)).collect();
        let mut lost = Vec::new();
        for (student, marks) in earlier.into_iter().filter_map(|(id, marks)| Some((students.get(id)?, marks))) {
            let mut kept: Vec<&str> = student.marks.iter().map(gist).collect();
            for mark in marks {
                if let Some(index) = kept.iter().position(|other| *other == gist(mark)) {
                    kept.swap_remove(index);
                } else {
                    let points = mark.points.map(|points| format!("{points:+} ")).unwrap_or_default();
                    let words = excerpt(mark.reason().as_bytes(), COMMENT_QUOTED).replace('\n', " ");
                    lost.push(one_line(format!("{}: {points}{words}", student.id)));
                }
            }
        }
        let (number, names) = (count(lost.len(), "mark"), indented_list(&lost));
        (!lost.is_empty()).then(|| format!("the marks file no longer has {number} that the results held:\n{names}"))
    }

    /// An override that once raised a score may come to lower it, when a case is mended or a mark is taken back.
    pub fn lowered_by_overrides(&self) -> Option<String> {
        let lowered = self.students.iter().filter_map(|student| {
            let line =
                student.lines.iter().find(|line| line.source == Source::Override && line.earned < Points::ZERO)?;
            Some(format!("{} ({} in place of {})", student.id, student.score?, student.score? - line.earned))
        });
        let lowered = Some(list(lowered)).filter(|names| !names.is_empty())?;
        Some(one_line(format!("the adjustments file gives less than the work now earns to {lowered}")))
    }
}
