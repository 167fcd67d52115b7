//! A case is what is scored and shown. What is run for it is a step.

use std::sync::Arc;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Case {
    pub name: Arc<str>,
    pub description: String,
    pub weight: f64,
    pub hidden: bool,
}

impl Case {
    /// A hidden case of weight 1, with no description.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), description: String::new(), weight: 1.0, hidden: true }
    }
}
