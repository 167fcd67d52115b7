//! A digest for each field of a value, so that two values can be told apart by name without being kept.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::digest::Digest;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(BTreeMap<String, Digest>);

impl Fingerprint {
    pub fn of(value: &impl Serialize) -> Self {
        let Ok(Value::Object(fields)) = serde_json::to_value(value) else { return Self::default() };
        Self(fields.into_iter().map(|(name, field)| (name, Digest::of(field.to_string().as_bytes()))).collect())
    }

    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// The fields whose values differ. A field that one side lacks is from another release, and is no difference.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let differs = |(name, digest): &(&String, &Digest)| other.0.get(*name).is_some_and(|theirs| theirs != *digest);
        self.0.iter().filter(differs).map(|(name, _)| name.clone()).collect()
    }
}
