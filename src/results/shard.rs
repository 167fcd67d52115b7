//! A share of a class, and what its results say of where they came from.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::store::digest::Digest;

/// Written `I/N`, where I counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    number: u16,
    count: NonZeroU16,
}

/// All that a merge needs to tell whether shards belong together. Its size does not grow with the class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub part: Shard,
    pub machine: String,
    pub course: CoursePrint,
    pub class: StudentsPrint,
    /// Of this shard's students alone.
    pub share: StudentsPrint,
    pub class_size: usize,
    /// The version for each of the assignment's languages that the machine has, whether this shard used it or not.
    pub compilers: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CoursePrint {
    pub configuration: Digest,
    pub cases: Digest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StudentsPrint {
    /// Who they are, what they handed in, and when.
    pub submissions: Digest,
    /// What lateness, extensions and overrides do to their scores.
    pub adjustments: Digest,
}

impl Shard {
    pub fn all(count: NonZeroU16) -> impl Iterator<Item = Self> {
        (1..=count.get()).map(move |number| Self { number, count })
    }

    /// By the id alone, so that nobody moves when another student joins or leaves the class.
    pub fn of_student(id: &str, count: NonZeroU16) -> Self {
        Self { number: (Digest::of(id.as_bytes()).number() % u128::from(count.get())) as u16 + 1, count }
    }

    pub fn holds(self, id: &str) -> bool {
        Self::of_student(id, self.count) == self
    }

    pub fn count(self) -> NonZeroU16 {
        self.count
    }

    pub fn folder_in(self, results: &Path) -> PathBuf {
        results.join(format!("shard-{}-of-{}", self.number, self.count))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse =
            |(number, count): (&str, &str)| Some(Self { number: number.parse().ok()?, count: count.parse().ok()? });
        let shard = text.split_once('/').and_then(parse);
        shard
            .filter(|shard| (1..=shard.count.get()).contains(&shard.number))
            .ok_or("write I/N, such as 2/8, where I is from 1 to N, and N is at most 65535")
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
