//! One student's work as a download lists it.

use super::item::Item;

/// When the work came, as far as the platform tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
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

/// One student's work, listed but not yet read.
#[derive(Clone, Debug, Default)]
pub struct HandIn {
    pub id: String,
    pub name: Option<String>,
    /// Other ids that a gradebook may know the student by.
    pub aliases: Vec<String>,
    pub arrival: Arrival,
    pub(super) items: Vec<Item>,
    pub(super) notes: Vec<String>,
    pub(super) origin: Origin,
    /// Why the download does not say what to grade, which is no fault of the student's.
    pub(super) doubt: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Origin {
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
}
