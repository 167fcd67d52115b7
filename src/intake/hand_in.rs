//! One student's work as a download lists it.

use serde::{Deserialize, Serialize};

use super::blob::Blob;
use super::item::{Content, Item};
use crate::store::files::Files;

/// When the work came, as far as the platform tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arrival {
    #[default]
    Unknown,
    OnTime,
    /// Flagged as late, with no time.
    Late,
    At(jiff::Timestamp),
    /// By a clock whose zone the download does not name.
    AtLocal(jiff::civil::DateTime),
}

impl Arrival {
    /// The time as a reader is shown it, if one is known.
    pub fn time(self) -> Option<String> {
        match self {
            Self::At(moment) => Some(moment.strftime("%Y-%m-%d %H:%M UTC").to_string()),
            Self::AtLocal(time) => Some(time.strftime("%Y-%m-%d %H:%M").to_string()),
            _ => None,
        }
    }
}

/// How a file must be named for the platform to give it to this student.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "platform", rename_all = "snake_case")]
pub enum ReplyTo {
    /// Canvas shows the answer under the name of the upload `file`.
    Canvas {
        prefix: String,
        file: String,
        is_text: bool,
    },
    Moodle {
        prefix: String,
    },
}

/// One student's work, listed but not yet read.
#[derive(Clone, Debug, Default)]
pub struct HandIn {
    pub id: String,
    pub name: Option<String>,
    /// Other ids that a gradebook may know the student by.
    pub aliases: Vec<String>,
    pub arrival: Arrival,
    /// Which of several attempts this is, from 1 in the order of arrival.
    pub attempt: Option<usize>,
    pub team: Option<String>,
    pub reply_to: Option<ReplyTo>,
    /// The student's other attempts, oldest first. Once the attempts are settled, only those that are graded are left.
    pub(super) other_attempts: Vec<HandIn>,
    pub(super) items: Vec<Item>,
    pub(super) notes: Vec<String>,
    pub(super) provenance: Provenance,
    /// Why the download does not say what to grade, which is no fault of the student's.
    pub(super) doubt: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Provenance {
    #[default]
    Class,
    /// Canvas renames a file that was uploaded before.
    Canvas,
    /// Named on the command line, with the name of the folder that it is or lies in.
    Alone { folder: String, is_file: bool },
}

impl HandIn {
    pub fn without_files(id: &str, arrival: Arrival) -> Self {
        Self { id: id.into(), arrival, ..Self::default() }
    }

    /// Work that exists only in memory.
    pub fn of_files(files: &Files) -> Self {
        let item = |(path, bytes): (&String, &Vec<u8>)| Item {
            path: path.clone(),
            content: Content::Bytes(Blob::from_bytes(bytes.clone())),
        };
        Self { items: files.iter().map(item).collect(), ..Self::default() }
    }

    /// The id and its aliases, each as [`id_key`] spells it.
    pub fn id_keys(&self) -> impl Iterator<Item = String> {
        std::iter::once(&self.id).chain(&self.aliases).map(|id| id_key(id))
    }

    /// Oldest first, so this one is the last.
    pub fn attempts(&self) -> impl Iterator<Item = &Self> {
        self.other_attempts.iter().chain([self])
    }

    /// Each attempt as a hand-in of its own.
    pub fn separate_attempts(&self) -> Vec<Self> {
        self.attempts().map(|attempt| Self { other_attempts: Vec::new(), ..attempt.clone() }).collect()
    }

    /// Makes these this student's attempts, whoever handed them in.
    pub(super) fn replace_attempts(&mut self, attempts: Vec<Self>) {
        let Self { id, name, aliases, team, reply_to, .. } = &*self;
        let adopt = |attempt| {
            let (id, name, aliases) = (id.clone(), name.clone(), aliases.clone());
            Self { id, name, aliases, team: team.clone(), reply_to: reply_to.clone(), ..attempt }
        };
        if let Some(student) = Self::of_attempts(attempts.into_iter().map(adopt).collect()) {
            *self = student;
        }
    }

    /// One student with all these attempts.
    pub(super) fn of_attempts(mut attempts: Vec<Self>) -> Option<Self> {
        attempts.sort_by_key(|attempt| attempt.arrival);
        let latest = attempts.pop()?;
        Some(Self { other_attempts: attempts, ..latest })
    }
}

/// An id as staff's files are matched to it. Letter case counts in an id, but not in an address.
pub fn id_key(id: &str) -> String {
    if id.contains('@') { id.to_lowercase() } else { id.into() }
}
