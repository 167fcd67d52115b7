//! Points or a comment that staff gave by hand.

use serde::{Deserialize, Serialize};

use super::points::Points;

/// Its text is printable. The comment may have several lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub points: Option<Points>,
    pub comment: String,
    /// The rubric item that it is a use of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The text of that line, for feedback to quote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The mark was made on an earlier version of the submission. It still counts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outdated: bool,
}

impl Mark {
    /// Such as `main.c, line 12`, or nothing for a mark on the whole submission.
    pub fn spot(&self) -> Option<String> {
        let parts: Vec<String> =
            self.file.iter().cloned().chain(self.line.map(|line| format!("line {line}"))).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    /// What a line of the score calls it.
    pub fn reason(&self) -> String {
        let comment = self.comment.lines().collect::<Vec<_>>().join(" ");
        [Some(comment), self.item.clone(), self.spot()]
            .into_iter()
            .flatten()
            .find(|text| !text.is_empty())
            .unwrap_or_else(|| "given by staff".into())
    }
}
